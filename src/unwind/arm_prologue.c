/*
 * A compiler gives a frame the same size however an address is reached, so any path from the
 * function's start tells it. Without a symbol the nearest pushes are tried as the start. One counts
 * only if it saves lr, and leads to the address without passing through another prologue.
 */
#include "unwind/arm_prologue.h"

#include "unwind/arm_paths.h"

#define FARTHEST_START (64 * KIB)
#define MOST_STARTS 6
#define MOST_BEFORE_PUSH 8
#define ARGUMENT_REGISTERS 0xf

static s32 saved_at(const struct arm_state *state, unsigned number)
{
	for (u32 i = 0; i < state->slot_count; i++)
		if (state->slots[i].address.base == ARM_SP &&
		    arm_value_is_initial(state->slots[i].value, number))
			return (s32)state->slots[i].address.offset;
	return 0;
}

/* Where any path allocates on the stack, only the frame pointer is the same on all of them. */
static unsigned choose_base(const struct arm_search *search, const struct arm_state *state,
			    bool is_thumb)
{
	static const u8 numbers[] = { ARM_THUMB_FP, ARM_FP };
	const bool prefers_r11 = !is_thumb;
	for (unsigned i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct arm_value then = search->frame_pointers[i ^ prefers_r11];
		struct arm_value now = state->registers[numbers[i ^ prefers_r11]];
		if (arm_value_is_relative(then, ARM_SP) && arm_value_is_relative(now, ARM_SP) &&
		    then.offset == now.offset)
			return numbers[i ^ prefers_r11];
	}
	return ARM_SP;
}

static bool describe(const struct arm_state *state, unsigned base, struct arm_layout *layout)
{
	*layout = (struct arm_layout){ .base = base, .size = -state->registers[base].offset };
	for (unsigned i = ARM_FIRST_SAVED; i < ARM_PC; i++) {
		layout->saved_at[i] = saved_at(state, i);
		if (!layout->saved_at[i] && !arm_value_is_initial(state->registers[i], i))
			layout->lost |= ARM_BIT(i);
	}
	layout->lost &= ~ARM_BIT(ARM_SP);
	return arm_value_is_relative(state->registers[base], ARM_SP) &&
	       !(layout->lost & ARM_BIT(ARM_LR));
}

struct attempt {
	const struct arm_code *code;
	u32 goal;
	enum arm_place place;
	bool has_symbol;
	bool has_passed_function; /* a nearer start has saved lr, and did not lead to the goal */
};

static bool has_arrived(const struct attempt *attempt, const struct arm_path *path,
			enum arm_stop stop)
{
	if (attempt->place == ARM_PLACE_AFTER_CALL)
		return stop == ARM_AFTER_CALL && path->address == attempt->goal;
	/* A leaf that follows a call which never returns would pass for the caller's code. */
	return stop == ARM_AT_GOAL &&
	       (attempt->has_symbol || attempt->place == ARM_PLACE_IN_FRAME || !path->calls ||
		path->has_freed);
}

static bool follow_from(struct attempt *attempt, u32 start, struct arm_layout *layout)
{
	AUTO_ARM_SEARCH struct arm_search search;
	arm_search_init(&search, attempt->code, start, 0);
	search.goal = attempt->place == ARM_PLACE_AFTER_CALL ? 0 : attempt->goal;
	/* An interpreter's handlers are reached by jumps to unknown places, and share one frame. */
	const bool may_be_handler =
		attempt->place != ARM_PLACE_ANY && !attempt->has_passed_function;
	struct arm_state reached;
	bool has_reached = false, has_jumped = false;
	for (enum arm_stop stop; (stop = arm_search_next(&search)) != ARM_NO_MORE_PATHS;) {
		const struct arm_path *path = &search.path;
		const bool has_saved_link = saved_at(&path->state, ARM_LR);
		attempt->has_passed_function |= has_saved_link;
		if (!has_reached && has_arrived(attempt, path, stop)) {
			reached = path->state;
			has_reached = true;
		} else if (!has_reached && !has_jumped && may_be_handler && stop == ARM_AT_EXIT &&
			   has_saved_link && search.last.base != ARM_LR &&
			   search.last.base != ARM_SP && path->address - start < FARTHEST_START) {
			reached = path->state;
			has_jumped = true;
		}
		if (stop == ARM_AFTER_CALL && has_saved_link)
			arm_search_pass_call(&search);
		/* What lies beyond may allocate on the stack, and loop back. */
		if (stop == ARM_AT_GOAL && has_reached) {
			search.goal = 0;
			vector_push(&search.pending, *path);
		}
	}
	return (has_reached || has_jumped) &&
	       describe(&reached, choose_base(&search, &reached, start & 1), layout);
}

