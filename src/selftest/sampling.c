/* Checks that record a workload through the same pipeline as `sear record`. */
#include "base/text.h"
#include "event/tracepoint.h"
#include "os/event_parse.h"
#include "os/sampler.h"
#include "pipeline/pipeline.h"
#include "profile/verdict.h"
#include "selftest/checks.h"
#include "selftest/workloads.h"

/* Slow enough for the smallest rings on a busy machine. */
#define FREQUENCY 250
#define EXPECTED_SAMPLES (FREQUENCY * WORKLOAD_MILLISECONDS / 1000)

struct trial {
	struct sink sink;
	struct profile profile;
	u64 samples;
	u64 samples_in_order; /* whose tracepoint has the workload's next argument */
	struct tracepoint tracepoint;
	bool has_tracepoint;
};

static void trial_deinit(struct trial *trial)
{
	if (trial->has_tracepoint)
		tracepoint_deinit(&trial->tracepoint);
	profile_deinit(&trial->profile);
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct trial *trial = CONTAINER_OF(sink, struct trial, sink);
	trial->samples += count;
	for (size_t i = 0; i < count && profile->events.items->format; i++) {
		if (!trial->has_tracepoint)
			tracepoint_init(&trial->tracepoint, profile->events.items);
		trial->has_tracepoint = true;
		const struct tracepoint_field *field = tracepoint_find(&trial->tracepoint, "pid");
		trial->samples_in_order += field && samples[i].payload &&
					   (u32)field_number(field, samples[i].payload->raw) ==
						   WORKLOAD_FIRST_PID + trial->samples_in_order;
	}
	return NULL;
}

/* With a `finding`, an event that cannot be opened is a skip. */
static struct error *record(struct trial *trial, const char *event, char *workload,
			    struct sampler_options options, struct finding *finding)
{
	profile_init(&trial->profile);
	trial->sink.samples = take_samples;
	struct finding ignored;
	finding = finding ? finding : &ignored;
	CLEANUP(event_list_deinit) event_list events = { 0 };
	if (event)
		TRY(unavailable(finding, events_parse(event, &events)));
	char *command[] = { "/proc/self/exe", "test", "--workload", workload, NULL };
	struct target target = { .command = command };
	CLEANUP(child_deinit) struct child child = { 0 };
	TRY(child_prepare(&child, command, &(struct child_options){ .stdout_to_stderr = true }));
	struct source *source;
	TRY(unavailable(finding, sampler_create(&options, &events, &target, &child, &source)));
	struct error *error = sampler_start(source);
	if (!error)
		error = pipeline_run(source, &(struct naming_options){ 0 }, &trial->profile,
				     &trial->sink);
	source->destroy(source);
	if (!error && child.pid)
		child_wait(&child);
	return error || !child.exit_status ?
		       error :
		       error_new("the workload ended with status %d", child.exit_status);
}

struct error *check_sampling(struct finding *finding)
{
	CLEANUP(trial_deinit) struct trial trial = { 0 };
	TRY(record(&trial, NULL, "spin",
		   (struct sampler_options){ FREQUENCY, .call_graph = CALL_GRAPH_NONE }, NULL));
	return conclude(finding, trial.samples >= EXPECTED_SAMPLES / 2 && !trial.profile.lost,
			"%" PRIu64 " samples of %s in %d ms at %d Hz, %" PRIu64 " lost",
			trial.samples, trial.profile.events.items->name, WORKLOAD_MILLISECONDS,
			FREQUENCY, trial.profile.lost);
}

/* From the stack's leaf outwards, the first stack whose frame is in that function; or 0. */
static u32 find_caller(const struct profile *profile, u32 stack, const char *name)
{
	while (stack &&
	       !text_equal(
		       function_name(profile, frame_function(profile, stack_frame(profile, stack))),
		       name))
		stack = profile->stacks.items[stack].parent;
	return stack;
}

struct error *check_unwinding(struct finding *finding)
{
	CLEANUP(trial_deinit) struct trial trial = { 0 };
	TRY(record(&trial, "cpu-clock:u", "spin", (struct sampler_options){ FREQUENCY }, finding));
	const struct profile *profile = &trial.profile;
	u64 inner = 0, with_callers = 0;
	for (u32 stack = 1; stack < profile->stack_samples.count; stack++) {
		u32 found = find_caller(profile, stack, WORKLOAD_INNER);
		inner += found ? profile->stack_samples.items[stack] : 0;
		with_callers += find_caller(profile, found, WORKLOAD_OUTER) ?
					profile->stack_samples.items[stack] :
					0;
	}
	bool is_stripped = false;
	vector_each(image, &profile->images)
		is_stripped |= image->trouble == IMAGE_STRIPPED && !inner &&
			       !strstr(profile_text(profile, image->name), ".so");
	CLEANUP(verdict_deinit) struct verdict verdict = { 0 };
	verdict_init(&verdict, profile);
	/* A few samples may fall in the loader, before there is a stack to find. */
	bool is_whole = verdict.whole_stacks && verdict.whole_stacks * 10 >= verdict.samples * 8;
	struct error *error =
		is_stripped ?
			conclude(finding, is_whole, "%" PRIu64 " of %" PRIu64 " stacks are whole",
				 verdict.whole_stacks, verdict.samples) :
			conclude(finding, is_whole && inner && with_callers == inner,
				 "%" PRIu64 " of %" PRIu64 " stacks are whole; %" PRIu64
				 " of %" PRIu64 " pass through qsort to its caller",
				 verdict.whole_stacks, verdict.samples, with_callers, inner);
	for (size_t i = 0; error && i < verdict.advice.count; i++)
		error = error_hint(error, "%s", verdict.advice.items[i]);
	return error;
}

struct error *check_kernel_names(struct finding *finding)
{
	CLEANUP(trial_deinit) struct trial trial = { 0 };
	TRY(record(&trial, "cpu-clock:k", "kernel",
		   (struct sampler_options){ FREQUENCY, .call_graph = CALL_GRAPH_FP }, finding));
	const struct profile *profile = &trial.profile;
	vector_each(image, &profile->images)
		if (image->trouble == IMAGE_RESTRICTED)
			return unavailable(
				finding,
				error_hint(
					error_new("/proc/kallsyms hides its addresses"),
					"run sear as root, with: sudo sysctl kernel.kptr_restrict=1"));
	u64 named = 0, reading = 0;
	for (u32 stack = 1; stack < profile->stack_samples.count; stack++) {
		u64 samples = profile->stack_samples.items[stack];
		u32 function = frame_function(profile, stack_frame(profile, stack));
		named += profile->functions.items[function].is_named ? samples : 0;
		reading += find_caller(profile, stack, "vfs_read") ||
					   find_caller(profile, stack, "read_zero") ?
				   samples :
				   0;
	}
	return conclude(finding, reading && named * 10 >= trial.samples * 9,
			"%" PRIu64 " of %" PRIu64 " samples are named; %" PRIu64
			" are in read(), as they should be",
			named, trial.samples, reading);
}

struct error *check_tracepoint_samples(struct finding *finding)
{
	CLEANUP(trial_deinit) struct trial trial = { 0 };
	TRY(record(&trial, "syscalls:sys_enter_getpgid", "calls", (struct sampler_options){ 0 },
		   finding));
	return conclude(finding,
			trial.samples == WORKLOAD_CALLS && trial.samples_in_order == WORKLOAD_CALLS,
			"%" PRIu64 " of %d system calls, %" PRIu64
			" in order with the right argument",
			trial.samples, WORKLOAD_CALLS, trial.samples_in_order);
}
