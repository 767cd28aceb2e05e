#include "format/perf/source.h"

#include "event/decode.h"
#include "event/read_values.h"
#include "format/perf/run_merger.h"
#include "format/perf/swap.h"

/* How many records without times are queued at once. */
#define UNTIMED_BATCH 4096
/* Input without rounds is held until it ends, but no more than this much of it in memory. */
#define MOST_HELD_BYTES ((sizeof(void *) == 4 ? 512 : 1024) * MIB)
/* The processor's own prefetching stops at the end of each page. */
#define BYTES_AHEAD 2048

struct perf_source {
	struct source source;
	struct perf_file *file;
	struct decoder decoder;
	struct plain_decoder plain;
	struct run_merger merger;
	bool is_timed;
	bool has_read_values;
	bool has_ended;
	/* Nothing read after a round's end is older than the newest record of the round before. */
	u64 previous_round;
	struct read_values pending;
	u64 lost_so_far, lost_in_all;
	u64 malformed, hardware_trace_bytes, described_events;
};

static void add_simpleperf_ids(struct perf_source *perf, struct cursor body)
{
	for (u64 left = cursor_u64(&body); left && cursor_left(&body); left--) {
		u64 event = cursor_u64(&body);
		u64 id = cursor_u64(&body);
		if (event < perf->source.events.count)
			decoder_add_id(&perf->decoder, id, event);
	}
}

static void note_tool_record(struct perf_source *perf, const struct stored_record *record)
{
	struct perf_file *file = perf->file;
	struct cursor body = cursor_at(record->raw, RECORD_HEADER_SIZE);
	if (record->type == TOOL_RECORD_BUILD_ID)
		perf_header_add_build_id(&file->header, record_misc(record->raw), body);
	else if (record->type == TOOL_RECORD_AUXTRACE)
		perf->hardware_trace_bytes += record->payload.size;
	else if (record->type == SIMPLEPERF_RECORD_EVENT_ID)
		add_simpleperf_ids(perf, body);
	else if (record->type == TOOL_RECORD_ATTR)
		perf->described_events++;
}

static inline u64 time_of(const struct perf_source *perf, struct bytes raw)
{
	__builtin_prefetch(raw.data + BYTES_AHEAD);
	__builtin_prefetch(raw.data + BYTES_AHEAD + 64);
	return perf->is_timed ? plain_decode_time(&perf->plain, raw) : 0;
}

static u64 newest_time(struct perf_source *perf)
{
	return MAX(perf->merger.newest, perf->merger.open_newest);
}

/* Queues records, and returns the time up to which they are complete. */
static u64 read_round(struct perf_source *perf)
{
	struct perf_file *file = perf->file;
	struct stored_record record;
	for (size_t count = 1; perf_file_next(file, &record); count++) {
		if (UNLIKELY(record.type >= TOOL_RECORD_FIRST))
			note_tool_record(perf, &record);
		else if (UNLIKELY(file->header.is_swapped))
			swap_record(&perf->decoder, record.raw);
		run_merger_add(&perf->merger, time_of(perf, record.raw), record.raw, record.block);
		if (record.type == TOOL_RECORD_FINISHED_ROUND && !file->parts.count) {
			u64 complete = perf->previous_round;
			perf->previous_round = newest_time(perf);
			return complete;
		}
		if (count % UNTIMED_BATCH == 0 && !newest_time(perf))
			return 0;
		if (record.block && count % 64 == 0 && block_bytes_in_use() > MOST_HELD_BYTES &&
		    !file->parts.count)
			return newest_time(perf);
	}
	perf->has_ended = true;
	return UINT64_MAX;
}

static inline struct bytes record_at(const u8 *at)
{
	return (struct bytes){ at, load_u16(at + offsetof(struct perf_event_header, size)) };
}

static inline void pass_record(struct perf_source *perf, struct record_run *run, struct bytes raw)
{
	run->at += raw.size;
	if (run->at != run->end)
		run->time = time_of(perf, record_at(run->at));
	run_merger_advanced(&perf->merger);
}

size_t perf_source_take_plain(struct source *source, struct plain_sample *samples, size_t room)
{
	struct perf_source *perf = CONTAINER_OF(source, struct perf_source, source);
	size_t count = 0;
	if (read_values_are_pending(&perf->pending))
		return 0;
	for (struct record_run *run; count < room && (run = run_merger_peek(&perf->merger));
	     count++) {
		struct bytes raw = record_at(run->at);
		if (!plain_decode(&perf->plain, raw, &samples[count]))
			break;
		pass_record(perf, run, raw);
	}
	if (count)
		perf_file_let_go(perf->file, samples->fields.data);
	return count;
}

/* perf invents a fork for each task that already ran. Before 4.20 only its lack of a time tells. */
static bool is_synthetic_fork(struct bytes raw)
{
	struct cursor time = cursor_at(raw, RECORD_HEADER_SIZE + 4 * sizeof(u32));
	return record_misc(raw) & PERF_RECORD_MISC_FORK_EXEC || !cursor_u64(&time);
}

