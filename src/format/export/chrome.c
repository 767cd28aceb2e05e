/*
 * Chrome's trace events. Each thread's samples become nested slices: a call begins at the first
 * sample that has it, and ends at the first that does not, or where the thread stopped running.
 */
#include "format/export/json_text.h"
#include "format/export/writers.h"

struct writer {
	struct output *out;
	const struct profile *profile;
	const struct thread *thread;
	u64 start;
	size_t written;
	u32_vector open; /* functions, the outermost first */
	u32_vector path;
};

/* The object is left open. */
static void begin_event(struct writer *writer, char phase, const char *name)
{
	json_item(writer->out, writer->written++);
	json_text_after(writer->out, "\n{\"name\":", name);
	output_format(writer->out, ",\"ph\":\"%c\",\"pid\":%d,\"tid\":%d", phase,
		      writer->thread->pid, writer->thread->tid);
}

static void write_name(struct writer *writer, const char *kind, const char *name)
{
	begin_event(writer, 'M', kind);
	json_text_after(writer->out, ",\"args\":{\"name\":", name);
	output_text(writer->out, "}}");
}

static void write_edge(struct writer *writer, char phase, u32 function, u64 time)
{
	const char *image = function_image_name(writer->profile, function);
	time -= writer->start;
	begin_event(writer, phase, function_name(writer->profile, function));
	json_text_after(writer->out, ",\"cat\":", *image ? image : "code");
	output_format(writer->out, ",\"ts\":%" PRIu64 ".%03" PRIu64 "}", time / NS_PER_US,
		      time % NS_PER_US);
}

static void close_to(struct writer *writer, size_t depth, u64 time)
{
	while (writer->open.count > depth)
		write_edge(writer, 'E', writer->open.items[--writer->open.count], time);
}

static void move_to(struct writer *writer, u32 stack, u64 time)
{
	const struct profile *profile = writer->profile;
	stack_path(profile, stack, &writer->path);
	for (size_t depth = 0; depth < writer->path.count; depth++) {
		u32 function = profile->locations.items[writer->path.items[depth]].function;
		if (depth < writer->open.count && writer->open.items[depth] == function)
			continue;
		close_to(writer, depth, time);
		write_edge(writer, 'B', function, time);
		vector_push(&writer->open, function);
	}
	close_to(writer, writer->path.count, time);
}

/* A sample lasts for `interval`, or for its weight if that is 0. */
static void write_track(struct writer *writer, const struct track *track, u64 interval)
{
	writer->thread = track->thread;
	write_name(writer, "process_name", track->process_name);
	write_name(writer, "thread_name", track->name);
	for (size_t i = 0; i < track->count; i++) {
		const struct sample *sample = &track->samples[i];
		u64 length = interval ? interval : sample->weight;
		move_to(writer, sample->stack, sample->time);
		/* A timer fires a little late; only a longer gap is a pause. */
		if (i + 1 == track->count || sample[1].time - sample->time > length + length / 2)
			close_to(writer, 0, sample->time + length);
	}
}

void chrome_write(struct output *out, const struct profile *profile, const struct sample_log *log)
{
	CLEANUP(tracks_deinit) struct tracks tracks;
	tracks_init(&tracks, log, profile);
	struct writer writer = { .out = out, .profile = profile, .start = tracks.start };
	bool is_time = sample_log_weighs_time(log, profile, log->event);
	output_text(out, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[");
	vector_each(track, &tracks.list)
		write_track(&writer, track, is_time ? 0 : tracks.interval);
	output_text(out, "]}\n");
	vector_deinit(&writer.open);
	vector_deinit(&writer.path);
}
