#include "os/group.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "os/cgroup.h"
#include "os/container.h"
#include "os/proc.h"

static struct error *locate_container(const char *wanted, const char *name, struct group *group)
{
	struct found_container found;
	TRY(container_find(wanted, &found));
	*group = (struct group){ text_copy(name), .container = found.id,
				 .container_name = found.name };
	if (!found.has_cgroup) {
		group->mount_namespace = proc_namespace(found.pid, "mnt");
		return NULL;
	}
	CLEANUP(cgroup_tree_deinit) struct cgroup_tree tree;
	cgroup_tree_init(&tree);
	/* On a mixed tree it may have a cgroup in other hierarchies and share this one. */
	AUTO_FREE char *folder = cgroup_folder_of(&tree, found.pid);
	if (folder && container_id_cut_path(&found.id, folder))
		group->folder = text_copy(folder);
	return NULL;
}

struct error *group_of_container(const char *name, struct group *group)
{
	*group = (struct group){ 0 };
	return locate_container(name, name, group);
}

struct error *group_of_cgroup(const char *name, struct group *group)
{
	*group = (struct group){ 0 };
	CLEANUP(cgroup_tree_deinit) struct cgroup_tree tree;
	cgroup_tree_init(&tree);
	struct error *error = cgroup_find(&tree, name, &group->folder);
	if (!error) {
		group->name = text_copy(name);
		return NULL;
	}
	/* Tutorials say docker/ID, which under systemd is system.slice/docker-ID.scope. */
	if (!text_starts_with(name + (*name == '/'), "docker/"))
		return error;
	error_destroy(error);
	return error_context(locate_container(path_base(name), name, group), "no cgroup %s", name);
}

void group_deinit(struct group *group)
{
	free(group->name);
	free(group->folder);
	free(group->container_name);
}

bool group_holds(const struct group *outer, const struct group *inner)
{
	return outer->folder && inner->folder && cgroup_below(inner->folder, outer->folder);
}

void group_list_processes(const struct group *group, int_vector *pids)
{
	if (group->folder) {
		cgroup_list_processes(group->folder, pids);
		return;
	}
	AUTO_VECTOR int_vector all = { 0 };
	proc_list_processes(&all);
	vector_each(pid, &all)
		if (group->mount_namespace ? proc_namespace(*pid, "mnt") == group->mount_namespace :
					     container_id_holds(&group->container, *pid))
			vector_push(pids, *pid);
}

int group_open_for_events(const struct group *group, int cpu)
{
	AUTO_CLOSE int fd =
		group->folder ? open(group->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	if (fd < 0)
		return -1;
	const struct perf_event_attr trial = { .type = PERF_TYPE_SOFTWARE,
					       .size = sizeof trial,
					       .config = PERF_COUNT_SW_DUMMY,
					       .disabled = true,
					       .exclude_kernel = true };
	AUTO_CLOSE int event = (int)syscall(SYS_perf_event_open, &trial, fd, cpu, -1,
					    PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP);
	return event < 0 ? -1 : file_take(&fd);
}
