/* Where the parts of Go's function table are, for Go 1.16 and later. Shared by the go_*.c files. */
#pragma once

#include "object/debug_info.h"
#include "object/elf_file.h"
#include "object/go_table.h"

/* The first release with each format. */
enum go_format { GO_1_16, GO_1_18, GO_1_20 };

struct go_table {
	const struct elf_file *file;
	enum go_format format;
	u8 instruction_size, word_size;
	u64 function_count;
	struct bytes names, unit_files, file_names, values, functions;
	u64 text_start; /* entries count from here */
	u64 function_data_start; /* as do functions' data; 0 if it is needed and was not found */
};

/* ---- go_layout.c ---- */

/* NULL unless the file is a Go program. It outlives the table. Free it with free(). */
struct go_table *go_table_create(const struct elf_file *file);

/* ---- go_table.c ---- */

/* The name of the function that holds the address, or NULL. Go's strings lie in the file. */
const char *go_table_function(const struct go_table *table, u64 address, u64 *start, u64 *size);
/* Pushes the inlined frames, innermost first, and then the real one. */
void go_table_locate(const struct go_table *table, u64 address, location_vector *locations);
