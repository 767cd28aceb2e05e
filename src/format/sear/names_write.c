#include "format/sear/names.h"

/* Row 0 of each table is the same in every profile, and is not written. */
#define EACH_NEW_ROW(id, written, table) \
	for (size_t id = MAX(written, 1); id < (table).count; (written) = ++id)

void names_writer_deinit(struct names_writer *writer)
{
	vector_deinit(&writer->images);
	id_map_deinit(&writer->identities);
	id_map_deinit(&writer->processes);
	names_history_deinit(&writer->history);
}

static u32 first_row_in_file(const struct names_writer *writer, const struct id_map *continued,
			     u32 row)
{
	const u32 *earlier = id_map_find(continued, row);
	return earlier ? *earlier : id_in_file(writer->bases.threads, row);
}

/* `copies` has the new profile's id by the old one's. */
static void renew_first_rows(const struct names_writer *writer, struct id_map *continued,
			     const struct id_map *copies)
{
	struct id_map renewed = { 0 };
	hash_map_each(copy, copies)
		*id_map_insert(&renewed, copy->value, NULL) =
			first_row_in_file(writer, continued, copy->key);
	id_map_deinit(continued);
	*continued = renewed;
}

void names_writer_renew(struct names_writer *writer, const struct profile_copier *copier)
{
	renew_first_rows(writer, &writer->identities, &copier->identities);
	renew_first_rows(writer, &writer->processes, &copier->processes);
	const struct profile *old = copier->from;
	struct id_bases *bases = &writer->bases;
	bases->strings += old->strings.strings.count - 1;
	bases->images += old->images.count - 1;
	bases->containers += old->containers.count - 1;
	bases->threads += old->threads.count - 1;
	bases->functions += old->functions.count - 1;
	bases->frames += old->frames.count - 1;
	bases->stacks += old->stacks.count - 1;
	writer->strings = writer->containers = writer->threads = writer->variables = 0;
	writer->functions = writer->frames = writer->stacks = writer->images.count = 0;
	/* Row 0 is the same in both, and so its history goes on. */
	writer->history.functions.count = writer->history.callees.count = 1;
}

static void write_text(struct output *column, const char *text)
{
	output_text(column, text ? text : "");
	output_char(column, '\0');
}

static void write_events(struct names_writer *writer, const struct profile *profile,
			 struct output *column)
{
	for (; writer->events < profile->events.count; writer->events++) {
		const struct event *event = &profile->events.items[writer->events];
		write_text(column, event->name);
		write_text(column, event->group_name);
		write_text(column, event->format);
		output_uleb(
			column,
			(profile->totals.items[writer->events].has_stacks ? EVENT_HAS_STACKS : 0) |
				(event->is_group_member ? EVENT_IS_GROUP_MEMBER : 0));
		output_uleb(column, sizeof event->attr);
		output_bytes(column, &event->attr, sizeof event->attr);
	}
}

static void write_images(struct names_writer *writer, const struct profile *profile,
			 struct output *column)
{
	for (size_t id = 1; id < profile->images.count; id++) {
		const struct profile_image *image = &profile->images.items[id];
		bool is_new = id >= writer->images.count;
		struct profile_image *written = vector_at(&writer->images, id);
		if (!is_new && written->trouble == image->trouble &&
		    written->build_id.size == image->build_id.size)
			continue;
		*written = *image;
		output_uleb(column, writer->bases.images + id);
		output_uleb(column, id_in_file(writer->bases.strings, image->path));
		output_uleb(column, image->kind);
		output_uleb(column, image->trouble);
		output_uleb(column, image->build_id.size);
		output_bytes(column, image->build_id.bytes, image->build_id.size);
	}
}

static void write_thread(const struct names_writer *writer, const struct thread *thread, size_t id,
			 struct output *column)
{
	const struct id_bases *bases = &writer->bases;
	id += bases->threads;
	output_zigzag(column, thread->pid);
	output_zigzag(column, (s64)thread->tid - thread->pid);
	output_uleb(column, id_in_file(bases->strings, thread->name));
	output_uleb(column, id - first_row_in_file(writer, &writer->identities, thread->identity));
	output_uleb(column, id - first_row_in_file(writer, &writer->processes, thread->process));
	output_uleb(column, id_in_file(bases->containers, thread->container));
}

static void write_function(struct names_writer *writer, const struct function *function,
			   struct output *column)
{
	u32 name = id_in_file(writer->bases.strings, function->name);
	output_zigzag(column, (s64)name - writer->last_function_name);
	writer->last_function_name = name;
	output_uleb(column, id_in_file(writer->bases.images, function->image));
	output_uleb(column, function->kind << 2 | function->is_inlined << 1 | function->is_named);
}

