#include "analysis/time_ranges.h"

#include <ctype.h>

#include "base/text.h"

/* By digits, because a double cannot hold the nanoseconds of a long uptime. */
static bool parse_seconds(const char *text, const char *end, u64 *nanoseconds)
{
	if (text == end)
		return true;
	u64 seconds = 0;
	for (; text < end && isdigit((u8)*text); text++) {
		seconds = seconds * 10 + (*text - '0');
		if (seconds >= UINT64_MAX / NS_PER_SECOND)
			return false;
	}
	*nanoseconds = seconds * NS_PER_SECOND;
	if (text < end && *text == '.')
		text++;
	for (u64 unit = NS_PER_SECOND / 10; unit && text < end && isdigit((u8)*text); unit /= 10)
		*nanoseconds += unit * (*text++ - '0');
	return text == end;
}

static bool parse_absolute(const char *text, struct time_range *range)
{
	const char *comma = strchrnul(text, ',');
	range->last = UINT64_MAX;
	return parse_seconds(text, comma, &range->first) &&
	       (!*comma || parse_seconds(comma + 1, strchr(comma, '\0'), &range->last)) &&
	       range->first <= range->last;
}

static bool parse_share(const char **text, double *share)
{
	char *end;
	*share = strtod(*text, &end) / 100;
	if (end == *text || *end != '%')
		return false;
	*text = end + 1;
	return *share >= 0 && *share <= 1;
}

static bool parse_shares(const char *text, struct time_range *range)
{
	double share;
	if (!parse_share(&text, &share))
		return false;
	if (*text == '-') {
		text++;
		range->from_share = share;
		return parse_share(&text, &range->to_share) && !*text && share <= range->to_share;
	}
	u64 slice = 1;
	if (*text && (*text != '/' || !parse_unsigned(text + 1, &slice) || !slice))
		return false;
	range->from_share = share * (double)(slice - 1);
	range->to_share = share * (double)slice;
	return range->to_share <= 1 + 1e-9;
}

struct error *time_ranges_parse(struct time_ranges *times, const char *text)
{
	times->are_shares = strchr(text, '%');
	text_vector parts = { 0 };
	text_split(text, times->are_shares ? ',' : ' ', &parts);
	bool parsed = parts.count;
	vector_each(part, &parts) {
		struct time_range range = { 0 };
		parsed &= (times->are_shares ? parse_shares : parse_absolute)(*part, &range);
		vector_push(&times->ranges, range);
	}
	text_vector_deinit(&parts);
	if (parsed)
		return NULL;
	return error_hint(error_usage("--time: '%s' is not a span of time", text),
			  "give START,STOP in seconds as 'sear script' prints them, "
			  "or shares such as 0%%-10%% or 10%%/2");
}

void time_ranges_deinit(struct time_ranges *times)
{
	vector_deinit(&times->ranges);
}

void time_ranges_set_span(struct time_ranges *times, u64 first, u64 last)
{
	double span = (double)(last - first);
	vector_each(range, &times->ranges) {
		range->first = first + (u64)(range->from_share * span + 0.5);
		/* Neighbouring slices must not share a sample. */
		range->last = range->to_share >= 1 - 1e-9 ?
				      last :
				      first + (u64)(range->to_share * span + 0.5) - 1;
	}
}
