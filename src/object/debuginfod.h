/* Files from the servers in DEBUGINFOD_URLS. Without that variable nothing is loaded or asked. */
#pragma once

#include "base/build_id.h"

enum download_kind { DOWNLOAD_BINARY, DOWNLOAD_DEBUG_FILE };

/*
 * The path of the file in the client's cache, to be freed, or NULL. `name` is for messages.
 * A server that stays silent is given up after a few seconds, and is not asked again.
 */
char *debuginfod_fetch(const struct build_id *id, enum download_kind kind, const char *name,
		       bool is_hurried);
/* `show` gets a line that replaces the one before, and "" at the end. */
void debuginfod_on_progress(void (*show)(const char *text));
