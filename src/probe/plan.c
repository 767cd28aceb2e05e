#include "probe/plan.h"

#include "base/output.h"
#include "base/text.h"
#include "probe/instructions.h"
#include "probe/variables.h"

/* A site's arguments. Those that nobody asked for by name are kept only if every site has them. */
struct draft {
	struct site *site;
	char *name;
	text_vector implied, named;
};

typedef VECTOR(struct draft) draft_list;

static void drafts_deinit(draft_list *drafts)
{
	vector_each(draft, drafts) {
		free(draft->name);
		text_vector_deinit(&draft->implied);
		text_vector_deinit(&draft->named);
	}
	vector_deinit(drafts);
}

static void add_all_variables(struct binary *binary, enum variable_reach reach, struct draft *draft)
{
	struct code_point *point = &draft->site->point;
	AUTO_VECTOR variable_list variables = { 0 };
	variables_at(point, reach, &variables);
	vector_each(variable, &variables) {
		char *argument;
		struct error *error = argument_translate(binary, point, false,
							 dwarf_diename(variable), &argument);
		if (!error)
			vector_push(&draft->implied, argument);
		error_destroy(error);
	}
}

static struct error *add_argument(struct binary *binary, const struct probe_spec *spec,
				  const char *argument, struct draft *draft)
{
	struct code_point *point = &draft->site->point;
	/* Since Linux 6.5 the kernel may know a function's parameters by itself, from BTF. */
	bool is_for_kernel = binary->is_kernel && !binary_dwarf(binary) && *argument != '$';
	if (!argument_needs_dwarf(argument) || is_for_kernel) {
		vector_push(&draft->named, text_copy(argument));
		return NULL;
	}
	if (!point->function.addr)
		return binary_lacks_dwarf(binary, argument);
	if (*argument == '$' && !spec->is_return) {
		add_all_variables(binary,
				  text_equal(argument, "$vars") ? WITH_LOCALS : PARAMETERS_ONLY,
				  draft);
		return NULL;
	}
	char *translated;
	AUTO_FREE char *where = site_describe(binary, draft->site);
	TRY(error_context(argument_translate(binary, point, spec->is_return, argument, &translated),
			  "'%s' at %s", argument, where));
	vector_push(&draft->named, translated);
	return NULL;
}

static char *name_event(const struct probe_spec *spec, const struct site *site)
{
	const char *stem = spec->name ? spec->name : site->name;
	AUTO_FREE char *suffix = spec->function && spec->has_line && spec->line && !spec->name ?
					 text_format("_L%" PRIu64, spec->line) :
					 text_copy(spec->is_return ? "__return" : "");
	return probe_name_from(stem, strlen(stem), suffix);
}

static char *name_group(const struct binary *binary, const struct probe_spec *spec,
			const struct site *site)
{
	if (spec->group || binary->is_kernel)
		return text_copy(spec->group ? spec->group : "probe");
	const char *base = path_base(binary->path);
	AUTO_FREE char *group = site->marker.name ?
					text_format("sdt_%s", site->marker.provider) :
					text_format("probe_%.*s", (int)strcspn(base, ".-"), base);
	return probe_name_from(group, strlen(group), "");
}

static struct error *place_in_kernel(struct binary *binary, const struct site *site,
				     struct probe_line *line)
{
	const struct code_symbol *symbol = site->symbol;
	if (!symbol)
		return error_new("0x%" PRIx64 " is in no function of the kernel",
				 site->point.address);
	size_t namesakes = 0;
	vector_each(other, binary_functions(binary))
		namesakes += text_equal(other->name, symbol->name);
	/* The kernel would take the first function of that name, or refuse. */
	bool is_by_distance = namesakes > 1 && !symbol->module && binary->kernel_text;
	line->target = is_by_distance ? text_copy("_text") :
		       symbol->module ? text_format("%s:%s", symbol->module, symbol->name) :
					text_copy(symbol->name);
	line->offset =
		site->point.address - (is_by_distance ? binary->kernel_text : symbol->address);
	return NULL;
}

