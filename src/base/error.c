#include "base/error.h"

#define FORMAT_ARGUMENTS(format)                               \
	({                                                     \
		va_list arguments;                             \
		va_start(arguments, format);                   \
		char *text_ = text_vformat(format, arguments); \
		va_end(arguments);                             \
		text_;                                         \
	})

static void (*warning_handler)(const char *message);

struct error *error_new(const char *format, ...)
{
	struct error *error = NEW(struct error);
	error->message = FORMAT_ARGUMENTS(format);
	return error;
}

struct error *error_usage(const char *format, ...)
{
	struct error *error = NEW(struct error);
	error->message = FORMAT_ARGUMENTS(format);
	error->is_usage = true;
	return error;
}

struct error *error_system(int code, const char *format, ...)
{
	AUTO_FREE char *what = FORMAT_ARGUMENTS(format);
	char reason[128];
	struct error *error = error_new("%s: %s", what, strerror_r(code, reason, sizeof reason));
	error->code = code;
	return error;
}

struct error *error_hint(struct error *error, const char *format, ...)
{
	AUTO_FREE char *line = FORMAT_ARGUMENTS(format);
	AUTO_FREE char *before = error->hint;
	error->hint = before ? text_format("%s\n%s", before, line) : text_copy(line);
	return error;
}

struct error *error_context(struct error *error, const char *format, ...)
{
	if (!error)
		return NULL;
	AUTO_FREE char *context = FORMAT_ARGUMENTS(format);
	AUTO_FREE char *message = error->message;
	error->message = text_format("%s: %s", context, message);
	return error;
}

struct error *error_first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_destroy(second);
	return first;
}

void error_destroy(struct error *error)
{
	if (!error)
		return;
	free(error->message);
	free(error->hint);
	free(error);
}

void warning_set_handler(void (*handler)(const char *message))
{
	warning_handler = handler;
}

void warning(const char *format, ...)
{
	AUTO_FREE char *message = FORMAT_ARGUMENTS(format);
	if (warning_handler)
		warning_handler(message);
}
