#include "event/tracepoint.h"

#include <ctype.h>

#include "base/cursor.h"
#include "base/escape.h"
#include "base/text.h"
#include "event/tracepoint_printer.h"

#define FIELD_MARK "\tfield:"
#define MOST_FIELDS 512

static u32 number_after(const char *line, const char *label)
{
	const char *at = strstr(line, label);
	return at ? (u32)strtoul(at + strlen(label), NULL, 10) : 0;
}

static bool is_integer_size(u32 size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static u32 size_of_item(const char *type)
{
	if (strstr(type, "64") || strstr(type, "long"))
		return 8;
	if (strstr(type, "32") || (strstr(type, "int") && !strstr(type, "int8")))
		return 4;
	return strstr(type, "16") || strstr(type, "short") ? 2 : 1;
}

static void classify(struct tracepoint_field *field)
{
	const char *bracket = strchr(field->type, '[');
	field->is_common = text_starts_with(field->name, "common_");
	field->is_relative = text_starts_with(field->type, "__rel_loc");
	field->is_dynamic = field->is_relative || text_starts_with(field->type, "__data_loc");
	field->is_pointer = strchr(field->type, '*');
	field->item_size = field->size;
	if (!bracket && !field->is_dynamic && is_integer_size(field->size))
		return;
	AUTO_FREE char *item_type = text_copy_sized(field->type, strcspn(field->type, "["));
	unsigned long count = bracket ? strtoul(bracket + 1, NULL, 10) : 0;
	field->item_size = count ? field->size / count : size_of_item(item_type);
	if (!is_integer_size(field->item_size))
		field->item_size = 1;
	bool is_text = strstr(item_type, "char") && !strstr(item_type, "unsigned");
	field->kind = is_text && !field->is_pointer ? FIELD_TEXT : FIELD_ARRAY;
}

/* "char comm[16];\toffset:8;\tsize:16;\tsigned:0;" */
static void add_field(struct tracepoint *tracepoint, const char *line)
{
	const char *end = strchrnul(line, ';');
	const char *name_end = end > line && end[-1] == ']' ? memrchr(line, '[', end - line) : end;
	const char *name = name_end;
	while (name && name > line && (isalnum((u8)name[-1]) || name[-1] == '_'))
		name--;
	if (name == name_end)
		return;
	int type_length = (int)(name - line) - (name > line && name[-1] == ' ');
	struct tracepoint_field field = {
		.name = text_copy_sized(name, name_end - name),
		.type = text_format("%.*s%.*s", type_length, line, (int)(end - name_end), name_end),
		.offset = number_after(end, "offset:"),
		.size = number_after(end, "size:"),
		.is_signed = number_after(end, "signed:"),
	};
	classify(&field);
	tracepoint->fixed_size = MAX(tracepoint->fixed_size, (u64)field.offset + field.size);
	vector_push(&tracepoint->fields, field);
}

void tracepoint_init(struct tracepoint *tracepoint, const struct event *event)
{
	*tracepoint = (struct tracepoint){ .event = event };
	for (const char *at = event->format;
	     at && tracepoint->fields.count < MOST_FIELDS && (at = strstr(at, FIELD_MARK));) {
		at += strlen(FIELD_MARK);
		AUTO_FREE char *line = text_copy_sized(at, strcspn(at, "\n"));
		add_field(tracepoint, line);
		at += strlen(line);
	}
}

void tracepoint_deinit(struct tracepoint *tracepoint)
{
	vector_each(field, &tracepoint->fields) {
		free(field->name);
		free(field->type);
	}
	vector_deinit(&tracepoint->fields);
	tracepoint_printer_destroy(tracepoint->printer);
	tracepoint->printer = NULL;
}

const struct tracepoint_field *tracepoint_find(const struct tracepoint *tracepoint,
					       const char *name)
{
	vector_each(field, &tracepoint->fields)
		if (text_equal(field->name, name))
			return field;
	return NULL;
}

struct bytes field_bytes(const struct tracepoint_field *field, struct bytes raw)
{
	if (!field)
		return (struct bytes){ 0 };
	struct cursor cursor = cursor_at(raw, field->offset);
	/* A field without a size is the rest of the sample. */
	u64 size = field->size ? field->size : cursor_left(&cursor);
	if (field->is_dynamic) {
		u32 place = cursor_u32(&cursor);
		if (cursor.failed)
			return (struct bytes){ 0 };
		u64 base = field->is_relative ? field->offset + sizeof place : 0;
		cursor = cursor_at(raw, base + (place & UINT16_MAX));
		size = place >> 16;
	}
	struct bytes bytes = cursor_bytes(&cursor, size);
	return cursor.failed ? (struct bytes){ 0 } : bytes;
}

u64 field_item(const struct tracepoint_field *field, struct bytes raw, size_t index)
{
	struct bytes bytes = field_bytes(field, raw);
	if (!bytes.data || index >= bytes.size / field->item_size)
		return 0;
	const u8 *item = bytes.data + index * field->item_size;
	switch (field->item_size) {
	case 1:
		return field->is_signed ? (u64)(s8)*item : *item;
	case 2:
		return field->is_signed ? (u64)(s16)load_u16(item) : load_u16(item);
	case 4:
		return field->is_signed ? (u64)(s32)load_u32(item) : load_u32(item);
	default:
		return load_u64(item);
	}
}

struct bytes field_text(const struct tracepoint_field *field, struct bytes raw)
{
	struct bytes bytes = field_bytes(field, raw);
	if (bytes.size)
		bytes.size = strnlen((const char *)bytes.data, bytes.size);
	return bytes;
}

static void write_number(const struct tracepoint_field *field, u64 value, struct output *output)
{
	if (field->is_signed && !field->is_pointer)
		output_format(output, "%" PRId64, (s64)value);
	else if (field->is_pointer || value > UINT32_MAX)
		output_format(output, "0x%" PRIx64, value);
	else
		output_decimal(output, value, 0);
}

void field_write(const struct tracepoint_field *field, struct bytes raw, struct output *output)
{
	if (field->kind == FIELD_NUMBER) {
		write_number(field, field_number(field, raw), output);
	} else if (field->kind == FIELD_TEXT) {
		struct bytes text = field_text(field, raw);
		AUTO_FREE char *copy =
			text_copy_sized(text.size ? (const char *)text.data : "", text.size);
		output_printable(output, copy);
	} else {
		size_t count = field_bytes(field, raw).size / field->item_size;
		output_char(output, '[');
		for (size_t i = 0; i < count; i++) {
			output_text(output, i ? ", " : "");
			write_number(field, field_item(field, raw, i), output);
		}
		output_char(output, ']');
	}
}

static bool is_whole(const struct tracepoint *tracepoint, struct bytes raw)
{
	vector_each(field, &tracepoint->fields)
		if (field->is_dynamic && !field_bytes(field, raw).data)
			return false;
	return raw.data && raw.size >= tracepoint->fixed_size;
}

void tracepoint_write(struct tracepoint *tracepoint, struct bytes raw, struct output *output)
{
	if (!tracepoint->fields.count)
		return;
	if (!tracepoint->printer)
		tracepoint->printer = tracepoint_printer_create(tracepoint);
	if (is_whole(tracepoint, raw) && tracepoint_printer_write(tracepoint->printer, raw, output))
		return;
	const char *gap = "";
	vector_each(field, &tracepoint->fields) {
		if (field->is_common || !field_bytes(field, raw).data)
			continue;
		output_format(output, "%s%s=", gap, field->name);
		field_write(field, raw, output);
		gap = " ";
	}
}
