#include "probe/variables.h"

#include <ctype.h>
#include <dwarf.h>

#include "base/text.h"
#include "probe/location.h"
#include "probe/spec.h"
#include "probe/types.h"

#define MOST_DEPTH 256
#define ARGUMENT_NAME_LIMIT 32 /* the kernel's MAX_ARG_NAME_LEN */

static Dwarf_Die *find_variable(const variable_list *variables, const char *name)
{
	vector_each(variable, variables)
		if (text_equal(dwarf_diename(variable), name))
			return variable;
	return NULL;
}

/* Inner scopes come later, and replace what they hide. */
static void gather(Dwarf_Die *scope, u64 address, bool with_variables, int depth,
		   variable_list *variables)
{
	Dwarf_Die die, block = { 0 };
	for (int end = depth > MOST_DEPTH || dwarf_child(scope, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_lexical_block && dwarf_haspc(&die, address) == 1)
			block = die;
		if ((tag != DW_TAG_formal_parameter &&
		     !(with_variables && tag == DW_TAG_variable)) ||
		    dwarf_hasattr(&die, DW_AT_declaration) || !dwarf_diename(&die))
			continue;
		Dwarf_Die *hidden = find_variable(variables, dwarf_diename(&die));
		if (hidden)
			*hidden = die;
		else
			vector_push(variables, die);
	}
	if (block.addr && with_variables)
		gather(&block, address, true, depth + 1, variables);
}

static void gather_globals(struct code_point *point, variable_list *variables)
{
	Dwarf_Die unit;
	if (dwarf_diecu(&point->frame, &unit, NULL, NULL))
		gather(&unit, point->address, true, 0, variables);
}

void variables_at(struct code_point *point, enum variable_reach reach, variable_list *variables)
{
	if (reach == WITH_GLOBALS)
		gather_globals(point, variables);
	/* A copy leaves static locals, and variables that it does not need, to its original. */
	Dwarf_Attribute attribute;
	Dwarf_Die origin;
	if (dwarf_formref_die(dwarf_attr(&point->function, DW_AT_abstract_origin, &attribute),
			      &origin))
		gather(&origin, point->address, reach != PARAMETERS_ONLY, 0, variables);
	gather(&point->function, point->address, reach != PARAMETERS_ONLY, 0, variables);
}

bool variable_is_readable(struct binary *binary, struct code_point *point, Dwarf_Die *variable)
{
	CLEANUP(location_deinit) struct location location = { 0 };
	AUTO_FREE char *text = location_of(binary, point, variable, &location) ?
				       location_text(binary, point->address, &location) :
				       NULL;
	return text != NULL;
}

/* A place in the function's own frame, claimed for the whole function. */
static bool is_stored_by_prologue(Dwarf_Die *parameter, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *op;
	size_t count;
	if (dwarf_getlocation(dwarf_attr(parameter, DW_AT_location, &attribute), &op, &count) ||
	    !count || op->atom != DW_OP_fbreg)
		return false;
	bool is_below_base = (s64)op->number < 0;
	return is_below_base ||
	       dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base, &attribute), &op, &count) ||
	       !count || op->atom != DW_OP_call_frame_cfa;
}

void skip_prologue_if_needed(struct code_point *point)
{
	Dwarf_Addr entry;
	if (!point->function.addr || die_is_inlined(&point->function) ||
	    dwarf_entrypc(&point->function, &entry) != 0 || entry != point->address)
		return;
	AUTO_VECTOR variable_list parameters = { 0 };
	variables_at(point, PARAMETERS_ONLY, &parameters);
	bool is_needed = false;
	vector_each(parameter, &parameters)
		is_needed |= is_stored_by_prologue(parameter, &point->function);
	AUTO_FREE Dwarf_Addr *bodies = NULL;
	if (is_needed && dwarf_entry_breakpoints(&point->function, &bodies) > 0)
		point->address = bodies[0];
}

static const char *after_label(const char *argument)
{
	const char *end = argument + strcspn(argument, "=\\");
	return *end == '=' ? end + 1 : argument;
}

bool argument_needs_dwarf(const char *argument)
{
	const char *value = after_label(argument);
	return isalpha((u8)*value) || *value == '_' || text_equal(value, "$vars") ||
	       text_equal(value, "$params");
}

struct value {
	struct binary *binary;
	u64 probe_address;
	struct location location;
	struct member member; /* for its type, and its bits if it is a bit field */
};

static void value_deinit(struct value *value)
{
	location_deinit(&value->location);
}

static struct error *unreadable(void)
{
	return error_hint(
		error_new("its value is optimised out, or is where a probe cannot read it"),
		"--vars shows what can be read at a place");
}

static struct error *follow_pointer(struct value *value)
{
	if (!type_of(&value->member.type, &value->member.type))
		return error_new("a pointer to void has no parts");
	return location_follow(value->binary, value->probe_address, &value->location) ?
		       NULL :
		       unreadable();
}

static struct error *select_member(struct value *value, const char *name, bool by_arrow)
{
	Dwarf_Die *type = &value->member.type;
	bool is_reference = type_is_pointer(type) && dwarf_tag(type) != DW_TAG_pointer_type;
	if (by_arrow != type_is_pointer(type) && !is_reference)
		return error_usage("write '%s%s' here", by_arrow ? "." : "->", name);
	if (type_is_pointer(type))
		TRY(follow_pointer(value));
	struct member member;
	if (!type_find_member(type, name, &member))
		return error_new("%s has no member '%s'",
				 dwarf_diename(type) ? dwarf_diename(type) : "its type", name);
	if (!value->location.is_memory && (member.offset || value->location.offset))
		return unreadable();
	value->member = member;
	value->location.offset += (s64)member.offset;
	return NULL;
}

