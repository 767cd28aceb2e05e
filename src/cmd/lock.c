#include <fnmatch.h>

#include "base/text.h"
#include "cmd/console.h"
#include "cmd/reading.h"
#include "cmd/record_preset.h"
#include "os/tracefs.h"
#include "view/lock_sheet.h"

/* FUTEX_WAIT, _LOCK_PI, _WAIT_BITSET and _LOCK_PI2, with _PRIVATE_FLAG and _CLOCK_REALTIME. */
#define FUTEX_WAITS                                                                             \
	"op == 0 || op == 128 || op == 6 || op == 134 || op == 9 || op == 137 || op == 265 || " \
	"op == 393 || op == 13 || op == 141 || op == 269 || op == 397"

struct settings {
	struct recording_options recording;
	struct reading_options reading;
	text_vector types;
	const char *key, *fields;
	u64 most_rows, most_frames;
	bool by_thread, by_lock, by_stack, combines, is_live, is_json;
};

/* False if this kernel lacks the tracepoints. */
static bool add_pair(event_list *events, const char *begin, const char *end, const char *stacks,
		     const char *filter)
{
	size_t first = events->count;
	error_destroy(tracepoint_add(begin, events));
	if (events->count == first)
		return false;
	vector_last(events)->call_graph = stacks ? text_copy(stacks) : NULL;
	vector_last(events)->filter = filter ? text_copy(filter) : NULL;
	error_destroy(tracepoint_add(end, events));
	if (events->count > first + 1)
		vector_last(events)->call_graph = text_copy("none");
	return true;
}

static struct error *add_events(void *context, event_list *events)
{
	const struct sampler_options *sampler = context;
	/* A copy of the user's stack would take longer than most waits for a spinlock do. */
	const char *kernel_stacks = sampler->call_graph ? NULL : "fp";
	const char *user_stacks = sampler->call_graph ? NULL : "dwarf,16384";
	bool has_kernel = add_pair(events, "lock:contention_begin", "lock:contention_end",
				   kernel_stacks, NULL);
	bool has_user = add_pair(events, "syscalls:sys_enter_futex", "syscalls:sys_exit_futex",
				 user_stacks, FUTEX_WAITS);
	has_user |= add_pair(events, "syscalls:sys_enter_futex_time32",
			     "syscalls:sys_exit_futex_time32", user_stacks, FUTEX_WAITS);
	if (!has_kernel && !has_user)
		return tracepoint_add("lock:contention_begin", events);
	if (!has_kernel)
		warning("only programs' locks are recorded: the kernel's need Linux 5.19");
	if (!has_user)
		warning("only the kernel's locks are recorded: futexes need CONFIG_FTRACE_SYSCALLS");
	return NULL;
}

static const struct record_preset *preset_for(struct recording_options *recording)
{
	static const struct record_preset preset = { "lock record", .defaults_to_machine = true,
						     .names_variables = true };
	recording->add_events = add_events;
	recording->add_events_context = &recording->sampler;
	return &preset;
}

static struct error *run_record(struct invocation *call)
{
	struct record_settings *settings = call->settings;
	return record_preset_run(preset_for(&settings->recording), settings, call);
}

static struct error *gather(struct invocation *call, struct profile *profile,
			    struct lock_waits *locks)
{
	struct settings *settings = call->settings;
	struct recording_options *recording = &settings->recording;
	bool has_target = recording_has_target(recording, call);
	if (settings->reading.input.paths.count && (has_target || settings->is_live))
		return error_hint(error_usage("-i cannot be used with a target"),
				  "to filter a recording, use: sear lock report --pid PID");
	if (has_target || settings->is_live) {
		TRY(record_preset_apply(preset_for(recording), recording, call));
		TRY(recording_run(recording, call, &(struct recording_hooks){ 0 }, profile,
				  &locks->sink));
	} else {
		TRY(reading_run(&settings->reading, profile, &locks->sink));
	}
	if (!lock_waits_finish(locks, profile))
		return error_hint(error_new("the recording has no lock contention or futex events"),
				  "make one with: sear lock record -- COMMAND");
	return NULL;
}

