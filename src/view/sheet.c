#include "view/sheet.h"

#include "analysis/amount.h"
#include "base/escape.h"
#include "base/text.h"
#include "view/cell_text.h"
#include "view/number_text.h"

#define STACK_INDENT 8
/* One long name does not push every other row's figures off the screen. */
#define WIDEST_COLUMN 60

void sheet_deinit(struct sheet *sheet)
{
	vector_deinit(&sheet->shown);
	vector_deinit(&sheet->order);
	vector_deinit(&sheet->stacks);
	vector_deinit(&sheet->cells);
	arena_deinit(&sheet->texts);
}

static u32 column_count(const struct sheet *sheet)
{
	u32 count = 1;
	while (sheet->columns[count].key)
		count++;
	return count;
}

static struct error *unknown_key(const struct sheet *sheet, const char *option, const char *key)
{
	AUTO_OUTPUT struct output keys = OUTPUT_IN_MEMORY;
	for (const struct sheet_column *column = sheet->columns; column->key; column++)
		output_format(&keys, " %s", column->key);
	return error_hint(error_usage("%s has no key '%s'", option, key), "the keys are:%s",
			  output_contents(&keys));
}

struct error *sheet_find_columns(const struct sheet *sheet, const char *option, const char *keys,
				 u32_vector *found)
{
	CLEANUP(text_vector_deinit) text_vector words = { 0 };
	text_split(keys, ',', &words);
	if (!words.count)
		return unknown_key(sheet, option, keys);
	vector_each(word, &words) {
		const struct sheet_column *column = sheet->columns;
		while (column->key && !text_equal(column->key, *word) &&
		       !(column->other_key && text_equal(column->other_key, *word)))
			column++;
		if (!column->key)
			return unknown_key(sheet, option, *word);
		vector_push(found, column - sheet->columns);
	}
	return NULL;
}

void sheet_add_text(struct sheet *sheet, const char *text)
{
	vector_push(&sheet->cells, (union sheet_cell){ .text = arena_text(&sheet->texts, text) });
}

void sheet_add_number(struct sheet *sheet, u64 number)
{
	vector_push(&sheet->cells, (union sheet_cell){ .number = number });
}

void sheet_add_percent(struct sheet *sheet, double percent)
{
	vector_push(&sheet->cells, (union sheet_cell){ .percent = percent });
}

void sheet_add_share(struct sheet *sheet, u64 part, u64 whole)
{
	sheet_add_percent(sheet, percent_of(part, whole));
}

/* What is written, and in which order. */
struct arrangement {
	const struct sheet *sheet;
	u32 width;
	u32_vector rows, columns;
	size_t left_out;
};

static union sheet_cell cell_at(const struct arrangement *arranged, u32 row, u32 column)
{
	return arranged->sheet->cells.items[(size_t)row * arranged->width + column];
}

static int compare_cells(enum sheet_shape shape, union sheet_cell a, union sheet_cell b)
{
	if (shape == SHEET_TEXT)
		return strcmp(a.text, b.text);
	if (shape == SHEET_PERCENT)
		return COMPARE(b.percent, a.percent);
	return shape == SHEET_ADDRESS ? COMPARE(a.number, b.number) : COMPARE(b.number, a.number);
}

static int compare_rows(const void *first, const void *second, void *context)
{
	const struct arrangement *arranged = context;
	u32 a = *(const u32 *)first, b = *(const u32 *)second;
	vector_each(column, &arranged->sheet->order) {
		int order =
			compare_cells(arranged->sheet->columns[*column].shape,
				      cell_at(arranged, a, *column), cell_at(arranged, b, *column));
		if (order)
			return order;
	}
	return COMPARE(a, b);
}

static void arrange(struct arrangement *arranged, const struct sheet *sheet)
{
	*arranged = (struct arrangement){ sheet, column_count(sheet) };
	for (size_t i = 0; i < sheet->cells.count / arranged->width; i++)
		vector_push(&arranged->rows, i);
	if (arranged->rows.count > 1)
		qsort_r(arranged->rows.items, arranged->rows.count, sizeof(u32), compare_rows,
			arranged);
	if (sheet->most_rows && arranged->rows.count > sheet->most_rows)
		arranged->left_out = arranged->rows.count - sheet->most_rows;
	arranged->rows.count -= arranged->left_out;
	for (size_t i = 0; i < (sheet->shown.count ? sheet->shown.count : arranged->width); i++)
		vector_push(&arranged->columns, sheet->shown.count ? sheet->shown.items[i] : i);
}

static void arrangement_deinit(struct arrangement *arranged)
{
	vector_deinit(&arranged->rows);
	vector_deinit(&arranged->columns);
}

static void write_duration(struct output *out, u64 nanoseconds)
{
	if (nanoseconds >= NS_PER_SECOND)
		output_format(out, "%.2f s ", (double)nanoseconds / NS_PER_SECOND);
	else if (nanoseconds >= NS_PER_MS)
		output_format(out, "%.2f ms", (double)nanoseconds / NS_PER_MS);
	else if (nanoseconds >= NS_PER_US)
		output_format(out, "%.2f us", (double)nanoseconds / NS_PER_US);
	else
		output_format(out, "%" PRIu64 " ns", nanoseconds);
}

/* Returns its width in characters. */
static size_t write_cell(struct output *out, enum sheet_shape shape, union sheet_cell cell)
{
	u64 before = out->written + out->size;
	switch (shape) {
	case SHEET_TEXT:
		return output_printable(out, cell.text);
	case SHEET_COUNT:
		output_decimal(out, cell.number, 0);
		break;
	case SHEET_DURATION:
		write_duration(out, cell.number);
		break;
	case SHEET_MILLISECONDS:
		output_format(out, "%.3f", (double)cell.number / NS_PER_MS);
		break;
	case SHEET_PERCENT:
		output_hundredths(out, cell.percent, 0);
		output_char(out, '%');
		break;
	case SHEET_ADDRESS:
		output_text(out, "0x");
		output_hex(out, cell.number, 0);
		break;
	}
	return out->written + out->size - before;
}

