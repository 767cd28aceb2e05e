/* Getting a function's body from an image: out of its file, or from what a runtime handed over. */
#pragma once

#include "base/error.h"
#include "object/body.h"

/*
 * The function that starts at this offset; `name` tells generated ones at one address apart. One
 * above `largest` bytes is refused. It counts as naming the image's frames. The error says why not.
 * `recorded` is its code if a recording has that: a debug file then serves as well as the program.
 */
MUST_USE struct error *image_read_body(struct image *image, u64 start, const char *name,
				       size_t largest, struct bytes recorded, struct body *body);

/* ---- Generated code, which can be read only while its process lives ---- */

/* Before the first sample. Without it the next functions do nothing. */
void image_set_keep_bodies(struct image_set *set);
/* The same definition, at one pc of the code from `start` on. */
u64 image_define_at(struct image *generated, u64 offset, u64 address, u64 start, u64 size);
/*
 * Counts a sample in some code. True once: when it has become hot enough to be handed over.
 * `identity` tells it from other code that was at this address.
 */
bool image_wants_body(struct image *generated, u64 start, u64 identity);
/* Takes the body's contents. Its `start` and `name` are set. */
void image_keep_body(struct image *generated, struct body *body);
/* The strings last as long as the image. */
struct source_location image_defined_location(struct image *generated, u64 offset);
