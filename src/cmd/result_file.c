#include "cmd/result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

static bool is_among(const struct stat *file, const text_vector *paths)
{
	struct stat other;
	vector_each(path, paths)
		if (stat(*path, &other) == 0 && other.st_dev == file->st_dev &&
		    other.st_ino == file->st_ino)
			return true;
	return false;
}

struct error *result_file_open(struct result_file *result, const char *path,
			       const text_vector *inputs, struct output *standard)
{
	*result = (struct result_file){ .out = standard };
	if (!path || text_equal(path, "-"))
		return NULL;
	struct stat status;
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && is_among(&status, inputs))
		return error_usage("%s is the input; give -o another name", path);
	int fd = -1;
	bool exists = lstat(path, &status) == 0;
	if (!exists || (S_ISREG(status.st_mode) && access(path, W_OK) == 0)) {
		result->temporary_path = text_format("%s.%d.part", path, getpid());
		fd = open(result->temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			  exists ? status.st_mode & 0777 : 0666);
	}
	if (fd < 0) {
		free(result->temporary_path);
		result->temporary_path = NULL;
		fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	}
	if (fd < 0)
		return error_system(errno, "cannot write %s", path);
	result->path = text_copy(path);
	result->file = output_to(fd, result->path);
	result->out = &result->file;
	return NULL;
}

struct error *result_file_finish(struct result_file *result)
{
	TRY(output_flush(result->out));
	if (result->temporary_path && rename(result->temporary_path, result->path) < 0)
		return error_system(errno, "cannot write %s", result->path);
	free(result->temporary_path);
	result->temporary_path = NULL;
	return NULL;
}

void result_file_deinit(struct result_file *result)
{
	if (result->path)
		close(result->file.fd);
	if (result->temporary_path)
		unlink(result->temporary_path);
	output_deinit(&result->file);
	free(result->temporary_path);
	free(result->path);
}
