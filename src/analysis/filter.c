#include "analysis/filter.h"

#include "base/output.h"
#include "base/text.h"

enum answer { NOT_ASKED, PASSES, FAILS };

typedef bool row_test(const struct filter_options *options, const struct profile *profile, u32 row);

static bool is_listed(const text_vector *list, const char *text)
{
	vector_each(item, list)
		if (text_equal(*item, text))
			return true;
	return false;
}

static bool number_passes(const int_vector *list, int number)
{
	return !list->count || int_vector_contains(list, number);
}

static bool event_passes(const struct filter_options *options, const struct profile *profile,
			 u32 event)
{
	if (!options->event)
		return true;
	const char *name = profile->events.items[event].name;
	return text_starts_with(name, options->event) && strchr(":/", name[strlen(options->event)]);
}

static bool names_a_container(const struct profile *profile, const char *text)
{
	vector_each(container, &profile->containers)
		if (text_equal(profile_text(profile, container->name), text))
			return true;
	return false;
}

/* "db" may be one container's name and the start of another's id. */
static bool container_passes(const text_vector *list, const struct profile *profile, u32 id)
{
	const struct container *container = &profile->containers.items[id];
	vector_each(item, list)
		if (id && text_starts_with(profile_text(profile, container->id), *item) &&
		    !names_a_container(profile, *item))
			return true;
	return !list->count || is_listed(list, profile_text(profile, container->name));
}

bool filter_thread_passes(const struct filter_options *options, const struct profile *profile,
			  u32 id)
{
	const struct thread *thread = &profile->threads.items[id];
	return (!options->comms.count ||
		is_listed(&options->comms, profile_text(profile, thread->name))) &&
	       number_passes(&options->pids, thread->pid) &&
	       number_passes(&options->tids, thread->tid) &&
	       container_passes(&options->containers, profile, thread->container);
}

bool filter_function_passes(const struct filter_options *options, const struct profile *profile,
			    u32 id)
{
	const struct function *function = &profile->functions.items[id];
	const struct profile_image *image = &profile->images.items[function->image];
	const char *name = profile_text(profile, function->name);
	return (!options->dsos.count ||
		is_listed(&options->dsos, profile_text(profile, image->name)) ||
		is_listed(&options->dsos, profile_text(profile, image->path))) &&
	       (!options->symbols.count || is_listed(&options->symbols, name)) &&
	       (!options->symbol_part || strstr(name, options->symbol_part)) &&
	       (!options->only_named || function->is_named);
}

static bool frame_passes(const struct filter_options *options, const struct profile *profile,
			 u32 id)
{
	const struct frame *frame = &profile->frames.items[id];
	const struct location *locations = frame_locations(profile, frame);
	for (size_t i = 0; i < frame->location_count; i++)
		if (filter_function_passes(options, profile, locations[i].function))
			return true;
	return false;
}

static inline bool passes(const struct filter *filter, const struct profile *profile,
			  answer_vector *answers, row_test *test, u32 row)
{
	u8 *answer = vector_at(answers, row);
	if (UNLIKELY(*answer == NOT_ASKED))
		*answer = test(filter->options, profile, row) ? PASSES : FAILS;
	return *answer == PASSES;
}

bool filter_tests_code(const struct filter_options *options)
{
	return options->dsos.count || options->symbols.count || options->symbol_part ||
	       options->only_named;
}

static bool tests_anything(const struct filter_options *options)
{
	return filter_tests_code(options) || options->comms.count || options->containers.count ||
	       options->pids.count || options->tids.count || options->cpus.count || options->time ||
	       options->event;
}

static void hold_back(struct filter *filter, const struct sample *sample)
{
	amount_add(vector_at(&filter->hidden, sample->event),
		   (struct amount){ sample_count(sample), sample->weight });
	u64 branches = sample->payload ? sample->payload->branch_count : 0;
	amount_add(vector_at(&filter->hidden_branches, sample->event),
		   (struct amount){ branches, branches });
}

static void select_samples(struct filter *filter, const struct profile *profile,
			   const struct sample *samples, size_t count)
{
	bool by_frame = filter_tests_code(filter->options);
	filter->batch.count = 0;
	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		if (!passes(filter, profile, &filter->events, event_passes, sample->event) ||
		    !number_passes(&filter->options->cpus, sample->cpu) ||
		    !time_ranges_contain(&filter->times, sample->time))
			continue;
		if (passes(filter, profile, &filter->threads, filter_thread_passes,
			   sample->thread) &&
		    (!by_frame || passes(filter, profile, &filter->frames, frame_passes,
					 profile->stacks.items[sample->stack].frame)))
			vector_push(&filter->batch, *sample);
		else
			hold_back(filter, sample);
	}
}

static struct error *after_call(struct filter *filter, struct error *error)
{
	filter->sink.is_done = filter->next->is_done;
	return error;
}

static struct error *pass_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct filter *filter = CONTAINER_OF(sink, struct filter, sink);
	if (tests_anything(filter->options)) {
		select_samples(filter, profile, samples, count);
		samples = filter->batch.items;
		count = filter->batch.count;
	}
	filter->passed += count;
	if (!count)
		return NULL;
	return after_call(filter, filter->next->samples(filter->next, profile, samples, count));
}

static struct error *pass_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	struct filter *filter = CONTAINER_OF(sink, struct filter, sink);
	return after_call(filter, filter->next->task_event(filter->next, profile, event));
}

static struct error *pass_tick(struct sink *sink, struct profile *profile)
{
	struct filter *filter = CONTAINER_OF(sink, struct filter, sink);
	return after_call(filter, filter->next->tick(filter->next, profile));
}

struct error *filter_init(struct filter *filter, const struct filter_options *options,
			  struct sink *next)
{
	*filter = (struct filter){ .sink = *next, .next = next, .options = options };
	filter->sink.samples = pass_samples;
	filter->sink.task_event = next->task_event ? pass_task_event : NULL;
	filter->sink.tick = next->tick ? pass_tick : NULL;
	filter->sink.needs_names |= filter_tests_code(options);
	return options->time ? time_ranges_parse(&filter->times, options->time) : NULL;
}

void filter_deinit(struct filter *filter)
{
	time_ranges_deinit(&filter->times);
	vector_deinit(&filter->hidden);
	vector_deinit(&filter->hidden_branches);
	vector_deinit(&filter->events);
	vector_deinit(&filter->threads);
	vector_deinit(&filter->frames);
	vector_deinit(&filter->batch);
}

struct error *filter_check_event(const struct filter *filter, const struct profile *profile)
{
	if (!filter->options->event)
		return NULL;
	AUTO_OUTPUT struct output names = OUTPUT_IN_MEMORY;
	for (size_t i = 0; i < profile->events.count; i++) {
		if (event_passes(filter->options, profile, i))
			return NULL;
		output_format(&names, " %s", profile->events.items[i].name);
	}
	return error_hint(error_new("the recording has no event '%s'", filter->options->event),
			  "its events are:%s", output_contents(&names));
}
