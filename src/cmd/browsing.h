/* What the commands that open the browser share. */
#pragma once

#include "cmd/options.h"
#include "view/terminal/browser.h"

/* -M and --source-path, for a group at a struct annotation_options. */
extern const struct option annotation_options[];

/* Whether to open the browser, given --tui and whatever asks for text. */
MUST_USE struct error *browsing_choose(bool wants_browser, bool wants_text, bool *browses);
/*
 * Opens the screen. Until browsing_end(), warnings wait, and standard error is silent if it is
 * the terminal.
 */
MUST_USE struct error *browsing_begin(int terminal_fd);
void browsing_end(void);
/* Shows a warning that has come since the last call. */
void browsing_show_warning(struct browser *browser);
/* Opens the screen and answers keys until the user leaves. The browser is built. */
MUST_USE struct error *browsing_run(struct browser *browser);

/* Points those of the three standard descriptors that are terminals at /dev/null, and back. */
struct hushed_streams {
	int saved[3];
};

void streams_hush(struct hushed_streams *streams, int first_fd);
void streams_restore(struct hushed_streams *streams);
