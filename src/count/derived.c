#include "count/derived.h"

#include <strings.h>

#include "base/text.h"
#include "os/generic_events.h"

#define PERCENT 100, 2, "%"

const struct metric metrics[] = {
	{ "IPC", "instructions", "cycles", 1, 2, " ", "insn per cycle", "instructions per cycle" },
	{ "CPI", "cycles", "instructions", 1, 2, " ", NULL, "cycles per instruction" },
	{ "branch-miss-rate", "branch-misses", "branches", PERCENT, "of all branches",
	  "mispredicted branches, in percent" },
	{ "cache-miss-rate", "cache-misses", "cache-references", 100, 3, " %", "of all cache refs",
	  "cache references that miss, in percent" },
	{ "l1d-miss-rate", "L1-dcache-load-misses", "L1-dcache-loads", PERCENT,
	  "of all L1-dcache accesses", "level 1 data loads that miss, in percent" },
	{ "l1i-miss-rate", "L1-icache-load-misses", "L1-icache-loads", PERCENT,
	  "of all L1-icache accesses", "level 1 instruction fetches that miss, in percent" },
	{ "llc-miss-rate", "LLC-load-misses", "LLC-loads", PERCENT, "of all LL-cache accesses",
	  "last-level cache loads that miss, in percent" },
	{ "dtlb-miss-rate", "dTLB-load-misses", "dTLB-loads", PERCENT, "of all dTLB cache accesses",
	  "data TLB loads that miss, in percent" },
	{ "itlb-miss-rate", "iTLB-load-misses", "iTLB-loads", PERCENT, "of all iTLB cache accesses",
	  "instruction TLB loads that miss, in percent" },
	{ "frontend-idle", "stalled-cycles-frontend", "cycles", PERCENT, "frontend cycles idle",
	  "cycles with a stalled front end, in percent" },
	{ "backend-idle", "stalled-cycles-backend", "cycles", PERCENT, "backend cycles idle",
	  "cycles with a stalled back end, in percent" },
	{ 0 },
};

struct error *metrics_choose(const char *name, metric_list *chosen)
{
	size_t before = chosen->count;
	struct suggestion suggestion = { .typed = name };
	for (const struct metric *metric = metrics; metric->name; metric++) {
		if (text_equal(name, "all") || strcasecmp(name, metric->name) == 0)
			vector_push(chosen, metric);
		suggestion_offer(&suggestion, metric->name);
	}
	if (chosen->count > before)
		return NULL;
	struct error *error = error_usage("unknown metric '%s'", name);
	if (suggestion.best)
		error = error_hint(error, "did you mean '%s'?", suggestion.best);
	return error_hint(error, "'sear list metric' shows the metrics");
}

/* On a hybrid ARM processor, a generic event is opened as its PMU's alias, but keeps its name. */
static bool is_named_on_core_type(const struct event *event, const struct generic_event *generic)
{
	const char *slash = event->pmu ? strchr(event->name, '/') : NULL;
	if (!slash)
		return false;
	AUTO_FREE char *name = text_copy_sized(slash + 1, strcspn(slash + 1, ",/"));
	struct generic_event found;
	return generic_event_find(name, &found) && found.type == generic->type &&
	       found.config == generic->config;
}

bool event_is_generic(const struct event *event, const char *name)
{
	struct generic_event generic;
	if (event->attr.type == PERF_TYPE_TRACEPOINT || !generic_event_find(name, &generic))
		return false;
	return (event->attr.type == generic.type &&
		(event->attr.config & PERF_HW_EVENT_MASK) == generic.config) ||
	       is_named_on_core_type(event, &generic);
}

bool events_are_comparable(const struct event *a, const struct event *b)
{
	return a->attr.exclude_user == b->attr.exclude_user &&
	       a->attr.exclude_kernel == b->attr.exclude_kernel &&
	       a->attr.exclude_hv == b->attr.exclude_hv &&
	       a->attr.exclude_host == b->attr.exclude_host &&
	       a->attr.exclude_idle == b->attr.exclude_idle &&
	       (!a->pmu || !b->pmu || text_equal(a->pmu, b->pmu));
}
