/* The registers and the stack of 32-bit ARM code, in terms of the registers at an earlier time. */
#pragma once

#include "unwind/arm_code.h"

#define ARM_FIRST_SAVED 4 /* a function leaves r4 to r11 as it found them */
#define ARM_CALL_CLOBBERS (0xfU | ARM_BIT(ARM_IP) | ARM_BIT(ARM_LR))
#define ARM_MOST_SLOTS 28

enum arm_value_kind {
	VALUE_UNKNOWN,
	VALUE_RELATIVE, /* what register `base` held, plus `offset` */
	VALUE_LOADED, /* what the memory at such an address held */
	VALUE_CONSTANT,
	VALUE_STEP, /* `offset` plus some multiple of 1 << `base`, as in a jump into an unrolled
		       loop */
	VALUE_CASE, /* an entry of the state's jump table, plus `offset` */
};

struct arm_value {
	u8 kind, base;
	u32 offset;
};

struct arm_state {
	struct arm_value registers[ARM_PC + 1];
	/* What has been stored on the stack since. */
	struct arm_slot {
		struct arm_value address, value;
	} slots[ARM_MOST_SLOTS];
	u32 slot_count;
	bool has_stored; /* anything, with or without a slot */
	u32 jump_table, case_count;
	/* The last comparison with a constant, which bounds a jump table; a limit of 0 is none. */
	u32 compared, limit;
};

/* A function's frame at one address, as a table or its prologue gives it. */
struct arm_layout {
	u8 base; /* this register plus `size` is the caller's sp */
	u32 size;
	s32 saved_at[ARM_PC]; /* from the caller's sp; 0 if not saved */
	u16 lost; /* registers that were changed without being saved */
};

static inline struct arm_value arm_value_plus(struct arm_value value, u32 distance)
{
	if (distance && (value.kind == VALUE_LOADED || value.kind == VALUE_UNKNOWN))
		return (struct arm_value){ VALUE_UNKNOWN };
	return (struct arm_value){ value.kind, value.base, value.offset + distance };
}

static inline bool arm_value_is_relative(struct arm_value value, unsigned base)
{
	return value.kind == VALUE_RELATIVE && value.base == base;
}

static inline bool arm_value_is_initial(struct arm_value value, unsigned number)
{
	return arm_value_is_relative(value, number) && !value.offset;
}

/* Every register holds its own first value. */
void arm_state_init(struct arm_state *state);
struct arm_value arm_state_load(const struct arm_state *state, struct arm_value address);
/* How many entries a jump table with this index is known to have. */
u32 arm_state_case_count(const struct arm_state *state, unsigned index);
void arm_state_forget(struct arm_state *state, u32 registers);
/* Whatever the condition. Afterwards the pc means something only if the instruction writes it. */
void arm_state_execute(struct arm_state *state, const struct arm_code *code, u32 address,
		       const struct arm_instruction *instruction);
/* Takes the frame down, and puts the return address into the pc. */
void arm_state_leave(struct arm_state *state, const struct arm_layout *layout);
