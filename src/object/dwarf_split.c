#include "object/dwarf_split.h"

#include <dwarf.h>

#include "base/text.h"

static struct dwarf_file *open_split_file(const struct split_files *split, const char *path)
{
	struct elf_file *elf = open_in_scope(&split->scope, path);
	if (!elf)
		return NULL;
	struct dwarf_file *file = dwarf_file_create(elf, ".dwo");
	file->owned_elf = elf;
	return file;
}

static struct dwarf_unit *unit_in_object(struct split_files *split, const char *path, u64 id)
{
	struct dwarf_file *file = open_split_file(split, path);
	if (!file)
		return NULL;
	u64 offset = 0;
	do {
		struct dwarf_unit *unit =
			dwarf_unit_at(file, offset, &(struct dwarf_contribution){ 0 });
		if (unit && unit->split_id == id) {
			vector_push(&split->files, file);
			return unit;
		}
	} while ((offset = dwarf_unit_end(file, offset)));
	dwarf_file_destroy(file);
	return NULL;
}

/* The index's row for the id, counted from 1; or 0. See DWARF 5, section 7.3.5.3. */
static u32 row_in_index(struct cursor *index, u32 slot_count, u64 id)
{
	const u8 *ids = cursor_take_array(index, slot_count, sizeof(u64));
	const u8 *rows = cursor_take_array(index, slot_count, sizeof(u32));
	const u32 mask = slot_count - 1;
	size_t slot = id & mask;
	for (u32 tries = 0; tries < slot_count && !index->failed; tries++) {
		u32 row = load_u32(rows + slot * sizeof(u32));
		if (!row || load_u64(ids + slot * sizeof(u64)) == id)
			return row;
		slot = (slot + (id >> 32 | 1)) & mask;
	}
	return 0;
}

static struct dwarf_unit *unit_in_package(struct dwarf_file *package, u64 id)
{
	struct cursor index = cursor_at(elf_bytes_named(package->owned_elf, ".debug_cu_index"), 0);
	u32 version = cursor_u32(&index);
	u32 column_count = cursor_u32(&index);
	cursor_u32(&index);
	u32 row = row_in_index(&index, cursor_u32(&index), id);
	struct cursor kinds = index;
	cursor_take_array(&index, (u64)row * column_count, sizeof(u32));
	struct dwarf_contribution parts = { 0 };
	u64 info = 0;
	for (u32 i = 0; i < column_count && !index.failed; i++) {
		u32 kind = cursor_u32(&kinds);
		u32 offset = cursor_u32(&index);
		if (kind == DW_SECT_INFO)
			info = offset;
		else if (kind == DW_SECT_ABBREV)
			parts.abbrev = offset;
		else if (kind == DW_SECT_STR_OFFSETS)
			parts.str_offsets = offset;
		else if (kind == DW_SECT_RNGLISTS && version == 5)
			parts.rnglists = offset;
	}
	struct dwarf_unit *unit =
		row && !index.failed ? dwarf_unit_at(package, info, &parts) : NULL;
	return unit && unit->split_id == id ? unit : NULL;
}

static struct dwarf_file *package_of(struct split_files *split)
{
	const char *const beside[] = { split->binary_path, split->debug_path };
	for (size_t i = 0; i < ARRAY_SIZE(beside) && !split->has_tried_package; i++) {
		AUTO_FREE char *path = text_format("%s.dwp", beside[i]);
		split->package = open_split_file(split, path);
		if (split->package) {
			vector_push(&split->files, split->package);
			break;
		}
	}
	split->has_tried_package = true;
	return split->package;
}

struct dwarf_unit *split_unit_of(struct split_files *split, struct dwarf_unit *skeleton)
{
	const u64 id = skeleton->split_id;
	struct dwarf_unit *unit = package_of(split) ? unit_in_package(split->package, id) : NULL;
	const char *name = dwarf_text(skeleton, &skeleton->root, FIELD_SPLIT_NAME);
	const char *folder = dwarf_text(skeleton, &skeleton->root, FIELD_FOLDER);
	char *paths[] = {
		name[0] == '/' ? text_copy(name) : text_format("%s/%s", folder, name),
		path_beside(split->binary_path, name),
		path_beside(split->binary_path, path_base(name)),
	};
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (!unit)
			unit = unit_in_object(split, paths[i], id);
		free(paths[i]);
	}
	if (unit)
		unit->skeleton = skeleton;
	return unit;
}

void split_files_deinit(struct split_files *split)
{
	vector_each(file, &split->files)
		dwarf_file_destroy(*file);
	vector_deinit(&split->files);
}
