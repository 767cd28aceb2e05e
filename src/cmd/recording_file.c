#include "cmd/recording_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "object/private_cache.h"

/* /dev/stdout and /dev/fd/N lead to files that someone else has opened. */
static bool is_written_in_place(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 &&
	       (!S_ISREG(status.st_mode) || text_equal(path, "/dev/stdout") ||
		text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/"));
}

bool recording_file_is_stream(const char *path)
{
	return text_equal(path, "-") || is_written_in_place(path);
}

struct error *recording_file_create(struct recording_file *file, const char *path)
{
	*file = (struct recording_file){ .fd = -1, .path = path };
	if (text_equal(path, "-")) {
		file->path = "standard output";
		if (isatty(STDOUT_FILENO))
			return error_usage("a recording is binary: send -o - to a pipe or a file");
		/* Who sends a recording elsewhere may have no room here, or a flash to spare. */
		private_cache_stop_storing();
		file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (is_written_in_place(path)) {
		file->fd = open(path, O_WRONLY | O_CLOEXEC);
	} else {
		file->temporary_path = text_format("%s.XXXXXX", path);
		file->fd = mkostemp(file->temporary_path, O_CLOEXEC);
	}
	if (file->fd >= 0)
		return NULL;
	return error_hint(error_system(errno, "cannot create %s", path),
			  "choose another place, as in: -o /tmp/profile.sear");
}

struct error *recording_file_install(struct recording_file *file)
{
	if (!file->temporary_path)
		return NULL;
	AUTO_FREE char *old = text_format("%s.old", file->path);
	if (rename(file->path, old) < 0 && errno != ENOENT)
		return error_system(errno, "cannot keep %s as %s", file->path, old);
	if (rename(file->temporary_path, file->path) < 0)
		return error_system(errno, "cannot create %s", file->path);
	free(file->temporary_path);
	file->temporary_path = NULL;
	return NULL;
}

void recording_file_deinit(struct recording_file *file)
{
	if (file->temporary_path && file->fd >= 0)
		unlink(file->temporary_path);
	free(file->temporary_path);
	close_indirect(&file->fd);
}
