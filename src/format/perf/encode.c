#include "format/perf/encode.h"

#include <sys/mman.h>

#define HOST_MACHINE_PID UINT32_MAX

static void pad_from(struct output *out, size_t start)
{
	output_repeat(out, '\0', (s64)(-(out->size - start) % sizeof(u64)));
}

static void write_padded_text(struct output *out, size_t start, const char *text)
{
	output_bytes(out, text, strlen(text) + 1);
	pad_from(out, start);
}

size_t encode_start(struct output *out, u32 type, u16 misc)
{
	struct perf_event_header header = { type, misc };
	output_bytes(out, &header, sizeof header);
	return out->size - sizeof header;
}

bool encode_finish(struct output *out, size_t start)
{
	pad_from(out, start);
	if (out->size - start > UINT16_MAX) {
		out->size = start;
		return false;
	}
	u16 size = out->size - start;
	memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof size);
	return true;
}

static void write_pair(struct output *out, s32 first, s32 second)
{
	output_u32(out, first);
	output_u32(out, second);
}

static u64 id_of(const struct event *event)
{
	return event->ids.count ? event->ids.items[0] : 0;
}

static void write_trailer(struct output *out, const struct event *event,
			  const struct record *record)
{
	u64 type = event->attr.sample_id_all ? event->attr.sample_type : 0;
	if (type & PERF_SAMPLE_TID)
		write_pair(out, record->pid, record->tid);
	if (type & PERF_SAMPLE_TIME)
		output_u64(out, record->time);
	if (type & PERF_SAMPLE_ID)
		output_u64(out, id_of(event));
	if (type & PERF_SAMPLE_STREAM_ID)
		output_u64(out, id_of(event));
	if (type & PERF_SAMPLE_CPU)
		write_pair(out, MAX(record->cpu, 0), 0);
	if (type & PERF_SAMPLE_IDENTIFIER)
		output_u64(out, id_of(event));
}

static void write_identity(struct output *out, const struct file_identity *identity)
{
	if (identity->build_id.size) {
		output_u32(out, identity->build_id.size);
		output_bytes(out, identity->build_id.bytes, BUILD_ID_CAPACITY);
		return;
	}
	output_u32(out, identity->major);
	output_u32(out, identity->minor);
	output_u64(out, identity->inode);
	output_u64(out, 0);
}

static void write_mapping(struct output *out, const struct record *record)
{
	const struct mapping_record *mapping = &record->mapping;
	bool is_kernel = record->pid == -1;
	bool has_build_id = mapping->identity.build_id.size;
	size_t start = encode_start(
		out, is_kernel ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2,
		(is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
			(mapping->is_executable ? 0 : PERF_RECORD_MISC_MMAP_DATA) |
			(has_build_id && !is_kernel ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));
	write_pair(out, record->pid, is_kernel ? 0 : record->tid);
	output_u64(out, mapping->start);
	output_u64(out, mapping->size);
	output_u64(out, mapping->offset);
	if (!is_kernel) {
		write_identity(out, &mapping->identity);
		write_pair(out, PROT_READ | (mapping->is_executable ? PROT_EXEC : PROT_WRITE),
			   MAP_PRIVATE);
	}
	write_padded_text(out, start, mapping->path);
}

static void write_task(struct output *out, const struct record *record)
{
	bool is_fork = record->kind == RECORD_FORK;
	encode_start(out, is_fork ? PERF_RECORD_FORK : PERF_RECORD_EXIT,
		     is_fork && record->task.is_synthetic ? PERF_RECORD_MISC_FORK_EXEC : 0);
	write_pair(out, record->pid, record->task.parent_pid);
	write_pair(out, record->tid, record->task.parent_tid);
	output_u64(out, record->time);
}

static void write_switch(struct output *out, const struct record *record)
{
	bool is_cpu_wide = record->context_switch.other_tid != -1;
	encode_start(out, is_cpu_wide ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH,
		     (record->context_switch.is_out ? PERF_RECORD_MISC_SWITCH_OUT : 0) |
			     (record->context_switch.is_preempted ?
				      PERF_RECORD_MISC_SWITCH_OUT_PREEMPT :
				      0));
	if (is_cpu_wide)
		write_pair(out, record->context_switch.other_pid, record->context_switch.other_tid);
}

void encode_side_band(struct output *out, const struct event *event, const struct record *record)
{
	size_t start = out->size;
	switch (record->kind) {
	case RECORD_MAPPING:
		write_mapping(out, record);
		break;
	case RECORD_COMM:
		encode_start(out, PERF_RECORD_COMM,
			     record->comm.is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
		write_pair(out, record->pid, record->tid);
		write_padded_text(out, start, record->comm.name);
		break;
	case RECORD_FORK:
	case RECORD_EXIT:
		write_task(out, record);
		break;
	case RECORD_SWITCH:
		write_switch(out, record);
		break;
	case RECORD_LOST:
		encode_start(out, PERF_RECORD_LOST, 0);
		output_u64(out, id_of(event));
		output_u64(out, record->lost.count);
		break;
	case RECORD_THROTTLE:
		encode_start(out, PERF_RECORD_THROTTLE, 0);
		output_u64(out, record->time);
		output_u64(out, id_of(event));
		output_u64(out, id_of(event));
		break;
	default:
		return;
	}
	write_trailer(out, event, record);
	encode_finish(out, start);
}

void encode_build_id(struct output *out, u32 type, const struct named_build_id *entry)
{
	size_t start = encode_start(out, type, entry->mode | BUILD_ID_MISC_HAS_SIZE);
	output_u32(out, HOST_MACHINE_PID);
	output_bytes(out, entry->id.bytes, BUILD_ID_CAPACITY);
	output_u32(out, entry->id.size);
	write_padded_text(out, start, entry->path);
	encode_finish(out, start);
}
