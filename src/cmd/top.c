#include "cmd/top.h"

#define DEFAULT_DELAY (2 * NS_PER_SECOND)
#define SHORTEST_DELAY (100 * NS_PER_MS)

static struct error *run(struct invocation *call)
{
	struct top_settings *settings = call->settings;
	if (settings->delay < SHORTEST_DELAY)
		return error_usage("-d takes a time of 0.1 seconds or more");
	if (!recording_has_target(&settings->recording, call))
		settings->recording.target.all_cpus = true;
	return top_run(settings, call);
}

static struct error *option_children(void *field, const char *text, bool negated)
{
	*(enum choice *)field = negated ? CHOICE_NO : CHOICE_YES;
	return NULL;
}

#define FIELD(name) offsetof(struct top_settings, name)

static const struct option table_options[] = {
	{ 'd', "delay", "SECONDS", option_seconds, FIELD(delay), "between updates (default 2)" },
	{ 'z', "zero", NULL, option_flag, FIELD(forgets_history),
	  "show only the samples since the last update, instead of letting counts decay" },
	{ 's', "sort", "KEYS", option_text, FIELD(columns.sort),
	  "break down by these: comm, pid, tgid, container, dso, symbol, srcline, srcfile, cpu, "
	  "trace, a tracepoint's field (default dso,symbol)" },
	{ 0, "fields", "KEYS", option_text, FIELD(columns.fields), "the columns, as for report" },
	{ 0, "children", NULL, option_children, FIELD(children),
	  "add what each function called to its total (the default with -g; undo with "
	  "--no-children)" },
	{ 'n', "show-nr-samples", NULL, option_flag, FIELD(columns.samples),
	  "a column of samples" },
	{ 0, "show-total-period", NULL, option_flag, FIELD(columns.period), "a column of periods" },
	{ 'E', "entries", "N", option_unsigned, FIELD(most_rows),
	  "show this many rows (default: all in the browser, and 20 in text)" },
	{ 'f', "count-filter", "N", option_unsigned, FIELD(fewest_samples),
	  "leave out rows with fewer samples" },
	{ 0, "percent-limit", "PERCENT", option_real, FIELD(percent_limit),
	  "leave out rows below this" },
	{ 'K', "hide_kernel_symbols", NULL, option_flag, FIELD(hides_kernel),
	  "leave out the kernel" },
	{ 'U', "hide_user_symbols", NULL, option_flag, FIELD(hides_user), "leave out user code" },
	{ 0, "comms", "NAMES", option_words, FIELD(filter.comms), "only threads with these names" },
	{ 0, "dsos", "NAMES", option_words, FIELD(filter.dsos),
	  "only these programs or libraries" },
	{ 0, "symbols", "NAMES", option_words, FIELD(filter.symbols), "only these functions" },
	{ 0, "sym-annotate", "NAME", option_text, FIELD(annotated),
	  "show this function's annotation instead of the table" },
	{ 0 },
};

static const struct option output_options[] = {
	{ 0, "tui", NULL, option_flag, FIELD(is_tui),
	  "open the browser (the default on a terminal)" },
	{ 0, "stdio", NULL, option_flag, FIELD(is_stdio), "print a table at each update" },
	{ 0, "json", NULL, option_flag, FIELD(is_json), "print a line of JSON at each update" },
	{ 0, "iterations", "N", option_unsigned, FIELD(iterations),
	  "stop after this many updates" },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Table", table_options },
	{ NULL, annotation_options, FIELD(annotation) },
	{ "Output", output_options },
	{ "Target", target_options, FIELD(recording.target) },
	{ NULL, duration_options, FIELD(recording.target) },
	{ "Sampling", sampling_options, FIELD(recording), "D" },
	{ 0 },
};

static const struct command command = {
	.name = "top",
	.summary = "show where the time is going, live",
	.usage = "[OPTIONS] [-p PID | -t TID | -u USER | --container NAME | -a]\n"
		 "[OPTIONS] [--] COMMAND...",
	.description = "With no target it samples the whole machine. In the browser, ? lists the keys.",
	.examples = "sear top -p 1234\n"
		    "sear top --container web\n"
		    "sear top --stdio --iterations 1 -g -E 5 -p 1234",
	.syntax = {
		.groups = groups,
		.refused = "-b --branch-any -D --dump-symtab -j --branch-filter -k --vmlinux -r "
			   "--realtime -v --verbose -w --column-widths --all-cgroups --asm-raw "
			   "--demangle-kernel --force --group --group-sort-idx --hierarchy "
			   "--ignore-callees --ignore-vmlinux --kallsyms --max-stack --namespaces "
			   "--no-bpf-event --num-thread-synthesize --objdump --overwrite --percentage "
			   "--prefix --prefix-strip --proc-map-timeout --raw-trace "
			   "--show-on-off-events --source --stitch-lbr --switch-off --switch-on",
		.stops_at_word = true,
	},
	.settings_size = sizeof(struct top_settings),
	.defaults = &(const struct top_settings){ .delay = DEFAULT_DELAY },
	.run = run,
};
REGISTER_COMMAND(command);
