#include "scripting/language.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

bool language_from_name(const char *name, enum language *language)
{
	bool is_perl = strcasecmp(name, "perl") == 0 || strcasecmp(name, "pl") == 0;
	*language = is_perl ? LANGUAGE_PERL : LANGUAGE_PYTHON;
	return is_perl || strcasecmp(name, "python") == 0 || strcasecmp(name, "py") == 0;
}

struct error *language_from_spec(const char *spec, enum language *language, const char **path)
{
	const char *colon = strchrnul(spec, ':');
	AUTO_FREE char *prefix = text_copy_sized(spec, colon - spec);
	bool has_prefix = *colon && language_from_name(prefix, language);
	*path = has_prefix ? colon + 1 : spec;
	const char *dot = strrchr(spec, '.');
	if (has_prefix || (dot && language_from_name(dot + 1, language)))
		return NULL;
	return error_hint(error_usage("cannot tell the language of %s", spec),
			  "end its name in .py or .pl, or write -s python:%s or -s perl:%s", spec,
			  spec);
}

void output_identifier(struct output *out, const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++)
		output_char(out, isalnum((u8)name[i]) ? name[i] : '_');
}

char *language_handler_name(enum language language, const struct event *event)
{
	AUTO_OUTPUT struct output name = OUTPUT_IN_MEMORY;
	const char *colon = strchrnul(event->name, ':');
	const char *rest = colon + (*colon != '\0');
	output_identifier(&name, event->name, colon - event->name);
	output_text(&name, language == LANGUAGE_PERL ? "::" : "__");
	/* Modifiers and terms may follow. */
	output_identifier(&name, rest, strcspn(rest, ":/"));
	return text_copy(output_contents(&name));
}

bool event_has_handler(const struct event *event)
{
	return event->format && *event->format;
}
