#include "cmd/recording_writer.h"

#include "format/perf/writer.h"
#include "format/sear_file.h"

void recording_writer_init_sear(struct recording_writer *writer, int fd, const char *name)
{
	*writer = (struct recording_writer){ sear_writer_create(fd, name) };
}

struct error *recording_writer_init_perf(struct recording_writer *writer, int fd, const char *name,
					 const char *path, bool is_pipe)
{
	*writer = (struct recording_writer){ .perf_output = output_to(fd, name) };
	return perf_writer_create(&writer->perf_output, path, is_pipe, &writer->perf);
}

void recording_writer_deinit(struct recording_writer *writer)
{
	sear_writer_destroy(writer->sear);
	perf_writer_destroy(writer->perf);
	output_deinit(&writer->perf_output);
	*writer = (struct recording_writer){ 0 };
}

struct sink *recording_writer_sink(struct recording_writer *writer)
{
	return writer->perf ? perf_writer_sink(writer->perf) : sear_writer_sink(writer->sear);
}

struct error *recording_writer_finish(struct recording_writer *writer,
				      const struct profile *profile)
{
	return writer->perf ? perf_writer_finish(writer->perf, profile) :
			      sear_writer_finish(writer->sear, profile);
}

u64 recording_writer_size(const struct recording_writer *writer)
{
	return writer->perf ? writer->perf_output.written : sear_writer_size(writer->sear);
}
