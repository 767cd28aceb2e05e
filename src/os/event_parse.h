/* The one parser of event lists, in perf's syntax. */
#pragma once

#include "base/error.h"
#include "event/event.h"

/*
 * Appends the events that one -e names. It sets what the text says (type, config, modifiers,
 * terms, a tracepoint's format) and leaves how to sample or count to the caller.
 * The text may end in " if FILTER".
 */
MUST_USE struct error *events_parse(const char *text, event_list *events);
/* The same for each -e in turn. */
MUST_USE struct error *events_parse_all(const text_vector *texts, event_list *events);
/* What --filter does: adds a condition to the last of the texts. */
MUST_USE struct error *events_add_filter(text_vector *texts, const char *filter);
/* What --all-user and --all-kernel do: :u or :k for each event that has neither. */
MUST_USE struct error *events_keep_level(event_list *events, bool only_user, bool only_kernel);

/* "any_call,u", as -j takes it, as PERF_SAMPLE_BRANCH_ bits. */
MUST_USE struct error *branch_filter_parse(const char *text, u64 *bits);
