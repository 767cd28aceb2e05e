/*
 * The recent samples of a live profile. Each step forgets one old sample in eight, spread evenly,
 * so counts decay as perf's do but stay whole: a rare stack is dropped, and no share is skewed.
 */
#pragma once

#include "analysis/breakdown.h"
#include "profile/copier.h"

struct window {
	struct breakdown incoming; /* read into its sink */
	struct breakdown shown;
	u64 steps;
};

void window_init(struct window *window, const struct sort_keys *keys);
void window_deinit(struct window *window);
/* Adds what has come in to what is shown, which first decays, or without `keeps_history` goes. */
void window_step(struct window *window, bool keeps_history);
void window_drop_incoming(struct window *window);
/* After the profile was renewed. */
void window_move(struct window *window, struct profile_copier *copier);
