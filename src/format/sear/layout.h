/* The numbers of the .sear format, and the predictions that its writer and reader share. */
#pragma once

#include "base/vector.h"

#define SEAR_MAGIC "SEAR\r\n\x1a\n"
#define SEAR_MAGIC_SIZE 8
#define SEAR_FORMAT_VERSION 1
#define SEAR_HEADER_SIZE 12
#define SEAR_LARGEST_CHUNK (256 * MIB)

enum chunk_type {
	CHUNK_NAMES = 1,
	CHUNK_SAMPLES = 2,
	CHUNK_INDEX = 3,
	CHUNK_END = 4,
	CHUNK_BODIES = 5,
};

enum names_column {
	NAMES_STRINGS,
	NAMES_FACTS,
	NAMES_EVENTS,
	NAMES_IMAGES,
	NAMES_CONTAINERS,
	NAMES_THREADS,
	NAMES_FUNCTIONS,
	NAMES_FRAME_SHAPES,
	NAMES_FRAME_SYMBOL_OFFSETS,
	NAMES_FRAME_STARTS,
	NAMES_LOCATION_FUNCTIONS,
	NAMES_LOCATION_LINES,
	NAMES_STACK_PARENTS,
	NAMES_STACK_CODES,
	NAMES_STACK_FRAMES,
	NAMES_SERIES,
	NAMES_VARIABLES,
	NAMES_COLUMN_COUNT,
};

enum samples_column {
	SAMPLES_EVENTS,
	SAMPLES_CPUS,
	SAMPLES_TIMES,
	SAMPLES_WEIGHTS,
	SAMPLES_THREADS,
	SAMPLES_STACKS,
	SAMPLES_PAYLOADS,
	SAMPLES_TASK_EVENTS,
	SAMPLES_COLUMN_COUNT,
};

enum { EVENT_HAS_STACKS = 1, EVENT_IS_GROUP_MEMBER = 2 };
enum { SAMPLE_HAS_PAYLOAD = 1, SAMPLE_IS_SUM = 2, SAMPLE_FLAG_BITS = 2 };
enum {
	TASK_IS_EXEC = 1,
	TASK_IS_SYNTHETIC = 2,
	TASK_IS_OUT = 4,
	TASK_IS_PREEMPTED = 8,
	TASK_IS_DATA = 16
};

/* A function's next frame mostly has the same start and file, and a line nearby. */
struct function_history {
	u64 start;
	u32 file, line;
	u32 image; /* kept by the reader alone */
};

/* A frame mostly calls one of the frames that it called before: these, the latest first. */
#define RECENT_CALLEES 8

struct callee_history {
	u32 frames[RECENT_CALLEES];
};

enum { CODE_NEXT_FRAME = RECENT_CALLEES, CODE_OTHER_FRAME };

static inline void callee_history_note(struct callee_history *history, unsigned code, u32 frame)
{
	for (unsigned i = MIN(code, RECENT_CALLEES - 1); i; i--)
		history->frames[i] = history->frames[i - 1];
	history->frames[0] = frame;
}

/* Carried from one chunk of names to the next. The ids in it are the file's. */
struct names_history {
	VECTOR(struct function_history) functions;
	VECTOR(struct callee_history) callees;
	u32 highest_frame; /* that a stack has used */
};

static inline void names_history_deinit(struct names_history *history)
{
	vector_deinit(&history->functions);
	vector_deinit(&history->callees);
}

#define TIME_LANES 64

/* Zeroed at each chunk of samples. A CPU's samples come at a steady interval. */
struct samples_history {
	struct {
		u64 time, interval;
	} lanes[TIME_LANES];
	u64 weight;
	u64 task_time;
	u32 highest_stack;
};

static inline u64 predicted_time(const struct samples_history *history, s32 cpu)
{
	return history->lanes[(u32)cpu % TIME_LANES].time +
	       history->lanes[(u32)cpu % TIME_LANES].interval;
}

static inline void note_time(struct samples_history *history, s32 cpu, u64 time)
{
	__typeof__(*history->lanes) *lane = &history->lanes[(u32)cpu % TIME_LANES];
	lane->interval = lane->time ? time - lane->time : 0;
	lane->time = time;
}
