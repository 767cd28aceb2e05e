#include "analysis/lock_waits.h"

#include <errno.h>
#include <linux/futex.h>

/* An interrupt can wait for a spinlock in the middle of another wait. */
#define MOST_NESTED_WAITS 6
#define FUTEX_LOCK_PI_2 13

enum role { ROLE_BEGIN, ROLE_END, ROLE_FUTEX_CALL, ROLE_FUTEX_RETURN };

static const struct known_tracepoint tracepoints[] = {
	{ "lock:contention_begin", ROLE_BEGIN, { "lock_addr", "flags" } },
	{ "lock:contention_end", ROLE_END, { "lock_addr", "ret" } },
	{ "syscalls:sys_enter_futex", ROLE_FUTEX_CALL, { "uaddr", "op" } },
	{ "syscalls:sys_exit_futex", ROLE_FUTEX_RETURN, { "ret" } },
	{ "syscalls:sys_enter_futex_time32", ROLE_FUTEX_CALL, { "uaddr", "op" } },
	{ "syscalls:sys_exit_futex_time32", ROLE_FUTEX_RETURN, { "ret" } },
	{ 0 },
};

struct wait {
	u64 address, flags, time;
	u32 stack;
};

struct waiting_thread {
	struct wait futex; /* none while its flags are 0 */
	struct wait kernel[MOST_NESTED_WAITS];
	size_t depth;
};

static u32 variable_name(struct lock_waits *locks, struct profile *profile, u32 thread, u64 address)
{
	struct data_place place = data_map_find(&locks->data, profile, thread, address);
	if (!place.symbol)
		return 0;
	AUTO_FREE char *name = place.offset ?
				       text_format("%s+0x%" PRIx64, place.symbol, place.offset) :
				       text_copy(place.symbol);
	return string_pool_add(&profile->strings, name);
}

static void count_wait(struct lock_waits *locks, struct profile *profile, const struct wait *wait,
		       const struct sample *end, bool has_failed)
{
	struct group_total *group =
		GROUP_AT(&locks->waits, end->thread, wait->stack, wait->address, wait->flags);
	spread_add(&group->spread, end->time - MIN(wait->time, end->time));
	group->marked += has_failed;
	if (locks->variables.count == locks->waits.groups.count)
		return;
	u32 name = wait->flags == WAIT_ON_FUTEX ?
			   variable_name(locks, profile, end->thread, wait->address) :
			   0;
	vector_push(&locks->variables, name);
}

static struct wait *find_wait(struct waiting_thread *thread, u64 address)
{
	for (size_t i = 0; i < thread->depth; i++)
		if (thread->kernel[i].address == address)
			return &thread->kernel[i];
	return NULL;
}

/* A mutex begins twice: once to spin and once to sleep. */
static void begin_wait(struct lock_waits *locks, struct waiting_thread *thread, struct wait wait)
{
	if (find_wait(thread, wait.address))
		return;
	if (thread->depth == MOST_NESTED_WAITS) {
		locks->unfinished++;
		memmove(thread->kernel, thread->kernel + 1, --thread->depth * sizeof wait);
	}
	thread->kernel[thread->depth++] = wait;
}

static void end_wait(struct lock_waits *locks, struct profile *profile,
		     struct waiting_thread *thread, const struct sample *sample, const u64 *fields)
{
	struct wait *wait = find_wait(thread, fields[0]);
	if (!wait)
		return;
	count_wait(locks, profile, wait, sample, fields[1] != 0);
	*wait = thread->kernel[--thread->depth];
}

static bool is_futex_wait(u32 operation)
{
	u32 command = operation & FUTEX_CMD_MASK;
	return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
	       command == FUTEX_LOCK_PI_2;
}

static void take_sample(struct lock_waits *locks, struct profile *profile,
			const struct sample *sample)
{
	u64 fields[MOST_KNOWN_FIELDS];
	int role = known_tracepoints_read(&locks->known, profile, sample, fields);
	if (role == NOT_KNOWN)
		return;
	const struct thread *row = &profile->threads.items[sample->thread];
	/* Every CPU has an idle thread, and all of them have the id 0. */
	struct waiting_thread *thread = row->tid || sample->cpu < 0 ?
						vector_at(&locks->threads, row->identity) :
						vector_at(&locks->idle_threads, (u16)sample->cpu);
	struct wait wait = { fields[0], (u32)fields[1], sample->time, sample->stack };
	if (role == ROLE_BEGIN) {
		begin_wait(locks, thread, wait);
	} else if (role == ROLE_END) {
		end_wait(locks, profile, thread, sample, fields);
	} else if (role == ROLE_FUTEX_CALL) {
		locks->unfinished += thread->futex.flags != 0;
		wait.flags = is_futex_wait(fields[1]) ? WAIT_ON_FUTEX : 0;
		thread->futex = wait;
	} else {
		/* With EAGAIN the lock had changed already, and the thread never slept. */
		if (thread->futex.flags && (s64)fields[0] != -EAGAIN)
			count_wait(locks, profile, &thread->futex, sample, fields[0] != 0);
		thread->futex.flags = 0;
	}
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		take_sample(CONTAINER_OF(sink, struct lock_waits, sink), profile, &samples[i]);
	return NULL;
}

static void abandon_waits(struct lock_waits *locks)
{
	waiting_threads *lists[] = { &locks->threads, &locks->idle_threads };
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		vector_each(thread, lists[i])
			locks->unfinished += thread->depth + (thread->futex.flags != 0);
		lists[i]->count = 0;
	}
}

static struct error *take_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	struct lock_waits *locks = CONTAINER_OF(sink, struct lock_waits, sink);
	/* If its end was lost, a wait would seem to last until that of the next. */
	if (event->kind == RECORD_LOST)
		abandon_waits(locks);
	data_map_note(&locks->data, profile, event);
	return NULL;
}

void lock_waits_init(struct lock_waits *locks, const struct naming_options *naming)
{
	*locks = (struct lock_waits){
		.sink = { .samples = take_samples, .task_event = take_task_event },
		.known.table = tracepoints,
		.data.naming = naming,
	};
}

bool lock_waits_finish(struct lock_waits *locks, const struct profile *profile)
{
	abandon_waits(locks);
	return known_tracepoints_have(&locks->known, profile, ROLE_BEGIN) ||
	       known_tracepoints_have(&locks->known, profile, ROLE_FUTEX_CALL);
}

void lock_waits_deinit(struct lock_waits *locks)
{
	grouping_deinit(&locks->waits);
	vector_deinit(&locks->variables);
	vector_deinit(&locks->threads);
	vector_deinit(&locks->idle_threads);
	known_tracepoints_deinit(&locks->known);
	data_map_deinit(&locks->data);
}