static void write_frame(struct names_writer *writer, const struct profile *profile,
			const struct frame *frame, struct output *columns)
{
	const struct id_bases *bases = &writer->bases;
	struct names_history *history = &writer->history;
	const struct location *locations = frame_locations(profile, frame);
	u32 function = frame_function(profile, frame);
	output_uleb(&columns[NAMES_FRAME_SHAPES],
		    frame->location_count << 5 | frame->kind << 1 | frame->is_return_address);
	for (size_t i = 0; i < frame->location_count; i++) {
		struct function_history *seen = &history->functions.items[locations[i].function];
		u32 file = id_in_file(bases->strings, locations[i].file);
		output_uleb(&columns[NAMES_LOCATION_FUNCTIONS],
			    id_in_file(bases->functions, locations[i].function));
		output_uleb(&columns[NAMES_LOCATION_LINES], file ^ seen->file);
		output_zigzag(&columns[NAMES_LOCATION_LINES], (s64)locations[i].line - seen->line);
		seen->file = file;
		seen->line = locations[i].line;
	}
	u64 *last_start = &history->functions.items[function].start;
	u64 start = frame->offset -
		    (frame->symbol_offset == NO_SYMBOL_OFFSET ? 0 : frame->symbol_offset);
	output_uleb(&columns[NAMES_FRAME_SYMBOL_OFFSETS], (u32)(frame->symbol_offset + 1));
	output_uleb(&columns[NAMES_FRAME_STARTS],
		    id_in_file(bases->images, frame->image) ^
			    id_in_file(bases->images, profile->functions.items[function].image));
	output_zigzag(&columns[NAMES_FRAME_STARTS], (s64)(start - *last_start));
	*last_start = start;
}

static void write_stack(struct names_writer *writer, const struct profile *profile, size_t id,
			struct output *columns)
{
	struct names_history *history = &writer->history;
	const struct stack *stack = &profile->stacks.items[id];
	struct callee_history *callees =
		&history->callees.items[profile->stacks.items[stack->parent].frame];
	u32 frame = id_in_file(writer->bases.frames, stack->frame);
	unsigned code = 0;
	while (code < RECENT_CALLEES && callees->frames[code] != frame)
		code++;
	if (code == RECENT_CALLEES && frame != history->highest_frame + 1) {
		code = CODE_OTHER_FRAME;
		output_uleb(&columns[NAMES_STACK_FRAMES], frame);
	}
	u32 base = writer->bases.stacks;
	output_uleb(&columns[NAMES_STACK_PARENTS], base + id - 1 - id_in_file(base, stack->parent));
	output_char(&columns[NAMES_STACK_CODES], (char)code);
	callee_history_note(callees, code, frame);
	history->highest_frame = MAX(history->highest_frame, frame);
}

static void write_series(struct names_writer *writer, const struct profile *profile,
			 struct output *column)
{
	if (!profile->series || writer->has_series)
		return;
	writer->has_series = true;
	output_u64(column, profile->series);
	output_uleb(column, profile->continued_threads);
}

static void write_variables(struct names_writer *writer, const struct profile *profile,
			    struct output *column)
{
	for (; writer->variables < profile->variables.count; writer->variables++) {
		const struct variable *variable = &profile->variables.items[writer->variables];
		output_uleb(column, id_in_file(writer->bases.images, variable->image));
		output_uleb(column, id_in_file(writer->bases.strings, variable->name));
		output_zigzag(column, (s64)variable->start);
		output_uleb(column, variable->size);
	}
}

void names_write(struct names_writer *writer, const struct profile *profile,
		 struct output columns[NAMES_COLUMN_COUNT])
{
	EACH_NEW_ROW(id, writer->strings, profile->strings.strings)
		write_text(&columns[NAMES_STRINGS], profile_text(profile, id));
	for (; writer->facts < profile->facts.count; writer->facts++) {
		write_text(&columns[NAMES_FACTS], profile->facts.items[writer->facts].name);
		write_text(&columns[NAMES_FACTS], profile->facts.items[writer->facts].value);
	}
	write_series(writer, profile, &columns[NAMES_SERIES]);
	write_events(writer, profile, &columns[NAMES_EVENTS]);
	write_images(writer, profile, &columns[NAMES_IMAGES]);
	write_variables(writer, profile, &columns[NAMES_VARIABLES]);
	EACH_NEW_ROW(id, writer->containers, profile->containers) {
		output_uleb(&columns[NAMES_CONTAINERS],
			    id_in_file(writer->bases.strings, profile->containers.items[id].id));
		output_uleb(&columns[NAMES_CONTAINERS],
			    id_in_file(writer->bases.strings, profile->containers.items[id].name));
	}
	EACH_NEW_ROW(id, writer->threads, profile->threads)
		write_thread(writer, &profile->threads.items[id], id, &columns[NAMES_THREADS]);
	EACH_NEW_ROW(id, writer->functions, profile->functions)
		write_function(writer, &profile->functions.items[id], &columns[NAMES_FUNCTIONS]);
	vector_resize(&writer->history.functions, profile->functions.count);
	EACH_NEW_ROW(id, writer->frames, profile->frames)
		write_frame(writer, profile, &profile->frames.items[id], columns);
	vector_resize(&writer->history.callees, profile->frames.count);
	EACH_NEW_ROW(id, writer->stacks, profile->stacks)
		write_stack(writer, profile, id, columns);
}
