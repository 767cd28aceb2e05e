#include "os/late_close.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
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

static _Noreturn void hold(const int_vector *fds, int until_closed)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "sear-close");
	int highest = MAX(until_closed, USUAL_DESCRIPTOR_LIMIT);
	for (int fd = 0; fd <= highest; fd++)
		if (fd != until_closed && (!fd || !int_vector_contains(fds, fd)))
			close(fd);
	char nothing;
	/* The working folder would otherwise be busy. */
	_exit(chdir("/") < 0 || file_read_all(until_closed, &nothing, 1) < 0);
}

void late_close_finish(struct late_close *late)
{
	static int open_until_exit = -1;
	int ends[2];
	if (late->count >= MANY_TRACEPOINTS && open_until_exit < 0 && pipe2(ends, O_CLOEXEC) == 0) {
		open_until_exit = ends[1];
		if (fork() == 0) {
			close(ends[1]);
			hold(&late->fds, ends[0]);
		}
		close(ends[0]);
	}
	vector_deinit(&late->fds);
}