static bool is_push(const struct arm_instruction *instruction)
{
	return instruction->operation == ARM_STORE && instruction->base == ARM_SP &&
	       (s32)instruction->writeback < 0 && instruction->condition == ARM_ALWAYS;
}

/* Arguments that came in registers and need addresses get their room before anything is saved. */
static bool makes_room_for_arguments(const struct arm_instruction *instruction)
{
	if (is_push(instruction))
		return instruction->list & ARM_BIT(3) && instruction->list <= ARGUMENT_REGISTERS;
	return instruction->operation == ARM_ADD && instruction->target == ARM_SP &&
	       instruction->base == ARM_SP && instruction->immediate >= -16U &&
	       instruction->condition == ARM_ALWAYS;
}

static u32 start_before_push(const struct arm_code *code, u32 push)
{
	u32 start = push;
	/* After data, nothing tells where an instruction begins. */
	struct arm_instruction before = arm_code_decode(code, push - 2, &(u8){ 0 });
	if (push & 1 && before.length == 2 && makes_room_for_arguments(&before) &&
	    arm_code_may_start_function(code, push - 2))
		start = push - 2;
	for (u32 count = 0, at = start; count < MOST_BEFORE_PUSH; count++) {
		at = arm_code_previous(code, at);
		struct arm_instruction instruction = arm_code_decode(code, at, &(u8){ 0 });
		if (makes_room_for_arguments(&instruction) && arm_code_may_start_function(code, at))
			start = at;
		else if (arm_writes(&instruction, ARM_SP) || instruction.operation == ARM_CALL ||
			 (arm_writes(&instruction, ARM_PC) && instruction.condition == ARM_ALWAYS))
			break;
		/* An APCS frame begins with `mov ip, sp`. */
		if (instruction.operation == ARM_ADD && instruction.base == ARM_SP &&
		    instruction.target == ARM_IP)
			start = at;
	}
	return start;
}

bool arm_layout_from_start(const struct arm_code *code, u32 address, enum arm_place place,
			   struct arm_layout *layout)
{
	u32 inside = (address & ~1U) - (place == ARM_PLACE_AFTER_CALL);
	u32 start = arm_image_function_start(code->image, inside);
	struct attempt attempt = { code, address, place, start != 0 };
	if (start)
		return follow_from(&attempt, start, layout);
	const u32 reach = MIN(address - code->start, FARTHEST_START);
	unsigned tried = 0;
	const u32 step = address & 1 ? 2 : 4;
	for (u32 at = address - step; address - at <= reach && tried < MOST_STARTS; at -= step) {
		struct arm_instruction instruction = arm_code_decode(code, at, &(u8){ 0 });
		if (!is_push(&instruction) || !(instruction.list & ~ARGUMENT_REGISTERS) ||
		    !arm_code_may_start_function(code, at))
			continue;
		tried++;
		/* Unless lr is saved, this may be the second push of a prologue. */
		if (follow_from(&attempt, start_before_push(code, at), layout) &&
		    (instruction.list & ARM_BIT(ARM_LR) || layout->saved_at[ARM_LR]))
			return true;
		attempt.has_passed_function |= instruction.list >> ARM_LR & 1;
	}
	return false;
}
