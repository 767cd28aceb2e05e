/* The exits of virtual CPUs as a table. */
#pragma once

#include "analysis/vm_exits.h"

/* `key` is NULL for the default. */
MUST_USE struct error *vm_exit_report_check(const char *key);
void vm_exit_report_write(struct output *out, const struct vm_exits *exits,
			  const struct profile *profile, const char *key, bool is_json);
