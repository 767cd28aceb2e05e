#include "probe/survey.h"

#include "base/escape.h"
#include "base/text.h"
#include "probe/types.h"
#include "probe/variables.h"

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Tabs stay; other control characters do not reach the terminal. */
static void write_line(struct output *output, const char *indent, const char *text)
{
	output_text(output, indent);
	AUTO_FREE char *copy = text_copy(text);
	for (char *rest = copy; rest;) {
		output_printable(output, strsep(&rest, "\t"));
		output_char(output, rest ? '\t' : '\n');
	}
}

static void write_sorted(struct output *output, const char *indent, text_vector *texts)
{
	vector_sort(texts, compare_texts);
	vector_each(text, texts)
		if (text == texts->items || !text_equal(*text, text[-1]))
			write_line(output, indent, *text);
}

struct error *survey_functions(struct binary *binary, const struct survey_options *options,
			       struct output *output)
{
	if (!binary_functions(binary)->count)
		return error_hint(error_new("%s has no symbols", binary->path), "%s",
				  binary->module ? "is it loaded?" : "install its debug package");
	AUTO_VECTOR text_vector names = { 0 };
	vector_each(symbol, binary_functions(binary)) {
		const char *plain = binary_plain_name(binary, symbol->name);
		const char *shown = options->no_demangle ? symbol->name : plain;
		if (options->filter ? probe_filter_matches(options->filter, shown) : *plain != '_')
			vector_push(&names, (char *)shown);
	}
	write_sorted(output, "", &names);
	return NULL;
}

struct line_survey {
	const char *file;
	int first, last;
	char *path; /* of the first file that matched */
	char *other_path;
	VECTOR(bool) has_code;
};

static void line_survey_deinit(struct line_survey *survey)
{
	free(survey->path);
	free(survey->other_path);
	vector_deinit(&survey->has_code);
}

static bool note_line(void *context, const struct source_line *line)
{
	struct line_survey *survey = context;
	if (!source_is(line->folder, line->file, survey->file))
		return false;
	AUTO_FREE char *path = source_path(line->folder, line->file);
	if (!survey->path)
		survey->path = text_copy(path);
	if (!survey->other_path && !text_equal(path, survey->path))
		survey->other_path = text_copy(path);
	if (line->number < survey->first || line->number > survey->last)
		return false;
	*vector_at(&survey->has_code, line->number) = true;
	return true;
}

/* DWARF does not say where a function ends; its last line with code does. */
static int last_line_of(const struct declaration *function, const code_points *points)
{
	int last = function->line;
	vector_each(point, points) {
		struct declaration owner;
		if (declaration_of(&point->function, &owner) && owner.line == function->line)
			last = MAX(last, point->line);
	}
	return last;
}

static void write_source(struct line_survey *survey, char *source, int origin,
			 struct output *output)
{
	char *rest = source;
	for (int number = 1; rest && *rest && number <= survey->last; number++) {
		char *text = strsep(&rest, "\n");
		if (number < survey->first)
			continue;
		if (text_ends_with(text, "\r"))
			text[strlen(text) - 1] = '\0';
		AUTO_FREE char *margin = number == origin || *vector_at(&survey->has_code, number) ?
						 text_format("%7d  ", number - origin) :
						 text_format("%9s", "");
		write_line(output, margin, text);
	}
}

struct error *survey_lines(struct binary *binary, const char *range,
			   const struct survey_options *options, struct output *output)
{
	CLEANUP(probe_spec_deinit) struct probe_spec spec = { 0 };
	u64 last;
	TRY(probe_spec_parse_range(range, &spec, &last));
	if (!binary_dwarf(binary))
		return binary_lacks_dwarf(binary, "--line");
	struct declaration function = { .file = spec.file };
	if (spec.function)
		TRY(sites_find_declaration(binary, &spec, &function));
	CLEANUP(line_survey_deinit)
	struct line_survey survey = { function.file, MAX(function.line + (int)spec.line, 1),
				      function.line + (int)last };
	AUTO_VECTOR code_points points = { 0 };
	find_lines(binary_dwarf(binary), note_line, &survey, &points);
	if (!survey.path)
		return error_new("%s has no code from %s", binary->path, function.file);
	if (survey.other_path && !spec.function)
		return error_usage("'%s' could be %s or %s", spec.file, survey.path,
				   survey.other_path);
	AUTO_FREE char *source = binary_source(binary, survey.path, options->search.source_folder);
	if (!source)
		return error_hint(error_new("cannot read the source file %s", survey.path),
				  "-s FOLDER names where the sources are now");
	if (spec.function) {
		int end = last_line_of(&function, &points);
		survey.has_code.count = MIN(survey.has_code.count, (size_t)end + 1);
		survey.last = MIN(survey.last, end + 1);
	}
	AUTO_FREE char *heading =
		text_format("<%s%s%s:%d>", spec.function ? function.name : "",
			    spec.function ? "@" : "", survey.path, survey.first - function.line);
	write_line(output, "", heading);
	write_source(&survey, source, function.line, output);
	return NULL;
}

static void write_variables(struct binary *binary, struct site *site,
			    const struct survey_options *options, struct output *output)
{
	AUTO_FREE char *where = site_describe(binary, site);
	AUTO_FREE char *heading = text_format("@<%s>", where);
	write_line(output, "\t", heading);
	AUTO_VECTOR variable_list variables = { 0 };
	variables_at(&site->point, options->with_globals ? WITH_GLOBALS : WITH_LOCALS, &variables);
	CLEANUP(text_vector_deinit) text_vector rows = { 0 };
	vector_each(variable, &variables) {
		if ((options->filter &&
		     !probe_filter_matches(options->filter, dwarf_diename(variable))) ||
		    !variable_is_readable(binary, &site->point, variable))
			continue;
		AUTO_OUTPUT struct output type = OUTPUT_IN_MEMORY;
		type_write_name(variable, &type);
		vector_push(&rows,
			    text_format("%s\t%s", output_contents(&type), dwarf_diename(variable)));
	}
	write_sorted(output, "\t\t", &rows);
	if (!rows.count)
		output_text(output, "\t\t(No matched variables)\n");
}

struct error *survey_variables(struct binary *binary, const char *place,
			       const struct survey_options *options, struct output *output)
{
	CLEANUP(probe_spec_deinit) struct probe_spec spec = { 0 };
	TRY(probe_spec_parse(place, &spec));
	if (spec.arguments.count || spec.is_return)
		return error_usage("--vars takes a place, without arguments or %%return");
	if (!binary_dwarf(binary))
		return binary_lacks_dwarf(binary, "--vars");
	struct search_options search = options->search;
	search.needs_variables = true;
	AUTO_VECTOR site_list sites = { 0 };
	TRY(sites_find(binary, &spec, &search, &sites));
	vector_each(site, &sites)
		if (!site->point.function.addr)
			return binary_lacks_dwarf(binary, site->name);
	write_line(output, "Available variables at ", place);
	vector_each(site, &sites)
		write_variables(binary, site, options, output);
	return NULL;
}
