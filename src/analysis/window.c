#include "analysis/window.h"

#define KEPT_EIGHTHS 7

void window_init(struct window *window, const struct sort_keys *keys)
{
	*window = (struct window){ 0 };
	breakdown_init(&window->incoming, keys);
	breakdown_init(&window->shown, keys);
}

void window_deinit(struct window *window)
{
	breakdown_deinit(&window->incoming);
	breakdown_deinit(&window->shown);
}

static void empty(struct breakdown *breakdown)
{
	const struct sort_keys *keys = breakdown->keys;
	breakdown_deinit(breakdown);
	breakdown_init(breakdown, keys);
}

void window_drop_incoming(struct window *window)
{
	empty(&window->incoming);
}

static u32 move_detail(struct breakdown *to, const struct breakdown *from,
		       const struct context *context, struct profile_copier *copier)
{
	struct detail detail = breakdown_detail(from, context);
	if (copier) {
		detail.from_frame = profile_copy_frame(copier, detail.from_frame);
		detail.to_frame = profile_copy_frame(copier, detail.to_frame);
		for (size_t i = 0; i < MAX_SORT_KEYS; i++)
			detail.texts[i] = profile_copy_string(copier, detail.texts[i]);
	}
	return string_pool_add_sized(&to->details, (const char *)&detail,
				     string_pool_length(&from->details, context->detail));
}

/* `copier` is NULL within one profile. */
static void move_rows(struct breakdown *to, const struct breakdown *from,
		      struct profile_copier *copier)
{
	vector_each(row, &from->tally.rows) {
		struct context context = *row_context(&from->tally, row);
		if (!row->amount.samples)
			continue;
		if (context.detail)
			context.detail = move_detail(to, from, &context, copier);
		if (copier)
			context.thread = profile_copy_thread(copier, context.thread);
		tally_add_row(&to->tally, context,
			      copier ? profile_copy_stack(copier, row->stack) : row->stack,
			      row->amount);
	}
}

/* The fraction that one row loses to rounding is carried to the next. */
static void decay(struct tally *tally, u64 carry)
{
	vector_each(row, &tally->rows) {
		carry = carry % 8 + row->amount.samples * KEPT_EIGHTHS;
		u64 kept = carry / 8;
		row->amount =
			(struct amount){ kept, row->amount.weight / row->amount.samples * kept };
	}
}

void window_step(struct window *window, bool keeps_history)
{
	struct breakdown next;
	breakdown_init(&next, window->shown.keys);
	if (keeps_history) {
		decay(&window->shown.tally, window->steps++);
		move_rows(&next, &window->shown, NULL);
	}
	move_rows(&next, &window->incoming, NULL);
	breakdown_deinit(&window->shown);
	window->shown = next;
	empty(&window->incoming);
}

static void move_breakdown(struct breakdown *breakdown, struct profile_copier *copier)
{
	struct breakdown next;
	breakdown_init(&next, breakdown->keys);
	move_rows(&next, breakdown, copier);
	breakdown_deinit(breakdown);
	*breakdown = next;
}

void window_move(struct window *window, struct profile_copier *copier)
{
	move_breakdown(&window->shown, copier);
	move_breakdown(&window->incoming, copier);
}
