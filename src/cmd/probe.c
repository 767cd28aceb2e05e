/* sear probe: adds, lists and removes probes, and shows what can be probed. */
#include <errno.h>

#include "base/escape.h"
#include "base/text.h"
#include "cmd/command.h"
#include "cmd/console.h"
#include "os/container.h"
#include "probe/installed.h"
#include "probe/survey.h"

struct settings {
	text_vector additions, definitions, deletions, variable_places;
	const char *list, *functions, *line_range, *container;
	u64 namespace_pid;
	struct binary_options binary;
	struct survey_options survey;
	bool force, dry_run, quiet, verbose;
};

#define AT(field) offsetof(struct settings, field)

static const struct option actions[] = {
	{ 'a', "add", "PROBE", option_texts, AT(additions), "add a probe; also a bare word" },
	{ 'd', "del", "[GROUP:]NAME", option_texts, AT(deletions), "remove the probes that match" },
	{ 'l', "list", "[GROUP:]NAME", option_text, AT(list), "list probes", VALUE_IF_NEXT },
	{ 'F', "funcs", "FILTER", option_text, AT(functions), "list functions", VALUE_IF_NEXT },
	{ 'L', "line", "RANGE", option_text, AT(line_range),
	  "show source, numbered where it can be probed: FUNCTION or FILE, then :FIRST, "
	  ":FIRST+COUNT or :FIRST-LAST" },
	{ 'V', "vars", "PLACE", option_texts, AT(variable_places), "list the variables there" },
	{ 'D', "definition", "PROBE", option_texts, AT(definitions),
	  "print the line for the kernel, and add nothing" },
	{ 0 },
};

static const struct option subjects[] = {
	{ 'x', "exec", "PATH", option_text, AT(binary.path), "a program or a library" },
	{ 0, "target-ns", "PID", option_unsigned, AT(namespace_pid),
	  "PATH is as this process sees it" },
	{ 0, "container", "NAME", option_text, AT(container), "PATH is inside this container" },
	{ 'm', "module", "NAME", option_text, AT(binary.module), "a loaded kernel module" },
	{ 'k', "vmlinux", "FILE", option_text, AT(binary.vmlinux), "the kernel with its DWARF" },
	{ 's', "source", "FOLDER", option_text, AT(survey.search.source_folder),
	  "where the sources are" },
	{ 0, "symfs", "FOLDER", option_text, AT(binary.symfs), "look for debug files under here" },
	{ 0 },
};

static const struct option others[] = {
	{ 'f', "force", NULL, option_flag, AT(force), "number a probe whose name is taken" },
	{ 'n', "dry-run", NULL, option_flag, AT(dry_run), "add and remove nothing" },
	{ 0, "no-inlines", NULL, option_flag, AT(survey.search.no_inlines),
	  "leave out inlined copies" },
	{ 0, "max-probes", "N", option_unsigned, AT(survey.search.most_sites),
	  "places for one probe (128)" },
	{ 0, "filter", "FILTER", option_text, AT(survey.filter),
	  "of names for --funcs and --vars: 'a* & !*b | c'" },
	{ 0, "externs", NULL, option_flag, AT(survey.with_globals), "--vars lists globals too" },
	{ 0, "no-demangle", NULL, option_flag, AT(survey.no_demangle),
	  "--funcs lists mangled names" },
	{ 'q', "quiet", NULL, option_flag, AT(quiet), "do not say what was added or removed" },
	{ 'v', "verbose", NULL, option_flag, AT(verbose),
	  "show the lines that the kernel is given" },
	{ 0 },
};

static struct error *find_namespace(struct settings *settings)
{
	if (settings->namespace_pid > INT32_MAX)
		return error_usage("--target-ns: that is not a process id");
	settings->binary.pid = (int)settings->namespace_pid;
	if ((settings->container || settings->binary.pid) && !settings->binary.path)
		return error_usage("--container and --target-ns need -x PATH");
	if (!settings->container)
		return NULL;
	struct found_container found = { 0 };
	TRY(container_find(settings->container, &found));
	settings->binary.pid = found.pid;
	free(found.name);
	return NULL;
}

static struct error *remove_probes(const struct settings *settings, const char *filter,
				   struct output *out)
{
	CLEANUP(probe_lines_deinit) probe_lines lines = { 0 };
	TRY(probes_matching(filter, &lines));
	if (!lines.count && !strpbrk(filter, "*?["))
		return error_hint(error_new("no probe is called '%s'", filter),
				  "'sear probe --list' shows them");
	struct error *first_error = NULL;
	vector_each(line, &lines) {
		bool is_repeat = false;
		for (const struct probe_line *earlier = lines.items; earlier < line; earlier++)
			is_repeat |= text_equal(earlier->group, line->group) &&
				     text_equal(earlier->name, line->name);
		struct error *error =
			is_repeat || settings->dry_run ? NULL : dynamic_probe_remove(line);
		if (error && error->code == EBUSY)
			error = error_hint(error,
					   "it is in use: stop what counts or records it first");
		if (!error && !is_repeat && !settings->quiet)
			output_format(out, "%s event: %s:%s\n",
				      settings->dry_run ? "Would remove" : "Removed", line->group,
				      line->name);
		first_error = error_first(first_error, error);
	}
	return first_error;
}

static struct error *plan_all(const struct settings *settings, struct binary *binary,
			      probe_lines *lines)
{
	bool only_prints = settings->definitions.count > 0;
	vector_each(text, only_prints ? &settings->definitions : &settings->additions) {
		CLEANUP(probe_spec_deinit) struct probe_spec spec = { 0 };
		TRY(probe_spec_parse(*text, &spec));
		size_t first = lines->count;
		TRY(probe_plan(binary, &spec, &settings->survey.search, lines));
		if (!only_prints)
			TRY(probes_make_names_unique(lines, first, settings->force));
	}
	return NULL;
}

