#include "format/perf/sample_writer.h"

#include "format/perf/encode.h"

/* For threads of text that gave no ids: above the largest pid that a kernel hands out. */
#define FIRST_INVENTED_ID (1 << 22)
#define NEWER_BRANCH_BITS (~(u64)0 << PERF_SAMPLE_BRANCH_HW_INDEX_SHIFT)
/* A record's size has 16 bits. */
#define MOST_CHAIN_BYTES (UINT16_MAX - 256)

struct perf_event_attr sample_writer_attr(const struct profile *profile, u32 event)
{
	struct perf_event_attr attr = profile->events.items[event].attr;
	/* Whether text has stacks may not be known yet. */
	bool has_stacks =
		profile->totals.items[event].has_stacks || profile->origin == ORIGIN_SCRIPT;
	attr.sample_type = (attr.sample_type & (SAMPLE_DETAIL_BITS | PERF_SAMPLE_CPU)) |
			   PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			   PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
			   (has_stacks ? PERF_SAMPLE_CALLCHAIN : 0);
	if (attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		attr.sample_type &= ~(u64)PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type &=
		attr.sample_type & PERF_SAMPLE_BRANCH_STACK ? ~NEWER_BRANCH_BITS : 0;
	attr.sample_period = MAX(attr.sample_period, 1);
	attr.read_format = PERF_FORMAT_ID;
	attr.sample_id_all = true;
	attr.exclude_callchain_user = false;
	attr.sample_regs_user = attr.sample_regs_intr = 0;
	attr.sample_stack_user = attr.aux_sample_size = 0;
	return attr;
}

static bool is_from_text(const struct profile *profile)
{
	return profile->origin == ORIGIN_SCRIPT || profile->origin == ORIGIN_FOLDED;
}

static struct record record_of_thread(const struct profile *profile, u32 row, u64 time, s32 cpu)
{
	const struct thread *thread = &profile->threads.items[row];
	struct record record = { .pid = thread->pid, .tid = thread->tid, .cpu = cpu, .time = time };
	if (thread->pid < 0 && is_from_text(profile))
		record.pid = record.tid = FIRST_INVENTED_ID + (s32)row;
	return record;
}

/* `of_thread` gives the ids and the time. */
static void write_name(struct sample_writer *writer, const struct profile *profile, u32 row,
		       struct record of_thread, bool is_exec)
{
	*id_map_insert(&writer->named_row, (u32)of_thread.tid, NULL) = row + 1;
	of_thread.kind = RECORD_COMM;
	of_thread.comm.name = profile_text(profile, profile->threads.items[row].name);
	of_thread.comm.is_exec = is_exec;
	encode_side_band(writer->out, writer->events->items, &of_thread);
}

static void add_stand_in(struct sample_writer *writer, const struct profile *profile, u32 thread,
			 struct record of_thread, u32 function)
{
	u64 address = stand_ins_address(&writer->stand_ins, profile, function);
	bool added;
	id_map_insert(&writer->mapped, pair_key(thread, stand_in_at(address)), &added);
	if (added) {
		of_thread.kind = RECORD_MAPPING;
		of_thread.mapping = stand_ins_mapping(&writer->stand_ins, stand_in_at(address));
		encode_side_band(writer->out, writer->events->items, &of_thread);
	}
	vector_push(&writer->chain, address);
}

static bool needs_stand_in(struct sample_writer *writer, const struct profile *profile,
			   const struct frame *frame)
{
	u8 kind = profile->images.items[frame->image].kind;
	if (is_from_text(profile) || kind == IMAGE_GENERATED)
		return true;
	if (!profile->functions.items[frame_function(profile, frame)].is_named)
		return false;
	if (kind == IMAGE_ELF)
		return !stand_ins_has_file(&writer->stand_ins, profile, frame->image);
	return kind == IMAGE_NONE || kind == IMAGE_ANONYMOUS;
}

/* Leaves the chain, which starts with a context marker unless it is empty, in the writer. */
static void build_chain(struct sample_writer *writer, const struct profile *profile,
			const struct sample *sample, const struct record *of_thread)
{
	u64 context = 0;
	writer->chain.count = 0;
	for (u32 stack = sample->stack; stack; stack = profile->stacks.items[stack].parent) {
		const struct frame *frame = stack_frame(profile, stack);
		if (frame->kind == CODE_TRUNCATED)
			continue;
		bool is_stand_in = needs_stand_in(writer, profile, frame);
		u64 wanted = PERF_CONTEXT_USER;
		if (!is_stand_in && (frame->kind == CODE_KERNEL || frame->kind == CODE_GUEST))
			wanted = frame->kind == CODE_KERNEL ? PERF_CONTEXT_KERNEL :
							      PERF_CONTEXT_GUEST_KERNEL;
		if (wanted != context)
			vector_push(&writer->chain, context = wanted);
		if (!is_stand_in)
			vector_push(&writer->chain, address_book_find(&writer->book, profile,
								      sample->thread, frame));
		for (size_t i = 0; is_stand_in && i < frame->location_count; i++)
			add_stand_in(writer, profile, sample->thread, *of_thread,
				     frame_locations(profile, frame)[i].function);
	}
}

static void write_late_fields(struct output *out, u64 type, const struct payload *payload)
{
	if (type & PERF_SAMPLE_RAW) {
		u32 size = align_up(payload->raw.size + sizeof size, sizeof(u64)) - sizeof size;
		output_u32(out, size);
		output_bytes(out, payload->raw.data, payload->raw.size);
		output_repeat(out, '\0', (s64)(size - payload->raw.size));
	}
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		output_u64(out, payload->branch_count);
		for (size_t i = 0; i < payload->branch_count; i++) {
			output_u64(out, payload->branches[i].from);
			output_u64(out, payload->branches[i].to);
			output_u64(out, payload->branches[i].flags);
		}
	}
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		output_u64(out, payload->latency);
	if (type & PERF_SAMPLE_DATA_SRC)
		output_u64(out, payload->data_source);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		output_u64(out, payload->physical_address);
}

