/* The one parser of event lists, in perf's syntax. */
#pragma once

#include "base/error.h"
#include "event/event.h"

/*
 * Appends the events that one -e names. It sets what the text says (type, config, modifiers,
 * terms, a tracepoint's format) and leaves how to sample or count to the caller.
 */
MUST_USE struct error *events_parse(const char *text, event_list *events);
