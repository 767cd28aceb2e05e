#include "pipeline/batch.h"

#include "event/decode.h"

struct batch *batch_create(void)
{
	return NEW(struct batch);
}

static void release_blocks(struct batch *batch)
{
	vector_each(block, &batch->blocks)
		block_release(*block);
	batch->blocks.count = 0;
}

void batch_clear(struct batch *batch)
{
	release_blocks(batch);
	model_changes_clear(&batch->changes);
	arena_clear(&batch->payloads);
	batch->samples.count = batch->tasks.count = batch->frames.count = 0;
	batch->is_unwound = batch->starts_afresh = false;
	batch->counted_bytes = batch->payload_bytes = 0;
	batch->next = NULL;
}

void batch_destroy(struct batch *batch)
{
	release_blocks(batch);
	model_changes_deinit(&batch->changes);
	arena_deinit(&batch->payloads);
	vector_deinit(&batch->samples);
	vector_deinit(&batch->tasks);
	vector_deinit(&batch->blocks);
	vector_deinit(&batch->frames);
	free(batch);
}

size_t batch_bytes(const struct batch *batch)
{
	return sizeof *batch + batch->samples.capacity * vector_item_size(&batch->samples) +
	       batch->tasks.capacity * vector_item_size(&batch->tasks) +
	       batch->frames.capacity * vector_item_size(&batch->frames) +
	       batch->changes.rows.capacity * vector_item_size(&batch->changes.rows) +
	       batch->payload_bytes;
}

static void hold_block(struct batch *batch, struct block *block)
{
	for (size_t i = batch->blocks.count; i--;)
		if (batch->blocks.items[i] == block)
			return;
	vector_push(&batch->blocks, block_retain(block));
}

static struct task_event task_event_of(const struct record *record,
				       const struct model_effect *effect)
{
	struct task_event event = {
		.kind = record->kind,
		.time = record->time,
		.thread = effect->row,
		.other_thread = effect->other_row,
		.cpu = record->cpu,
	};
	if (record->kind == RECORD_MAPPING) {
		event.image = effect->image->id;
		event.start = record->mapping.start;
		event.size = record->mapping.size;
		event.offset = record->mapping.offset;
		event.is_data = !record->mapping.is_executable;
	} else if (record->kind == RECORD_SWITCH) {
		event.is_out = record->context_switch.is_out;
		event.is_preempted = record->context_switch.is_preempted;
	} else if (record->kind == RECORD_LOST || record->kind == RECORD_THROTTLE) {
		event.event = record->event;
		event.count = record->kind == RECORD_LOST ? record->lost.count : 0;
	} else if (record->kind == RECORD_RUN_DELAY || record->kind == RECORD_MOMENT) {
		event.count = record->nanoseconds;
	}
	event.is_exec = record->kind == RECORD_COMM && record->comm.is_exec;
	event.is_synthetic = record->kind == RECORD_FORK && record->task.is_synthetic;
	return event;
}

void batch_add(struct batch *batch, const struct record *record, const struct model_effect *effect)
{
	if (record->kind != RECORD_SAMPLE) {
		if (record->kind != RECORD_CONTAINER)
			vector_push(&batch->tasks,
				    (struct batch_task){ task_event_of(record, effect),
							 batch->samples.count });
		return;
	}
	if (record->block)
		hold_block(batch, record->block);
	vector_push(&batch->samples, (struct batch_sample){
					     .record = record->sample,
					     .raw = record->raw,
					     .space = effect->space,
					     .kernel = effect->kernel,
					     .time = record->time,
					     .pid = record->pid,
					     .tid = record->tid,
					     .cpu = record->cpu,
					     .row = effect->row,
					     .event = record->event,
					     .mode = record->mode,
				     });
}

static struct batch_payload *take_payload(struct arena *arena, const struct unwinder *unwinder,
					  const struct unwind_input *input, struct bytes raw,
					  const struct code_fields *code)
{
	struct sample_extras extras;
	decode_details(input->attr, raw, &extras);
	/* An event that is only read, in a group with :S, gets its leader's fields, not its own. */
	if (input->attr->sample_type & PERF_SAMPLE_READ && !input->attr->sample_period)
		extras.raw.size = 0;
	size_t count = extras.branch_count;
	struct batch_payload *result = arena_allocate(arena, sizeof *result);
	result->branches = arena_allocate(arena, count * sizeof *result->branches);
	result->branch_frames = arena_allocate(arena, 2 * count * sizeof *result->branch_frames);
	result->payload = (struct payload){
		.address = extras.address,
		.physical_address = extras.physical_address,
		.latency = extras.weight,
		.data_source = extras.data_source,
		.raw = { arena_copy(arena, extras.raw.data, extras.raw.size), extras.raw.size },
		.branches = result->branches,
		.branch_count = count,
	};
	for (size_t i = 0; i < count; i++) {
		const u8 *entry = extras.branches + i * sizeof(struct perf_branch_entry);
		struct branch branch = { load_u64(entry), load_u64(entry + 8),
					 load_u64(entry + 16) };
		result->branches[i] = branch;
		result->branch_frames[2 * i] = unwind_locate(unwinder, input, branch.from);
		result->branch_frames[2 * i + 1] = unwind_locate(unwinder, input, branch.to);
	}
	result->code_frames = arena_allocate(arena, code->count * sizeof *result->code_frames);
	result->code_frame_count = code->count;
	for (size_t i = 0; i < code->count; i++)
		result->code_frames[i] =
			unwind_locate(unwinder, input, code_fields_read(code, i, extras.raw));
	return result;
}

void batch_unwind(struct batch *batch, struct unwinder *unwinder, const event_list *events,
		  const struct code_fields *code_fields_by_event)
{
	vector_each(sample, &batch->samples) {
		const struct unwind_input input = {
			&sample->record, &events->items[sample->event].attr,
			sample->space,	 sample->kernel,
			sample->time,	 sample->pid,
			sample->tid,	 sample->mode,
			sample->raw,
		};
		const char *name = unwind_sample(unwinder, &input, &batch->frames);
		sample->thread_name = name ? arena_text(&batch->payloads, name) : NULL;
		sample->frames_end = batch->frames.count;
		if (!(input.attr->sample_type & SAMPLE_DETAIL_BITS))
			continue;
		sample->payload = take_payload(&batch->payloads, unwinder, &input, sample->raw,
					       &code_fields_by_event[sample->event]);
		batch->payload_bytes +=
			sizeof *sample->payload + sample->payload->payload.raw.size +
			2 * sample->payload->payload.branch_count * sizeof(struct branch);
	}
	release_blocks(batch);
}
