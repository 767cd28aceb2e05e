#include "analysis/breakdown.h"

#define DEFAULT_TIME_SLICE (100 * NS_PER_MS)

static void add_with_detail(struct breakdown *breakdown, const struct sample *sample,
			    const struct detail *detail)
{
	size_t size = offsetof(struct detail, texts) + breakdown->keys->count * sizeof(u32);
	tally_add(&breakdown->tally, sample,
		  string_pool_add_sized(&breakdown->details, (const char *)detail, size));
}

static u32 trace_text(struct breakdown *breakdown, struct profile *profile,
		      const struct sample *sample, const struct sort_key *key)
{
	struct output *text = &breakdown->text;
	text->size = 0;
	if (key->needs & NEEDS_TRACE) {
		trace_formats_write(&breakdown->formats, profile, sample, text);
	} else if (key->needs & NEEDS_FIELD && sample->payload) {
		const struct tracepoint *tracepoint =
			trace_formats_get(&breakdown->formats, profile, sample->event);
		field_write(tracepoint_find(tracepoint, key->name), sample->payload->raw, text);
	}
	return string_pool_add_sized(&profile->strings, text->data, text->size);
}

static void add_detailed(struct breakdown *breakdown, struct profile *profile,
			 const struct sample *sample)
{
	const struct sort_keys *keys = breakdown->keys;
	struct detail detail = { 0 };
	for (size_t i = 0; i < keys->count; i++)
		detail.texts[i] = trace_text(breakdown, profile, sample, &keys->items[i]);
	if (!(keys->needs & NEEDS_BRANCH)) {
		add_with_detail(breakdown, sample, &detail);
		return;
	}
	struct sample once = *sample;
	once.weight = 1;
	for (size_t i = 0; sample->payload && i < sample->payload->branch_count; i++) {
		const struct branch *branch = &sample->payload->branches[i];
		detail.branch_flags = branch->flags;
		detail.from_frame = branch->from_frame;
		detail.to_frame = branch->to_frame;
		add_with_detail(breakdown, &once, &detail);
	}
}

static struct error *add_samples(struct sink *sink, struct profile *profile,
				 const struct sample *samples, size_t count)
{
	struct breakdown *breakdown = CONTAINER_OF(sink, struct breakdown, sink);
	struct tally *tally = &breakdown->tally;
	u32 needs = breakdown->keys->needs;
	tally->by_cpu = needs & NEEDS_CPU;
	tally->time_slice = needs & NEEDS_TIME ? breakdown->time_slice : 0;
	if (!(needs & (NEEDS_BRANCH | NEEDS_TRACE | NEEDS_FIELD)))
		return tally->sink.samples(&tally->sink, profile, samples, count);
	for (size_t i = 0; i < count; i++)
		add_detailed(breakdown, profile, &samples[i]);
	return NULL;
}

void breakdown_init(struct breakdown *breakdown, const struct sort_keys *keys)
{
	*breakdown = (struct breakdown){
		.sink.samples = add_samples,
		.keys = keys,
		.time_slice = DEFAULT_TIME_SLICE,
		.text = OUTPUT_IN_MEMORY,
	};
	tally_init(&breakdown->tally);
	string_pool_init(&breakdown->details);
}

void breakdown_deinit(struct breakdown *breakdown)
{
	tally_deinit(&breakdown->tally);
	string_pool_deinit(&breakdown->details);
	trace_formats_deinit(&breakdown->formats);
	output_deinit(&breakdown->text);
}

struct detail breakdown_detail(const struct breakdown *breakdown, const struct context *context)
{
	struct detail detail = { 0 };
	struct bytes kept = breakdown->details.strings.items[context->detail];
	memcpy(&detail, kept.data, kept.size);
	return detail;
}
