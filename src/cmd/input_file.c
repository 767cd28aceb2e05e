#include "cmd/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "format/gzip.h"
#include "format/sear_file.h"
#include "pipeline/direct.h"
#include "pipeline/pipeline.h"

#define MAGIC_SIZE 8

bool input_is_directory_form(const char *path)
{
	AUTO_FREE char *data = text_format("%s/data", path);
	AUTO_CLOSE int fd = file_open_regular(-1, data);
	u8 magic[MAGIC_SIZE];
	return fd >= 0 && file_read_all(fd, magic, sizeof magic) == sizeof magic &&
	       perf_file_recognise((struct bytes){ magic, sizeof magic });
}

static struct error *open_stream(struct input_file *file, const char *path)
{
	if (text_equal(path, "-")) {
		file->name = "standard input";
		if (isatty(STDIN_FILENO))
			return error_usage("`-i -` reads a pipe or a file, not the terminal");
		stream_init(&file->stored, STDIN_FILENO, file->name);
	} else {
		file->folder = input_is_directory_form(path) ? text_copy(path) : NULL;
		AUTO_FREE char *data = text_format("%s%s", path, file->folder ? "/data" : "");
		file->fd = open(data, O_RDONLY | O_CLOEXEC | O_NOCTTY);
		if (file->fd < 0)
			return error_system(errno, "cannot open %s", data);
		stream_init(&file->stored, file->fd, file->name);
	}
	file->stream = &file->stored;
	if (gzip_recognise(stream_peek(file->stream, MAGIC_SIZE))) {
		int fd;
		TRY(gunzip_start(&file->stored, &file->gunzip, &fd));
		stream_init(&file->unpacked, fd, file->name);
		file->stream = &file->unpacked;
	}
	return NULL;
}

static struct error *refuse(struct input_file *file, struct bytes start)
{
	static const struct {
		const char *magic, *what, *unpacker;
	} others[] = {
		{ "\177ELF", "a program" },
		{ "\050\265\057\375", "compressed with zstd", "zstdcat" },
		{ "\3757zXZ", "compressed with xz", "xzcat" },
		{ "BZh", "compressed with bzip2", "bzcat" },
		{ "PK\003\004", "a zip archive" },
	};
	if (!start.size)
		return error_new("%s is empty", file->name);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		size_t size = strlen(others[i].magic);
		if (start.size < size || memcmp(start.data, others[i].magic, size) != 0)
			continue;
		struct error *error =
			error_new("%s is %s, not a profile", file->name, others[i].what);
		return others[i].unpacker ? error_hint(error, "pipe it through %s and give `-i -`",
						       others[i].unpacker) :
					    error;
	}
	return error_hint(
		error_new("%s is not a profile", file->name),
		"sear reads .sear and perf.data files, `perf script` text and folded stacks");
}

/* False if it is no kind of profile. */
static bool tell_kind(struct input_file *file)
{
	struct bytes start = stream_peek(file->stream, MAGIC_SIZE);
	if (sear_file_recognise(start))
		file->kind = ORIGIN_SEAR;
	else if (perf_file_recognise(start))
		file->kind = ORIGIN_PERF_DATA;
	else if (text_file_recognise(file->stream, &file->text))
		file->kind = file->text.kind;
	else
		return false;
	return true;
}

bool input_is_profile(const char *path)
{
	struct input_file file = { .name = path, .fd = -1 };
	struct error *error = open_stream(&file, path);
	bool is_profile = error || tell_kind(&file);
	error_destroy(error_first(error, input_file_close(&file)));
	return is_profile;
}

static void do_nothing(int number)
{
}

/* Whether it is of a form that a recorder sends while it runs. */
static bool is_streamed(struct input_file *file)
{
	struct perf_header header = { 0 };
	if (file->kind == ORIGIN_PERF_DATA)
		perf_header_start(&header, stream_peek(file->stream, PERF_PIPE_HEADER_SIZE));
	return !file->stored.is_file && (header.is_pipe || file->kind == ORIGIN_SEAR);
}

