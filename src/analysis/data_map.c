#include "analysis/data_map.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "model/space.h"
#include "object/demangle.h"
#include "object/elf_symbols.h"
#include "object/file_search.h"

#define MOST_ANCESTORS 8

struct data_image {
	struct image image; /* what an address space holds; only its id is set */
	bool is_loaded;
	struct found_file binary, debug;
	struct symbol_table variables;
	struct symbol_table recorded; /* the profile's own, which need no file */
	bool has_unsorted;
	struct pointer_map shown_names; /* by the mangled name's address */
};

struct data_process {
	struct address_space *all;
	/* A variable that starts as zeros is in anonymous memory, and is found from its code. */
	struct address_space *code;
	s32 parent;
};

static void destroy_process(struct data_process *process)
{
	if (!process)
		return;
	space_destroy(process->all);
	space_destroy(process->code);
	free(process);
}

static void destroy_image(struct data_image *image)
{
	if (!image)
		return;
	hash_map_each(entry, &image->shown_names)
		free(entry->value);
	pointer_map_deinit(&image->shown_names);
	symbol_table_deinit(&image->variables);
	symbol_table_deinit(&image->recorded);
	elf_file_destroy(image->binary.file);
	elf_file_destroy(image->debug.file);
	free(image->binary.path);
	free(image->debug.path);
	free(image);
}

void data_map_deinit(struct data_map *map)
{
	hash_map_each(entry, &map->processes)
		destroy_process(entry->value);
	pointer_map_deinit(&map->processes);
	vector_each(image, &map->images)
		destroy_image(*image);
	vector_deinit(&map->images);
	map->variables_seen = 0;
}

static struct data_process *find_process(const struct data_map *map, s32 pid)
{
	void *const *found = pointer_map_find(&map->processes, (u32)pid);
	return found ? *found : NULL;
}

/* `origin` is NULL for a process with nothing mapped. */
static struct data_process *start_process(struct data_map *map, s32 pid,
					  const struct data_process *origin)
{
	struct data_process *process = NEW(struct data_process);
	process->all = origin ? space_copy(origin->all, false) : space_create();
	process->code = origin ? space_copy(origin->code, false) : space_create();
	struct data_process *before = find_process(map, pid);
	process->parent = before ? before->parent : 0;
	destroy_process(before);
	return *pointer_map_insert(&map->processes, (u32)pid, NULL) = process;
}

static struct data_image *image_at(struct data_map *map, u32 id)
{
	struct data_image **image = vector_at(&map->images, id);
	if (!*image) {
		*image = NEW(struct data_image);
		(*image)->image.id = id;
	}
	return *image;
}

static void note_mapping(struct data_map *map, const struct profile *profile, s32 pid,
			 const struct task_event *event)
{
	struct mapping mapping = { event->start, event->start + event->size,
				   event->start - event->offset,
				   &image_at(map, event->image)->image };
	if (mapping.end <= mapping.start)
		return;
	struct data_process *process = find_process(map, pid);
	process = process ? process : start_process(map, pid, NULL);
	space_map(process->all, mapping);
	if (profile->images.items[event->image].kind == IMAGE_ELF)
		space_map(process->code, mapping);
}

void data_map_note(struct data_map *map, const struct profile *profile,
		   const struct task_event *event)
{
	const struct thread *thread = &profile->threads.items[event->thread];
	s32 parent = profile->threads.items[event->other_thread].pid;
	if (event->kind == RECORD_MAPPING && event->thread)
		note_mapping(map, profile, thread->pid, event);
	else if (event->kind == RECORD_COMM && event->is_exec)
		start_process(map, thread->pid, NULL);
	else if (event->kind == RECORD_FORK && thread->pid == thread->tid && thread->pid != parent)
		start_process(map, thread->pid,
			      event->is_synthetic ? NULL : find_process(map, parent))
			->parent = parent;
}

static void add_variables(struct symbol_table *table, const struct elf_file *file, u32 type)
{
	struct elf_symbols symbols = elf_symbols_of(file, type);
	for (size_t i = 0; i < symbols.count; i++) {
		struct elf_symbol symbol = elf_symbols_get(&symbols, i);
		if (symbol.type == STT_OBJECT && symbol.size && symbol.section != SHN_UNDEF &&
		    symbol.section != SHN_ABS)
			vector_push(&table->symbols, (struct symbol){ symbol.value, symbol.name,
								      MIN(symbol.size, UINT32_MAX),
								      symbol.binding == STB_GLOBAL ?
									      STANDING_GLOBAL :
									      STANDING_LOCAL });
	}
}

/* A short process is gone by now. Its parent has the same files, if the build id agrees. */
static int open_root(const struct data_map *map, s32 pid, bool has_build_id)
{
	for (int step = 0; pid > 0 && step <= (has_build_id ? MOST_ANCESTORS : 0); step++) {
		AUTO_FREE char *path = text_format("/proc/%d/root", pid);
		int root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (root >= 0)
			return root;
		const struct data_process *process = find_process(map, pid);
		pid = process ? process->parent : 0;
	}
	return -1;
}

