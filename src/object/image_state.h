/* What the files that implement image.h share. Nothing outside object/ includes this. */
#pragma once

#include <stdatomic.h>

#include "base/string_pool.h"
#include "base/threads.h"
#include "object/body.h"
#include "object/debug_info.h"
#include "object/kallsyms.h"
#include "object/lazy_section.h"
#include "object/symbol_table.h"

/* Each is loaded once, by image_load(), and may load the ones above it. */
enum image_part {
	PART_FILE,
	PART_TABLES,
	PART_DEBUG_FILE,
	PART_DEBUG_FRAME,
	PART_SYMBOLS,
	PART_STUBS,
	PART_KERNEL,
	PART_COUNT,
};

struct image_state {
	struct image image;
	struct image_set *set;
	struct image_spec spec;
	pthread_mutex_t lock; /* recursive; held while a part loads */
	atomic_bool is_loaded[PART_COUNT];
	_Atomic(enum image_trouble) trouble;
	atomic_uint *holders; /* NULL, or a live file's count, which includes this image */
	bool is_used; /* since the last search for unused images */

	struct elf_file *file; /* NULL if it cannot be had; for the kernel, vmlinux */
	bool lacks_code; /* `file` is only a debug file */
	char *file_path; /* where it was found; NULL if it was not looked for */
	u64 kernel_shift; /* the kernel or a module: offsets minus the addresses in its source */
	struct image_tables tables;
	struct found_file debug;
	struct lazy_section debug_frame_bytes;
	struct frame_table *debug_frame;
	struct symbol_table symbols, stubs;
	bool has_all_symbols, has_lines;
	struct elf_file *mini_debug;
	u8 *mini_debug_bytes;
	struct kernel_source *kernel; /* NULL unless a kallsyms names this image */
	char *module_name;
	struct definitions *definitions;

	/* Only for the thread that names frames. */
	struct dwarf *dwarf;
	bool has_tried_dwarf;
	struct pointer_map shown_names; /* by the mangled name's address */
	struct arena texts;
	location_vector locations;
};

struct image_set {
	struct naming_options options;
	pthread_mutex_t lock;
	VECTOR(struct image_state *) images;
	struct span_map ids; /* by all of a spec that tells images apart */
	struct id_map live_ids; /* by `live_key` instead, where there is one */
	u32_vector abandoned, vacant; /* ids, before and after their release */
	atomic_size_t newcomers;
	atomic_uint generation;
	struct arena keys;
	pthread_mutex_t kernel_lock;
	VECTOR(struct kernel_source *) kernel_sources;
	struct generated_bodies *bodies; /* NULL unless they are wanted */
};

static inline struct image_state *state_of(struct image *image)
{
	return CONTAINER_OF(image, struct image_state, image);
}

static inline bool image_is_in_kernel(const struct image_state *state)
{
	return state->image.kind == IMAGE_KERNEL || state->image.kind == IMAGE_MODULE;
}

/* ---- image_set.c ---- */

void image_state_deinit(struct image_state *state);

/* ---- image_load.c ---- */

void image_load(struct image_state *state, enum image_part part);
void image_unload(struct image_state *state);
struct search_scope image_scope(const struct image_state *state);
/* False if the file was overwritten since it was mapped, and nothing in it can be believed. */
bool image_is_intact(struct image_state *state);

/* ---- image_symbols.c ---- */

struct function {
	const char *name; /* mangled; NULL if only its extent is known */
	u64 start, size; /* an address; the size is 0 if nothing is known */
	bool is_stub, is_go;
};

void image_load_symbols(struct image_state *state);
void image_load_stubs(struct image_state *state);
struct function image_function_at(struct image_state *state, u64 address);

/* ---- kernel_image.c ---- */

void kernel_image_load(struct image_state *state);
/* `start` is an offset in the image. */
struct function kernel_function_at(struct image_state *state, u64 offset);
bool kernel_find_symbol(struct image_state *state, const char *name, u64 *offset);
void kernel_sources_destroy(struct image_set *set);

/* ---- generated_image.c ---- */

/* False if the offset is not one that image_define() gave. */
bool definition_at(struct image_state *state, u64 offset, struct definition *definition);
void definitions_destroy(struct definitions *definitions);

/* ---- generated_bodies.c ---- */

struct error *generated_body_find(struct image_state *state, u64 start, const char *name,
				  size_t largest, struct body *body);
void generated_bodies_forget(const struct image_state *state);
void generated_bodies_destroy(struct generated_bodies *all);
