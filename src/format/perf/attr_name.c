/* Names for the events of a perf.data that stores none, spelled as perf spells them. */
#include <linux/hw_breakpoint.h>

#include "base/output.h"
#include "format/perf/header.h"

#define NAME_AT(names, index, fallback) ((index) < ARRAY_SIZE(names) ? (names)[index] : (fallback))

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

static void write_cache_name(struct output *name, u32 config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const accesses[] = { "loads", "stores", "prefetches" };
	static const char *const misses[] = { "load-misses", "store-misses", "prefetch-misses" };
	u8 cache = config, operation = config >> 8;
	output_format(name, "%s-%s", NAME_AT(caches, cache, "unknown-cache"),
		      config >> 16 ? NAME_AT(misses, operation, "misses") :
				     NAME_AT(accesses, operation, "accesses"));
}

static void write_base_name(struct output *name, const struct perf_event_attr *attr)
{
	/* On a hybrid processor the upper half says which PMU counts it. */
	u32 generic = attr->config;
	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		output_text(name, NAME_AT(hardware_names, generic, "unknown-hardware"));
		break;
	case PERF_TYPE_SOFTWARE:
		output_text(name, NAME_AT(software_names, generic, "unknown-software"));
		break;
	case PERF_TYPE_HW_CACHE:
		write_cache_name(name, generic);
		break;
	case PERF_TYPE_RAW:
		output_format(name, "raw 0x%" PRIx64, (u64)attr->config);
		break;
	case PERF_TYPE_BREAKPOINT:
		output_format(name, "mem:0x%" PRIx64 ":%s%s%s", (u64)attr->bp_addr,
			      attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
			      attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
			      attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
		break;
	default:
		output_format(name, "%u/config=0x%" PRIx64 "/", attr->type, (u64)attr->config);
	}
}

static void write_modifiers(struct output *letters, const struct perf_event_attr *attr)
{
	bool has_levels = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	if (has_levels)
		output_format(letters, "%s%s%s", attr->exclude_kernel ? "" : "k",
			      attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
	output_repeat(letters, 'p', attr->precise_ip);
	if (attr->exclude_host || attr->exclude_guest == (has_levels || attr->precise_ip))
		output_format(letters, "%s%s", attr->exclude_host ? "" : "H",
			      attr->exclude_guest ? "" : "G");
}

char *attr_name(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return text_format("tracepoint:%" PRIu64, (u64)attr->config);
	AUTO_OUTPUT struct output name = OUTPUT_IN_MEMORY;
	AUTO_OUTPUT struct output letters = OUTPUT_IN_MEMORY;
	write_base_name(&name, attr);
	write_modifiers(&letters, attr);
	return text_format("%s%s%s", output_contents(&name), letters.size ? ":" : "",
			   output_contents(&letters));
}
