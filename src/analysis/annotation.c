#include "analysis/annotation.h"

#include "analysis/source_shelf.h"
#include "base/text.h"

/* The samples at one address with one chain of inlined functions. */
struct spot {
	struct amount amount;
	u32 offset, stack, place;
};

struct builder {
	struct annotation *annotation;
	const struct profile *profile;
	struct body body;
	struct source_shelf shelf;
	VECTOR(struct spot) spots;
	u32_vector line_of_place;
};

static const char *keep(struct annotation *annotation, const char *text)
{
	if (!text)
		return NULL;
	u32 id = string_pool_add(&annotation->texts, text);
	return string_pool_text(&annotation->texts, id);
}

static u32 place_of_stack(struct builder *builder, u32 stack)
{
	const struct profile *profile = builder->profile;
	AUTO_VECTOR VECTOR(struct source_location) chain = { 0 };
	for (; stack; stack = stack_inlined_in(profile, stack)) {
		const struct frame *frame = stack_frame(profile, stack);
		for (size_t i = 0; i < frame->location_count; i++) {
			const struct location *location = &frame_locations(profile, frame)[i];
			vector_push(&chain, (struct source_location){
						    function_name(profile, location->function),
						    profile_text(profile, location->file),
						    location->line });
		}
	}
	bool is_known = chain.count > 1 || (chain.count && chain.items->line);
	return is_known ? body_add_place(&builder->body, chain.items, chain.count) : 0;
}

static int compare_spots(const void *left, const void *right, void *context)
{
	const struct spot *a = left, *b = right;
	const struct body *body = context;
	if (a->offset != b->offset || !a->place || !b->place)
		return a->offset != b->offset ? COMPARE(a->offset, b->offset) :
						COMPARE(a->place, b->place);
	return COMPARE(body->places.items[a->place - 1].line,
		       body->places.items[b->place - 1].line);
}

static void find_spots(struct builder *builder, const struct tally *tally, u32 event,
		       struct body_key key)
{
	const struct profile *profile = builder->profile;
	CLEANUP(id_map_deinit) struct id_map known = { 0 };
	vector_each(row, &tally->rows) {
		if (row_context(tally, row)->event != event ||
		    !equal_body_key(body_key_of(profile, row->stack), key))
			continue;
		/* An address decides what is inlined there, and a frame without one has nothing. */
		u32 *id = id_map_insert(&known, profile->stacks.items[row->stack].frame, NULL);
		if (!*id) {
			u32 offset =
				key.start ? stack_frame(profile, row->stack)->symbol_offset : 0;
			vector_push(&builder->spots,
				    (struct spot){ .offset = offset, .stack = row->stack });
			*id = builder->spots.count;
		}
		amount_add(&builder->spots.items[*id - 1].amount, row->amount);
		amount_add(&builder->annotation->amount, row->amount);
	}
	vector_each(spot, &builder->spots)
		spot->place = place_of_stack(builder, spot->stack);
	if (builder->spots.count > 1)
		qsort_r(builder->spots.items, builder->spots.count, sizeof(struct spot),
			compare_spots, &builder->body);
}

static u32 find_line(struct builder *builder, const struct body_place *place)
{
	struct annotation *annotation = builder->annotation;
	struct annotated_line line = {
		.file = keep(annotation, body_text(&builder->body, place->file)),
		.function = keep(annotation, body_text(&builder->body, place->function)),
		.number = place->line,
		.is_inlined = place->caller,
	};
	vector_each(known, &annotation->lines)
		if (known->number == line.number && known->file == line.file &&
		    known->function == line.function && known->is_inlined == line.is_inlined)
			return known - annotation->lines.items + 1;
	line.text = keep(annotation, source_shelf_line(&builder->shelf, place));
	vector_push(&annotation->lines, line);
	return annotation->lines.count;
}

static void set_place(struct builder *builder, struct annotated_instruction *instruction, u32 id)
{
	if (!id)
		return;
	const struct body_place *place = &builder->body.places.items[id - 1];
	u32 *line = vector_at(&builder->line_of_place, id);
	instruction->line = *line = *line ? *line : find_line(builder, place);
	if (!place->caller)
		return;
	while (place->caller)
		place = &builder->body.places.items[place->caller - 1];
	instruction->caller_file =
		keep(builder->annotation, body_text(&builder->body, place->file));
	instruction->caller_line = place->line;
}

static void add_instruction(void *context, const struct instruction *decoded)
{
	struct builder *builder = context;
	struct annotation *annotation = builder->annotation;
	struct annotated_instruction instruction = {
		.offset = decoded->offset,
		.size = decoded->size,
		.flow = decoded->flow,
		.target = decoded->target ? decoded->target : decoded->operand,
		.mnemonic = keep(annotation, decoded->mnemonic),
	};
	/* A direct target is shown by its name or its offset, in place of the last operand. */
	const char *comma = strrchr(decoded->operands, ',');
	size_t kept = !decoded->target ? strlen(decoded->operands) :
		      comma	       ? (size_t)(comma - decoded->operands) + 1 :
					 0;
	AUTO_FREE char *operands = text_copy_sized(decoded->operands, kept);
	instruction.operands = keep(annotation, operands);
	if (instruction.target)
		instruction.target_name =
			keep(annotation, body_target_name(&builder->body, instruction.target));
	/* Until link_jumps(), this only marks a direct jump. */
	instruction.jump = decoded->target && decoded->flow == FLOW_JUMP;
	set_place(builder, &instruction, body_runs_find(&builder->body.lines, decoded->offset));
	vector_push(&annotation->instructions, instruction);
}

