#include "os/vendor_events.h"

#include <ctype.h>
#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>

#include "base/library.h"

#define PFM_FUNCTIONS(F)             \
	F(pfm_initialize)            \
	F(pfm_strerror)              \
	F(pfm_get_os_event_encoding) \
	F(pfm_get_pmu_info) F(pfm_get_event_next) F(pfm_get_event_info) F(pfm_get_event_attr_info)
DEFINE_OPTIONAL_LIBRARY(pfm, "libpfm.so.4", "libpfm4", PFM_FUNCTIONS);

static struct error *start(void)
{
	TRY(pfm_load());
	int status = pfm.pfm_initialize();
	return status == PFM_SUCCESS ? NULL : error_new("libpfm4: %s", pfm.pfm_strerror(status));
}

struct error *vendor_event_encode(const char *name, struct perf_event_attr *attr)
{
	TRY(start());
	/* libpfm4 may be built for a longer attr than sear is. */
	union {
		struct perf_event_attr attr;
		u8 room[512];
	} encoded = { .room = { 0 } };
	pfm_perf_encode_arg_t request = { .attr = &encoded.attr, .size = sizeof request };
	int status = pfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH,
						   PFM_OS_PERF_EVENT, &request);
	if (status != PFM_SUCCESS) {
		struct error *error = error_usage("%s", pfm.pfm_strerror(status));
		error->code = status == PFM_ERR_NOTFOUND ? ENOENT : EINVAL;
		return error;
	}
	attr->type = encoded.attr.type;
	attr->config = encoded.attr.config;
	attr->config1 = encoded.attr.config1;
	attr->config2 = encoded.attr.config2;
	attr->exclude_user = encoded.attr.exclude_user;
	attr->exclude_kernel = encoded.attr.exclude_kernel;
	return NULL;
}

static void add(vendor_event_list *events, const char *pmu, char *name, const char *description)
{
	for (char *at = name; *at; at++)
		*at = (char)tolower((u8)*at);
	vector_push(events, (struct vendor_event){ name, pmu, description ? description : "" });
}

static void add_with_masks(vendor_event_list *events, const char *pmu, int index)
{
	pfm_event_info_t event = { .size = sizeof event };
	if (pfm.pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	size_t before = events->count;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof mask };
		if (pfm.pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK)
			add(events, pmu, text_format("%s.%s", event.name, mask.name), mask.desc);
	}
	if (events->count == before)
		add(events, pmu, text_copy(event.name), event.desc);
}

struct error *vendor_events_list(vendor_event_list *events)
{
	TRY(start());
	for (int number = PFM_PMU_NONE; number < PFM_PMU_MAX; number++) {
		pfm_pmu_info_t pmu = { .size = sizeof pmu };
		if (pfm.pfm_get_pmu_info(number, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type == PFM_PMU_TYPE_OS_GENERIC)
			continue;
		for (int index = pmu.first_event; index >= 0; index = pfm.pfm_get_event_next(index))
			add_with_masks(events, pmu.name, index);
	}
	return NULL;
}

void vendor_events_deinit(vendor_event_list *events)
{
	vector_each(event, events)
		free(event->name);
	vector_deinit(events);
}
