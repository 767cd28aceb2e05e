/*
 * A perf map has no times, so a thread looks at each live one every few milliseconds, and each line
 * gets the time at which it appeared. Workers may be too far behind to do that themselves.
 */
#include "runtime/jit/runtime.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/threads.h"
#include "os/proc.h"
#include "runtime/jit/litter.h"

#define FOLLOW_INTERVAL (10 * NS_PER_MS)
#define IDLE_INTERVAL (100 * NS_PER_MS)
#define NOTABLE_SAMPLES 20
#define MOST_TROUBLES 5

struct jit_runtime {
	struct runtime runtime;
	struct runtime_context context;
	struct jit_findings findings;
	struct litter litter;

	pthread_mutex_t lock; /* for what follows; only the observer changes it */
	struct pointer_map processes; /* by pid, each with a reference */
	pthread_cond_t wake;
	pthread_t follower;
	bool has_follower, is_ending;
};

typedef VECTOR(struct jit_process *) process_list;

static struct jit_runtime *jit_of(struct runtime *runtime)
{
	return CONTAINER_OF(runtime, struct jit_runtime, runtime);
}

/* Waits, then lists the processes, each with a new reference. False at the end. */
static bool next_turn(struct jit_runtime *jit, u64 interval, process_list *processes)
{
	HOLD_LOCK(&jit->lock);
	u64 until = clock_now() + interval;
	if (!jit->is_ending)
		pthread_cond_timedwait(&jit->wake, &jit->lock,
				       &(struct timespec){ (time_t)(until / NS_PER_SECOND),
							   (long)(until % NS_PER_SECOND) });
	if (jit->is_ending)
		return false;
	processes->count = 0;
	hash_map_each(entry, &jit->processes)
		vector_push(processes, jit_process_retain(entry->value));
	return true;
}

static void *run_follower(void *argument)
{
	AUTO_VECTOR process_list processes = { 0 };
	for (u64 interval = 0; next_turn(argument, interval, &processes);) {
		interval = IDLE_INTERVAL;
		vector_each(process, &processes) {
			if (jit_process_follow(*process))
				interval = FOLLOW_INTERVAL;
			jit_process_release(*process);
		}
	}
	return NULL;
}

static struct jit_process *find(const struct jit_runtime *jit, int pid)
{
	void *const *found = pointer_map_find(&jit->processes, (u32)pid);
	return found ? *found : NULL;
}

static void forget(struct jit_runtime *jit, int pid)
{
	struct jit_process *process = find(jit, pid);
	if (!process)
		return;
	HOLD_LOCK(&jit->lock);
	pointer_map_remove(&jit->processes, (u32)pid);
	jit_process_release(process);
}

static struct jit_process *track(struct jit_runtime *jit, const struct record *record,
				 struct jit_process *parent)
{
	struct jit_process *process =
		jit_process_create(&jit->context, &jit->findings, record, parent);
	HOLD_LOCK(&jit->lock);
	*pointer_map_insert(&jit->processes, (u32)record->pid, NULL) = process;
	if (jit->context.is_live && !jit->has_follower) {
		/* Without the thread, workers still read the maps, with rougher times. */
		struct error *error = thread_start(&jit->follower, "sear-maps", run_follower, jit);
		jit->has_follower = !error;
		error_destroy(error);
	}
	return process;
}

static bool may_hold_generated_code(const struct mapping_record *mapping)
{
	const char *path = mapping->path;
	if (*path == '[')
		return text_equal(path, "[heap]") || text_starts_with(path, "[anon");
	return !mapping_has_file(mapping) || text_starts_with(path, "/memfd:");
}

/* A worker of PHP's that already runs has no fork record, and needs its parent's map. */
static struct jit_process *php_parent(const struct jit_runtime *jit, const struct record *record,
				      enum language language)
{
	if (language != LANGUAGE_PHP || !jit->context.is_live || record->time)
		return NULL;
	struct jit_process *parent = find(jit, (int)proc_status_number(record->pid, "PPid"));
	return parent && parent->language == LANGUAGE_PHP ? parent : NULL;
}

