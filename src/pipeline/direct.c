#include "pipeline/direct.h"

#include "base/text.h"
#include "event/decode.h"
#include "pipeline/interner.h"
#include "profile/wait_frames.h"

bool direct_suits(const struct source *source, const struct sink *sink)
{
	vector_each(event, &source->events)
		if ((event->attr.sample_type & PERF_SAMPLE_CALLCHAIN && !sink->ignores_stacks) ||
		    event->attr.sample_type & PERF_SAMPLE_READ ||
		    text_equal(event->name, WALL_EVENT_NAME))
			return false;
	return true;
}

/* The kernel functions that fields point to, such as call_site, still get frames. */
struct pointed_code {
	VECTOR(struct code_fields) by_event;
	struct id_map seen; /* addresses */
};

static void pointed_code_deinit(struct pointed_code *code)
{
	vector_deinit(&code->by_event);
	id_map_deinit(&code->seen);
}

static void add_frame(struct interner *interner, struct pointed_code *code,
		      const struct address_space *kernel, u64 address)
{
	bool is_new = false;
	id_map_insert(&code->seen, address, &is_new);
	const struct mapping *mapping = is_new ? space_find(kernel, address) : NULL;
	if (mapping)
		frame_namer_add(&interner->namer, mapping->image->id, address - mapping->bias,
				CODE_KERNEL, false);
}

static struct error *deliver_sample(struct interner *interner, struct pointed_code *code,
				    const struct perf_event_attr *attr, const struct record *record,
				    const struct model_effect *effect)
{
	struct sample_extras extras;
	struct payload payload;
	struct sample sample = { record->time, record->sample.period,
				 interner->threads.items[effect->row], .cpu = record->cpu,
				 .event = interner->events.items[record->event] };
	if (attr->sample_type & SAMPLE_DETAIL_BITS) {
		decode_details(attr, record->raw, &extras);
		payload = (struct payload){ extras.address, extras.physical_address, extras.weight,
					    extras.data_source, extras.raw };
		sample.payload = &payload;
		const struct code_fields *fields = &code->by_event.items[record->event];
		for (size_t i = 0; i < fields->count; i++)
			add_frame(interner, code, effect->kernel,
				  code_fields_read(fields, i, extras.raw));
	}
	return profile_deliver(interner->profile, interner->sink, &sample, 1);
}

/* The batch carries only new threads and task events. */
static struct error *read_all(struct source *source, struct model *model, struct interner *interner,
			      struct batch *batch)
{
	CLEANUP(pointed_code_deinit) struct pointed_code code = { 0 };
	vector_each(event, &source->events)
		vector_push(&code.by_event, code_fields_find(event));
	while (!interner->sink->is_done) {
		struct record record;
		TRY(source->next(source, &record));
		if (record.kind == RECORD_END)
			break;
		if (record.kind >= RECORD_OTHER)
			continue;
		struct model_effect effect = model_apply(model, &record, &batch->changes);
		if (record.kind != RECORD_SAMPLE)
			batch_add(batch, &record, &effect);
		if (record.kind != RECORD_SAMPLE || batch->changes.rows.count) {
			TRY(interner_deliver(interner, batch));
			batch_clear(batch);
		}
		if (record.kind == RECORD_SAMPLE)
			TRY(deliver_sample(interner, &code,
					   &source->events.items[record.event].attr, &record,
					   &effect));
	}
	return NULL;
}

struct error *direct_run(struct source *source, const struct naming_options *naming,
			 struct profile *profile, struct sink *sink)
{
	struct image_set *images = image_set_create(naming);
	struct model *model = model_create(images, false);
	struct batch *batch = batch_create();
	struct interner interner;
	facts_add_all(&profile->facts, &source->facts);
	interner_init(&interner, source, images, profile, sink);
	struct error *error = read_all(source, model, &interner, batch);
	frame_namer_run(&interner.namer);
	facts_add_all(&profile->facts, &source->facts);
	interner_deinit(&interner);
	batch_destroy(batch);
	model_destroy(model);
	image_set_destroy(images);
	return error;
}
