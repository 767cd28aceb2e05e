/*
 * An image is a body of code with an id: an ELF file, the vDSO, the kernel, a module, or what a
 * runtime generated. An offset in it is a file offset for ELF files and the vDSO, an absolute
 * address for the kernel and modules, and what image_define() returned for generated code.
 *
 * Nothing is read until it is needed. Every function here may be called from any thread, except
 * that only one thread at a time may name the frames of one image.
 */
#pragma once

#include "arch/arch.h"
#include "base/build_id.h"
#include "base/file_stamp.h"
#include "base/vector.h"
#include "object/debug_folder.h"

/* .sear files store these numbers. */
enum image_kind {
	IMAGE_NONE = 0, /* image 0, "[unknown]": an address in no mapping */
	IMAGE_ELF = 1,
	IMAGE_VDSO = 2,
	IMAGE_KERNEL = 3,
	IMAGE_MODULE = 4,
	IMAGE_GENERATED = 5, /* named by a runtime */
	IMAGE_ANONYMOUS = 6, /* executable memory that nothing names; offsets are addresses */
};

/* Strings outlive the image set; NULL means the default. */
struct naming_options {
	const char *symfs;
	const char *kallsyms;
	const char *vmlinux;
	debug_file_list debug_files;
	bool no_inline;
	bool no_demangle;
};

/* The user has pointed at programs or debug files. */
static inline bool naming_offers_files(const struct naming_options *naming)
{
	return naming->symfs || naming->vmlinux || naming->debug_files.count;
}

struct image_spec {
	enum image_kind kind;
	const char *path; /* as the target saw it */
	struct build_id build_id; /* if known, a file with another one is never used */
	/*
	 * From a live source: the file is `fd` or nothing, and debug files are looked for under
	 * `root` first (-1: only in sear's own). Both outlive the image set. Images with the same
	 * `live_key` are the same. When it is NULL the file is looked up by build id and path.
	 */
	const void *live_key;
	int fd, root;
	struct file_stamp stamp; /* of `fd` when it was opened; by default, now */
	/*
	 * The kernel, a module or the vDSO is known to be this machine's since its last boot.
	 * Otherwise the running one is used only if its build id is the same.
	 */
	bool is_running;
	/* The kernel: where the symbol `anchor` ("_text") was, which undoes another boot's KASLR.
	 */
	const char *anchor;
	u64 start; /* of the anchor, or of a module */
};

struct image {
	u32 id;
	enum image_kind kind;
	const char *path;
	struct build_id build_id; /* from the spec; see also image_build_id() */
};

struct image_set;

/* Starts with image 0. */
struct image_set *image_set_create(const struct naming_options *options);
void image_set_destroy(struct image_set *set);
/* Finds or adds, and reads nothing. Generated images are always added. Images never move. */
struct image *image_set_add(struct image_set *set, const struct image_spec *spec);
struct image *image_set_get(struct image_set *set, u32 id);

/* The spec's, or else that of the file if it has been opened. */
struct build_id image_build_id(struct image *image);

/* ---- Unwinding ---- */

struct section {
	struct bytes bytes;
	u64 address;
};

/* "Address" means a virtual address in the ELF file. Absent sections are empty. */
struct image_tables {
	u16 machine;
	u8 word_size;
	u64 entry; /* e_entry, or 0 */
	const struct frame_table *eh_frame; /* NULL if absent */
	const struct go_table *go; /* NULL unless it is a Go program */
};

/* NULL if the file cannot be had or is not ELF. */
const struct image_tables *image_tables(struct image *image);
/* .debug_frame of the file or its debug file, or NULL. Apart, since finding it costs more. */
const struct frame_table *image_debug_frame(struct image *image);
/* False if no segment holds this file offset. */
bool image_address_at(struct image *image, u64 offset, u64 *address);
/* The file's bytes from this offset to the end of its segment; empty if there are none. */
struct bytes image_bytes_at(struct image *image, u64 offset);
/* The mangled name of the function that holds this offset, or NULL. */
const char *image_symbol_at(struct image *image, u64 offset);
/* The file offset and size of the function symbol that holds this offset. */
bool image_symbol_extent(struct image *image, u64 offset, u64 *start, u64 *size);
/* The file offset and address of a defined symbol of any type, by its mangled name. */
bool image_find_symbol(struct image *image, const char *name, u64 *offset, u64 *address);

/* ---- Naming ---- */

struct source_location {
	const char *function; /* ready to show; NULL if there is no symbol */
	const char *file; /* NULL if unknown */
	u32 line; /* 0 if unknown */
	bool is_inlined;
};

struct resolution {
	/* Innermost first; all but the last are inlined. There is at least one. */
	const struct source_location *locations;
	u32 count;
	/* Where the real function starts, as an offset; known for some that have no symbol too. */
	bool has_start;
	u64 start;
	u64 size;
	u64 address; /* generated code: the definition's address */
};

/* Why an image's frames have no names. .sear files store these numbers. */
enum image_trouble {
	IMAGE_FINE = 0,
	IMAGE_MISSING = 1, /* no such file, or it could not be opened */
	IMAGE_MISMATCHED = 2, /* the file has another build id, or changed after it was mapped */
	IMAGE_STRIPPED = 3, /* no .symtab and no debug file */
	IMAGE_RESTRICTED = 4, /* kallsyms hides its addresses */
};

/*
 * Names `count` offsets, given in ascending order and perhaps repeated, and calls `take` once for
 * each in that order. The resolution lasts only for the call; its strings last as long as the set,
 * and one name mostly comes as one pointer. Repeated calls cost only what is new.
 */
void image_resolve(struct image *image, const u64 *offsets, size_t count,
		   void (*take)(void *context, size_t index, const struct resolution *resolution),
		   void *context);
/* Offsets or addresses; the end is left out. */
struct stretch {
	u64 start, end;
};

/* Offsets around this one that are named as it is. Empty where lines may tell them apart. */
struct stretch image_alike_around(struct image *image, u64 offset);
/* Meaningful after image_resolve(). */
enum image_trouble image_trouble(struct image *image);

/* ---- Generated code ---- */

struct definition {
	struct source_location location; /* copied */
	u64 address; /* the pc, or 0 where a frame has none that matters */
	u64 start, size; /* of the code, or 0 */
};

/* The offset that stands for this definition. Equal definitions get the same one. */
u64 image_define(struct image *generated, const struct definition *definition);
