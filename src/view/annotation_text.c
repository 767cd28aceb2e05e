#include "view/annotation_text.h"

#include "base/escape.h"
#include "base/text.h"

#define MNEMONIC_WIDTH 7
#define SUMMARY_PERCENT 0.5

void annotation_write_title(struct output *out, const struct annotation *annotation)
{
	output_format(out, "%s in %s: %.2f%% of %s, %" PRIu64 " sample%s", annotation->name,
		      annotation->image,
		      percent_of(annotation->amount.weight, annotation->whole.weight),
		      annotation->event, annotation->amount.samples,
		      annotation->amount.samples == 1 ? "" : "s");
}

const char *annotation_value_title(enum annotation_value value)
{
	return value == VALUE_SAMPLES ? "Samples" : value == VALUE_PERIOD ? "Period" : "Percent";
}

void annotation_write_value(struct output *out, const struct annotation *annotation,
			    const struct annotation_style *style, struct amount amount)
{
	struct amount whole =
		style->value == VALUE_GLOBAL_PERCENT ? annotation->whole : annotation->amount;
	if (amount_is_empty(amount))
		output_repeat(out, ' ', ANNOTATION_VALUE_WIDTH);
	else if (style->value == VALUE_SAMPLES)
		output_decimal(out, amount.samples, ANNOTATION_VALUE_WIDTH);
	else if (style->value == VALUE_PERIOD)
		output_decimal(out, amount.weight, ANNOTATION_VALUE_WIDTH);
	else
		output_format(out, "%*.2f", ANNOTATION_VALUE_WIDTH,
			      style->by_samples ? percent_of(amount.samples, whole.samples) :
						  percent_of(amount.weight, whole.weight));
}

static void write_position(struct output *out, const char *file, u32 number, bool has_full_path)
{
	output_format(out, "%s:%u", !*file ? "?" : has_full_path ? file : path_base(file), number);
}

void annotation_write_place(struct output *out, const struct annotated_line *line,
			    bool has_full_path)
{
	write_position(out, line->file, line->number, has_full_path);
	if (line->is_inlined)
		output_format(out, " in %s", line->function);
}

void annotation_write_source(struct output *out, const struct annotated_line *line)
{
	const char *text = line->text ? line->text : "";
	for (text += strspn(text, " \t"); *text; text++)
		output_char(out, *text == '\t' ? (char)' ' : *text);
}

void annotation_write_inlining(struct output *out, const struct annotation_row *row)
{
	if (!row->instruction || !row->instruction->caller_line)
		return;
	output_text(out, "[inlined at ");
	write_position(out, row->instruction->caller_file, row->instruction->caller_line, false);
	output_char(out, ']');
}

void annotation_write_instruction(struct output *out, const struct annotation *annotation,
				  const struct annotated_instruction *instruction)
{
	if (!instruction->mnemonic)
		return;
	const char *operands = instruction->operands;
	bool is_direct = instruction->target && instruction->flow != FLOW_ONWARD &&
			 (!*operands || text_ends_with(operands, ","));
	output_format(out, "%-*s", *operands || is_direct ? MNEMONIC_WIDTH : 0,
		      instruction->mnemonic);
	output_format(out, "%s%s", *operands ? " " : "", operands);
	if (!instruction->target)
		return;
	output_text(out, is_direct ? " " : "  # ");
	if (instruction->jump)
		output_format(out, "%x",
			      annotation->instructions.items[instruction->jump - 1].offset);
	else if (instruction->target_name)
		output_text(out, instruction->target_name);
	else
		output_format(out, "0x%" PRIx64, instruction->target);
}

char annotation_flow_mark(const struct annotation *annotation,
			  const struct annotated_instruction *instruction)
{
	if (instruction->jump)
		return &annotation->instructions.items[instruction->jump - 1] > instruction ? 'v' :
											      '^';
	if (instruction->flow == FLOW_ONWARD)
		return ' ';
	return instruction->flow == FLOW_RETURN ? '<' : '>';
}

static void write_row(struct output *out, const struct annotation *annotation,
		      const struct annotation_style *style, const struct annotation_row *row)
{
	double percent = percent_of(row->amount.weight, annotation->amount.weight);
	const char *colour = !style->has_colour ? "" :
			     percent >= 5	? "\033[31m" :
			     percent > 0.5	? "\033[32m" :
						  "";
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	annotation_write_value(&text, annotation, style, row->amount);
	output_text(&text, " | ");
	const struct annotated_instruction *instruction = row->instruction;
	if (row->line) {
		annotation_write_place(&text, row->line, style->has_full_paths);
		output_text(&text, "  ");
		annotation_write_source(&text, row->line);
		output_text(&text, row->line->text ? "  " : "");
		annotation_write_inlining(&text, row);
	} else if (annotation->has_offsets) {
		output_format(&text, "%6x%c %c ", instruction->offset,
			      instruction->is_jump_target ? ':' : ' ',
			      annotation_flow_mark(annotation, instruction));
		annotation_write_instruction(&text, annotation, instruction);
	}
	while (text.data[text.size - 1] == ' ')
		text.size--;
	output_text(out, colour);
	output_printable(out, output_contents(&text));
	output_text(out, *colour ? "\033[m\n" : "\n");
}

static int compare_by_heat(const void *left, const void *right)
{
	const struct annotation_row *a = left, *b = right;
	return a->amount.weight != b->amount.weight ? COMPARE(b->amount.weight, a->amount.weight) :
						      COMPARE(a->line, b->line);
}

static void write_rows(struct output *out, const struct annotation *annotation,
		       const struct annotation_style *style, const annotation_rows *rows,
		       const char *title)
{
	output_format(out, "#\n#%*s | %s\n", ANNOTATION_VALUE_WIDTH - 1,
		      annotation_value_title(style->value), title);
	vector_each(row, rows)
		write_row(out, annotation, style, row);
}

static void write_comment(struct output *out, const char *text)
{
	output_text(out, "# ");
	output_printable(out, text);
	output_char(out, '\n');
}

void annotation_write(struct output *out, const struct annotation *annotation,
		      const struct annotation_style *style)
{
	AUTO_OUTPUT struct output title = OUTPUT_IN_MEMORY;
	annotation_write_title(&title, annotation);
	if (annotation->address)
		output_format(&title, ", at 0x%" PRIx64, annotation->address);
	write_comment(out, output_contents(&title));
	vector_each(note, &annotation->notes)
		write_comment(out, *note);
	AUTO_VECTOR annotation_rows rows = { 0 };
	if (style->has_summary && annotation->lines.count) {
		annotation_arrange(annotation, ARRANGE_LINES, SUMMARY_PERCENT, &rows);
		vector_sort(&rows, compare_by_heat);
		write_rows(out, annotation, style, &rows, "Hottest lines");
	}
	annotation_arrange(annotation, style->arrangement, style->min_percent, &rows);
	write_rows(out, annotation, style, &rows,
		   style->arrangement == ARRANGE_MIXED ? "Source and instructions" :
							 "Instructions");
	output_char(out, '\n');
}
