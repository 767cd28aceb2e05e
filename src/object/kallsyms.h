/* The kernel's symbols, from /proc/kallsyms or a copy of it. */
#pragma once

#include "base/types.h"

/* The cache stores these. Names are offsets into the table's strings. */
struct kernel_symbol {
	u64 start;
	u32 size;
	u32 name;
	u32 owner; /* a module's name, "bpf" and the like; "" for the kernel proper */
	u32 type; /* nm's letter */
};

/* Sorted by address, with the best of each set of aliases last. A zeroed one is empty. */
struct kallsyms {
	const struct kernel_symbol *symbols;
	size_t count;
	struct bytes strings; /* ends with a NUL */
	struct bytes mapping; /* holds both, if the table came from the cache */
	bool is_restricted; /* it had lines, and all their addresses were 0 */
};

/* Returns 0 or an errno. */
int kallsyms_read(struct kallsyms *table, const char *path);
void kallsyms_deinit(struct kallsyms *table);
const struct kernel_symbol *kallsyms_find(const struct kallsyms *table, u64 address);
bool kallsyms_address_of(const struct kallsyms *table, const char *name, u64 *address);
/* The lowest address of a module's symbols, or 0. */
u64 kallsyms_start_of(const struct kallsyms *table, const char *owner);

static inline const char *kallsyms_text(const struct kallsyms *table, u32 offset)
{
	return offset < table->strings.size ? (const char *)table->strings.data + offset : "";
}

/*
 * In kallsyms_cache.c: the running kernel's table, through the cache. Code that comes and goes
 * without a module (BPF, trampolines) may be out of date if `mapping` is set.
 */
void kallsyms_of_running_kernel(struct kallsyms *table);
