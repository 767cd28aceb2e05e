#include "analysis/guest_filter.h"

#include "profile/copier.h"

static void name_frame(const struct guest_filter *filter, struct profile *profile, size_t index)
{
	struct frame *frame = &profile->frames.items[index];
	const struct kernel_symbol *symbol =
		kallsyms_find(&filter->symbols, frame->offset - frame->is_return_address);
	if (!symbol)
		return;
	frame->image = profile_add_image(profile, IMAGE_ANONYMOUS, "[guest.kernel.kallsyms]",
					 &(struct build_id){ 0 });
	const struct function function = {
		string_pool_add(&profile->strings, kallsyms_text(&filter->symbols, symbol->name)),
		frame->image, CODE_GUEST, .is_named = true
	};
	frame->symbol_offset = frame->offset - symbol->start;
	frame->first_location = profile->locations.count;
	frame->location_count = 1;
	vector_push(&profile->locations,
		    (struct location){ profile_add_function(profile, function) });
}

/* Before anything is passed on, since the next sink may write out every frame at any call. */
static struct guest_filter *named(struct sink *sink, struct profile *profile)
{
	struct guest_filter *filter = CONTAINER_OF(sink, struct guest_filter, sink);
	for (; filter->symbols.count && filter->frames_seen < profile->frames.count;
	     filter->frames_seen++)
		if (profile->frames.items[filter->frames_seen].kind == CODE_GUEST)
			name_frame(filter, profile, filter->frames_seen);
	return filter;
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct guest_filter *filter = named(sink, profile);
	filter->batch.count = 0;
	for (size_t i = 0; i < count; i++) {
		bool is_guest = stack_frame(profile, samples[i].stack)->kind == CODE_GUEST;
		filter->guest_samples += is_guest;
		if (is_guest ? guest_options_want_guest(filter->options) :
			       filter->options->wants_host)
			vector_push(&filter->batch, samples[i]);
	}
	return filter->batch.count ?
		       filter->next->samples(filter->next, profile, filter->batch.items,
					     filter->batch.count) :
		       NULL;
}

static struct error *take_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	struct sink *next = named(sink, profile)->next;
	return next->task_event ? next->task_event(next, profile, event) : NULL;
}

static struct error *tick(struct sink *sink, struct profile *profile)
{
	struct sink *next = named(sink, profile)->next;
	struct error *error = next->tick ? next->tick(next, profile) : NULL;
	sink->is_done = next->is_done;
	sink->wants_renewal = next->wants_renewal;
	next->wants_renewal = false;
	return error;
}

/* Frames that are copied keep their names, and naming them again does no harm. */
static struct error *renew(struct sink *sink, struct profile_copier *copier)
{
	struct guest_filter *filter = CONTAINER_OF(sink, struct guest_filter, sink);
	filter->frames_seen = 0;
	return filter->next->renewed(filter->next, copier);
}

struct error *guest_filter_init(struct guest_filter *filter, const struct guest_options *options,
				struct sink *next)
{
	*filter = (struct guest_filter){ *next, next, options };
	filter->sink.samples = take_samples;
	filter->sink.task_event = take_task_event;
	filter->sink.tick = tick;
	filter->sink.renewed = next->renewed ? renew : NULL;
	if (!options->kallsyms)
		return NULL;
	filter->sink.needs_names = true;
	int code = kallsyms_read(&filter->symbols, options->kallsyms);
	if (code)
		return error_system(code, "cannot read %s", options->kallsyms);
	if (filter->symbols.count)
		return NULL;
	return error_hint(error_new("%s has no symbols with addresses", options->kallsyms),
			  "copy /proc/kallsyms in the guest, as root");
}

void guest_filter_deinit(struct guest_filter *filter)
{
	kallsyms_deinit(&filter->symbols);
	vector_deinit(&filter->batch);
}
