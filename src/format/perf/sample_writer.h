/* Turns a profile's samples and task events into the records of a perf.data. */
#pragma once

#include "format/perf/stand_ins.h"
#include "profile/addresses.h"

/* Set `events`, `out` and `stand_ins`; zero the rest. */
struct sample_writer {
	const event_list *events; /* the profile's, with the attrs of sample_writer_attr() */
	struct output *out; /* in memory */
	struct stand_ins stand_ins;

	struct address_book book;
	struct id_map named_row; /* by tid: the row whose name the reader has been given */
	struct id_map mapped; /* by row and stand-in */
	u64_vector chain;
};

/* The attr that says how this event's samples will be laid out. */
struct perf_event_attr sample_writer_attr(const struct profile *profile, u32 event);
/* Its frames are named. */
void sample_writer_add(struct sample_writer *writer, const struct profile *profile,
		       const struct sample *sample);
void sample_writer_add_task(struct sample_writer *writer, const struct profile *profile,
			    const struct task_event *event);
void sample_writer_deinit(struct sample_writer *writer);
