/* Walks a copied stack through a JVM's generated code. */
#pragma once

#include "runtime/hotspot/jvm.h"
#include "unwind/walk.h"

/* As a stepper does, for a pc in the code cache, and on through every caller that is there too. */
enum step jvm_step(struct jvm *jvm, struct walk *walk);
