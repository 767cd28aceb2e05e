/* Numbers that views print by the thousand, without the cost of printf. */
#pragma once

#include "base/output.h"

/* Right-aligned in `width` columns; left-aligned if `width` is negative. */
void output_signed(struct output *out, s64 value, int width);
void output_zero_padded(struct output *out, u64 value, int digits);
/* The whole seconds take at least `width` columns; then come 6 decimals, or 9. */
void output_seconds(struct output *out, u64 nanoseconds, int width, bool in_nanoseconds);
/* What "%*.2f" gives, for a percentage. */
void output_hundredths(struct output *out, double value, int width);
