#include "analysis/source_shelf.h"

#include "base/text.h"

/* Past this, a build and a write are not one step of a script. */
#define CLOCK_SLACK_SECONDS 1

enum source_state { SOURCE_MISSING, SOURCE_CHANGED, SOURCE_NEWER, SOURCE_FINE };

struct shelved_source {
	u32 path; /* the body's text */
	enum source_state state;
	struct source_file file;
};

void source_shelf_deinit(struct source_shelf *shelf)
{
	vector_each(source, &shelf->files)
		source_file_deinit(&source->file);
	vector_deinit(&shelf->files);
}

static enum source_state judge(const struct body *body, u32 path, const struct source_file *file)
{
	vector_each(source, &body->sources)
		if (source->file == path && source->hash != file->hash)
			return SOURCE_CHANGED;
	bool is_newer = body->built && file->modified > body->built + CLOCK_SLACK_SECONDS;
	return is_newer ? SOURCE_NEWER : SOURCE_FINE;
}

/* Keeps the best candidate so far. */
static void try_file(const struct source_shelf *shelf, struct shelved_source *source,
		     const char *folder, const char *path)
{
	AUTO_FREE char *whole = text_format("%s%s%s", folder, *folder ? "/" : "", path);
	struct source_file file;
	if (source->state == SOURCE_FINE || !source_file_read(&file, whole))
		return;
	enum source_state state = judge(shelf->body, source->path, &file);
	source_file_deinit(state > source->state ? &source->file : &file);
	if (state > source->state)
		*source = (struct shelved_source){ source->path, state, file };
}

/* Java knows a file's name alone; its folders are the package's. */
static char *path_with_package(const char *path, const char *function)
{
	char *package =
		text_copy(text_ends_with(path, ".java") && !strchr(path, '/') ? function : "");
	for (int i = 0; i < 2; i++) {
		char *dot = strrchr(package, '.');
		*(dot ? dot : package) = '\0';
	}
	for (char *dot = package; (dot = strchr(dot, '.'));)
		*dot = '/';
	char *whole = text_format("%s%s%s", package, *package ? "/" : "", path);
	free(package);
	return whole;
}

static struct shelved_source find(const struct source_shelf *shelf, const struct body_place *place)
{
	struct shelved_source source = { place->file };
	AUTO_FREE char *path = path_with_package(body_text(shelf->body, place->file),
						 body_text(shelf->body, place->function));
	for (size_t i = 0; shelf->folders && i < shelf->folders->count; i++)
		for (const char *tail = path; tail; tail = strchr(tail + 1, '/'))
			try_file(shelf, &source, shelf->folders->items[i], tail);
	if (shelf->symfs)
		try_file(shelf, &source, shelf->symfs, path);
	try_file(shelf, &source, "", path);
	return source;
}

const char *source_shelf_line(struct source_shelf *shelf, const struct body_place *place)
{
	if (!place->file)
		return NULL;
	size_t index = 0;
	while (index < shelf->files.count && shelf->files.items[index].path != place->file)
		index++;
	if (index == shelf->files.count)
		vector_push(&shelf->files, find(shelf, place));
	struct shelved_source *source = &shelf->files.items[index];
	return source->state >= SOURCE_NEWER ? source_file_line(&source->file, place->line) : NULL;
}

void source_shelf_explain(const struct source_shelf *shelf, text_vector *notes)
{
	static const char *const sentences[][2] = {
		[SOURCE_MISSING] = { "source not found", "give its folder with --source-path" },
		[SOURCE_CHANGED] = { "source changed since the recording", "its text is left out" },
		[SOURCE_NEWER] = { "source newer than the program", "its lines may not match" },
	};
	for (enum source_state state = 0; state < SOURCE_FINE; state++) {
		const char *first = NULL;
		size_t count = 0;
		vector_each(source, &shelf->files)
			if (source->state == state && !count++)
				first = body_text(shelf->body, source->path);
		if (!count)
			continue;
		AUTO_FREE char *more = text_format(" and %zu more", count - 1);
		vector_push(notes, text_format("%s: %s%s; %s", sentences[state][0], first,
					       count > 1 ? more : "", sentences[state][1]));
	}
}
