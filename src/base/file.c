#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/output.h"
#include "base/text.h"

#define LARGEST_TEXT_FILE (256 * MIB)
#define MOST_SYMLINKS 40

void close_indirect(const int *fd)
{
	int saved = errno;
	if (*fd >= 0)
		close(*fd);
	errno = saved;
}

int file_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = write(fd, (const char *)data + done, size - done);
		if (count >= 0)
			done += count;
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

ssize_t file_read_all(int fd, void *data, size_t size)
{
	size_t done = 0;
	while (done < size) {
		ssize_t count = read(fd, (char *)data + done, size - done);
		if (count == 0)
			break;
		if (count > 0)
			done += count;
		else if (errno != EINTR)
			return -1;
	}
	return (ssize_t)done;
}

char *file_text(const char *path_format, ...)
{
	va_list arguments;
	va_start(arguments, path_format);
	AUTO_FREE char *path = text_vformat(path_format, arguments);
	va_end(arguments);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return NULL;
	struct output text = OUTPUT_IN_MEMORY;
	const ssize_t step = 4096;
	for (ssize_t count = step; count == step; text.size += count) {
		count = file_read_all(fd, output_reserve(&text, step), step);
		if (count < 0 || text.size > LARGEST_TEXT_FILE) {
			int code = count < 0 ? errno : EFBIG;
			output_deinit(&text);
			errno = code;
			return NULL;
		}
	}
	if (text.size && text.data[text.size - 1] == '\n')
		text.size--;
	output_contents(&text);
	return text.data;
}

s64 file_number(const char *path, s64 fallback)
{
	AUTO_FREE char *text = file_text("%s", path);
	if (!text)
		return fallback;
	char *end;
	s64 number = strtoll(text, &end, 10);
	return end == text ? fallback : number;
}

/* One step of locate_by_hand(): `folders` is the chain of descriptors below the root. */
static bool step_into(int_vector *folders, int root, const char *name, char *link, size_t size)
{
	link[0] = '\0';
	if (text_equal(name, "..") && folders->count)
		close(folders->items[--folders->count]);
	if (text_equal(name, "..") || text_equal(name, ".") || !*name)
		return true;
	int folder = folders->count ? *vector_last(folders) : root;
	ssize_t length = readlinkat(folder, name, link, size - 1);
	if (length > 0) {
		link[length] = '\0';
		while (link[0] == '/' && folders->count)
			close(folders->items[--folders->count]);
		return true;
	}
	int next = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (next >= 0)
		vector_push(folders, next);
	return next >= 0;
}

/* RESOLVE_IN_ROOT for kernels before 5.6 and sandboxes that refuse openat2. */
static int locate_by_hand(int root, const char *path)
{
	AUTO_VECTOR int_vector folders = { 0 };
	AUTO_FREE char *remaining = text_copy(path);
	char *rest = remaining;
	bool found = true;
	for (int links = 0; found && rest;) {
		char link[4096];
		found = step_into(&folders, root, strsep(&rest, "/"), link, sizeof link);
		if (!link[0])
			continue;
		rest = text_format("%s/%s", link, rest ? rest : "");
		free(remaining);
		remaining = rest;
		found = ++links <= MOST_SYMLINKS;
	}
	int fd = found && folders.count ? folders.items[--folders.count] : -1;
	vector_each(folder, &folders)
		close(*folder);
	errno = ENOENT;
	return fd;
}

static int locate(int root, const char *path)
{
	if (root < 0)
		return open(path, O_PATH | O_CLOEXEC);
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
	if (fd < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
		return locate_by_hand(root, path);
	return fd;
}

int file_open_regular(int root, const char *path)
{
	AUTO_CLOSE int place = locate(root, path);
	struct stat status;
	if (place < 0 || fstat(place, &status) < 0)
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
		return -1;
	}
	const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	char same_file[32];
	snprintf(same_file, sizeof same_file, "/proc/self/fd/%d", place);
	int fd = open(same_file, flags);
	bool proc_is_missing = fd < 0 && errno == ENOENT;
	return proc_is_missing && root < 0 ? open(path, flags) : fd;
}

static uintptr_t page_size;

static void replace_lost_page(int number, siginfo_t *fault, void *context)
{
	char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % page_size;
	if (fault->si_code == BUS_ADRERR &&
	    mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
		    page)
		return;
	signal(number, SIG_DFL);
	raise(number);
}

static void survive_shrinking_files(void)
{
	page_size = sysconf(_SC_PAGESIZE);
	struct sigaction action = { .sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO };
	sigaction(SIGBUS, &action, NULL);
}

struct error *file_map(int fd, const char *name, struct bytes *contents)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, survive_shrinking_files);
	*contents = (struct bytes){ 0 };
	struct stat status;
	if (fstat(fd, &status) < 0)
		return error_system(errno, "cannot read %s", name);
	if (status.st_size == 0)
		return NULL;
	if ((u64)status.st_size > SIZE_MAX / 2)
		return error_system(EFBIG, "cannot map %s", name);
	void *data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return error_system(errno, "cannot map %s", name);
	*contents = (struct bytes){ data, status.st_size };
	return NULL;
}

void file_unmap(struct bytes *contents)
{
	if (contents->size)
		munmap((void *)contents->data, contents->size);
	*contents = (struct bytes){ 0 };
}
