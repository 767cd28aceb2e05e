/* A sink that passes only the chosen samples on to another. Task events all pass. */
#pragma once

#include "analysis/amount.h"
#include "analysis/time_ranges.h"
#include "profile/sink.h"

/* An empty list or NULL lets everything through. */
struct filter_options {
	text_vector comms;
	text_vector containers; /* names, or beginnings of ids */
	int_vector pids, tids, cpus;
	text_vector dsos; /* of the sampled frame: shown names or whole paths */
	text_vector symbols; /* of the sampled frame, inlined or not */
	const char *symbol_part; /* text that the sampled function's name holds */
	bool only_named;
	const char *time;
	const char *event; /* with or without its modifiers */
};

typedef VECTOR(u8) answer_vector;

struct filter {
	struct sink sink; /* read into this */
	struct sink *next;
	const struct filter_options *options;
	struct time_ranges times;
	/* By event: what the thread and frame filters held back. perf counts it in its 100%. */
	VECTOR(struct amount) hidden;
	VECTOR(struct amount) hidden_branches; /* the branch records of those samples */
	u64 passed; /* samples */

	answer_vector events, threads, frames;
	VECTOR(struct sample) batch;
};

/* `options` and `next` outlive the filter. Deinit it after an error too. */
MUST_USE struct error *filter_init(struct filter *filter, const struct filter_options *options,
				   struct sink *next);
void filter_deinit(struct filter *filter);
/* After the reading: an error if options->event names none of the profile's events. */
MUST_USE struct error *filter_check_event(const struct filter *filter,
					  const struct profile *profile);

/* Whether the options look at the sampled code: dsos, symbols, symbol_part or only_named. */
bool filter_tests_code(const struct filter_options *options);
/* Its name, ids and container. */
bool filter_thread_passes(const struct filter_options *options, const struct profile *profile,
			  u32 thread);
bool filter_function_passes(const struct filter_options *options, const struct profile *profile,
			    u32 function);
