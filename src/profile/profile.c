#include "profile/profile.h"

#include "base/text.h"

void profile_init(struct profile *profile)
{
	*profile = (struct profile){ 0 };
	string_pool_init(&profile->strings);
	profile_add_image(profile, IMAGE_NONE, "[unknown]", &(struct build_id){ 0 });
	u32 unknown = profile->images.items[0].name;
	profile_add_function(profile, (struct function){ .name = unknown });
	profile_add_frame(profile, (struct frame){ .symbol_offset = NO_SYMBOL_OFFSET },
			  &(struct location){ 0 }, 1);
	profile_add_stack(profile, 0, 0);
	profile_add_thread(profile, (struct thread){ .pid = -1, .tid = -1, .name = unknown });
	vector_push(&profile->containers, (struct container){ 0 });
}

void profile_deinit(struct profile *profile)
{
	string_pool_deinit(&profile->strings);
	event_list_deinit(&profile->events);
	vector_deinit(&profile->images);
	vector_deinit(&profile->functions);
	vector_deinit(&profile->locations);
	vector_deinit(&profile->frames);
	vector_deinit(&profile->stacks);
	vector_deinit(&profile->threads);
	vector_deinit(&profile->containers);
	vector_deinit(&profile->variables);
	facts_deinit(&profile->facts);
	vector_deinit(&profile->totals);
	vector_deinit(&profile->stack_samples);
	id_map_deinit(&profile->function_ids);
	id_map_deinit(&profile->image_ids);
}

void profile_renew(struct profile *profile, struct profile *old)
{
	*old = *profile;
	profile_init(profile);
	for (size_t i = 0; i < old->events.count; i++) {
		profile_add_event(profile, &old->events.items[i], false, true);
		profile->totals.items[i] = old->totals.items[i];
	}
	facts_add_all(&profile->facts, &old->facts);
	profile->origin = old->origin;
	profile->code = old->code;
	profile->series = old->series;
	profile->first_time = old->first_time;
	profile->last_time = old->last_time;
	profile->lost = old->lost;
	profile->throttles = old->throttles;
}

u32 profile_add_event(struct profile *profile, const struct event *event, bool has_stacks, bool own)
{
	for (size_t i = 0; !own && i < profile->events.count; i++) {
		if (text_equal(profile->events.items[i].name, event->name)) {
			profile->totals.items[i].has_stacks |= has_stacks;
			return i;
		}
	}
	event_list_add_copy(&profile->events, event);
	vector_push(&profile->totals, (struct event_totals){ .has_stacks = has_stacks });
	return profile->events.count - 1;
}

/* perf shows a module as "[name]", whether it knows it by that or by the path of its file. */
static u32 add_shown_name(struct profile *profile, enum image_kind kind, const char *path)
{
	const char *base = *path == '[' || text_starts_with(path, "//") ? path : path_base(path);
	const char *extension = kind == IMAGE_MODULE ? strstr(base, ".ko") : NULL;
	if (!extension || *path == '[')
		return string_pool_add(&profile->strings, base);
	AUTO_FREE char *name = text_format("[%.*s]", (int)(extension - base), base);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return string_pool_add(&profile->strings, name);
}

u32 profile_add_image(struct profile *profile, enum image_kind kind, const char *path,
		      const struct build_id *build_id)
{
	struct profile_image image = {
		.path = string_pool_add(&profile->strings, path),
		.kind = kind,
		.build_id = *build_id,
	};
	/* The key is only a hash, so a different image under it moves on to the next key. */
	for (u64 key = hash_pair(hash_bytes(build_id->bytes, BUILD_ID_CAPACITY), image.path);;
	     key++) {
		bool added;
		u32 *id = id_map_insert(&profile->image_ids, key, &added);
		if (added) {
			image.name = add_shown_name(profile, kind, path);
			*id = profile->images.count;
			vector_push(&profile->images, image);
		}
		const struct profile_image *found = &profile->images.items[*id];
		if (found->path == image.path && found->kind == kind &&
		    build_id_equal(&found->build_id, build_id))
			return *id;
	}
}

u32 profile_add_function(struct profile *profile, struct function function)
{
	u32 place = function.image << 6 | function.kind << 2 | function.is_inlined << 1 |
		    function.is_named;
	bool added;
	u32 *id = id_map_insert(&profile->function_ids, pair_key(place, function.name), &added);
	if (added) {
		*id = profile->functions.count;
		vector_push(&profile->functions, function);
	}
	return *id;
}

u32 profile_add_container(struct profile *profile, const char *id, const char *name)
{
	struct container container = { string_pool_add(&profile->strings, id),
				       string_pool_add(&profile->strings, name) };
	for (size_t i = profile->containers.count; i--;)
		if (profile->containers.items[i].id == container.id &&
		    profile->containers.items[i].name == container.name)
			return i;
	vector_push(&profile->containers, container);
	return profile->containers.count - 1;
}

u32 profile_add_thread(struct profile *profile, struct thread thread)
{
	u32 id = profile->threads.count;
	thread.identity = thread.identity ? thread.identity : id;
	thread.process = thread.process ? thread.process : thread.identity;
	vector_push(&profile->threads, thread);
	return id;
}

u32 profile_add_frame(struct profile *profile, struct frame frame, const struct location *locations,
		      size_t count)
{
	frame.first_location = profile->locations.count;
	frame.location_count = MIN(count, UINT16_MAX);
	for (size_t i = count - frame.location_count; i < count; i++)
		vector_push(&profile->locations, locations[i]);
	vector_push(&profile->frames, frame);
	return profile->frames.count - 1;
}
