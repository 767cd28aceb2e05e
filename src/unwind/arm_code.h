/* Questions about the bytes of 32-bit ARM code, in which instructions and data are mixed. */
#pragma once

#include "arch/arm_decode.h"
#include "object/arm_image.h"

/* One segment. Bit 0 of the address of an instruction means Thumb, here and in every arm_ file. */
struct arm_code {
	struct image *image;
	const struct elf_file *file;
	struct bytes bytes;
	u32 start;
};

/* The segment that holds this address; without bytes if none does. */
struct arm_code arm_code_around(struct image *image, u32 address);

static inline struct cursor arm_code_cursor(const struct arm_code *code, u32 address)
{
	return cursor_at(code->bytes, address - code->start);
}

struct arm_instruction arm_code_decode(const struct arm_code *code, u32 address, u8 *it_state);
/* The address of the instruction before this one. */
u32 arm_code_previous(const struct arm_code *code, u32 address);
bool arm_code_follows_call(const struct arm_code *code, u32 address);
/* False for data that the code loads, and for the second half of an instruction. */
bool arm_code_may_start_function(const struct arm_code *code, u32 address);
/* Whether there is nothing but padding between this address and data that the code loads. */
bool arm_code_runs_into_data(const struct arm_code *code, u32 address);
/* Adds the Thumb bit, which a sample's pc lacks. False if nothing tells it. */
bool arm_code_find_mode(const struct arm_code *code, u32 *address);
/*
 * The state of the IT block at an interrupted instruction. False if that is in the middle of a
 * conditional epilogue: the frame's size then depends on the flags, which no sample has.
 */
bool arm_code_enter(const struct arm_code *code, u32 address, u8 *it_state);