/* NULL if the offset is outside the code. */
static struct annotated_instruction *instruction_at(struct annotation *annotation, u64 offset)
{
	struct annotated_instruction *found = annotation->instructions.items;
	for (size_t count = annotation->instructions.count; count > 1; count -= count / 2)
		found += found[count / 2].offset <= offset ? count / 2 : 0;
	return found && offset - found->offset < found->size ? found : NULL;
}

static void link_jumps(struct annotation *annotation)
{
	vector_each(instruction, &annotation->instructions) {
		u64 offset = instruction->target - annotation->address;
		struct annotated_instruction *target =
			instruction->jump ? instruction_at(annotation, offset) : NULL;
		instruction->jump = 0;
		if (target && target->offset == offset) {
			instruction->jump = target - annotation->instructions.items + 1;
			target->is_jump_target = true;
		}
	}
}

static void add_samples(struct builder *builder)
{
	struct annotation *annotation = builder->annotation;
	u64 outside = 0;
	vector_each(spot, &builder->spots) {
		if (!annotation->has_code)
			vector_push(&annotation->instructions,
				    (struct annotated_instruction){ .offset = spot->offset });
		struct annotated_instruction *instruction =
			annotation->has_code ? instruction_at(annotation, spot->offset) :
					       vector_last(&annotation->instructions);
		if (!instruction) {
			outside += spot->amount.samples;
			continue;
		}
		if (!instruction->line)
			set_place(builder, instruction, spot->place);
		amount_add(&instruction->amount, spot->amount);
		if (instruction->line)
			amount_add(&annotation->lines.items[instruction->line - 1].amount,
				   spot->amount);
	}
	if (outside)
		vector_push(
			&annotation->notes,
			text_format("%" PRIu64 " samples lie past the end of the code", outside));
}

void annotation_init(struct annotation *annotation, const struct profile *profile,
		     const struct tally *tally, u32 event, struct body_key key,
		     const struct annotation_options *options)
{
	*annotation =
		(struct annotation){ .whole = tally_total(tally, event), .has_offsets = key.start };
	string_pool_init(&annotation->texts);
	u32 image = profile->functions.items[key.function].image;
	annotation->name = keep(annotation, function_name(profile, key.function));
	annotation->image =
		keep(annotation, profile_text(profile, profile->images.items[image].name));
	annotation->event = keep(annotation, profile->events.items[event].name);

	struct builder builder = { annotation, profile };
	const struct naming_options *naming = profile->code->naming;
	builder.shelf = (struct source_shelf){ &builder.body, &options->source_folders,
					       naming ? naming->symfs : NULL };
	struct error *error = code_store_read(profile->code, profile, key, &builder.body);
	annotation->address = builder.body.address;
	if (!error)
		error = disassemble(&builder.body, options->syntax, add_instruction, &builder);
	annotation->has_code = !error;
	if (error) {
		annotation->instructions.count = 0;
		vector_push(&annotation->notes,
			    text_format("no instructions: %s%s%s", error->message,
					error->hint ? "; " : "", error->hint ? error->hint : ""));
	}
	error_destroy(error);
	link_jumps(annotation);
	find_spots(&builder, tally, event, key);
	add_samples(&builder);
	if (!annotation->lines.count && annotation->has_code)
		vector_push(&annotation->notes,
			    text_format("no source lines: %s has no debug information for it",
					annotation->image));
	source_shelf_explain(&builder.shelf, &annotation->notes);
	source_shelf_deinit(&builder.shelf);
	body_deinit(&builder.body);
	vector_deinit(&builder.spots);
	vector_deinit(&builder.line_of_place);
}

void annotation_deinit(struct annotation *annotation)
{
	vector_deinit(&annotation->instructions);
	vector_deinit(&annotation->lines);
	text_vector_deinit(&annotation->notes);
	string_pool_deinit(&annotation->texts);
}

static int compare_lines(const void *left, const void *right)
{
	const struct annotated_line *a = ((const struct annotation_row *)left)->line;
	const struct annotated_line *b = ((const struct annotation_row *)right)->line;
	if (a->is_inlined != b->is_inlined)
		return COMPARE(a->is_inlined, b->is_inlined);
	int order = strcmp(a->file, b->file);
	order = order ? order : COMPARE(a->number, b->number);
	return order ? order : strcmp(a->function, b->function);
}

static void arrange_instructions(const struct annotation *annotation, bool with_lines,
				 annotation_rows *rows)
{
	const struct annotated_instruction *last = NULL;
	size_t heading = 0;
	vector_each(instruction, &annotation->instructions) {
		if (with_lines && instruction->line) {
			if (!last || last->line != instruction->line ||
			    last->caller_line != instruction->caller_line) {
				heading = rows->count;
				vector_push(rows,
					    (struct annotation_row){
						    .line = &annotation->lines
								     .items[instruction->line - 1],
						    .instruction = instruction });
			}
			amount_add(&rows->items[heading].amount, instruction->amount);
		}
		if (annotation->has_offsets || !instruction->line || !with_lines)
			vector_push(rows, (struct annotation_row){ instruction->amount, NULL,
								   instruction });
		last = instruction;
	}
}

void annotation_arrange(const struct annotation *annotation, enum arrangement arrangement,
			double min_percent, annotation_rows *rows)
{
	rows->count = 0;
	if (arrangement == ARRANGE_LINES) {
		vector_each(line, &annotation->lines)
			vector_push(rows, (struct annotation_row){ line->amount, line });
		vector_sort(rows, compare_lines);
	} else {
		arrange_instructions(annotation, arrangement == ARRANGE_MIXED, rows);
	}
	size_t kept = 0;
	vector_each(row, rows)
		if (percent_of(row->amount.weight, annotation->amount.weight) >= min_percent)
			rows->items[kept++] = *row;
	rows->count = kept;
}
