#include "cmd/result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/input.h"
#include "cmd/input_file.h"

static bool is_same_file(const struct stat *file, const char *path)
{
	struct stat other;
	return path && stat(path, &other) == 0 && other.st_dev == file->st_dev &&
	       other.st_ino == file->st_ino;
}

static bool is_read_with(const char *folder, const struct stat *file, const char *path)
{
	AUTO_FREE char *member = text_format("%s/%s", folder, path_base(path));
	return is_same_file(file, member) && input_is_merged(path_base(path)) &&
	       input_is_profile(path);
}

static bool is_input(const char *path, const text_vector *inputs)
{
	struct stat file;
	if (stat(path, &file) < 0 || !S_ISREG(file.st_mode))
		return false;
	vector_each(input, inputs)
		if (is_same_file(&file, *input) || is_read_with(*input, &file, path))
			return true;
	return !inputs->count && is_same_file(&file, input_default_path());
}

/* A file without a name leaves nothing behind if sear is killed. Linking it later needs /proc. */
static int open_temporary(struct result_file *result, const char *path, mode_t mode)
{
	AUTO_FREE char *folder = text_format("%.*s.", (int)(path_base(path) - path), path);
	AUTO_FREE char *name = text_format("%s.%d.part", path, getpid());
	int fd = access("/proc/self/fd", X_OK) == 0 ?
			 open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode) :
			 -1;
	result->is_unlinked = fd >= 0;
	if (fd < 0)
		fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd >= 0)
		result->temporary_path = text_copy(name);
	return fd;
}

struct error *result_file_open(struct result_file *result, const char *path,
			       const text_vector *inputs, struct output *standard)
{
	*result = (struct result_file){ .out = standard };
	if (!path || text_equal(path, "-"))
		return NULL;
	if (is_input(path, inputs))
		return error_usage("%s is the input; give -o another name", path);
	int fd = -1;
	struct stat status;
	bool exists = lstat(path, &status) == 0;
	if (exists ? S_ISREG(status.st_mode) && access(path, W_OK) == 0 : *path && errno == ENOENT)
		fd = open_temporary(result, path, exists ? status.st_mode & 0777 : 0666);
	if (fd < 0)
		fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	if (fd < 0)
		return error_system(errno, "cannot write %s", path);
	result->path = text_copy(path);
	result->file = output_to(fd, result->path);
	result->out = &result->file;
	return NULL;
}

/* A file that is written in place keeps its old contents until there is something new. */
static bool cut_off_old_contents(int fd)
{
	struct stat status;
	return fstat(fd, &status) == 0 &&
	       (!S_ISREG(status.st_mode) || ftruncate(fd, lseek(fd, 0, SEEK_CUR)) == 0);
}

static bool move_into_place(struct result_file *result)
{
	AUTO_FREE char *descriptor = text_format("/proc/self/fd/%d", result->file.fd);
	if (result->is_unlinked &&
	    linkat(AT_FDCWD, descriptor, AT_FDCWD, result->temporary_path, AT_SYMLINK_FOLLOW) < 0)
		return false;
	result->is_unlinked = rename(result->temporary_path, result->path) == 0;
	return result->is_unlinked;
}

struct error *result_file_finish(struct result_file *result)
{
	TRY(output_flush(result->out));
	if (!result->path || (result->temporary_path ? move_into_place(result) :
						       cut_off_old_contents(result->file.fd)))
		return NULL;
	return error_system(errno, "cannot write %s", result->path);
}

void result_file_deinit(struct result_file *result)
{
	if (result->path)
		close(result->file.fd);
	if (result->temporary_path && !result->is_unlinked)
		unlink(result->temporary_path);
	output_deinit(&result->file);
	free(result->temporary_path);
	free(result->path);
}
