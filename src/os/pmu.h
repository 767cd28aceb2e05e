/* The performance monitoring units that sysfs describes. SEAR_SYSFS names another root for /sys. */
#pragma once

#include "base/error.h"
#include "event/event.h"

struct pmu {
	char *name;
	char *folder;
	u32 type;
	int_vector cpus; /* where it counts; empty for everywhere */
	bool is_core; /* it counts the generic hardware events of its CPUs */
};

typedef VECTOR(struct pmu) pmu_list;

/* A named event of a PMU. */
struct pmu_alias {
	char *terms; /* "event=0x3c,umask=0x01" */
	char *unit; /* or NULL */
	double scale; /* or 0 */
};

const char *sysfs_root(void);

/* Sorted by name, except that Intel's big cores come before its small ones. */
void pmus_load(pmu_list *pmus);
void pmus_deinit(pmu_list *pmus);
/* More than one on a hybrid processor. */
size_t pmus_count_cores(const pmu_list *pmus);
/* By its name, a glob, or the name that numbered units share: "imc" for "uncore_imc_0". */
bool pmu_is_called(const struct pmu *pmu, const char *typed);

void pmu_alias_names(const struct pmu *pmu, text_vector *names);
bool pmu_alias_find(const struct pmu *pmu, const char *name, struct pmu_alias *alias);
void pmu_alias_deinit(struct pmu_alias *alias);

void pmu_field_names(const struct pmu *pmu, text_vector *names);
bool pmu_has_field(const struct pmu *pmu, const char *name);
/* Spreads `value` over the bits that the PMU's format gives the field. */
MUST_USE struct error *pmu_set_field(const struct pmu *pmu, const char *name, u64 value,
				     struct perf_event_attr *attr);
/* Where "config", "config1" or "config2" is; NULL for any other name. */
__u64 *attr_config_word(struct perf_event_attr *attr, const char *name);
/* Sets the event's `pmu`, `cpus` and `is_machine_wide`. */
void pmu_claim_event(const struct pmu *pmu, struct event *event);
