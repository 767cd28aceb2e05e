/* Turns frames back into the absolute addresses that a process saw, by replaying its mappings. */
#pragma once

#include "profile/sink.h"

/* A zeroed book is empty. */
struct address_book {
	struct pointer_map processes;
};

void address_book_deinit(struct address_book *book);
/* Give it every task event, in order. */
void address_book_note(struct address_book *book, const struct profile *profile,
		       const struct task_event *event);
/* The frame's offset, if no mapping of the thread's process holds it. */
u64 address_book_find(const struct address_book *book, const struct profile *profile, u32 thread,
		      const struct frame *frame);
