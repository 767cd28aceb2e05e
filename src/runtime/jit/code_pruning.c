/*
 * The ends of all ranges cut the address space into strips. Each code, from the newest back, covers
 * those of its strips that are still bare; one that finds none has been replaced.
 */
#include "runtime/jit/code_pruning.h"

#include "base/sort.h"

struct strips {
	u32_vector ends; /* for each code, its first strip and the one past its last */
	u32_vector next_bare; /* a strip itself while it is bare, and then some later one */
};

static void strips_init(struct strips *strips, const struct code_table *table)
{
	AUTO_VECTOR VECTOR(struct keyed) ends = { 0 };
	vector_reserve(&ends, 2 * table->codes.count);
	vector_each(code, &table->codes) {
		u64 end = code->start + MIN(code->size, UINT64_MAX - code->start);
		vector_push(&ends, (struct keyed){ code->start, ends.count });
		vector_push(&ends, (struct keyed){ end, ends.count });
	}
	sort_keyed(ends.items, ends.count);
	*strips = (struct strips){ 0 };
	vector_resize(&strips->ends, ends.count);
	for (size_t i = 0; i < ends.count; i++) {
		if (i == 0 || ends.items[i].key != ends.items[i - 1].key)
			vector_push(&strips->next_bare, strips->next_bare.count);
		strips->ends.items[ends.items[i].value] = strips->next_bare.count - 1;
	}
}

static void strips_deinit(struct strips *strips)
{
	vector_deinit(&strips->ends);
	vector_deinit(&strips->next_bare);
}

static u32 first_bare(struct strips *strips, u32 strip)
{
	u32 *next = strips->next_bare.items;
	for (; next[strip] != strip; strip = next[strip])
		next[strip] = next[next[strip]];
	return strip;
}

enum exposure { HIDDEN, PARTLY_HIDDEN, EXPOSED };

static enum exposure cover(struct strips *strips, size_t index)
{
	u32 first = strips->ends.items[2 * index];
	u32 past = strips->ends.items[2 * index + 1];
	u32 count = 0;
	for (u32 strip = first; (strip = first_bare(strips, strip)) < past; count++)
		strips->next_bare.items[strip] = strip + 1;
	if (!count)
		return HIDDEN;
	return count < past - first ? PARTLY_HIDDEN : EXPOSED;
}

static void mark_dropped(struct code_table *table, size_t most_kept, u32 *new_indexes)
{
	CLEANUP(strips_deinit) struct strips strips;
	strips_init(&strips, table);
	size_t kept = 0;
	for (size_t i = table->codes.count; i--;) {
		const struct code *code = &table->codes.items[i];
		if (code->born.latest > table->horizon)
			continue;
		enum exposure exposure = cover(&strips, i);
		/* What is partly hidden would show again where the newer code has been dropped. */
		bool is_forgotten = exposure != HIDDEN && ++kept > most_kept &&
				    !(code->was_sampled && exposure == EXPOSED);
		if (exposure == HIDDEN || is_forgotten)
			new_indexes[i] = CODE_DROPPED;
		table->has_forgotten |= is_forgotten;
	}
}

static u32 copy_text(struct code_table *to, const struct code_table *from, u32 text)
{
	return string_pool_add(&to->texts, string_pool_text(&from->texts, text));
}

/* Returns the new place of the first. */
static u32 copy_lines(struct code_table *to, const struct code_table *from, u32 first, u32 count)
{
	for (u32 i = first; i < first + count; i++) {
		struct code_line line = from->lines.items[i];
		line.file = copy_text(to, from, line.file);
		vector_push(&to->lines, line);
	}
	return to->lines.count - count;
}

void code_table_prune(struct code_table *table, u64 horizon, size_t most_kept,
		      u32 *first_spare_line, u32_vector *new_indexes)
{
	table->horizon = MAX(table->horizon, horizon);
	new_indexes->count = 0;
	vector_resize(new_indexes, table->codes.count);
	mark_dropped(table, most_kept, new_indexes->items);
	CLEANUP(code_table_deinit) struct code_table old = *table;
	code_table_init(table);
	table->horizon = old.horizon;
	table->has_forgotten = old.has_forgotten;
	/* Code that was moved shares its lines with its earlier self. */
	CLEANUP(id_map_deinit) struct id_map first_lines = { 0 };
	for (size_t i = 0; i < old.codes.count; i++) {
		if (new_indexes->items[i] == CODE_DROPPED)
			continue;
		struct code code = old.codes.items[i];
		code.name = copy_text(table, &old, code.name);
		code.was_sampled = false;
		if (code.line_count) {
			bool is_new;
			u32 *first = id_map_insert(&first_lines, code.first_line, &is_new);
			if (is_new)
				*first = copy_lines(table, &old, code.first_line, code.line_count);
			code.first_line = *first;
		}
		new_indexes->items[i] = table->codes.count;
		code_table_add(table, code);
	}
	*first_spare_line =
		copy_lines(table, &old, *first_spare_line, old.lines.count - *first_spare_line);
}
