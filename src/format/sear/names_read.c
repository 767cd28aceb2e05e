#include "format/sear/names.h"

#include "base/text.h"

#define MOST_EVENTS UINT16_MAX

void names_reader_init(struct names_reader *reader, struct profile *profile, bool no_inline)
{
	*reader = (struct names_reader){
		.profile = profile,
		.no_inline = no_inline,
		.is_first_input = !profile->events.count,
		.threads = { profile->threads.count - 1, 1 },
		.frames = { profile->frames.count - 1, 1 },
		.stacks = { profile->stacks.count - 1, 1 },
	};
	vector_push(&reader->strings, 0);
	vector_push(&reader->images, 0);
	vector_push(&reader->containers, 0);
	vector_push(&reader->functions, 0);
}

void names_reader_deinit(struct names_reader *reader)
{
	vector_deinit(&reader->strings);
	vector_deinit(&reader->events);
	vector_deinit(&reader->images);
	vector_deinit(&reader->containers);
	vector_deinit(&reader->functions);
	id_map_deinit(&reader->earlier_threads);
	names_history_deinit(&reader->history);
}

static u32 take_id(const u32_vector *ids, struct cursor *column)
{
	return mapped_id(ids, cursor_uleb(column), column);
}

static const char *take_string(const struct names_reader *reader, struct cursor *column)
{
	return profile_text(reader->profile, take_id(&reader->strings, column));
}

static char *take_optional_text(struct cursor *column)
{
	const char *text = cursor_text(column);
	return *text ? (char *)text : NULL;
}

static void read_string(struct names_reader *reader, struct cursor *column)
{
	vector_push(&reader->strings,
		    string_pool_add(&reader->profile->strings, cursor_text(column)));
}

static void read_fact(struct names_reader *reader, struct cursor *column)
{
	const char *name = cursor_text(column);
	const char *value = cursor_text(column);
	if (!reader->continues_series || !text_equal(name, FACT_CAPTURED))
		facts_add(&reader->profile->facts, name, "%s", value);
}

static void read_event(struct names_reader *reader, struct cursor *column)
{
	struct event event = { .name = (char *)cursor_text(column) };
	event.group_name = take_optional_text(column);
	event.format = take_optional_text(column);
	u64 flags = cursor_uleb(column);
	event.is_group_member = flags & EVENT_IS_GROUP_MEMBER;
	struct bytes attr = cursor_bytes(column, cursor_uleb(column));
	if (!attr.size || reader->profile->events.count >= MOST_EVENTS)
		return cursor_fail(column);
	memcpy(&event.attr, attr.data, MIN(attr.size, sizeof event.attr));
	vector_push(&reader->events,
		    profile_add_event(reader->profile, &event, flags & EVENT_HAS_STACKS,
				      reader->is_first_input));
}

static void read_image(struct names_reader *reader, struct cursor *column)
{
	u64 id = cursor_uleb(column);
	const char *path = take_string(reader, column);
	u64 kind = cursor_uleb(column);
	u8 trouble = cursor_uleb(column);
	struct bytes hash = cursor_bytes(column, cursor_uleb(column));
	struct build_id build_id = build_id_from(hash.data, hash.size);
	if (column->failed || kind > IMAGE_ANONYMOUS || !id)
		return cursor_fail(column);
	if (id == reader->images.count)
		vector_push(&reader->images,
			    profile_add_image(reader->profile, kind, path, &build_id));
	struct profile_image *image =
		&reader->profile->images.items[mapped_id(&reader->images, id, column)];
	image->trouble = trouble;
	image->build_id = build_id;
}

static void read_container(struct names_reader *reader, struct cursor *column)
{
	const char *id = take_string(reader, column);
	vector_push(&reader->containers,
		    profile_add_container(reader->profile, id, take_string(reader, column)));
}