/* Since 6.1 perf ends with untimed totals, which repeat the losses that came before. */
static void note_loss(struct perf_source *perf, struct record *record)
{
	if (load_u32(record->raw.data) == PERF_RECORD_LOST) {
		perf->lost_so_far += record->lost.count;
	} else if (perf->is_timed && !record->time) {
		perf->lost_in_all += record->lost.count;
		record->kind = RECORD_OTHER;
	}
}

/* False if it gives no record. */
static bool decode_stored(struct perf_source *perf, struct bytes raw, struct block *block,
			  struct record *record)
{
	if (UNLIKELY(load_u32(raw.data) >= TOOL_RECORD_FIRST)) {
		*record = (struct record){
			.kind = RECORD_OTHER, .pid = -1, .tid = -1, .cpu = -1, .raw = raw
		};
	} else if (UNLIKELY(!decode_record(&perf->decoder, raw, record))) {
		perf->malformed++;
		return false;
	}
	record->block = block;
	if (LIKELY(record->kind == RECORD_SAMPLE)) {
		if (LIKELY(!perf->has_read_values) ||
		    !has_read_values(&perf->source.events.items[record->event].attr))
			return true;
		read_values_start(&perf->pending, &perf->decoder, record);
		return read_values_next(&perf->pending, &perf->decoder, record);
	}
	record->raw = raw;
	if (record->kind == RECORD_MAPPING)
		perf_header_identify(&perf->file->header, record);
	else if (record->kind == RECORD_FORK)
		record->task.is_synthetic = is_synthetic_fork(raw);
	else if (record->kind == RECORD_LOST)
		note_loss(perf, record);
	return true;
}

static void warn_of_omissions(struct perf_source *perf)
{
	const char *name = perf->file->stream->name;
	if (perf->malformed)
		warning("%s: skipped %" PRIu64 " malformed record%s", name, perf->malformed,
			perf->malformed == 1 ? "" : "s");
	if (perf->hardware_trace_bytes)
		warning("%s: skipped %" PRIu64 " bytes of hardware trace, which sear does not "
			"decode; `perf inject --itrace` turns them into samples",
			name, perf->hardware_trace_bytes);
	if (perf->described_events > perf->source.events.count)
		warning("%s: skipped events that are described only after the first sample", name);
	perf->malformed = perf->hardware_trace_bytes = perf->described_events = 0;
}

static struct error *next_record(struct source *source, struct record *record)
{
	struct perf_source *perf = CONTAINER_OF(source, struct perf_source, source);
	if (UNLIKELY(read_values_are_pending(&perf->pending)) &&
	    read_values_next(&perf->pending, &perf->decoder, record))
		return NULL;
	for (;;) {
		struct record_run *run = run_merger_peek(&perf->merger);
		if (LIKELY(run)) {
			struct bytes raw = record_at(run->at);
			struct block *block = run->block;
			perf_file_let_go(perf->file, raw.data);
			pass_record(perf, run, raw);
			if (decode_stored(perf, raw, block, record))
				return NULL;
		} else if (!perf->has_ended) {
			run_merger_release(&perf->merger, read_round(perf));
		} else if (perf->lost_in_all > perf->lost_so_far) {
			*record = (struct record){ RECORD_LOST,
						   .pid = -1,
						   .tid = -1,
						   .cpu = -1,
						   .time = newest_time(perf),
						   .lost.count =
							   perf->lost_in_all - perf->lost_so_far };
			perf->lost_so_far = perf->lost_in_all;
			return NULL;
		} else {
			warn_of_omissions(perf);
			*record = (struct record){ .kind = RECORD_END };
			return stream_error(perf->file->stream);
		}
	}
}

static void destroy(struct source *source)
{
	struct perf_source *perf = CONTAINER_OF(source, struct perf_source, source);
	run_merger_deinit(&perf->merger);
	plain_decoder_deinit(&perf->plain);
	decoder_deinit(&perf->decoder);
	read_values_deinit(&perf->pending);
	event_list_deinit(&source->events);
	facts_deinit(&source->facts);
	free(perf);
}

void perf_source_keep_samples_whole(struct source *source)
{
	CONTAINER_OF(source, struct perf_source, source)->has_read_values = false;
}

static const struct arch *find_arch(const struct perf_header *header)
{
	const char *name = facts_get(&header->facts, FACT_ARCH);
	if (header->is_swapped)
		return NULL;
	return name ? arch_by_name(name) : arch_of_host();
}

struct source *perf_source_create(struct perf_file *file)
{
	struct perf_source *perf = NEW(struct perf_source);
	perf->file = file;
	perf->source = (struct source){ .arch = find_arch(&file->header),
					.next = next_record,
					.destroy = destroy };
	facts_add_all(&perf->source.facts, &file->header.facts);
	vector_each(event, &file->header.events) {
		event_list_add_copy(&perf->source.events, event);
		perf->has_read_values |= has_read_values(&event->attr);
		/* If only samples have times, sorting would put them after every mapping. */
		perf->is_timed |=
			event->attr.sample_id_all && event->attr.sample_type & PERF_SAMPLE_TIME;
	}
	decoder_init(&perf->decoder, &perf->source.events);
	plain_decoder_init(&perf->plain, &perf->decoder);
	return &perf->source;
}
