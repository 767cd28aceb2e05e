/* The languages in which a user's script may be written. */
#pragma once

#include "base/output.h"
#include "event/tracepoint.h"

enum language { LANGUAGE_PYTHON, LANGUAGE_PERL };

/* "python", "py", "perl" or "pl", in any case. */
bool language_from_name(const char *name, enum language *language);
/* `spec` is a path that ends in .py or .pl, or LANGUAGE:PATH. `path` then points into it. */
MUST_USE struct error *language_from_spec(const char *spec, enum language *language,
					  const char **path);
/* A tracepoint's handler: "sched__sched_switch" or "sched::sched_switch". To be freed. */
NEVER_NULL char *language_handler_name(enum language language, const struct event *event);
/* Whether the event has fields and a handler of its own. */
bool event_has_handler(const struct event *event);
/* Appends `name` with '_' for each character that an identifier cannot have. */
void output_identifier(struct output *out, const char *name, size_t length);
