#include "count/event_set.h"

#include "base/text.h"
#include "os/event_parse.h"
#include "os/pmu.h"

static const char *const details[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
	 "iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

/* Few processors count stalls, so they are left out unless sysfs names them. */
static struct error *add_stalls(event_list *events)
{
	static const char *const names[] = { "stalled-cycles-frontend", "stalled-cycles-backend" };
	CLEANUP(pmus_deinit) pmu_list pmus = { 0 };
	pmus_load(&pmus);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		vector_each(pmu, &pmus) {
			CLEANUP(pmu_alias_deinit) struct pmu_alias alias = { 0 };
			if (text_equal(pmu->name, "cpu") && pmu_alias_find(pmu, names[i], &alias))
				TRY(events_parse(names[i], events));
		}
	}
	return NULL;
}

static struct error *add_defaults(bool is_per_cpu, event_list *events)
{
	TRY(events_parse(is_per_cpu ? "cpu-clock" : "task-clock", events));
	TRY(events_parse("context-switches,cpu-migrations,page-faults,cycles", events));
	TRY(add_stalls(events));
	return events_parse("instructions,branches,branch-misses", events);
}

static bool has_generic(const event_list *events, const char *name)
{
	vector_each(event, events)
		if (event_is_generic(event, name) && !event->has_privilege_modifier)
			return true;
	return false;
}

/* Two new events go in a group, so that multiplexing cannot skew their ratio. */
static struct error *add_for_metric(const struct metric *metric, event_list *events)
{
	bool lacks_numerator = !has_generic(events, metric->numerator);
	bool lacks_denominator = !has_generic(events, metric->denominator);
	AUTO_FREE char *both = text_format("{%s,%s}", metric->numerator, metric->denominator);
	if (lacks_numerator)
		return events_parse(lacks_denominator ? both : metric->numerator, events);
	return lacks_denominator ? events_parse(metric->denominator, events) : NULL;
}

static struct error *join_in_one_group(event_list *events)
{
	const char *pmu = NULL;
	vector_each(event, events) {
		if (pmu && event->pmu && event->cpus.count && !text_equal(pmu, event->pmu))
			return error_hint(
				error_usage("-g cannot join events of %s and %s", pmu, event->pmu),
				"use -e '{...}', which makes a group for each core type");
		pmu = event->cpus.count ? event->pmu : pmu;
		event->is_group_member = event > events->items;
	}
	return NULL;
}

struct error *event_set_build(const struct event_choice *choice, bool is_per_cpu,
			      event_list *events, metric_list *chosen)
{
	if (choice->counts_nothing)
		return NULL;
	vector_each(name, &choice->metrics)
		TRY(metrics_choose(*name, chosen));
	TRY(events_parse_all(&choice->texts, events));
	if (!events->count && !chosen->count)
		TRY(add_defaults(is_per_cpu, events));
	for (size_t i = 0; i < MIN((size_t)choice->detail, ARRAY_SIZE(details)); i++)
		TRY(events_parse(details[i], events));
	vector_each(metric, chosen)
		TRY(add_for_metric(*metric, events));
	TRY(events_keep_level(events, choice->only_user, choice->only_kernel));
	return choice->is_one_group ? join_in_one_group(events) : NULL;
}
