#include "view/cell_text.h"

#include "base/escape.h"
#include "view/number_text.h"

static void write_before_text(struct output *out, enum cell_shape shape, s64 number,
			      bool in_nanoseconds)
{
	switch (shape) {
	case CELL_SYMBOL:
		output_text(out, number & SYMBOL_KERNEL ? "[k] " :
				 number & SYMBOL_GUEST	? "[g] " :
							  "[.] ");
		break;
	case CELL_THREAD:
		output_signed(out, number, 7);
		output_char(out, ':');
		break;
	case CELL_CPU:
		output_text(out, number < 0 ? "-" : "");
		output_zero_padded(out, number < 0 ? -number : number, 3);
		break;
	case CELL_TIME:
		output_seconds(out, number, 0, in_nanoseconds);
		break;
	case CELL_COUNT:
		if (number > 0)
			output_decimal(out, number, 0);
		else
			output_char(out, '-');
		break;
	default:
		break;
	}
}

size_t cell_write(struct output *out, enum cell_shape shape, const struct cell *cell,
		  bool in_nanoseconds)
{
	u64 start = out->written + out->size;
	write_before_text(out, shape, cell->number, in_nanoseconds);
	size_t width = out->written + out->size - start;
	width += output_printable(out, cell->text);
	start = out->written + out->size;
	if (shape == CELL_SYMBOL && cell->number & SYMBOL_INLINED)
		output_text(out, " (inlined)");
	if (shape == CELL_LINE && cell->number) {
		output_char(out, ':');
		output_decimal(out, cell->number, 0);
	}
	return width + (out->written + out->size - start);
}

void cell_write_separated(struct output *out, enum cell_shape shape, const struct cell *cell,
			  bool in_nanoseconds, const char *separator)
{
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	cell_write(&text, shape, cell, in_nanoseconds);
	const char *rest = output_contents(&text);
	rest += strspn(rest, " ");
	if (*rest && (shape == CELL_TEXT || shape == CELL_LINE) && strchr("=+-@\"", *rest))
		output_char(out, '\'');
	for (const char *found; (found = strstr(rest, separator));
	     rest = found + strlen(separator)) {
		output_bytes(out, rest, found - rest);
		output_char(out, '.');
	}
	output_text(out, rest);
}

size_t cell_column_width(const struct listing *listing, u32 key, bool in_nanoseconds)
{
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	size_t widest = strlen(listing->keys->items[key].title);
	const struct cell *last = NULL;
	vector_each(row, &listing->rows) {
		const struct cell *cell = &row->cells[key];
		if (last && last->text == cell->text && last->number == cell->number)
			continue;
		text.size = 0;
		size_t width =
			cell_write(&text, listing->keys->items[key].shape, cell, in_nanoseconds);
		widest = MAX(widest, width);
		last = cell;
	}
	return widest;
}

static void write_text_member(struct output *out, const char *name, const char *text)
{
	output_json_string(out, name);
	output_text(out, ": ");
	output_json_string(out, text);
	output_text(out, ", ");
}

static void write_number_member(struct output *out, const char *name, s64 number)
{
	output_json_string(out, name);
	output_format(out, ": %" PRId64 ", ", number);
}

void cell_write_json(struct output *out, const struct sort_key *key, const struct cell *cell)
{
	if (key->shape == CELL_THREAD) {
		write_number_member(out, "tid", cell->number);
		write_text_member(out, "thread", cell->text);
	} else if (key->shape == CELL_LINE) {
		AUTO_FREE char *text =
			cell->number ? text_format("%s:%" PRId64, cell->text, cell->number) :
				       text_copy(cell->text);
		write_text_member(out, key->name, text);
	} else if (key->shape == CELL_TEXT || key->shape == CELL_SYMBOL) {
		AUTO_FREE char *name =
			text_format("%s%s", key->needs & NEEDS_FIELD ? "field_" : "", key->name);
		write_text_member(out, name, cell->text);
	} else {
		write_number_member(out, key->name, cell->number);
	}
	if (key->shape == CELL_SYMBOL && key->place == AT_SAMPLE)
		output_format(out, "\"kernel\": %s, \"inlined\": %s, ",
			      cell->number & SYMBOL_KERNEL ? "true" : "false",
			      cell->number & SYMBOL_INLINED ? "true" : "false");
}
