#include "runtime/jit/map_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "os/proc.h"

#define MAP_PATH "/tmp/perf-%d.map"
#define ANY_OWNER UINT32_MAX
/* Of /proc/PID/stat, counted from the one after the name. */
#define START_TIME_FIELD 20
#define CLOCK_SLACK (50 * NS_PER_MS)

/* How long the process has run, or 0 if it is gone. */
static u64 age_of(int pid)
{
	AUTO_FREE char *line = file_text("/proc/%d/stat", pid);
	const char *at = line ? strrchr(line, ')') : NULL;
	for (int field = 0; at && field < START_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return 0;
	u64 start = strtoull(at, NULL, 10) * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
	u64 now = clock_read(CLOCK_BOOTTIME);
	return now - MIN(start, now);
}

void map_file_init_live(struct map_file *file, int pid, int tid, u64 time)
{
	AUTO_FREE char *root_path = text_format("/proc/%d/root", tid);
	int root = open(root_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int inner_pid = root < 0 ? -1 : proc_inner_pid(pid);
	s64 owner = proc_status_number(pid, "Uid");
	u64 age = age_of(pid);
	if (!age)
		age = clock_now() - MIN(time, clock_now()) + NS_PER_SECOND;
	/* With no root to go by, only sear's own pid and /tmp cannot be mistaken for another's. */
	if (inner_pid < 0) {
		close_indirect(&root);
		root = -1;
		inner_pid = pid;
	}
	u64 now = clock_read(CLOCK_REALTIME);
	*file = (struct map_file){ text_format(MAP_PATH, inner_pid), root,
				   owner < 0 ? geteuid() : (u32)owner,
				   now - MIN(age + CLOCK_SLACK, now) };
}

void map_file_init_recorded(struct map_file *file, int pid, const char *symfs)
{
	*file = (struct map_file){ text_format(MAP_PATH, pid), -1,
				   geteuid() ? geteuid() : ANY_OWNER };
	AUTO_CLOSE int root = symfs ? open(symfs, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	AUTO_CLOSE int fd = root < 0 ? -1 : file_open_regular(root, file->path);
	if (fd >= 0)
		file->root = file_take(&root);
}

void map_file_deinit(struct map_file *file)
{
	free(file->path);
	close_indirect(&file->root);
}

static bool is_last_opened(const struct map_file *file, const struct stat *status)
{
	return status->st_dev == file->device && status->st_ino == file->inode;
}

/* Anyone may write to /tmp. A container's root, who began the file, owns the container's root. */
static bool has_fit_owner(const struct map_file *file, u32 owner)
{
	struct stat root;
	return file->owner == ANY_OWNER || owner == file->owner || owner == 0 ||
	       (file->root >= 0 && fstat(file->root, &root) == 0 && owner == root.st_uid);
}

int map_file_open(struct map_file *file)
{
	AUTO_CLOSE int fd = file_open_regular(file->root, file->path);
	struct stat status;
	if (fd < 0 && (errno == EINVAL || errno == EISDIR))
		file->refusal = "it is not a regular file";
	else if (fd < 0 && errno == EACCES)
		file->refusal = "sear may not read it";
	if (fd < 0 || fstat(fd, &status) < 0 || is_last_opened(file, &status))
		return -1;
	if ((u64)status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec < file->start_time)
		file->refusal = "it is older than the process";
	else if (!has_fit_owner(file, status.st_uid))
		file->refusal = "it belongs to another user";
	else
		file->refusal = NULL;
	if (file->refusal)
		return -1;
	file->device = status.st_dev;
	file->inode = status.st_ino;
	return file_take(&fd);
}

void map_file_remove(const struct map_file *file)
{
	AUTO_CLOSE int folder =
		openat(file->root < 0 ? AT_FDCWD : file->root, file->root < 0 ? "/tmp" : "tmp",
		       O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	const char *name = path_base(file->path);
	struct stat status;
	if (folder >= 0 && fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    is_last_opened(file, &status))
		unlinkat(folder, name, 0);
}
