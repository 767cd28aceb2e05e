#include "format/perf/stand_ins.h"

#include "base/folder.h"
#include "base/text.h"
#include "object/elf_file.h"

/* Above any user address and below any kernel's. */
#define FIRST_ADDRESS (UINT64_C(1) << 57)
#define SPAN (UINT64_C(1) << 28)
#define SYMBOL_SIZE 4
#define LONGEST_FILE_NAME 200

enum { IMAGE_UNCHECKED, IMAGE_PRESENT, IMAGE_ABSENT };

void stand_ins_deinit(struct stand_ins *stand_ins)
{
	vector_each(file, &stand_ins->files) {
		free(file->path);
		vector_deinit(&file->symbols);
	}
	vector_deinit(&stand_ins->files);
	id_map_deinit(&stand_ins->file_by_name);
	u64_map_deinit(&stand_ins->address_by_function);
	vector_deinit(&stand_ins->image_states);
	free(stand_ins->folder);
}

bool stand_ins_has_file(struct stand_ins *stand_ins, const struct profile *profile, u32 id)
{
	u8 *state = vector_at(&stand_ins->image_states, id);
	if (*state == IMAGE_UNCHECKED) {
		const struct profile_image *image = &profile->images.items[id];
		AUTO_ELF_FILE struct elf_file *file =
			elf_file_open(-1, profile_text(profile, image->path));
		bool is_same = file && (!image->build_id.size ||
					build_id_equal(&file->build_id, &image->build_id));
		*state = is_same ? IMAGE_PRESENT : IMAGE_ABSENT;
	}
	return *state == IMAGE_PRESENT;
}

/* perf takes a name in brackets or in ".ko" for a part of the kernel. */
static char *file_name_for(const char *image_name)
{
	char *name = text_copy_sized(image_name, strnlen(image_name, LONGEST_FILE_NAME));
	char *end = name;
	for (const char *at = name; *at; at++)
		if (*at != '[' && *at != ']' && (end > name || *at != '.'))
			*end++ = (char)(*at == '/' || (u8)*at <= ' ' ? '_' : *at);
	*end = '\0';
	if (*name)
		return name;
	free(name);
	return text_copy("unknown");
}

static size_t find_file(struct stand_ins *stand_ins, const struct profile *profile, u32 image)
{
	AUTO_FREE char *name =
		file_name_for(profile_text(profile, profile->images.items[image].name));
	/* Images whose names have one hash share a file, which does no harm. */
	bool added;
	u32 *index =
		id_map_insert(&stand_ins->file_by_name, hash_bytes(name, strlen(name)), &added);
	if (!added)
		return *index;
	struct stand_in file = { .build_id = build_id_random() };
	char id[BUILD_ID_TEXT_SIZE];
	file.path = text_format("%s/%s%s%s", stand_ins->folder,
				stand_ins->is_shared ? build_id_text(&file.build_id, id) : "",
				stand_ins->is_shared ? "/" : "", name);
	*index = stand_ins->files.count;
	vector_push(&stand_ins->files, file);
	return *index;
}

u64 stand_ins_address(struct stand_ins *stand_ins, const struct profile *profile, u32 function)
{
	u64 *address = u64_map_insert(&stand_ins->address_by_function, function, NULL);
	if (*address)
		return *address;
	size_t index = find_file(stand_ins, profile, profile->functions.items[function].image);
	struct stand_in *file = &stand_ins->files.items[index];
	u64 offset = file->symbols.count * SYMBOL_SIZE;
	vector_push(&file->symbols, (struct written_symbol){ function_name(profile, function),
							     offset, SYMBOL_SIZE });
	/* In the middle, since some readers look a return address up a byte earlier. */
	return *address = FIRST_ADDRESS + index * SPAN + SYMBOL_FILE_CODE_OFFSET + offset +
			  SYMBOL_SIZE / 2;
}

size_t stand_in_at(u64 address)
{
	return (address - FIRST_ADDRESS) / SPAN;
}

struct mapping_record stand_ins_mapping(const struct stand_ins *stand_ins, size_t index)
{
	const struct stand_in *file = &stand_ins->files.items[index];
	return (struct mapping_record){ .start = FIRST_ADDRESS + index * SPAN,
					.size = SPAN,
					.path = file->path,
					.identity.build_id = file->build_id,
					.is_executable = true };
}

struct error *stand_ins_write(struct stand_ins *stand_ins, u16 machine)
{
	id_map_clear(&stand_ins->file_by_name);
	if (!stand_ins->written && stand_ins->files.count)
		warning("%s has no file here for perf to read names from, so they go into %s",
			path_base(stand_ins->files.items->path), stand_ins->folder);
	while (stand_ins->written < stand_ins->files.count) {
		const struct stand_in *file = &stand_ins->files.items[stand_ins->written++];
		TRY(folder_make_parents(file->path));
		struct symbol_file contents = { machine,
						file->build_id,
						{ NULL, file->symbols.count * SYMBOL_SIZE },
						file->symbols.items,
						file->symbols.count };
		TRY(symbol_file_write(&contents, file->path));
	}
	return NULL;
}
