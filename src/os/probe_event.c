#include "os/probe_event.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/text.h"
#include "os/tracefs.h"

/* The layout of attr.config in both PMUs. */
#define RETURN_BIT 1
#define SEMAPHORE_SHIFT 32

#define KEEPER_RETRY_MICROSECONDS 10000
#define KEEPER_RETRIES 3000

probe_reader *event_probe_reader;

/* This process's probes in tracefs. */
static struct {
	pid_t owner, keeper;
	char group[PROBE_NAME_LIMIT + 1]; /* sear_PIDNAMESPACE_PID */
	size_t prefix_length; /* up to the pid */
	unsigned count;
} temporary;

/* Removes the owner's probes, and those of any sear that died together with its keeper. */
static bool sweep(void)
{
	CLEANUP(probe_lines_deinit) probe_lines lines = { 0 };
	error_destroy(dynamic_probes_list(&lines));
	bool is_clean = true;
	vector_each(line, &lines) {
		u64 pid;
		if (strncmp(line->group, temporary.group, temporary.prefix_length) != 0 ||
		    !parse_unsigned(line->group + temporary.prefix_length, &pid))
			continue;
		bool is_own = text_equal(line->group, temporary.group);
		if (!is_own && (kill((pid_t)pid, 0) == 0 || errno != ESRCH))
			continue;
		struct error *error = dynamic_probe_remove(line);
		is_clean &= !(is_own && error && error->code == EBUSY);
		error_destroy(error);
	}
	return is_clean;
}

/* The keeper must not hold sear's events, its pipes or its terminal. */
static void close_all_but(int kept, const char *tracefs)
{
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	folder_list("/proc/self/fd", "*", &names);
	vector_each(name, &names) {
		AUTO_FREE char *path = text_format("/proc/self/fd/%s", *name);
		u64 fd;
		if (parse_unsigned(*name, &fd) && fd != (u64)kept && !text_equal(path, tracefs))
			close((int)fd);
	}
}

static _Noreturn void keep(int lifeline, const char *tracefs)
{
	setsid();
	prctl(PR_SET_NAME, "probe-keeper");
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	close_all_but(lifeline, tracefs);
	char nothing;
	file_read_all(lifeline, &nothing, 1);
	/* A dying process's events are closed a little later than its pipe. */
	for (int i = 0; i < KEEPER_RETRIES && !sweep(); i++)
		usleep(KEEPER_RETRY_MICROSECONDS);
	_exit(0);
}

static void remove_at_exit(void)
{
	if (getpid() != temporary.owner || !sweep())
		return;
	kill(temporary.keeper, SIGKILL);
	waitpid(temporary.keeper, NULL, 0);
}

static struct error *start_keeper(void)
{
	const char *tracefs;
	TRY(tracefs_locate(&tracefs));
	struct stat namespace = { 0 };
	stat("/proc/self/ns/pid", &namespace);
	AUTO_FREE char *group =
		text_format("sear_%" PRIx64 "_%d", (u64) namespace.st_ino, getpid());
	memcpy(temporary.group, group, strlen(group) + 1);
	temporary.prefix_length = strrchr(group, '_') + 1 - group;
	sweep();

	int lifeline[2];
	if (pipe2(lifeline, O_CLOEXEC) != 0)
		return error_system(errno, "cannot make a pipe");
	temporary.keeper = fork();
	if (temporary.keeper == 0)
		keep(lifeline[0], tracefs);
	int code = errno;
	close(lifeline[0]);
	if (temporary.keeper < 0) {
		close(lifeline[1]);
		return error_system(code, "cannot start the process that removes probes");
	}
	/* Done here too, so that no probe exists while a signal to sear's group could reach it. */
	while (getsid(temporary.keeper) == getsid(0) &&
	       waitpid(temporary.keeper, NULL, WNOHANG) == 0)
		usleep(100);
	temporary.owner = getpid();
	atexit(remove_at_exit);
	return NULL;
}

/* Makes `event` the tracepoint of a new probe in tracefs. */
static struct error *put_in_tracefs(const struct probe_line *lines, size_t count,
				    struct event *event)
{
	if (temporary.owner != getpid())
		TRY(start_keeper());
	AUTO_FREE char *name = text_format("probe%u", temporary.count++);
	for (size_t i = 0; i < count; i++) {
		struct probe_line line = lines[i];
		line.group = temporary.group;
		line.name = name;
		TRY(dynamic_probe_add(&line));
	}
	AUTO_FREE char *full_name = text_format("%s:%s", temporary.group, name);
	CLEANUP(event_list_deinit) event_list found = { 0 };
	TRY(tracepoint_add(full_name, &found));
	event->attr.type = PERF_TYPE_TRACEPOINT;
	event->attr.config = found.items->attr.config;
	event->attr.config1 = event->attr.config2 = 0;
	event->format = text_copy(found.items->format);
	free(event->probe_target);
	event->probe_target = NULL;
	return NULL;
}

static s64 pmu_type(bool is_kernel)
{
	return file_number(is_kernel ? "/sys/bus/event_source/devices/kprobe/type" :
				       "/sys/bus/event_source/devices/uprobe/type",
			   -1);
}

struct error *probe_event_add(const struct probe_line *lines, size_t count, event_list *events)
{
	struct event *event = event_list_add(events, "");
	s64 type = pmu_type(lines->is_kernel);
	/* A PMU that does not know of semaphores would ignore their bits without a word. */
	bool lacks_semaphores =
		lines->semaphore &&
		access("/sys/bus/event_source/devices/uprobe/format/ref_ctr_offset", F_OK) != 0;
	if (type < 0 || count > 1 || lacks_semaphores || (lines->arguments && *lines->arguments)) {
		struct error *error = put_in_tracefs(lines, count, event);
		/* The caller may go on without the probe, and a blank event means cycles. */
		if (error)
			event_deinit(&events->items[--events->count]);
		return error;
	}
	event->attr.type = type;
	event->attr.config =
		lines->semaphore << SEMAPHORE_SHIFT | (lines->is_return ? RETURN_BIT : 0);
	event->attr.probe_offset = lines->offset;
	event->probe_target = text_copy(lines->target);
	return NULL;
}

void probe_event_prepare(struct event *event, bool is_on_thread)
{
	if (!is_on_thread || !event->attr.inherit)
		return;
	struct probe_line line = { .is_kernel = event->attr.type == pmu_type(true),
				   .is_return = event->attr.config & RETURN_BIT,
				   .target = event->probe_target,
				   .offset = event->attr.probe_offset,
				   .semaphore = event->attr.config >> SEMAPHORE_SHIFT };
	struct error *error = put_in_tracefs(&line, 1, event);
	if (!error)
		return;
	event->attr.inherit = false;
	warning("%s cannot follow new threads and children: %s", event->name, error->message);
	error_destroy(error);
}
