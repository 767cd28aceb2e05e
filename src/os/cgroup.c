#include "os/cgroup.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/text.h"

#define MOST_CANDIDATES 12

static bool list_has(const char *list, const char *word)
{
	CLEANUP(text_vector_deinit) text_vector words = { 0 };
	text_split(list, ',', &words);
	vector_each(each, &words)
		if (text_equal(*each, word))
			return true;
	return false;
}

/* mountinfo writes a space, a tab, a newline and a backslash as three octal digits. */
static char *unescaped(const char *text)
{
	char *copy = text_copy(text);
	char *to = copy;
	while (*text) {
		bool is_escape = *text == '\\' && strspn(text + 1, "01234567") >= 3;
		if (is_escape)
			*to++ = (char)((text[1] & 3) << 6 | (text[2] & 7) << 3 | (text[3] & 7));
		else
			*to++ = *text;
		text += is_escape ? 4 : 1;
	}
	*to = '\0';
	return copy;
}

/* "ID PARENT DEVICE ROOT MOUNT OPTIONS [TAGS...] - TYPE SOURCE SUPER_OPTIONS" */
static void consider_mount(struct cgroup_tree *tree, const char *line)
{
	bool is_v1 = strstr(line, " - cgroup ") && list_has(strrchr(line, ' ') + 1, "perf_event");
	if (!is_v1 && !strstr(line, " - cgroup2 "))
		return;
	CLEANUP(text_vector_deinit) text_vector fields = { 0 };
	text_split(line, ' ', &fields);
	if (fields.count < 5)
		return;
	/* Of two mounts of one tree, the one that shows all of it is better. */
	bool shows_more =
		tree->mount && !text_equal(tree->root, "/") && text_equal(fields.items[3], "/");
	if (tree->mount && (is_v1 == tree->is_v1 ? !shows_more : !is_v1))
		return;
	cgroup_tree_deinit(tree);
	*tree = (struct cgroup_tree){ unescaped(fields.items[4]), unescaped(fields.items[3]),
				      is_v1 };
}

bool cgroup_tree_init(struct cgroup_tree *tree)
{
	*tree = (struct cgroup_tree){ 0 };
	AUTO_FREE char *mounts = file_text("/proc/self/mountinfo");
	for (char *rest = mounts; rest;)
		consider_mount(tree, strsep(&rest, "\n"));
	return tree->mount;
}

void cgroup_tree_deinit(struct cgroup_tree *tree)
{
	free(tree->mount);
	free(tree->root);
	*tree = (struct cgroup_tree){ 0 };
}

const char *cgroup_below(const char *path, const char *top)
{
	size_t length = text_equal(top, "/") ? 0 : strlen(top);
	bool is_within = strncmp(path, top, length) == 0 && (!path[length] || path[length] == '/');
	return is_within ? path + length : NULL;
}

char *cgroup_folder_of(const struct cgroup_tree *tree, int pid)
{
	AUTO_FREE char *lines = tree->mount ? file_text("/proc/%d/cgroup", pid) : NULL;
	for (char *rest = lines; rest;) {
		char *path = strsep(&rest, "\n");
		strsep(&path, ":");
		const char *controllers = strsep(&path, ":");
		if (!path || (tree->is_v1 ? !list_has(controllers, "perf_event") : *controllers))
			continue;
		const char *inner = cgroup_below(path, tree->root);
		/* A cgroup outside sear's own cgroup namespace is spelled with "..". */
		return inner && !cgroup_below(inner, "/..") ?
			       text_format("%s%s", tree->mount, inner) :
			       NULL;
	}
	return NULL;
}

static bool is_cgroup(const char *folder)
{
	AUTO_FREE char *path = text_format("%s/cgroup.procs", folder);
	struct stat status;
	return stat(path, &status) == 0;
}

/* Lists the children of the deepest cgroup that exists on the way to `folder`. */
static struct error *explain_missing(const struct cgroup_tree *tree, const char *name, char *folder)
{
	size_t top = strlen(tree->mount);
	while (strlen(folder) > top && !is_cgroup(folder))
		*strrchr(folder, '/') = '\0';
	CLEANUP(text_vector_deinit) text_vector children = { 0 };
	folder_list_folders(folder, "*", &children);
	struct error *error = error_new("no such cgroup: %s", name);
	error = error_hint(error, "names are paths below %s; %s", tree->mount,
			   children.count ? "these exist:" :
					    "'cat /proc/PID/cgroup' shows a process's");
	const char *parent = folder[top] ? folder + top + 1 : "";
	for (size_t i = 0; i < MIN(children.count, MOST_CANDIDATES); i++)
		error = error_hint(error, "  %s%s%s", parent, *parent ? "/" : "",
				   children.items[i]);
	if (children.count > MOST_CANDIDATES)
		error = error_hint(error, "  and %zu more", children.count - MOST_CANDIDATES);
	return error;
}

struct error *cgroup_find(const struct cgroup_tree *tree, const char *name, char **folder)
{
	*folder = NULL;
	if (!tree->mount)
		return error_hint(
			error_new("cannot find cgroup %s: no cgroup tree is mounted", name),
			"mount one: sudo mount -t cgroup2 none /sys/fs/cgroup");
	const char *inner = cgroup_below(name, tree->mount);
	if (!inner)
		inner = cgroup_below(name, tree->root);
	if (!inner)
		inner = name;
	AUTO_FREE char *path = text_format("%s/%s", tree->mount, inner + strspn(inner, "/"));
	*folder = is_cgroup(path) ? realpath(path, NULL) : NULL;
	return *folder ? NULL : explain_missing(tree, name, path);
}

static void list_own_processes(const char *folder, int_vector *pids)
{
	AUTO_FREE char *lines = file_text("%s/cgroup.procs", folder);
	u64 pid;
	/* A process of another pid namespace is listed as 0. */
	for (char *rest = lines; rest;)
		if (parse_unsigned(strsep(&rest, "\n"), &pid) && pid)
			vector_push(pids, (int)pid);
}

void cgroup_list_processes(const char *folder, int_vector *pids)
{
	CLEANUP(text_vector_deinit) text_vector waiting = { 0 };
	vector_push(&waiting, text_copy(folder));
	while (waiting.count) {
		AUTO_FREE char *path = waiting.items[--waiting.count];
		list_own_processes(path, pids);
		CLEANUP(text_vector_deinit) text_vector children = { 0 };
		folder_list_folders(path, "*", &children);
		vector_each(child, &children)
			vector_push(&waiting, text_format("%s/%s", path, *child));
	}
}
