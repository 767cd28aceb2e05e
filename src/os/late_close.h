/*
 * Closing the last descriptor of a tracepoint waits for an RCU grace period, one after another
 * under one lock: on Linux 6.1, seconds for 'syscalls:*'. So a helper process keeps a descriptor of
 * each until sear has exited, however it exits, and does the waiting then.
 */
#pragma once

#include "event/event.h"

/* Zeroed, it is empty. */
struct late_close {
	int_vector fds; /* by event; 0 for none */
	size_t count;
};

/* Offers a descriptor that is open for the event at `index`. It stays the caller's. */
void late_close_offer(struct late_close *late, const struct event *event, size_t index, int fd);
/* Starts the helper, at most once, if there are many tracepoints. Frees `late` either way. */
void late_close_finish(struct late_close *late);
