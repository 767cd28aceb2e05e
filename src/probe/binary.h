/* What is probed: a program, a library or the running kernel, with its symbols and its DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "arch/arch.h"
#include "base/error.h"
#include "object/file_search.h"

/* Zeroed, it means the kernel. */
struct binary_options {
	const char *path; /* a path, a program in $PATH, or a library such as "libc" */
	int pid; /* whose file system the path is in, or 0 */
	const char *module, *vmlinux, *symfs;
};

struct code_symbol {
	const char *name; /* mangled */
	const char *module; /* in the kernel, or NULL */
	u64 address, size; /* the size may be 0; the address too, if kallsyms hides it */
	bool is_indirect; /* an IFUNC: this code only chooses the real function */
	bool is_thumb;
};

typedef VECTOR(struct code_symbol) code_symbols;

struct binary {
	bool is_kernel;
	bool is_other_kernel; /* the vmlinux is not the running kernel's */
	char *path; /* by which sear's own process reaches it; "the kernel" for that */
	const struct arch *arch;
	struct elf_file *file; /* NULL for a kernel without vmlinux */

	/* The rest is private, and is loaded on first use. */
	struct search_scope scope;
	const char *inner_path; /* the end of `path`, from the scope's root */
	const char *module;
	struct found_file debug;
	struct elf_file *shared_debug;
	bool has_sought_debug, has_read_functions, has_read_dwarf;
	code_symbols functions;
	u64 kernel_text; /* the address of _text, in the functions' terms */
	struct arena texts;
	Elf *code_elf, *dwarf_elf, *shared_elf;
	Dwarf *dwarf, *shared_dwarf;
	Dwarf_CFI *exception_frames;
};

#define AUTO_BINARY CLEANUP(binary_deinit)

MUST_USE struct error *binary_open(struct binary *binary, const struct binary_options *options);
void binary_deinit(struct binary *binary);

/* Its separate debug file, or NULL. */
struct elf_file *binary_debug_file(struct binary *binary);
/* Sorted by address. */
const code_symbols *binary_functions(struct binary *binary);
/* The function that holds the address, or NULL. */
const struct code_symbol *binary_function_at(struct binary *binary, u64 address);
/* The address of a symbol of any type. */
bool binary_find_symbol(struct binary *binary, const char *name, u64 *address);
/* Demangled, without parameters. It lasts as long as the binary. */
const char *binary_plain_name(struct binary *binary, const char *name);

/* Its own, or its debug file's; NULL if there is none. */
Dwarf *binary_dwarf(struct binary *binary);
/* .eh_frame, or NULL. */
Dwarf_CFI *binary_exception_frames(struct binary *binary);
/* The error for a binary without DWARF, where `what` needs it. */
NEVER_NULL struct error *binary_lacks_dwarf(const struct binary *binary, const char *what);
/* The text of a source file, to be freed; NULL if it is not there. `folder` may be NULL. */
char *binary_source(const struct binary *binary, const char *path, const char *folder);
