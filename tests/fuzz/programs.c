/* The targets for ELF files. An input is a part that holds a stack, and then the file. */
#include "fuzz.h"
#include "object/image_body.h"
#include "unwind/unwinder.h"

#define LOAD_ADDRESS 0x10000
#define STACK_ADDRESS 0x7000
#define PLACES 24
#define PLACE_DISTANCE 6

struct program {
	struct image_set *set;
	struct image *image;
	struct bytes stack;
	const struct arch *arch;
	u64 places[PLACES]; /* offsets from the entry point on */
};

static void program_deinit(struct program *program)
{
	image_set_destroy(program->set);
}

static bool program_init(struct program *program, struct bytes bytes)
{
	static const struct naming_options naming = { .symfs = "." };
	static const struct arch *const arches[] = { &arch_arm64, &arch_armv7 };
	struct cursor input = cursor_at(bytes, 0);
	*program = (struct program){ image_set_create(&naming), NULL, fuzz_take_part(&input),
				     &arch_x86_64 };
	struct bytes file = cursor_bytes(&input, cursor_left(&input));
	const struct image_spec spec = { IMAGE_ELF, "/program", .live_key = program,
					 .fd = fuzz_file(file), .root = -1 };
	program->image = image_set_add(program->set, &spec);
	const struct image_tables *tables = image_tables(program->image);
	if (!tables)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(arches); i++)
		if (tables->machine == arches[i]->elf_machine)
			program->arch = arches[i];
	for (size_t i = 0; i < PLACES; i++)
		program->places[i] = tables->entry % MIB + i * PLACE_DISTANCE;
	return true;
}

/* The number of frames. */
static size_t walk_from(struct unwinder *unwinder, const struct program *program,
			const struct address_space *space, u64 pc)
{
	const struct arch *arch = program->arch;
	u64 registers[64];
	const struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_STACK_USER,
					      .sample_regs_user = UINT64_MAX };
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		registers[i] = STACK_ADDRESS + 8 * i;
	registers[arch->perf_numbers[arch->pc]] = pc;
	registers[arch->perf_numbers[arch->sp]] = STACK_ADDRESS;
	if (arch->link != NO_REGISTER)
		registers[arch->perf_numbers[arch->link]] = pc + 8;
	AUTO_FREE u8 *stack = duplicate(program->stack.data, program->stack.size);
	const struct sample_record sample = { .ip = pc,
					      .registers = (const u8 *)registers,
					      .stack = stack,
					      .stack_size = program->stack.size,
					      .is_32_bit = arch->word_size == 4 };
	const struct unwind_input input = { &sample, &attr, space, space,
					    .mode = PERF_RECORD_MISC_USER };
	AUTO_VECTOR raw_frames frames = { 0 };
	unwind_sample(unwinder, &input, &frames);
	fuzz_require(frames.count > 0);
	return frames.count - (vector_last(&frames)->kind == CODE_TRUNCATED);
}

/* True if some walk found a caller. */
static bool walk_all(const struct program *program)
{
	struct address_space *space = space_create();
	space_map(space, (struct mapping){ LOAD_ADDRESS, LOAD_ADDRESS + MIB, LOAD_ADDRESS,
					   program->image });
	CLEANUP(unwinder_deinit) struct unwinder unwinder = { .arch = program->arch };
	bool has_caller = false;
	for (size_t i = 0; i < PLACES; i++)
		has_caller |=
			walk_from(&unwinder, program, space, LOAD_ADDRESS + program->places[i]) > 1;
	space_destroy(space);
	return has_caller;
}

struct names {
	bool has_line;
	u64 start;
};

static void take_name(void *context, size_t index, const struct resolution *resolution)
{
	struct names *names = context;
	fuzz_require(resolution->count > 0);
	for (u32 i = 0; i < resolution->count; i++) {
		fuzz_touch(resolution->locations[i].function);
		fuzz_touch(resolution->locations[i].file);
		names->has_line |= resolution->locations[i].line != 0;
	}
	if (resolution->has_start)
		names->start = resolution->start;
}

/* True if some place has a source line. */
static bool name_all(const struct program *program)
{
	struct names names = { 0 };
	image_resolve(program->image, program->places, PLACES, take_name, &names);
	CLEANUP(body_deinit) struct body body = { 0 };
	fuzz_succeeded(
		image_read_body(program->image, names.start, "", 128, (struct bytes){ 0 }, &body));
	return names.has_line;
}

static bool read_unwind_tables(struct bytes input)
{
	CLEANUP(program_deinit) struct program program;
	return program_init(&program, input) && walk_all(&program);
}
FUZZ_TARGET(unwind_tables, read_unwind_tables);

static bool read_debug_info(struct bytes input)
{
	CLEANUP(program_deinit) struct program program;
	return program_init(&program, input) && name_all(&program);
}
FUZZ_TARGET(debug_info, read_debug_info);

static bool read_go_table(struct bytes input)
{
	CLEANUP(program_deinit) struct program program;
	if (!program_init(&program, input) || !image_tables(program.image)->go)
		return false;
	bool has_caller = walk_all(&program);
	return name_all(&program) && has_caller;
}
FUZZ_TARGET(go_table, read_go_table);
