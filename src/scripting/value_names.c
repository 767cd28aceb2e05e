#include "scripting/value_names.h"

#include <ctype.h>
#include <event-parse.h>

#include "event/tracepoint_printer.h"

struct search {
	value_names *names;
	const char *field; /* the last one that the format mentioned */
};

static void add(struct search *search, enum value_name_kind kind, u64 value, const char *text)
{
	if (search->field && text)
		vector_push(search->names, (struct value_name){ kind, text_copy(search->field),
								value, text_copy(text) });
}

/* A value that the kernel left as the name of an enum's member cannot be known. */
static void add_table(struct search *search, enum value_name_kind kind,
		      const struct tep_print_flag_sym *entry)
{
	for (; entry; entry = entry->next)
		if (entry->value && isdigit((u8)entry->value[0]))
			add(search, kind, strtoull(entry->value, NULL, 0), entry->str);
}

static void visit(struct search *search, const struct tep_print_arg *argument)
{
	switch (argument ? argument->type : TEP_PRINT_NULL) {
	case TEP_PRINT_FIELD:
		search->field = argument->field.name;
		break;
	case TEP_PRINT_ATOM:
		/* As in perf, the last constant beside a field names its having no flags. */
		add(search, VALUE_FLAG, 0, argument->atom.atom);
		break;
	case TEP_PRINT_FLAGS:
		visit(search, argument->flags.field);
		add(search, VALUE_FLAG_DELIMITER, 0, argument->flags.delim);
		add_table(search, VALUE_FLAG, argument->flags.flags);
		break;
	case TEP_PRINT_SYMBOL:
		visit(search, argument->symbol.field);
		add_table(search, VALUE_SYMBOL, argument->symbol.symbols);
		break;
	case TEP_PRINT_TYPE:
		visit(search, argument->typecast.item);
		break;
	case TEP_PRINT_OP:
		visit(search, argument->op.left);
		visit(search, argument->op.right);
		break;
	default:
		break;
	}
}

void value_names_find(struct tracepoint *tracepoint, value_names *names)
{
	struct tracepoint_printer *printer = tracepoint_printer_create(tracepoint);
	const struct tep_event *parsed = tracepoint_printer_parsed(printer);
	struct search search = { names };
	for (const struct tep_print_arg *argument = parsed ? parsed->print_fmt.args : NULL;
	     argument; argument = argument->next)
		visit(&search, argument);
	tracepoint_printer_destroy(printer);
}

void value_names_deinit(value_names *names)
{
	vector_each(name, names) {
		free(name->field);
		free(name->text);
	}
	vector_deinit(names);
}
