#include "os/late_close.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"

#define MANY_TRACEPOINTS 32
/* Descriptors that sear inherited are taken to be below this, or below its own. */
#define USUAL_DESCRIPTOR_LIMIT 1024

void late_close_offer(struct late_close *late, const struct event *event, size_t index, int fd)
{
	/* A probe must be gone when sear is. */
	if (event->attr.type != PERF_TYPE_TRACEPOINT || event->probe_target)
		return;
	int *kept = vector_at(&late->fds, index);
	late->count += !*kept;
	*kept = fd;
}

static _Noreturn void hold(const int_vector *fds, int link)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "sear-close");
	int highest = MAX(link, USUAL_DESCRIPTOR_LIMIT);
	for (int fd = 0; fd <= highest; fd++)
		if (fd != link && (!fd || !int_vector_contains(fds, fd)))
			close(fd);
	/* The working folder would otherwise be busy. */
	char byte = (char)chdir("/");
	file_write_all(link, &byte, 1);
	file_read_all(link, &byte, 1);
	_exit(0);
}

static void start_helper(const int_vector *fds)
{
	static int open_until_exit = -1;
	int ends[2];
	if (open_until_exit >= 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return;
	open_until_exit = ends[1];
	if (fork() == 0) {
		close(ends[1]);
		hold(fds, ends[0]);
	}
	close(ends[0]);
	/* Its own start should not show in what is measured. */
	char is_ready;
	file_read_all(open_until_exit, &is_ready, 1);
}

void late_close_finish(struct late_close *late)
{
	if (late->count >= MANY_TRACEPOINTS)
		start_helper(&late->fds);
	vector_deinit(&late->fds);
}
