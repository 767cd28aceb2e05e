/* A perf.data as a source of decoded records in order of time. */
#pragma once

#include "event/source.h"
#include "format/perf/file.h"
#include "format/perf/plain_samples.h"

/*
 * The file outlives the source. The records that perf adds to the kernel's come as RECORD_OTHER,
 * as soon as they are read. A sample with read values comes once for each counter that moved,
 * each time with the same `raw`.
 */
NEVER_NULL struct source *perf_source_create(struct perf_file *file);
/*
 * Takes the next records for as long as they are plain samples, and returns how many; after 0, ask
 * `next`. They last until `next` is called.
 */
size_t perf_source_take_plain(struct source *source, struct plain_sample *samples, size_t room);
/* Each stored sample then comes once, whatever its read values. */
void perf_source_keep_samples_whole(struct source *source);
