/* What the files of the event parser share. Everyone else uses os/event_parse.h. */
#pragma once

#include "os/pmu.h"

struct event_parser {
	const char *text; /* all of it, for the caret */
	const char *at;
	event_list *events;
	pmu_list pmus;
	bool has_read_pmus;
};

/* NAME or NAME=VALUE, between slashes. */
struct term {
	char *name;
	char *value; /* or NULL */
	const char *place; /* in the parser's text */
};

typedef VECTOR(struct term) term_list;

/* event_parse.c */
const pmu_list *parser_pmus(struct event_parser *parser);
/* Adds the text, with a caret under `place`, as the error's hint. NULL passes through. */
struct error *parser_point(const struct event_parser *parser, const char *place,
			   struct error *error);

/* event_lookup.c: each appends the events that a name stands for. */
/* A generic or raw event, or the alias of a PMU. */
MUST_USE struct error *lookup_plain_name(struct event_parser *parser, const char *name,
					 const char *place, bool *found);
/* PMU/TERMS/, with the terms applied. */
MUST_USE struct error *lookup_pmu(struct event_parser *parser, const char *name,
				  const term_list *terms, bool *found);
MUST_USE struct error *lookup_tracepoints(struct event_parser *parser, const char *pattern,
					  bool *found);
MUST_USE struct error *lookup_vendor_name(struct event_parser *parser, const char *name,
					  const char *place, bool *found);
/* With the nearest names. */
NEVER_NULL struct error *unknown_name(struct event_parser *parser, const char *kind,
				      const char *name, const char *place);
/* Adds "did you mean" with up to three of the candidates, if any is near. */
NEVER_NULL struct error *hint_nearest(struct error *error, const char *typed,
				      const text_vector *candidates);

/* event_terms.c */
/* From the opening slash to past the closing one. */
MUST_USE struct error *terms_read(struct event_parser *parser, term_list *terms);
void terms_deinit(term_list *terms);
/* `pmu` may be NULL, and then only the terms that every event has are known. */
MUST_USE struct error *terms_apply(const struct event_parser *parser, const term_list *terms,
				   const struct pmu *pmu, struct event *event);

/* event_modifiers.c */
bool are_modifiers(const char *letters, size_t length);
/* Reads the letters at the parser's place, and applies them to the events from `first` on. */
MUST_USE struct error *modifiers_read(struct event_parser *parser, size_t first);

/* event_filter.c: the rest of the text is a filter for the events from `first` on. */
MUST_USE struct error *filter_read(struct event_parser *parser, size_t first);
