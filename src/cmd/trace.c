#include <limits.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/folder.h"
#include "base/text.h"
#include "cmd/console.h"
#include "cmd/input.h"
#include "cmd/reading.h"
#include "cmd/record_preset.h"
#include "cmd/result_file.h"
#include "cmd/trace_events.h"
#include "os/late_strings.h"
#include "view/trace_lines.h"

/* A call that has lasted this long is shown before it returns. */
#define PATIENCE (500 * NS_PER_MS)
#define STANDARD_STREAMS 3

struct settings {
	struct recording_options recording;
	struct input_options input;
	struct trace_style style;
	int_vector ignored_pids;
	const char *output;
	unsigned faults;
	bool only_summary, has_summary, no_calls, wants_calls, shows_comm;
};

struct trace {
	struct settings *settings;
	struct sink sink;
	struct syscall_choice choice;
	struct syscall_tracer tracer;
	struct trace_lines lines;
	struct trace_plan plan;
	struct late_strings *strings;
	u64 last_time; /* of the samples, at the last tick */
};

static struct trace *trace_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct trace, sink);
}

static struct error *check_recording(struct trace *trace, const struct profile *profile)
{
	const struct settings *settings = trace->settings;
	if (!settings->input.paths.count || settings->faults ||
	    syscall_tracer_saw_events(&trace->tracer, profile))
		return NULL;
	return error_hint(error_new("the recording has no system calls"),
			  "make one with: sear trace record -- COMMAND");
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct trace *trace = trace_of(sink);
	TRY(check_recording(trace, profile));
	TRY(trace->tracer.sink.samples(&trace->tracer.sink, profile, samples, count));
	sink->is_done = trace->tracer.sink.is_done;
	return trace->lines.out->failure ? output_flush(trace->lines.out) : NULL;
}

static struct error *take_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	struct trace *trace = trace_of(sink);
	if (trace->tracer.hooks.other)
		data_map_note(&trace->lines.data, profile, event);
	return trace->tracer.sink.task_event(&trace->tracer.sink, profile, event);
}

static struct error *tick(struct sink *sink, struct profile *profile)
{
	struct trace *trace = trace_of(sink);
	u64 now = clock_now();
	/* While samples keep coming, sear may be behind, and only their times can be trusted. */
	u64 seen = profile->last_time == trace->last_time ? now : profile->last_time;
	trace->last_time = profile->last_time;
	syscall_tracer_announce(&trace->tracer, profile, seen - MIN(seen, PATIENCE));
	sink->is_done = trace->tracer.sink.is_done;
	return output_flush(trace->lines.out);
}

static void note_descriptor(struct descriptors *descriptors, int pid, int owner, int fd)
{
	AUTO_FREE char *link = text_format("/proc/%d/fd/%d", owner, fd);
	char path[PATH_MAX] = "";
	if (readlink(link, path, sizeof path - 1) > 0)
		descriptors_set(descriptors, pid, fd, path);
}

static struct error *note_open_files(void *context, struct source *source)
{
	struct trace *trace = context;
	const struct target *target = &trace->settings->recording.target;
	struct descriptors *descriptors = &trace->tracer.descriptors;
	if (!trace->tracer.follows_descriptors)
		return NULL;
	for (int fd = 0; source->asked_maps.command_pid && fd < STANDARD_STREAMS; fd++)
		note_descriptor(descriptors, source->asked_maps.command_pid, getpid(), fd);
	vector_each(pid, &target->pids) {
		AUTO_FREE char *path = text_format("/proc/%d/fd", *pid);
		CLEANUP(text_vector_deinit) text_vector names = { 0 };
		folder_list(path, "*", &names);
		vector_each(name, &names)
			note_descriptor(descriptors, *pid, *pid, (int)strtol(*name, NULL, 10));
	}
	return NULL;
}

static struct error *add_events(void *context, event_list *events)
{
	struct trace *trace = context;
	TRY(trace_events_add(&trace->plan, events));
	if (!trace->plan.has_calls || !trace->plan.has_details || trace->plan.kernel_copies_strings)
		return NULL;
	struct sampler_options *sampler = &trace->settings->recording.sampler;
	trace->strings = late_strings_create();
	sampler->preview = late_strings_preview;
	sampler->preview_context = trace->tracer.hooks.text_source = trace->strings;
	trace->tracer.hooks.take_text = late_strings_take;
	return NULL;
}

