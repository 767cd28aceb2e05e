#include "format/sear/bodies.h"

enum { HEADS, BYTES, TEXTS, RUNS, PLACES, TARGETS, SOURCES, COLUMN_COUNT };

static void write_runs(const body_runs *runs, struct output *column)
{
	struct body_run last = { 0 };
	output_uleb(column, runs->count);
	vector_each(run, runs) {
		output_uleb(column, run->offset - last.offset);
		output_zigzag(column, (s64)run->value - last.value);
		last = *run;
	}
}

static void write_body(const struct stored_body *stored, u32 image_base, struct output *columns)
{
	const struct body *body = &stored->body;
	const u64 head[] = { id_in_file(image_base, stored->image),
			     body->start,
			     body->address,
			     body->built,
			     body->bytes.count,
			     body->texts.count,
			     body->name,
			     body->places.count,
			     body->targets.count,
			     body->sources.count };
	for (size_t i = 0; i < ARRAY_SIZE(head); i++)
		output_uleb(&columns[HEADS], head[i]);
	output_bytes(&columns[BYTES], body->bytes.items, body->bytes.count);
	output_bytes(&columns[TEXTS], body->texts.items, body->texts.count);
	vector_each(place, &body->places) {
		output_uleb(&columns[PLACES], place->caller);
		output_uleb(&columns[PLACES], place->function);
		output_uleb(&columns[PLACES], place->file);
		output_uleb(&columns[PLACES], place->line);
	}
	vector_each(target, &body->targets) {
		output_zigzag(&columns[TARGETS], (s64)(target->address - body->address));
		output_uleb(&columns[TARGETS], target->name);
	}
	vector_each(source, &body->sources) {
		output_uleb(&columns[SOURCES], source->file);
		output_u64(&columns[SOURCES], source->hash);
	}
	write_runs(&body->sets, &columns[RUNS]);
	write_runs(&body->lines, &columns[RUNS]);
}

struct error *bodies_write(ZSTD_CCtx *zstd, const struct code_store *store, u32 image_base,
			   struct output *file)
{
	struct output columns[COLUMN_COUNT];
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		columns[i] = OUTPUT_IN_MEMORY;
	vector_each(stored, &store->bodies)
		write_body(stored, image_base, columns);
	struct error *error = chunk_write(zstd, CHUNK_BODIES, columns, COLUMN_COUNT, file);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		output_deinit(&columns[i]);
	return error;
}

static u32 below(u64 value, u64 limit, struct cursor *column)
{
	if (value < limit)
		return value;
	cursor_fail(column);
	return 0;
}

static u32 read_text(const struct body *body, struct cursor *column)
{
	return below(cursor_uleb(column), MAX(body->texts.count, 1), column);
}

static void read_runs(const struct body *body, body_runs *runs, u64 values, struct cursor *column)
{
	struct body_run run = { 0 };
	for (u64 left = cursor_uleb(column); left && !column->failed; left--) {
		u32 distance = below(cursor_uleb(column), body->bytes.count - run.offset, column);
		run.offset += distance;
		run.value = below(run.value + (u64)cursor_zigzag(column), values, column);
		vector_push(runs, run);
	}
}

static void read_tables(struct body *body, struct cursor *columns)
{
	struct cursor *column = &columns[PLACES];
	for (u64 left = cursor_uleb(&columns[HEADS]); left && !column->failed; left--) {
		struct body_place place = { below(cursor_uleb(column), body->places.count + 1,
						  column) };
		place.function = read_text(body, column);
		place.file = read_text(body, column);
		place.line = cursor_uleb(column);
		vector_push(&body->places, place);
	}
	column = &columns[TARGETS];
	for (u64 left = cursor_uleb(&columns[HEADS]); left && !column->failed; left--) {
		u64 address = body->address + cursor_zigzag(column);
		vector_push(&body->targets,
			    (struct body_target){ address, read_text(body, column) });
	}
	column = &columns[SOURCES];
	for (u64 left = cursor_uleb(&columns[HEADS]); left && !column->failed; left--) {
		u32 file = read_text(body, column);
		vector_push(&body->sources, (struct body_source){ cursor_u64(column), file });
	}
	read_runs(body, &body->sets, SET_COUNT, &columns[RUNS]);
	read_runs(body, &body->lines, body->places.count + 1, &columns[RUNS]);
}

static void read_body(struct body *body, struct cursor *columns)
{
	struct cursor *heads = &columns[HEADS];
	body->start = cursor_uleb(heads);
	body->address = cursor_uleb(heads);
	body->built = cursor_uleb(heads);
	struct bytes code = cursor_bytes(&columns[BYTES], cursor_uleb(heads));
	struct bytes texts = cursor_bytes(&columns[TEXTS], cursor_uleb(heads));
	if (!code.size || code.size > LARGEST_BODY || !texts.size || texts.data[texts.size - 1])
		return cursor_fail(heads);
	vector_resize(&body->bytes, code.size);
	memcpy(body->bytes.items, code.data, code.size);
	vector_resize(&body->texts, texts.size);
	memcpy(body->texts.items, texts.data, texts.size);
	body->name = read_text(body, heads);
	read_tables(body, columns);
}

bool bodies_read(ZSTD_DCtx *zstd, const struct chunk *chunk, struct output *buffer,
		 const u32_vector *images, struct code_store *store)
{
	struct cursor columns[COLUMN_COUNT];
	if (!chunk_expand(zstd, chunk, buffer, columns, COLUMN_COUNT))
		return false;
	while (cursor_left(&columns[HEADS])) {
		struct stored_body stored = { mapped_id(images, cursor_uleb(&columns[HEADS]),
							&columns[HEADS]) };
		read_body(&stored.body, columns);
		if (any_failed(columns, COLUMN_COUNT)) {
			body_deinit(&stored.body);
			return false;
		}
		vector_push(&store->bodies, stored);
	}
	return true;
}