static void load(const struct data_map *map, const struct profile *profile, s32 pid,
		 struct data_image *image)
{
	const struct profile_image *recorded = &profile->images.items[image->image.id];
	AUTO_CLOSE int root =
		profile->origin == ORIGIN_LIVE ? open_root(map, pid, recorded->build_id.size) : -1;
	const struct naming_options naming =
		map->naming ? *map->naming : (struct naming_options){ 0 };
	const struct search_scope scope = { root, naming.symfs, root >= 0, naming.debug_files };
	const char *path = profile_text(profile, recorded->path);
	image->is_loaded = true;
	image->binary = find_binary(&scope, path, &recorded->build_id);
	const struct elf_file *file = image->binary.file;
	if (file && !elf_section_of_type(file, SHT_SYMTAB))
		image->debug = find_debug_file(&scope, path, file, &file->build_id, false);
	add_variables(&image->variables, image->debug.file ? image->debug.file : file, SHT_SYMTAB);
	add_variables(&image->variables, file, SHT_DYNSYM);
	symbol_table_finish(&image->variables);
}

static const char *shown_name(struct data_image *image, const char *mangled)
{
	void **name = pointer_map_insert(&image->shown_names, (uintptr_t)mangled, NULL);
	if (!*name) {
		AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
		output_demangled(&text, mangled);
		*name = text_copy(output_contents(&text));
	}
	return *name;
}

static const struct symbol *find_recorded(struct data_map *map, const struct profile *profile,
					  struct data_image *image, u64 start)
{
	/* Those of a live profile came from the files that are open here. */
	for (; profile->origin != ORIGIN_LIVE && map->variables_seen < profile->variables.count;
	     map->variables_seen++) {
		const struct variable *variable = &profile->variables.items[map->variables_seen];
		struct data_image *owner = image_at(map, variable->image);
		vector_push(&owner->recorded.symbols,
			    (struct symbol){ variable->start, profile_text(profile, variable->name),
					     variable->size });
		owner->has_unsorted = true;
	}
	if (image->has_unsorted) {
		symbol_table_finish(&image->recorded);
		image->has_unsorted = false;
	}
	return symbol_table_find(&image->recorded, start);
}

static bool find_variable(struct data_map *map, const struct profile *profile, s32 pid,
			  const struct mapping *code, u64 address, struct data_place *place)
{
	struct data_image *image = CONTAINER_OF(code->image, struct data_image, image);
	const char *object = profile_text(profile, profile->images.items[image->image.id].name);
	u64 distance = address - code->bias;
	const struct symbol *recorded = find_recorded(map, profile, image, distance);
	if (recorded) {
		*place = (struct data_place){
			object,		 recorded->name,  distance - recorded->start,
			image->image.id, recorded->start, recorded->size
		};
		return true;
	}
	if (!image->is_loaded)
		load(map, profile, pid, image);
	if (!image->binary.file)
		return false;
	vector_each(segment, &image->binary.file->segments) {
		if (segment->type != PT_LOAD || !(segment->flags & PF_X))
			continue;
		u64 linked = distance - segment->offset + segment->address;
		const struct symbol *symbol = symbol_table_find(&image->variables, linked);
		if (!symbol)
			return false;
		u64 offset = linked - symbol->start;
		*place = (struct data_place){ object,
					      shown_name(image, symbol->name),
					      offset,
					      image->image.id,
					      distance - offset,
					      symbol->size };
		return true;
	}
	return false;
}

static const char *object_name(struct data_map *map, const struct profile *profile,
			       const struct mapping *mapping, u64 address)
{
	if (!map->kernel_start) {
		const char *machine = facts_get(&profile->facts, FACT_ARCH);
		const struct arch *arch = machine ? arch_by_name(machine) : NULL;
		map->kernel_start = (arch ? arch : &arch_x86_64)->kernel_start;
	}
	if (!mapping)
		return address >= map->kernel_start ? "[kernel]" : "[unknown]";
	const struct profile_image *image = &profile->images.items[mapping->image->id];
	const char *path = profile_text(profile, image->path);
	if (text_starts_with(path, "//anon"))
		return "anon";
	return image->kind == IMAGE_ELF ? profile_text(profile, image->name) : path_base(path);
}

struct data_place data_map_find(struct data_map *map, const struct profile *profile, u32 thread,
				u64 address)
{
	s32 pid = profile->threads.items[thread].pid;
	const struct data_process *process = find_process(map, pid);
	const struct mapping *mapping = process ? space_find(process->all, address) : NULL;
	struct data_place place = { object_name(map, profile, mapping, address),
				    .image = mapping ? mapping->image->id : 0 };
	if (!process)
		return place;
	/* Variables follow their code, and constants may come before it. */
	const struct mapping *code = process->code->mappings.items;
	size_t count = process->code->mappings.count;
	size_t next = 0;
	while (next < count && code[next].start <= address)
		next++;
	if (!(next && find_variable(map, profile, pid, &code[next - 1], address, &place)) &&
	    next < count && mapping)
		find_variable(map, profile, pid, &code[next], address, &place);
	return place;
}