static struct error *add_probes(const struct settings *settings, struct binary *binary,
				struct output *out)
{
	CLEANUP(probe_lines_deinit) probe_lines lines = { 0 };
	TRY(plan_all(settings, binary, &lines));
	bool only_prints = settings->definitions.count > 0;
	for (size_t i = 0; i < lines.count && (only_prints || settings->verbose); i++) {
		AUTO_FREE char *text = probe_line_text(&lines.items[i]);
		output_printable(out, text);
		output_char(out, '\n');
	}
	if (only_prints)
		return NULL;
	if (binary->is_other_kernel && !settings->dry_run)
		return error_new("%s is not the running kernel: their build ids differ",
				 settings->binary.vmlinux);
	if (!settings->dry_run)
		TRY(probes_install(&lines));
	if (settings->quiet)
		return NULL;
	output_format(out, "%s new event%s:\n", settings->dry_run ? "Would add" : "Added",
		      lines.count > 1 ? "s" : "");
	probes_describe(&lines, &settings->binary, out);
	if (!settings->dry_run)
		output_format(
			out,
			"\nUse it like any tracepoint:\n\n\tsear record -e %s:%s -- COMMAND\n\n",
			vector_last(&lines)->group, vector_last(&lines)->name);
	return NULL;
}

static struct error *list_probes(const struct settings *settings, struct output *out)
{
	CLEANUP(probe_lines_deinit) probe_lines lines = { 0 };
	TRY(probes_matching(*settings->list ? settings->list : "*", &lines));
	probes_describe(&lines, &settings->binary, out);
	return NULL;
}

static struct error *check_actions(const struct settings *settings)
{
	int count = (settings->additions.count || settings->deletions.count) +
		    (settings->definitions.count > 0) + (settings->variable_places.count > 0) +
		    (settings->list != NULL) + (settings->functions != NULL) +
		    (settings->line_range != NULL);
	if (count != 1)
		return error_hint(error_usage("give one of --add, --del, --list, --funcs, --line, "
					      "--vars and --definition"),
				  "'sear help probe' has examples");
	if (settings->binary.path && (settings->binary.module || settings->binary.vmlinux))
		return error_usage("-x is for a program, and -m and -k are for the kernel");
	return NULL;
}

static struct error *run_probe(struct invocation *call)
{
	struct settings *settings = call->settings;
	if (call->word_count) {
		/* As in perf, the words make one definition: main argc argv */
		AUTO_OUTPUT struct output joined = OUTPUT_IN_MEMORY;
		for (char **word = call->words; *word; word++)
			output_format(&joined, "%s ", *word);
		vector_push(&settings->additions, text_copy(output_contents(&joined)));
	}
	TRY(check_actions(settings));
	TRY(find_namespace(settings));
	if (settings->list)
		return list_probes(settings, call->out);
	vector_each(filter, &settings->deletions)
		TRY(remove_probes(settings, *filter, call->out));
	if (settings->deletions.count && !settings->additions.count)
		return NULL;

	AUTO_BINARY struct binary binary = { 0 };
	TRY(binary_open(&binary, &settings->binary));
	if (settings->additions.count || settings->definitions.count)
		return add_probes(settings, &binary, call->out);
	console_start_pager(call->out);
	if (settings->functions && *settings->functions)
		settings->survey.filter = settings->functions;
	if (settings->functions)
		return survey_functions(&binary, &settings->survey, call->out);
	if (settings->line_range)
		return survey_lines(&binary, settings->line_range, &settings->survey, call->out);
	vector_each(place, &settings->variable_places)
		TRY(survey_variables(&binary, *place, &settings->survey, call->out));
	return NULL;
}

static const struct option_group groups[] = { { "Actions", actions },
					      { "What is probed (default: the kernel)", subjects },
					      { "Options", others },
					      { 0 } };

static const struct command probe_command = {
	.name = "probe",
	.summary = "make a function, a source line or a USDT marker into a tracepoint",
	.usage = "[-x PATH] [--add] 'PLACE [ARGUMENT...]'\n"
		 "[-x PATH] --funcs | --line RANGE | --vars PLACE\n"
		 "--list | --del [GROUP:]NAME",
	.description =
		"PLACE:    [[GROUP:]NAME=] FUNCTION[@FILE][+OFFSET | %return | :LINE | ;PATTERN]\n"
		"          or FILE:LINE, FILE;PATTERN, sdt_PROVIDER:MARKER\n"
		"ARGUMENT: [NAME=]VARIABLE[->FIELD|.FIELD|[N]][:TYPE], $params, $vars, $retval, %REGISTER\n"
		"Events such as -e uprobe:PATH:FUNCTION and -e kprobe:FUNCTION need no 'sear probe'.",
	.examples = "sear probe -x ./server 'handle request->path:string size'\n"
		    "sear probe -x libc 'malloc%return $retval'\n"
		    "sear probe -x ./server --line handle\n"
		    "sear probe --container web -x /usr/sbin/nginx ngx_http_handler\n"
		    "sear probe tcp_sendmsg\n"
		    "sear probe --del 'probe_server:*'",
	.syntax = { groups, "--bootconfig --cache --demangle-kernel --range" },
	.takes_words = true,
	.settings_size = sizeof(struct settings),
	.run = run_probe,
};
REGISTER_COMMAND(probe_command);