static struct stepper *observe_mapping(struct jit_runtime *jit, const struct record *record,
				       struct image *image)
{
	const struct mapping_record *mapping = &record->mapping;
	enum language language = language_of_file(mapping->path);
	bool is_dump = jitdump_is_path(mapping->path);
	if (!language && !is_dump && !may_hold_generated_code(mapping))
		return NULL;
	struct jit_process *known = find(jit, record->pid);
	struct jit_process *process =
		known ? known : track(jit, record, php_parent(jit, record, language));
	if (is_dump)
		jit_process_use_dump(process, record);
	if (language && !process->language) {
		jit_process_set_language(process, language, image);
		litter_note(&jit->litter, process);
	}
	return known ? NULL : &process->stepper;
}

static struct stepper *observe_birth(struct jit_runtime *jit, const struct record *record)
{
	forget(jit, record->pid);
	litter_note_fork(&jit->litter, record->task.parent_pid, record->pid);
	struct jit_process *parent = find(jit, record->task.parent_pid);
	if (!parent || record->task.is_synthetic)
		return NULL;
	struct jit_process *process = track(jit, record, parent);
	litter_note(&jit->litter, process);
	return &process->stepper;
}

static void observe_exit(struct jit_runtime *jit, int pid)
{
	struct jit_process *process = find(jit, pid);
	if (process && jit->context.is_live)
		jit_process_secure_map(process, false);
	litter_clear(&jit->litter, pid);
	forget(jit, pid);
}

static struct stepper *observe(struct runtime *runtime, const struct record *record,
			       struct image *image)
{
	struct jit_runtime *jit = jit_of(runtime);
	bool is_leader = record->pid == record->tid;
	if (record->pid <= 0)
		return NULL;
	if (record->kind == RECORD_MAPPING && record->mapping.is_executable)
		return observe_mapping(jit, record, image);
	if (record->kind == RECORD_FORK && is_leader && record->pid != record->task.parent_pid)
		return observe_birth(jit, record);
	if (record->kind == RECORD_COMM && record->comm.is_exec)
		forget(jit, record->pid);
	else if (record->kind == RECORD_EXIT && is_leader)
		observe_exit(jit, record->pid);
	return NULL;
}

static void end_follower(struct jit_runtime *jit)
{
	HOLD_LOCK(&jit->lock);
	jit->is_ending = true;
	pthread_cond_signal(&jit->wake);
}

/* Each process reports its findings as it goes. */
static void release_all(struct jit_runtime *jit)
{
	if (jit->is_ending)
		return;
	end_follower(jit);
	if (jit->has_follower)
		pthread_join(jit->follower, NULL);
	litter_deinit(&jit->litter);
	hash_map_each(entry, &jit->processes)
		jit_process_release(entry->value);
	pointer_map_deinit(&jit->processes);
}

static int compare_values(const void *a, const void *b)
{
	return strcmp(((const struct fact *)a)->value, ((const struct fact *)b)->value);
}

static void advise(struct runtime *runtime, fact_list *facts)
{
	release_all(jit_of(runtime));
	struct jit_findings *findings = &jit_of(runtime)->findings;
	vector_sort(&findings->troubles, compare_values);
	for (size_t i = 0; i < MIN(findings->troubles.count, MOST_TROUBLES); i++)
		facts_add(facts, FACT_ADVICE, "%s", findings->troubles.items[i].value);
	for (enum language language = LANGUAGE_OTHER + 1; language < LANGUAGE_COUNT; language++)
		if (findings->unhelped_samples[language] >= NOTABLE_SAMPLES)
			facts_add(facts, FACT_ADVICE, "%s", language_advice(language));
	if (findings->uncertain_frames && !jit_of(runtime)->context.is_live)
		facts_add(facts, FACT_ADVICE,
			  "a perf map has no times, so names at reused addresses are marked "
			  "[or earlier code]: 'sear record' tells them apart");
}

static void destroy(struct runtime *runtime)
{
	struct jit_runtime *jit = jit_of(runtime);
	release_all(jit);
	facts_deinit(&jit->findings.troubles);
	pthread_cond_destroy(&jit->wake);
	free(jit);
}

struct runtime *jit_runtime_create(const struct runtime_context *context)
{
	struct jit_runtime *jit = NEW(struct jit_runtime);
	*jit = (struct jit_runtime){ .runtime = { observe, advise, destroy },
				     .context = *context,
				     .findings.lock = PTHREAD_MUTEX_INITIALIZER,
				     .lock = PTHREAD_MUTEX_INITIALIZER };
	litter_init(&jit->litter, &context->asked_maps);
	pthread_condattr_t monotonic;
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&jit->wake, &monotonic);
	pthread_condattr_destroy(&monotonic);
	return &jit->runtime;
}
