#include "probe/sites.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/text.h"
#include "probe/variables.h"

char *site_describe(struct binary *binary, const struct site *site)
{
	if (!site->symbol)
		return text_format("0x%" PRIx64, site->point.address);
	return text_format("%s+%" PRIu64, binary_plain_name(binary, site->symbol->name),
			   site->point.address - site->symbol->address);
}

static void add_site(struct binary *binary, site_list *sites, struct site site)
{
	/* Aliases come one after another. Where kallsyms hides addresses they are all 0. */
	if (sites->count && site.point.address &&
	    vector_last(sites)->point.address == site.point.address)
		return;
	for (size_t i = 0; !site.symbol && i < sites->count; i++)
		if (sites->items[i].point.address == site.point.address)
			return;
	if (!site.symbol)
		site.symbol = binary_function_at(binary, site.point.address);
	vector_push(sites, site);
}

static struct error *with_suggestion(struct error *error, const struct suggestion *suggestion)
{
	return suggestion->best ? error_hint(error, "did you mean '%s'?", suggestion->best) : error;
}

static struct error *find_markers(struct binary *binary, const struct probe_spec *spec,
				  bool with_dwarf, site_list *sites)
{
	if (binary->is_kernel)
		return error_hint(error_usage("a USDT marker needs its program"), "add -x PATH");
	AUTO_VECTOR marker_list markers = { 0 };
	markers_read(binary, &markers);
	struct suggestion suggestion = { .typed = spec->function };
	vector_each(marker, &markers) {
		if (!text_equal(marker->name, spec->function))
			suggestion_offer(&suggestion, marker->name);
		if (!fnmatch(spec->provider, marker->provider, 0) &&
		    !fnmatch(spec->function, marker->name, 0))
			add_site(binary, sites,
				 (struct site){ find_point(with_dwarf ? binary_dwarf(binary) : NULL,
							   marker->address, true),
						marker->name, NULL, *marker });
	}
	if (sites->count)
		return NULL;
	struct error *error =
		error_new("%s has no marker %s:%s", binary->path, spec->provider, spec->function);
	return error_hint(with_suggestion(error, &suggestion), "'sear list sdt %s' shows them",
			  binary->path);
}

/*
 * The name that the glob matches, or NULL. A clone such as "copy.isra.0" is entered like "copy"
 * itself; "copy.cold" and "copy.part.0" are pieces of its body, and only match in full.
 */
static const char *match_symbol(struct binary *binary, const struct code_symbol *symbol,
				const char *glob)
{
	const char *name = symbol->name;
	if (text_equal(name, glob))
		return name;
	if (strstr(name, ".cold") || strstr(name, ".part.") || text_starts_with(name, "__pfx_"))
		return NULL;
	if (!fnmatch(glob, name, 0))
		return name;
	size_t length = strlen(glob);
	if (strncmp(name, glob, length) == 0 && (text_starts_with(name + length, ".isra.") ||
						 text_starts_with(name + length, ".llvm.") ||
						 text_starts_with(name + length, ".constprop.") ||
						 text_starts_with(name + length, ".lto_priv.")))
		return glob;
	const char *plain = binary_plain_name(binary, name);
	return plain != name && (text_equal(glob, plain) || !fnmatch(glob, plain, 0)) ? plain :
											NULL;
}

static struct error *no_such_function(struct binary *binary, const struct probe_spec *spec)
{
	struct suggestion suggestion = { .typed = spec->function };
	vector_each(symbol, binary_functions(binary))
		if (!text_equal(symbol->name, spec->function))
			suggestion_offer(&suggestion, binary_plain_name(binary, symbol->name));
	struct error *error = error_new("%s has no function '%s'%s%s", binary->path, spec->function,
					spec->file ? " in " : "", spec->file ? spec->file : "");
	error = with_suggestion(error, &suggestion);
	if (binary->is_kernel)
		return error_hint(error, "'sear probe -F' lists them; for a program, add -x PATH");
	return error_hint(error, "'sear probe -x %s -F' lists them", binary->path);
}

