#include "os/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <mntent.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/text.h"
#include "base/threads.h"

#define USUAL_PLACE "/sys/kernel/tracing"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char place[256];

static bool try_place(const char *path)
{
	struct statfs status;
	if (strlen(path) >= sizeof place || statfs(path, &status) < 0 ||
	    status.f_type != TRACEFS_MAGIC)
		return false;
	snprintf(place, sizeof place, "%s", path);
	return true;
}

static bool try_mount_table(void)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	if (!table)
		return false;
	bool found = false;
	char strings[1024];
	for (struct mntent row; !found && getmntent_r(table, &row, strings, sizeof strings);)
		found = text_equal(row.mnt_type, "tracefs") && try_place(row.mnt_dir);
	endmntent(table);
	return found;
}

/* Needs Linux 5.2. */
static int mount_nowhere(void)
{
	AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
}

/*
 * For older kernels: a mount namespace that ends with this thread. /proc is covered because it is
 * sure to be a mount, which can be made private so that no other namespace gets a copy.
 */
static void *mount_in_own_namespace(void *descriptor)
{
	if (unshare(CLONE_NEWNS) == 0 &&
	    syscall(SYS_mount, NULL, "/proc", NULL, MS_PRIVATE, NULL) == 0 &&
	    syscall(SYS_mount, "nodev", "/proc", "tracefs", 0, NULL) == 0)
		*(int *)descriptor = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
	return NULL;
}

/* Needs CAP_SYS_ADMIN. The descriptor is all that holds the mount, so it stays open. */
static bool try_private_mount(void)
{
	int mount = mount_nowhere();
	if (mount < 0) {
		pthread_t thread;
		struct error *error =
			thread_start(&thread, "sear-mount", mount_in_own_namespace, &mount);
		if (!error)
			pthread_join(thread, NULL);
		error_destroy(error);
	}
	if (mount < 0)
		return false;
	AUTO_FREE char *path = text_format("/proc/self/fd/%d", mount);
	if (try_place(path))
		return true;
	close(mount);
	return false;
}

static struct error *not_mounted(void)
{
	AUTO_FREE char *known = file_text("/proc/filesystems");
	if (known && !strstr(known, "tracefs"))
		return error_hint(error_new("this kernel has no tracepoints"),
				  "it must be built with CONFIG_FTRACE and CONFIG_EVENT_TRACING");
	return error_hint(
		error_new(
			"tracepoints need tracefs, which is not mounted, and sear may not mount it"),
		"run sear as root, or: sudo mount -t tracefs nodev " USUAL_PLACE);
}

struct error *tracefs_locate(const char **path)
{
	HOLD_LOCK(&lock);
	*path = place;
	if (*place || try_place(USUAL_PLACE) || try_mount_table() || try_private_mount() ||
	    try_place("/sys/kernel/debug/tracing"))
		return NULL;
	return not_mounted();
}

bool tracefs_lacks(const char *feature)
{
	const char *root;
	struct error *error = tracefs_locate(&root);
	AUTO_FREE char *manual = error ? NULL : file_text("%s/README", root);
	error_destroy(error);
	return manual && !strstr(manual, feature);
}

struct error *tracefs_error(int code, const char *file)
{
	const char *shown = text_starts_with(place, "/proc/self/") ? USUAL_PLACE : place;
	struct error *error = error_system(code, "cannot use %s/%s", shown, file);
	if (code != EACCES && code != EPERM)
		return error;
	return error_hint(error,
			  "run sear as root, or let your group read it: "
			  "sudo mount -o remount,mode=750,gid=%u %s",
			  (unsigned)getgid(), shown);
}

static struct error *match_in_system(const char *root, const char *system, const char *glob,
				     text_vector *names)
{
	CLEANUP(text_vector_deinit) text_vector found = { 0 };
	AUTO_FREE char *folder = text_format("%s/events/%s", root, system);
	int code = folder_list_folders(folder, glob, &found);
	if (code && code != ENOENT)
		return tracefs_error(code, folder + strlen(root) + 1);
	vector_each(name, &found) {
		/* These describe the tracer's own records, and only some of them are events. */
		if (text_equal(system, "ftrace")) {
			AUTO_FREE char *id = text_format("%s/%s/id", folder, *name);
			if (access(id, F_OK) < 0)
				continue;
		}
		vector_push(names, text_format("%s:%s", system, *name));
	}
	return NULL;
}

struct error *tracepoints_match(const char *system_glob, const char *name_glob, text_vector *names)
{
	const char *root;
	TRY(tracefs_locate(&root));
	CLEANUP(text_vector_deinit) text_vector systems = { 0 };
	AUTO_FREE char *folder = text_format("%s/events", root);
	int code = folder_list_folders(folder, system_glob, &systems);
	if (code)
		return tracefs_error(code, "events");
	vector_each(system, &systems)
		TRY(match_in_system(root, *system, name_glob, names));
	return NULL;
}

struct error *tracepoint_add(const char *name, event_list *events)
{
	const char *root;
	TRY(tracefs_locate(&root));
	int system_length = (int)strcspn(name, ":");
	if (!name[system_length] || strchr(name, '/'))
		return error_system(ENOENT, "'%s' is not a tracepoint", name);
	AUTO_FREE char *file =
		text_format("events/%.*s/%s/format", system_length, name, name + system_length + 1);
	AUTO_FREE char *format = file_text("%s/%s", root, file);
	if (!format)
		return tracefs_error(errno == ENOTDIR ? ENOENT : errno, file);
	const char *id = strstr(format, "\nID: ");
	if (!id)
		return error_new("the format of %s has no ID", name);

	struct event *event = event_list_add(events, name);
	event->attr.type = PERF_TYPE_TRACEPOINT;
	event->attr.config = strtoull(id + strlen("\nID: "), NULL, 10);
	event->format = text_format("%s\n", format);
	return NULL;
}
