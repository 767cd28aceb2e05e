/* From what the user typed to the instructions that it means. */
#pragma once

#include "probe/markers.h"
#include "probe/scopes.h"
#include "probe/spec.h"

#define DEFAULT_MOST_SITES 128

struct search_options {
	u64 most_sites; /* for one definition; 0 for the default */
	bool no_inlines;
	bool needs_variables; /* although the spec has no arguments */
	const char *source_folder; /* or NULL */
};

/* Its texts belong to the binary or the spec. */
struct site {
	struct code_point point;
	const char *name; /* of the function as the source has it, or of the marker */
	const struct code_symbol *symbol; /* that holds it, or NULL */
	struct marker marker; /* its name is NULL if this is none */
};

typedef VECTOR(struct site) site_list;

/* Finds at least one site or fails. No two have the same address. */
MUST_USE struct error *sites_find(struct binary *binary, const struct probe_spec *spec,
				  const struct search_options *options, site_list *sites);
/* Where the one function that the spec names is defined. */
MUST_USE struct error *sites_find_declaration(struct binary *binary, const struct probe_spec *spec,
					      struct declaration *declaration);
/* "main+12", to be freed. */
NEVER_NULL char *site_describe(struct binary *binary, const struct site *site);
