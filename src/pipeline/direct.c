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

static struct error *deliver_sample(const struct interner *interner,
				    const struct perf_event_attr *attr, const struct record *record,
				    u32 row)
{
	struct sample_extras extras;
	struct payload payload;
	struct sample sample = { record->time, record->sample.period, interner->threads.items[row],
				 .cpu = record->cpu,
				 .event = interner->events.items[record->event] };
	if (attr->sample_type & SAMPLE_DETAIL_BITS) {
		decode_details(attr, record->raw, &extras);
		payload = (struct payload){ extras.address, extras.physical_address, extras.weight,
					    extras.data_source, extras.raw };
		sample.payload = &payload;
	}
	return profile_deliver(interner->profile, interner->sink, &sample, 1);
}

/* The batch carries only new threads and task events. */
static struct error *read_all(struct source *source, struct model *model, struct interner *interner,
			      struct batch *batch)
{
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
			TRY(deliver_sample(interner, &source->events.items[record.event].attr,
					   &record, effect.row));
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
	facts_add_all(&profile->facts, &source->facts);
	interner_deinit(&interner);
	batch_destroy(batch);
	model_destroy(model);
	image_set_destroy(images);
	return error;
}
