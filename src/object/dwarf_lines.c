/* The program is run once to find its sequences, and rows are kept only for those that are hit. */
#include "object/dwarf_lines.h"

#include <dwarf.h>

#include "base/output.h"
#include "base/search.h"
#include "base/text.h"

/* ---- The header ---- */

static struct dwarf_value inline_text(const char *text)
{
	return (struct dwarf_value){ .form = DW_FORM_string, .text = text };
}

static void read_old_names(struct line_table *table, struct cursor *header)
{
	vector_push(&table->folders, inline_text(""));
	for (const char *folder; *(folder = cursor_text(header));)
		vector_push(&table->folders, inline_text(folder));
	vector_push(&table->files, (struct line_file){ inline_text("") });
	for (const char *name; *(name = cursor_text(header));) {
		u64 folder = cursor_uleb(header);
		vector_push(&table->files, (struct line_file){ inline_text(name), folder });
		cursor_uleb(header);
		cursor_uleb(header);
	}
}

static void read_name_list(struct line_table *table, struct cursor *header,
			   struct dwarf_encoding encoding, bool is_folders)
{
	const u8 column_count = cursor_u8(header);
	const struct cursor columns = *header;
	for (unsigned i = 0; i < 2U * column_count; i++)
		cursor_uleb(header);
	u64 count = cursor_uleb(header);
	if (count > cursor_left(header))
		cursor_fail(header);
	while (count-- && !header->failed) {
		struct line_file file = { inline_text("") };
		struct cursor column = columns;
		for (u8 i = 0; i < column_count; i++) {
			u64 content = cursor_uleb(&column);
			struct dwarf_value value =
				dwarf_read_value(encoding, header, cursor_uleb(&column));
			if (content == DW_LNCT_path)
				file.name = value;
			else if (content == DW_LNCT_directory_index)
				file.folder = value.number;
		}
		if (is_folders)
			vector_push(&table->folders, file.name);
		else
			vector_push(&table->files, file);
	}
}

static bool read_header(struct line_table *table)
{
	const struct dwarf_unit *unit = table->unit;
	struct dwarf_encoding encoding = unit->encoding;
	struct cursor cursor =
		dwarf_block_at(&unit->file->sections[DEBUG_LINE],
			       dwarf_number(&unit->root, FIELD_LINES), &encoding.offset_size);
	encoding.version = cursor_u16(&cursor);
	if (encoding.version < 2 || encoding.version > 5)
		return false;
	if (encoding.version == 5)
		cursor_u16(&cursor); /* the sizes of addresses and segment selectors */
	struct cursor header = cursor_split(&cursor, cursor_word(&cursor, encoding.offset_size));
	struct line_program *program = &table->program;
	program->instruction_size = cursor_u8(&header);
	cursor_take(&header, encoding.version >= 4 ? 2 : 1);
	program->line_base = (s8)cursor_u8(&header);
	program->line_range = cursor_u8(&header);
	program->first_special = cursor_u8(&header);
	program->operand_counts = cursor_bytes(&header, (u64)program->first_special - 1);
	program->code = cursor_bytes(&cursor, cursor_left(&cursor));
	if (encoding.version == 5) {
		read_name_list(table, &header, encoding, true);
		read_name_list(table, &header, encoding, false);
	} else {
		read_old_names(table, &header);
	}
	return !header.failed && program->line_range;
}

/* ---- The program ---- */

struct machine {
	u64 address;
	u32 file, line;
	bool has_ended;
};

static inline bool run_extended(struct machine *machine, struct cursor *code)
{
	struct cursor operands = cursor_split(code, cursor_uleb(code));
	u8 operation = cursor_u8(&operands);
	if (operation == DW_LNE_set_address)
		machine->address = cursor_word(&operands, cursor_left(&operands));
	machine->has_ended = operation == DW_LNE_end_sequence;
	return machine->has_ended;
}

/* Runs one instruction, and says whether it made a row. */
static inline __attribute__((always_inline)) bool step(const struct line_program *program,
						       struct machine *machine, struct cursor *code)
{
	const u8 operation = cursor_u8(code);
	if (operation >= program->first_special) {
		u8 special = operation - program->first_special;
		machine->address +=
			(u64)(special / program->line_range) * program->instruction_size;
		machine->line += program->line_base + special % program->line_range;
		return true;
	}
	switch (operation) {
	case 0:
		return run_extended(machine, code);
	case DW_LNS_copy:
		return true;
	case DW_LNS_advance_pc:
		machine->address += cursor_uleb(code) * program->instruction_size;
		break;
	case DW_LNS_advance_line:
		machine->line += (u32)cursor_sleb(code);
		break;
	case DW_LNS_set_file:
		machine->file = cursor_uleb(code);
		break;
	case DW_LNS_const_add_pc:
		machine->address += (u64)((255 - program->first_special) / program->line_range) *
				    program->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		machine->address += cursor_u16(code);
		break;
	default:
		for (u8 left = program->operand_counts.data[operation - 1]; left; left--)
			cursor_uleb(code);
	}
	return false;
}

