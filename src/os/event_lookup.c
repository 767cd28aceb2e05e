/* From a name to the events that it stands for. They are left unnamed, except tracepoints. */
#include <ctype.h>
#include <errno.h>

#include "base/text.h"
#include "os/event_parser.h"
#include "os/generic_events.h"
#include "os/tracefs.h"
#include "os/vendor_events.h"

#define MOST_SUGGESTIONS 3

static struct event *add_on(struct event_parser *parser, const struct pmu *pmu)
{
	struct event *event = event_list_add(parser->events, "");
	event->attr.type = pmu->type;
	/* As in perf, a core's counters leave guests out unless :G asks for them. */
	event->attr.exclude_guest = pmu->is_core;
	pmu_claim_event(pmu, event);
	return event;
}

static bool has_alias(const struct pmu *pmu, const char *name)
{
	struct pmu_alias alias;
	bool found = pmu_alias_find(pmu, name, &alias);
	pmu_alias_deinit(&alias);
	return found;
}

static struct error *add_alias(struct event_parser *parser, const struct pmu *pmu, const char *name,
			       const char *place)
{
	struct term alias = { (char *)name, NULL, place };
	return terms_apply(parser, &(term_list){ &alias, 1, 1 }, pmu, add_on(parser, pmu));
}

/* ARM kernels before 6.6 take no PMU in a generic event's config, so its own name is preferred. */
static struct error *add_on_core_type(struct event_parser *parser, const struct pmu *pmu,
				      const struct generic_event *generic, const char *place)
{
	if (generic->arm_name && has_alias(pmu, generic->arm_name))
		return add_alias(parser, pmu, generic->arm_name, place);
	struct perf_event_attr *attr = &add_on(parser, pmu)->attr;
	attr->config = generic->config;
	if (generic->type != PERF_TYPE_RAW) {
		attr->type = generic->type;
		attr->config |= (u64)pmu->type << PERF_PMU_TYPE_SHIFT;
	}
	return NULL;
}

static struct error *add_generic(struct event_parser *parser, const struct generic_event *generic,
				 const char *place)
{
	bool is_hardware = generic->type != PERF_TYPE_SOFTWARE;
	if (is_hardware && pmus_count_cores(parser_pmus(parser)) > 1) {
		vector_each(pmu, &parser->pmus)
			if (pmu->is_core)
				TRY(add_on_core_type(parser, pmu, generic, place));
		return NULL;
	}
	struct event *event = event_list_add(parser->events, "");
	event->attr.type = generic->type;
	event->attr.config = generic->config;
	event->attr.exclude_guest = is_hardware;
	event->tool = generic->tool;
	return NULL;
}

static bool find_raw(const char *name, struct generic_event *raw)
{
	if (name[0] != 'r' || !isxdigit((u8)name[1]))
		return false;
	char *end;
	errno = 0;
	*raw = (struct generic_event){ .type = PERF_TYPE_RAW,
				       .config = strtoull(name + 1, &end, 16) };
	return !*end && !errno;
}

struct error *lookup_plain_name(struct event_parser *parser, const char *name, const char *place,
				bool *found)
{
	struct generic_event generic;
	*found = generic_event_find(name, &generic) || find_raw(name, &generic);
	if (*found)
		return add_generic(parser, &generic, place);
	vector_each(pmu, parser_pmus(parser)) {
		if (has_alias(pmu, name)) {
			*found = true;
			TRY(add_alias(parser, pmu, name, place));
		}
	}
	return NULL;
}

/* A core's PMU also takes a generic or a raw event as its first term: cpu_atom/cycles/. */
static struct error *add_with_terms(struct event_parser *parser, const struct pmu *pmu,
				    term_list terms)
{
	struct generic_event generic;
	const struct term *head = terms.count && !terms.items[0].value ? terms.items : NULL;
	if (head && pmu->is_core && !pmu_has_field(pmu, head->name) &&
	    (generic_event_find(head->name, &generic) || find_raw(head->name, &generic)) &&
	    generic.type != PERF_TYPE_SOFTWARE) {
		if (pmus_count_cores(&parser->pmus) > 1)
			TRY(add_on_core_type(parser, pmu, &generic, head->place));
		else
			TRY(add_generic(parser, &generic, head->place));
		terms.items++;
		terms.count--;
	} else {
		add_on(parser, pmu);
	}
	return terms_apply(parser, &terms, pmu, vector_last(parser->events));
}

struct error *lookup_pmu(struct event_parser *parser, const char *name, const term_list *terms,
			 bool *found)
{
	vector_each(pmu, parser_pmus(parser)) {
		if (pmu_is_called(pmu, name)) {
			*found = true;
			TRY(add_with_terms(parser, pmu, *terms));
		}
	}
	return NULL;
}