static void read_variable(struct names_reader *reader, struct cursor *column)
{
	struct variable variable;
	variable.image = mapped_id(&reader->images, cursor_uleb(column), column);
	variable.name = mapped_id(&reader->strings, cursor_uleb(column), column);
	variable.start = cursor_zigzag(column);
	variable.size = cursor_uleb(column);
	if (!column->failed)
		vector_push(&reader->profile->variables, variable);
}

static void read_series(struct names_reader *reader, struct cursor *column)
{
	struct profile *profile = reader->profile;
	u64 series = cursor_u64(column);
	u64 continued = cursor_uleb(column);
	reader->continues_series = series == profile->series;
	reader->continued_threads = reader->continues_series ? continued : 0;
	if (reader->is_first_input)
		profile->continued_threads = continued;
	profile->series = series;
	/* Each file has a row for every living thread, so the last file's rows are enough. */
	for (size_t id = profile->last_file_threads + 1;
	     reader->continued_threads && id <= reader->threads.base; id++) {
		const struct thread *thread = &profile->threads.items[id];
		*id_map_insert(&reader->earlier_threads, thread_key(thread), NULL) = id;
	}
	profile->last_file_threads = reader->threads.base;
}

/* Makes a thread that goes on from the file before the same thread, in the same process. */
static void join_thread(const struct names_reader *reader, u32 id, struct thread *thread)
{
	const struct profile *profile = reader->profile;
	const u32 *earlier = id <= reader->continued_threads ?
				     id_map_find(&reader->earlier_threads, thread_key(thread)) :
				     NULL;
	u32 own = profile->threads.count;
	if (earlier)
		thread->identity = thread->process = *earlier;
	if (thread->identity < own)
		thread->identity = profile->threads.items[thread->identity].identity;
	if (thread->process < own)
		thread->process = profile->threads.items[thread->process].process;
}

static void read_thread(struct names_reader *reader, struct cursor *column)
{
	u32 id = reader->threads.count++;
	struct thread thread = { .pid = (s32)cursor_zigzag(column) };
	thread.tid = (s32)((u64)thread.pid + (u64)cursor_zigzag(column));
	thread.name = take_id(&reader->strings, column);
	thread.identity = ranged_id(reader->threads, id - cursor_uleb(column), column);
	thread.process = ranged_id(reader->threads, id - cursor_uleb(column), column);
	thread.container = take_id(&reader->containers, column);
	if (reader->continued_threads)
		join_thread(reader, id, &thread);
	profile_add_thread(reader->profile, thread);
}

static u8 checked_kind(u64 kind, struct cursor *column)
{
	if (kind < CODE_KIND_COUNT)
		return kind;
	cursor_fail(column);
	return CODE_NATIVE;
}

static void read_function(struct names_reader *reader, struct cursor *column)
{
	reader->last_function_name += cursor_zigzag(column);
	struct function function = { .name = mapped_id(&reader->strings, reader->last_function_name,
						       column) };
	u64 image = cursor_uleb(column);
	function.image = mapped_id(&reader->images, image, column);
	u64 flags = cursor_uleb(column);
	function.kind = checked_kind(flags >> 2, column);
	function.is_inlined = flags & 2;
	function.is_named = flags & 1;
	vector_at(&reader->history.functions, reader->functions.count)->image = image;
	vector_push(&reader->functions, profile_add_function(reader->profile, function));
}

/* Returns the history of its function. */
static struct function_history *read_location(struct names_reader *reader, struct cursor *columns,
					      bool is_kept)
{
	struct cursor *lines = &columns[NAMES_LOCATION_LINES];
	u64 function = cursor_uleb(&columns[NAMES_LOCATION_FUNCTIONS]);
	struct location location = { .function = mapped_id(&reader->functions, function, lines) };
	struct function_history *seen =
		&reader->history.functions.items[lines->failed ? 0 : function];
	seen->file ^= cursor_uleb(lines);
	seen->line += cursor_zigzag(lines);
	location.file = mapped_id(&reader->strings, seen->file, lines);
	location.line = seen->line;
	if (is_kept)
		vector_push(&reader->profile->locations, location);
	return seen;
}

