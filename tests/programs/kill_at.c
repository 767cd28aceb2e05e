/*
 * Usage: kill_at N PID COMMAND...
 * Runs the command, and kills process PID (0: the command's child) just before the command's Nth
 * system call, counted from its first eventfd. Prints "late" if the command had threads by then.
 */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int first_child_of(int pid)
{
	char text[64] = "";
	snprintf(text, sizeof text, "/proc/%d/task/%d/children", pid, pid);
	FILE *children = fopen(text, "re");
	if (!children)
		exit(99);
	int child = fgets(text, sizeof text, children) ? (int)strtol(text, NULL, 10) : 0;
	fclose(children);
	return child;
}

/* The number of the next system call that it enters, or -1 once it has ended. */
static long next_call(int pid, int *status)
{
	struct __ptrace_syscall_info call = { 0 };
	for (long pending = 0; call.op != PTRACE_SYSCALL_INFO_ENTRY;) {
		syscall(SYS_ptrace, PTRACE_SYSCALL, pid, 0, pending);
		if (waitpid(pid, status, 0) < 0 || !WIFSTOPPED(*status))
			return -1;
		pending = WSTOPSIG(*status) == (SIGTRAP | 0x80) ? 0 : WSTOPSIG(*status);
		syscall(SYS_ptrace, PTRACE_GET_SYSCALL_INFO, pid, sizeof call, &call);
	}
	return (long)call.entry.nr;
}

int main(int argc, char **argv)
{
	int pid = fork();
	if (!pid) {
		ptrace(PTRACE_TRACEME);
		execv(argv[3], argv + 3);
		_exit(99);
	}
	int status = 0;
	waitpid(pid, &status, 0);
	syscall(SYS_ptrace, PTRACE_SETOPTIONS, pid, 0, PTRACE_O_TRACESYSGOOD);
	long call = 0;
	while (call >= 0 && call != SYS_eventfd2)
		call = next_call(pid, &status);
	for (long left = strtol(argv[1], NULL, 10); left && call >= 0; left--) {
		call = next_call(pid, &status);
		if (call == SYS_clone3 || call == SYS_clone) {
			puts("late");
			break;
		}
	}
	int victim = (int)strtol(argv[2], NULL, 10);
	victim = victim ? victim : first_child_of(pid);
	int handle = victim ? (int)syscall(SYS_pidfd_open, victim, 0) : -1;
	if (handle < 0)
		return 99;
	kill(victim, SIGKILL);
	poll(&(struct pollfd){ handle, POLLIN }, 1, -1);
	ptrace(PTRACE_DETACH, pid, NULL, NULL);
	waitpid(pid, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 200 + WTERMSIG(status);
}
