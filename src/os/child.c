#include "os/child.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

#define STATUS_NOT_RUNNABLE 126
#define STATUS_NOT_FOUND 127

static _Noreturn void wait_then_exec(int go_fd, int failure_fd, char *const *argv,
				     const struct child_options *options)
{
	if (options->stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (options->environment)
		vector_each(setting, options->environment)
			putenv(*setting);
	char go;
	if (file_read_all(go_fd, &go, 1) == 1) {
		execvp(argv[0], argv);
		int code = errno;
		file_write_all(failure_fd, &code, sizeof code);
	}
	_exit(STATUS_NOT_FOUND);
}

struct error *child_prepare(struct child *child, char *const *argv,
			    const struct child_options *options)
{
	*child = (struct child){ .name = argv[0] };
	int go[2];
	int failure[2];
	if (pipe2(go, O_CLOEXEC) < 0)
		return error_system(errno, "cannot start %s", argv[0]);
	AUTO_CLOSE int go_reader = go[0];
	AUTO_CLOSE int go_writer = go[1];
	if (pipe2(failure, O_CLOEXEC) < 0)
		return error_system(errno, "cannot start %s", argv[0]);
	AUTO_CLOSE int failure_reader = failure[0];
	AUTO_CLOSE int failure_writer = failure[1];
	pid_t pid = fork();
	if (pid < 0)
		return error_system(errno, "cannot start %s", argv[0]);
	if (pid == 0) {
		close(go_writer);
		wait_then_exec(go_reader, failure_writer, argv, options);
	}
	child->pid = pid;
	child->go_fd = file_take(&go_writer);
	child->failure_fd = file_take(&failure_reader);
	return NULL;
}

static void close_pipes(struct child *child)
{
	close(file_take(&child->go_fd));
	close(file_take(&child->failure_fd));
}

struct error *child_start(struct child *child)
{
	int code = file_write_all(child->go_fd, "", 1);
	if (!code)
		file_read_all(child->failure_fd, &code, sizeof code);
	close_pipes(child);
	if (!code)
		return NULL;
	child_wait(child);
	if (code == EPIPE)
		return error_new("the process for '%s' ended before it could begin", child->name);
	child->exit_status = code == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE;
	struct error *error = error_system(code, "cannot run '%s'", child->name);
	if (code == ENOENT && !strchr(child->name, '/') && access(child->name, F_OK) == 0)
		return error_hint(error, "it is in this folder but not on PATH: write ./%s",
				  child->name);
	if (code == ENOENT && access(child->name, F_OK) == 0)
		return error_hint(error,
				  "the file exists, so its interpreter or loader is missing");
	if (code == ENOENT)
		return error_hint(error, "check its spelling and PATH, or give its full path");
	return code == EACCES ? error_hint(error, "make it executable: chmod +x %s", child->name) :
				error;
}

static bool reap(struct child *child, int flags)
{
	if (!child->pid)
		return true;
	int status = 0;
	pid_t reaped;
	do
		reaped = wait4(child->pid, &status, flags, &child->usage);
	while (reaped < 0 && errno == EINTR);
	if (reaped == 0)
		return false;
	child->pid = 0;
	child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	child->exit_status =
		WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
	return true;
}

bool child_poll(struct child *child)
{
	return reap(child, WNOHANG);
}

void child_wait(struct child *child)
{
	reap(child, 0);
}

void child_deinit(struct child *child)
{
	if (!child->pid || child->go_fd < 0)
		return;
	close_pipes(child);
	child_wait(child);
	child->exit_status = 0;
}
