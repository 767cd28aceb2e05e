/* What annotating a compiled method takes: the pcs of its samples, and a copy of its code. */
#pragma once

#include "runtime/hotspot/jvm.h"
#include "unwind/walk.h"

/* `frame` is the innermost one of a sample that was taken at this pc of a method's blob. */
void hot_code_note(struct jvm *jvm, struct blob *blob, u64 pc, u64 time, struct raw_frame *frame);
