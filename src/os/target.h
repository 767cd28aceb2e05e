/* What is measured, for every command that measures. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "os/group.h"

/* As the user gave it. Zeroed, it names nothing. */
struct target {
	char **command; /* NULL, or what to run; beside another target it only sets the time */
	int_vector pids, tids, cpus;
	const char *user;
	bool all_cpus;
	text_vector cgroups;
	const char *container;
	bool no_inherit; /* leave out children and later threads */
	u64 duration; /* nanoseconds; 0 for no limit */
};

/* One pair of `pid` and `cpu` arguments of perf_event_open, less the CPU. */
struct scope {
	int pid; /* the process, or -1 */
	int tid; /* the thread; -1 for a whole CPU or a cgroup */
	int cgroup_fd; /* or -1 */
	char *cgroup; /* its name, or NULL */
};

#define SCOPE_OF_SELF ((struct scope){ .cgroup_fd = -1 })

/* A target, looked up. */
struct resolved_target {
	VECTOR(struct scope) scopes;
	int_vector cpus; /* those of -C, or all that are online */
	int_vector processes; /* that run already and belong to the target */
	group_list groups; /* of -G and --container, without repeats */
	const text_vector *cgroups; /* the target's, as typed */
	u64 time; /* since boot; a task that is younger has only been given the same id */
	bool is_command; /* the one scope is the waiting child: enable on exec */
	bool has_single_threads; /* some of `processes` have threads that are left out */
	bool skips_denied; /* threads were not named one by one, and some may be closed to us */
	bool is_per_cpu; /* whole CPUs or cgroups, not threads */
};

/* Whether it names anything other than a command. */
bool target_is_running(const struct target *target);

/* `child` is the prepared command's pid, or 0. With nothing named at all, it is every CPU. */
MUST_USE struct error *target_resolve(const struct target *target, int child,
				      struct resolved_target *resolved);
void resolved_target_deinit(struct resolved_target *resolved);
/*
 * Whether this event, of `count`, is to be sampled in this scope. As in perf, a list of cgroups
 * that is as long as that of events pairs them. Otherwise no process is in two scopes that are.
 */
bool resolved_target_samples(const struct resolved_target *resolved, const struct scope *scope,
			     size_t event, size_t count);
/* False once every process or thread that it named has exited. */
bool resolved_target_is_alive(const struct resolved_target *resolved);
