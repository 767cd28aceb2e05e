/*
 * The numbers of the perf.data format that linux/perf_event.h lacks. Their source is
 * tools/perf/Documentation/perf.data-file-format.txt in the Linux tree.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/types.h"

#define PERF_MAGIC "PERFILE2"
#define PERF_MAGIC_SWAPPED "2ELIFREP"
#define PERF_MAGIC_FIRST_VERSION "PERFFILE"
#define PERF_MAGIC_SIZE 8
#define PERF_PIPE_HEADER_SIZE 16
#define PERF_FEATURE_COUNT 256
#define RECORD_HEADER_SIZE sizeof(struct perf_event_header)

struct perf_section {
	u64 offset, size;
};

struct perf_file_header {
	char magic[PERF_MAGIC_SIZE];
	u64 size;
	u64 attr_size; /* of one attr and the section of its ids */
	struct perf_section attrs, data, event_types;
	u64 features[PERF_FEATURE_COUNT / 64]; /* their sections are listed after the data */
};

/* Records that a profiler adds to the kernel's. */
enum tool_record {
	TOOL_RECORD_FIRST = 64,
	TOOL_RECORD_ATTR = 64,
	TOOL_RECORD_EVENT_TYPE = 65,
	TOOL_RECORD_TRACING_DATA = 66, /* followed by a payload */
	TOOL_RECORD_BUILD_ID = 67,
	TOOL_RECORD_FINISHED_ROUND = 68,
	TOOL_RECORD_ID_INDEX = 69,
	TOOL_RECORD_AUXTRACE = 71, /* followed by a payload */
	TOOL_RECORD_EVENT_UPDATE = 78,
	TOOL_RECORD_FEATURE = 80,
	TOOL_RECORD_COMPRESSED = 81,
	TOOL_RECORD_FINISHED_INIT = 82,
	TOOL_RECORD_COMPRESSED2 = 83,
	SIMPLEPERF_RECORD_FIRST = 32768,
	SIMPLEPERF_RECORD_SPLIT = 32772,
	SIMPLEPERF_RECORD_SPLIT_END = 32773,
	SIMPLEPERF_RECORD_EVENT_ID = 32774,
	SIMPLEPERF_RECORD_TRACING_DATA = 32777,
	/* No writer uses a type this high, so one marks bytes that are not a record. */
	RECORD_TYPE_LIMIT = 65536,
};

enum perf_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_CPU_DESCRIPTION = 8,
	FEATURE_CPU_ID = 9,
	FEATURE_MEMORY = 10,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENTS = 12,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUPS = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_CLOCK_RESOLUTION = 23,
	FEATURE_DIRECTORY = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_HYBRID_TOPOLOGY = 30,
	FEATURE_PERF_LAST = 32, /* in a pipe, perf 6.1 ends the features with this one */
};

/*
 * sear ends a file with a .sear recording of the same samples, and this footer. It has no bit among
 * the features, because `perf inject` crashes on a bit that it does not know.
 */
struct embedded_footer {
	u64 size; /* of the recording */
	char magic[8];
};

#define EMBEDDED_MAGIC "SEARNAME"

#define EVENT_UPDATE_NAME 2
/* In a build id record: the byte after the 20 of the id is its size. */
#define BUILD_ID_MISC_HAS_SIZE (1 << 15)
#define BUILD_ID_FIELD_SIZE 24
#define ANONYMOUS_GROUP "{anon_group}"
#define KERNEL_IMAGE_NAME "[kernel.kallsyms]"
#define TRACING_DATA_MAGIC "\027\010\104tracing"
