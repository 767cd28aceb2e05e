#include "cmd/event_options.h"

#include "os/event_parse.h"
#include "os/sampler.h"

struct error *option_event_filter(void *field, const char *text, bool negated)
{
	return events_add_filter(field, text);
}

static struct error *option_branch_filter(void *field, const char *text, bool negated)
{
	*(u64 *)field = 0;
	return negated ? NULL : branch_filter_parse(text ? text : "any", field);
}

static struct error *set_bits(u64 *field, u64 bits, bool negated)
{
	*field = negated ? *field & ~bits : *field | bits;
	return NULL;
}

static struct error *option_data(void *field, const char *text, bool negated)
{
	return set_bits(field, PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC, negated);
}

static struct error *option_physical_data(void *field, const char *text, bool negated)
{
	return set_bits(field, PERF_SAMPLE_PHYS_ADDR, negated);
}

static struct error *option_weight(void *field, const char *text, bool negated)
{
	return set_bits(field, PERF_SAMPLE_WEIGHT, negated);
}

static struct error *option_raw(void *field, const char *text, bool negated)
{
	return set_bits(field, PERF_SAMPLE_RAW, negated);
}

#define FIELD(name) offsetof(struct sampler_options, name)

const struct option sample_detail_options[] = {
	{ 'b', "branch-any", NULL, option_branch_filter, FIELD(branch_sample_type),
	  "the last branches taken, where the processor keeps them" },
	{ 'j', "branch-filter", "KINDS", option_branch_filter, FIELD(branch_sample_type),
	  "only these branches: any_call, any_ret, cond, u, k..." },
	{ 'd', "data", NULL, option_data, FIELD(more_sample_type),
	  "the data address, and where the data came from" },
	{ 0, "phys-data", NULL, option_physical_data, FIELD(more_sample_type),
	  "the physical data address" },
	{ 'W', "weight", NULL, option_weight, FIELD(more_sample_type),
	  "the event's own weight, such as a load's latency" },
	{ 'R', "raw-samples", NULL, option_raw, FIELD(more_sample_type),
	  "the PMU's raw bytes; tracepoints have them anyway" },
	{ 0, "switch-events", NULL, option_flag, FIELD(switch_events),
	  "record each context switch too" },
	{ 0, "all-user", NULL, option_flag, FIELD(only_user), "sample only in user space" },
	{ 0, "all-kernel", NULL, option_flag, FIELD(only_kernel), "sample only in the kernel" },
	{ 0 },
};