/* `row` is NULL for the titles. */
static size_t render(struct output *text, const struct arrangement *arranged, const u32 *row,
		     u32 column)
{
	const struct sheet_column *about = &arranged->sheet->columns[column];
	text->size = 0;
	return row ? write_cell(text, about->shape, cell_at(arranged, *row, column)) :
		     output_printable(text, about->title);
}

static void write_line(struct output *out, const struct arrangement *arranged, const u32 *row,
		       const size_t *widths, struct output *text)
{
	const struct sheet *sheet = arranged->sheet;
	s64 padding = 1;
	vector_each(column, &arranged->columns) {
		s64 spare = (s64)widths[*column] - (s64)render(text, arranged, row, *column);
		bool is_text = sheet->columns[*column].shape == SHEET_TEXT;
		if (sheet->separator) {
			output_text(out, column == arranged->columns.items ? "" : sheet->separator);
			cell_write_separated(out, CELL_TEXT,
					     &(struct cell){ output_contents(text) }, false,
					     sheet->separator);
			continue;
		}
		padding += is_text ? 0 : MAX(spare, 0);
		if (text->size) {
			output_repeat(out, ' ', padding);
			output_bytes(out, text->data, text->size);
			padding = 0;
		}
		padding += 2 + (is_text ? MAX(spare, 0) : 0);
	}
	output_char(out, '\n');
}

void sheet_write(const struct sheet *sheet, struct output *out)
{
	CLEANUP(arrangement_deinit) struct arrangement arranged;
	arrange(&arranged, sheet);
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	AUTO_FREE size_t *widths = NEW_ARRAY(size_t, arranged.width);
	vector_each(column, &arranged.columns) {
		widths[*column] = render(&text, &arranged, NULL, *column);
		vector_each(row, &arranged.rows) {
			size_t width = render(&text, &arranged, row, *column);
			widths[*column] = MAX(widths[*column], MIN(width, WIDEST_COLUMN));
		}
	}
	write_line(out, &arranged, NULL, widths, &text);
	vector_each(row, &arranged.rows) {
		write_line(out, &arranged, row, widths, &text);
		if (sheet->profile)
			stack_write_lines(out, sheet->profile, sheet->stacks.items[*row],
					  sheet->most_frames, STACK_INDENT);
	}
	if (arranged.left_out && !sheet->separator)
		output_format(out, " ... and %zu more\n", arranged.left_out);
}

static void write_member(struct output *out, const struct sheet_column *column,
			 union sheet_cell cell)
{
	bool is_duration = column->shape == SHEET_DURATION || column->shape == SHEET_MILLISECONDS;
	output_format(out, "\"%s%s\": ", column->key, is_duration ? "_ns" : "");
	if (column->shape == SHEET_TEXT)
		output_json_string(out, cell.text);
	else if (column->shape == SHEET_PERCENT)
		output_format(out, "%.4f", cell.percent);
	else if (column->shape == SHEET_ADDRESS)
		output_format(out, "\"0x%" PRIx64 "\"", cell.number);
	else
		output_decimal(out, cell.number, 0);
}

void sheet_write_json(const struct sheet *sheet, struct output *out)
{
	CLEANUP(arrangement_deinit) struct arrangement arranged;
	arrange(&arranged, sheet);
	output_char(out, '[');
	vector_each(row, &arranged.rows) {
		output_text(out, row == arranged.rows.items ? "\n  {" : ",\n  {");
		vector_each(column, &arranged.columns) {
			output_text(out, column == arranged.columns.items ? "" : ", ");
			write_member(out, &sheet->columns[*column],
				     cell_at(&arranged, *row, *column));
		}
		if (sheet->profile) {
			output_text(out, ", \"stack\": ");
			stack_write_json(out, sheet->profile, sheet->stacks.items[*row],
					 sheet->most_frames);
		}
		output_char(out, '}');
	}
	output_char(out, ']');
}

static void list_functions(const struct profile *profile, u32 stack, u64 most,
			   u32_vector *functions)
{
	for (; stack; stack = profile->stacks.items[stack].parent) {
		const struct frame *frame = stack_frame(profile, stack);
		for (size_t i = 0; i < frame->location_count && (!most || functions->count < most);
		     i++)
			vector_push(functions, frame_locations(profile, frame)[i].function);
	}
}

void stack_write_lines(struct output *out, const struct profile *profile, u32 stack, u64 most,
		       int indent)
{
	AUTO_VECTOR u32_vector functions = { 0 };
	list_functions(profile, stack, most, &functions);
	vector_each(id, &functions) {
		const struct function *function = &profile->functions.items[*id];
		output_repeat(out, ' ', indent);
		output_printable(out, profile_text(profile, function->name));
		if (function->image) {
			const struct profile_image *image = &profile->images.items[function->image];
			output_text(out, " (");
			output_printable(out, function->is_inlined ?
						      "inlined" :
						      profile_text(profile, image->name));
			output_char(out, ')');
		}
		output_char(out, '\n');
	}
}

void stack_write_json(struct output *out, const struct profile *profile, u32 stack, u64 most)
{
	AUTO_VECTOR u32_vector functions = { 0 };
	list_functions(profile, stack, most, &functions);
	output_char(out, '[');
	vector_each(id, &functions) {
		output_text(out, id == functions.items ? "" : ", ");
		output_json_string(out, function_name(profile, *id));
	}
	output_char(out, ']');
}