static bool is_in_file(Dwarf_Die *function, const char *file)
{
	struct declaration declared;
	return !file || (declaration_of(function, &declared) &&
			 source_is(declared.folder, declared.file, file));
}

static struct error *find_functions(struct binary *binary, const struct probe_spec *spec,
				    bool with_inlines, bool with_dwarf, site_list *sites)
{
	Dwarf *dwarf = with_dwarf || with_inlines || spec->file ? binary_dwarf(binary) : NULL;
	if (spec->file && !dwarf)
		return binary_lacks_dwarf(binary, "a file's name");
	bool found_indirect = false;
	vector_each(symbol, binary_functions(binary)) {
		const char *name = match_symbol(binary, symbol, spec->function);
		found_indirect |= name && symbol->is_indirect;
		if (!name || symbol->is_indirect)
			continue;
		struct site site = { find_point(dwarf, symbol->address, false), name, symbol };
		if (is_in_file(&site.point.function, spec->file))
			add_site(binary, sites, site);
	}
	if (found_indirect && !strpbrk(spec->function, "*?["))
		return error_hint(
			error_new("'%s' in %s is an IFUNC: its code only picks one of several "
				  "versions, once",
				  spec->function, binary->path),
			"probe those: 'sear probe -x %s -F \"__%s_*\"' lists them, given debug symbols",
			binary->path, spec->function);
	AUTO_VECTOR code_points copies = { 0 };
	if (dwarf && with_inlines)
		find_inlined_copies(dwarf, spec->function, &copies);
	vector_each(copy, &copies)
		if (is_in_file(&copy->function, spec->file))
			add_site(binary, sites,
				 (struct site){ *copy, dwarf_diename(&copy->function) });
	return sites->count ? NULL : no_such_function(binary, spec);
}

struct error *sites_find_declaration(struct binary *binary, const struct probe_spec *spec,
				     struct declaration *declaration)
{
	if (!binary_dwarf(binary))
		return binary_lacks_dwarf(binary, "a source line");
	AUTO_VECTOR site_list sites = { 0 };
	TRY(find_functions(binary, spec, true, true, &sites));
	*declaration = (struct declaration){ 0 };
	vector_each(site, &sites) {
		struct declaration other;
		if (!declaration_of(&site->point.function, &other))
			continue;
		if (declaration->file &&
		    (other.line != declaration->line ||
		     !text_equal(path_base(other.file), path_base(declaration->file))))
			return error_hint(error_usage("'%s' is defined at both %s:%d and %s:%d",
						      spec->function, declaration->file,
						      declaration->line, other.file, other.line),
					  "name one as FUNCTION@FILE, or give FILE:LINE");
		*declaration = other;
	}
	return declaration->file ? NULL : binary_lacks_dwarf(binary, spec->function);
}

struct line_search {
	const struct binary *binary;
	const char *source_folder;
	const char *file;
	int first, last;
	const char *pattern; /* or NULL */
	char *read_path; /* the file whose lines `matches` describes */
	VECTOR(bool) matches;
	int next_with_code;
};

static void line_search_deinit(struct line_search *search)
{
	free(search->read_path);
	vector_deinit(&search->matches);
}

static bool matches_pattern(struct line_search *search, const struct source_line *line)
{
	AUTO_FREE char *path = source_path(line->folder, line->file);
	if (!search->read_path || !text_equal(path, search->read_path)) {
		free(search->read_path);
		search->read_path = text_copy(path);
		search->matches.count = 0;
		AUTO_FREE char *source = binary_source(search->binary, path, search->source_folder);
		for (char *rest = source, *text; (text = strsep(&rest, "\n"));) {
			char *kept = text;
			for (const char *at = text; *at; at++)
				if (!isspace((u8)*at))
					*kept++ = *at;
			*kept = '\0';
			vector_push(&search->matches, fnmatch(search->pattern, text, 0) == 0);
		}
	}
	return *vector_at(&search->matches, line->number - 1);
}

