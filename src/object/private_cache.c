#include "object/private_cache.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static atomic_bool is_read_only;

void private_cache_stop_storing(void)
{
	is_read_only = true;
}

static bool is_own(int fd, mode_t forbidden)
{
	struct stat status;
	return fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
	       !(status.st_mode & forbidden);
}

/* Under sudo the environment may name another user's folders, so the parent is checked too. */
static int open_under(const char *parent_path, const char *name, mode_t forbidden)
{
	if (!parent_path || parent_path[0] != '/')
		return -1;
	AUTO_CLOSE int parent = open(parent_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (!is_own(parent, S_IWOTH))
		return -1;
	if (!is_read_only)
		mkdirat(parent, name, 0700);
	int folder = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (is_own(folder, forbidden))
		return folder;
	close_indirect(&folder);
	return -1;
}

static int open_folder(void)
{
	const mode_t shared = S_IWGRP | S_IWOTH;
	const char *chosen = getenv("SEAR_CACHE_DIR");
	if (chosen)
		return open_under(chosen, ".", shared);
	int folder = open_under(getenv("XDG_RUNTIME_DIR"), "sear", shared);
	if (folder < 0)
		folder = open_under("/run", "sear", shared);
	if (folder < 0)
		folder = open_under(getenv("XDG_CACHE_HOME"), "sear", shared);
	if (folder < 0 && getenv("HOME")) {
		AUTO_FREE char *cache = text_format("%s/.cache", getenv("HOME"));
		folder = open_under(cache, "sear", shared);
	}
	return folder;
}

struct bytes private_cache_load(const char *name)
{
	struct bytes contents = { 0 };
	AUTO_CLOSE int folder = open_folder();
	if (folder < 0)
		return contents;
	AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (is_own(fd, S_IRWXG | S_IRWXO))
		error_destroy(file_map(fd, name, &contents));
	return contents;
}

/* Writing past the limit would raise SIGXFSZ. */
static bool fits_file_limit(const struct bytes *parts, size_t count)
{
	u64 size = 0;
	for (size_t i = 0; i < count; i++)
		size += parts[i].size;
	struct rlimit limit;
	return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

void private_cache_store(const char *name, const struct bytes *parts, size_t count)
{
	AUTO_CLOSE int folder = open_folder();
	if (folder < 0 || is_read_only || !fits_file_limit(parts, count))
		return;
	AUTO_FREE char *draft = text_format("%s.%d", name, (int)gettid());
	AUTO_CLOSE int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return;
	int failure = 0;
	for (size_t i = 0; i < count && !failure; i++)
		failure = file_write_all(fd, parts[i].data, parts[i].size);
	if (failure || renameat(folder, draft, folder, name) < 0)
		unlinkat(folder, draft, 0);
}
