/* Reads a function's body out of its image's file. */
#include "object/image_body.h"

#include "base/file.h"
#include "base/output.h"
#include "base/sort.h"
#include "object/demangle.h"
#include "object/disassembler.h"
#include "object/elf_symbols.h"
#include "object/image_state.h"

struct reading {
	struct image_state *state;
	struct body *body;
	u64_vector offsets; /* in the image, of each instruction */
	struct id_map slots; /* a set: the addresses that it calls or jumps through */
};

static struct error *explain_missing_file(const struct image_state *state)
{
	if (image_is_in_kernel(state))
		return error_new(
			"the kernel's code is in no file here: give its image with --vmlinux");
	if (state->image.kind != IMAGE_ELF && state->image.kind != IMAGE_VDSO)
		return error_new("it is in no file");
	if (state->trouble == IMAGE_MISMATCHED)
		return error_new("%s has been rebuilt since the recording", state->image.path);
	return error_new("%s is not here, nor in the build-id cache: point --symfs at a copy",
			 state->image.path);
}

/* ARM's mapping symbols mark where each kind of code begins; a function's odd address is Thumb. */
static bool set_of_symbol(const struct elf_file *file, const struct elf_symbol *symbol, u32 *set)
{
	const char *name = symbol->name;
	if (name[0] == '$' && name[1] && strchr("adtx", name[1]) && (!name[2] || name[2] == '.'))
		*set = name[1] == 'd' ? SET_DATA :
		       name[1] == 't' ? SET_THUMB :
					instruction_set_of(file->machine);
	else if (symbol->type == STT_FUNC && file->machine == EM_ARM)
		*set = symbol->value & 1 ? SET_THUMB : SET_ARM;
	else
		return false;
	return true;
}

static void find_instruction_sets(const struct image_state *state, struct body *body)
{
	const struct elf_file *file = state->file;
	bool is_thumb = file->machine == EM_ARM && file->entry & 1;
	AUTO_VECTOR VECTOR(struct keyed) marks = { 0 };
	vector_push(&marks,
		    (struct keyed){ 0, is_thumb ? SET_THUMB : instruction_set_of(file->machine) });
	const struct elf_symbols tables[] = { elf_symbols_of(file, SHT_DYNSYM),
					      elf_symbols_of(state->debug.file, SHT_SYMTAB),
					      elf_symbols_of(file, SHT_SYMTAB) };
	bool is_arm = file->machine == EM_ARM || file->machine == EM_AARCH64;
	for (size_t table = 0; is_arm && table < ARRAY_SIZE(tables); table++) {
		for (size_t i = 1; i < tables[table].count; i++) {
			struct elf_symbol symbol = elf_symbols_get(&tables[table], i);
			u64 offset = (symbol.value & ~UINT64_C(1)) - body->address;
			u32 set;
			if (offset < body->bytes.count && set_of_symbol(file, &symbol, &set))
				vector_push(&marks, (struct keyed){ offset, set });
		}
	}
	sort_keyed(marks.items, marks.count);
	vector_each(mark, &marks)
		if (mark == vector_last(&marks) || mark[1].key != mark->key)
			body_runs_add(&body->sets, mark->key, mark->value);
}

static void add_target(struct reading *reading, u64 address, struct function function)
{
	if (!function.name)
		return;
	AUTO_OUTPUT struct output name = OUTPUT_IN_MEMORY;
	if (function.is_go || reading->state->set->options.no_demangle)
		output_text(&name, function.name);
	else
		output_demangled(&name, function.name);
	output_text(&name, function.is_stub ? "@plt" : "");
	if (address != function.start)
		output_format(&name, "+0x%" PRIx64, address - function.start);
	body_add_target(reading->body, address, output_contents(&name));
}

static struct function function_at(struct image_state *state, u64 address)
{
	if (!image_is_in_kernel(state))
		return image_function_at(state, address);
	struct function function = kernel_function_at(state, address + state->kernel_shift);
	function.start -= state->kernel_shift;
	return function;
}

