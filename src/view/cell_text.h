/* The cells of a table, as text and as JSON. */
#pragma once

#include "analysis/listing.h"
#include "base/output.h"

/* Returns its width in characters. */
size_t cell_write(struct output *out, enum cell_shape shape, const struct cell *cell,
		  bool in_nanoseconds);
/* The same between separators: the separator becomes '.', and it cannot pass for a formula. */
void cell_write_separated(struct output *out, enum cell_shape shape, const struct cell *cell,
			  bool in_nanoseconds, const char *separator);
/* The widest of a key's cells and its title. */
size_t cell_column_width(const struct listing *listing, u32 key, bool in_nanoseconds);
/* One or more members of an object, each followed by a comma. */
void cell_write_json(struct output *out, const struct sort_key *key, const struct cell *cell);
