#include "os/proc.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define START_TIME_FIELD 22

static void list_numbers(const char *path, int_vector *numbers)
{
	DIR *folder = opendir(path);
	if (!folder)
		return;
	u64 number;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (parse_unsigned(entry->d_name, &number))
			vector_push(numbers, (int)number);
	closedir(folder);
}

void proc_list_processes(int_vector *pids)
{
	list_numbers("/proc", pids);
}

void proc_list_threads(int pid, int_vector *tids)
{
	AUTO_FREE char *path = text_format("/proc/%d/task", pid);
	list_numbers(path, tids);
}

void proc_online_cpus(int_vector *cpus)
{
	AUTO_FREE char *online = file_text("/sys/devices/system/cpu/online");
	if (online && parse_number_list(online, cpus))
		return;
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		vector_push(cpus, cpu);
}

/* What follows "NAME:" and its tab, or NULL. The first line, with the thread's name, is skipped. */
static const char *status_value(const char *status, const char *name)
{
	AUTO_FREE char *label = text_format("\n%s:\t", name);
	const char *line = status ? strstr(status, label) : NULL;
	return line ? line + strlen(label) : NULL;
}

s64 proc_status_number(int tid, const char *name)
{
	AUTO_FREE char *status = file_text("/proc/%d/status", tid);
	const char *value = status_value(status, name);
	return value ? strtoll(value, NULL, 10) : -1;
}

u64 proc_namespace(int pid, const char *kind)
{
	AUTO_FREE char *path = text_format("/proc/%d/ns/%s", pid, kind);
	struct stat status;
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

int proc_inner_pid(int pid)
{
	AUTO_FREE char *status = file_text("/proc/%d/status", pid);
	const char *value = status_value(status, "NSpid");
	if (!value)
		return status ? pid : -1;
	const char *last_tab = memrchr(value, '\t', strcspn(value, "\n"));
	return (int)strtol(last_tab ? last_tab : value, NULL, 10);
}

bool proc_thread_is_alive(int tid)
{
	AUTO_FREE char *status = file_text("/proc/%d/status", tid);
	const char *state = status_value(status, "State");
	return state && *state != 'Z' && *state != 'X';
}

bool proc_process_is_alive(int pid)
{
	return proc_thread_is_alive(pid) || proc_status_number(pid, "Threads") > 1;
}

bool proc_began_after(int tid, u64 time)
{
	AUTO_FREE char *line = file_text("/proc/%d/stat", tid);
	/* The second field is the name, which may hold anything. */
	const char *field = line ? strrchr(line, ')') : NULL;
	for (int number = 2; field && number < START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	return field && strtoull(field, NULL, 10) > time / (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}