static struct error *check_types(const text_vector *types)
{
	vector_each(glob, types) {
		size_t i = 0;
		while (lock_type_at(i) && fnmatch(*glob, lock_type_at(i), 0) != 0)
			i++;
		if (!lock_type_at(i))
			return error_hint(
				error_usage("'%s' is no type of lock", *glob),
				"some are: spinlock, mutex, 'rwsem*', mutex:user, condvar");
	}
	return NULL;
}

struct layout {
	enum lock_rows rows;
	const char *fields, *key;
};

static struct error *show(struct invocation *call, struct layout layout)
{
	const struct settings *settings = call->settings;
	CLEANUP(sheet_deinit)
	struct sheet sheet = { lock_columns, .most_rows = settings->most_rows,
			       .most_frames = settings->most_frames };
	const char *fields = settings->fields ? settings->fields : layout.fields;
	TRY(check_types(&settings->types));
	TRY(sheet_find_columns(&sheet, "--key", settings->key ? settings->key : layout.key,
			       &sheet.order));
	if (fields)
		TRY(sheet_find_columns(&sheet, "--field", fields, &sheet.shown));
	TRY(sheet_find_columns(&sheet, "--field", lock_rows_keys(layout.rows), &sheet.shown));

	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	CLEANUP(lock_waits_deinit) struct lock_waits locks;
	lock_waits_init(&locks, &settings->reading.input.naming);
	TRY(gather(call, &profile, &locks));
	u64 left_out = lock_sheet_fill(&sheet, &locks, &profile, layout.rows, &settings->types);
	if (settings->is_json) {
		output_format(call->out,
			      "{\"lost\": %" PRIu64 ", \"unfinished\": %" PRIu64 ", \"entries\": ",
			      profile.lost, locks.unfinished);
		sheet_write_json(&sheet, call->out);
		output_text(call->out, "}\n");
		return NULL;
	}
	if (!settings->recording.quiet && left_out && !settings->types.count)
		console_say("%" PRIu64 " wait%s on condition variables, joins and the like %s left "
			    "out; -Y '*' shows them",
			    left_out, left_out == 1 ? "" : "s", left_out == 1 ? "is" : "are");
	if (!settings->recording.quiet && profile.lost)
		console_say("%" PRIu64 " event%s lost", profile.lost,
			    profile.lost == 1 ? " was" : "s were");
	if (!settings->recording.quiet && locks.unfinished)
		console_say("%" PRIu64 " wait%s not seen to end", locks.unfinished,
			    locks.unfinished == 1 ? " was" : "s were");
	console_start_pager(call->out);
	sheet_write(&sheet, call->out);
	return NULL;
}

static struct error *run_contention(struct invocation *call)
{
	const struct settings *settings = call->settings;
	if (settings->by_thread + settings->by_lock + settings->by_stack > 1)
		return error_usage("choose one of --threads, --lock-addr and --stacks");
	return show(call,
		    (struct layout){ settings->by_thread ? LOCKS_BY_THREAD :
				     settings->by_lock	 ? LOCKS_BY_LOCK :
				     settings->by_stack	 ? LOCKS_BY_STACK :
							   LOCKS_BY_CALLER,
				     "contended,wait_total,wait_max,avg_wait", "wait_total" });
}

static struct error *run_report(struct invocation *call)
{
	const struct settings *settings = call->settings;
	return show(call,
		    (struct layout){ settings->by_thread ? LOCKS_BY_THREAD :
				     settings->combines	 ? LOCKS_BY_NAME :
							   LOCKS_BY_LOCK,
				     "acquired,contended,avg_wait,wait_total,wait_max,wait_min",
				     "acquired" });
}

