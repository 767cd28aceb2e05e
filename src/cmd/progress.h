/*
 * A line on the terminal that tells how far the reading of files and the work after it have come.
 * It appears only when they take long, and goes for good when the result begins to show.
 */
#pragma once

#include "base/stream.h"

/* How far the stream's descriptor is into its file tells the share. A pipe ends the line. */
void progress_begin_file(const struct stream *stream, size_t index, size_t count);
/* Before the descriptor is closed. */
void progress_end_file(void);
void progress_end(void);
