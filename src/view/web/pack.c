/* Columns of LEB128 numbers, deflated, in base64. */
#include "view/web/pack.h"

#include <libdeflate.h>

#define COMPRESSION_LEVEL 7

#define write_column(out, item, vector, value) \
	vector_each(item, vector)              \
	output_uleb(out, value)

static void write_tables(struct output *out, const struct store *store)
{
	output_uleb(out, store->strings.strings.count);
	write_column(out, text, &store->strings.strings, text->size);
	vector_each(text, &store->strings.strings)
		output_bytes(out, text->data, text->size);
	output_uleb(out, store->functions.count);
	u32 previous = 0;
	vector_each(function, &store->functions) {
		output_zigzag(out, (s64)function->name - previous);
		previous = function->name;
	}
	write_column(out, function, &store->functions, function->library);
	write_column(out, function, &store->functions, function->kind);
	output_uleb(out, store->lines.count);
	write_column(out, line, &store->lines, line->function);
	write_column(out, line, &store->lines, line->file);
	write_column(out, line, &store->lines, line->number);
	output_uleb(out, store->threads.count);
	vector_each(thread, &store->threads) {
		output_zigzag(out, thread->pid);
		output_zigzag(out, thread->tid);
		for (int group = 0; group < GROUP_COUNT; group++)
			output_uleb(out, thread->groups[group]);
	}
}

/*
 * A line is followed by few others, so a stack says which of those it has, counted from 1 in the
 * order of their first use, or 0 and then the new line.
 */
static void write_stacks(struct output *out, const struct store *store)
{
	const struct stored_stack *stacks = store->stacks.items;
	output_uleb(out, store->stacks.count);
	for (size_t i = 1; i < store->stacks.count; i++)
		output_uleb(out, i - 1 - stacks[i].parent);
	CLEANUP(id_map_deinit) struct id_map choices = { 0 };
	AUTO_FREE u32 *choice_counts = NEW_ARRAY(u32, store->lines.count);
	for (size_t i = 1; i < store->stacks.count; i++) {
		u32 caller = stacks[stacks[i].parent].line;
		u32 *choice = id_map_insert(&choices, pair_key(caller, stacks[i].line), NULL);
		output_uleb(out, *choice);
		if (!*choice) {
			output_uleb(out, stacks[i].line);
			*choice = ++choice_counts[caller];
		}
	}
}

static void write_samples(struct output *out, const stored_samples *samples)
{
	output_uleb(out, samples->count);
	u64 time = 0;
	vector_each(sample, samples) {
		output_uleb(out, sample->time - time);
		time = sample->time;
	}
	write_column(out, sample, samples, sample->weight);
	write_column(out, sample, samples, sample->thread);
	write_column(out, sample, samples, sample->is_sum);
	/* Stacks are numbered in the order of their first use. */
	s64 newest = 0;
	vector_each(sample, samples) {
		bool is_new = sample->stack > newest;
		output_uleb(out,
			    is_new ? 2 * (sample->stack - newest) - 1 : 2 * (s64)sample->stack);
		newest = is_new ? sample->stack : newest;
	}
}

static void write_changes(struct output *out, const struct store *store)
{
	output_uleb(out, store->changes.count);
	u64 time = 0;
	vector_each(change, &store->changes) {
		output_uleb(out, change->time - time);
		time = change->time;
	}
	write_column(out, change, &store->changes, (u32)change->tid);
	write_column(out, change, &store->changes, change->state);
	output_uleb(out, store->recordings[0].duration);
}

static void write_base64(struct output *out, const u8 *data, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < size; at += 3) {
		size_t count = MIN(size - at, 3);
		u32 bits = 0;
		for (size_t i = 0; i < count; i++)
			bits |= (u32)data[at + i] << (16 - 8 * i);
		for (size_t i = 0; i <= count; i++)
			output_char(out, digits[bits >> (18 - 6 * i) & 63]);
		output_repeat(out, '=', 3 - (s64)count);
	}
}

void pack_write(struct output *out, const struct store *store)
{
	AUTO_OUTPUT struct output plain = OUTPUT_IN_MEMORY;
	write_tables(&plain, store);
	write_stacks(&plain, store);
	output_uleb(&plain, store->series.count);
	vector_each(series, &store->series) {
		output_uleb(&plain, series->recording);
		output_uleb(&plain, series->event);
		write_samples(&plain, &series->samples);
	}
	write_changes(&plain, store);
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
	if (!compressor)
		memory_exhausted();
	size_t room = libdeflate_zlib_compress_bound(compressor, plain.size);
	AUTO_FREE u8 *packed = allocate(room);
	write_base64(out, packed,
		     libdeflate_zlib_compress(compressor, plain.data, plain.size, packed, room));
	libdeflate_free_compressor(compressor);
}
