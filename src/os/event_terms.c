/* The settings between slashes: those that every event has, and a PMU's own fields and aliases. */
#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "os/event_parse.h"
#include "os/event_parser.h"

void terms_deinit(term_list *terms)
{
	vector_each(term, terms) {
		free(term->name);
		free(term->value);
	}
	vector_deinit(terms);
}

static char *take_word(const char **at, const char *stops)
{
	*at += strspn(*at, " \t");
	const char *start = *at;
	const char *closing = *start == '\'' || *start == '"' ? strchr(start + 1, *start) : NULL;
	size_t length = closing ? (size_t)(closing - ++start) : strcspn(start, stops);
	*at = start + length + (closing != NULL);
	while (!closing && length && isspace((u8)start[length - 1]))
		length--;
	return text_copy_sized(start, length);
}

/* Returns where it stopped. */
static const char *split_terms(const char *at, term_list *terms)
{
	while (*at && *at != '/') {
		struct term term = { .place = at };
		term.name = take_word(&at, "=,/");
		if (*at == '=') {
			at++;
			term.value = take_word(&at, ",/");
		}
		vector_push(terms, term);
		if (*at != ',')
			break;
		at++;
	}
	return at;
}

struct error *terms_read(struct event_parser *parser, term_list *terms)
{
	parser->at = split_terms(parser->at + 1, terms);
	if (*parser->at != '/')
		return parser_point(parser, parser->at,
				    error_usage("expected '/' after the terms"));
	parser->at++;
	return NULL;
}

/* A term without a value is 1. */
static struct error *number_of(const struct term *term, u64 *value)
{
	*value = 1;
	if (term->value && !parse_unsigned(term->value, value))
		return error_usage("'%s' takes a number, not '%s'", term->name, term->value);
	return NULL;
}

static struct error *set_name(const struct term *term, struct event *event)
{
	free(event->name);
	event->name = text_copy(term->value);
	return NULL;
}

static struct error *set_rate(const struct term *term, struct event *event)
{
	u64 value;
	TRY(number_of(term, &value));
	if (!value)
		return error_usage("'%s' must be at least 1", term->name);
	event->attr.freq = text_equal(term->name, "freq");
	event->attr.sample_period = value;
	event->has_own_period = true;
	return NULL;
}

/* The event keeps both terms as --call-graph would spell them: "dwarf,8192". */
static struct error *set_call_graph(const struct term *term, struct event *event)
{
	const char *mode = text_equal(term->value, "no") ? "none" : term->value;
	if (!text_equal(mode, "none") && !text_equal(mode, "fp") && !text_equal(mode, "dwarf") &&
	    !text_equal(mode, "lbr"))
		return error_usage("'call-graph' is dwarf, fp, lbr or no, not '%s'", mode);
	if (text_equal(mode, "dwarf") && event->call_graph &&
	    text_starts_with(event->call_graph, mode))
		return NULL;
	free(event->call_graph);
	event->call_graph = text_copy(mode);
	return NULL;
}

static struct error *set_stack_size(const struct term *term, struct event *event)
{
	u64 size;
	if (!parse_size(term->value, &size) || size < 8 || size > 65528)
		return error_usage("'stack-size' is 8 to 65528 bytes, not '%s'", term->value);
	if (event->call_graph && !text_starts_with(event->call_graph, "dwarf"))
		return error_usage("'stack-size' goes with call-graph=dwarf");
	free(event->call_graph);
	event->call_graph = text_format("dwarf,%" PRIu64, size);
	return NULL;
}

static struct error *set_max_stack(const struct term *term, struct event *event)
{
	u64 depth;
	TRY(number_of(term, &depth));
	if (depth < 1 || depth > UINT16_MAX)
		return error_usage("'max-stack' is 1 to %d frames", UINT16_MAX);
	event->attr.sample_max_stack = depth;
	return NULL;
}

static struct error *set_branch_type(const struct term *term, struct event *event)
{
	u64 bits;
	TRY(branch_filter_parse(term->value, &bits));
	event->attr.branch_sample_type = bits;
	event->attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	return NULL;
}

static struct error *set_config(const struct term *term, struct event *event)
{
	u64 value;
	TRY(number_of(term, &value));
	*attr_config_word(&event->attr, term->name) = value;
	return NULL;
}

/* Those without a function are perf's, and refused by name. */
static const struct common_term {
	const char *name;
	struct error *(*apply)(const struct term *term, struct event *event);
} common_terms[] = {
	{ "name", set_name },
	{ "period", set_rate },
	{ "freq", set_rate },
	{ "call-graph", set_call_graph },
	{ "stack-size", set_stack_size },
	{ "max-stack", set_max_stack },
	{ "branch_type", set_branch_type },
	{ "config", set_config },
	{ "config1", set_config },
	{ "config2", set_config },
	{ "time" },
	{ "nr" },
	{ "inherit" },
	{ "no-inherit" },
	{ "overwrite" },
	{ "no-overwrite" },
	{ "percore" },
	{ "aux-output" },
	{ "aux-sample-size" },
	{ "metric-id" },
};

