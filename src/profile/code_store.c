#include "profile/code_store.h"

#include "base/text.h"
#include "object/image_body.h"
#include "object/source_file.h"

/* The limit on the bytes of code grows with the recording, so that a short one stays small. */
#define CODE_FOR_ANY_RECORDING (2 * KIB)
#define CODE_FOR_EACH_SAMPLE 32
#define MOST_CODE (512 * KIB)
#define MOST_BODIES 256
#define FEWEST_SAMPLES 5
#define SMALLEST_SHARE 0.001
#define SMALLEST_PAGE 4096

void code_store_drop_bodies(struct code_store *store)
{
	vector_each(stored, &store->bodies)
		body_deinit(&stored->body);
	vector_deinit(&store->bodies);
}

void code_store_deinit(struct code_store *store)
{
	code_store_drop_bodies(store);
	vector_deinit(&store->open_images);
	image_set_destroy(store->found_images);
	store->found_images = NULL;
}

struct body_key body_key_of(const struct profile *profile, u32 stack)
{
	const struct frame *sampled = stack_frame(profile, stack);
	for (u32 caller; (caller = stack_inlined_in(profile, stack));)
		stack = caller;
	bool has_start = sampled->symbol_offset != NO_SYMBOL_OFFSET &&
			 sampled->symbol_offset != BLANK_SYMBOL_OFFSET;
	return (struct body_key){ has_start ? sampled->offset - sampled->symbol_offset : 0,
				  frame_function(profile, stack_frame(profile, stack)) };
}

/* Files and processes that the profile cannot tell apart must agree on the code. */
static struct error *read_open(const struct code_store *store, const struct profile *profile,
			       struct body_key key, size_t largest, struct body *body)
{
	struct error *error = NULL;
	vector_each(open, &store->open_images) {
		if (open->id != profile->functions.items[key.function].image)
			continue;
		CLEANUP(body_deinit) struct body found;
		error = error_first(error, image_read_body(open->image, key.start,
							   function_name(profile, key.function),
							   largest, (struct bytes){ 0 }, &found));
		if (!body->bytes.count) {
			*body = found;
			found = (struct body){ 0 };
		} else if (found.bytes.count &&
			   !equal_span((struct bytes){ found.bytes.items, found.bytes.count },
				       (struct bytes){ body->bytes.items, body->bytes.count })) {
			body_deinit(body);
			return error_first(error_new("processes had different code at its address"),
					   error);
		}
	}
	if (!body->bytes.count)
		return error;
	error_destroy(error);
	return NULL;
}

static struct error *read_from_file(struct code_store *store, const struct profile *profile,
				    struct body_key key, struct bytes recorded, struct body *body)
{
	const struct profile_image *known =
		&profile->images.items[profile->functions.items[key.function].image];
	const char *name = function_name(profile, key.function);
	if (!store->found_images)
		store->found_images = image_set_create(store->naming);
	struct image *image =
		image_set_add(store->found_images,
			      &(struct image_spec){ known->kind, profile_text(profile, known->path),
						    known->build_id });
	u64 start = key.start;
	/* The kernel was loaded at a random page, so its functions are found by name. */
	if (known->kind == IMAGE_KERNEL && image_find_symbol(image, name, &start, NULL) &&
	    (start - key.start) % SMALLEST_PAGE)
		return error_new("the kernel's image has another function of that name");
	TRY(image_read_body(image, start, name, LARGEST_BODY, recorded, body));
	body->start = key.start;
	return NULL;
}

static const struct body *find_stored(const struct code_store *store, const struct profile *profile,
				      struct body_key key)
{
	const struct body *found = NULL;
	u32 image = profile->functions.items[key.function].image;
	/* In a file the start says all, and the name may have been found since. */
	bool is_in_file = profile->images.items[image].kind == IMAGE_ELF &&
			  profile->images.items[image].build_id.size;
	vector_each(stored, &store->bodies) {
		const struct body *body = &stored->body;
		if (stored->image != image || body->start != key.start ||
		    !(is_in_file || text_equal(body_text(body, body->name),
					       function_name(profile, key.function))))
			continue;
		/* Merged recordings may disagree. */
		if (found && found->bytes.count != body->bytes.count)
			return NULL;
		found = body;
	}
	return found;
}

