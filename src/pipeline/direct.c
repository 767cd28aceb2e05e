#include "pipeline/direct.h"

#include "base/text.h"
#include "event/decode.h"
#include "format/perf/source.h"
#include "pipeline/interner.h"
#include "profile/wait_frames.h"

/* Few enough that their records are still in the cache when the sink reads them. */
#define SAMPLES_AT_ONCE 128
#define REMEMBERED_TASKS 256
#define REMEMBERED_ADDRESSES 256

bool direct_suits(const struct source *source, const struct sink *sink)
{
	vector_each(event, &source->events)
		if ((event->attr.sample_type & PERF_SAMPLE_CALLCHAIN && !sink->ignores_stacks) ||
		    event->attr.sample_type & PERF_SAMPLE_READ ||
		    text_equal(event->name, WALL_EVENT_NAME))
			return false;
	return true;
}

/* What the model said of a task, which holds until a record that is not a sample changes it. */
struct remembered_task {
	u64 version;
	s32 pid, tid;
	u32 thread;
};

struct direct_reader {
	struct source *source;
	struct model *model;
	struct interner interner;
	struct batch *batch; /* carries only new threads and task events */

	u64 version;
	const struct address_space *kernel;
	struct remembered_task tasks[REMEMBERED_TASKS];

	/* The kernel functions that fields point to, such as call_site, still get frames. */
	VECTOR(struct code_fields) code_by_event;
	struct id_map seen_addresses;
	u64 recent_addresses[REMEMBERED_ADDRESSES];

	struct plain_sample plain[SAMPLES_AT_ONCE];
	struct sample samples[SAMPLES_AT_ONCE];
	struct payload payloads[SAMPLES_AT_ONCE];
};

static void add_frame(struct direct_reader *reader, u64 address)
{
	u64 *recent = &reader->recent_addresses[(hash_u64(address) >> 32) % REMEMBERED_ADDRESSES];
	if (*recent == address)
		return;
	*recent = address;
	bool is_new = false;
	id_map_insert(&reader->seen_addresses, address, &is_new);
	const struct mapping *mapping = is_new ? space_find(reader->kernel, address) : NULL;
	if (mapping)
		frame_namer_add(&reader->interner.namer, mapping->image->id,
				address - mapping->bias, CODE_KERNEL, false);
}

static inline void add_pointed_frames(struct direct_reader *reader, u16 event, struct bytes raw)
{
	const struct code_fields *fields = &reader->code_by_event.items[event];
	for (size_t i = 0; i < fields->count; i++)
		add_frame(reader, code_fields_read(fields, i, raw));
}

static struct error *deliver(struct direct_reader *reader, const struct sample *samples,
			     size_t count)
{
	return profile_deliver(reader->interner.profile, reader->interner.sink, samples, count);
}

static struct error *deliver_batch(struct direct_reader *reader)
{
	TRY(interner_deliver(&reader->interner, reader->batch));
	batch_clear(reader->batch);
	return NULL;
}

static struct error *find_thread(struct direct_reader *reader, const struct record *sample,
				 u32 *thread)
{
	struct model_effect effect = model_apply(reader->model, sample, &reader->batch->changes);
	if (reader->batch->changes.rows.count) {
		reader->version++;
		TRY(deliver_batch(reader));
	}
	reader->kernel = effect.kernel;
	*thread = reader->interner.threads.items[effect.row];
	return NULL;
}

static struct error *deliver_plain(struct direct_reader *reader, size_t count)
{
	size_t delivered = 0;
	for (size_t i = 0; i < count; i++) {
		const struct plain_sample *plain = &reader->plain[i];
		struct remembered_task *task = &reader->tasks[(u32)plain->tid % REMEMBERED_TASKS];
		if (UNLIKELY(task->version != reader->version || task->tid != plain->tid ||
			     task->pid != plain->pid)) {
			TRY(deliver(reader, reader->samples + delivered, i - delivered));
			delivered = i;
			u32 thread;
			TRY(find_thread(reader,
					&(struct record){ RECORD_SAMPLE, plain->event,
							  .pid = plain->pid, .tid = plain->tid,
							  .time = plain->time },
					&thread));
			*task = (struct remembered_task){ reader->version, plain->pid, plain->tid,
							  thread };
		}
		reader->payloads[i].raw = plain->fields;
		reader->samples[i] =
			(struct sample){ plain->time,
					 plain->period,
					 task->thread,
					 .cpu = plain->cpu,
					 .event = reader->interner.events.items[plain->event],
					 .payload = &reader->payloads[i] };
		add_pointed_frames(reader, plain->event, plain->fields);
	}
	return deliver(reader, reader->samples + delivered, count - delivered);
}

static struct error *deliver_sample(struct direct_reader *reader, const struct record *record)
{
	const struct perf_event_attr *attr = &reader->source->events.items[record->event].attr;
	struct sample_extras extras;
	struct payload payload;
	struct sample sample = { record->time, record->sample.period, .cpu = record->cpu,
				 .event = reader->interner.events.items[record->event] };
	TRY(find_thread(reader, record, &sample.thread));
	if (attr->sample_type & SAMPLE_DETAIL_BITS) {
		decode_details(attr, record->raw, &extras);
		payload = (struct payload){ extras.address, extras.physical_address, extras.weight,
					    extras.data_source, extras.raw };
		sample.payload = &payload;
		add_pointed_frames(reader, record->event, extras.raw);
	}
	return deliver(reader, &sample, 1);
}

static struct error *deliver_task_event(struct direct_reader *reader, const struct record *record)
{
	struct model_effect effect = model_apply(reader->model, record, &reader->batch->changes);
	reader->version++;
	batch_add(reader->batch, record, &effect);
	return deliver_batch(reader);
}

static struct error *read_all(struct direct_reader *reader)
{
	struct source *source = reader->source;
	while (!reader->interner.sink->is_done) {
		size_t count = perf_source_take_plain(source, reader->plain, SAMPLES_AT_ONCE);
		if (count) {
			TRY(deliver_plain(reader, count));
			continue;
		}
		struct record record;
		TRY(source->next(source, &record));
		if (record.kind == RECORD_END)
			break;
		if (record.kind == RECORD_SAMPLE)
			TRY(deliver_sample(reader, &record));
		else if (record.kind < RECORD_OTHER)
			TRY(deliver_task_event(reader, &record));
	}
	return NULL;
}

struct error *direct_run(struct source *source, const struct naming_options *naming,
			 struct profile *profile, struct sink *sink)
{
	struct image_set *images = image_set_create(naming);
	AUTO_FREE struct direct_reader *reader = NEW(struct direct_reader);
	reader->source = source;
	reader->model = model_create(images, false);
	reader->batch = batch_create();
	reader->version = 1;
	vector_each(event, &source->events)
		vector_push(&reader->code_by_event, code_fields_find(event));
	facts_add_all(&profile->facts, &source->facts);
	interner_init(&reader->interner, source, images, profile, sink);
	struct error *error = read_all(reader);
	frame_namer_run(&reader->interner.namer);
	facts_add_all(&profile->facts, &source->facts);
	interner_deinit(&reader->interner);
	vector_deinit(&reader->code_by_event);
	id_map_deinit(&reader->seen_addresses);
	batch_destroy(reader->batch);
	model_destroy(reader->model);
	image_set_destroy(images);
	return error;
}