static bool is_wanted_line(void *context, const struct source_line *line)
{
	struct line_search *search = context;
	if (line->number < search->first || !source_is(line->folder, line->file, search->file))
		return false;
	if (line->number > search->last) {
		if (!search->next_with_code || line->number < search->next_with_code)
			search->next_with_code = line->number;
		return false;
	}
	return !search->pattern || matches_pattern(search, line);
}

static struct error *no_such_line(const struct line_search *search, int origin)
{
	if (search->pattern)
		return error_hint(
			error_new("no line of %s with code matches '%s'", search->file,
				  search->pattern),
			"the pattern covers the whole line, less its spaces; -s names the "
			"sources' folder");
	struct error *error = error_new("%s has no code for %s:%d", search->binary->path,
					search->file, search->first);
	if (search->next_with_code)
		error = error_hint(error, "the next line with code is :%d",
				   search->next_with_code - origin);
	return error_hint(error, "--line shows which lines can be probed");
}

static struct error *find_source_lines(struct binary *binary, const struct probe_spec *spec,
				       const struct search_options *options, site_list *sites)
{
	if (!binary_dwarf(binary))
		return binary_lacks_dwarf(binary, "a source line");
	struct declaration function = { .file = spec->file };
	if (spec->function)
		TRY(sites_find_declaration(binary, spec, &function));
	int first = function.line + (int)spec->line;
	CLEANUP(line_search_deinit)
	struct line_search search = { binary,
				      options->source_folder,
				      function.file,
				      first,
				      spec->pattern ? INT32_MAX : first,
				      spec->pattern };
	AUTO_VECTOR code_points points = { 0 };
	find_lines(binary_dwarf(binary), is_wanted_line, &search, &points);
	vector_each(point, &points) {
		struct declaration owner;
		if (declaration_of(&point->function, &owner) &&
		    (!spec->function ||
		     (owner.line == function.line && text_equal(owner.name, function.name))) &&
		    !(options->no_inlines && die_is_inlined(&point->function)))
			add_site(binary, sites, (struct site){ *point, owner.name });
	}
	if (!sites->count && points.count && spec->has_line && spec->function)
		return error_new("line %d of %s is not in '%s'", first, function.file,
				 spec->function);
	return sites->count ? NULL : no_such_line(&search, function.line);
}

static bool names_variables(const struct probe_spec *spec)
{
	vector_each(argument, &spec->arguments)
		if (argument_needs_dwarf(*argument))
			return true;
	return false;
}

static struct error *apply_offset(struct binary *binary, u64 offset, struct site *site)
{
	if (site->symbol->size && offset >= site->symbol->size)
		return error_new("'%s' is only %" PRIu64 " bytes long", site->name,
				 site->symbol->size);
	site->point = find_point(site->point.frame.addr ? binary_dwarf(binary) : NULL,
				 site->point.address + offset, false);
	return NULL;
}

struct error *sites_find(struct binary *binary, const struct probe_spec *spec,
			 const struct search_options *options, site_list *sites)
{
	bool with_variables = options->needs_variables || names_variables(spec);
	u64 address;
	if (spec->provider)
		return find_markers(binary, spec, with_variables, sites);
	bool is_by_line = spec->has_line || spec->pattern;
	if (!is_by_line && text_starts_with(spec->function, "0x") &&
	    parse_unsigned(spec->function, &address)) {
		Dwarf *dwarf = with_variables ? binary_dwarf(binary) : NULL;
		add_site(binary, sites,
			 (struct site){ find_point(dwarf, address + spec->offset, true),
					spec->function });
		return NULL;
	}
	if (is_by_line)
		TRY(find_source_lines(binary, spec, options, sites));
	else
		/* An inlined copy has no return, and offsets count from a symbol. */
		TRY(find_functions(binary, spec,
				   !options->no_inlines && !spec->is_return && !spec->offset,
				   with_variables, sites));
	vector_each(site, sites) {
		if (spec->offset)
			TRY(apply_offset(binary, spec->offset, site));
		else if (with_variables && !spec->is_return)
			skip_prologue_if_needed(&site->point);
	}
	return NULL;
}