static struct error *trace_live(struct trace *trace, struct invocation *call,
				struct profile *profile)
{
	struct settings *settings = trace->settings;
	struct recording_options *recording = &settings->recording;
	bool names_calls = trace->choice.wanted.count || trace->choice.unwanted.count;
	trace->plan = (struct trace_plan){
		&trace->choice,
		&recording->target,
		!settings->no_calls && (settings->wants_calls || names_calls ||
					(!recording->events.count && !settings->faults)),
		!settings->only_summary,
		settings->faults,
	};
	if (!trace->plan.has_calls && !settings->faults && !recording->events.count)
		return error_usage("--no-syscalls leaves nothing to trace: add -F or -e");
	TRY(record_preset_apply(&(struct record_preset){ "trace", .defaults_to_machine = true },
				recording, call));
	/* A thread that is left out could close a descriptor unseen. */
	trace->tracer.follows_descriptors =
		trace->plan.has_calls && !recording->target.tids.count &&
		!recording->target.no_inherit && !recording->target.cpus.count &&
		!recording->sampler.delay;
	recording->sampler.more_sample_type |= settings->faults ? PERF_SAMPLE_ADDR : 0;
	if (!recording->sampler.call_graph)
		recording->sampler.call_graph =
			settings->style.most_frames || settings->style.has_kernel_frames ?
				CALL_GRAPH_DWARF :
				CALL_GRAPH_NONE;
	trace->sink.needs_names &=
		recording->sampler.call_graph != CALL_GRAPH_NONE || settings->faults;
	recording->no_runtime_env = recording->sampler.call_graph == CALL_GRAPH_NONE;
	recording->add_events = add_events;
	recording->add_events_context = trace;
	vector_push(&settings->ignored_pids, getpid());
	const struct recording_hooks hooks = { .started = note_open_files,
					       .context = trace,
					       .hides_progress = true };
	return recording_run(recording, call, &hooks, profile, &trace->sink);
}

static struct error *trace_file(struct trace *trace, struct invocation *call,
				struct profile *profile)
{
	struct settings *settings = trace->settings;
	const struct target *target = &settings->recording.target;
	if (call->word_count || target->user || target->cgroups.count ||
	    settings->recording.events.count)
		return error_usage("-i cannot be used with a command, -u, -G or an event");
	struct reading_options reading = {
		settings->input,
		{ .pids = target->pids, .tids = target->tids, .cpus = target->cpus },
	};
	AUTO_FREE char *container = target->container ? text_copy(target->container) : NULL;
	reading.filter.containers = (text_vector){ &container, container != NULL };
	reading.input.only_fields = settings->only_summary;
	trace->lines.data.naming = &settings->input.naming;
	trace->tracer.follows_descriptors = !target->tids.count && !target->cpus.count;
	if (settings->no_calls)
		trace->tracer.hooks.call = NULL;
	TRY(reading_run(&reading, profile, &trace->sink));
	return check_recording(trace, profile);
}

static void trace_deinit(struct trace *trace)
{
	trace_lines_deinit(&trace->lines);
	syscall_tracer_deinit(&trace->tracer);
	syscall_choice_deinit(&trace->choice);
	late_strings_destroy(trace->strings);
}

static struct error *trace_into(struct output *out, struct invocation *call)
{
	struct settings *settings = call->settings;
	bool has_lines = !settings->only_summary;
	CLEANUP(trace_deinit)
	struct trace trace = {
		settings,
		{ take_samples, take_task_event, tick, has_lines, !has_lines },
		.lines = { &settings->style, &trace.tracer, out },
	};
	syscall_tracer_init(&trace.tracer, &trace.choice, &settings->ignored_pids);
	if (has_lines)
		trace.tracer.hooks =
			(struct tracer_hooks){ trace_lines_call, trace_lines_other, &trace.lines };
	TRY(trace_choose_calls(&settings->recording.events, &trace.choice));
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	TRY((settings->input.paths.count ? trace_file : trace_live)(&trace, call, &profile));
	syscall_tracer_announce(&trace.tracer, &profile, UINT64_MAX);
	if (settings->only_summary || settings->has_summary)
		trace_summary_write(out, &trace.tracer, &profile, &settings->style);
	TRY(output_flush(out));
	if (profile.lost)
		console_say("%" PRIu64 " events were lost, so calls are missing: raise -m, or "
			    "choose fewer calls with -e",
			    profile.lost);
	return NULL;
}

static struct error *run_trace(struct invocation *call)
{
	struct settings *settings = call->settings;
	settings->only_summary |= settings->style.has_errno_summary && !settings->has_summary;
	if (settings->input.paths.count) {
		CLEANUP(result_file_deinit) struct result_file result = { 0 };
		TRY(result_file_open(&result, settings->output, &settings->input.paths, call->out));
		console_start_pager(result.out);
		TRY(trace_into(result.out, call));
		return result_file_finish(&result);
	}
	if (settings->output && text_equal(settings->output, "-"))
		return trace_into(call->out, call);
	/* Written in place, so that the file can be followed while it grows. */
	CLEANUP(recording_file_deinit) struct recording_file file = { .fd = -1 };
	if (settings->output)
		TRY(recording_file_create(&file, settings->output));
	if (settings->output)
		TRY(recording_file_install(&file));
	AUTO_OUTPUT struct output out = settings->output ?
						output_to(file.fd, file.path) :
						output_to(STDERR_FILENO, "standard error");
	return trace_into(&out, call);
}

