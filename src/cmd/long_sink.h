/*
 * Stands before a recording's writer, so that it can run for days. It has the profile renewed when
 * the tables have grown or the file is to end. Between two samples the writer then either goes on,
 * or makes way for another, which is first told what is alive and mapped.
 */
#pragma once

#include "cmd/recording_writer.h"
#include "profile/living_tasks.h"

struct long_sink {
	struct sink sink;
	struct recording_writer *writer;
	/* Both are NULL if there is only ever one file. The second starts the writer anew. */
	bool (*is_file_over)(struct long_sink *sink);
	struct error *(*change_file)(struct long_sink *sink, const struct profile *old);

	bool has_news; /* the file holds more than it began with */
	struct living_tasks living;
	u64 last_time;
	size_t carried_bytes, carried_threads; /* what the last renewal left in the tables */
	bool is_renewing, was_renewed;
};

/* Set `writer` and the callbacks first, and zero the rest. */
void long_sink_init(struct long_sink *sink);
void long_sink_deinit(struct long_sink *sink);
