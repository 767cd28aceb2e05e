/* A small ELF file that tells another tool the names of code that has no file of its own. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

/* Where the code is, both in the file and among its addresses. */
#define SYMBOL_FILE_CODE_OFFSET 0x100

struct written_symbol {
	const char *name;
	u64 offset, size; /* in the code */
};

struct symbol_file {
	u16 machine;
	struct build_id build_id;
	struct bytes code; /* zeros if its data is NULL */
	const struct written_symbol *symbols;
	size_t symbol_count;
};

struct build_id build_id_random(void);
/* Replaces what is at `path`, without following a link there. */
MUST_USE struct error *symbol_file_write(const struct symbol_file *file, const char *path);
