/*
 *   list   = item {"," item} [" if " filter]
 *   item   = event | [name] "{" event {"," event} "}" [":" modifiers]
 *   event  = source ["/" terms "/"] [":" modifiers]        the ":" is optional after a slash
 *   source = name | pmu | probe | system ":" tracepoint | "mem:" address ["/" length] [":" access]
 */
#include "os/event_parse.h"

#include <ctype.h>
#include <errno.h>
#include <linux/hw_breakpoint.h>

#include "base/text.h"
#include "os/event_parser.h"
#include "os/probe_event.h"

#define SEPARATORS ",{} \t\r\n"
#define SHOWN_BEFORE_CARET 60

const pmu_list *parser_pmus(struct event_parser *parser)
{
	if (!parser->has_read_pmus)
		pmus_load(&parser->pmus);
	parser->has_read_pmus = true;
	return &parser->pmus;
}

struct error *parser_point(const struct event_parser *parser, const char *place,
			   struct error *error)
{
	if (!error)
		return NULL;
	const char *start = parser->text;
	if (place - start > SHOWN_BEFORE_CARET)
		start = place - SHOWN_BEFORE_CARET / 2;
	const char *cut = start == parser->text ? "" : "...";
	int column = (int)strlen(cut);
	for (const char *at = start; at < place; at++)
		column += (*at & 0xc0) != 0x80;
	AUTO_FREE char *shown = text_copy_sized(start, (size_t)2 * SHOWN_BEFORE_CARET);
	for (char *at = shown; *at; at++)
		if (isspace((u8)*at))
			*at = ' ';
	AUTO_FREE char *advice = error->hint;
	error->hint = NULL;
	error->is_usage = true;
	error = error_hint(error, "%s%s\n%*s^", cut, shown, column, "");
	return advice ? error_hint(error, "%s", advice) : error;
}

static struct error *expected(const struct event_parser *parser, const char *what)
{
	return parser_point(parser, parser->at, error_usage("expected %s", what));
}

static bool accept(struct event_parser *parser, char character)
{
	bool is_next = *parser->at == character;
	parser->at += is_next;
	return is_next;
}

static void skip_spaces(struct event_parser *parser)
{
	while (isspace((u8)*parser->at))
		parser->at++;
}

static bool take_number(struct event_parser *parser, u64 *value)
{
	AUTO_FREE char *word = text_copy_sized(parser->at, strcspn(parser->at, SEPARATORS ":/"));
	if (!parse_unsigned(word, value))
		return false;
	parser->at += strlen(word);
	return true;
}

static struct error *read_access(struct event_parser *parser, u32 *access)
{
	if (parser->at[0] != ':' || !parser->at[1] || !strchr("rwx", parser->at[1]))
		return NULL;
	const char *place = ++parser->at;
	for (*access = 0; *parser->at && strchr("rwx", *parser->at); parser->at++)
		*access |= *parser->at == 'r' ? HW_BREAKPOINT_R :
			   *parser->at == 'w' ? HW_BREAKPOINT_W :
						HW_BREAKPOINT_X;
	if (*access & HW_BREAKPOINT_X && *access != HW_BREAKPOINT_X)
		return parser_point(parser, place,
				    error_usage("a breakpoint watches either data or execution"));
	return NULL;
}

static struct error *read_breakpoint(struct event_parser *parser)
{
	parser->at += strlen("mem:");
	u64 address;
	if (!take_number(parser, &address))
		return expected(parser, "an address such as 0x601040");
	u64 length = 0;
	if (parser->at[0] == '/' && isdigit((u8)parser->at[1])) {
		const char *place = ++parser->at;
		if (!take_number(parser, &length) || length < 1 || length > 8)
			return parser_point(parser, place,
					    error_usage("a breakpoint covers 1 to 8 bytes"));
	}
	u32 access = HW_BREAKPOINT_RW;
	TRY(read_access(parser, &access));
#ifdef __x86_64__
	const u64 instruction_length = sizeof(long);
#else
	const u64 instruction_length = HW_BREAKPOINT_LEN_4;
#endif
	if (!length)
		length = access == HW_BREAKPOINT_X ? instruction_length : HW_BREAKPOINT_LEN_4;
	struct perf_event_attr *attr = &event_list_add(parser->events, "")->attr;
	attr->type = PERF_TYPE_BREAKPOINT;
	attr->bp_addr = address;
	attr->bp_len = length;
	attr->bp_type = access;
	return NULL;
}

