/*
 * The container of a perf.data that is being written. A pipe has its description first, as
 * records. A file has its attrs first, so that it can be read if it is never finished, and the
 * rest last:
 *
 *   header | ids, attrs | records | table of features | features | attrs, if more came | .sear
 */
#pragma once

#include "base/output.h"
#include "format/perf/header.h"

/* perf 6.1 refuses a larger one. */
#define WRITTEN_ATTR_SIZE 128

/* Set the first three; zero the rest. */
struct perf_output {
	struct output *out; /* the records go here; a file's descriptor is at its start */
	const struct perf_header *header;
	bool is_pipe;

	struct perf_file_header layout;
	size_t attrs_written, build_ids_written;
};

/* Whether the file mode can be written to it. */
bool perf_output_can_seek(int fd);
/* Fills `attrs` and `features` from the events and facts. */
void perf_header_describe(struct perf_header *header);

/* Before the first record, and again after events or build ids were added to the header. */
void perf_output_update(struct perf_output *output);
/* No later record is older than those before the round that came before. */
void perf_output_end_round(struct perf_output *output);
MUST_USE struct error *perf_output_finish(struct perf_output *output);
