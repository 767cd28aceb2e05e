/* Standard error, and what the terminal allows. */
#pragma once

#include "base/output.h"

/* Prints "sear: " and a line. Any thread may call these. */
PRINTF_LIKE(1, 2) void console_say(const char *format, ...);
void console_warn(const char *message);
void console_say_error(const struct error *error);
/* A line that the next one overwrites, only on a terminal. "" removes it. */
void console_progress(const char *text);
/* Whether `fd` is a terminal and NO_COLOR is not set. */
bool console_has_colour(int fd);

/* If `out` is a terminal, sends it through $SEAR_PAGER, $PAGER or less from now on. */
void console_start_pager(struct output *out);
/* After the last flush: waits until the user leaves the pager. */
void console_finish_pager(struct output *out);
