#include "cmd/destination.h"

#include "base/text.h"
#include "format/perf/writer.h"
#include "format/sear_file.h"

#define FIELD(name) offsetof(struct destination_options, name)

const struct option destination_options[] = {
	{ 'o', "output", "FILE", option_text, FIELD(path),
	  "where to write; profile.sear. NAME.data and - (standard output) are a perf.data" },
	{ 0, "format", "sear|perf", option_text, FIELD(format),
	  "the kind of file, whatever its name" },
	{ 0, "keep-stacks", NULL, option_flag, FIELD(keeps_stacks),
	  "write a perf.data with the copies of the stack, as perf does" },
	{ 0, "no-code", NULL, option_flag, FIELD(omits_code),
	  "leave out the machine code of the hottest functions, which annotate uses" },
	{ 0 },
};

static struct error *choose_format(const struct destination_options *options, bool *is_perf)
{
	const char *path = options->path ? options->path : "";
	if (!options->format)
		*is_perf = text_equal(path, "-") || text_ends_with(path, ".data") ||
			   (options->keeps_stacks && !text_ends_with(path, ".sear"));
	else if (text_equal(options->format, "perf") || text_equal(options->format, "sear"))
		*is_perf = text_equal(options->format, "perf");
	else
		return error_usage("--format takes sear or perf, not '%s'", options->format);
	if (options->keeps_stacks && !*is_perf)
		return error_hint(error_usage("a .sear file never holds copies of the stack"),
				  "write a perf.data: --keep-stacks -o perf.data");
	return NULL;
}

struct error *destination_init(struct destination *destination,
			       const struct destination_options *options)
{
	*destination = (struct destination){ .file.fd = -1, .keeps_stacks = options->keeps_stacks };
	bool is_perf = false;
	TRY(choose_format(options, &is_perf));
	const char *path = options->path ? options->path : is_perf ? "perf.data" : "profile.sear";
	destination->is_standard_output = text_equal(path, "-");
	destination->keeps_code =
		!options->omits_code && !(is_perf && destination->is_standard_output);
	struct recording_file *file = &destination->file;
	TRY(recording_file_create(file, path));
	if (!is_perf) {
		destination->sear = sear_writer_create(file->fd, file->path);
		return NULL;
	}
	destination->perf_output = output_to(file->fd, file->path);
	return perf_writer_create(&destination->perf_output, file->temporary_path ? path : NULL,
				  destination->is_standard_output, &destination->perf);
}

void destination_deinit(struct destination *destination)
{
	sear_writer_destroy(destination->sear);
	perf_writer_destroy(destination->perf);
	output_deinit(&destination->perf_output);
	recording_file_deinit(&destination->file);
}

static struct error *install_file(void *context, struct source *source)
{
	return recording_file_install(&((struct destination *)context)->file);
}

static struct source *keep_stacks(void *context, struct source *source)
{
	return perf_writer_keep_stacks(((struct destination *)context)->perf, source);
}

static struct error *finish_file(void *context, struct profile *profile)
{
	struct destination *destination = context;
	return destination->perf ? perf_writer_finish(destination->perf, profile) :
				   sear_writer_finish(destination->sear, profile);
}

struct recording_hooks destination_hooks(struct destination *destination)
{
	return (struct recording_hooks){ .started = install_file,
					 .keeps_perf_maps = destination->perf != NULL,
					 .wrap = destination->keeps_stacks ? keep_stacks : NULL,
					 .finished = finish_file,
					 .context = destination,
					 .stdout_to_stderr = destination->is_standard_output };
}

struct sink *destination_sink(struct destination *destination)
{
	return destination->perf ? perf_writer_sink(destination->perf) :
				   sear_writer_sink(destination->sear);
}

u64 destination_size(const struct destination *destination)
{
	return destination->perf ? destination->perf_output.written :
				   sear_writer_size(destination->sear);
}
