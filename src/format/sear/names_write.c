#include "format/sear/names.h"

/* Row 0 of each table is the same in every profile, and is not written. */
#define EACH_NEW_ROW(id, written, table) \
	for (size_t id = MAX(written, 1); id < (table).count; (written) = ++id)

void names_writer_deinit(struct names_writer *writer)
{
	vector_deinit(&writer->images);
	names_history_deinit(&writer->history);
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
		output_uleb(column, id);
		output_uleb(column, image->path);
		output_uleb(column, image->kind);
		output_uleb(column, image->trouble);
		output_uleb(column, image->build_id.size);
		output_bytes(column, image->build_id.bytes, image->build_id.size);
	}
}

static void write_thread(const struct thread *thread, size_t id, struct output *column)
{
	output_zigzag(column, thread->pid);
	output_zigzag(column, (s64)thread->tid - thread->pid);
	output_uleb(column, thread->name);
	output_uleb(column, id - thread->identity);
	output_uleb(column, id - thread->process);
	output_uleb(column, thread->container);
}

static void write_function(const struct function *function, size_t id, struct output *column)
{
	output_zigzag(column, (s64)function->name - (id > 1 ? function[-1].name : 0));
	output_uleb(column, function->image);
	output_uleb(column, function->kind << 2 | function->is_inlined << 1 | function->is_named);
}

static void write_frame(struct names_history *history, const struct profile *profile,
			const struct frame *frame, struct output *columns)
{
	const struct location *locations = frame_locations(profile, frame);
	u32 function = frame_function(profile, frame);
	output_uleb(&columns[NAMES_FRAME_SHAPES],
		    frame->location_count << 5 | frame->kind << 1 | frame->is_return_address);
	for (size_t i = 0; i < frame->location_count; i++) {
		struct function_history *seen = &history->functions.items[locations[i].function];
		output_uleb(&columns[NAMES_LOCATION_FUNCTIONS], locations[i].function);
		output_uleb(&columns[NAMES_LOCATION_LINES], locations[i].file ^ seen->file);
		output_zigzag(&columns[NAMES_LOCATION_LINES], (s64)locations[i].line - seen->line);
		seen->file = locations[i].file;
		seen->line = locations[i].line;
	}
	u64 *last_start = &history->functions.items[function].start;
	u64 start = frame->offset -
		    (frame->symbol_offset == NO_SYMBOL_OFFSET ? 0 : frame->symbol_offset);
	output_uleb(&columns[NAMES_FRAME_SYMBOL_OFFSETS], (u32)(frame->symbol_offset + 1));
	output_uleb(&columns[NAMES_FRAME_STARTS],
		    frame->image ^ profile->functions.items[function].image);
	output_zigzag(&columns[NAMES_FRAME_STARTS], (s64)(start - *last_start));
	*last_start = start;
}

static void write_stack(struct names_history *history, const struct profile *profile, size_t id,
			struct output *columns)
{
	const struct stack *stack = &profile->stacks.items[id];
	struct callee_history *callees =
		&history->callees.items[profile->stacks.items[stack->parent].frame];
	unsigned code = 0;
	while (code < RECENT_CALLEES && callees->frames[code] != stack->frame)
		code++;
	if (code == RECENT_CALLEES && stack->frame != history->highest_frame + 1) {
		code = CODE_OTHER_FRAME;
		output_uleb(&columns[NAMES_STACK_FRAMES], stack->frame);
	}
	output_uleb(&columns[NAMES_STACK_PARENTS], id - 1 - stack->parent);
	output_char(&columns[NAMES_STACK_CODES], (char)code);
	callee_history_note(callees, code, stack->frame);
	history->highest_frame = MAX(history->highest_frame, stack->frame);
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
	write_events(writer, profile, &columns[NAMES_EVENTS]);
	write_images(writer, profile, &columns[NAMES_IMAGES]);
	EACH_NEW_ROW(id, writer->containers, profile->containers) {
		output_uleb(&columns[NAMES_CONTAINERS], profile->containers.items[id].id);
		output_uleb(&columns[NAMES_CONTAINERS], profile->containers.items[id].name);
	}
	EACH_NEW_ROW(id, writer->threads, profile->threads)
		write_thread(&profile->threads.items[id], id, &columns[NAMES_THREADS]);
	EACH_NEW_ROW(id, writer->functions, profile->functions)
		write_function(&profile->functions.items[id], id, &columns[NAMES_FUNCTIONS]);
	vector_resize(&writer->history.functions, profile->functions.count);
	EACH_NEW_ROW(id, writer->frames, profile->frames)
		write_frame(&writer->history, profile, &profile->frames.items[id], columns);
	vector_resize(&writer->history.callees, profile->frames.count);
	EACH_NEW_ROW(id, writer->stacks, profile->stacks)
		write_stack(&writer->history, profile, id, columns);
}
