/* DWARF call frame information (DWARF 5, section 6.4): from an entry to a row, and through it. */
#pragma once

#include "object/frame_table.h"
#include "unwind/walk.h"

enum cfi_how {
	CFI_SAME = 0,
	CFI_UNDEFINED,
	CFI_AT_OFFSET, /* saved at CFA + number */
	CFI_IS_OFFSET,
	CFI_IN_REGISTER,
	CFI_AT_EXPRESSION,
	CFI_IS_EXPRESSION,
};

struct cfi_register {
	u8 how;
	s32 number; /* an offset, a register, or the expression's size */
	const u8 *expression;
};

struct cfi_row {
	u32 cfa_register;
	s64 cfa_offset;
	struct bytes cfa_expression; /* used instead if it is not empty */
	struct cfi_register registers[ARCH_MOST_REGISTERS];
};

/* False if the instructions are damaged. Only the arch's own registers are filled in. */
bool cfi_find_row(const struct frame_table *table, const struct frame_entry *entry, u64 address,
		  const struct arch *arch, struct cfi_row *row);

/* `*lacks_register` is set if it failed for want of a register that the walk has not kept. */
enum step cfi_step(const struct frame_entry *entry, const struct cfi_row *row, struct walk *walk,
		   bool *lacks_register);

/* `cfa`, unless NULL, starts on the expression's stack. */
bool cfi_evaluate(struct bytes expression, const u64 *cfa, struct walk *walk, bool *lacks_register,
		  u64 *result);
