/* C++ and Rust names as people write them. */
#pragma once

#include "base/output.h"

bool is_mangled(const char *name);
/*
 * Appends the name without its parameter list, hash or symbol version. What is not mangled, or
 * cannot be demangled, only loses its version.
 */
void output_demangled(struct output *output, const char *name);
/* Appends the name without its symbol version. */
void output_unversioned(struct output *output, const char *name);
