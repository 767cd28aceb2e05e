/* The usual parsers of options' values. */
#include "base/text.h"
#include "cmd/options.h"
#include "object/debug_folder.h"

static struct error *expect(bool parsed, const char *text, const char *what)
{
	return parsed ? NULL : error_usage("'%s' is not %s", text, what);
}

struct error *option_flag(void *field, const char *text, bool negated)
{
	*(bool *)field = !negated;
	return NULL;
}

struct error *option_counter(void *field, const char *text, bool negated)
{
	*(int *)field = negated ? 0 : *(int *)field + 1;
	return NULL;
}

struct error *option_text(void *field, const char *text, bool negated)
{
	*(const char **)field = negated ? NULL : text ? text : "";
	return NULL;
}

struct error *option_texts(void *field, const char *text, bool negated)
{
	vector_push((text_vector *)field, text_copy(text));
	return NULL;
}

struct error *option_words(void *field, const char *text, bool negated)
{
	text_split(text, ',', field);
	return NULL;
}

struct error *option_debug_files(void *field, const char *text, bool negated)
{
	return debug_files_add(field, text);
}

struct error *option_unsigned(void *field, const char *text, bool negated)
{
	return expect(parse_unsigned(text, field), text, "a whole number");
}

struct error *option_real(void *field, const char *text, bool negated)
{
	return expect(parse_real(text, field) && *(double *)field >= 0, text,
		      "a number of 0 or more");
}

struct error *option_numbers(void *field, const char *text, bool negated)
{
	return expect(parse_number_list(text, field), text, "a list of numbers such as 0,2-4");
}

struct error *option_size(void *field, const char *text, bool negated)
{
	return expect(parse_size(text, field), text, "a size such as 512K or 4M");
}

struct error *option_seconds(void *field, const char *text, bool negated)
{
	return expect(parse_duration(text, NS_PER_SECOND, field), text,
		      "a time such as 10, 1.5s, 200ms or 5m");
}

struct error *option_milliseconds(void *field, const char *text, bool negated)
{
	return expect(parse_duration(text, NS_PER_MS, field), text,
		      "a time such as 500 (milliseconds) or 2s");
}