static void read_frame(struct names_reader *reader, struct cursor *columns)
{
	struct profile *profile = reader->profile;
	struct cursor *shapes = &columns[NAMES_FRAME_SHAPES];
	struct cursor *starts = &columns[NAMES_FRAME_STARTS];
	u64 shape = cursor_uleb(shapes);
	u64 count = shape >> 5;
	if (!count || count > UINT16_MAX || count > cursor_left(&columns[NAMES_LOCATION_FUNCTIONS]))
		return cursor_fail(shapes);
	struct frame frame = {
		.first_location = profile->locations.count,
		.symbol_offset = cursor_uleb(&columns[NAMES_FRAME_SYMBOL_OFFSETS]) - 1,
		.location_count = reader->no_inline ? 1 : count,
		.kind = checked_kind(shape >> 1 & 15, shapes),
		.is_return_address = shape & 1,
	};
	while (--count)
		read_location(reader, columns, !reader->no_inline);
	struct function_history *outermost = read_location(reader, columns, true);
	frame.image = mapped_id(&reader->images, cursor_uleb(starts) ^ outermost->image, starts);
	outermost->start += cursor_zigzag(starts);
	frame.offset = outermost->start +
		       (frame.symbol_offset == NO_SYMBOL_OFFSET ? 0 : frame.symbol_offset);
	vector_push(&profile->frames, frame);
	reader->frames.count++;
}

static void read_stacks(struct names_reader *reader, struct cursor *columns)
{
	struct profile *profile = reader->profile;
	struct names_history *history = &reader->history;
	struct cursor *codes = &columns[NAMES_STACK_CODES];
	vector_resize(&history->callees, reader->frames.count);
	while (cursor_left(codes)) {
		u64 distance = cursor_uleb(&columns[NAMES_STACK_PARENTS]);
		u32 parent = ranged_id(reader->stacks, reader->stacks.count - 1 - distance, codes);
		u32 caller = profile->stacks.items[parent].frame;
		struct callee_history *callees =
			&history->callees.items[caller ? caller - reader->frames.base : 0];
		unsigned code = cursor_u8(codes);
		u64 frame = code < RECENT_CALLEES   ? callees->frames[code] :
			    code == CODE_NEXT_FRAME ? history->highest_frame + 1 :
						      cursor_uleb(&columns[NAMES_STACK_FRAMES]);
		profile_add_stack(profile, parent, ranged_id(reader->frames, frame, codes));
		reader->stacks.count++;
		callee_history_note(callees, code, frame);
		history->highest_frame = MAX(history->highest_frame, frame);
	}
}

bool names_read(struct names_reader *reader, struct cursor columns[NAMES_COLUMN_COUNT])
{
	static void (*const read_row[])(struct names_reader *, struct cursor *) = {
		[NAMES_STRINGS] = read_string,	     [NAMES_FACTS] = read_fact,
		[NAMES_EVENTS] = read_event,	     [NAMES_IMAGES] = read_image,
		[NAMES_CONTAINERS] = read_container, [NAMES_THREADS] = read_thread,
		[NAMES_FUNCTIONS] = read_function,
	};
	if (cursor_left(&columns[NAMES_SERIES]) && reader->threads.count == 1)
		read_series(reader, &columns[NAMES_SERIES]);
	for (size_t i = 0; i < ARRAY_SIZE(read_row); i++)
		while (cursor_left(&columns[i]))
			read_row[i](reader, &columns[i]);
	while (cursor_left(&columns[NAMES_VARIABLES]))
		read_variable(reader, &columns[NAMES_VARIABLES]);
	vector_resize(&reader->history.functions, reader->functions.count);
	while (cursor_left(&columns[NAMES_FRAME_SHAPES]))
		read_frame(reader, columns);
	read_stacks(reader, columns);
	return !any_failed(columns, NAMES_COLUMN_COUNT);
}
