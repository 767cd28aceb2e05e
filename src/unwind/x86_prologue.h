/* For a thread that is read through /proc, which does not give its frame pointer. */
#pragma once

#include "unwind/rule.h"

/*
 * How far the frame pointer is above the stack pointer at `offset`, in a function that keeps one.
 * False if the frame's size is not fixed.
 */
bool x86_frame_pointer_distance(struct image *image, u64 offset, u64 *distance);
