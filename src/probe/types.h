/* C types in DWARF: their names, their members, and the kernel's word for them. */
#pragma once

#include <elfutils/libdw.h>

#include "base/output.h"

/* The type of a variable, a member or what a pointer points at, without typedefs and qualifiers. */
bool type_of(Dwarf_Die *die, Dwarf_Die *type);
bool type_is_pointer(Dwarf_Die *type);
/* As C writes the type of `die`: "struct point*". */
void type_write_name(Dwarf_Die *die, struct output *output);
/* "s32", "x64" and the like, to be freed; NULL for a struct or an array. */
char *type_fetch_name(Dwarf_Die *type);

struct member {
	Dwarf_Die type;
	u64 offset;
	u64 bit_offset, bit_count; /* a bit field's, from the low end of the word at `offset` */
};

/* It looks into anonymous members and base classes too. */
bool type_find_member(Dwarf_Die *type, const char *name, struct member *member);
