/*
 * Samples hit ten times as many addresses as functions. For a sink that shows only functions, a
 * worker moves each leaf to the start of the code that is named alike, which spares the last stage
 * most of its frames and stacks.
 */
#pragma once

#include "pipeline/batch.h"

struct leaf_merger;

/* One for each worker, to be freed with free(). */
struct leaf_merger *leaf_merger_create(struct image_set *images);
/* After the batch is unwound. */
void leaf_merger_run(struct leaf_merger *merger, struct batch *batch);
