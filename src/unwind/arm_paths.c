#include "unwind/arm_paths.h"

#define MOST_INSTRUCTIONS 40000
#define MOST_PENDING 1024
#define MOST_CASES 512
#define NEAR 32 /* from a jump to the code that it picks a place in */

static void add_path(struct arm_search *search, const struct arm_path *path)
{
	if (search->pending.count < MOST_PENDING)
		vector_push(&search->pending, *path);
}

static void add_path_once(struct arm_search *search, u32 address)
{
	bool is_new;
	id_map_insert(&search->seen, address, &is_new);
	if (!is_new)
		return;
	struct arm_path path = search->path;
	path.address = address;
	path.conditions = 0;
	path.it_state = 0;
	add_path(search, &path);
}

void arm_search_init(struct arm_search *search, const struct arm_code *code, u32 address,
		     u8 it_state)
{
	*search = (struct arm_search){ .code = code, .budget = MOST_INSTRUCTIONS };
	search->path = (struct arm_path){ .address = address, .it_state = it_state };
	arm_state_init(&search->path.state);
	add_path(search, &search->path);
}

void arm_search_deinit(struct arm_search *search)
{
	vector_deinit(&search->pending);
	id_map_deinit(&search->seen);
}

void arm_search_pass_call(struct arm_search *search)
{
	struct arm_path *path = &search->path;
	bool is_new;
	id_map_insert(&search->seen, path->address, &is_new);
	if (!is_new)
		return;
	path->calls++;
	path->has_freed = false;
	add_path(search, path);
}

/* The table ends where the first of its cases begins, if that is sooner than its count says. */
static void add_cases(struct arm_search *search, u32 table, u32 count, u32 width, u32 origin)
{
	struct cursor entries = arm_code_cursor(search->code, table);
	u32 end = table + MIN(count, MOST_CASES) * width;
	for (u32 at = table; at + width <= end; at += width) {
		u32 entry = width == 4 ? cursor_u32(&entries) :
			    width == 2 ? 2U * cursor_u16(&entries) :
					 2U * cursor_u8(&entries);
		u32 address = origin + entry;
		if (entries.failed || (address ^ search->path.address) & 1)
			return;
		if (address > table)
			end = MIN(end, address);
		add_path_once(search, address);
	}
}

/* False if nothing is known of where the last instruction goes. */
static bool add_destinations(struct arm_search *search, u32 address)
{
	const struct arm_instruction *jump = &search->last;
	const struct arm_state *state = &search->path.state;
	const struct arm_value pc = state->registers[ARM_PC];
	const u32 count = MIN(arm_state_case_count(state, jump->index), MOST_CASES);
	if (jump->operation == ARM_BRANCH) {
		add_path_once(search, jump->immediate);
	} else if (jump->operation == ARM_TABLE_BRANCH && jump->base == ARM_PC) {
		add_cases(search, address + 3, count, 1U << jump->shift, address + 4);
	} else if (jump->operation == ARM_TABLE_BRANCH) {
		return false;
	} else if (pc.kind == VALUE_STEP && pc.offset - address < NEAR) {
		for (u32 i = 0; i < count; i++)
			add_path_once(search, (pc.offset + (i << pc.base)) | (address & 1));
	} else if (pc.kind == VALUE_CASE) {
		add_cases(search, state->jump_table, state->case_count, 4, pc.offset);
		return state->case_count > 1;
	} else if (pc.kind == VALUE_CONSTANT &&
		   pc.offset - search->code->start < search->code->bytes.size) {
		add_path_once(search, pc.offset);
	} else {
		return false;
	}
	return true;
}

/*
 * Whether to execute the last instruction. A path forks only where sp or the pc depends on the
 * condition, and keeps to its choice until the flags change.
 */
