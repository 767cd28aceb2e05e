#include "cmd/destination_options.h"

#include "base/text.h"
#include "cmd/recording_file.h"

#define FIELD(name) offsetof(struct destination_options, name)

#define USUAL_KEPT_BYTES (8 * MIB)

/* As in perf, the unit tells a size from a time: 5M or 5m. */
static struct error *parse_switch_rule(void *field, const char *text, bool negated)
{
	struct switch_rule *rule = field;
	*rule = (struct switch_rule){ .is_on = !negated };
	if (negated || !text || text_equal(text, "signal"))
		return NULL;
	char unit = *text ? text[strlen(text) - 1] : '?';
	if ((strchr("BKMG", unit) && parse_size(text, &rule->size) && rule->size) ||
	    (strchr("smhd", unit) && parse_duration(text, 1, &rule->interval) && rule->interval))
		return NULL;
	return error_usage(
		"'%s' is not 'signal', a size such as 100M or a time such as 30s, 5m or 1d", text);
}

static struct error *parse_kept_bytes(void *field, const char *text, bool negated)
{
	u64 *bytes = field;
	*bytes = negated ? 0 : USUAL_KEPT_BYTES;
	if (text && (!parse_size(text, bytes) || *bytes < KIB))
		return error_usage("'%s' is not a size of 1K or more, such as 32M", text);
	return NULL;
}

const struct option destination_options[] = {
	{ 'o', "output", "FILE", option_text, FIELD(path),
	  "where to write; profile.sear. NAME.data and - (standard output) are a perf.data" },
	{ 0, "format", "sear|perf", option_text, FIELD(format),
	  "the kind of file, whatever its name" },
	{ 0, "keep-stacks", NULL, option_flag, FIELD(keeps_stacks),
	  "write a perf.data with the copies of the stack, as perf does" },
	{ 0, "no-code", NULL, option_flag, FIELD(omits_code),
	  "leave out the machine code of the hottest functions, which annotate uses" },
	{ 0, "switch-output", "WHEN", parse_switch_rule, FIELD(switches),
	  "go on in a new file after a time (5m), at a size (100M), and on SIGUSR2 (signal)",
	  VALUE_ATTACHED },
	{ 0, "switch-max-files", "N", option_unsigned, FIELD(most_files),
	  "keep only the newest N of those files" },
	{ 0, "overwrite", "SIZE", parse_kept_bytes, FIELD(kept_bytes),
	  "keep the last 8M, or SIZE, in memory; write it on SIGUSR2 and at the end",
	  VALUE_ATTACHED },
	{ 0 },
};

static struct error *choose_format(const struct destination_options *options, bool *is_perf)
{
	const char *path = options->path ? options->path : "";
	if (!options->format)
		*is_perf = text_equal(path, "-") || text_ends_with(path, ".data") ||
			   (options->keeps_stacks && !text_ends_with(path, ".sear"));
	else if (text_equal(options->format, "perf") || text_equal(options->format, "sear"))
		*is_perf = text_equal(options->format, "perf");
	else
		return error_usage("--format takes sear or perf, not '%s'", options->format);
	if (options->keeps_stacks && !*is_perf)
		return error_hint(error_usage("a .sear file never holds copies of the stack"),
				  "write a perf.data: --keep-stacks -o perf.data");
	return NULL;
}

struct error *destination_options_check(const struct destination_options *options, bool *is_perf)
{
	TRY(choose_format(options, is_perf));
	if (!destination_has_series(options))
		return options->most_files ?
			       error_usage(
				       "--switch-max-files needs --switch-output or --overwrite") :
			       NULL;
	const char *flag = options->kept_bytes ? "--overwrite" : "--switch-output";
	if (options->keeps_stacks)
		return error_usage("%s and --keep-stacks cannot be used together", flag);
	if (options->path && recording_file_is_stream(options->path))
		return error_usage("%s needs the name of a file, and -o %s is none", flag,
				   options->path);
	return NULL;
}
