/* What a recording says about itself and its machine, as named texts in the order they came. */
#pragma once

#include "base/vector.h"

/* The names are those that `perf report --header` prints. */
#define FACT_CAPTURED "captured on"
#define FACT_HOSTNAME "hostname"
#define FACT_RELEASE "os release"
#define FACT_ARCH "arch"
#define FACT_CPUS_ONLINE "nrcpus online"
#define FACT_CPUS_AVAILABLE "nrcpus avail"
#define FACT_CPU "cpudesc"
#define FACT_MEMORY "total memory"
#define FACT_COMMAND_LINE "cmdline"
#define FACT_SEAR_VERSION "sear version"
/* May repeat: a sentence for the verdict on what the recording lacks and what would mend it. */
#define FACT_ADVICE "advice"

struct fact {
	char *name;
	char *value;
};

typedef VECTOR(struct fact) fact_list;

/* Does nothing if this name already has this value. */
PRINTF_LIKE(3, 4) void facts_add(fact_list *facts, const char *name, const char *format, ...);
void facts_add_all(fact_list *facts, const fact_list *more);
/* Sets FACT_CAPTURED to the present. */
void facts_set_captured(fact_list *facts);
/* The first value, or NULL. */
const char *facts_get(const fact_list *facts, const char *name);
void facts_deinit(fact_list *facts);
