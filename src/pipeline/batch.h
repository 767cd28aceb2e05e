/* A run of records on its way through the pipeline. One stage at a time has it. */
#pragma once

#include "event/block.h"
#include "event/code_fields.h"
#include "event/source.h"
#include "model/model.h"
#include "profile/sink.h"
#include "unwind/unwinder.h"

struct batch_sample {
	struct sample_record record;
	struct bytes raw;
	const struct address_space *space, *kernel;
	u64 time;
	s32 pid, tid, cpu;
	u32 row;
	u16 event;
	u8 mode;
	/* From the worker. */
	u32 frames_end; /* its frames begin where the last sample's end */
	const char *thread_name;
	struct batch_payload *payload;
};

struct batch_payload {
	struct payload payload;
	struct branch *branches;
	struct raw_frame *branch_frames; /* from and to, for each branch */
	/* Functions that the fields point to. No stack has them, but the profile must name them. */
	struct raw_frame *code_frames;
	u8 code_frame_count;
};

/* `event` holds the model's rows and the image set's id, not yet the profile's. */
struct batch_task {
	struct task_event event;
	size_t samples_before;
};

struct batch {
	struct batch *next;
	bool is_unwound;
	u64 submitted_at;
	bool starts_afresh; /* its rows count from 1 again, and the profile is to be renewed */
	unsigned image_generation; /* see image_set_generation() */
	size_t counted_bytes; /* its part of the pipeline's total */
	VECTOR(struct batch_sample) samples;
	VECTOR(struct batch_task) tasks;
	VECTOR(struct block *) blocks;
	struct model_changes changes;
	raw_frames frames;
	struct arena payloads;
	size_t payload_bytes;
};

struct batch *batch_create(void);
void batch_clear(struct batch *batch);
void batch_destroy(struct batch *batch);
/* Roughly the memory that it takes, apart from its blocks. */
size_t batch_bytes(const struct batch *batch);

void batch_add(struct batch *batch, const struct record *record, const struct model_effect *effect);
/* Fills in the frames and payloads, and lets go of the samples' bytes. */
void batch_unwind(struct batch *batch, struct unwinder *unwinder, const event_list *events,
		  const struct code_fields *code_fields_by_event);
