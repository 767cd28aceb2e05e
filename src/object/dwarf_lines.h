/* One unit's line table. */
#pragma once

#include "base/string_pool.h"
#include "object/dwarf_unit.h"

struct line_row {
	u32 offset; /* from the start of its sequence */
	u32 file, line;
};

struct line_file {
	struct dwarf_value name;
	u64 folder;
	const char *path; /* once it has been asked for */
};

struct line_program {
	u8 instruction_size, line_range, first_special;
	s8 line_base;
	struct bytes operand_counts, code;
};

struct line_sequence {
	size_t code_offset;
	size_t first_row, row_count; /* none until it is first searched */
};

/* A zeroed one is empty. */
struct line_table {
	const struct dwarf_unit *unit;
	struct line_program program;
	VECTOR(struct dwarf_value) folders;
	VECTOR(struct line_file) files;
	VECTOR(struct line_sequence) sequences;
	range_vector ranges; /* owned by sequences */
	VECTOR(struct line_row) rows;
};

/* Sequences that start below `lowest` are left out. */
void line_table_read(struct line_table *table, const struct dwarf_unit *unit, u64 lowest);
void line_table_deinit(struct line_table *table);
/* Valid until the next search; NULL if no row covers the address. */
const struct line_row *line_table_find(struct line_table *table, u64 address);
/* The whole path of a file by its number, kept in `texts`; or NULL. */
const char *line_table_path(struct line_table *table, u64 number, struct string_pool *texts);