/* Ctrl-C ends the recorder at the other end of the pipe, and what it wrote is still wanted. */
static void outlast_interrupt(struct input_file *file)
{
	sigaction(SIGINT, NULL, &file->on_interrupt);
	file->outlasts_interrupt = file->on_interrupt.sa_handler == SIG_DFL;
	const struct sigaction once = { .sa_handler = do_nothing,
					.sa_flags = SA_RESETHAND | SA_RESTART };
	if (file->outlasts_interrupt)
		sigaction(SIGINT, &once, NULL);
}

struct error *input_file_open(struct input_file *file, const char *path)
{
	*file = (struct input_file){ .name = path, .fd = -1 };
	TRY(open_stream(file, path));
	bool is_profile = tell_kind(file);
	TRY(stream_error(file->stream));
	if (!is_profile)
		return refuse(file, stream_peek(file->stream, MAGIC_SIZE));
	if (is_streamed(file))
		outlast_interrupt(file);
	if (file->kind == ORIGIN_PERF_DATA) {
		TRY(perf_file_open(&file->perf, file->stream, file->folder));
		file->source = perf_source_create(&file->perf);
	}
	return NULL;
}

static struct error *read_embedded(struct input_file *file, const struct naming_options *naming,
				   struct profile *profile, struct sink *sink)
{
	struct bytes recording = file->perf.header.embedded;
	AUTO_CLOSE int fd = memfd_create("sear", MFD_CLOEXEC);
	int failure = fd < 0 ? errno : file_write_all(fd, recording.data, recording.size);
	if (failure || lseek(fd, 0, SEEK_SET) < 0)
		return error_system(failure ? failure : errno, "cannot read %s", file->name);
	CLEANUP(stream_deinit) struct stream stream;
	stream_init(&stream, fd, file->name);
	profile->origin = ORIGIN_SEAR;
	return sear_file_read(&stream, naming, profile, sink);
}

/* sear's own perf.data has its names. Kept stacks are unwound again if other files are offered. */
static bool prefers_embedded(const struct perf_header *header, const struct naming_options *naming)
{
	vector_each(event, &header->events)
		if ((naming->symfs || naming->debug_files.count) &&
		    event->attr.sample_type & PERF_SAMPLE_STACK_USER)
			return false;
	return sear_file_recognise(header->embedded);
}

static struct error *read_perf_data(struct input_file *file, struct naming_options naming,
				    struct profile *profile, struct sink *sink)
{
	/* `perf record --kcore` saves the kernel's symbols beside the data. */
	AUTO_FREE char *kallsyms =
		file->folder ? text_format("%s/kcore_dir/kallsyms", file->folder) : NULL;
	if (kallsyms && !naming.kallsyms && access(kallsyms, R_OK) == 0)
		naming.kallsyms = kallsyms;
	if (file->only_fields && direct_suits(file->source, sink))
		return direct_run(file->source, &naming, profile, sink);
	return pipeline_run(file->source, &naming, profile, sink);
}

struct error *input_file_read(struct input_file *file, const struct naming_options *naming,
			      struct profile *profile, struct sink *sink)
{
	profile->origin = file->kind;
	if (file->kind == ORIGIN_SEAR)
		return sear_file_read(file->stream, naming, profile, sink);
	if (file->kind == ORIGIN_SCRIPT)
		return script_text_read(file->stream, &file->text, naming, profile, sink);
	if (file->kind == ORIGIN_FOLDED)
		return folded_text_read(file->stream, &file->text, profile, sink);
	if (prefers_embedded(&file->perf.header, naming))
		return read_embedded(file, naming, profile, sink);
	return read_perf_data(file, *naming, profile, sink);
}

struct error *input_file_close(struct input_file *file)
{
	if (file->source)
		file->source->destroy(file->source);
	perf_file_close(&file->perf);
	if (file->outlasts_interrupt)
		sigaction(SIGINT, &file->on_interrupt, NULL);
	struct error *error = file->gunzip ? gunzip_finish(file->gunzip) : NULL;
	stream_deinit(&file->unpacked);
	stream_deinit(&file->stored);
	if (file->fd >= 0)
		close(file->fd);
	free(file->folder);
	return error;
}
