/* Writes a profile as a perf.data with unwound call chains, for perf, samply and their kin. */
#pragma once

#include "base/output.h"
#include "event/source.h"
#include "profile/sink.h"

struct perf_writer;

/*
 * `out` stays the caller's, and nothing has been written to it. `path` is the name that the file
 * will have, or NULL. A file also gets a whole .sear recording, which a pipe has no place for.
 */
MUST_USE struct error *perf_writer_create(struct output *out, const char *path, bool is_pipe,
					  struct perf_writer **writer);
struct sink *perf_writer_sink(struct perf_writer *writer);
/*
 * Before the pipeline starts: writes the source's own records, with their copies of the stack,
 * instead of the sink's. Use the result in the source's place; it lasts as long as the writer.
 */
struct source *perf_writer_keep_stacks(struct perf_writer *writer, struct source *source);
MUST_USE struct error *perf_writer_finish(struct perf_writer *writer,
					  const struct profile *profile);
void perf_writer_destroy(struct perf_writer *writer);
