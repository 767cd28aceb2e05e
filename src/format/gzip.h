/* Unpacks gzipped input on a thread of its own, for a reader that sees an ordinary pipe. */
#pragma once

#include "base/stream.h"

struct gunzip;

bool gzip_recognise(struct bytes start);
/* `packed` is the thread's until gunzip_finish(). `fd` gives the bytes, and stays the gunzip's. */
MUST_USE struct error *gunzip_start(struct stream *packed, struct gunzip **gunzip, int *fd);
/* Stops the thread, whether or not all was read. Damage was an early end, with a warning. */
MUST_USE struct error *gunzip_finish(struct gunzip *gunzip);
