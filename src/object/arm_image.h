/* What unwinding needs of a 32-bit ARM image beyond image.h. */
#pragma once

#include "object/elf_file.h"
#include "object/image.h"

/* For an image that has tables. */
const struct elf_file *arm_image_file(struct image *image);
/* Where the function that holds this address starts, with bit 0 set for Thumb; 0 if unknown. */
u32 arm_image_function_start(struct image *image, u32 address);
