#include "event/decode.h"

#include "base/cursor.h"

/* Newer than the oldest kernel headers that sear builds with. */
#define FORMAT_LOST (1U << 4)
#define BRANCH_COUNTERS (1U << 19)
#define FIRST_USER_TYPE 64

#define TRAILER_BITS                                                                   \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static int count_bits(u64 bits)
{
	return __builtin_popcountll(bits);
}

void decoder_add_id(struct decoder *decoder, u64 id, u32 event)
{
	*id_map_insert(&decoder->event_by_id, id, NULL) = event;
}

void decoder_init(struct decoder *decoder, const event_list *events)
{
	*decoder = (struct decoder){ events, { 0 }, -1, -1 };
	u64 type = events->items[0].attr.sample_type;
	if (type & PERF_SAMPLE_IDENTIFIER) {
		decoder->sample_id_index = 0;
		decoder->trailer_id_index = 1;
	} else if (type & PERF_SAMPLE_ID) {
		decoder->sample_id_index = count_bits(type & (PERF_SAMPLE_IP | PERF_SAMPLE_TID |
							      PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
		decoder->trailer_id_index =
			1 + count_bits(type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
	}
	for (size_t i = 0; i < events->count; i++)
		vector_each(id, &events->items[i].ids)
			decoder_add_id(decoder, *id, i);
}

void decoder_deinit(struct decoder *decoder)
{
	id_map_deinit(&decoder->event_by_id);
}

/* An unknown id counts as the first event's, as it does in perf's own synthetic records. */
static u32 event_of(const struct decoder *decoder, struct bytes raw, bool is_sample)
{
	if (decoder->events->count == 1 || decoder->sample_id_index < 0)
		return 0;
	if (!is_sample && !decoder->events->items[0].attr.sample_id_all)
		return 0;
	u64 offset = is_sample ? 8 + 8 * (u64)decoder->sample_id_index :
				 raw.size - 8 * (u64)decoder->trailer_id_index;
	struct cursor cursor = cursor_at(raw, offset);
	const u32 *event = id_map_find(&decoder->event_by_id, cursor_u64(&cursor));
	return event ? *event : 0;
}

static inline u64 field(struct cursor *cursor, u64 type, u64 bit)
{
	return type & bit ? cursor_u64(cursor) : 0;
}

static u64 trailer_size(const struct perf_event_attr *attr)
{
	return attr->sample_id_all ? 8 * (u64)count_bits(attr->sample_type & TRAILER_BITS) : 0;
}

u64 decode_time(const struct decoder *decoder, struct bytes raw)
{
	u32 kind = load_u32(raw.data);
	bool is_sample = kind == PERF_RECORD_SAMPLE;
	const struct perf_event_attr *attr =
		&decoder->events->items[event_of(decoder, raw, is_sample)].attr;
	u64 type = attr->sample_type;
	if (kind >= FIRST_USER_TYPE || !(type & PERF_SAMPLE_TIME))
		return 0;
	u64 offset = type & PERF_SAMPLE_TID ? 8 : 0;
	if (is_sample)
		offset += 8 + (type & PERF_SAMPLE_IDENTIFIER ? 8 : 0) +
			  (type & PERF_SAMPLE_IP ? 8 : 0);
	else if (attr->sample_id_all && trailer_size(attr) + 8 <= raw.size)
		offset += raw.size - trailer_size(attr);
	else
		return 0;
	struct cursor cursor = cursor_at(raw, offset);
	u64 time = cursor_u64(&cursor);
	return time == UINT64_MAX ? 0 : time;
}

static inline void take_task(struct cursor *cursor, struct record *record)
{
	record->pid = (s32)cursor_u32(cursor);
	record->tid = (s32)cursor_u32(cursor);
}

static struct bytes take_read_values(struct cursor *cursor, u64 format)
{
	const u8 *start = cursor->at;
	u64 members = format & PERF_FORMAT_GROUP ? cursor_u64(cursor) : 1;
	u64 times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	cursor_take_array(cursor, count_bits(format & times), 8);
	cursor_take_array(cursor, members,
			  8 + 8 * (size_t)count_bits(format & (PERF_FORMAT_ID | FORMAT_LOST)));
	return (struct bytes){ start, cursor->at - start };
}

static void take_branches(struct cursor *cursor, u64 branch_type, struct sample_extras *extras)
{
	u64 count = cursor_u64(cursor);
	field(cursor, branch_type, PERF_SAMPLE_BRANCH_HW_INDEX);
	extras->branches = cursor_take_array(cursor, count, sizeof(struct perf_branch_entry));
	extras->branch_count = extras->branches ? count : 0;
	if (branch_type & BRANCH_COUNTERS)
		cursor_take_array(cursor, count, 8);
}

static inline void take_user_state(struct cursor *cursor, const struct perf_event_attr *attr,
				   struct sample_record *sample)
{
	u64 abi = field(cursor, attr->sample_type, PERF_SAMPLE_REGS_USER);
	if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
		sample->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
		sample->registers =
			cursor_take_array(cursor, count_bits(attr->sample_regs_user), 8);
	}
	u64 reserved = field(cursor, attr->sample_type, PERF_SAMPLE_STACK_USER);
	if (reserved) {
		sample->stack = cursor_take(cursor, reserved);
		u64 real = cursor_u64(cursor);
		sample->stack_size = MIN(real, reserved);
		sample->stack_is_full = real >= reserved;
	}
}

/* Returns the registers at the interrupt, or NULL. */
static const u8 *take_last_fields(struct cursor *cursor, const struct perf_event_attr *attr,
				  struct sample_extras *extras)
{
	u64 type = attr->sample_type;
	extras->weight = field(cursor, type, PERF_SAMPLE_WEIGHT_TYPE);
	extras->data_source = field(cursor, type, PERF_SAMPLE_DATA_SRC);
	field(cursor, type, PERF_SAMPLE_TRANSACTION);
	const u8 *registers = NULL;
	if (field(cursor, type, PERF_SAMPLE_REGS_INTR) != PERF_SAMPLE_REGS_ABI_NONE)
		registers = cursor_take_array(cursor, count_bits(attr->sample_regs_intr), 8);
	extras->physical_address = field(cursor, type, PERF_SAMPLE_PHYS_ADDR);
	return registers;
}

static inline void take_sample(struct cursor *cursor, const struct perf_event_attr *attr,
			       struct record *record, struct sample_extras *extras)
{
	u64 type = attr->sample_type;
	struct sample_record *sample = &record->sample;
	field(cursor, type, PERF_SAMPLE_IDENTIFIER);
	sample->ip = field(cursor, type, PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID)
		take_task(cursor, record);
	record->time = field(cursor, type, PERF_SAMPLE_TIME);
	extras->address = field(cursor, type, PERF_SAMPLE_ADDR);
	field(cursor, type, PERF_SAMPLE_ID);
	field(cursor, type, PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU)
		record->cpu = (s32)cursor_u64(cursor);
	sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(cursor) : attr->sample_period;
	if (type & PERF_SAMPLE_READ)
		extras->read_values = take_read_values(cursor, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		u64 length = cursor_u64(cursor);
		sample->chain = cursor_take_array(cursor, length, 8);
		sample->chain_length = length;
	}
	if (type & PERF_SAMPLE_RAW)
		extras->raw = cursor_bytes(cursor, cursor_u32(cursor));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(cursor, attr->branch_sample_type, extras);
	take_user_state(cursor, attr, sample);
}

static const u8 *take_whole_sample(const struct perf_event_attr *attr, struct bytes raw,
				   struct sample_extras *extras)
{
	struct cursor cursor = cursor_at(raw, sizeof(struct perf_event_header));
	struct record record = { 0 };
	*extras = (struct sample_extras){ 0 };
	take_sample(&cursor, attr, &record, extras);
	return take_last_fields(&cursor, attr, extras);
}

void decode_details(const struct perf_event_attr *attr, struct bytes raw,
		    struct sample_extras *extras)
{
	take_whole_sample(attr, raw, extras);
}

u64 decode_interrupted_register(const struct perf_event_attr *attr, struct bytes raw, u8 number)
{
	struct sample_extras extras;
	u64 bit = UINT64_C(1) << number;
	const u8 *registers =
		attr->sample_regs_intr & bit ? take_whole_sample(attr, raw, &extras) : NULL;
	size_t index = count_bits(attr->sample_regs_intr & (bit - 1));
	return registers ? load_u64(registers + 8 * index) : 0;
}

/* The fields that end every other record. */
static void take_trailer(const struct cursor *body, const struct perf_event_attr *attr,
			 struct record *record)
{
	u64 size = trailer_size(attr);
	if (!size || size > cursor_left(body))
		return;
	struct cursor cursor = cursor_over(body->end - size, size);
	u64 type = attr->sample_type;
	if (type & PERF_SAMPLE_TID)
		take_task(&cursor, record);
	u64 time = field(&cursor, type, PERF_SAMPLE_TIME);
	record->time = time == UINT64_MAX ? 0 : time;
	field(&cursor, type, PERF_SAMPLE_ID);
	field(&cursor, type, PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU)
		record->cpu = (s32)cursor_u32(&cursor);
}

static void take_identity(struct cursor *cursor, u16 misc, struct file_identity *identity)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		u8 size = cursor_u32(cursor);
		const u8 *bytes = cursor_take(cursor, BUILD_ID_CAPACITY);
		identity->build_id = build_id_from(bytes, bytes ? size : 0);
		return;
	}
	identity->major = cursor_u32(cursor);
	identity->minor = cursor_u32(cursor);
	identity->inode = cursor_u64(cursor);
	cursor_u64(cursor);
}

