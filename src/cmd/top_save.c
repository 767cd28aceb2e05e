#include "cmd/recording_file.h"
#include "cmd/top.h"
#include "format/sear_file.h"

/* A row is written as equal samples without times. Their payloads are gone. */
static struct error *write_row(struct profile_copier *copier, struct sink *sink,
			       const struct scene *scene, const struct tally_row *row)
{
	const struct context *context = row_context(scene->tally, row);
	struct sample sample = {
		.thread = profile_copy_thread(copier, context->thread),
		.stack = profile_copy_stack(copier, row->stack),
		.cpu = scene->columns.keys.needs & NEEDS_CPU ? context->cpu : -1,
	};
	for (struct amount left = row->amount; left.samples; left.samples--) {
		sample.weight = left.weight / left.samples;
		left.weight -= sample.weight;
		TRY(profile_deliver(copier->to, sink, &sample, 1));
	}
	return NULL;
}

static struct error *write_scene(struct sear_writer *writer, const struct scene *scene)
{
	const struct profile *live = scene->profile;
	CLEANUP(profile_deinit) struct profile saved;
	profile_init(&saved);
	struct event event = live->events.items[scene->event];
	event.attr.sample_type &= ~(u64)PERF_SAMPLE_RAW;
	event.is_group_member = false;
	profile_add_event(&saved, &event, live->totals.items[scene->event].has_stacks, true);
	facts_add_all(&saved.facts, &live->facts);
	CLEANUP(profile_copier_deinit) struct profile_copier copier = { live, &saved };
	vector_each(row, &scene->tally->rows)
		if (row_context(scene->tally, row)->event == scene->event)
			TRY(write_row(&copier, sear_writer_sink(writer), scene, row));
	CLEANUP(code_store_deinit) struct code_store code = { 0 };
	saved.code = &code;
	vector_each(open, &live->code->open_images)
		vector_push(
			&code.open_images,
			(struct open_image){ profile_copy_image(&copier, open->id), open->image });
	code_store_keep_hottest(&code, &saved, &saved.stack_samples);
	return sear_writer_finish(writer, &saved);
}

struct error *top_save(const struct scene *scene, const char *path)
{
	CLEANUP(recording_file_deinit) struct recording_file file;
	TRY(recording_file_create(&file, path));
	struct sear_writer *writer = sear_writer_create(file.fd, path);
	struct error *error = write_scene(writer, scene);
	sear_writer_destroy(writer);
	return error ? error : recording_file_install(&file);
}
