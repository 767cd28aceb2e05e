#include "os/target.h"

#include <pwd.h>
#include <unistd.h>

#include "base/text.h"
#include "os/proc.h"

void target_deinit(struct target *target)
{
	vector_deinit(&target->pids);
	vector_deinit(&target->tids);
	vector_deinit(&target->cpus);
	text_vector_deinit(&target->cgroups);
}

static bool names_threads(const struct target *target)
{
	return target->pids.count || target->tids.count || target->user;
}

bool target_is_running(const struct target *target)
{
	return names_threads(target) || target->all_cpus || target->cpus.count ||
	       target->cgroups.count || target->container;
}

static void add_thread(struct resolved_target *resolved, int pid, int tid)
{
	vector_push(&resolved->scopes, (struct scope){ .pid = pid, .tid = tid, .cgroup_fd = -1 });
}

static void add_process(struct resolved_target *resolved, int pid)
{
	if (int_vector_contains(&resolved->processes, pid))
		return;
	AUTO_VECTOR int_vector tids = { 0 };
	proc_list_threads(pid, &tids);
	vector_each(tid, &tids)
		if (*tid != pid || proc_thread_is_alive(pid))
			add_thread(resolved, pid, *tid);
	vector_push(&resolved->processes, pid);
}

static struct error *no_such(const char *what, int id)
{
	return error_hint(error_new("no such %s: %d", what, id), "find its id with: %s",
			  text_equal(what, "thread") ? "ps -eT" : "pgrep -a NAME");
}

static struct error *add_listed(const struct target *target, struct resolved_target *resolved)
{
	vector_each(pid, &target->pids) {
		int process = (int)proc_status_number(*pid, "Tgid");
		if (process <= 0 || !proc_process_is_alive(process))
			return no_such("process", *pid);
		add_process(resolved, process);
	}
	size_t whole_count = resolved->processes.count;
	vector_each(tid, &target->tids) {
		int process = (int)proc_status_number(*tid, "Tgid");
		if (process <= 0 || !proc_thread_is_alive(*tid))
			return no_such("thread", *tid);
		const int_vector covered = { resolved->processes.items, whole_count };
		if (!int_vector_contains(&covered, process))
			add_thread(resolved, process, *tid);
		if (!int_vector_contains(&resolved->processes, process))
			vector_push(&resolved->processes, process);
		resolved->has_single_threads = true;
	}
	return NULL;
}

static struct error *add_user(const char *user, int child, struct resolved_target *resolved)
{
	u64 uid;
	if (!parse_unsigned(user, &uid)) {
		const struct passwd *entry = getpwnam(user);
		if (!entry)
			return error_hint(error_new("no such user: %s", user),
					  "give a name from /etc/passwd, or a number");
		uid = entry->pw_uid;
	}
	resolved->skips_denied = true;
	AUTO_VECTOR int_vector pids = { 0 };
	proc_list_processes(&pids);
	vector_each(pid, &pids)
		if (*pid != getpid() && *pid != child &&
		    proc_status_number(*pid, "Uid") == (s64)uid)
			add_process(resolved, *pid);
	return resolved->scopes.count ? NULL : error_new("user %s has no processes", user);
}

static struct error *choose_cpus(const int_vector *wanted, int_vector *cpus)
{
	proc_online_cpus(cpus);
	if (!wanted->count)
		return NULL;
	vector_each(cpu, wanted)
		if (!int_vector_contains(cpus, *cpu))
			return error_hint(error_new("CPU %d does not exist or is offline", *cpu),
					  "/sys/devices/system/cpu/online lists the CPUs");
	cpus->count = 0;
	vector_each(cpu, wanted)
		vector_push(cpus, *cpu);
	return NULL;
}

struct error *target_resolve(const struct target *target, int child,
			     struct resolved_target *resolved)
{
	*resolved = (struct resolved_target){ 0 };
	TRY(choose_cpus(&target->cpus, &resolved->cpus));
	if (names_threads(target)) {
		if (target->user)
			TRY(add_user(target->user, child, resolved));
		return add_listed(target, resolved);
	}
	if (child && !target_is_running(target)) {
		resolved->is_command = true;
		add_thread(resolved, child, child);
		return NULL;
	}
	resolved->is_per_cpu = true;
	add_thread(resolved, -1, -1);
	proc_list_processes(&resolved->processes);
	return NULL;
}

void resolved_target_deinit(struct resolved_target *resolved)
{
	vector_each(scope, &resolved->scopes) {
		if (scope->cgroup_fd >= 0)
			close(scope->cgroup_fd);
		free(scope->cgroup);
	}
	vector_deinit(&resolved->scopes);
	vector_deinit(&resolved->cpus);
	vector_deinit(&resolved->processes);
}

bool resolved_target_is_alive(const struct resolved_target *resolved)
{
	if (resolved->is_per_cpu)
		return true;
	if (resolved->has_single_threads || resolved->is_command) {
		vector_each(scope, &resolved->scopes)
			if (proc_thread_is_alive(scope->tid))
				return true;
		return false;
	}
	vector_each(pid, &resolved->processes)
		if (proc_process_is_alive(*pid))
			return true;
	return false;
}
