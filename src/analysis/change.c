#include "analysis/change.h"

#include <math.h>

/* The chance of any false finding in one comparison of two recordings. */
#define FALSE_FINDING_RATE 0.01
/* Runs differ a little for reasons other than sampling, which a long recording would detect. */
#define MIN_ODDS_RATIO 1.1
/* Small functions differ most, with the state of caches and the layout of memory. */
#define SMALL_DELTA 1.0
#define MIN_ODDS_RATIO_IF_SMALL 1.5

struct sampling sampling_of(const struct tally *tally, u32 event, struct amount total)
{
	double squares = 0, seen = (double)tally_total(tally, event).weight;
	vector_each(row, &tally->rows)
		if (row_context(tally, row)->event == event)
			squares += row->weight_squares;
	return (struct sampling){ (double)total.weight,
				  squares > 0 ? (double)total.weight * seen / squares : 0 };
}

/*
 * The pooled test of two proportions is too bold when the smaller recording has the few samples,
 * and the arcsine test when either has none, so the more cautious of the two counts.
 */
static double deviations(double share_a, double samples_a, double share_b, double samples_b)
{
	double pooled = (share_a * samples_a + share_b * samples_b) / (samples_a + samples_b);
	double spread = sqrt(1 / samples_a + 1 / samples_b);
	if (pooled <= 0 || pooled >= 1)
		return 0;
	return fmin(fabs(share_a - share_b) / sqrt(pooled * (1 - pooled)),
		    2 * fabs(asin(sqrt(share_a)) - asin(sqrt(share_b)))) /
	       spread;
}

static double weight_deviations(struct sampling before, double weight_before, struct sampling after,
				double weight_after)
{
	double variance = weight_before * before.weight / before.effective_samples +
			  weight_after * after.weight / after.effective_samples;
	return variance > 0 ? fabs(weight_after - weight_before) / sqrt(variance) : 0;
}

static double chance_of(double deviations)
{
	return erfc(deviations / M_SQRT2);
}

/* When one function grows, the share of every other falls although it did the same work. */
static bool only_the_rest_changed(struct sampling before, double weight_before,
				  struct sampling after, double weight_after, double max_chance)
{
	double own = weight_deviations(before, weight_before, after, weight_after);
	double rest = weight_deviations(before, before.weight - weight_before, after,
					after.weight - weight_after);
	bool is_steady = chance_of(own) > max_chance ||
			 fmax(weight_before, weight_after) <
				 MIN_ODDS_RATIO * fmin(weight_before, weight_after);
	return is_steady && rest > own;
}

struct change change_test(struct sampling before, u64 weight_before, struct sampling after,
			  u64 weight_after, size_t tests)
{
	double old = before.weight > 0 ? fmin(1, (double)weight_before / before.weight) : 0;
	double new = after.weight > 0 ? fmin(1, (double)weight_after / after.weight) : 0;
	struct change change = { .delta = 100 * (new - old), .p_value = 1 };
	if (before.effective_samples <= 0 || after.effective_samples <= 0)
		return change;
	change.p_value =
		chance_of(deviations(old, before.effective_samples, new, after.effective_samples));
	double max_chance = FALSE_FINDING_RATE / (double)MAX(tests, 1);
	double odds_up = new *(1 - old), odds_down = old *(1 - new);
	double min_ratio =
		fabs(change.delta) < SMALL_DELTA ? MIN_ODDS_RATIO_IF_SMALL : MIN_ODDS_RATIO;
	if (change.p_value > max_chance ||
	    fmax(odds_up, odds_down) < min_ratio * fmin(odds_up, odds_down) ||
	    only_the_rest_changed(before, (double)weight_before, after, (double)weight_after,
				  max_chance))
		return change;
	if (new > old)
		change.finding = weight_before ? FINDING_MORE : FINDING_NEW;
	else
		change.finding = weight_after ? FINDING_LESS : FINDING_GONE;
	return change;
}
