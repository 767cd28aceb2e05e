#include "object/debug_folder.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/text.h"
#include "object/elf_file.h"

static void add_file(debug_file_list *files, const char *path)
{
	AUTO_ELF_FILE struct elf_file *file = elf_file_open(-1, path);
	if (file && file->build_id.size)
		vector_push(files, (struct debug_file){ text_copy(path), file->build_id,
							elf_has_dwarf(file) });
}

/* Returns 0 or an errno. Hidden folders count: .build-id and .debug are the usual ones. */
static int add_folder(debug_file_list *files, const char *folder)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, NULL);
	for (int i = 0; i < count; i++) {
		AUTO_FREE struct dirent *entry = entries[i];
		AUTO_FREE char *path = text_format("%s/%s", folder, entry->d_name);
		struct stat status;
		if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..") ||
		    lstat(path, &status) < 0)
			continue;
		if (S_ISDIR(status.st_mode))
			add_folder(files, path);
		else
			add_file(files, path);
	}
	return count < 0 ? errno : 0;
}

static int compare_worth(const void *left, const void *right)
{
	const struct debug_file *a = left, *b = right;
	return a->has_dwarf != b->has_dwarf ? b->has_dwarf - a->has_dwarf :
					      strcmp(a->path, b->path);
}

struct error *debug_files_add(debug_file_list *files, const char *folder)
{
	size_t before = files->count;
	int failure = add_folder(files, folder);
	if (failure == ENOTDIR)
		add_file(files, folder);
	else if (failure)
		return error_system(failure, "cannot read the folder %s", folder);
	if (files->count == before)
		warning("%s holds no program or debug file with a build id", folder);
	vector_sort(files, compare_worth);
	return NULL;
}

void debug_files_deinit(debug_file_list *files)
{
	vector_each(file, files)
		free(file->path);
	vector_deinit(files);
}
