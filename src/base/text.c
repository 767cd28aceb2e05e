#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

#define LONGEST_COMPARED 64
#define LONGEST_RANGE 8192

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);
	size_t suffix_length = strlen(suffix);
	return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

void text_split(const char *text, char separator, text_vector *parts)
{
	while (*text) {
		const char *end = strchrnul(text, separator);
		if (end > text)
			vector_push(parts, text_copy_sized(text, end - text));
		text = *end ? end + 1 : end;
	}
}

bool parse_unsigned(const char *text, u64 *value)
{
	char *end;
	errno = 0;
	*value = strtoull(text, &end, text_starts_with(text, "0x") ? 16 : 10);
	return isdigit((u8)*text) && !errno && !*end;
}

bool parse_real(const char *text, double *value)
{
	char *end;
	*value = strtod(text, &end);
	return end != text && !*end && isfinite(*value);
}

struct unit {
	const char *suffix;
	u64 factor;
};

static bool parse_with_unit(const char *text, const struct unit *units, size_t count, u64 *value)
{
	char *suffix;
	double number = strtod(text, &suffix);
	if (!isdigit((u8)*text) && !(*text == '.' && suffix != text))
		return false;
	for (size_t i = 0; i < count; i++) {
		double scaled = number * (double)units[i].factor;
		if (strcasecmp(suffix, units[i].suffix) == 0 && scaled < 0x1p63) {
			*value = (u64)llround(scaled);
			return true;
		}
	}
	return false;
}

bool parse_size(const char *text, u64 *bytes)
{
	static const struct unit units[] = {
		{ "", 1 },    { "B", 1 },    { "K", KIB },	 { "KB", KIB },
		{ "M", MIB }, { "MB", MIB }, { "G", MIB * KIB }, { "GB", MIB * KIB },
	};
	return parse_with_unit(text, units, ARRAY_SIZE(units), bytes);
}

bool parse_duration(const char *text, u64 unit, u64 *nanoseconds)
{
	const struct unit units[] = {
		{ "", unit },
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_SECOND },
		{ "m", 60 * NS_PER_SECOND },
		{ "h", 3600 * NS_PER_SECOND },
		{ "d", 86400 * NS_PER_SECOND },
	};
	return parse_with_unit(text, units, ARRAY_SIZE(units), nanoseconds);
}

static bool take_number(const char **text, long *number)
{
	if (!isdigit((u8) * *text))
		return false;
	char *end;
	errno = 0;
	*number = strtol(*text, &end, 10);
	*text = end;
	return !errno && *number < INT32_MAX;
}

bool parse_number_list(const char *text, int_vector *numbers)
{
	for (;;) {
		long first;
		if (!take_number(&text, &first))
			return false;
		long last = first;
		if (*text == '-') {
			text++;
			if (!take_number(&text, &last) || last < first ||
			    last - first > LONGEST_RANGE)
				return false;
		}
		for (long number = first; number <= last; number++)
			if (!int_vector_contains(numbers, (int)number))
				vector_push(numbers, (int)number);
		if (*text != ',')
			return !*text;
		text++;
	}
}

size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strnlen(a, LONGEST_COMPARED);
	size_t columns = strnlen(b, LONGEST_COMPARED);
	u8 cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = { 0 };
	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			best = MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[rows][columns];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	size_t length = strlen(suggestion->typed);
	size_t distance = edit_distance(suggestion->typed, candidate);
	if (length >= 3 && text_starts_with(candidate, suggestion->typed))
		distance = MIN(distance, 2);
	if (distance <= 1 + length / 3 && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}
