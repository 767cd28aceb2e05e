/* What kind of lock a wait was for, and who asked for it. */
#include "analysis/callers.h"
#include "analysis/lock_waits.h"
#include "base/text.h"

/* The flags of lock:contention_begin. */
enum { SPINS = 1, READS = 2, WRITES = 4, REAL_TIME = 8, PER_CPU = 16, MUTEX = 32 };

#define GLOBS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A futex is known by the innermost function of its stack that matches; the first row wins. */
static const struct lock_kind {
	const char *name;
	u64 flags;
	const char *const *functions;
	bool waits_for_event;
} kinds[] = {
	{ "semaphore", 0 },
	{ "spinlock", SPINS },
	{ "rwlock:R", SPINS | READS },
	{ "rwlock:W", SPINS | WRITES },
	{ "rwsem:R", READS },
	{ "rwsem:W", WRITES },
	{ "rtmutex", REAL_TIME },
	{ "rwlock-rt:R", REAL_TIME | READS },
	{ "rwlock-rt:W", REAL_TIME | WRITES },
	{ "pcpu-sem:R", PER_CPU | READS },
	{ "pcpu-sem:W", PER_CPU | WRITES },
	{ "mutex", MUTEX },
	{ "mutex", MUTEX | SPINS },
	{ "futex", WAIT_ON_FUTEX },
	{ "mutex:user", WAIT_ON_FUTEX,
	  GLOBS("*[Mm]utex*lock*", "*lll_lock_wait*", "runtime.lock2") },
	{ "rwlock:user", WAIT_ON_FUTEX, GLOBS("*pthread_rwlock_*", "*::RwLock::*") },
	{ "condvar", WAIT_ON_FUTEX, GLOBS("*pthread_cond_*", "*::Condvar::*"), true },
	{ "sem:user", WAIT_ON_FUTEX, GLOBS("*sem_wait*", "*sem_timedwait*", "*sem_clockwait*"),
	  true },
	{ "join", WAIT_ON_FUTEX, GLOBS("*pthread_*join*", "std::thread::join"), true },
	{ "barrier", WAIT_ON_FUTEX, GLOBS("*pthread_barrier_wait*"), true },
	{ "park", WAIT_ON_FUTEX, GLOBS("runtime.note*sleep*", "*::Parker::park*", "*thread::park*"),
	  true },
};

/* No further up than this, a function's name says nothing about the futex. */
#define DEEPEST_LOCKING_FRAME 6

static const char *const kernel_locking[] = {
	"_raw_*",
	"do_raw_*",
	"raw_spin_*",
	"*queued_*_lock_slowpath*",
	"*mutex_lock*",
	"*mutex_*_slow*",
	"*rwsem_*",
	"down",
	"down_*",
	"__down*",
	"*percpu_down_*",
	"rt_*_lock*",
	"*rt*_slowlock*",
	"osq_lock",
	"perf_trace_*",
	"*trace*_contention_*",
	NULL,
};

static const char *const user_locking[] = {
	"std::*",     "__gthread*",  "*pthread_*", "*lll_*",	    "*futex*", "syscall",
	"__syscall*", "*timedwait*", "*sem_wait*", "runtime.lock*", NULL,
};

static const char *const system_libraries[] = { "libc.so*",   "libc-2*",    "libpthread*",
						"libstdc++*", "libc++.so*", "ld-musl*",
						NULL };

static u32 user_part(const struct profile *profile, u32 stack)
{
	while (profile->stacks.items[stack].parent &&
	       stack_frame(profile, stack)->kind == CODE_KERNEL)
		stack = profile->stacks.items[stack].parent;
	return stack;
}

static const char *futex_type(const struct profile *profile, u32 stack)
{
	for (size_t depth = 0; stack && depth < DEEPEST_LOCKING_FRAME; depth++) {
		const struct frame *frame = stack_frame(profile, stack);
		for (size_t i = 0; i < frame->location_count; i++) {
			u32 function = frame_locations(profile, frame)[i].function;
			for (const struct lock_kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds);
			     kind++)
				if (kind->functions &&
				    name_matches_any(function_name(profile, function),
						     kind->functions))
					return kind->name;
		}
		stack = profile->stacks.items[stack].parent;
	}
	return NULL;
}

const char *lock_type(const struct profile *profile, const struct group_total *waits)
{
	u64 flags = waits->key[WAIT_FLAGS];
	const char *type = flags == WAIT_ON_FUTEX ?
				   futex_type(profile, user_part(profile, waits->key[WAIT_STACK])) :
				   NULL;
	for (size_t i = 0; !type && i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].flags == flags)
			type = kinds[i].name;
	return type ? type : "unknown";
}

bool lock_type_is_contention(const char *type)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (text_equal(kinds[i].name, type))
			return !kinds[i].waits_for_event;
	return true;
}

const char *lock_type_at(size_t index)
{
	return index < ARRAY_SIZE(kinds) ? kinds[index].name : NULL;
}

static bool is_user_locking(const struct profile *profile, u32 id)
{
	const struct function *function = &profile->functions.items[id];
	u32 image = profile->images.items[function->image].name;
	return function->kind == CODE_TRUNCATED ||
	       name_matches_any(profile_text(profile, image), system_libraries) ||
	       name_matches_any(profile_text(profile, function->name), user_locking);
}

static u32 source_site(struct profile *profile, const struct location *location)
{
	u32 name = profile->functions.items[location->function].name;
	if (!location->line)
		return name;
	AUTO_FREE char *site =
		text_format("%s (%s:%u)", profile_text(profile, name),
			    path_base(profile_text(profile, location->file)), location->line);
	return string_pool_add(&profile->strings, site);
}

u32 lock_caller(struct profile *profile, const struct group_total *waits)
{
	u32 stack = waits->key[WAIT_STACK];
	if (waits->key[WAIT_FLAGS] != WAIT_ON_FUTEX)
		return stack_site_outside(profile, stack, kernel_locking);
	u32 innermost = user_part(profile, stack);
	for (stack = innermost; stack; stack = profile->stacks.items[stack].parent) {
		const struct frame *frame = stack_frame(profile, stack);
		const struct location *locations = frame_locations(profile, frame);
		for (size_t i = 0; i < frame->location_count; i++)
			if (!is_user_locking(profile, locations[i].function))
				return source_site(profile, &locations[i]);
	}
	return frame_site(profile, profile->stacks.items[innermost].frame);
}
