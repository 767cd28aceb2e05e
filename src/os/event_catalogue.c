#include "os/event_catalogue.h"

#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "os/event_parse.h"
#include "os/generic_events.h"
#include "os/perf_open.h"
#include "os/pmu.h"
#include "os/tracefs.h"
#include "os/vendor_events.h"

static char *copy_if_any(const char *text)
{
	return text ? text_copy(text) : NULL;
}

/* Without the right to try, it is taken to be there if the processor has counters at all. */
static bool can_count(const char *name)
{
	CLEANUP(event_list_deinit) event_list events = { 0 };
	error_destroy(events_parse(name, &events));
	vector_each(event, &events) {
		event->attr.disabled = true;
		int fd = perf_open(event, &(struct scope){ .cgroup_fd = -1 }, -1, -1);
		if (fd >= 0)
			return close(fd) == 0;
		if (errno == EACCES || errno == EPERM) {
			CLEANUP(pmus_deinit) pmu_list pmus = { 0 };
			pmus_load(&pmus);
			return pmus_count_cores(&pmus) > 0;
		}
	}
	return false;
}

static struct error *add_generic(event_catalogue *catalogue, u32 type, bool are_tools)
{
	for (const struct generic_event *row = generic_events; row->name; row++)
		if (row->type == type && (row->tool != TOOL_NONE) == are_tools &&
		    (type == PERF_TYPE_SOFTWARE || can_count(row->name)))
			vector_push(catalogue, (struct listed_event){ text_copy(row->name),
								      copy_if_any(row->alias) });
	return NULL;
}

struct error *catalogue_add_hardware(event_catalogue *catalogue)
{
	return add_generic(catalogue, PERF_TYPE_HARDWARE, false);
}

struct error *catalogue_add_software(event_catalogue *catalogue)
{
	return add_generic(catalogue, PERF_TYPE_SOFTWARE, false);
}

struct error *catalogue_add_tools(event_catalogue *catalogue)
{
	return add_generic(catalogue, PERF_TYPE_SOFTWARE, true);
}

struct error *catalogue_add_caches(event_catalogue *catalogue)
{
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	cache_event_names(&names);
	vector_each(name, &names)
		if (can_count(*name))
			vector_push(catalogue, (struct listed_event){ text_copy(*name) });
	return NULL;
}

struct error *catalogue_add_pmu_aliases(event_catalogue *catalogue)
{
	CLEANUP(pmus_deinit) pmu_list pmus = { 0 };
	pmus_load(&pmus);
	vector_each(pmu, &pmus) {
		CLEANUP(text_vector_deinit) text_vector names = { 0 };
		pmu_alias_names(pmu, &names);
		vector_each(name, &names) {
			struct pmu_alias alias;
			if (!pmu_alias_find(pmu, *name, &alias))
				continue;
			char *full = text_format("%s/%s/", pmu->name, *name);
			struct listed_event event = { pmu->is_core ? text_copy(*name) : full,
						      pmu->is_core ? full : NULL,
						      text_copy(pmu->name), alias.terms,
						      alias.unit };
			vector_push(catalogue, event);
		}
	}
	return NULL;
}

struct error *catalogue_add_vendor_events(event_catalogue *catalogue)
{
	CLEANUP(pmus_deinit) pmu_list pmus = { 0 };
	pmus_load(&pmus);
	/* libpfm4 goes by the processor's model, even where a hypervisor hides the counters. */
	if (!pmus_count_cores(&pmus))
		return NULL;
	CLEANUP(vendor_events_deinit) vendor_event_list events = { 0 };
	TRY(vendor_events_list(&events));
	vector_each(event, &events)
		vector_push(catalogue,
			    (struct listed_event){ .name = text_copy(event->name),
						   .pmu = text_copy(event->pmu),
						   .description = text_copy(event->description) });
	return NULL;
}

struct error *catalogue_add_tracepoints(event_catalogue *catalogue)
{
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	TRY(tracepoints_match("*", "*", &names));
	vector_each(name, &names)
		vector_push(catalogue, (struct listed_event){ text_copy(*name) });
	return NULL;
}

void catalogue_deinit(event_catalogue *catalogue)
{
	vector_each(event, catalogue) {
		free(event->name);
		free(event->alias);
		free(event->pmu);
		free(event->encoding);
		free(event->unit);
		free(event->description);
	}
	vector_deinit(catalogue);
}
