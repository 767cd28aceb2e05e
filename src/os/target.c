#include "os/target.h"

#include <pwd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "os/proc.h"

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

static const struct group *group_named(const struct resolved_target *resolved, const char *name)
{
	vector_each(group, &resolved->groups)
		if (text_equal(group->name, name))
			return group;
	return NULL;
}

static struct error *find_groups(const struct target *target, struct resolved_target *resolved)
{
	struct group group;
	if (target->container) {
		TRY(group_of_container(target->container, &group));
		vector_push(&resolved->groups, group);
	}
	vector_each(name, &target->cgroups) {
		if (group_named(resolved, *name))
			continue;
		TRY(group_of_cgroup(*name, &group));
		vector_push(&resolved->groups, group);
	}
	return NULL;
}

static void clear_scopes(struct resolved_target *resolved)
{
	vector_each(scope, &resolved->scopes) {
		close_indirect(&scope->cgroup_fd);
		free(scope->cgroup);
	}
	resolved->scopes.count = 0;
}

/* Adds a scope for each cgroup, or none if the kernel refuses any. */
static bool add_whole_cgroups(struct resolved_target *resolved)
{
	vector_each(group, &resolved->groups) {
		int fd = group_open_for_events(group, resolved->cpus.items[0]);
		if (fd < 0) {
			clear_scopes(resolved);
			return false;
		}
		vector_push(&resolved->scopes,
			    (struct scope){ -1, -1, fd, text_copy(group->name) });
	}
	return true;
}

static void add_members(struct resolved_target *resolved, const struct group *group)
{
	AUTO_VECTOR int_vector pids = { 0 };
	group_list_processes(group, &pids);
	size_t first_scope = resolved->scopes.count;
	vector_each(pid, &pids) {
		if (!resolved->is_per_cpu && *pid != getpid())
			add_process(resolved, *pid);
		else if (!int_vector_contains(&resolved->processes, *pid))
			vector_push(&resolved->processes, *pid);
	}
	for (size_t i = first_scope; i < resolved->scopes.count; i++)
		resolved->scopes.items[i].cgroup = text_copy(group->name);
}

static struct error *add_groups(const struct target *target, struct resolved_target *resolved)
{
	TRY(find_groups(target, resolved));
	resolved->is_per_cpu = add_whole_cgroups(resolved);
	resolved->skips_denied = !resolved->is_per_cpu;
	vector_each(group, &resolved->groups)
		add_members(resolved, group);
	if (resolved->scopes.count)
		return NULL;
	return error_hint(error_new("%s has no processes", resolved->groups.items[0].name),
			  "waiting for them needs cgroup events: run sear with sudo");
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
	*resolved = (struct resolved_target){ .cgroups = &target->cgroups,
					      .time = clock_read(CLOCK_BOOTTIME) };
	TRY(choose_cpus(&target->cpus, &resolved->cpus));
	if (target->container || target->cgroups.count)
		return add_groups(target, resolved);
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
	clear_scopes(resolved);
	vector_each(group, &resolved->groups)
		group_deinit(group);
	vector_deinit(&resolved->groups);
	vector_deinit(&resolved->scopes);
	vector_deinit(&resolved->cpus);
	vector_deinit(&resolved->processes);
}

bool resolved_target_samples(const struct resolved_target *resolved, const struct scope *scope,
			     size_t event, size_t count)
{
	if (!scope->cgroup)
		return true;
	if (resolved->cgroups->count == count)
		return text_equal(resolved->cgroups->items[event], scope->cgroup);
	const struct group *own = group_named(resolved, scope->cgroup);
	vector_each(other, &resolved->groups)
		if (resolved->is_per_cpu && group_holds(other, own) &&
		    (other < own || !group_holds(own, other)))
			return false;
	return true;
}

/* A plain cgroup may stand empty for a while, but a container that is empty has ended. */
static bool any_group_is_alive(const group_list *groups)
{
	AUTO_VECTOR int_vector pids = { 0 };
	vector_each(group, groups) {
		if (group->container_name)
			group_list_processes(group, &pids);
		else if (access(group->folder, F_OK) == 0)
			return true;
	}
	return pids.count;
}

bool resolved_target_is_alive(const struct resolved_target *resolved)
{
	if (resolved->groups.count)
		return any_group_is_alive(&resolved->groups);
	if (resolved->is_per_cpu)
		return true;
	if (resolved->has_single_threads || resolved->is_command) {
		vector_each(scope, &resolved->scopes)
			if (proc_thread_is_alive(scope->tid) &&
			    !proc_began_after(scope->tid, resolved->time))
				return true;
		return false;
	}
	vector_each(pid, &resolved->processes)
		if (proc_process_is_alive(*pid) && !proc_began_after(*pid, resolved->time))
			return true;
	return false;
}
