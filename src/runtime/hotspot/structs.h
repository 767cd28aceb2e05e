/* VMStructs: the tables of its own types and fields that HotSpot exports for debuggers. */
#pragma once

#include "base/string_pool.h"
#include "object/image.h"
#include "runtime/hotspot/memory.h"

/* libjvm.so as one process has it mapped. */
struct jvm_library {
	struct image *image;
	u64 bias; /* address - bias = the offset in the file */
};

/* Where a symbol of the library is in the process, or 0. */
u64 library_symbol(const struct jvm_library *library, const char *name);

struct vm_structs {
	struct string_pool names; /* "Type" and "Type::field" */
	VECTOR(struct field) fields; /* by name; a type's offset is its size */
};

/* False if there are no such tables. Deinitialise it either way. */
bool vm_structs_init(struct vm_structs *structs, struct jvm_memory *memory,
		     const struct jvm_library *library);
void vm_structs_deinit(struct vm_structs *structs);
/* The first that exists of some names with spaces between them. */
struct field vm_structs_find(const struct vm_structs *structs, const char *names);
