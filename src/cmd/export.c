#include "cmd/export.h"

#include <unistd.h>

#include "base/text.h"
#include "cmd/result_file.h"

extern const struct export_format *const first_format[] __asm__("__start_sear_export_formats");
extern const struct export_format *const formats_end[] __asm__("__stop_sear_export_formats");

static const struct export_format *find_format(const char *name)
{
	for (const struct export_format *const *format = first_format; format < formats_end;
	     format++)
		if (text_equal((*format)->name, name))
			return *format;
	return NULL;
}

static struct error *unknown_format(const char *name)
{
	AUTO_OUTPUT struct output names = OUTPUT_IN_MEMORY;
	for (const struct export_format *const *format = first_format; format < formats_end;
	     format++)
		output_format(&names, " %s", (*format)->name);
	return error_hint(error_usage("unknown format '%s'", name), "the formats are:%s",
			  output_contents(&names));
}

static const char *format_of_name(const char *path)
{
	static const struct {
		const char *ending, *format;
	} endings[] = {
		{ ".data", "perf" },   { ".pb.gz", "pprof" },
		{ ".pprof", "pprof" }, { ".speedscope.json", "speedscope" },
		{ ".json", "json" },   { ".csv", "csv" },
		{ ".sear", "sear" },
	};
	for (size_t i = 0; path && i < ARRAY_SIZE(endings); i++)
		if (text_ends_with(path, endings[i].ending))
			return endings[i].format;
	return "folded";
}

static struct error *run_export(struct invocation *call)
{
	struct export_settings *settings = call->settings;
	if (!settings->format && settings->output && text_ends_with(settings->output, ".svg"))
		return error_hint(error_usage("export draws no pictures"),
				  "for a flame graph: sear flame -o %s", settings->output);
	if (!settings->format)
		settings->format = format_of_name(settings->output);
	const struct export_format *format = find_format(settings->format);
	if (!format)
		return unknown_format(settings->format);
	CLEANUP(result_file_deinit) struct result_file result;
	TRY(result_file_open(&result, settings->output, &settings->reading.input.paths, call->out));
	if (format->is_binary && isatty(result.out->fd))
		return error_usage("%s is not text; name a file with -o", format->name);
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	TRY(format->run(settings, &profile, result.out));
	return result_file_finish(&result);
}

#define FIELD(name) offsetof(struct export_settings, name)

static const struct option options[] = {
	{ 0, "format", "NAME", option_text, FIELD(format),
	  "folded, sear, perf, pprof, speedscope, firefox, chrome, json or csv; by default what the "
	  "ending of -o implies, else folded" },
	{ 'o', "output", "FILE", option_text, FIELD(output),
	  "write here instead of standard output" },
	{ 0, "samples", NULL, option_flag, FIELD(counts_samples),
	  "count samples instead of adding up their periods" },
	{ 0, "mark", NULL, option_flag, FIELD(marks),
	  "folded: put _[k], _[j] and _[i] after kernel, JIT and inlined frames" },
	{ 0, "stackcollapse", NULL, option_flag, FIELD(as_stackcollapse),
	  "folded: name frames as FlameGraph's stackcollapse-perf.pl does" },
	{ 0 },
};

static const struct command command = {
	.name = "export",
	.summary = "convert a recording for another tool",
	.usage = "[--format NAME] [-i FILE] [-o FILE] [OPTIONS]",
	.examples = "sear export --format folded -o stacks.folded\n"
		    "sear export --format pprof -o profile.pb.gz\n"
		    "sear export --format folded --samples --comms java -i perf.data",
	.syntax.groups = (const struct option_group[]){ { "Options", options },
							READING_OPTION_GROUPS(FIELD(reading)),
							{ 0 } },
	.settings_size = sizeof(struct export_settings),
	.run = run_export,
};
REGISTER_COMMAND(command);