static bool passes_condition(struct arm_search *search)
{
	struct arm_path *path = &search->path;
	const struct arm_instruction *instruction = &search->last;
	const u32 condition = instruction->condition;
	if (condition == ARM_ALWAYS || path->conditions & ARM_BIT(condition))
		return true;
	if (path->conditions & ARM_BIT(condition ^ 1))
		return false;
	if (instruction->operation == ARM_BRANCH) {
		add_path_once(search, instruction->immediate);
		return false;
	}
	bool moves_sp = arm_writes(instruction, ARM_SP);
	if (moves_sp || arm_writes(instruction, ARM_PC)) {
		struct arm_path skipping = *path;
		skipping.conditions |= moves_sp ? ARM_BIT(condition ^ 1) : 0;
		add_path(search, &skipping);
		path->conditions |= ARM_BIT(condition);
		return true;
	}
	if (instruction->operation == ARM_CALL)
		return true;
	arm_state_forget(&path->state, arm_written(instruction));
	path->conditions = instruction->sets_flags ? 0 : path->conditions;
	return false;
}

static void note_sp_change(struct arm_search *search, struct arm_value before)
{
	const struct arm_value *registers = search->path.state.registers;
	const struct arm_value sp = registers[ARM_SP];
	if (sp.kind == VALUE_UNKNOWN && before.kind != VALUE_UNKNOWN) {
		search->frame_pointers[0] = registers[ARM_THUMB_FP];
		search->frame_pointers[1] = registers[ARM_FP];
	}
	search->path.has_freed |= sp.base != before.base || (s32)(sp.offset - before.offset) > 0;
}

/* After a call that never returns comes the next function, which saves an lr that is long gone. */
static bool starts_other_function(const struct arm_path *path, const struct arm_instruction *next)
{
	return path->calls && next->operation == ARM_STORE && next->base == ARM_SP &&
	       next->writeback && next->list & ARM_BIT(ARM_LR) &&
	       path->state.registers[ARM_LR].kind == VALUE_UNKNOWN;
}

/* Before blx there was `mov lr, pc` and a jump. */
static bool has_called(const struct arm_search *search)
{
	struct arm_value link = search->path.state.registers[ARM_LR];
	return search->last.operation == ARM_CALL ||
	       (link.kind == VALUE_CONSTANT && link.offset == search->path.address &&
		arm_writes(&search->last, ARM_PC));
}

static enum arm_stop follow(struct arm_search *search)
{
	struct arm_path *path = &search->path;
	struct arm_instruction *instruction = &search->last;
	for (; search->budget; search->budget--) {
		const u32 address = path->address;
		if (address == search->goal)
			return ARM_AT_GOAL;
		*instruction = arm_code_decode(search->code, address, &path->it_state);
		path->address += instruction->length;
		if (instruction->operation == ARM_TRAP || starts_other_function(path, instruction))
			break;
		if (!passes_condition(search))
			continue;
		const struct arm_value sp = path->state.registers[ARM_SP];
		arm_state_execute(&path->state, search->code, address, instruction);
		note_sp_change(search, sp);
		path->conditions = instruction->sets_flags ? 0 : path->conditions;
		if (has_called(search)) {
			arm_state_forget(&path->state, ARM_CALL_CLOBBERS);
			path->conditions = 0;
			return ARM_AFTER_CALL;
		}
		if (arm_writes(instruction, ARM_PC))
			return add_destinations(search, address) ? ARM_NO_MORE_PATHS : ARM_AT_EXIT;
	}
	return ARM_NO_MORE_PATHS;
}

static void take_best_path(struct arm_search *search)
{
	struct arm_path *best = vector_last(&search->pending);
	vector_each(path, &search->pending)
		if (path->calls < best->calls)
			best = path;
	search->path = *best;
	*best = *vector_last(&search->pending);
	search->pending.count--;
}

enum arm_stop arm_search_next(struct arm_search *search)
{
	while (search->pending.count && search->budget) {
		take_best_path(search);
		search->budget--;
		const struct arm_path *path = &search->path;
		if (path->calls && arm_code_follows_call(search->code, path->address) &&
		    arm_code_runs_into_data(search->code, path->address))
			continue;
		enum arm_stop stop = follow(search);
		if (stop != ARM_NO_MORE_PATHS)
			return stop;
	}
	return ARM_NO_MORE_PATHS;
}
