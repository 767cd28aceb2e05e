/* Opens an image's files and tables, each when it is first needed. */
#include <sys/auxv.h>

#include "object/frame_table.h"
#include "object/go_layout.h"
#include "object/image_state.h"

struct search_scope image_scope(const struct image_state *state)
{
	return (struct search_scope){ state->spec.root, state->set->options.symfs,
				      state->spec.live_key || state->spec.is_running,
				      state->set->options.debug_files };
}

static bool is_expected_build(const struct image_state *state, const struct elf_file *file)
{
	return !state->spec.build_id.size || build_id_equal(&state->spec.build_id, &file->build_id);
}

static bool is_unwritten(const struct image_state *state)
{
	struct file_stamp now = file_stamp_of(state->spec.fd);
	return now.size == state->spec.stamp.size && now.modified == state->spec.stamp.modified;
}

bool image_is_intact(struct image_state *state)
{
	const struct elf_file *file = state->file;
	if (!file || !file->is_mapped)
		return true;
	if (state->trouble == IMAGE_MISMATCHED)
		return false;
	/* The mapping shows the file as it is now. With the same build id it was only touched. */
	struct build_id now = elf_read_build_id(file);
	bool is_intact = build_id_equal(&now, &file->build_id);
	if (is_intact && state->spec.fd >= 0 && !is_unwritten(state))
		is_intact =
			now.size && file_stamp_of(state->spec.fd).size == state->spec.stamp.size;
	if (!is_intact)
		state->trouble = IMAGE_MISMATCHED;
	return is_intact;
}

static void load_live_file(struct image_state *state)
{
	struct elf_file *file = state->spec.fd >= 0 ? elf_file_map(state->spec.fd) : NULL;
	if (!file)
		return;
	if (state->spec.build_id.size ? is_expected_build(state, file) : is_unwritten(state)) {
		state->file = file;
	} else {
		state->trouble = IMAGE_MISMATCHED;
		elf_file_destroy(file);
	}
}

static void search_for_file(struct image_state *state)
{
	struct search_scope scope = image_scope(state);
	struct found_file found = find_binary(&scope, state->spec.path, &state->spec.build_id);
	bool saw_mismatch = found.saw_mismatch;
	/* Its debug file alone still gives names. */
	if (!found.file && state->spec.build_id.size)
		found = find_debug_file(&scope, state->spec.path, NULL, &state->spec.build_id,
					false);
	state->file = found.file;
	state->lacks_code = found.file && elf_is_debug_file(found.file);
	if (!found.file && saw_mismatch)
		state->trouble = IMAGE_MISMATCHED;
	state->file_path = found.path;
}

struct bytes own_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const u8 *start = (const u8 *)getauxval(AT_SYSINFO_EHDR);
	if (!start)
		return (struct bytes){ 0 };
#if UINTPTR_MAX == UINT64_MAX
	const Elf64_Ehdr *header = (const void *)start;
#else
	const Elf32_Ehdr *header = (const void *)start;
#endif
	/* The kernel maps the whole file, which ends with its section headers. */
	return (struct bytes){ start,
			       header->e_shoff + (size_t)header->e_shnum * header->e_shentsize };
}

static void load_vdso(struct image_state *state)
{
	struct elf_file *own = elf_file_over(own_vdso());
	if (own &&
	    (state->spec.build_id.size ? is_expected_build(state, own) : state->spec.is_running)) {
		state->file = own;
		return;
	}
	elf_file_destroy(own);
	search_for_file(state);
}

static void load_file(struct image_state *state)
{
	if (image_is_in_kernel(state)) {
		image_load(state, PART_KERNEL);
		return;
	}
	if (state->image.kind == IMAGE_VDSO)
		load_vdso(state);
	else if (state->image.kind != IMAGE_ELF)
		return;
	else if (state->spec.live_key)
		load_live_file(state);
	else
		search_for_file(state);
	if (!state->file && state->trouble == IMAGE_FINE)
		state->trouble = IMAGE_MISSING;
}

static struct section section_named(const struct elf_file *file, const char *name)
{
	const struct elf_section *found = elf_section_named(file, name);
	return found ? (struct section){ found->bytes, found->address } : (struct section){ 0 };
}

static void load_tables(struct image_state *state)
{
	image_load(state, PART_FILE);
	const struct elf_file *file = state->file;
	if (!file)
		return;
	struct frame_table_spec spec = { .frames = section_named(file, ".eh_frame"),
					 .header = section_named(file, ".eh_frame_hdr"),
					 .word_size = file->word_size };
	if (!spec.frames.bytes.size && spec.header.bytes.size) {
		u64 address = frame_header_target(&spec.header, file->word_size);
		if (address)
			spec.frames = (struct section){ elf_bytes_from(file, address), address };
	}
	state->tables = (struct image_tables){
		.machine = file->machine,
		.word_size = file->word_size,
		.entry = file->entry,
		.eh_frame = spec.frames.bytes.size ? frame_table_create(&spec) : NULL,
		.go = go_table_create(file),
	};
}

