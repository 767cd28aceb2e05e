#include "selftest/checks.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/perf_open.h"

#define TIME_LIMIT_SECONDS 60

/* People quote these by number, so new ones go at the end. */
const struct check checks[] = {
	{ "Counting page faults", check_page_faults },
	{ "Counting CPU time", check_task_clock },
	{ "Counting with hardware counters", check_hardware },
	{ "Counting writes with a breakpoint", check_breakpoint },
	{ "Sampling", check_sampling },
	{ "Unwinding through the C library", check_unwinding },
	{ "Kernel names", check_kernel_names },
	{ "Tracepoints: counting", check_tracepoint },
	{ "Tracepoints: recording fields", check_tracepoint_samples },
	{ "Probes: user calls and returns", check_uprobes },
	{ "Probes: following a child", check_inherited_probe },
	{ "Probes: kernel calls and returns", check_kprobes },
	{ "Cgroups", check_cgroup },
	{ "Limits: sample rate", check_sample_rate },
	{ "Limits: memory for rings", check_ring_memory },
	{ "Limits: descriptors", check_descriptors },
};
const size_t check_count = ARRAY_SIZE(checks);

struct error *unavailable(struct finding *finding, struct error *error)
{
	if (error && (!error->code || error->code == EACCES || error->code == EPERM ||
		      error->code == EROFS || perf_open_is_unsupported(error->code)))
		finding->outcome = OUTCOME_SKIPPED;
	return error;
}

struct error *conclude(struct finding *finding, bool is_right, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = text_vformat(format, arguments);
	va_end(arguments);
	snprintf(finding->detail, sizeof finding->detail, "%s", text);
	return is_right ? NULL : error_new("%s", text);
}

static void note_error(struct finding *finding, struct error *error)
{
	snprintf(finding->detail, sizeof finding->detail, "%s", error->message);
	snprintf(finding->fix, sizeof finding->fix, "%s", error->hint ? error->hint : "");
	error_destroy(error);
}

static void run_here(const struct check *check, struct finding *finding)
{
	struct error *error = check->run(finding);
	if (error)
		note_error(finding, error);
	else
		finding->outcome = OUTCOME_OK;
}

static struct error *run_apart(const struct check *check, struct finding *shared)
{
	pid_t pid = fork();
	if (pid < 0)
		return error_system(errno, "cannot start a process");
	if (pid == 0) {
		alarm(TIME_LIMIT_SECONDS);
		run_here(check, shared);
		exit(0);
	}
	int status = 0;
	while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
	}
	if (!WIFSIGNALED(status))
		return NULL;
	if (WTERMSIG(status) == SIGALRM)
		return error_new("it did not finish in %d seconds", TIME_LIMIT_SECONDS);
	return error_hint(error_new("it died of a signal: %s", strsignal(WTERMSIG(status))), "%s",
			  WTERMSIG(status) == SIGSYS ? "a seccomp filter forbids a system call" :
						       "with -F a debugger can follow it");
}

void check_run(const struct check *check, bool in_own_process, struct finding *finding)
{
	*finding = (struct finding){ OUTCOME_FAILED };
	struct finding *shared = !in_own_process ?
					 MAP_FAILED :
					 mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE,
					      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED) {
		run_here(check, finding);
		return;
	}
	struct error *error = run_apart(check, shared);
	if (error)
		note_error(finding, error);
	else
		*finding = *shared;
	munmap(shared, sizeof *shared);
}
