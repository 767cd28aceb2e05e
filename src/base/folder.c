#include "base/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static int list(const char *path, const char *glob, bool only_folders, text_vector *names)
{
	DIR *folder = opendir(path);
	if (!folder)
		return errno;
	size_t first = names->count;
	for (struct dirent *entry; (entry = readdir(folder));) {
		if (entry->d_name[0] == '.' || (only_folders && entry->d_type == DT_REG))
			continue;
		if (fnmatch(glob, entry->d_name, 0) == 0)
			vector_push(names, text_copy(entry->d_name));
	}
	closedir(folder);
	if (names->count > first)
		qsort(names->items + first, names->count - first, sizeof(char *), compare_names);
	return 0;
}

int folder_list(const char *path, const char *glob, text_vector *names)
{
	return list(path, glob, false, names);
}

int folder_list_folders(const char *path, const char *glob, text_vector *names)
{
	return list(path, glob, true, names);
}

struct error *folder_make_parents(const char *path)
{
	AUTO_FREE char *folder = text_copy(path);
	for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(folder, 0755) < 0 && errno != EEXIST)
			return error_system(errno, "cannot make the folder %s", folder);
	}
	return NULL;
}
