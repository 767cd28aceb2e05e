/* Notices JVMs, gives each a stepper, and says in the verdict what was missed and why. */
#include "runtime/hotspot/hotspot.h"

#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/threads.h"
#include "object/image_release.h"
#include "runtime/hotspot/frames.h"
#include "runtime/hotspot/machine.h"

#define FALLBACK_ADVICE                                                                        \
	"start it with -XX:+PreserveFramePointer, and run 'jcmd PID Compiler.perfmap' before " \
	"recording"
#define LAYOUT_RETRY_INTERVAL NS_PER_SECOND
#define MOST_WAITING_RENAMES 4096
#define LONGEST_THREAD_NAME 1024 /* in bytes */

struct hotspot {
	struct runtime runtime;
	struct runtime_context context;
	pthread_mutex_t lock; /* for what follows, and each stepper's `renames` */
	struct pointer_map steppers; /* by pid */
	fact_list advice;
};

struct rename {
	s32 tid;
	u64 time;
};

struct jvm_stepper {
	struct stepper stepper;
	struct hotspot *owner;
	bool is_new; /* it began during the recording */
	VECTOR(struct rename) renames;
	atomic_bool has_renames;

	pthread_mutex_t lock; /* for what follows */
	bool is_ready;
	bool is_foreign; /* it runs on a processor whose Java frames cannot be walked */
	u64 tried_at;
	u64 code_seen_at; /* the time of a sample in generated code while it was not ready, or 0 */
	u64 layout_read_at;
	const char *missing; /* from its layout */
	struct jvm jvm;
};

static bool read_layout(struct jvm_stepper *self)
{
	struct jvm *jvm = &self->jvm;
	jvm_memory_forget(&jvm->memory);
	const char *missing = layout_read(&jvm->layout, &jvm->memory, &jvm->library);
	if (jvm_is_gone(&jvm->memory))
		return false;
	self->missing = missing;
	self->layout_read_at = self->tried_at;
	return !missing;
}

/* Tables that were read before the JVM ran generated code may have been only half filled in. */
static bool is_not_understood(const struct jvm_stepper *self)
{
	return self->missing && self->code_seen_at && self->layout_read_at >= self->code_seen_at;
}

static bool has_started(struct jvm_stepper *self)
{
	struct jvm *jvm = &self->jvm;
	if (self->missing && !self->code_seen_at &&
	    self->tried_at < self->layout_read_at + LAYOUT_RETRY_INTERVAL)
		return false;
	return ((self->layout_read_at && !self->missing) || read_layout(self)) &&
	       read_static(&jvm->memory, jvm->layout.interpreter.code) &&
	       read_static(&jvm->memory, jvm->layout.call_stub_return);
}

/* libjvm.so is mapped before its tables are filled in, and long before it has generated code. */
static bool get_ready(struct jvm_stepper *self, const struct walk *walk)
{
	struct jvm *jvm = &self->jvm;
	if (self->is_ready)
		return true;
	jvm->machine = machine_of(walk->arch);
	self->is_foreign = !jvm->machine;
	if (walk->time <= self->tried_at || self->is_foreign || jvm_is_gone(&jvm->memory) ||
	    is_not_understood(self))
		return false;
	self->tried_at = clock_now();
	if (!has_started(self) || (self->is_new && !read_layout(self)) || !code_cache_init(jvm))
		return false;
	jvm->call_stub_return = read_static(&jvm->memory, jvm->layout.call_stub_return);
	jvm->flags = layout_read_flags(&jvm->layout, &jvm->memory);
	unloading_watch_init(&jvm->unloading, &jvm->memory, &jvm->layout, self->is_new);
	const struct image_spec spec = { IMAGE_GENERATED, "[java]", .fd = -1, .root = -1 };
	jvm->image = image_set_add(self->owner->context.images, &spec);
	return self->is_ready = true;
}

static enum step step(struct stepper *stepper, struct walk *walk)
{
	struct jvm_stepper *self = CONTAINER_OF(stepper, struct jvm_stepper, stepper);
	HOLD_LOCK(&self->lock);
	if (!self->is_ready && !self->code_seen_at) {
		self->code_seen_at = walk->time;
		self->tried_at = 0;
	}
	if (!get_ready(self, walk) || !code_heap_of(&self->jvm.code, walk_pc(walk)))
		return STEP_NOT_MINE;
	return jvm_step(&self->jvm, walk);
}

