/* sear's own recording. docs/file-format.md has the layout. */
#pragma once

#include "base/stream.h"
#include "profile/sink.h"

/* Needs the first 8 bytes. */
bool sear_file_recognise(struct bytes start);

/* Adds the file to the profile, which need not be empty. Damage ends it early, with a warning. */
MUST_USE struct error *sear_file_read(struct stream *stream, const struct naming_options *naming,
				      struct profile *profile, struct sink *sink);

struct sear_writer;

/* `fd` stays the caller's. The writer is the sink of one profile from its start. It follows
 * renewals. */
struct sear_writer *sear_writer_create(int fd, const char *name);
struct sink *sear_writer_sink(struct sear_writer *writer);
/* Writes what is left, and the index. */
MUST_USE struct error *sear_writer_finish(struct sear_writer *writer,
					  const struct profile *profile);
u64 sear_writer_size(const struct sear_writer *writer);
void sear_writer_destroy(struct sear_writer *writer);
