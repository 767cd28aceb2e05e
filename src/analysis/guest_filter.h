/* A sink that passes on the samples of the host, of its guests, or both, and names a guest's code.
 */
#pragma once

#include "object/kallsyms.h"
#include "profile/sink.h"

/* Zeroed, it means guests alone. */
struct guest_options {
	bool wants_host, wants_guest;
	const char *kallsyms;
};

static inline bool guest_options_want_guest(const struct guest_options *options)
{
	return options->wants_guest || !options->wants_host;
}

struct guest_filter {
	struct sink sink; /* read into this */
	struct sink *next;
	const struct guest_options *options;
	u64 guest_samples;

	struct kallsyms symbols;
	size_t frames_seen;
	VECTOR(struct sample) batch;
};

/* `options` and `next` outlive the filter. Deinit it after an error too. */
MUST_USE struct error *guest_filter_init(struct guest_filter *filter,
					 const struct guest_options *options, struct sink *next);
void guest_filter_deinit(struct guest_filter *filter);