static void take_renames(struct jvm_stepper *self)
{
	HOLD_LOCK(&self->owner->lock);
	vector_each(rename, &self->renames)
		thread_index_forget(&self->jvm.threads, rename->tid, rename->time);
	self->renames.count = 0;
	self->has_renames = false;
}

/* Compiled code keeps no frame pointer on armv7, so a walk by it would skip callers. */
static enum step cut_at_generated_code(struct walk *walk, enum step outcome)
{
	for (size_t i = walk->first_frame; walk->stack.size && i < walk->frames->count; i++)
		if (walk->frames->items[i].kind == CODE_JIT) {
			walk->frames->count = i + 1;
			walk->ran_off_copy = false;
			return STEP_FAILED;
		}
	return outcome;
}

static enum step finish(struct stepper *stepper, struct walk *walk, enum step outcome)
{
	struct jvm_stepper *self = CONTAINER_OF(stepper, struct jvm_stepper, stepper);
	HOLD_LOCK(&self->lock);
	if (self->has_renames)
		take_renames(self);
	self->jvm.findings.walks++;
	/* Another worker may free the name once the lock is released. */
	static _Thread_local char copy[LONGEST_THREAD_NAME + 1];
	const char *name =
		get_ready(self, walk) ? java_thread_name(&self->jvm, walk->tid, walk->time) : NULL;
	if (name) {
		size_t length = strnlen(name, LONGEST_THREAD_NAME);
		walk->thread_name = memcpy(copy, name, length);
		copy[length] = '\0';
	}
	return self->is_foreign ? cut_at_generated_code(walk, outcome) : outcome;
}

static void advise_on_refusal(fact_list *advice, int failure)
{
	if (failure == EPERM && file_number("/proc/sys/kernel/yama/ptrace_scope", 0) > 0)
		facts_add(advice, FACT_ADVICE,
			  "Java frames have no names, since Yama forbids reading the JVM's memory: "
			  "run as root, start the JVM under sear, or set sysctl "
			  "kernel.yama.ptrace_scope=0");
	else
		facts_add(advice, FACT_ADVICE,
			  "Java frames have no names, since the JVM's memory may not be read (%s): "
			  "run as root, or with CAP_SYS_PTRACE",
			  strerror(failure));
}

static void advise_on_failure(const struct jvm_stepper *self, fact_list *advice)
{
	int failure = self->jvm.memory.remote.failure;
	if (self->is_foreign)
		facts_add(
			advice, FACT_ADVICE,
			"sear walks Java frames only on x86-64 and arm64, so this JVM's stacks end "
			"at the innermost one: to name that, run 'jcmd PID Compiler.perfmap' "
			"before recording");
	else if (failure && failure != ESRCH)
		advise_on_refusal(advice, failure);
	else if (is_not_understood(self) && !image_tables(self->jvm.library.image))
		facts_add(advice, FACT_ADVICE,
			  "Java frames have no names, since the JVM's libjvm.so could not be "
			  "opened: run as root, or restart a JVM whose files were replaced");
	else if (is_not_understood(self))
		facts_add(
			advice, FACT_ADVICE,
			"this JVM's layout is not understood (it exports no %.*s): " FALLBACK_ADVICE,
			(int)strcspn(self->missing, " "), self->missing);
	else
		facts_add(advice, FACT_ADVICE,
			  "a JVM exited before its Java frames could be read: let it run longer");
}

static void advise_on_findings(const struct jvm_findings *findings, fact_list *advice)
{
	if (findings->used_nearest_pc)
		facts_add(advice, FACT_ADVICE,
			  "a Java leaf's inlined frames and line are those of the nearest pc that "
			  "the JVM recorded: for exact ones, start it with "
			  "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints");
	if (findings->met_frames_in_heap)
		facts_add(advice, FACT_ADVICE,
			  "some virtual threads' stacks are cut: after one has parked, its outer "
			  "frames stay in the Java heap until it returns to them");
	if (findings->walks_cut_by_reuse > findings->walks / 100)
		facts_add(
			advice, FACT_ADVICE,
			"some Java stacks are cut, since the JVM was unloading classes or flushing "
			"code: if its code cache is full, raise -XX:ReservedCodeCacheSize");
	if (findings->walks_cut_by_exit > findings->walks / 100)
		facts_add(
			advice, FACT_ADVICE,
			"a JVM exited before the frames of its last samples could be read: let it "
			"run longer");
}