static struct error *unknown_term(const struct term *term, const struct pmu *pmu)
{
	struct error *error = error_usage("unknown term '%s'%s%s", term->name, pmu ? " for " : "",
					  pmu ? pmu->name : "");
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	if (pmu)
		pmu_field_names(pmu, &names);
	for (size_t i = 0; i < ARRAY_SIZE(common_terms) && common_terms[i].apply; i++)
		vector_push(&names, text_copy(common_terms[i].name));
	AUTO_FREE char *known = text_copy("the terms are:");
	vector_each(name, &names) {
		AUTO_FREE char *before = known;
		known = text_format("%s %s", before, *name);
	}
	if (pmu)
		pmu_alias_names(pmu, &names);
	return error_hint(hint_nearest(error, term->name, &names), "%s", known);
}

static struct error *apply_term(const struct term *term, const struct pmu *pmu, struct event *event)
{
	if (pmu && *term->name && pmu_has_field(pmu, term->name)) {
		u64 value;
		TRY(number_of(term, &value));
		return pmu_set_field(pmu, term->name, value, &event->attr);
	}
	for (size_t i = 0; i < ARRAY_SIZE(common_terms); i++) {
		if (!text_equal(term->name, common_terms[i].name))
			continue;
		if (!common_terms[i].apply)
			return error_usage("sear does not have perf's term '%s'", term->name);
		if (!term->value || !*term->value)
			return error_usage("'%s' needs a value", term->name);
		return common_terms[i].apply(term, event);
	}
	return unknown_term(term, pmu);
}

static bool has_term(const term_list *terms, const char *name)
{
	vector_each(term, terms)
		if (text_equal(term->name, name))
			return true;
	return false;
}

/* An alias leaves a field to the user by giving it the value "?". */
static struct error *apply_alias(const struct pmu_alias *alias, const term_list *typed,
				 const struct pmu *pmu, struct event *event)
{
	CLEANUP(terms_deinit) term_list terms = { 0 };
	split_terms(alias->terms, &terms);
	vector_each(term, &terms) {
		if (!term->value || !text_equal(term->value, "?"))
			TRY(apply_term(term, pmu, event));
		else if (!has_term(typed, term->name))
			return error_usage("this event needs a value for '%s'", term->name);
	}
	free(event->unit);
	event->unit = alias->unit ? text_copy(alias->unit) : NULL;
	event->scale = alias->scale;
	return NULL;
}

struct error *terms_apply(const struct event_parser *parser, const term_list *terms,
			  const struct pmu *pmu, struct event *event)
{
	/* The alias goes first, wherever it stands, so that the other terms can change it. */
	const struct term *named = NULL;
	vector_each(term, terms) {
		CLEANUP(pmu_alias_deinit) struct pmu_alias alias = { 0 };
		bool is_by_name = term->value && text_equal(term->name, "event");
		if (named || !pmu || (term->value && !is_by_name) ||
		    !pmu_alias_find(pmu, is_by_name ? term->value : term->name, &alias))
			continue;
		named = term;
		TRY(parser_point(parser, term->place, apply_alias(&alias, terms, pmu, event)));
	}
	vector_each(term, terms)
		if (term != named)
			TRY(parser_point(parser, term->place, apply_term(term, pmu, event)));
	return NULL;
}

static const struct {
	const char *name;
	u64 bit;
} branch_kinds[] = {
	{ "u", PERF_SAMPLE_BRANCH_USER },
	{ "k", PERF_SAMPLE_BRANCH_KERNEL },
	{ "hv", PERF_SAMPLE_BRANCH_HV },
	{ "any", PERF_SAMPLE_BRANCH_ANY },
	{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
	{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
	{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
	{ "call", PERF_SAMPLE_BRANCH_CALL },
	{ "cond", PERF_SAMPLE_BRANCH_COND },
	{ "abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX },
	{ "in_tx", PERF_SAMPLE_BRANCH_IN_TX },
	{ "no_tx", PERF_SAMPLE_BRANCH_NO_TX },
	{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
	{ "stack", PERF_SAMPLE_BRANCH_CALL_STACK },
};

struct error *branch_filter_parse(const char *text, u64 *bits)
{
	CLEANUP(text_vector_deinit) text_vector words = { 0 };
	text_split(text, ',', &words);
	*bits = 0;
	vector_each(word, &words) {
		size_t i = 0;
		while (i < ARRAY_SIZE(branch_kinds) && strcasecmp(*word, branch_kinds[i].name) != 0)
			i++;
		if (i == ARRAY_SIZE(branch_kinds))
			return error_hint(
				error_usage("unknown kind of branch '%s'", *word),
				"the kinds are any, any_call, any_ret, call, ind_call, "
				"ind_jmp, cond, abort_tx, in_tx, no_tx, save_type, stack, "
				"u, k and hv");
		*bits |= branch_kinds[i].bit;
	}
	if (!(*bits & ~(u64)PERF_SAMPLE_BRANCH_PLM_ALL))
		*bits |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}
