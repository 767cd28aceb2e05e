#include <sys/stat.h>
#include <unistd.h>

#include "cmd/export.h"
#include "format/sear_file.h"
#include "profile/code_store.h"

static struct error *export_sear(const struct export_settings *settings, struct profile *profile,
				 struct output *out)
{
	/* Like any recording, it may hold the kernel's addresses. */
	struct stat status;
	if (out->fd != STDOUT_FILENO && fstat(out->fd, &status) == 0 && S_ISREG(status.st_mode))
		fchmod(out->fd, S_IRUSR | S_IWUSR);
	CLEANUP(code_store_deinit) struct code_store code = { 0 };
	profile->code = &code;
	struct sear_writer *writer = sear_writer_create(out->fd, out->name);
	sear_writer_sink(writer)->needs_names = true;
	struct error *error = reading_run(&settings->reading, profile, sear_writer_sink(writer));
	if (!error)
		error = sear_writer_finish(writer, profile);
	sear_writer_destroy(writer);
	profile->code = NULL;
	return error;
}

static const struct export_format sear_format = { .name = "sear",
						  .is_binary = true,
						  .run = export_sear };
REGISTER_EXPORT_FORMAT(sear_format);
