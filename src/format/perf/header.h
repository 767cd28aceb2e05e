/* What a perf.data says about itself: in a file's header and features, or in a pipe's records. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/hash.h"
#include "event/event.h"
#include "event/facts.h"
#include "event/record.h"
#include "format/perf/layout.h"

struct named_build_id {
	const char *path;
	struct build_id id;
	u8 mode; /* PERF_RECORD_MISC_USER, _KERNEL... */
};

/* A zeroed one is empty. */
struct perf_header {
	bool is_swapped; /* written on a big-endian machine */
	bool is_pipe;
	bool is_of_running_kernel;
	event_list events; /* names are "" until perf_header_finish() */
	fact_list facts;
	struct perf_section data; /* where a file's records are */
	/* These last as long as the file's bytes and the header. */
	struct bytes features[PERF_FEATURE_COUNT];
	struct bytes embedded; /* the .sear recording at the end of a file that sear wrote */
	VECTOR(struct bytes) attrs; /* each event's, as stored: it may be newer than sear's */

	VECTOR(struct named_build_id) build_ids;
	struct span_map build_id_by_path;
	struct arena arena;
};

/* The first and the last bytes of a file: all of them in both, unless it is too large to map. */
struct file_ends {
	struct bytes head, tail;
	u64 size;
};

/* Reads the first PERF_PIPE_HEADER_SIZE bytes, which tell the mode and the byte order. */
void perf_header_start(struct perf_header *header, struct bytes start);
/* For file mode. `name` is for warnings. */
MUST_USE struct error *perf_header_read_file(struct perf_header *header, struct file_ends file,
					     const char *name);
/* Takes in a record that describes the recording, and ignores any other. */
void perf_header_read_record(struct perf_header *header, struct bytes record, struct bytes payload);
/* Applies the features, and names the events that they did not. */
MUST_USE struct error *perf_header_finish(struct perf_header *header);
void perf_header_deinit(struct perf_header *header);

void perf_header_add_build_id(struct perf_header *header, u16 misc, struct cursor body);
/* Fills in the build id, if the mapping has none and the header or the kernel has one. */
void perf_header_identify(struct perf_header *header, struct record *mapping);

/* In features.c, tracing_data.c and running_kernel.c. */
void perf_features_apply(struct perf_header *header);
void tracing_data_apply(struct bytes data, event_list *events);
bool facts_are_of_running_kernel(const fact_list *facts);
/* Whether the kernel's own mapping begins and ends, to the byte, where the running one does. */
bool mapping_is_of_running_kernel(const struct mapping_record *kernel);
/* For a mapping of the kernel, a module or the vDSO; else unknown. */
struct build_id running_kernel_build_id(const struct record *record);

/* Sets the name, unless it is empty. It ends at a NUL or with the bytes. */
void event_take_name(struct event *event, struct bytes name);
/* What perf calls an event that it knows only by its attr; to be freed. */
NEVER_NULL char *attr_name(const struct perf_event_attr *attr);

static inline u32 header_u32(const struct perf_header *header, struct cursor *cursor)
{
	u32 value = cursor_u32(cursor);
	return header->is_swapped ? __builtin_bswap32(value) : value;
}

static inline u64 header_u64(const struct perf_header *header, struct cursor *cursor)
{
	u64 value = cursor_u64(cursor);
	return header->is_swapped ? __builtin_bswap64(value) : value;
}

static inline size_t padded_text_length(struct bytes text)
{
	return text.size ? strnlen((const char *)text.data, text.size) : 0;
}
