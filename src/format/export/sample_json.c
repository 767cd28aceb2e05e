/* Every sample as JSON, with tables of the events, threads, stacks and frames that they use. */
#include "format/export/json_text.h"
#include "format/export/writers.h"

static const char *const kind_names[CODE_KIND_COUNT] = {
	[CODE_NATIVE] = "native", [CODE_KERNEL] = "kernel",
	[CODE_JIT] = "jit",	  [CODE_INTERPRETED] = "interpreted",
	[CODE_GUEST] = "guest",	  [CODE_TRUNCATED] = "truncated",
};

static const char *const reason_names[TRUNCATION_COUNT] = {
	[TRUNCATED_COPY_FULL] = "copy full",	   [TRUNCATED_COPY_SHORT] = "copy short",
	[TRUNCATED_NO_TABLES] = "no tables",	   [TRUNCATED_NO_FILE] = "no file",
	[TRUNCATED_NO_MAPPING] = "no mapping",	   [TRUNCATED_BAD_FRAME] = "bad frame",
	[TRUNCATED_CHAIN] = "chain ended",	   [TRUNCATED_RUNTIME] = "runtime",
	[TRUNCATED_NO_REGISTERS] = "no registers", [TRUNCATED_BRANCHES] = "branch stack",
	[TRUNCATED_NOT_SAMPLED] = "not sampled",
};

/* Numbers the ids that are used from 0, in the order that they come. */
struct numbering {
	u32_vector ids;
	u32_vector numbers; /* by id, plus 1 */
};

static void numbering_deinit(struct numbering *numbering)
{
	vector_deinit(&numbering->ids);
	vector_deinit(&numbering->numbers);
}

static u32 number_of(struct numbering *numbering, u32 id)
{
	u32 *number = vector_at(&numbering->numbers, id);
	if (!*number) {
		vector_push(&numbering->ids, id);
		*number = numbering->ids.count;
	}
	return *number - 1;
}

static void write_text_or_null(struct output *out, const char *key, const char *text)
{
	output_format(out, ",\"%s\":", key);
	if (*text)
		output_json_string(out, text);
	else
		output_text(out, "null");
}

static void write_number_or_null(struct output *out, const char *key, u64 number, bool is_known)
{
	output_format(out, ",\"%s\":", key);
	if (is_known)
		output_decimal(out, number, 0);
	else
		output_text(out, "null");
}

static void write_events(struct output *out, const struct profile *profile,
			 const struct sample_log *log)
{
	for (size_t i = 0; i < profile->events.count; i++) {
		json_item(out, i);
		json_text_after(out, "\n{\"name\":", profile->events.items[i].name);
		json_text_after(out, ",\"unit\":",
				sample_log_weighs_time(log, profile, i) ? "nanoseconds" : "count");
		output_char(out, '}');
	}
}

static void write_thread(struct output *out, const struct profile *profile,
			 const struct thread *thread)
{
	const struct container *container = &profile->containers.items[thread->container];
	json_text_after(
		out, "\n{\"name\":", thread->identity ? profile_text(profile, thread->name) : "");
	write_number_or_null(out, "pid", thread->pid, thread->identity && thread->pid >= 0);
	write_number_or_null(out, "tid", thread->tid, thread->identity && thread->tid >= 0);
	write_text_or_null(
		out, "container",
		profile_text(profile, container->name ? container->name : container->id));
	output_char(out, '}');
}

static void write_frame(struct output *out, const struct profile *profile,
			const struct location *location, const u64 *reason)
{
	const struct function *function = &profile->functions.items[location->function];
	json_text_after(out, "\n{\"function\":", profile_text(profile, function->name));
	write_text_or_null(out, "image", function_image_name(profile, location->function));
	write_text_or_null(out, "file", profile_text(profile, location->file));
	write_number_or_null(out, "line", location->line, location->line);
	if (reason && *reason < TRUNCATION_COUNT && reason_names[*reason])
		write_text_or_null(out, "reason", reason_names[*reason]);
	output_format(out, ",\"kind\":\"%s\",\"inlined\":%s}", kind_names[function->kind],
		      function->is_inlined ? "true" : "false");
}

static void write_frames(struct output *out, const struct profile *profile, const u32_vector *ids)
{
	CLEANUP(u64_map_deinit) struct u64_map reasons = { 0 };
	vector_each(frame, &profile->frames)
		if (frame->kind == CODE_TRUNCATED)
			*u64_map_insert(&reasons, frame->first_location, NULL) = frame->offset;
	output_text(out, "\"frames\":[");
	for (size_t i = 0; i < ids->count; i++) {
		json_item(out, i);
		write_frame(out, profile, &profile->locations.items[ids->items[i]],
			    u64_map_find(&reasons, ids->items[i]));
	}
	output_char(out, ']');
}

static void write_stacks(struct output *out, const struct profile *profile, const u32_vector *ids)
{
	CLEANUP(numbering_deinit) struct numbering locations = { 0 };
	AUTO_VECTOR u32_vector path = { 0 };
	output_text(out, "\"stacks\":[");
	for (size_t i = 0; i < ids->count; i++) {
		stack_path(profile, ids->items[i], &path);
		output_text(out, i ? ",\n[" : "\n[");
		for (size_t depth = 0; depth < path.count; depth++) {
			json_item(out, depth);
			output_decimal(out, number_of(&locations, path.items[depth]), 0);
		}
		output_char(out, ']');
	}
	output_text(out, "],\n");
	write_frames(out, profile, &locations.ids);
}

void sample_json_write(struct output *out, const struct profile *profile,
		       const struct sample_log *log)
{
	CLEANUP(numbering_deinit) struct numbering threads = { 0 };
	CLEANUP(numbering_deinit) struct numbering stacks = { 0 };
	output_text(out, "{\"version\":1,\n\"events\":[");
	write_events(out, profile, log);
	output_text(out, "],\n\"samples\":[");
	for (size_t i = 0; i < log->samples.count; i++) {
		const struct sample *sample = &log->samples.items[i];
		json_item(out, i);
		output_format(out, "\n{\"event\":%u,\"thread\":%u,\"stack\":%u,\"weight\":%" PRIu64,
			      sample->event, number_of(&threads, sample->thread),
			      number_of(&stacks, sample->stack), sample->weight);
		write_number_or_null(out, "time", sample->time, sample->time);
		write_number_or_null(out, "cpu", sample->cpu, sample->cpu >= 0);
		output_char(out, '}');
	}
	output_text(out, "],\n\"threads\":[");
	for (size_t i = 0; i < threads.ids.count; i++) {
		json_item(out, i);
		write_thread(out, profile, &profile->threads.items[threads.ids.items[i]]);
	}
	output_text(out, "],\n");
	write_stacks(out, profile, &stacks.ids);
	output_text(out, "}\n");
}
