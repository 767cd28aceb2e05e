/* Makes the names in two recordings comparable, when they are of different builds. */
#pragma once

#include "profile/profile.h"

/*
 * Renames in place, after the reading:
 * - a program or library that only `after` has takes the name of one that only `before` has, if
 *   they share most of their functions ("libfoo.so.2" for "libfoo.so.1"); its threads follow;
 * - compilers' suffixes go (".constprop.0", ".llvm.123");
 * - in a file that was rebuilt, functions known only by their offsets become one.
 * It warns of each renamed file.
 */
void builds_align(struct profile *before, struct profile *after);