/* libpfm4 has colons of its own, and unit masks such as "S" that look like modifiers. */
static struct error *read_vendor_name(struct event_parser *parser, bool *found)
{
	const char *start = parser->at;
	AUTO_FREE char *name = text_copy_sized(start, strcspn(start, SEPARATORS "/"));
	char *last = strrchr(name, ':');
	if (last && (!last[1 + strspn(last + 1, "ukhp")] ||
		     (strchr(name, '.') && are_modifiers(last + 1, strlen(last + 1)))))
		*last = '\0';
	parser->at += strlen(name);
	return lookup_vendor_name(parser, name, start, found);
}

static struct error *read_tracepoints(struct event_parser *parser, size_t system_length)
{
	const char *start = parser->at;
	const char *name = start + system_length + 1;
	const char *end = name + strcspn(name, SEPARATORS ":/");
	AUTO_FREE char *pattern = text_copy_sized(start, end - start);
	bool found = false;
	struct error *error = lookup_tracepoints(parser, pattern, &found);
	if (found) {
		parser->at = end;
		return error;
	}
	struct error *vendor_error = read_vendor_name(parser, &found);
	if (found || vendor_error) {
		error_destroy(error);
		return vendor_error;
	}
	return error ? error_context(error, "%s", pattern) :
		       unknown_name(parser, "tracepoint", pattern, start);
}

static struct error *read_pmu_event(struct event_parser *parser, const char *name, bool *found)
{
	const char *start = parser->at;
	parser->at += strlen(name);
	CLEANUP(terms_deinit) term_list terms = { 0 };
	TRY(terms_read(parser, &terms));
	TRY(lookup_pmu(parser, name, &terms, found));
	if (!*found)
		parser->at = start;
	return NULL;
}

static struct error *read_source(struct event_parser *parser)
{
	const char *start = parser->at;
	if (text_starts_with(start, "mem:"))
		return read_breakpoint(parser);
	struct error *error =
		event_probe_reader ? event_probe_reader(&parser->at, parser->events) : NULL;
	if (parser->at != start)
		return error && error->is_usage ? parser_point(parser, parser->at, error) : error;
	size_t length = strcspn(start, SEPARATORS ":/");
	if (!length)
		return expected(parser, "an event");
	AUTO_FREE char *name = text_copy_sized(start, length);
	const char *after = start + length;
	bool found = false;
	if (*after == '/')
		TRY(read_pmu_event(parser, name, &found));
	if (found)
		return NULL;
	TRY(lookup_plain_name(parser, name, start, &found));
	if (found) {
		parser->at = after;
		return NULL;
	}
	if (*after == ':' && !are_modifiers(after + 1, strcspn(after + 1, SEPARATORS ":/")))
		return read_tracepoints(parser, length);
	TRY(read_vendor_name(parser, &found));
	return found ? NULL :
		       unknown_name(parser, *after == '/' ? "PMU or event" : "event", name, start);
}

/* An event that nothing has named is called what was typed, under its core type if it has one. */
static void name_events(struct event_parser *parser, size_t first, const char *start)
{
	int length = (int)(parser->at - start);
	int stem = (int)strcspn(start, SEPARATORS ":/");
	bool is_hybrid = parser->has_read_pmus && pmus_count_cores(&parser->pmus) > 1;
	for (size_t i = first; i < parser->events->count; i++) {
		struct event *event = &parser->events->items[i];
		if (*event->name)
			continue;
		free(event->name);
		bool is_on_a_core_type = false;
		vector_each(pmu, &parser->pmus)
			is_on_a_core_type |= is_hybrid && pmu->is_core && event->pmu &&
					     text_equal(pmu->name, event->pmu) &&
					     !text_starts_with(start, pmu->name);
		const char *rest = start + stem + (stem < length);
		int rest_length = (int)(parser->at - rest);
		if (!is_on_a_core_type)
			event->name = text_copy_sized(start, length);
		else if (text_starts_with(start, "cpu/"))
			event->name = text_format("%s/%.*s", event->pmu, rest_length, rest);
		else
			event->name =
				text_format("%s/%.*s%c%.*s", event->pmu, stem, start,
					    start[stem] == '/' ? ',' : '/', rest_length, rest);
	}
}

