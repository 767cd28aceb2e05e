#include "view/script.h"

#include "cmd/command.h"
#include "cmd/console.h"
#include "cmd/inspect.h"
#include "cmd/script_user.h"
#include "view/script_json.h"

struct settings {
	struct reading_options reading;
	struct inspect_options inspect;
	struct script_options script;
	struct user_script_options user;
	bool is_json;
};

static struct error *print_json(const struct settings *settings, struct profile *profile,
				struct output *out)
{
	const struct script_options *options = &settings->script;
	CLEANUP(script_json_deinit) struct script_json json;
	script_json_init(&json, options->hides_stacks ? 1 : options->max_stack, out);
	return reading_run(&settings->reading, profile, &json.sink);
}

static struct error *print_text(const struct settings *settings, struct profile *profile,
				struct output *out)
{
	CLEANUP(script_deinit) struct script script;
	script_init(&script, &settings->script, out);
	script.data.naming = &settings->reading.input.naming;
	TRY(reading_run(&settings->reading, profile, &script.sink));
	script_finish(&script, profile);
	return NULL;
}

static bool shapes_text(const struct script_options *options)
{
	for (size_t i = 0; i < ARRAY_SIZE(options->fields.by_type); i++)
		if (options->fields.by_type[i].added || options->fields.by_type[i].removed)
			return true;
	return options->relative_times || options->delta_times || options->shows_header ||
	       options->shows_tasks || options->shows_mappings || options->shows_losses ||
	       options->shows_switches;
}

static struct error *run_script(struct invocation *call)
{
	const struct settings *settings = call->settings;
	if (call->word_count && !settings->user.script && settings->reading.input.force &&
	    strchr(call->words[0], ','))
		return error_hint(error_usage("-f chooses the fields only in old versions of perf"),
				  "write -F %s", call->words[0]);
	if (call->word_count && !settings->user.script)
		return error_hint(error_usage("unexpected argument '%s'", call->words[0]),
				  "name a recording with -i, and a script with -s");
	if (settings->is_json &&
	    (shapes_text(&settings->script) || user_script_is_wanted(&settings->user) ||
	     inspect_is_wanted(&settings->inspect)))
		return error_usage(
			"--json prints the samples whole; it takes only filters, -G and --max-stack");
	if (user_script_is_wanted(&settings->user))
		return user_script_command(&settings->user, &settings->reading, call);
	if (settings->script.relative_times && settings->script.delta_times)
		return error_usage("choose one of --reltime and --deltatime");
	console_start_pager(call->out);
	if (inspect_is_wanted(&settings->inspect))
		return inspect_run(&settings->inspect, &settings->reading, call->out);
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	TRY((settings->is_json ? print_json : print_text)(settings, &profile, call->out));
	if (profile.lost)
		console_say("%" PRIu64 " samples were lost while recording; "
			    "--show-lost-events shows when",
			    profile.lost);
	return NULL;
}

static struct error *option_fields(void *field, const char *text, bool negated)
{
	return script_fields_parse(field, text);
}

#define FIELD(name) offsetof(struct script_options, name)

static const struct option options[] = {
	{ 'F', "fields", "FIELDS", option_fields, FIELD(fields),
	  "print these, or change the defaults with +FIELD and -FIELD: comm, pid, tid, container, "
	  "cpu, misc, time, period, event, trace, addr, data_src, weight, ip, sym, symoff, dso, "
	  "srcline, ins_lat, brstack, brstacksym, brstackoff, phys_addr" },
	{ 'G', "hide-call-graph", NULL, option_flag, FIELD(hides_stacks),
	  "one line a sample, without its stack" },
	{ 0, "max-stack", "N", option_unsigned, FIELD(max_stack), "only the N innermost frames" },
	{ 0, "ns", NULL, option_flag, FIELD(in_nanoseconds), "times with nine decimals" },
	{ 0, "reltime", NULL, option_flag, FIELD(relative_times), "times since the first sample" },
	{ 0, "deltatime", NULL, option_flag, FIELD(delta_times),
	  "times since the previous sample" },
	{ 0, "full-source-path", NULL, option_flag, FIELD(full_source_path),
	  "srcline with the file's folder" },
	{ 0, "header", NULL, option_flag, FIELD(shows_header),
	  "begin with where and how it was recorded" },
	{ 0, "show-task-events", NULL, option_flag, FIELD(shows_tasks),
	  "also forks, execs, renames and exits" },
	{ 0, "show-mmap-events", NULL, option_flag, FIELD(shows_mappings), "also mappings" },
	{ 0, "show-switch-events", NULL, option_flag, FIELD(shows_switches),
	  "also context switches" },
	{ 0, "show-lost-events", NULL, option_flag, FIELD(shows_losses),
	  "also where samples were lost" },
	{ 0 },
};

static const struct option json_options[] = {
	{ 0, "json", NULL, option_flag, offsetof(struct settings, is_json),
	  "a JSON object for each sample, one a line" },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Options", options, offsetof(struct settings, script) },
	{ NULL, json_options },
	{ NULL, inspect_options, offsetof(struct settings, inspect) },
	{ "Scripts", user_script_options, offsetof(struct settings, user) },
	READING_OPTION_GROUPS_WITHOUT(offsetof(struct settings, reading), "d"),
	{ 0 },
};

static const char refused[] =
	"-a --all-cpus --debug-mode -I --show-info -L --Latency -l --list -v --verbose "
	"--addr-range --call-ret-trace --call-trace --demangle-kernel --dlarg --dlfilter "
	"--dump-unsorted-raw-trace --graph-function --guest-code --guestkallsyms "
	"--guestmodules --guestmount --guestvmlinux --insn-trace --itrace --list-dlfilters "
	"--max-blocks --per-event-dump --show-bpf-events --show-cgroup-events "
	"--show-kernel-path --show-namespace-events --show-on-off-events --show-round-events "
	"--show-text-poke-events --stitch-lbr --stop-bt --switch-off --switch-on --xed -d";

static const struct command command = {
	.name = "script",
	.summary = "print every sample as text",
	.usage = "[-i FILE] [OPTIONS]\n[-i FILE] -s SCRIPT [--] [ARGUMENTS]",
	.examples = "sear script -i perf.data\n"
		    "sear script -F comm,pid,time,ip,sym --time 10%/2\n"
		    "sear script -F +srcline,-period --show-task-events",
	.syntax.groups = groups,
	.syntax.refused = refused,
	.takes_words = true,
	.settings_size = sizeof(struct settings),
	.run = run_script,
};
REGISTER_COMMAND(command);

static const struct command under_sched = {
	.name = "sched script",
	.summary = "print every recorded event as text, as 'sear script' does",
	.usage = "[-i FILE] [OPTIONS]",
	.examples = "sear sched script --show-switch-events",
	.syntax = { groups, refused },
	.takes_words = true,
	.settings_size = sizeof(struct settings),
	.run = run_script,
};
REGISTER_COMMAND(under_sched);
