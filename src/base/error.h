/*
 * A function that can fail returns NULL or an error that its caller owns. Only cmd/ prints one.
 * The message says what failed and why; the hint gives the command that mends it.
 */
#pragma once

#include "base/memory.h"

struct error {
	char *message;
	char *hint; /* NULL, or one or more lines */
	int code; /* errno, or 0 */
	bool is_usage; /* a wrong command line: exit status 2 */
};

NEVER_NULL PRINTF_LIKE(1, 2) struct error *error_new(const char *format, ...);
NEVER_NULL PRINTF_LIKE(1, 2) struct error *error_usage(const char *format, ...);
/* The message ends in ": " and the text for `code`. */
NEVER_NULL PRINTF_LIKE(2, 3) struct error *error_system(int code, const char *format, ...);
/* Adds a line to the hint. */
NEVER_NULL PRINTF_LIKE(2, 3) struct error *error_hint(struct error *error, const char *format, ...);
/* Puts "CONTEXT: " before the message. NULL passes through. */
MUST_USE PRINTF_LIKE(2, 3) struct error *error_context(struct error *error, const char *format,
						       ...);
/* Returns the first that is not NULL, and destroys the other. */
MUST_USE struct error *error_first(struct error *first, struct error *second);
void error_destroy(struct error *error);

#define TRY(call)                              \
	do {                                   \
		struct error *tried_ = (call); \
		if (UNLIKELY(tried_))          \
			return tried_;         \
	} while (0)

/* Tells the user of something that does not stop the work. Any thread may call it. */
PRINTF_LIKE(1, 2) void warning(const char *format, ...);
void warning_set_handler(void (*handler)(const char *message));