static struct error *read_event(struct event_parser *parser)
{
	skip_spaces(parser);
	const char *start = parser->at;
	size_t first = parser->events->count;
	TRY(read_source(parser));
	if (*parser->at == '/') {
		CLEANUP(terms_deinit) term_list terms = { 0 };
		TRY(terms_read(parser, &terms));
		for (size_t i = first; i < parser->events->count; i++)
			TRY(terms_apply(parser, &terms, NULL, &parser->events->items[i]));
	}
	if (accept(parser, ':') || (parser->at[-1] == '/' && isalpha((u8)*parser->at)))
		TRY(modifiers_read(parser, first));
	name_events(parser, first, start);
	skip_spaces(parser);
	return NULL;
}

static const struct pmu *core_of(const struct event_parser *parser, const struct event *event)
{
	vector_each(pmu, &parser->pmus)
		if (pmu->is_core && event->pmu && text_equal(pmu->name, event->pmu))
			return pmu;
	return NULL;
}

/* The kernel takes no group that spans core types, so such a group becomes one for each. */
static void form_groups(struct event_parser *parser, size_t first, const char *name)
{
	struct event *events = parser->events->items + first;
	size_t count = parser->events->count - first;
	const struct pmu *seen = NULL;
	bool spans_types = false;
	for (size_t i = 0; i < count; i++) {
		const struct pmu *core = core_of(parser, &events[i]);
		spans_types |= core && seen && core != seen;
		seen = core ? core : seen;
	}
	for (size_t leader = 0, next; leader < count; leader = next) {
		events[leader].group_name = *name ? text_copy(name) : NULL;
		next = leader + 1;
		for (size_t i = next; i < count; i++) {
			struct event member = events[i];
			if (spans_types &&
			    core_of(parser, &member) != core_of(parser, &events[leader]))
				continue;
			member.is_group_member = true;
			/* The kernel takes these from the leader alone. */
			member.attr.pinned = member.attr.exclusive = false;
			memmove(&events[next + 1], &events[next], (i - next) * sizeof member);
			events[next++] = member;
		}
	}
}

static struct error *read_item(struct event_parser *parser)
{
	skip_spaces(parser);
	size_t name_length = strcspn(parser->at, SEPARATORS ":/");
	if (parser->at[name_length] != '{')
		return read_event(parser);
	AUTO_FREE char *name = text_copy_sized(parser->at, name_length);
	parser->at += name_length + 1;
	size_t first = parser->events->count;
	do {
		TRY(read_event(parser));
	} while (accept(parser, ','));
	if (!accept(parser, '}'))
		return expected(parser, "',' or '}'");
	if (accept(parser, ':'))
		TRY(modifiers_read(parser, first));
	form_groups(parser, first, name);
	skip_spaces(parser);
	return NULL;
}

static struct error *read_list(struct event_parser *parser)
{
	size_t first = parser->events->count;
	do {
		TRY(read_item(parser));
	} while (accept(parser, ','));
	if (text_starts_with(parser->at, "if ")) {
		parser->at += strlen("if ");
		return filter_read(parser, first);
	}
	return *parser->at ? expected(parser, "',' or the end") : NULL;
}

struct error *events_parse(const char *text, event_list *events)
{
	struct event_parser parser = { .text = text, .at = text, .events = events };
	size_t first = events->count;
	struct error *error = read_list(&parser);
	while (error && events->count > first)
		event_deinit(&events->items[--events->count]);
	pmus_deinit(&parser.pmus);
	return error;
}

struct error *events_parse_all(const text_vector *texts, event_list *events)
{
	vector_each(text, texts)
		TRY(events_parse(*text, events));
	return NULL;
}
