/* The letters after an event or a group. */
#include <ctype.h>

#include "os/event_parse.h"
#include "os/event_parser.h"

#define MODIFIERS "ukhIGHpPSDe"
#define MOST_PRECISE 3

bool are_modifiers(const char *letters, size_t length)
{
	return length && strspn(letters, MODIFIERS) >= length;
}

/* Each of u, k and h adds a level to those that the event's own letters chose. */
static void choose_levels(const char *letters, struct event *event)
{
	if (!strpbrk(letters, "ukh"))
		return;
	struct perf_event_attr *attr = &event->attr;
	if (!event->has_privilege_modifier)
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = true;
	event->has_privilege_modifier = true;
	attr->exclude_user &= !strchr(letters, 'u');
	attr->exclude_kernel &= !strchr(letters, 'k');
	attr->exclude_hv &= !strchr(letters, 'h');
}

static void apply(const char *letters, unsigned precision, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	choose_levels(letters, event);
	if (strpbrk(letters, "GH")) {
		attr->exclude_guest = !strchr(letters, 'G');
		attr->exclude_host = !strchr(letters, 'H');
	}
	attr->precise_ip = MIN(attr->precise_ip + precision, MOST_PRECISE);
	if (strchr(letters, 'P')) {
		event->wants_most_precise = true;
		attr->precise_ip = MOST_PRECISE;
	}
	attr->exclude_idle |= strchr(letters, 'I') != NULL;
	attr->pinned |= strchr(letters, 'D') != NULL;
	attr->exclusive |= strchr(letters, 'e') != NULL;
	if (strchr(letters, 'S'))
		attr->sample_type |= PERF_SAMPLE_READ;
}

struct error *modifiers_read(struct event_parser *parser, size_t first)
{
	const char *start = parser->at;
	unsigned precision = 0;
	for (; isalnum((u8)*parser->at) || parser->at == start; parser->at++) {
		char letter = *parser->at;
		struct error *error = NULL;
		if (!isalnum((u8)letter))
			error = error_usage("expected a modifier");
		else if (!strchr(MODIFIERS, letter))
			error = error_hint(error_usage("unknown modifier '%c'", letter),
					   "the modifiers are u, k, h, I, G, H, p, P, S, D and e");
		else if (letter == 'p' && ++precision > MOST_PRECISE)
			error = error_usage("the highest precision is ppp");
		else if (letter != 'p' && memchr(start, letter, parser->at - start))
			error = error_usage("the modifier '%c' is given twice", letter);
		TRY(parser_point(parser, parser->at, error));
	}
	AUTO_FREE char *letters = text_copy_sized(start, parser->at - start);
	for (size_t i = first; i < parser->events->count; i++)
		apply(letters, precision, &parser->events->items[i]);
	return NULL;
}

struct error *events_keep_level(event_list *events, bool only_user, bool only_kernel)
{
	if (only_user && only_kernel)
		return error_usage("--all-user and --all-kernel exclude each other");
	vector_each(event, events)
		if (!event->has_privilege_modifier)
			choose_levels(only_user ? "u" : only_kernel ? "k" : "", event);
	return NULL;
}
