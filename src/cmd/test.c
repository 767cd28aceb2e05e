/* sear test: chooses the checks, and prints what each found. */
#include "base/escape.h"
#include "base/text.h"
#include "cmd/command.h"
#include "selftest/checks.h"
#include "selftest/machine.h"
#include "selftest/workloads.h"

#define NAME_WIDTH 36

struct settings {
	text_vector skipped;
	const char *workload;
	bool stays_in_process, is_json, is_verbose;
};

static const struct {
	const char *shown, *in_json;
} outcome_names[] = { [OUTCOME_FAILED] = { "FAILED!", "failed" },
		      [OUTCOME_SKIPPED] = { "Skip", "skipped" },
		      [OUTCOME_OK] = { "Ok", "ok" } };

/* A word is a check's number or a part of its name. */
static struct error *mark(const char *word, bool *marks)
{
	u64 number;
	bool is_number = parse_unsigned(word, &number), found = false;
	for (size_t i = 0; i < check_count; i++)
		if (is_number ? number == i + 1 : strcasestr(checks[i].name, word) != NULL)
			marks[i] = found = true;
	return found ? NULL :
		       error_hint(error_usage("no check matches '%s'", word),
				  "'sear test list' shows them");
}

static void write_machine(struct output *out, bool is_json)
{
	CLEANUP(machine_facts_deinit) machine_facts facts = { 0 };
	machine_describe(&facts);
	vector_each(fact, &facts) {
		if (is_json) {
			output_format(out,
				      "%s\"%s\": ", fact == facts.items ? "{\"machine\": {" : ", ",
				      fact->name);
			output_json_string(out, fact->value);
			continue;
		}
		output_format(out, "%-20s ", fact->name);
		output_printable(out, fact->value);
		output_char(out, '\n');
	}
	output_text(out, is_json ? "},\n\"checks\": [" : "\n");
}

static void write_indented(struct output *out, const char *label, const char *text)
{
	CLEANUP(text_vector_deinit) text_vector lines = { 0 };
	text_split(text, '\n', &lines);
	vector_each(line, &lines) {
		output_format(out, "       %*s", (int)strlen(label),
			      line == lines.items ? label : "");
		output_printable(out, *line);
		output_char(out, '\n');
	}
}

/* `finding` is NULL in a list. */
static void write_json(struct output *out, size_t index, const struct finding *finding,
		       bool is_first)
{
	output_format(out, "%s\n{\"number\": %zu, \"name\": \"%s\"", is_first ? "" : ",", index + 1,
		      checks[index].name);
	if (finding) {
		output_format(out, ", \"result\": \"%s\", \"detail\": ",
			      outcome_names[finding->outcome].in_json);
		output_json_string(out, finding->detail);
		output_text(out, ", \"fix\": ");
		output_json_string(out, finding->fix);
	}
	output_char(out, '}');
}

static void write_list(struct output *out, const bool *chosen, bool is_json)
{
	output_text(out, is_json ? "[" : "");
	for (size_t i = 0, written = 0; i < check_count; i++) {
		if (chosen[i] && is_json)
			write_json(out, i, NULL, !written++);
		else if (chosen[i])
			output_format(out, "%3zu: %s\n", i + 1, checks[i].name);
	}
	output_text(out, is_json ? "\n]\n" : "");
}

static struct error *run_checks(struct invocation *call, const bool *chosen, const bool *skipped)
{
	const struct settings *settings = call->settings;
	struct output *out = call->out;
	size_t totals[ARRAY_SIZE(outcome_names)] = { 0 };
	write_machine(out, settings->is_json);
	for (size_t i = 0, written = 0; i < check_count; i++) {
		if (!chosen[i])
			continue;
		if (!settings->is_json)
			output_format(out, "%3zu: %-*s: ", i + 1, NAME_WIDTH, checks[i].name);
		TRY(output_flush(out));
		struct finding finding = { OUTCOME_SKIPPED, "left out by --skip" };
		if (!skipped[i])
			check_run(&checks[i], !settings->stays_in_process, &finding);
		totals[finding.outcome]++;
		if (settings->is_json) {
			write_json(out, i, &finding, !written++);
			continue;
		}
		output_format(out, "%s\n", outcome_names[finding.outcome].shown);
		if (finding.outcome != OUTCOME_OK || settings->is_verbose)
			write_indented(out, "", finding.detail);
		write_indented(out, "fix: ", finding.fix);
	}
	if (settings->is_json)
		output_text(out, "\n]}\n");
	else
		output_format(out, "\n%zu ok, %zu skipped, %zu failed\n", totals[OUTCOME_OK],
			      totals[OUTCOME_SKIPPED], totals[OUTCOME_FAILED]);
	call->exit_status = totals[OUTCOME_FAILED] > 0;
	return NULL;
}

static struct error *run_test(struct invocation *call)
{
	const struct settings *settings = call->settings;
	if (settings->workload)
		return workload_run(settings->workload);
	bool only_lists = call->word_count && text_equal(*call->words, "list");
	char **words = call->words + only_lists;
	AUTO_FREE bool *chosen = NEW_ARRAY(bool, check_count);
	AUTO_FREE bool *skipped = NEW_ARRAY(bool, check_count);
	memset(chosen, !*words, check_count);
	for (; *words; words++)
		TRY(mark(*words, chosen));
	vector_each(word, &settings->skipped)
		TRY(mark(*word, skipped));
	if (!only_lists)
		return run_checks(call, chosen, skipped);
	write_list(call->out, chosen, settings->is_json);
	return NULL;
}

#define AT(field) offsetof(struct settings, field)

static const struct option options[] = {
	{ 's', "skip", "CHECKS", option_words, AT(skipped), "leave these out: 3,probes" },
	{ 'v', "verbose", NULL, option_flag, AT(is_verbose), "show what each check measured" },
	{ 0, "json", NULL, option_flag, AT(is_json), "print a JSON object" },
	{ 'F', "dont-fork", NULL, option_flag, AT(stays_in_process),
	  "run the checks in this process, for a debugger" },
	{ 'w', "workload", "NAME", option_text, AT(workload),
	  "only run what the checks measure: spin, kernel or calls" },
	{ 0 },
};

static const struct command command = {
	.name = "test",
	.summary = "check what this machine lets sear do",
	.usage = "[OPTIONS] [NUMBER | PART-OF-NAME]...\nlist [NUMBER | PART-OF-NAME]...",
	.description =
		"Paste the output into a bug report. The exit status is 1 if a check failed.",
	.examples = "sear test\n"
		    "sear test -v probes 6\n"
		    "sear test list",
	.syntax.groups = (const struct option_group[]){ { "Options", options }, { 0 } },
	.takes_words = true,
	.settings_size = sizeof(struct settings),
	.run = run_test,
};
REGISTER_COMMAND(command);
