/* The names that a tracepoint's print format gives to values: flag_str() and symbol_str(). */
#pragma once

#include "event/tracepoint.h"

enum value_name_kind {
	VALUE_FLAG_DELIMITER, /* `value` is not used */
	VALUE_FLAG,
	VALUE_SYMBOL,
};

struct value_name {
	enum value_name_kind kind;
	char *field;
	u64 value;
	char *text;
};

typedef VECTOR(struct value_name) value_names;

/* Appends them. Of two for the same value, the later one counts. */
void value_names_find(struct tracepoint *tracepoint, value_names *names);
void value_names_deinit(value_names *names);