static struct error *option_faults(void *field, const char *text, bool negated)
{
	unsigned *faults = field;
	if (negated)
		*faults = 0;
	else if (!text || text_equal(text, "maj"))
		*faults |= TRACE_MAJOR_FAULTS;
	else if (text_equal(text, "min"))
		*faults |= TRACE_MINOR_FAULTS;
	else if (text_equal(text, "all"))
		*faults = TRACE_MAJOR_FAULTS | TRACE_MINOR_FAULTS;
	else
		return error_usage("'%s' is not one of all, maj and min", text);
	return NULL;
}

static struct error *option_calls(void *field, const char *text, bool negated)
{
	struct settings *settings = field;
	settings->no_calls = negated;
	settings->wants_calls = !negated;
	return NULL;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option choice_options[] = {
	{ 'e', "event", "CALLS", option_texts, FIELD(recording.events),
	  "these calls or tracepoints: openat,read  '*stat*'  '!futex,poll'  sched:sched_switch" },
	{ 0, "expr", "CALLS", option_texts, FIELD(recording.events) },
	{ 0, "filter", "FILTER", option_event_filter, FIELD(recording.events),
	  "take the tracepoints of the last -e only when this holds" },
	{ 'F', "pf", "KIND", option_faults, FIELD(faults),
	  "page faults: maj (the default), min or all", VALUE_IF_NEXT },
	{ 0, "syscalls", NULL, option_calls, 0,
	  "system calls beside faults and tracepoints too (undo with --no-syscalls)" },
	{ 0, "duration", "MS", option_milliseconds, FIELD(style.least_duration),
	  "only calls that took at least this long" },
	{ 0, "failure", NULL, option_flag, FIELD(style.only_failures), "only calls that failed" },
	{ 0, "filter-pids", "PIDS", option_numbers, FIELD(ignored_pids),
	  "leave out these processes" },
	{ 0, "max-events", "N", option_unsigned, FIELD(style.most_lines), "stop after N lines" },
	{ 0, "call-graph", "MODE", option_call_graph, FIELD(recording.sampler),
	  "the stack of each call: dwarf[,SIZE] or fp" },
	{ 0, "max-stack", "N", option_unsigned, FIELD(style.most_frames),
	  "stacks, with only the N innermost frames" },
	{ 0, "kernel-syscall-graph", NULL, option_flag, FIELD(style.has_kernel_frames),
	  "stacks, with the kernel's frames" },
	{ 'm', "mmap-pages", "SIZE", option_ring_size, FIELD(recording.sampler.ring_size),
	  "each CPU's ring, in pages or as 8M" },
	{ 'D', "delay", "MS", option_milliseconds, FIELD(recording.sampler.delay),
	  "begin this long after the start" },
	{ 0 },
};

static const struct option output_options[] = {
	{ 's', "summary", NULL, option_flag, FIELD(only_summary),
	  "only totals for each thread and call" },
	{ 'S', "with-summary", NULL, option_flag, FIELD(has_summary),
	  "each call, then the totals" },
	{ 0, "errno-summary", NULL, option_flag, FIELD(style.has_errno_summary),
	  "the totals count each errno" },
	{ 'T', "time", NULL, option_flag, FIELD(style.has_absolute_times),
	  "the clock's times, not those since the first event" },
	{ 0, "comm", NULL, option_flag, FIELD(shows_comm),
	  "accepted as in perf; each line names its thread" },
	{ 'o', "output", "FILE", option_text, FIELD(output),
	  "write here, or with - to standard output; a live trace goes to standard error" },
	{ 0, "json", NULL, option_flag, FIELD(style.is_json), "a JSON object on each line" },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "What to show", choice_options },
	{ "Output", output_options },
	{ "Target", target_options, FIELD(recording.target), "i" },
	{ "Input", input_options, FIELD(input) },
	{ 0 },
};

static const struct command trace = {
	.name = "trace",
	.summary = "show system calls as they happen, without stopping the program",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | --container NAME | -a\n"
		 "[OPTIONS] -i FILE",
	.examples = "sear trace -e openat --failure -- ./program\n"
		    "sear trace -s -p 1234 -- sleep 10\n"
		    "sear trace --duration 10 --call-graph dwarf --container web",
	.syntax = { groups,
		    "-v --verbose --libtraceevent_print --map-dump --min-stack --print-sample "
		    "--proc-map-timeout --sched --show-on-off-events --sort-events --switch-off "
		    "--switch-on --tool_stats",
		    .stops_at_word = true },
	.settings_size = sizeof(struct settings),
	.run = run_trace,
};
REGISTER_COMMAND(trace);