struct error *lookup_tracepoints(struct event_parser *parser, const char *pattern, bool *found)
{
	if (!strpbrk(pattern, "*?[")) {
		struct error *error = tracepoint_add(pattern, parser->events);
		*found = !error;
		if (error && error->code != ENOENT)
			return error;
		error_destroy(error);
		return NULL;
	}
	AUTO_FREE char *system = text_copy_sized(pattern, strcspn(pattern, ":"));
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	TRY(tracepoints_match(system, pattern + strlen(system) + 1, &names));
	*found = names.count > 0;
	vector_each(name, &names)
		TRY(tracepoint_add(*name, parser->events));
	return NULL;
}

struct error *lookup_vendor_name(struct event_parser *parser, const char *name, const char *place,
				 bool *found)
{
	struct perf_event_attr attr = { .size = sizeof attr };
	struct error *error = vendor_event_encode(name, &attr);
	*found = !error;
	if (error && error->code == EINVAL) {
		CLEANUP(vendor_events_deinit) vendor_event_list known = { 0 };
		AUTO_VECTOR text_vector names = { 0 };
		error_destroy(vendor_events_list(&known));
		vector_each(event, &known)
			vector_push(&names, event->name);
		error = hint_nearest(error_context(error, "%s", name), name, &names);
		return parser_point(parser, place, error);
	}
	error_destroy(error);
	if (!*found)
		return NULL;
	struct event *event = event_list_add(parser->events, "");
	event->attr = attr;
	event->has_privilege_modifier = attr.exclude_user || attr.exclude_kernel;
	vector_each(pmu, parser_pmus(parser)) {
		if (pmu->type == attr.type) {
			pmu_claim_event(pmu, event);
			event->attr.exclude_guest = pmu->is_core;
		}
	}
	return NULL;
}

struct error *hint_nearest(struct error *error, const char *typed, const text_vector *candidates)
{
	AUTO_FREE char *nearest = NULL;
	const char *taken[MOST_SUGGESTIONS] = { 0 };
	size_t least = 0;
	for (size_t count = 0; count < MOST_SUGGESTIONS; count++) {
		struct suggestion suggestion = { .typed = typed };
		vector_each(candidate, candidates) {
			bool is_taken = false;
			for (size_t i = 0; i < count; i++)
				is_taken |= text_equal(taken[i], *candidate);
			if (!is_taken)
				suggestion_offer(&suggestion, *candidate);
		}
		least = count ? least : suggestion.distance;
		if (!suggestion.best || suggestion.distance > least + 1)
			break;
		taken[count] = suggestion.best;
		AUTO_FREE char *before = nearest;
		nearest = text_format("%s%s'%s'", count ? before : "", count ? " or " : "",
				      suggestion.best);
	}
	return nearest ? error_hint(error, "did you mean %s?", nearest) : error;
}

static void gather_plain_names(struct event_parser *parser, text_vector *names)
{
	for (const struct generic_event *row = generic_events; row->name; row++) {
		vector_push(names, text_copy(row->name));
		if (row->alias)
			vector_push(names, text_copy(row->alias));
	}
	cache_event_names(names);
	vector_each(pmu, parser_pmus(parser))
		pmu_alias_names(pmu, names);
}

struct error *unknown_name(struct event_parser *parser, const char *kind, const char *name,
			   const char *place)
{
	struct error *error = error_usage("unknown %s '%s'", kind, name);
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	CLEANUP(vendor_events_deinit) vendor_event_list vendors = { 0 };
	struct error *vendor_error = vendor_events_list(&vendors);
	if (strchr(name, ':')) {
		error_destroy(tracepoints_match("*", "*", &names));
	} else {
		/* A tracepoint typed without its system. */
		error_destroy(tracepoints_match("*", name, &names));
		if (names.count)
			error = error_hint(error, "did you mean '%s'?", names.items[0]);
		else
			error_destroy(tracepoints_match(name, "*", &names));
		if (names.count && !error->hint)
			error = error_hint(error, "did you mean '%s:*'?", name);
		gather_plain_names(parser, &names);
		vector_each(vendor, &vendors)
			vector_push(&names, text_copy(vendor->name));
		if (place[strlen(name)] == '/')
			vector_each(pmu, &parser->pmus)
				vector_push(&names, text_copy(pmu->name));
	}
	bool needs_counters = text_equal(name, "cpu") || (strchr(name, '.') && !vendors.count);
	if (!error->hint && needs_counters && !pmus_count_cores(parser_pmus(parser)))
		error = error_hint(error,
				   "this machine has no hardware counters, like most virtual ones");
	if (!error->hint)
		error = hint_nearest(error, name, &names);
	if (vendor_error && strchr(name, '.'))
		error = error_hint(error, "vendors' names are unknown here: %s",
				   vendor_error->message);
	error_destroy(vendor_error);
	return parser_point(parser, place, error_hint(error, "'sear list' shows the events"));
}