static bool has_several_dimensions(Dwarf_Die *array)
{
	Dwarf_Die range;
	return dwarf_child(array, &range) == 0 && dwarf_siblingof(&range, &range) == 0;
}

static struct error *select_item(struct value *value, const char *index_text)
{
	Dwarf_Die *type = &value->member.type;
	u64 index;
	if (!parse_unsigned(index_text, &index) || index > INT32_MAX)
		return error_usage("'%s' is not an index: it must be a number", index_text);
	if (type_is_pointer(type))
		TRY(follow_pointer(value));
	else if (dwarf_tag(type) != DW_TAG_array_type || has_several_dimensions(type) ||
		 !type_of(type, type))
		return error_new("only a pointer or an array of one dimension takes an index");
	Dwarf_Word size;
	if (!value->location.is_memory || dwarf_aggregate_size(type, &size) != 0)
		return unreadable();
	value->location.offset = (s64)(value->location.offset + index * size);
	return NULL;
}

/* Follows "->a.b[2]", and leaves the last member's name in `label`. */
static struct error *select_parts(struct value *value, const char *path, char **label)
{
	while (*path) {
		bool is_index = *path == '[', by_arrow = text_starts_with(path, "->");
		if (!is_index && !by_arrow && *path != '.')
			return error_usage("unexpected '%s'", path);
		path += 1 + by_arrow;
		AUTO_FREE char *word = text_copy_sized(path, strcspn(path, is_index ? "]" : "-.["));
		path += strlen(word);
		if (is_index && *path++ != ']')
			return error_usage("a ']' is missing");
		TRY(is_index ? select_item(value, word) : select_member(value, word, by_arrow));
		if (!is_index) {
			free(*label);
			*label = text_copy(word);
		}
	}
	return NULL;
}

static struct error *choose_type(struct value *value, const char *asked, char **chosen)
{
	struct member *member = &value->member;
	bool is_text = text_equal(asked, "string") || text_equal(asked, "ustring");
	if (is_text && !type_is_pointer(&member->type) &&
	    dwarf_tag(&member->type) != DW_TAG_array_type)
		return error_usage("only a pointer or an array can be read as a string");
	/* The kernel reads a string or an array at an address, not through a pointer there. */
	if ((is_text || strchr(asked, '[')) && type_is_pointer(&member->type) &&
	    !location_follow(value->binary, value->probe_address, &value->location))
		return unreadable();
	if (strlen(asked) > 1) {
		*chosen = text_copy(asked);
		return NULL;
	}
	AUTO_FREE char *natural = type_fetch_name(&member->type);
	if (!natural)
		return error_hint(
			error_new("it does not fit in one number"),
			"name a member or an item, or add a type such as :string or :u8[4]");
	if (member->bit_count)
		*chosen = text_format("b%d@%d/%s", (int)member->bit_count, (int)member->bit_offset,
				      natural + 1);
	else
		*chosen = text_format("%c%s", *asked ? *asked : *natural, natural + 1);
	return NULL;
}

static struct error *no_such_variable(const variable_list *variables, const char *name,
				      bool is_return)
{
	if (is_return)
		return error_hint(
			error_new("there is no such global, and a function's own variables "
				  "are gone when it has returned"),
			"$retval is the returned value");
	struct suggestion suggestion = { .typed = name };
	vector_each(variable, variables)
		suggestion_offer(&suggestion, dwarf_diename(variable));
	struct error *error = error_new("no variable of that name is in scope");
	return suggestion.best ? error_hint(error, "did you mean '%s'?", suggestion.best) :
				 error_hint(error, "--vars shows what can be read at a place");
}

struct error *argument_translate(struct binary *binary, struct code_point *point, bool is_return,
				 const char *argument, char **translated)
{
	const char *text = after_label(argument);
	AUTO_FREE char *expression = text_copy_sized(text, strcspn(text, ":"));
	const char *asked_type = text + strlen(expression) + (text[strlen(expression)] == ':');
	AUTO_FREE char *name = text_copy_sized(expression, strcspn(expression, "-.["));
	AUTO_VECTOR variable_list variables = { 0 };
	if (is_return)
		gather_globals(point, &variables);
	else
		variables_at(point, WITH_GLOBALS, &variables);
	Dwarf_Die *variable = find_variable(&variables, name);
	if (!variable)
		return no_such_variable(&variables, name, is_return);

	CLEANUP(value_deinit) struct value value = { binary, point->address };
	if (!type_of(variable, &value.member.type) ||
	    !location_of(binary, point, variable, &value.location))
		return unreadable();
	TRY(select_parts(&value, expression + strlen(name), &name));
	AUTO_FREE char *type = NULL;
	TRY(choose_type(&value, asked_type, &type));
	AUTO_FREE char *fetch = location_text(binary, point->address, &value.location);
	if (!fetch)
		return unreadable();
	AUTO_FREE char *label =
		text > argument ? text_copy_sized(argument, text - argument - 1) :
				  probe_name_from(name, MIN(strlen(name), ARGUMENT_NAME_LIMIT), "");
	*translated = text_format("%s=%s:%s", label, fetch, type);
	return NULL;
}