static u16 mode_of(u64 context)
{
	if (context == PERF_CONTEXT_KERNEL)
		return PERF_RECORD_MISC_KERNEL;
	return context == PERF_CONTEXT_GUEST_KERNEL ? PERF_RECORD_MISC_GUEST_KERNEL :
						      PERF_RECORD_MISC_USER;
}

void sample_writer_add(struct sample_writer *writer, const struct profile *profile,
		       const struct sample *sample)
{
	struct record thread = record_of_thread(profile, sample->thread, sample->time, sample->cpu);
	const u32 *named = id_map_find(&writer->named_row, (u32)thread.tid);
	if (!named || *named != sample->thread + 1)
		write_name(writer, profile, sample->thread, thread, false);
	build_chain(writer, profile, sample, &thread);

	static const struct payload no_payload;
	const struct payload *payload = sample->payload ? sample->payload : &no_payload;
	const struct event *event = &writer->events->items[sample->event];
	const u64_vector *chain = &writer->chain;
	struct output *out = writer->out;
	u64 type = event->attr.sample_type;
	size_t start =
		encode_start(out, PERF_RECORD_SAMPLE, mode_of(chain->count ? chain->items[0] : 0));
	output_u64(out, event->ids.items[0]);
	output_u64(out, chain->count ? chain->items[1] : 0);
	output_u32(out, thread.pid);
	output_u32(out, thread.tid);
	output_u64(out, sample->time);
	if (type & PERF_SAMPLE_ADDR)
		output_u64(out, payload->address);
	if (type & PERF_SAMPLE_CPU)
		output_u64(out, MAX(sample->cpu, 0));
	output_u64(out, sample->weight);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		size_t taken = payload->raw.size +
			       payload->branch_count * sizeof(struct perf_branch_entry);
		size_t room = MOST_CHAIN_BYTES - MIN(taken, MOST_CHAIN_BYTES);
		size_t length = MIN(chain->count, room / sizeof(u64));
		output_u64(out, length);
		output_bytes(out, chain->items, length * sizeof(u64));
	}
	write_late_fields(out, type, payload);
	if (!encode_finish(out, start))
		warning("leaving out a sample of %s that is too large for a perf.data",
			event->name);
}

static void write_mapping(struct sample_writer *writer, const struct profile *profile,
			  const struct task_event *event, struct record *record)
{
	const struct profile_image *image = &profile->images.items[event->image];
	record->mapping =
		(struct mapping_record){ event->start,	      event->size,
					 event->offset,	      profile_text(profile, image->path),
					 { image->build_id }, .is_executable = !event->is_data };
	/* The offset is the address of a symbol: perf notes _text, and sear notes _stext. */
	if (image->kind == IMAGE_KERNEL)
		record->mapping.path = profile->origin == ORIGIN_PERF_DATA ?
					       KERNEL_IMAGE_NAME "_text" :
					       KERNEL_IMAGE_NAME "_stext";
	encode_side_band(writer->out, writer->events->items, record);
}

void sample_writer_add_task(struct sample_writer *writer, const struct profile *profile,
			    const struct task_event *event)
{
	address_book_note(&writer->book, profile, event);
	struct record record = record_of_thread(profile, event->thread, event->time, event->cpu);
	const struct thread *other = &profile->threads.items[event->other_thread];
	record.kind = event->kind;
	switch (event->kind) {
	case RECORD_MAPPING:
		write_mapping(writer, profile, event, &record);
		return;
	case RECORD_COMM:
		write_name(writer, profile, event->thread, record, event->is_exec);
		return;
	case RECORD_FORK:
	case RECORD_EXIT:
		record.task.parent_pid = other->pid;
		record.task.parent_tid = other->tid;
		record.task.is_synthetic = event->is_synthetic;
		break;
	case RECORD_SWITCH:
		record.context_switch.other_pid = other->pid;
		record.context_switch.other_tid = other->tid;
		record.context_switch.is_out = event->is_out;
		record.context_switch.is_preempted = event->is_preempted;
		break;
	default:
		record.lost.count = event->count;
	}
	size_t index = event->event < writer->events->count ? event->event : 0;
	encode_side_band(writer->out, &writer->events->items[index], &record);
}

void sample_writer_deinit(struct sample_writer *writer)
{
	stand_ins_deinit(&writer->stand_ins);
	address_book_deinit(&writer->book);
	id_map_deinit(&writer->named_row);
	id_map_deinit(&writer->mapped);
	vector_deinit(&writer->chain);
}
