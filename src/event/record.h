/* A decoded record: what every source gives the pipeline, whether it comes from a ring or a file.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdatomic.h>

#include "base/build_id.h"
#include "base/file_stamp.h"

/* .sear files store these numbers. */
enum record_kind {
	RECORD_SAMPLE = 0,
	RECORD_MAPPING = 1,
	RECORD_COMM = 2,
	RECORD_FORK = 3,
	RECORD_EXIT = 4,
	RECORD_SWITCH = 5,
	RECORD_LOST = 6,
	RECORD_THROTTLE = 7,
	RECORD_CONTAINER = 8, /* the process, and its later children, run in this container */
	/* Only --wall and --off-cpu make these two, and no file holds them. */
	RECORD_RUN_DELAY, /* the thread has waited for a CPU for `nanoseconds` in all */
	RECORD_MOMENT, /* nothing more will be said of what is over `nanoseconds` old */
	RECORD_OTHER, /* of no use to the pipeline; see `raw` */
	RECORD_IDLE, /* a live source has nothing more for now */
	RECORD_END,
};

/* Fields that few events have. A field is there if its PERF_SAMPLE_ bit is in the event's attr. */
#define SAMPLE_DETAIL_BITS                                                                    \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT | \
	 PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR)

/* The arrays are of u64 and may be unaligned: read them with load_u64(). */
struct sample_record {
	u64 ip;
	u64 period;
	const u8 *chain; /* leaf first, with PERF_CONTEXT_ markers */
	const u8 *registers; /* one for each bit of attr.sample_regs_user, or NULL */
	const u8 *stack; /* the copy, from the stack pointer up */
	u32 chain_length;
	u32 stack_size; /* the bytes that are real */
	bool is_32_bit; /* the registers' ABI */
	bool stack_is_full; /* the copy stopped at its size limit */
};

/* From decode_details(). */
struct sample_extras {
	u64 address;
	u64 physical_address;
	u64 weight; /* union perf_sample_weight */
	u64 data_source; /* union perf_mem_data_src */
	struct bytes raw; /* a tracepoint's fields */
	struct bytes read_values; /* laid out by attr.read_format */
	const u8 *branches; /* struct perf_branch_entry, newest first */
	u32 branch_count;
};

/* What the kernel or the source knows a mapped file by. */
struct file_identity {
	struct build_id build_id;
	u32 major, minor;
	u64 inode;
};

/*
 * A file that a live source opened in the target's own namespace while it could. The source owns
 * this and its descriptors, and gives the same pointer for the same file while anything holds it.
 */
struct opened_file {
	int fd; /* -1 if it could not be had */
	int root; /* the root folder of the process, or -1 for sear's own */
	struct file_stamp stamp; /* when it was opened */
	atomic_uint holders; /* its records, each until the next is asked for, and its images */
};

/* With pid -1 it is the kernel's ("[kernel.kallsyms]...") or a module's. */
struct mapping_record {
	u64 start, size, offset;
	const char *path;
	struct file_identity identity;
	struct opened_file *opened; /* NULL in a file: the path is looked up */
	bool is_executable;
};

/* False for anonymous memory, in any of the ways that the kernel spells it, and for the vDSO. */
bool mapping_has_file(const struct mapping_record *mapping);

struct record {
	enum record_kind kind;
	u16 event; /* index in the source's events */
	u8 mode; /* PERF_RECORD_MISC_USER, _KERNEL, _GUEST_KERNEL... */
	s32 pid, tid; /* -1 when unknown */
	s32 cpu; /* -1 when unknown */
	u64 time; /* nanoseconds; 0 when unknown, or before the recording began */
	union {
		struct sample_record sample;
		struct mapping_record mapping;
		struct {
			const char *name;
			bool is_exec;
		} comm;
		struct {
			s32 parent_pid, parent_tid;
			bool is_synthetic; /* the task already ran: it inherits no mappings */
		} task; /* fork and exit */
		struct {
			s32 other_pid, other_tid; /* -1 unless the whole CPU was watched */
			bool is_out, is_preempted;
		} context_switch;
		struct {
			u64 count;
		} lost;
		struct {
			const char *id, *name;
		} container;
		u64 nanoseconds;
	};
	/* The record in the kernel's layout and the host's byte order; may be empty unless a
	 * sample. */
	struct bytes raw;
	/* What a sample points into. NULL: it lasts as long as the source. */
	struct block *block;
};
