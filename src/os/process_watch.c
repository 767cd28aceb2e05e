#include "os/process_watch.h"

#include <errno.h>
#include <signal.h>

#include "base/text.h"
#include "os/container.h"

#define PATIENCE_AT_START (5 * NS_PER_SECOND)
/* The rings fill meanwhile, so a slow engine's container goes by its id. */
#define PATIENCE_WHILE_RECORDING (250 * NS_PER_MS)
#define MOST_TIMEOUTS 2
#define SWEEP_INTERVAL (5 * NS_PER_SECOND)
#define FEWEST_TO_SWEEP 4096
#define CGROUP_SCAN_INTERVAL (50 * NS_PER_MS)
#define PROC_SCAN_INTERVAL (250 * NS_PER_MS)

void process_watch_deinit(struct process_watch *watch)
{
	id_map_deinit(&watch->known);
	id_map_deinit(&watch->stranger_execs);
	vector_deinit(&watch->strangers);
	vector_deinit(&watch->dead);
	container_list_deinit(&watch->containers);
}

static u32 number_of(struct process_watch *watch, const struct container_id *id, const char *name)
{
	struct container_list *list = &watch->containers;
	if (!container_list_get(list, id) && !name && watch->timeouts < MOST_TIMEOUTS) {
		list->has_timed_out = false;
		container_list_ask_engines(list, watch->has_begun ? PATIENCE_WHILE_RECORDING :
								    PATIENCE_AT_START);
		watch->timeouts += list->has_timed_out;
	}
	struct container *container = container_list_add(list, id);
	/* Once it has a label it keeps it, even if an engine names it later. */
	if (!container->name)
		container->name = name ? text_copy(name) : container_label(container);
	return 1 + (u32)(container - list->containers.items);
}

static u32 container_of_process(struct process_watch *watch, int pid)
{
	const group_list *groups = &watch->target->groups;
	const struct group *only =
		groups->count == 1 && groups->items[0].container_name ? groups->items : NULL;
	struct container_id id;
	bool has_id = !(only && only->mount_namespace) && container_id_of(pid, &id);
	if (only && (!has_id || text_equal(id.text, only->container.text)))
		return number_of(watch, &only->container, only->container_name);
	return has_id ? number_of(watch, &id, NULL) : 0;
}

/* A process that is gone stays in the container that it was last seen in. */
static void label(struct process_watch *watch, int pid, int tid)
{
	u32 number = container_of_process(watch, pid);
	u32 *known = id_map_insert(&watch->known, (u32)pid, NULL);
	if (!number || number == *known)
		return;
	*known = number;
	const struct container *container = &watch->containers.containers.items[number - 1];
	struct arena *strings = &watch->snapshot->strings;
	vector_push(&watch->snapshot->records,
		    (struct record){ RECORD_CONTAINER, .mode = PERF_RECORD_MISC_USER, .pid = pid,
				     .tid = tid, .cpu = -1,
				     .container = { arena_text(strings, container->id.text),
						    arena_text(strings, container->name) } });
}

void process_watch_add(struct process_watch *watch, int pid)
{
	label(watch, pid, pid);
	snapshot_process(watch->snapshot, watch->files, pid, watch->with_data);
}

static bool is_exec(const struct record *record)
{
	return record->kind == RECORD_COMM && record->comm.is_exec;
}

static bool is_known(const struct process_watch *watch, int pid)
{
	return id_map_find(&watch->known, (u32)pid);
}

/* Then a process can appear with no fork before it. */
static bool watches_whole_cgroups(const struct process_watch *watch)
{
	return watch->target->groups.count && watch->target->is_per_cpu;
}

void process_watch_preview(struct process_watch *watch, const struct record *record)
{
	if (is_exec(record) && watches_whole_cgroups(watch) && !is_known(watch, record->pid))
		id_map_insert(&watch->stranger_execs, (u32)record->pid, NULL);
}

static void meet(struct process_watch *watch, const struct record *record, int pid)
{
	size_t first = watch->snapshot->records.count;
	/* After an exec, /proc shows the mappings of another program than this record's. */
	bool has_changed = id_map_remove(&watch->stranger_execs, (u32)pid);
	if (watches_whole_cgroups(watch) && !has_changed)
		process_watch_add(watch, pid);
	else
		label(watch, pid, pid);
	for (size_t i = first; i < watch->snapshot->records.count; i++)
		watch->snapshot->records.items[i].time = record->time;
}

void process_watch_review(struct process_watch *watch, struct record *record)
{
	watch->has_begun = true;
	bool is_birth = record->kind == RECORD_FORK && record->pid != record->task.parent_pid;
	int pid = is_birth ? record->task.parent_pid : record->pid;
	if (pid <= 0 || record->kind == RECORD_LOST || record->kind == RECORD_THROTTLE)
		return;
	if (UNLIKELY(!is_known(watch, pid)))
		meet(watch, record, pid);
	else if (is_exec(record))
		label(watch, pid, pid);
	if (is_birth) {
		u32 inherited = *id_map_find(&watch->known, (u32)pid);
		*id_map_insert(&watch->known, (u32)record->pid, NULL) = inherited;
		id_map_remove(&watch->stranger_execs, (u32)record->pid);
	} else if (record->kind == RECORD_SWITCH && watch->target->groups.count &&
		   !is_known(watch, record->context_switch.other_pid)) {
		record->context_switch.other_pid = record->context_switch.other_tid = -1;
	}
}

static bool is_dead(int pid)
{
	return kill(pid, 0) < 0 && errno == ESRCH;
}

static void list_the_dead(struct process_watch *watch)
{
	watch->dead.count = 0;
	hash_map_each(entry, &watch->known)
		if (is_dead((int)entry->key))
			vector_push(&watch->dead, (int)entry->key);
}

/* Their pids may come again, as those of newcomers. */
static void forget_the_listed(struct process_watch *watch)
{
	vector_each(pid, &watch->dead)
		if (is_dead(*pid))
			id_map_remove(&watch->known, (u32)*pid);
}

/* Keeps a long watch small. The records of those found dead have until the next sweep to come. */
static void sweep(struct process_watch *watch, u64 now)
{
	if (now < watch->next_sweep || watch->known.count < FEWEST_TO_SWEEP)
		return;
	watch->next_sweep = now + SWEEP_INTERVAL;
	forget_the_listed(watch);
	list_the_dead(watch);
}

/* A child is listed before its fork is read, so only a second sighting proves a newcomer. */
void process_watch_find_newcomers(struct process_watch *watch, u64 now, int_vector *pids)
{
	sweep(watch, now);
	const group_list *groups = &watch->target->groups;
	if (!groups->count || watch->target->is_per_cpu || now < watch->next_scan)
		return;
	watch->next_scan =
		now + (groups->items[0].folder ? CGROUP_SCAN_INTERVAL : PROC_SCAN_INTERVAL);
	list_the_dead(watch);
	forget_the_listed(watch);
	AUTO_VECTOR int_vector members = { 0 };
	AUTO_VECTOR int_vector seen_before = watch->strangers;
	watch->strangers = (int_vector){ 0 };
	vector_each(group, groups)
		group_list_processes(group, &members);
	vector_each(pid, &members) {
		if (is_known(watch, *pid) || int_vector_contains(&watch->strangers, *pid))
			continue;
		vector_push(&watch->strangers, *pid);
		if (int_vector_contains(&seen_before, *pid))
			vector_push(pids, *pid);
	}
}
