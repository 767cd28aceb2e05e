#include "base/text.h"
#include "cmd/export.h"
#include "format/perf/writer.h"

static struct error *export_perf(const struct export_settings *settings, struct profile *profile,
				 struct output *out)
{
	bool is_pipe = settings->output && text_equal(settings->output, "-");
	struct perf_writer *writer;
	TRY(perf_writer_create(out, is_pipe ? NULL : settings->output, is_pipe, &writer));
	struct error *error = reading_run(&settings->reading, profile, perf_writer_sink(writer));
	if (!error)
		error = perf_writer_finish(writer, profile);
	perf_writer_destroy(writer);
	return error;
}

static const struct export_format perf_format = { .name = "perf",
						  .is_binary = true,
						  .run = export_perf };
REGISTER_EXPORT_FORMAT(perf_format);