struct error *code_store_read(struct code_store *store, const struct profile *profile,
			      struct body_key key, struct body *body)
{
	*body = (struct body){ 0 };
	if (profile->origin == ORIGIN_SCRIPT || profile->origin == ORIGIN_FOLDED)
		return error_new("a profile in text does not say which build it is of");
	if (!key.start)
		return error_new(profile->functions.items[key.function].kind == CODE_INTERPRETED ?
					 "it was interpreted" :
					 "the recording does not say where it starts");
	const struct body *stored = find_stored(store, profile, key);
	if (stored) {
		/* The recorder had no lines, and the files that are offered here may. */
		if (!stored->places.count && store->naming && naming_offers_files(store->naming))
			error_destroy(read_from_file(
				store, profile, key,
				(struct bytes){ stored->bytes.items, stored->bytes.count }, body));
		if (!body->bytes.count)
			body_copy(body, stored);
		return NULL;
	}
	TRY(read_open(store, profile, key, LARGEST_BODY, body));
	return body->bytes.count ? NULL :
				   read_from_file(store, profile, key, (struct bytes){ 0 }, body);
}

/* `hashes` remembers each file's, by the hash of its path. */
static void note_sources(struct body *body, struct u64_map *hashes)
{
	CLEANUP(id_map_deinit) struct id_map seen = { 0 };
	vector_each(place, &body->places) {
		const char *path = body_text(body, place->file);
		bool is_new;
		id_map_insert(&seen, place->file, &is_new);
		if (!is_new || *path != '/')
			continue;
		u64 *hash = u64_map_insert(hashes, hash_bytes(path, strlen(path)), &is_new);
		CLEANUP(source_file_deinit) struct source_file file = { 0 };
		if (is_new && source_file_read(&file, path))
			*hash = file.hash;
		if (*hash)
			vector_push(&body->sources, (struct body_source){ *hash, place->file });
	}
}

static int compare_heat(const void *left, const void *right)
{
	const struct body_map_entry *a = left, *b = right;
	if (a->value != b->value)
		return COMPARE(b->value, a->value);
	return a->key.start != b->key.start ? COMPARE(a->key.start, b->key.start) :
					      COMPARE(a->key.function, b->key.function);
}

/* Fills the store up to 1 / `divisor` of its limits. */
static void keep_hottest(struct code_store *store, const struct profile *profile,
			 const u64_vector *stack_samples, size_t divisor)
{
	CLEANUP(body_map_deinit) struct body_map samples = { 0 };
	u64 total = 0;
	for (size_t stack = 1; stack < stack_samples->count; stack++) {
		u64 count = stack_samples->items[stack];
		if (count)
			*body_map_insert(&samples, body_key_of(profile, stack), NULL) += count;
		total += count;
	}
	AUTO_VECTOR VECTOR(struct body_map_entry) hot = { 0 };
	hash_map_each(entry, &samples)
		if (entry->key.start && entry->value >= FEWEST_SAMPLES &&
		    (double)entry->value >= SMALLEST_SHARE * (double)total)
			vector_push(&hot, *entry);
	vector_sort(&hot, compare_heat);
	size_t room =
		MIN(CODE_FOR_ANY_RECORDING + CODE_FOR_EACH_SAMPLE * total, MOST_CODE / divisor);
	vector_each(stored, &store->bodies)
		room -= MIN(room, stored->body.bytes.count);
	CLEANUP(u64_map_deinit) struct u64_map hashes = { 0 };
	vector_each(entry, &hot) {
		if (store->bodies.count >= MOST_BODIES / divisor)
			break;
		if (find_stored(store, profile, entry->key))
			continue;
		struct stored_body stored = { profile->functions.items[entry->key.function].image };
		error_destroy(read_open(store, profile, entry->key, room, &stored.body));
		if (!stored.body.bytes.count)
			continue;
		note_sources(&stored.body, &hashes);
		room -= stored.body.bytes.count;
		vector_push(&store->bodies, stored);
	}
}

void code_store_keep_hottest(struct code_store *store, const struct profile *profile,
			     const u64_vector *stack_samples)
{
	keep_hottest(store, profile, stack_samples, 1);
}

void code_store_keep_leaving(struct code_store *store, const struct profile *profile)
{
	keep_hottest(store, profile, &profile->stack_samples, 2);
}
