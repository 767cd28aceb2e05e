/* Finding functions and source lines in DWARF. */
#pragma once

#include "probe/binary.h"

/* An address, as a part of one function. The DIEs' `addr` is NULL where there is no DWARF. */
struct code_point {
	u64 address;
	Dwarf_Die function; /* a real one, or one inlined copy */
	Dwarf_Die frame; /* the real function around it */
	int line; /* that find_lines() found it by */
};

typedef VECTOR(struct code_point) code_points;

/* Where a function is defined. The path may be relative to the unit's folder. */
struct declaration {
	const char *name, *file, *folder;
	int line;
};

struct source_line {
	const char *file, *folder;
	int number;
	bool is_statement;
};

bool die_is_inlined(Dwarf_Die *function);
bool declaration_of(Dwarf_Die *function, struct declaration *declaration);
/* The file's path from the root, to be freed. */
NEVER_NULL char *source_path(const char *folder, const char *file);
/* Whether the path ends in the components that were typed. */
bool source_is(const char *folder, const char *file, const char *typed);

/* Appends the entry of each inlined copy of the functions whose name matches. */
void find_inlined_copies(Dwarf *dwarf, const char *glob, code_points *points);
/* The real function at the address, or else the innermost inlined one. */
struct code_point find_point(Dwarf *dwarf, u64 address, bool innermost);
bool find_source_line(struct code_point *point, struct source_line *line);

/* Decides on a row of the line table. */
typedef bool line_test(void *context, const struct source_line *line);
/* Appends the first address of each chosen line, once for each copy of its function. */
void find_lines(Dwarf *dwarf, line_test *test, void *context, code_points *points);
