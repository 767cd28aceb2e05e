#include "base/escape.h"
#include "view/annotation_text.h"

static void write_text(struct output *out, const char *name, const char *text)
{
	if (!text)
		return;
	output_format(out, "\"%s\": ", name);
	output_json_string(out, text);
	output_text(out, ", ");
}

static void write_amount(struct output *out, struct amount amount, struct amount whole)
{
	output_format(out, "\"percent\": %.4f, \"samples\": %" PRIu64 ", \"weight\": %" PRIu64,
		      percent_of(amount.weight, whole.weight), amount.samples, amount.weight);
}

static void write_place(struct output *out, const struct annotated_line *line)
{
	write_text(out, "file", line->file);
	write_text(out, "function", line->function);
	output_format(out, "\"line\": %u, \"inlined\": %s, ", line->number,
		      line->is_inlined ? "true" : "false");
}

static void write_instruction(struct output *out, const struct annotation *annotation,
			      const struct annotated_instruction *instruction)
{
	static const char *const flows[] = {
		[FLOW_JUMP] = "jump", [FLOW_CALL] = "call", [FLOW_RETURN] = "return"
	};
	if (annotation->has_offsets)
		output_format(out, "\"offset\": %u, ", instruction->offset);
	if (instruction->mnemonic) {
		AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
		annotation_write_instruction(&text, annotation, instruction);
		output_format(out, "\"size\": %u, ", instruction->size);
		write_text(out, "text", output_contents(&text));
	}
	write_text(out, "flow", flows[instruction->flow]);
	write_text(out, "target", instruction->target_name);
	if (instruction->jump)
		output_format(out, "\"target_offset\": %u, ",
			      annotation->instructions.items[instruction->jump - 1].offset);
	if (instruction->line)
		write_place(out, &annotation->lines.items[instruction->line - 1]);
	write_text(out, "caller_file", instruction->caller_file);
	if (instruction->caller_file)
		output_format(out, "\"caller_line\": %u, ", instruction->caller_line);
	write_amount(out, instruction->amount, annotation->amount);
}

void annotation_write_json(struct output *out, const struct annotation *annotation)
{
	output_char(out, '{');
	write_text(out, "symbol", annotation->name);
	write_text(out, "dso", annotation->image);
	write_text(out, "event", annotation->event);
	output_format(out, "\"address\": \"0x%" PRIx64 "\", \"has_code\": %s, ",
		      annotation->address, annotation->has_code ? "true" : "false");
	write_amount(out, annotation->amount, annotation->whole);
	output_text(out, ", \"notes\": [");
	vector_each(note, &annotation->notes) {
		output_text(out, note == annotation->notes.items ? "" : ", ");
		output_json_string(out, *note);
	}
	output_text(out, "], \"lines\": [");
	AUTO_VECTOR annotation_rows rows = { 0 };
	annotation_arrange(annotation, ARRANGE_LINES, 0, &rows);
	vector_each(row, &rows) {
		output_text(out, row == rows.items ? "\n  {" : ",\n  {");
		write_place(out, row->line);
		write_text(out, "text", row->line->text);
		write_amount(out, row->amount, annotation->amount);
		output_char(out, '}');
	}
	output_text(out, "], \"instructions\": [");
	vector_each(instruction, &annotation->instructions) {
		output_text(out,
			    instruction == annotation->instructions.items ? "\n  {" : ",\n  {");
		write_instruction(out, annotation, instruction);
		output_char(out, '}');
	}
	output_text(out, "]}");
}