static struct error *place_in_file(struct binary *binary, const struct site *site,
				   struct probe_line *line)
{
	line->target = text_copy(binary->path);
	if (!elf_offset_at(binary->file, site->point.address, &line->offset))
		return error_new("%s has no code at 0x%" PRIx64, binary->path, site->point.address);
	if (site->marker.semaphore &&
	    !elf_offset_at(binary->file, site->marker.semaphore, &line->semaphore))
		return error_new("the semaphore of %s is not in the file", site->name);
	if (site->symbol && site->symbol->is_thumb)
		return error_hint(
			error_new("'%s' is Thumb code, which the kernel cannot probe", site->name),
			"build it with -marm");
	if (line->is_return && (elf_section_named(binary->file, ".go.buildinfo") ||
				elf_section_named(binary->file, ".gopclntab")))
		return error_new("a return probe would crash %s: Go moves its stacks",
				 binary->path);
	if (line->is_return && binary->arch == &arch_armv7)
		warning("a return probe crashes the program if Thumb code calls '%s'", site->name);
	return NULL;
}

/* Whether two arguments have the same name and type. */
static bool are_alike(const char *a, const char *b)
{
	return strncmp(a, b, strcspn(a, "=") + 1) == 0 &&
	       text_equal(strrchr(a, ':'), strrchr(b, ':'));
}

static bool is_everywhere(const draft_list *drafts, const char *event, const char *argument)
{
	vector_each(draft, drafts) {
		bool is_here = !text_equal(draft->name, event);
		vector_each(other, &draft->implied)
			is_here |= are_alike(argument, *other);
		if (!is_here)
			return false;
	}
	return true;
}

static struct error *add_line(struct binary *binary, const struct probe_spec *spec,
			      const draft_list *drafts, const struct draft *draft,
			      probe_lines *lines)
{
	AUTO_OUTPUT struct output arguments = OUTPUT_IN_MEMORY;
	vector_each(argument, &draft->implied)
		if (is_everywhere(drafts, draft->name, *argument))
			output_format(&arguments, " %s", *argument);
	vector_each(argument, &draft->named)
		output_format(&arguments, " %s", *argument);
	vector_push(lines, (struct probe_line){
				   binary->is_kernel, spec->is_return,
				   name_group(binary, spec, draft->site), text_copy(draft->name),
				   .arguments = text_copy(output_contents(&arguments)) });
	const struct site *site = draft->site;
	if (binary->is_kernel)
		return place_in_kernel(binary, site, vector_last(lines));
	TRY(place_in_file(binary, site, vector_last(lines)));
	bool is_by_hand = spec->offset || text_starts_with(site->name, "0x");
	return is_by_hand && site->symbol ?
		       check_instruction_start(binary, site->symbol, site->point.address) :
		       NULL;
}

static int compare_drafts(const void *first, const void *second)
{
	const struct draft *a = first, *b = second;
	int order = strcmp(a->name, b->name);
	return order ? order : COMPARE(a->site, b->site);
}

struct error *probe_plan(struct binary *binary, const struct probe_spec *spec,
			 const struct search_options *options, probe_lines *lines)
{
	AUTO_VECTOR site_list sites = { 0 };
	TRY(sites_find(binary, spec, options, &sites));
	u64 limit = options->most_sites ? options->most_sites : DEFAULT_MOST_SITES;
	if (sites.count > limit)
		return error_hint(error_new("that is %zu places, and the limit is %" PRIu64,
					    sites.count, limit),
				  "narrow it, or raise the limit with 'sear probe --max-probes'");
	CLEANUP(drafts_deinit) draft_list drafts = { 0 };
	vector_each(site, &sites) {
		vector_push(&drafts, (struct draft){ site, name_event(spec, site) });
		if (site->marker.name)
			marker_arguments(binary, &site->marker, &vector_last(&drafts)->implied);
		vector_each(argument, &spec->arguments)
			TRY(add_argument(binary, spec, *argument, vector_last(&drafts)));
	}
	vector_sort(&drafts, compare_drafts);
	vector_each(draft, &drafts)
		TRY(add_line(binary, spec, &drafts, draft, lines));
	return NULL;
}

size_t probe_event_length(const probe_lines *lines, const struct probe_line *first)
{
	const struct probe_line *line = first;
	while (line < lines->items + lines->count && text_equal(line->group, first->group) &&
	       text_equal(line->name, first->name))
		line++;
	return line - first;
}
