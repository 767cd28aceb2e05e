/*
 * A sink that passes everything on, and first puts into the profile each variable that a sample's
 * data address or futex lies in, so that the recording names it when the program's file is gone.
 */
#pragma once

#include "analysis/data_map.h"
#include "analysis/known_tracepoints.h"
#include "profile/living_tasks.h"

struct variable_keeper {
	struct sink sink; /* record into this */
	struct sink *next;

	struct known_tracepoints futex_calls;
	struct data_map data;
	struct id_map kept; /* by image and start */
	/* The map knows images by their ids, so it is filled again from these after a renewal. */
	struct living_tasks living;
	struct sink refill;
};

void variable_keeper_init(struct variable_keeper *keeper, struct sink *next);
void variable_keeper_deinit(struct variable_keeper *keeper);