static void load_debug_file(struct image_state *state)
{
	image_load(state, PART_TABLES);
	const struct elf_file *file = state->file;
	bool has_symbols = elf_section_of_type(file, SHT_SYMTAB) != NULL;
	if (!file || (has_symbols && elf_has_dwarf(file)))
		return;
	struct search_scope scope = image_scope(state);
	/* A recording does not wait for a server just to add lines to names that it has. */
	bool may_download = state->image.kind == IMAGE_ELF && !state->tables.go &&
			    !(scope.is_live && has_symbols);
	state->debug =
		find_debug_file(&scope, state->spec.path, file, &file->build_id, may_download);
}

static void load_debug_frame(struct image_state *state)
{
	image_load(state, PART_FILE);
	if (!state->file)
		return;
	struct lazy_section *bytes = &state->debug_frame_bytes;
	lazy_section_init(bytes, state->file, ".debug_frame");
	if (!bytes->size) {
		image_load(state, PART_DEBUG_FILE);
		lazy_section_init(bytes, state->debug.file, ".debug_frame");
	}
	lazy_section_inflate(bytes, bytes->size);
	struct frame_table_spec spec = { .frames.bytes = bytes->ready,
					 .is_debug_frame = true,
					 .word_size = state->file->word_size };
	if (bytes->ready.size)
		state->debug_frame = frame_table_create(&spec);
}

void image_load(struct image_state *state, enum image_part part)
{
	static void (*const loaders[PART_COUNT])(struct image_state *) = {
		[PART_FILE] = load_file,
		[PART_TABLES] = load_tables,
		[PART_DEBUG_FILE] = load_debug_file,
		[PART_DEBUG_FRAME] = load_debug_frame,
		[PART_SYMBOLS] = image_load_symbols,
		[PART_STUBS] = image_load_stubs,
		[PART_KERNEL] = kernel_image_load,
	};
	if (LIKELY(atomic_load_explicit(&state->is_loaded[part], memory_order_acquire)))
		return;
	HOLD_LOCK(&state->lock);
	if (state->is_loaded[part])
		return;
	loaders[part](state);
	state->is_loaded[part] = true;
}

void image_unload(struct image_state *state)
{
	dwarf_destroy(state->dwarf);
	free((void *)state->tables.go);
	if (state->tables.eh_frame)
		frame_table_destroy((struct frame_table *)state->tables.eh_frame);
	if (state->debug_frame)
		frame_table_destroy(state->debug_frame);
	lazy_section_deinit(&state->debug_frame_bytes);
	symbol_table_deinit(&state->symbols);
	symbol_table_deinit(&state->stubs);
	elf_file_destroy(state->mini_debug);
	free(state->mini_debug_bytes);
	elf_file_destroy(state->debug.file);
	free(state->debug.path);
	elf_file_destroy(state->file);
	free(state->file_path);
	free(state->module_name);
	definitions_destroy(state->definitions);
	pointer_map_deinit(&state->shown_names);
	arena_deinit(&state->texts);
	vector_deinit(&state->locations);
}

struct build_id image_build_id(struct image *image)
{
	struct image_state *state = state_of(image);
	if (!image->build_id.size && state->is_loaded[PART_FILE] && state->file)
		return state->file->build_id;
	return image->build_id;
}

const struct image_tables *image_tables(struct image *image)
{
	struct image_state *state = state_of(image);
	if (image_is_in_kernel(state))
		return NULL;
	image_load(state, PART_TABLES);
	return state->file && !state->lacks_code && state->trouble != IMAGE_MISMATCHED ?
		       &state->tables :
		       NULL;
}

const struct frame_table *image_debug_frame(struct image *image)
{
	image_load(state_of(image), PART_DEBUG_FRAME);
	return state_of(image)->debug_frame;
}

bool image_address_at(struct image *image, u64 offset, u64 *address)
{
	struct image_state *state = state_of(image);
	image_load(state, PART_FILE);
	if (!state->file)
		return false;
	if (!image_is_in_kernel(state))
		return elf_address_at(state->file, offset, address);
	*address = offset - state->kernel_shift;
	return elf_bytes_from(state->file, *address).size != 0;
}

struct bytes image_bytes_at(struct image *image, u64 offset)
{
	u64 address;
	if (!image_address_at(image, offset, &address))
		return (struct bytes){ 0 };
	return elf_bytes_from(state_of(image)->file, address);
}

enum image_trouble image_trouble(struct image *image)
{
	return state_of(image)->trouble;
}
