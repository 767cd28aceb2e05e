/* The writer of one file of a recording, as a .sear or as a perf.data. */
#pragma once

#include "base/output.h"
#include "profile/sink.h"

/* Zeroed, it can be deinitialised. It must not move. */
struct recording_writer {
	/* One of the two. */
	struct sear_writer *sear;
	struct perf_writer *perf;
	struct output perf_output;
};

/* In both, `fd` and `name` stay the caller's. */
void recording_writer_init_sear(struct recording_writer *writer, int fd, const char *name);
/* `path` and `is_pipe` are as for perf_writer_create(). */
MUST_USE struct error *recording_writer_init_perf(struct recording_writer *writer, int fd,
						  const char *name, const char *path, bool is_pipe);
void recording_writer_deinit(struct recording_writer *writer);
struct sink *recording_writer_sink(struct recording_writer *writer);
MUST_USE struct error *recording_writer_finish(struct recording_writer *writer,
					       const struct profile *profile);
u64 recording_writer_size(const struct recording_writer *writer);
