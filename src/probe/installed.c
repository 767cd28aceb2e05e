#include "probe/installed.h"

#include "base/escape.h"
#include "base/text.h"
#include "os/tracefs.h"

static bool is_taken(const probe_lines *lines, size_t planned, const char *group, const char *name)
{
	for (size_t i = 0; i < planned; i++)
		if (text_equal(lines->items[i].group, group) &&
		    text_equal(lines->items[i].name, name))
			return true;
	CLEANUP(text_vector_deinit) text_vector existing = { 0 };
	error_destroy(tracepoints_match(group, name, &existing));
	return existing.count > 0;
}

struct error *probes_make_names_unique(probe_lines *lines, size_t first, bool may_rename)
{
	bool can_share = dynamic_probes_can_share_events();
	for (size_t event_end = first; first < lines->count;) {
		struct probe_line *line = &lines->items[first];
		size_t length = probe_event_length(lines, line);
		/* Where places cannot share an event, the later ones are numbered. */
		bool is_later_place = first < event_end;
		event_end = first + length;
		length = can_share ? length : 1;
		AUTO_FREE char *name = text_copy(line->name);
		for (int number = 1; is_taken(lines, first, line->group, name); number++) {
			if (!may_rename && !is_later_place)
				return error_hint(
					error_new("the event %s:%s exists already", line->group,
						  name),
					"remove it with 'sear probe --del %s:%s', name this one as "
					"NAME=..., or add -f to number it",
					line->group, name);
			AUTO_FREE char *suffix = text_format("_%d", number);
			free(name);
			name = probe_name_from(line->name, strlen(line->name), suffix);
		}
		for (size_t i = 0; i < length; i++) {
			free(line[i].name);
			line[i].name = text_copy(name);
		}
		first += length;
	}
	return NULL;
}

struct error *probes_install(const probe_lines *lines)
{
	vector_each(line, lines) {
		struct error *error = dynamic_probe_add(line);
		if (!error)
			continue;
		for (const struct probe_line *added = lines->items; added < line;
		     added += probe_event_length(lines, added))
			error_destroy(dynamic_probe_remove(added));
		if (line->is_kernel && !strchr(line->arguments, '$') &&
		    (strstr(error->message, "BTF") || strstr(error->message, "fetch argument")))
			return error_hint(error,
					  "names of variables need the kernel's debug package "
					  "or -k VMLINUX; $arg1, $arg2 and so on need neither");
		return error;
	}
	return NULL;
}

struct error *probes_matching(const char *filter, probe_lines *lines)
{
	CLEANUP(probe_lines_deinit) probe_lines all = { 0 };
	TRY(dynamic_probes_list(&all));
	vector_each(line, &all) {
		AUTO_FREE char *full_name = text_format("%s:%s", line->group, line->name);
		if (!probe_filter_matches(filter, strchr(filter, ':') ? full_name : line->name))
			continue;
		vector_push(lines, *line);
		*line = (struct probe_line){ 0 };
	}
	return NULL;
}

static bool address_of(struct binary *binary, const struct probe_line *line, u64 *address)
{
	if (!line->is_kernel)
		return elf_address_at(binary->file, line->offset, address);
	const char *colon = strchr(line->target, ':');
	*address = 0;
	vector_each(symbol, binary_functions(binary))
		if (!*address && text_equal(symbol->name, colon ? colon + 1 : line->target))
			*address = symbol->address;
	if (text_equal(line->target, "_text"))
		*address = binary->kernel_text;
	*address += *address ? line->offset : 0;
	return *address != 0;
}

/* `binary` is NULL if it cannot be read any more. */
static void write_place(struct binary *binary, const struct probe_line *line, struct output *text)
{
	u64 address = 0;
	const struct code_symbol *symbol = binary && address_of(binary, line, &address) ?
						   binary_function_at(binary, address) :
						   NULL;
	bool is_entry = symbol && address == symbol->address;
	struct code_point point =
		find_point(symbol ? binary_dwarf(binary) : NULL, address, !is_entry);
	struct declaration declared = { 0 };
	struct source_line source = { 0 };
	bool has_source = declaration_of(&point.function, &declared);
	if (line->is_kernel && !has_source && !text_equal(line->target, "_text"))
		output_format(text, line->offset ? "%s+%" PRIu64 : "%s", line->target,
			      line->offset);
	else if (!symbol)
		output_format(text, "%s0x%" PRIx64, line->is_kernel ? "_text+" : "", line->offset);
	else if (has_source && !is_entry && find_source_line(&point, &source) &&
		 text_equal(source.file, declared.file) && source.number >= declared.line)
		output_format(text, "%s:%d", declared.name, source.number - declared.line);
	else
		output_format(text, is_entry ? "%s" : "%s+%" PRIu64,
			      binary_plain_name(binary, symbol->name), address - symbol->address);
	output_text(text, line->is_return ? "%return" : "");
	if (has_source && (source.file || !die_is_inlined(&point.function)))
		output_format(text, "@%s", declared.file);
}

static void describe(struct binary *binary, const struct probe_line *line, struct output *output)
{
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	AUTO_FREE char *full_name = text_format("%s:%s", line->group, line->name);
	output_format(&text, "  %-20s (on ", full_name);
	write_place(binary, line, &text);
	if (!line->is_kernel)
		output_format(&text, " in %s", line->target);
	CLEANUP(text_vector_deinit) text_vector arguments = { 0 };
	text_split(line->arguments, ' ', &arguments);
	vector_each(argument, &arguments)
		output_format(&text, "%s %.*s", argument == arguments.items ? " with" : "",
			      (int)strcspn(*argument, "="), *argument);
	output_printable(output, output_contents(&text));
	output_text(output, ")\n");
}

static bool share_binary(const struct probe_line *a, const struct probe_line *b)
{
	return a->is_kernel == b->is_kernel && (a->is_kernel || text_equal(a->target, b->target));
}

void probes_describe(const probe_lines *lines, const struct binary_options *options,
		     struct output *output)
{
	for (size_t i = 0; i < lines->count;) {
		const struct probe_line *first = &lines->items[i];
		struct binary_options where = { first->is_kernel ? NULL : first->target,
						.vmlinux = options->vmlinux,
						.symfs = options->symfs };
		AUTO_BINARY struct binary binary = { 0 };
		struct error *error = binary_open(&binary, &where);
		/* A path by descriptor number meant that file only to the process that gave it. */
		bool is_readable = !error && !(text_starts_with(first->target, "/proc/") &&
					       strstr(first->target, "/fd/"));
		error_destroy(error);
		for (; i < lines->count && share_binary(first, &lines->items[i]); i++)
			describe(is_readable ? &binary : NULL, &lines->items[i], output);
	}
}
