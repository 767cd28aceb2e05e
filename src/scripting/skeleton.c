#include "scripting/skeleton.h"

#include <ctype.h>

#include "base/embedded.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "scripting/value_names.h"

/* Words that a field's variable cannot be: Python's own, and those that a handler uses. */
static const char reserved[] =
	" and as assert async await break class continue def del elif else except finally for from"
	" global if import in is lambda nonlocal not or pass raise return try while with yield None"
	" True False event_name context show flag_str symbol_str perf_sample_dict _ ";

static char *identifier(const char *name)
{
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	output_identifier(&text, name, strlen(name));
	return text_copy(output_contents(&text));
}

static char *variable_for(const char *field)
{
	AUTO_FREE char *spaced = text_format(" %s ", field);
	bool is_taken = strstr(reserved, spaced) || text_starts_with(field, "common_") || !*field ||
			isdigit((u8)*field);
	return text_format(is_taken ? "field_%s" : "%s", field);
}

/* The helper that names the field's values, or NULL. */
static const char *helper_for(const value_names *names, const char *field)
{
	vector_each(name, names)
		if (name->kind != VALUE_FLAG && text_equal(name->field, field))
			return name->kind == VALUE_SYMBOL ? "symbol_str" : "flag_str";
	return NULL;
}

struct handler_text {
	struct output parameters, values;
};

static void add_field(struct handler_text *text, enum language language, const value_names *names,
		      const struct tracepoint_field *field)
{
	bool is_perl = language == LANGUAGE_PERL;
	const char *sigil = is_perl ? "$" : "";
	AUTO_FREE char *name = identifier(field->name);
	AUTO_FREE char *variable = variable_for(name);
	const char *helper = helper_for(names, field->name);
	output_format(&text->parameters, ",\n        %s%s", sigil, variable);
	output_format(&text->values, is_perl ? ",\n        \"%s\" => " : "        \"%s\": ", name);
	if (helper)
		output_format(&text->values, "%s(%sevent_name, \"%s\", %s%s)", helper, sigil, name,
			      sigil, variable);
	else if (is_perl && field->kind == FIELD_ARRAY)
		output_format(&text->values, "unpack(\"H*\", $%s)", variable);
	else
		output_format(&text->values, "%s%s", sigil, variable);
	output_text(&text->values, is_perl ? "" : ",\n");
}

#define PYTHON_HANDLER                                                                     \
	"\n\ndef %s(\n"                                                                    \
	"        event_name, context, common_cpu, common_secs, common_nsecs, common_pid, " \
	"common_comm,\n"                                                                   \
	"        common_callchain%s,\n"                                                    \
	"        perf_sample_dict):\n"                                                     \
	"    show(perf_sample_dict, {\n%s    })\n"

#define PERL_HANDLER                                                                              \
	"\nsub %s {\n"                                                                            \
	"    my ($event_name, $context, $common_cpu, $common_secs, $common_nsecs, $common_pid,\n" \
	"        $common_comm, $common_callchain%s) = @_;\n"                                      \
	"    show(\\@_%s);\n}\n"

static void write_handler(struct output *out, enum language language, const struct event *event,
			  const char *name)
{
	CLEANUP(tracepoint_deinit) struct tracepoint tracepoint;
	tracepoint_init(&tracepoint, event);
	CLEANUP(value_names_deinit) value_names names = { 0 };
	value_names_find(&tracepoint, &names);
	struct handler_text text = { OUTPUT_IN_MEMORY, OUTPUT_IN_MEMORY };
	vector_each(field, &tracepoint.fields)
		if (!field->is_common)
			add_field(&text, language, &names, field);
	output_format(out, language == LANGUAGE_PERL ? PERL_HANDLER : PYTHON_HANDLER, name,
		      output_contents(&text.parameters), output_contents(&text.values));
	output_deinit(&text.parameters);
	output_deinit(&text.values);
}

void skeleton_write(struct output *out, enum language language, const event_list *events)
{
	output_text(out, language == LANGUAGE_PERL ? EMBEDDED_TEXT(src_scripting_skeleton_pl) :
						     EMBEDDED_TEXT(src_scripting_skeleton_py));
	CLEANUP(string_pool_deinit) struct string_pool written;
	string_pool_init(&written);
	vector_each(event, events) {
		AUTO_FREE char *name = language_handler_name(language, event);
		size_t known = written.strings.count;
		/* No function's name can begin with a digit, so "9p" events stay unhandled. */
		if (event_has_handler(event) && !isdigit((u8)*name) &&
		    string_pool_add(&written, name) == known)
			write_handler(out, language, event, name);
	}
}
