#include "cmd/builds.h"

#include <errno.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "cmd/input_file.h"
#include "object/elf_file.h"

static struct error *drop_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	return NULL;
}

/* A sink that takes these gets every mapped image into the profile, sampled or not. */
static struct error *drop_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	return NULL;
}

static void add_images(const struct profile *profile, bool only_hit, build_list *builds)
{
	AUTO_FREE bool *is_hit = NEW_ARRAY(bool, profile->images.count);
	vector_each(frame, &profile->frames)
		is_hit[frame->image] = true;
	for (size_t i = 0; i < profile->images.count; i++) {
		const struct profile_image *image = &profile->images.items[i];
		if (image->build_id.size && (is_hit[i] || !only_hit))
			build_list_add(builds, &image->build_id,
				       profile_text(profile, image->path));
	}
}

static struct error *add_builds(struct input_file *file, const struct naming_options *naming,
				bool only_hit, build_list *builds)
{
	if (file->kind == ORIGIN_SCRIPT || file->kind == ORIGIN_FOLDED)
		return error_new("%s is text, which holds no build ids", file->name);
	const struct perf_header *header = &file->perf.header;
	if (!only_hit && !header->is_pipe && header->build_ids.count) {
		vector_each(named, &header->build_ids)
			build_list_add(builds, &named->id, named->path);
		return NULL;
	}
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	struct sink sink = { .samples = drop_samples, .task_event = drop_task_event };
	TRY(input_file_read(file, naming, &profile, &sink));
	add_images(&profile, only_hit, builds);
	if (!only_hit)
		vector_each(named, &header->build_ids)
			build_list_add(builds, &named->id, named->path);
	return NULL;
}

struct error *builds_of_recordings(const struct input_options *input, bool only_hit,
				   build_list *builds)
{
	CLEANUP(text_vector_deinit) text_vector paths = { 0 };
	TRY(input_list(input, &paths));
	vector_each(path, &paths) {
		struct input_file file;
		struct error *error = input_file_open(&file, *path);
		if (!error)
			error = add_builds(&file, &input->naming, only_hit, builds);
		TRY(error_first(error, input_file_close(&file)));
	}
	return NULL;
}

struct error *build_id_of_file(int root, const char *path, struct build_id *id)
{
	AUTO_CLOSE int fd = file_open_regular(root, path);
	if (fd < 0 && errno != EINVAL)
		return error_system(errno, "cannot open %s", path);
	AUTO_ELF_FILE struct elf_file *file = fd < 0 ? NULL : elf_file_map(fd);
	if (!file)
		return error_new("%s is not a little-endian ELF file", path);
	*id = file->build_id;
	if (!id->size)
		return error_hint(error_new("%s has no build id", path),
				  "link it with -Wl,--build-id");
	return NULL;
}

struct error *find_cache_folder(char **folder)
{
	*folder = build_id_cache_folder();
	if (*folder)
		return NULL;
	return error_hint(error_new("there is no build-id cache, because HOME is not set"),
			  "name its folder in PERF_BUILDID_DIR");
}

void builds_write(struct output *out, const build_list *builds, bool as_json)
{
	vector_each(build, builds) {
		char text[BUILD_ID_TEXT_SIZE];
		build_id_text(&build->id, text);
		if (as_json) {
			output_format(out, "%s\n{\"build_id\": \"%s\", \"path\": ",
				      build == builds->items ? "[" : ",", text);
			output_json_string(out, build->path);
			output_char(out, '}');
		} else {
			output_format(out, "%-40s ", text);
			output_printable(out, build->path);
			output_char(out, '\n');
		}
	}
	if (as_json)
		output_text(out, builds->count ? "\n]\n" : "[]\n");
}
