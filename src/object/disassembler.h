/* A body's instructions, one after another. Capstone is loaded when their text is first needed. */
#pragma once

#include "base/error.h"
#include "object/body.h"

enum flow { FLOW_ONWARD, FLOW_JUMP, FLOW_CALL, FLOW_RETURN };

struct instruction {
	u32 offset, size;
	enum flow flow;
	u64 target; /* of a direct jump or call; else 0 */
	u64 operand; /* an address that it refers to from the pc, or 0 */
	/* Both last for the call. The operands of a direct jump or call end in its target. */
	const char *mnemonic, *operands;
};

enum syntax {
	SYNTAX_ATT,
	SYNTAX_INTEL,
	SYNTAX_NONE, /* no text, and perhaps no returns: fast on x86-64 */
};

/* Covers every byte: what cannot be decoded comes as data. */
MUST_USE struct error *disassemble(const struct body *body, enum syntax syntax,
				   void (*take)(void *context, const struct instruction *),
				   void *context);
