/* Copies announced code out of a live process once it is hot, so that it can be annotated. */
#pragma once

#include "object/image.h"
#include "runtime/jit/code_table.h"

/* For a sample that was taken in `code`, whose frames have this name. */
void jit_note_sample(struct image *image, int pid, const struct code_table *table,
		     const struct code *code, const char *name);
