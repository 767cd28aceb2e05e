#include "object/body.h"

#include <elf.h>

#include "base/text.h"

void body_deinit(struct body *body)
{
	vector_deinit(&body->bytes);
	vector_deinit(&body->sets);
	vector_deinit(&body->lines);
	vector_deinit(&body->places);
	vector_deinit(&body->targets);
	vector_deinit(&body->sources);
	vector_deinit(&body->texts);
	id_map_deinit(&body->text_ids);
	id_map_deinit(&body->place_ids);
	*body = (struct body){ 0 };
}

#define COPY_VECTOR(to, from)                                                                  \
	do {                                                                                   \
		vector_resize(to, (from)->count);                                              \
		if ((from)->count)                                                             \
			memcpy((to)->items, (from)->items, (to)->count *vector_item_size(to)); \
	} while (0)

void body_copy(struct body *copy, const struct body *body)
{
	*copy = (struct body){ body->start, body->address, body->built, body->name };
	COPY_VECTOR(&copy->bytes, &body->bytes);
	COPY_VECTOR(&copy->sets, &body->sets);
	COPY_VECTOR(&copy->lines, &body->lines);
	COPY_VECTOR(&copy->places, &body->places);
	COPY_VECTOR(&copy->targets, &body->targets);
	COPY_VECTOR(&copy->sources, &body->sources);
	COPY_VECTOR(&copy->texts, &body->texts);
}

size_t body_memory(const struct body *body)
{
	return sizeof *body + body->bytes.capacity + body->texts.capacity +
	       body->lines.capacity * sizeof(struct body_run) +
	       body->places.capacity * sizeof(struct body_place) +
	       body->targets.capacity * sizeof(struct body_target);
}

const char *body_text(const struct body *body, u32 text)
{
	return text ? body->texts.items + text : "";
}

u32 body_add_text(struct body *body, const char *text)
{
	if (!text || !*text)
		return 0;
	size_t size = strlen(text) + 1;
	u32 *id = id_map_insert(&body->text_ids, hash_bytes(text, size), NULL);
	if (text_equal(body_text(body, *id), text))
		return *id;
	*id = MAX(body->texts.count, 1);
	vector_resize(&body->texts, *id + size);
	memcpy(body->texts.items + *id, text, size);
	return *id;
}

u32 body_add_place(struct body *body, const struct source_location *locations, size_t count)
{
	u32 caller = 0;
	while (count--) {
		struct body_place place = { .caller = caller, .line = locations[count].line };
		place.function = body_add_text(body, locations[count].function);
		place.file = body_add_text(body, locations[count].file);
		u32 *id = id_map_insert(&body->place_ids, hash_bytes(&place, sizeof place), NULL);
		if (!*id || memcmp(&body->places.items[*id - 1], &place, sizeof place) != 0) {
			vector_push(&body->places, place);
			*id = body->places.count;
		}
		caller = *id;
	}
	return caller;
}

const char *body_target_name(const struct body *body, u64 address)
{
	vector_each(target, &body->targets)
		if (target->address == address)
			return body_text(body, target->name);
	return NULL;
}

void body_add_target(struct body *body, u64 address, const char *name)
{
	if (!name || body_target_name(body, address))
		return;
	u32 text = body_add_text(body, name);
	vector_push(&body->targets, (struct body_target){ address, text });
}

void body_runs_add(body_runs *runs, u32 offset, u32 value)
{
	if (value != (runs->count ? vector_last(runs)->value : 0))
		vector_push(runs, (struct body_run){ offset, value });
}

u32 body_runs_find(const body_runs *runs, u32 offset)
{
	size_t low = 0;
	for (size_t high = runs->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (runs->items[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? runs->items[low - 1].value : 0;
}

enum instruction_set instruction_set_of(u16 elf_machine)
{
	switch (elf_machine) {
	case EM_X86_64:
		return SET_X86_64;
	case EM_386:
		return SET_X86_32;
	case EM_AARCH64:
		return SET_ARM64;
	case EM_ARM:
		return SET_ARM;
	default:
		return SET_DATA;
	}
}
