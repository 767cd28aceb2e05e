#include "view/number_text.h"

#include <math.h>

static int count_digits(u64 value)
{
	int digits = 1;
	for (; value >= 10; value /= 10)
		digits++;
	return digits;
}

void output_signed(struct output *out, s64 value, int width)
{
	u64 magnitude = value < 0 ? -(u64)value : (u64)value;
	int length = count_digits(magnitude) + (value < 0);
	output_repeat(out, ' ', width - length);
	if (value < 0)
		output_char(out, '-');
	output_decimal(out, magnitude, 0);
	output_repeat(out, ' ', -width - length);
}

void output_zero_padded(struct output *out, u64 value, int digits)
{
	digits = MAX(digits, count_digits(value));
	char *text = output_reserve(out, digits);
	out->size += digits;
	for (; digits--; value /= 10)
		text[digits] = (char)('0' + value % 10);
}

void output_seconds(struct output *out, u64 nanoseconds, int width, bool in_nanoseconds)
{
	output_decimal(out, nanoseconds / NS_PER_SECOND, width);
	output_char(out, '.');
	u64 fraction = nanoseconds % NS_PER_SECOND;
	if (in_nanoseconds)
		output_zero_padded(out, fraction, 9);
	else
		output_zero_padded(out, fraction / NS_PER_US, 6);
}

void output_hundredths(struct output *out, double value, int width)
{
	double scaled = value * 100;
	u64 hundredths = scaled >= 0 && scaled < 1e9 ? (u64)(scaled + 0.5) : 0;
	/* Near a tie the product's own rounding could decide, so printf does. */
	if (!(fabs(scaled - (double)hundredths) < 0.4999)) {
		output_format(out, "%*.2f", width, value);
		return;
	}
	output_decimal(out, hundredths / 100, width - 3);
	output_char(out, '.');
	output_zero_padded(out, hundredths % 100, 2);
}
