/*
 * Lets go of the images that a long recording has no more use for, so that it holds no descriptor
 * or table for a program that has gone. The thread that adds files' images finds the unused ones;
 * the one that names frames releases them, once no sample in flight can refer to them.
 */
#pragma once

#include <stdatomic.h>

#include "object/image.h"

/* Makes it releasable. It counts once in `*holders` until then, however often this is called. */
void image_hold_file(struct image *image, atomic_uint *holders);
/* For a generated image that no later frame will be in. Any thread may call it. */
void image_abandon(struct image *image);
/* It outlasts the next search. */
void image_mark_used(struct image *image);

/* How many images have become releasable since the last search. */
size_t image_set_newcomers(struct image_set *set);
/* Appends the ids of those not marked since the last search. image_set_add() forgets them. */
void image_set_take_unused(struct image_set *set, u32_vector *ids);
/* Their ids and their memory then go to new images. */
void image_set_release(struct image_set *set, const u32_vector *ids);
/* Changes before an id is given again: what is cached by id is then out of date. */
unsigned image_set_generation(struct image_set *set);