static struct error *run_info(struct invocation *call)
{
	const struct settings *settings = call->settings;
	if (settings->by_thread && settings->by_lock)
		return error_usage("choose one of --threads and --map");
	return show(call, settings->by_thread ? (struct layout){ LOCKS_BY_THREAD, NULL, "tid" } :
						(struct layout){ LOCKS_BY_LOCK, NULL, "address" });
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option common_options[] = {
	{ 't', "threads", NULL, option_flag, FIELD(by_thread), "a row for each thread" },
	{ 'Y', "type-filter", "TYPES", option_words, FIELD(types),
	  "only these types, as globs; '*' adds condition variables, joins and the like" },
	{ 'q', "quiet", NULL, option_flag, FIELD(recording.quiet), "print no notes" },
	{ 0, "json", NULL, option_flag, FIELD(is_json), "print JSON" },
	{ 0 },
};

static const struct option table_options[] = {
	{ 'k', "key", "KEYS", option_text, FIELD(key),
	  "sort by these: acquired, contended, wait_total, wait_max, wait_min, avg_wait" },
	{ 'F', "field", "KEYS", option_text, FIELD(fields), "the columns, from the same keys" },
	{ 'E', "entries", "N", option_unsigned, FIELD(most_rows), "only the first N rows" },
	{ 0 },
};

static const struct option contention_options[] = {
	{ 'l', "lock-addr", NULL, option_flag, FIELD(by_lock), "a row for each lock" },
	{ 'v', "stacks", NULL, option_flag, FIELD(by_stack), "a row for each whole stack" },
	{ 0, "verbose", NULL, option_flag, FIELD(by_stack) },
	{ 0, "max-stack", "N", option_unsigned, FIELD(most_frames),
	  "print only the N innermost frames" },
	{ 'b', "use-bpf", NULL, option_flag, FIELD(is_live),
	  "measure now, as any target does; sear needs no BPF for it" },
	{ 0 },
};

static const struct option report_options[] = {
	{ 'c', "combine-locks", NULL, option_flag, FIELD(combines),
	  "one row for the locks that have the same name" },
	{ 0 },
};

static const struct option info_options[] = {
	{ 'm', "map", NULL, option_flag, FIELD(by_lock), "a row for each lock (the default)" },
	{ 0 },
};

static const struct option_group contention_groups[] = {
	{ "Options", common_options },
	{ NULL, table_options },
	{ NULL, contention_options },
	{ "Target", target_options, FIELD(recording.target), "ti" },
	{ NULL, duration_options, FIELD(recording.target) },
	{ "Input", input_options, FIELD(reading.input), "k" },
	{ 0 },
};

static const struct option_group report_groups[] = {
	{ "Options", common_options },
	{ NULL, table_options },
	{ NULL, report_options },
	READING_OPTION_GROUPS_WITHOUT(FIELD(reading), "kc"),
	{ 0 },
};

static const struct option_group info_groups[] = {
	{ "Options", common_options },
	{ NULL, info_options },
	READING_OPTION_GROUPS(FIELD(reading)),
	{ 0 },
};

static const struct command lock = {
	.name = "lock",
	.summary = "show who waits for locks, in the kernel and in programs",
	.usage = "COMMAND [OPTIONS]",
};
REGISTER_COMMAND(lock);

static const struct command record = {
	.name = "lock record",
	.summary = "record each wait for a kernel lock or a futex",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -a [-- sleep N]",
	.examples = "sear lock record -p 1234 -- sleep 10",
	.syntax = { record_option_groups, record_refused, .stops_at_word = true },
	.settings_size = sizeof(struct record_settings),
	.run = run_record,
};
REGISTER_COMMAND(record);

static const struct command contention = {
	.name = "lock contention",
	.summary = "waits by the code that asked for the lock, from a recording or live",
	.usage =
		"[-i FILE] [OPTIONS]\n[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -a [-- sleep N]",
	.examples = "sear lock contention -- ./program\nsear lock contention --stacks -E 5",
	.syntax = { contention_groups, "-D --dump-raw-trace --map-nr-entries --stack-skip",
		    .stops_at_word = true },
	.settings_size = sizeof(struct settings),
	.run = run_contention,
};
REGISTER_COMMAND(contention);

static const struct command report = {
	.name = "lock report",
	.summary = "waits by lock",
	.usage = "[-i FILE] [OPTIONS]",
	.examples = "sear lock report -k wait_total -E 10",
	.syntax = { report_groups, "-D --dump-raw-trace -v --verbose" },
	.settings_size = sizeof(struct settings),
	.run = run_report,
};
REGISTER_COMMAND(report);

static const struct command info = {
	.name = "lock info",
	.summary = "list the locks or the threads that had waits",
	.usage = "[-i FILE] [-m | -t]",
	.syntax = { info_groups, "-D --dump-raw-trace -v --verbose" },
	.settings_size = sizeof(struct settings),
	.run = run_info,
};
REGISTER_COMMAND(info);
