/* The chunks that carry a profile's tables. */
#pragma once

#include "format/sear/chunk.h"
#include "profile/copier.h"

/* The rows that the file had when the profile was last renewed. The profile's own follow them. */
struct id_bases {
	u32 strings, images, containers, threads, functions, frames, stacks;
};

static inline u32 id_in_file(u32 base, u32 id)
{
	return id ? base + id : 0;
}

/* How much of each table has been written. A zeroed one has written nothing. */
struct names_writer {
	struct id_bases bases;
	/* By the profile's id: the file's, for threads and processes from before the renewal. */
	struct id_map identities, processes;
	u32 last_function_name;
	bool has_series;
	size_t strings, facts, events, containers, threads, functions, frames, stacks, variables;
	VECTOR(struct profile_image) images; /* as written, since their later fields change */
	struct names_history history; /* indexed by the profile's ids */
};

void names_writer_deinit(struct names_writer *writer);
/* What is new in the profile, all of whose frames are named. */
void names_write(struct names_writer *writer, const struct profile *profile,
		 struct output columns[NAMES_COLUMN_COUNT]);
/* All of the old profile has been written, and all that is wanted of it has been copied. */
void names_writer_renew(struct names_writer *writer, const struct profile_copier *copier);

/* Rows that are always added keep their order, so the file's id is an offset from `base`. */
struct id_range {
	u32 base;
	u32 count; /* with row 0 */
};

/* From the file's ids to the profile's. */
struct names_reader {
	struct profile *profile;
	bool no_inline;
	bool is_first_input;
	u32_vector strings, events, images, containers, functions;
	struct id_range threads, frames, stacks;
	u64 last_function_name;
	/* In a later file of a series: its first rows, and the earlier rows by pid and tid. */
	bool continues_series;
	u64 continued_threads;
	struct id_map earlier_threads;
	struct names_history history;
};

void names_reader_init(struct names_reader *reader, struct profile *profile, bool no_inline);
void names_reader_deinit(struct names_reader *reader);
/* False if the columns contradict themselves; what was added until then is sound. */
bool names_read(struct names_reader *reader, struct cursor columns[NAMES_COLUMN_COUNT]);

/* These fail the cursor on an id that the file has not defined. */
static inline u32 mapped_id(const u32_vector *ids, u64 id, struct cursor *cursor)
{
	if (LIKELY(id < ids->count))
		return ids->items[id];
	cursor_fail(cursor);
	return 0;
}

static inline u32 ranged_id(struct id_range range, u64 id, struct cursor *cursor)
{
	if (UNLIKELY(id >= range.count))
		cursor_fail(cursor);
	return id && id < range.count ? range.base + id : 0;
}

static inline bool any_failed(const struct cursor *columns, size_t count)
{
	bool failed = false;
	for (size_t i = 0; i < count; i++)
		failed |= columns[i].failed;
	return failed;
}
