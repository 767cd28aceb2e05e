/* Variables by name, and the arguments of a probe that read them. */
#pragma once

#include "probe/scopes.h"

typedef VECTOR(Dwarf_Die) variable_list;

enum variable_reach { PARAMETERS_ONLY, WITH_LOCALS, WITH_GLOBALS };

/* Appends those in scope at the point, less the ones that an inner name hides. */
void variables_at(struct code_point *point, enum variable_reach reach, variable_list *variables);
bool variable_is_readable(struct binary *binary, struct code_point *point, Dwarf_Die *variable);
/* Unoptimised code describes its parameters only where the prologue is going to store them. */
void skip_prologue_if_needed(struct code_point *point);

/* False for one in the kernel's own syntax, such as %di, +8(%si):u32 or $retval. */
bool argument_needs_dwarf(const char *argument);
/*
 * Turns [NAME=]VARIABLE[->FIELD|.FIELD|[INDEX]]...[:TYPE] into the kernel's NAME=FETCH:TYPE.
 * After a return only globals can be read.
 */
MUST_USE struct error *argument_translate(struct binary *binary, struct code_point *point,
					  bool is_return, const char *argument, char **translated);
