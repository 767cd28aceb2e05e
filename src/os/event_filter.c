/* A tracepoint's filter. The kernel says only "invalid argument", so fields are checked here. */
#include <ctype.h>

#include "base/text.h"
#include "event/tracepoint.h"
#include "os/event_parse.h"
#include "os/event_parser.h"

#define FILTER_MARK " if "

struct error *events_add_filter(text_vector *texts, const char *filter)
{
	if (!texts->count)
		return error_usage("it must follow the -e of a tracepoint");
	AUTO_FREE char *text = *vector_last(texts);
	const char *mark = strstr(text, FILTER_MARK);
	*vector_last(texts) =
		mark ? text_format("%.*s" FILTER_MARK "(%s) && (%s)", (int)(mark - text), text,
				   mark + strlen(FILTER_MARK), filter) :
		       text_format("%s" FILTER_MARK "%s", text, filter);
	return NULL;
}

static bool is_name_character(char character)
{
	return isalnum((u8)character) || character == '_';
}

static struct error *check_field(const struct event *event, const char *name)
{
	static const char *const of_every_event[] = { "cpu",  "CPU",	    "common_cpu", "comm",
						      "COMM", "stacktrace", "STACKTRACE" };
	for (size_t i = 0; i < ARRAY_SIZE(of_every_event); i++)
		if (text_equal(name, of_every_event[i]))
			return NULL;
	CLEANUP(tracepoint_deinit) struct tracepoint tracepoint;
	tracepoint_init(&tracepoint, event);
	if (tracepoint_find(&tracepoint, name))
		return NULL;
	AUTO_VECTOR text_vector fields = { 0 };
	AUTO_FREE char *known = text_copy("its fields are:");
	vector_each(field, &tracepoint.fields) {
		if (field->is_common && !text_equal(field->name, "common_pid"))
			continue;
		vector_push(&fields, field->name);
		AUTO_FREE char *before = known;
		known = text_format("%s %s", before, field->name);
	}
	struct error *error = error_usage("%s has no field '%s'", event->name, name);
	return error_hint(hint_nearest(error, name, &fields), "%s", known);
}

/* A field's name begins each comparison: at the start, and after "&&" and "||". */
static struct error *check_fields(const struct event_parser *parser, const struct event *event)
{
	for (const char *at = parser->at;;) {
		at += strspn(at, " \t\r\n(!");
		const char *start = at;
		while (is_name_character(*at))
			at++;
		if (at == start)
			return parser_point(parser, start, error_usage("expected a field's name"));
		AUTO_FREE char *name = text_copy_sized(start, at - start);
		TRY(parser_point(parser, start, check_field(event, name)));
		while (*at && !text_starts_with(at, "&&") && !text_starts_with(at, "||")) {
			const char *closing = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : at;
			if (!closing)
				return parser_point(parser, at,
						    error_usage("this quote never ends"));
			at = closing + 1;
		}
		if (!*at)
			return NULL;
		at += 2;
	}
}

struct error *filter_read(struct event_parser *parser, size_t first)
{
	for (size_t i = first; i < parser->events->count; i++) {
		struct event *event = &parser->events->items[i];
		if (event->format)
			TRY(check_fields(parser, event));
		else if (!event->probe_target)
			return error_hint(error_usage("%s takes no filter", event->name),
					  "--filter applies to every event of the -e before it, "
					  "and only tracepoints and probes take one");
		free(event->filter);
		event->filter = text_copy(parser->at);
	}
	return NULL;
}