static void find_sequences(struct line_table *table, u64 lowest)
{
	const struct line_program program = table->program;
	for (struct cursor code = cursor_at(program.code, 0); cursor_left(&code);) {
		struct line_sequence sequence = { .code_offset = code.at - program.code.data };
		struct machine machine = { 0 };
		while (!code.failed && !step(&program, &machine, &code))
			;
		const u64 start = machine.address;
		while (!code.failed && !machine.has_ended)
			step(&program, &machine, &code);
		if (code.failed || start < lowest || machine.address <= start ||
		    machine.address - start > UINT32_MAX)
			continue;
		vector_push(&table->ranges,
			    (struct code_range){ start, machine.address, table->sequences.count });
		vector_push(&table->sequences, sequence);
	}
	ranges_sort(&table->ranges);
}

static void read_rows(struct line_table *table, struct line_sequence *sequence, u64 start)
{
	const struct line_program program = table->program;
	struct cursor code = cursor_at(program.code, sequence->code_offset);
	struct machine machine = { .file = 1, .line = 1 };
	sequence->first_row = table->rows.count;
	while (!code.failed && !machine.has_ended) {
		if (!step(&program, &machine, &code) || machine.has_ended)
			continue;
		struct line_row row = { machine.address - start, machine.file, machine.line };
		/* Of several rows at one address, the last describes the instruction. */
		if (table->rows.count > sequence->first_row &&
		    vector_last(&table->rows)->offset == row.offset)
			table->rows.count--;
		vector_push(&table->rows, row);
	}
	sequence->row_count = table->rows.count - sequence->first_row;
}

void line_table_read(struct line_table *table, const struct dwarf_unit *unit, u64 lowest)
{
	*table = (struct line_table){ .unit = unit };
	if (dwarf_has(&unit->root.shape, FIELD_LINES) && read_header(table))
		find_sequences(table, lowest);
}

void line_table_deinit(struct line_table *table)
{
	vector_deinit(&table->folders);
	vector_deinit(&table->files);
	vector_deinit(&table->sequences);
	vector_deinit(&table->ranges);
	vector_deinit(&table->rows);
}

const struct line_row *line_table_find(struct line_table *table, u64 address)
{
	const struct code_range *range = ranges_find(&table->ranges, address);
	if (!range)
		return NULL;
	struct line_sequence *sequence = &table->sequences.items[range->owner];
	if (!sequence->row_count)
		read_rows(table, sequence, range->start);
	if (!sequence->row_count)
		return NULL;
	const struct line_row *rows = &table->rows.items[sequence->first_row];
	size_t after =
		count_leading(at, sequence->row_count, rows[at].offset <= address - range->start);
	return after ? &rows[after - 1] : NULL;
}

/* An absolute part replaces what is there. */
static void add_to_path(struct output *path, const char *part)
{
	if (part[0] == '/')
		path->size = 0;
	while (path->size && text_starts_with(part, "./"))
		part += 2;
	if (!*part || text_equal(part, "."))
		return;
	if (path->size && path->data[path->size - 1] != '/')
		output_char(path, '/');
	output_text(path, part);
}

const char *line_table_path(struct line_table *table, u64 number, struct string_pool *texts)
{
	if (number >= table->files.count)
		return NULL;
	struct line_file *file = &table->files.items[number];
	if (file->path)
		return file->path;
	const struct dwarf_unit *unit = table->unit;
	const char *name = dwarf_value_text(unit, &file->name);
	if (!*name)
		return NULL;
	AUTO_OUTPUT struct output path = OUTPUT_IN_MEMORY;
	/* Folder 0 is the compiler's own, which DWARF 5 repeats in this table. */
	add_to_path(&path, dwarf_text(unit, &unit->root, FIELD_FOLDER));
	if ((file->folder || !path.size) && file->folder < table->folders.count)
		add_to_path(&path, dwarf_value_text(unit, &table->folders.items[file->folder]));
	add_to_path(&path, name);
	file->path = string_pool_text(texts, string_pool_add(texts, output_contents(&path)));
	return file->path;
}
