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
static unsigned choose_base(const struct arm_search *search, const struct arm_state *state)
{
	static const u8 numbers[] = { ARM_THUMB_FP, ARM_FP };
	const bool prefers_r11 = !(search->goal & 1);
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

static bool follow_from(const struct arm_code *code, u32 start, bool is_certain, u32 address,
			bool is_exact, struct arm_layout *layout)
{
	AUTO_ARM_SEARCH struct arm_search search;
	arm_search_init(&search, code, start, 0);
	search.goal = address;
	struct arm_state reached;
	bool has_reached = false;
	for (enum arm_stop stop; (stop = arm_search_next(&search)) != ARM_NO_MORE_PATHS;) {
		const struct arm_path *path = &search.path;
		/* A leaf that follows a call which never returns would pass for the caller's code.
		 */
		bool is_same_function = is_certain || !is_exact || !path->calls || path->has_freed;
		if (!has_reached && path->address == address && is_same_function &&
		    stop == (is_exact ? ARM_AT_GOAL : ARM_AFTER_CALL)) {
			reached = path->state;
			has_reached = true;
		}
		if (stop == ARM_AFTER_CALL && saved_at(&path->state, ARM_LR))
			arm_search_pass_call(&search);
		/* What lies beyond may allocate on the stack, and loop back. */
		if (stop == ARM_AT_GOAL && has_reached) {
			search.goal = 0;
			vector_push(&search.pending, *path);
		}
	}
	search.goal = address;
	return has_reached && describe(&reached, choose_base(&search, &reached), layout);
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
	for (u32 count = 0, at = push; count < MOST_BEFORE_PUSH; count++) {
		at = arm_code_previous(code, at);
		struct arm_instruction instruction = arm_code_decode(code, at, &(u8){ 0 });
		if (makes_room_for_arguments(&instruction))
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

bool arm_layout_from_start(const struct arm_code *code, u32 address, bool is_exact,
			   struct arm_layout *layout)
{
	u32 start = arm_image_function_start(code->image, (address & ~1U) - !is_exact);
	if (start && follow_from(code, start, true, address, is_exact, layout))
		return true;
	const u32 reach = start ? address - start : MIN(address - code->start, FARTHEST_START);
	unsigned tried = 0;
	for (u32 at = address; address - at <= reach && tried < MOST_STARTS;
	     at = arm_code_previous(code, at)) {
		struct arm_instruction instruction = arm_code_decode(code, at, &(u8){ 0 });
		if (!is_push(&instruction) || !(instruction.list & ~ARGUMENT_REGISTERS))
			continue;
		tried++;
		/* Unless lr is saved, this may be the second push of a prologue. */
		if (follow_from(code, start_before_push(code, at), false, address, is_exact,
				layout) &&
		    (instruction.list & ARM_BIT(ARM_LR) || layout->saved_at[ARM_LR]))
			return true;
	}
	return false;
}
