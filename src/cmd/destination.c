#include "cmd/destination.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "base/text.h"
#include "cmd/console.h"
#include "format/perf/writer.h"
#include "profile/code_store.h"

static atomic_uint received_signals;

static void count_signal(int number)
{
	received_signals++;
}

static void close_file(struct destination *destination)
{
	recording_writer_deinit(&destination->writer);
	recording_file_deinit(&destination->file);
	destination->file = (struct recording_file){ .fd = -1 };
}

static struct error *begin_file(struct destination *destination)
{
	struct recording_file *file = &destination->file;
	close_file(destination);
	TRY(recording_file_create(file, destination->path));
	if (!destination->is_perf) {
		recording_writer_init_sear(&destination->writer, file->fd, file->path);
		return NULL;
	}
	const char *names_path = file->temporary_path ? destination->path : NULL;
	if (destination_has_series(destination->options))
		names_path = file_series_names_path(&destination->series);
	return recording_writer_init_perf(&destination->writer, file->fd, file->path, names_path,
					  destination->is_standard_output);
}

static struct error *begin_part_in_memory(struct destination *destination)
{
	close_file(destination);
	int fd = -1;
	TRY(recent_stretch_begin_part(&destination->recent, &fd));
	recording_writer_init_sear(&destination->writer, fd, RECENT_STRETCH_NAME);
	return NULL;
}

/* `is_stamped`: it joins the series. Otherwise it has the name that was given. */
static struct error *finish_file(struct destination *destination, const struct profile *profile,
				 bool is_stamped)
{
	struct recording_file *file = &destination->file;
	TRY(recording_writer_finish(&destination->writer, profile));
	destination->written_size = recording_writer_size(&destination->writer);
	destination->written_name = file->path;
	if (!is_stamped)
		return recording_file_install(file);
	struct error *error = file_series_add(
		&destination->series, file->temporary_path ? file->temporary_path : file->path);
	if (!error)
		destination->written_name = file_series_last(&destination->series);
	/* Whoever cleared the folder did not mean to end the recording. */
	if (error && error->code == ENOENT) {
		warning("%s was moved or removed while it was being written", file->path);
		error_destroy(error);
		return NULL;
	}
	return error;
}

static struct error *write_out_memory(struct destination *destination, bool is_stamped)
{
	TRY(begin_file(destination));
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	CLEANUP(code_store_deinit) struct code_store code = { 0 };
	profile.code = &code;
	TRY(recent_stretch_read(&destination->recent, &profile,
				recording_writer_sink(&destination->writer)));
	TRY(finish_file(destination, &profile, is_stamped));
	recent_stretch_clear(&destination->recent);
	return NULL;
}

/* The disk may be part of the very trouble for which the memory is wanted. */
static void try_writing_out(struct destination *destination)
{
	struct error *error = write_out_memory(destination, true);
	if (error)
		warning("%s; the recording stays in memory", error->message);
	else if (!destination->is_quiet)
		destination_announce(destination);
	error_destroy(error);
}

static bool is_file_due(const struct destination *destination)
{
	const struct switch_rule *rule = &destination->options->switches;
	if (received_signals != destination->answered_signals ||
	    (rule->interval && clock_now() >= destination->next_switch))
		return true;
	u64 size = destination->options->kept_bytes ? recent_stretch_size(&destination->recent) :
						      recording_writer_size(&destination->writer);
	return rule->size && size >= rule->size && destination->long_sink.has_news;
}

static bool is_file_over(struct long_sink *sink)
{
	struct destination *destination = CONTAINER_OF(sink, struct destination, long_sink);
	return is_file_due(destination) || (destination->options->kept_bytes && sink->has_news &&
					    recording_writer_size(sink->writer) >=
						    recent_stretch_part_size(&destination->recent));
}

static struct error *change_file(struct long_sink *sink, const struct profile *old)
{
	struct destination *destination = CONTAINER_OF(sink, struct destination, long_sink);
	if (!is_file_due(destination)) {
		TRY(recording_writer_finish(&destination->writer, old));
		return begin_part_in_memory(destination);
	}
	destination->answered_signals = received_signals;
	u64 interval = destination->options->switches.interval;
	u64 now = clock_now();
	if (interval && now >= destination->next_switch)
		destination->next_switch =
			now + interval - (now - destination->next_switch) % interval;
	if (destination->options->kept_bytes) {
		TRY(recording_writer_finish(&destination->writer, old));
		try_writing_out(destination);
		return begin_part_in_memory(destination);
	}
	TRY(finish_file(destination, old, true));
	if (!destination->is_quiet)
		destination_announce(destination);
	TRY(begin_file(destination));
	return recording_file_install(&destination->file);
}

struct error *destination_init(struct destination *destination,
			       const struct destination_options *options)
{
	*destination = (struct destination){ options, options->path, .file.fd = -1 };
	TRY(destination_options_check(options, &destination->is_perf));
	if (!options->path)
		destination->path = destination->is_perf ? "perf.data" : "profile.sear";
	destination->is_standard_output = text_equal(destination->path, "-");
	destination->keeps_code =
		!options->omits_code && !(destination->is_perf && destination->is_standard_output);
	destination->series = (struct file_series){ destination->path, options->most_files };
	destination->recent.most_bytes = options->kept_bytes;
	destination->long_sink.writer = &destination->writer;
	if (destination_has_series(options)) {
		const struct sigaction action = { .sa_handler = count_signal,
						  .sa_flags = SA_RESTART };
		sigaction(SIGUSR2, &action, NULL);
		destination->long_sink.is_file_over = is_file_over;
		destination->long_sink.change_file = change_file;
	}
	/* With --overwrite too, so that a bad path fails now and not when it matters. */
	TRY(begin_file(destination));
	if (options->kept_bytes)
		TRY(begin_part_in_memory(destination));
	long_sink_init(&destination->long_sink);
	return NULL;
}

void destination_deinit(struct destination *destination)
{
	close_file(destination);
	long_sink_deinit(&destination->long_sink);
	file_series_deinit(&destination->series);
	recent_stretch_deinit(&destination->recent);
}

static struct error *start(void *context, struct source *source)
{
	struct destination *destination = context;
	destination->next_switch = clock_now() + destination->options->switches.interval;
	return recording_file_install(&destination->file);
}

static struct source *keep_stacks(void *context, struct source *source)
{
	return perf_writer_keep_stacks(((struct destination *)context)->writer.perf, source);
}

static struct error *finish(void *context, struct profile *profile)
{
	struct destination *destination = context;
	bool is_stamped = destination->options->switches.is_on;
	if (!destination->options->kept_bytes)
		return finish_file(destination, profile, is_stamped);
	TRY(recording_writer_finish(&destination->writer, profile));
	return write_out_memory(destination, is_stamped);
}

struct recording_hooks destination_hooks(struct destination *destination)
{
	return (struct recording_hooks){ .started = start,
					 .keeps_perf_maps = destination->is_perf,
					 .wrap = destination->options->keeps_stacks ? keep_stacks :
										      NULL,
					 .finished = finish,
					 .context = destination,
					 .stdout_to_stderr = destination->is_standard_output };
}

struct sink *destination_sink(struct destination *destination)
{
	if (destination->is_perf && !destination_has_series(destination->options))
		return recording_writer_sink(&destination->writer);
	return &destination->long_sink.sink;
}

void destination_announce(const struct destination *destination)
{
	console_say("wrote %s (%.1f KB)", destination->written_name,
		    (double)destination->written_size / KIB);
}
