#include "event/code_fields.h"

#include <ctype.h>

#include "base/cursor.h"
#include "event/tracepoint.h"

#define PRINT_MARK "print fmt: \""
#define FIELD_MARK "REC->"

/* From inside a string to its closing quote, or the end. */
static const char *string_end(const char *at)
{
	while (*at && *at != '"')
		at += at[0] == '\\' && at[1] ? 2 : 1;
	return at;
}

/* From before an argument to the comma after it, or the end. */
static const char *argument_end(const char *at)
{
	int depth = 0;
	for (at += *at != '\0'; *at && (depth || *at != ','); at++) {
		depth += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
		if (*at == '"' && !*(at = string_end(at + 1)))
			break;
	}
	return at;
}

static void add(struct code_fields *fields, const struct tracepoint *tracepoint,
		const char *argument, const char *end)
{
	const char *name = memmem(argument, end - argument, FIELD_MARK, strlen(FIELD_MARK));
	if (!name || fields->count == MOST_CODE_FIELDS)
		return;
	name += strlen(FIELD_MARK);
	size_t length = 0;
	while (isalnum((u8)name[length]) || name[length] == '_')
		length++;
	AUTO_FREE char *copy = text_copy_sized(name, length);
	const struct tracepoint_field *field = tracepoint_find(tracepoint, copy);
	if (field && field->kind == FIELD_NUMBER && field->size >= 4 &&
	    field->offset < UINT16_MAX) {
		fields->offsets[fields->count++] = field->offset;
		fields->size = field->size;
	}
}

struct code_fields code_fields_find(const struct event *event)
{
	struct code_fields fields = { 0 };
	const char *at = event->format ? strstr(event->format, PRINT_MARK) : NULL;
	if (!at || !strstr(at, "%p"))
		return fields;
	CLEANUP(tracepoint_deinit) struct tracepoint tracepoint;
	tracepoint_init(&tracepoint, event);
	at += strlen(PRINT_MARK);
	const char *end = string_end(at);
	const char *argument = argument_end(end);
	for (; (at = memchr(at, '%', end - at)) && ++at < end; at++) {
		if (*at == '%')
			continue;
		for (; at < end - 1 && strchr("0123456789-+ #.*", *at); at++)
			if (*at == '*')
				argument = argument_end(argument);
		const char *next = argument_end(argument);
		if (at[0] == 'p' && at[1] && strchr("sSfF", at[1]))
			add(&fields, &tracepoint, argument, next);
		argument = next;
	}
	return fields;
}

u64 code_fields_read(const struct code_fields *fields, size_t index, struct bytes raw)
{
	struct cursor cursor = cursor_at(raw, fields->offsets[index]);
	return fields->size == sizeof(u32) ? cursor_u32(&cursor) : cursor_u64(&cursor);
}