static void note_instruction(void *context, const struct instruction *instruction)
{
	struct reading *reading = context;
	const struct body *body = reading->body;
	vector_push(&reading->offsets, body->start + instruction->offset);
	if (instruction->flow != FLOW_ONWARD && instruction->operand)
		id_map_insert(&reading->slots, instruction->operand, NULL);
	u64 address = instruction->target ? instruction->target : instruction->operand;
	if (address && (address - body->address >= body->bytes.count || address == body->address))
		add_target(reading, address, function_at(reading->state, address));
}

/* Rust and -fno-plt call through the global offset table, whose relocations name the slots. */
static void name_slots(struct reading *reading)
{
	const struct elf_file *file = reading->state->file;
	const struct elf_section *table = elf_section_named(file, ".got");
	struct elf_symbols imports = elf_symbols_of(file, SHT_DYNSYM);
	struct cursor cursor = cursor_at(elf_bytes_named(file, ".rela.dyn"), 0);
	while (table && reading->slots.count && cursor_left(&cursor)) {
		u64 slot = cursor_u64(&cursor);
		u64 info = cursor_u64(&cursor);
		u64 addend = cursor_u64(&cursor);
		if (slot - table->address >= table->size || !id_map_remove(&reading->slots, slot))
			continue;
		struct function function = { 0 };
		if (ELF64_R_TYPE(info) == R_X86_64_RELATIVE)
			function = image_function_at(reading->state, addend);
		else if (ELF64_R_SYM(info) && ELF64_R_SYM(info) < imports.count)
			function.name = elf_symbols_get(&imports, ELF64_R_SYM(info)).name;
		function.start = slot;
		add_target(reading, slot, function);
	}
}

static void note_place(void *context, size_t index, const struct resolution *resolution)
{
	struct reading *reading = context;
	struct body *body = reading->body;
	bool is_known = resolution->locations->line || resolution->count > 1;
	body_runs_add(&body->lines, reading->offsets.items[index] - body->start,
		      is_known ? body_add_place(body, resolution->locations, resolution->count) :
				 0);
}

static void note_size(void *context, size_t index, const struct resolution *resolution)
{
	struct resolution *extent = context;
	extent->size = resolution->start == extent->start ? resolution->size : 0;
}

/* The image's own descriptor may be of a copy, so this asks the file at its path. */
static u64 time_of_build(const struct image_state *state)
{
	AUTO_CLOSE int fd = file_open_regular(-1, state->image.path);
	struct build_id id = fd < 0 ? (struct build_id){ 0 } : build_id_of_elf(fd);
	bool is_same = id.size && build_id_equal(&id, &state->file->build_id);
	return is_same ? file_stamp_of(fd).modified / NS_PER_SECOND : 0;
}

struct error *image_read_body(struct image *image, u64 start, const char *name, size_t largest,
			      struct bytes recorded, struct body *body)
{
	struct image_state *state = state_of(image);
	*body = (struct body){ 0 };
	if (image->kind == IMAGE_GENERATED)
		return generated_body_find(state, start, name, largest, body);
	image_load(state, PART_FILE);
	if (!state->file || (state->lacks_code && !recorded.size) || !image_is_intact(state))
		return explain_missing_file(state);
	struct resolution extent = { .start = start };
	image_resolve(image, &start, 1, note_size, &extent);
	struct bytes code = state->lacks_code ? recorded : image_bytes_at(image, start);
	if (!extent.size || !code.size || !image_address_at(image, start, &body->address))
		return error_new("no function starts at that place in %s", image->path);
	if (extent.size > largest)
		return error_new("it is larger than %zu KB", largest / KIB);
	body->start = start;
	body->built = time_of_build(state);
	body->name = body_add_text(body, name);
	vector_resize(&body->bytes, MIN(extent.size, code.size));
	memcpy(body->bytes.items, code.data, body->bytes.count);
	find_instruction_sets(state, body);

	struct reading reading = { state, body };
	struct error *error = disassemble(body, SYNTAX_NONE, note_instruction, &reading);
	name_slots(&reading);
	id_map_deinit(&reading.slots);
	if (error)
		body_deinit(body);
	else
		image_resolve(image, reading.offsets.items, reading.offsets.count, note_place,
			      &reading);
	vector_deinit(&reading.offsets);
	return error;
}
