/*
 * A mangled name says everything. GCC gives none to what has no linkage (static functions,
 * lambdas, members of local classes), and those are qualified by the entries around them.
 */
#include "object/dwarf_names.h"

#include <dwarf.h>

#include "base/text.h"
#include "object/demangle.h"

#define MOST_HOPS 8
#define DEEPEST_SCOPE 32
#define LONGEST_NAME (16 * KIB)

struct description {
	struct dwarf_place declaration; /* the end of the chain of origins */
	u16 tag;
	const char *name, *linkage_name;
	bool is_artificial, is_member;
};

void dwarf_namer_deinit(struct dwarf_namer *namer)
{
	name_map_deinit(&namer->names);
	scope_map_deinit(&namer->inner_scopes);
	vector_deinit(&namer->scopes);
}

static u64 key_of(struct dwarf_place place)
{
	return (uintptr_t)dwarf_cursor(place.unit, place.offset).at;
}

static struct description describe(struct dwarf_place place)
{
	struct description found = { .declaration = place, .name = "", .linkage_name = "" };
	for (int hop = 0; place.unit && hop < MOST_HOPS; hop++) {
		struct dwarf_entry entry;
		if (dwarf_read_entry(place, &entry).failed)
			break;
		found.declaration = place;
		found.tag = entry.shape.tag;
		if (!*found.name)
			found.name = dwarf_text(place.unit, &entry, FIELD_NAME);
		if (!*found.linkage_name)
			found.linkage_name = dwarf_text(place.unit, &entry, FIELD_LINKAGE_NAME);
		found.is_member |= dwarf_has(&entry.shape, FIELD_OBJECT_POINTER);
		if (!dwarf_number(&entry, FIELD_DECLARATION))
			found.is_artificial |= dwarf_number(&entry, FIELD_ARTIFICIAL) != 0;
		place = dwarf_reference(place.unit, &entry, FIELD_ORIGIN);
	}
	return found;
}

/* The children of an entry that have children themselves. */
static struct scope_list inner_scopes(struct dwarf_namer *namer, struct dwarf_place outer)
{
	bool added;
	struct scope_list *list = scope_map_insert(&namer->inner_scopes, key_of(outer), &added);
	if (!added)
		return *list;
	list->first = namer->scopes.count;
	struct dwarf_entry entry;
	struct cursor cursor = dwarf_read_entry(outer, &entry);
	while (entry.shape.has_children && !cursor.failed) {
		u64 start = dwarf_offset_of(outer.unit, &cursor);
		struct dwarf_shape shape = dwarf_next_shape(outer.unit, &cursor);
		if (!shape.tag)
			break;
		dwarf_skip_tree(outer.unit, &cursor, &shape);
		if (shape.has_children)
			vector_push(
				&namer->scopes,
				(struct code_range){ start, dwarf_offset_of(outer.unit, &cursor) });
	}
	list->count = namer->scopes.count - list->first;
	return *list;
}

/* Entries do not point to their parents, so this descends from the root. None for the root. */
static struct dwarf_place parent_of(struct dwarf_namer *namer, struct dwarf_place child)
{
	struct dwarf_place parent = { child.unit, child.unit->root_offset };
	for (int depth = 0; depth < DEEPEST_SCOPE; depth++) {
		struct scope_list list = inner_scopes(namer, parent);
		if (!list.count)
			break;
		const range_vector scopes = { &namer->scopes.items[list.first], list.count };
		const struct code_range *scope = ranges_find(&scopes, child.offset);
		if (!scope || scope->start == child.offset)
			break;
		parent.offset = scope->start;
	}
	return parent.offset == child.unit->root_offset ? (struct dwarf_place){ 0 } : parent;
}

static bool is_type(u16 tag)
{
	return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static const char *name_in_scope(const struct description *scope, const struct description *inner)
{
	if (*scope->name)
		return scope->name;
	if (scope->tag == DW_TAG_namespace)
		return "(anonymous namespace)";
	if (!is_type(scope->tag))
		return "";
	return text_starts_with(inner->name, "operator()") ? "{lambda}" : "{unnamed type}";
}

static bool has_mangled_name(const struct description *entry)
{
	return entry->tag == DW_TAG_subprogram && is_mangled(entry->linkage_name);
}

static void write_qualified(struct dwarf_namer *namer, struct output *text,
			    const struct description *function)
{
	struct description scopes[DEEPEST_SCOPE];
	scopes[0] = *function;
	size_t count = 1;
	for (; count < DEEPEST_SCOPE && !has_mangled_name(&scopes[count - 1]); count++) {
		struct dwarf_place parent = parent_of(namer, scopes[count - 1].declaration);
		if (!parent.unit)
			break;
		scopes[count] = describe(parent);
	}
	while (--count) {
		size_t before = text->size;
		if (has_mangled_name(&scopes[count]))
			output_demangled(text, scopes[count].linkage_name);
		else if (text->size < LONGEST_NAME)
			output_text(text, name_in_scope(&scopes[count], &scopes[count - 1]));
		if (text->size > before)
			output_text(text, "::");
	}
	output_text(text, function->name);
}

static bool has_scopes(u64 language)
{
	/* C++17, 20 and 23, which elfutils 0.188 has no names for. */
	bool is_newer_cpp = language == 0x2a || language == 0x2b || language == 0x3a;
	return is_newer_cpp || language == DW_LANG_C_plus_plus ||
	       language == DW_LANG_C_plus_plus_03 || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14 || language == DW_LANG_Rust;
}

static struct dwarf_name make_name(struct dwarf_namer *namer, struct dwarf_place place,
				   u64 language)
{
	struct description function = describe(place);
	u64 own_language = dwarf_number(&function.declaration.unit->root, FIELD_LANGUAGE);
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	if (is_mangled(function.linkage_name) && namer->no_demangle)
		output_text(&text, function.linkage_name);
	else if (is_mangled(function.linkage_name))
		output_demangled(&text, function.linkage_name);
	else if (*function.name && has_scopes(own_language ? own_language : language))
		write_qualified(namer, &text, &function);
	else
		output_text(&text, *function.name ? function.name : function.linkage_name);
	u32 id = string_pool_add(namer->texts, output_contents(&text));
	/* Compilers call lambdas and implicit members artificial too, but those are real work. */
	return (struct dwarf_name){
		.text = id ? string_pool_text(namer->texts, id) : NULL,
		.is_wrapper = function.is_artificial && !function.is_member &&
			      !text_starts_with(function.name, "operator()"),
	};
}

struct dwarf_name dwarf_name_of(struct dwarf_namer *namer, struct dwarf_place function,
				u64 language)
{
	if (!function.unit || dwarf_cursor(function.unit, function.offset).failed)
		return (struct dwarf_name){ 0 };
	bool added;
	struct dwarf_name *name = name_map_insert(&namer->names, key_of(function), &added);
	if (added)
		*name = make_name(namer, function, language);
	return *name;
}
