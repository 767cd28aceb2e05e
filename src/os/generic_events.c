#include "os/generic_events.h"

#include <strings.h>

#include "base/text.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name, TOOL_NONE
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name, TOOL_NONE
#define TOOL(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, TOOL_##name

const struct generic_event generic_events[] = {
	{ "branch-instructions", "branches", HARDWARE(BRANCH_INSTRUCTIONS), "br_retired" },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES), "br_mis_pred" },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES), "bus_cycles" },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES), "l1d_cache_refill" },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES), "l1d_cache" },
	{ "cpu-cycles", "cycles", HARDWARE(CPU_CYCLES), "cpu_cycles" },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS), "inst_retired" },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "stall_backend" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "stall_frontend" },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "bpf-output", NULL, SOFTWARE(BPF_OUTPUT) },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "dummy", NULL, SOFTWARE(DUMMY) },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS) },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK) },
	{ "duration_time", NULL, TOOL(DURATION_TIME) },
	{ "user_time", NULL, TOOL(USER_TIME) },
	{ "system_time", NULL, TOOL(SYSTEM_TIME) },
	{ 0 },
};

/* Each row is indexed by the kernel's number, and begins with the usual spelling. */
typedef const char *const spellings[6];

static spellings caches[] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "bpu", "btb", "bpc" },
	{ "node" },
};
static spellings operations[] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static spellings results[] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

static bool makes_sense(int cache, int operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

/* The row that the text begins with, or -1. It moves past the word and the dash after it. */
static int take_part(const char **text, spellings *rows, size_t count)
{
	for (size_t row = 0; row < count; row++) {
		for (const char *const *word = rows[row]; *word; word++) {
			size_t length = strlen(*word);
			if (strncasecmp(*text, *word, length) != 0)
				continue;
			const char *end = *text + length;
			if (!*end || (*end == '-' && end[1])) {
				*text = end + (*end == '-');
				return (int)row;
			}
		}
	}
	return -1;
}

static bool find_cache_event(const char *name, u64 *config)
{
	int cache = take_part(&name, caches, ARRAY_SIZE(caches));
	if (cache < 0)
		return false;
	int operation = take_part(&name, operations, ARRAY_SIZE(operations));
	int result = take_part(&name, results, ARRAY_SIZE(results));
	if (operation < 0)
		operation = take_part(&name, operations, ARRAY_SIZE(operations));
	operation = MAX(operation, 0);
	*config = cache | operation << 8 | MAX(result, 0) << 16;
	return !*name && makes_sense(cache, operation);
}

bool generic_event_find(const char *name, struct generic_event *found)
{
	for (const struct generic_event *row = generic_events; row->name; row++) {
		if (text_equal(name, row->name) || (row->alias && text_equal(name, row->alias))) {
			*found = *row;
			return true;
		}
	}
	*found = (struct generic_event){ .name = name, .type = PERF_TYPE_HW_CACHE };
	return find_cache_event(name, &found->config);
}

void cache_event_names(text_vector *names)
{
	for (int cache = 0; cache < (int)ARRAY_SIZE(caches); cache++) {
		for (int operation = 0; operation < (int)ARRAY_SIZE(operations); operation++) {
			if (!makes_sense(cache, operation))
				continue;
			const char *name = caches[cache][0];
			vector_push(names,
				    text_format("%s-%s-misses", name, operations[operation][0]));
			vector_push(names, text_format("%s-%s", name, operations[operation][1]));
		}
	}
}
