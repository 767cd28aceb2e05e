/* A store as text for a page to carry. web/page/unpack.js reads it, and no one else. */
#pragma once

#include "analysis/browse/store.h"

void pack_write(struct output *out, const struct store *store);
