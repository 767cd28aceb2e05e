/* Small questions about strings, and the numbers that people type. */
#pragma once

#include "base/vector.h"

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix);
/* What follows the last '/'. */
const char *path_base(const char *path);
/* Appends a copy of each part that is not empty. */
void text_split(const char *text, char separator, text_vector *parts);

/* Each of these takes the whole text or fails. */
bool parse_unsigned(const char *text, u64 *value); /* decimal, or hex after 0x */
bool parse_real(const char *text, double *value); /* finite */
bool parse_size(const char *text, u64 *bytes); /* with B, K, M or G */
/* With ns, us, ms, s, m, h or d; a bare number counts in `unit` nanoseconds. */
bool parse_duration(const char *text, u64 unit, u64 *nanoseconds);
/* "0,2-4", appended without repeats. */
bool parse_number_list(const char *text, int_vector *numbers);

/* Finds the candidate that a mistyped word most likely meant. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL while nothing is near enough */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
/* Insertions, deletions, changes and swaps of neighbours. Looks at 64 bytes of each at most. */
size_t edit_distance(const char *a, const char *b);
