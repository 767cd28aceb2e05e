#include "analysis/builds.h"

#include "base/error.h"
#include "base/text.h"

#define COMM_LENGTH 15

static const char *image_name(const struct profile *profile, u32 image)
{
	return profile_text(profile, profile->images.items[image].name);
}

static void drop_suffixes(struct profile *profile)
{
	static const char *const suffixes[] = {
		".constprop.", ".isra.",     ".part.",	 ".cold",
		".llvm.",      ".lto_priv.", ".__uniq.", " [clone "
	};
	vector_each(function, &profile->functions) {
		const char *name = profile_text(profile, function->name);
		if (!function->is_named || function->kind == CODE_JIT ||
		    function->kind == CODE_INTERPRETED)
			continue;
		size_t length = strlen(name);
		for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
			const char *found = strstr(name, suffixes[i]);
			/* The suffix must end there: "pkg.coldStart" is a name. */
			const char *rest = found ? found + strlen(suffixes[i]) : NULL;
			if (found && found > name && strchr(".0123456789", *rest))
				length = MIN(length, (size_t)(found - name));
		}
		function->name = string_pool_add_sized(&profile->strings, name, length);
	}
}

static struct bytes image_key(const struct profile *profile, u32 image)
{
	return profile->strings.strings.items[profile->images.items[image].name];
}

/* By name: the first image that has it and was run. */
static void index_images(const struct profile *profile, const u32 *function_counts,
			 struct span_map *images)
{
	for (size_t i = profile->images.count; --i;)
		if (function_counts[i])
			*span_map_insert(images, image_key(profile, i), NULL) = i;
}

static u32 *count_functions(const struct profile *profile)
{
	u32 *counts = NEW_ARRAY(u32, profile->images.count);
	vector_each(function, &profile->functions)
		counts[function->image] += function->kind != CODE_TRUNCATED;
	return counts;
}

struct comparison {
	struct profile *before, *after;
	u32 *counts_before, *counts_after; /* of functions, by image */
};

/* By name: the image that has this function, among those that only `before` has. */
static void index_vanished_functions(const struct comparison *both, struct span_map *owners)
{
	const struct profile *before = both->before;
	CLEANUP(span_map_deinit) struct span_map remaining = { 0 };
	index_images(both->after, both->counts_after, &remaining);
	AUTO_FREE bool *has_vanished = NEW_ARRAY(bool, before->images.count);
	for (size_t i = 1; i < before->images.count; i++)
		has_vanished[i] =
			both->counts_before[i] && !span_map_find(&remaining, image_key(before, i));
	vector_each(function, &before->functions)
		if (function->is_named && has_vanished[function->image])
			*span_map_insert(owners, before->strings.strings.items[function->name],
					 NULL) = function->image;
}

static u32 find_former_self(const struct comparison *both, const struct span_map *owners, u32 image)
{
	AUTO_FREE u32 *shared = NEW_ARRAY(u32, both->before->images.count);
	u32 best = 0;
	vector_each(function, &both->after->functions) {
		const u32 *owner =
			function->image != image ?
				NULL :
				span_map_find(owners,
					      both->after->strings.strings.items[function->name]);
		if (owner && ++shared[*owner] > shared[best])
			best = *owner;
	}
	return 2 * shared[best] >= MIN(both->counts_before[best], both->counts_after[image]) ?
		       best :
		       0;
}

static void rename_image(struct profile *profile, u32 image, const char *name)
{
	const char *old_name = image_name(profile, image);
	warning("comparing %s with %s, which has the same functions", old_name, name);
	vector_each(thread, &profile->threads)
		if (strncmp(profile_text(profile, thread->name), old_name, COMM_LENGTH) == 0)
			thread->name = string_pool_add_sized(&profile->strings, name,
							     strnlen(name, COMM_LENGTH));
	profile->images.items[image].name = string_pool_add(&profile->strings, name);
}

static void forget_offsets(struct profile *profile, u32 image)
{
	AUTO_FREE char *name = text_format("[%s]", image_name(profile, image));
	u32 id = string_pool_add(&profile->strings, name);
	vector_each(function, &profile->functions)
		if (function->image == image && !function->is_named &&
		    function->kind == CODE_NATIVE)
			function->name = id;
}

void builds_align(struct profile *before, struct profile *after)
{
	drop_suffixes(before);
	drop_suffixes(after);
	AUTO_FREE u32 *counts_before = count_functions(before);
	AUTO_FREE u32 *counts_after = count_functions(after);
	struct comparison both = { before, after, counts_before, counts_after };
	CLEANUP(span_map_deinit) struct span_map owners = { 0 };
	index_vanished_functions(&both, &owners);
	CLEANUP(span_map_deinit) struct span_map earlier = { 0 };
	index_images(before, counts_before, &earlier);
	for (size_t image = 1; image < after->images.count; image++) {
		if (!counts_after[image])
			continue;
		const u32 *namesake = span_map_find(&earlier, image_key(after, image));
		u32 former = namesake ? *namesake : 0;
		bool is_renamed = !former && (former = find_former_self(&both, &owners, image));
		if (is_renamed)
			rename_image(after, image, image_name(before, former));
		if (is_renamed ||
		    (former && !build_id_equal(&before->images.items[former].build_id,
					       &after->images.items[image].build_id))) {
			forget_offsets(before, former);
			forget_offsets(after, image);
		}
	}
}
