/* The arguments of a print format, compiled. Their arithmetic is libtraceevent's: unsigned, 64-bit.
 */
#pragma once

#include "base/arena.h"
#include "event/tracepoint.h"

struct tep_print_arg;
struct term;

struct term_compiler {
	const struct tracepoint *tracepoint;
	struct arena arena; /* holds the terms */
};

/* Both give NULL for an argument that is left to the library. */
const struct term *term_compile_number(struct term_compiler *compiler,
				       const struct tep_print_arg *argument);
const struct term *term_compile_text(struct term_compiler *compiler,
				     const struct tep_print_arg *argument);

/* Every field lies within `raw`. */
u64 term_number(const struct term *term, struct bytes raw);
/* False for a text that is not plain, terminated ASCII. */
bool term_write_text(const struct term *term, struct bytes raw, struct output *output);

static inline bool is_plain_character(char character)
{
	return character >= ' ' && character <= '~';
}

bool is_plain_text(const char *text);
