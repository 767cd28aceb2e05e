#include "cmd/file_series.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/folder.h"

#define STAMPS_A_SECOND 100

struct series_file {
	char *path;
	char *names_folder; /* NULL for a .sear */
};

static void series_file_deinit(struct series_file *file)
{
	free(file->path);
	free(file->names_folder);
}

void file_series_deinit(struct file_series *series)
{
	vector_each(file, &series->files)
		series_file_deinit(file);
	vector_deinit(&series->files);
	free(series->names_path);
}

/* The local time in hundredths of a second. It rises even if the clock is set back. */
static char *stamped(struct file_series *series, const char *separator)
{
	u64 now = clock_read(CLOCK_REALTIME) / (NS_PER_SECOND / STAMPS_A_SECOND);
	series->last_stamp = MAX(now, series->last_stamp + 1);
	struct tm parts = { 0 };
	localtime_r(&(time_t){ (time_t)(series->last_stamp / STAMPS_A_SECOND) }, &parts);
	char date[32] = "";
	strftime(date, sizeof date, "%Y%m%d%H%M%S", &parts);
	return text_format("%s%s%s%02u", series->path, separator, date,
			   (unsigned)(series->last_stamp % STAMPS_A_SECOND));
}

const char *file_series_names_path(struct file_series *series)
{
	free(series->names_path);
	return series->names_path = stamped(series, ".names/");
}

static void remove_folder(const char *folder)
{
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	folder_list(folder, "*", &names);
	vector_each(name, &names) {
		AUTO_FREE char *path = text_format("%s/%s", folder, *name);
		unlink(path);
	}
	rmdir(folder);
}

static void drop_oldest(struct file_series *series)
{
	struct series_file *oldest = series->files.items;
	if (series->most_files && unlink(oldest->path) < 0 && errno != ENOENT)
		warning("cannot remove %s: %s", oldest->path, strerror(errno));
	if (series->most_files && oldest->names_folder)
		remove_folder(oldest->names_folder);
	series_file_deinit(oldest);
	memmove(oldest, oldest + 1, --series->files.count * sizeof *oldest);
}

struct error *file_series_add(struct file_series *series, const char *finished)
{
	char *path = NULL;
	struct stat status;
	do {
		free(path);
		path = stamped(series, ".");
	} while (lstat(path, &status) == 0);
	if (rename(finished, path) < 0) {
		struct error *error = error_system(errno, "cannot rename %s to %s", finished, path);
		free(path);
		return error;
	}
	char *names_folder =
		series->names_path ? text_format("%s.names", series->names_path) : NULL;
	vector_push(&series->files, (struct series_file){ path, names_folder });
	if (series->files.count > MAX(series->most_files, 1))
		drop_oldest(series);
	return NULL;
}

const char *file_series_last(const struct file_series *series)
{
	return vector_last(&series->files)->path;
}