static void take_mapping(struct cursor *cursor, struct perf_event_header header,
			 struct record *record)
{
	struct mapping_record *mapping = &record->mapping;
	record->kind = RECORD_MAPPING;
	take_task(cursor, record);
	mapping->start = cursor_u64(cursor);
	mapping->size = cursor_u64(cursor);
	mapping->offset = cursor_u64(cursor);
	mapping->is_executable = !(header.misc & PERF_RECORD_MISC_MMAP_DATA);
	if (header.type == PERF_RECORD_MMAP2) {
		take_identity(cursor, header.misc, &mapping->identity);
		cursor_u64(cursor);
	}
	mapping->path = cursor_text(cursor);
}

/* A BPF program that is loaded counts as a module whose path is the function's name. */
static void take_kernel_symbol(struct cursor *cursor, struct record *record)
{
	struct mapping_record mapping = { .start = cursor_u64(cursor), .is_executable = true };
	mapping.size = cursor_u32(cursor);
	u16 type = cursor_u16(cursor);
	u16 flags = cursor_u16(cursor);
	mapping.path = cursor_text(cursor);
	if (type != PERF_RECORD_KSYMBOL_TYPE_BPF || flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return;
	record->kind = RECORD_MAPPING;
	record->mode = PERF_RECORD_MISC_KERNEL;
	record->pid = -1;
	record->tid = 0;
	record->mapping = mapping;
}

static void take_fork_or_exit(struct cursor *cursor, struct perf_event_header header,
			      struct record *record)
{
	record->kind = header.type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
	record->pid = (s32)cursor_u32(cursor);
	record->task.parent_pid = (s32)cursor_u32(cursor);
	record->tid = (s32)cursor_u32(cursor);
	record->task.parent_tid = (s32)cursor_u32(cursor);
	record->task.is_synthetic = header.misc & PERF_RECORD_MISC_FORK_EXEC;
}

static void take_switch(struct cursor *cursor, struct perf_event_header header,
			struct record *record)
{
	bool is_cpu_wide = header.type == PERF_RECORD_SWITCH_CPU_WIDE;
	record->kind = RECORD_SWITCH;
	record->context_switch.other_pid = is_cpu_wide ? (s32)cursor_u32(cursor) : -1;
	record->context_switch.other_tid = is_cpu_wide ? (s32)cursor_u32(cursor) : -1;
	record->context_switch.is_out = header.misc & PERF_RECORD_MISC_SWITCH_OUT;
	record->context_switch.is_preempted = header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
}

static void take_side_band(struct cursor *cursor, struct perf_event_header header,
			   struct record *record)
{
	switch (header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		take_mapping(cursor, header, record);
		break;
	case PERF_RECORD_KSYMBOL:
		take_kernel_symbol(cursor, record);
		break;
	case PERF_RECORD_COMM:
		record->kind = RECORD_COMM;
		take_task(cursor, record);
		record->comm.name = cursor_text(cursor);
		record->comm.is_exec = header.misc & PERF_RECORD_MISC_COMM_EXEC;
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		take_fork_or_exit(cursor, header, record);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		take_switch(cursor, header, record);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		record->kind = RECORD_LOST;
		if (header.type == PERF_RECORD_LOST)
			cursor_u64(cursor);
		record->lost.count = cursor_u64(cursor);
		break;
	case PERF_RECORD_THROTTLE:
		record->kind = RECORD_THROTTLE;
		break;
	default:
		break;
	}
}

bool decode_record(const struct decoder *decoder, struct bytes raw, struct record *record)
{
	struct cursor cursor = cursor_over(raw.data, raw.size);
	struct perf_event_header header;
	header.type = cursor_u32(&cursor);
	header.misc = cursor_u16(&cursor);
	header.size = cursor_u16(&cursor);
	bool is_sample = header.type == PERF_RECORD_SAMPLE;
	record->kind = is_sample ? RECORD_SAMPLE : RECORD_OTHER;
	record->event = 0;
	record->mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	record->pid = record->tid = record->cpu = -1;
	record->time = 0;
	record->raw = raw;
	record->block = NULL;
	if (cursor.failed || header.type >= FIRST_USER_TYPE)
		return !cursor.failed;
	record->event = event_of(decoder, raw, is_sample);
	const struct perf_event_attr *attr = &decoder->events->items[record->event].attr;
	if (is_sample) {
		struct sample_extras unused;
		record->sample = (struct sample_record){ 0 };
		take_sample(&cursor, attr, record, &unused);
	} else {
		record->mapping = (struct mapping_record){ 0 };
		take_trailer(&cursor, attr, record);
		take_side_band(&cursor, header, record);
	}
	return !cursor.failed;
}