static void unlist(struct jvm_stepper *self)
{
	struct hotspot *owner = self->owner;
	HOLD_LOCK(&owner->lock);
	u32 pid = self->jvm.memory.remote.pid;
	void **listed = pointer_map_find(&owner->steppers, pid);
	if (listed && *listed == self)
		pointer_map_remove(&owner->steppers, pid);
	if (self->is_ready)
		advise_on_findings(&self->jvm.findings, &owner->advice);
	else if (self->code_seen_at)
		advise_on_failure(self, &owner->advice);
}

static void destroy_stepper(struct attachment *attachment)
{
	struct jvm_stepper *self = CONTAINER_OF(attachment, struct jvm_stepper, stepper.attachment);
	unlist(self);
	if (self->jvm.image)
		image_abandon(self->jvm.image);
	code_cache_deinit(&self->jvm.code);
	method_cache_deinit(&self->jvm.methods);
	stub_index_deinit(&self->jvm.stubs);
	thread_index_deinit(&self->jvm.threads);
	jvm_memory_forget(&self->jvm.memory);
	vector_deinit(&self->renames);
	free(self);
}

static struct stepper *add_stepper(struct hotspot *hotspot, const struct record *record,
				   struct image *library)
{
	struct jvm_stepper *self = NEW(struct jvm_stepper);
	*self = (struct jvm_stepper){
		.stepper = { .attachment.destroy = destroy_stepper, step, finish },
		.owner = hotspot,
		.is_new = record->time != 0,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.jvm.named_until = hotspot->context.named_until,
		.jvm.memory.remote.pid = record->pid,
		.jvm.library = { library, record->mapping.start - record->mapping.offset },
	};
	*pointer_map_insert(&hotspot->steppers, (u32)record->pid, NULL) = self;
	return &self->stepper;
}

static struct stepper *observe(struct runtime *runtime, const struct record *record,
			       struct image *image)
{
	struct hotspot *hotspot = CONTAINER_OF(runtime, struct hotspot, runtime);
	bool maps_jvm = record->kind == RECORD_MAPPING && record->mapping.is_executable &&
			text_starts_with(path_base(record->mapping.path), "libjvm.so");
	if (!hotspot->context.is_live ||
	    (!maps_jvm && record->kind != RECORD_COMM && record->kind != RECORD_FORK))
		return NULL;
	HOLD_LOCK(&hotspot->lock);
	void **listed = pointer_map_find(&hotspot->steppers, (u32)record->pid);
	if (!listed)
		return maps_jvm ? add_stepper(hotspot, record, image) : NULL;
	struct jvm_stepper *self = *listed;
	if (record->kind == RECORD_COMM ?
		    record->comm.is_exec :
		    record->kind == RECORD_FORK && record->pid == record->tid &&
			    record->pid != record->task.parent_pid) {
		pointer_map_remove(&hotspot->steppers, (u32)record->pid);
	} else if (!maps_jvm && self->renames.count < MOST_WAITING_RENAMES) {
		vector_push(&self->renames, (struct rename){ record->tid, record->time });
		self->has_renames = true;
	}
	return NULL;
}

static void advise(struct runtime *runtime, fact_list *facts)
{
	facts_add_all(facts, &CONTAINER_OF(runtime, struct hotspot, runtime)->advice);
}

static void destroy(struct runtime *runtime)
{
	struct hotspot *hotspot = CONTAINER_OF(runtime, struct hotspot, runtime);
	pointer_map_deinit(&hotspot->steppers);
	facts_deinit(&hotspot->advice);
	free(hotspot);
}

struct runtime *hotspot_runtime_create(const struct runtime_context *context)
{
	struct hotspot *hotspot = NEW(struct hotspot);
	*hotspot = (struct hotspot){ .runtime = { observe, advise, destroy },
				     .context = *context,
				     .lock = PTHREAD_MUTEX_INITIALIZER };
	return &hotspot->runtime;
}
