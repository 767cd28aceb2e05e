/* A script to start from, with a handler for each of a recording's tracepoints. */
#pragma once

#include "scripting/language.h"

void skeleton_write(struct output *out, enum language language, const event_list *events);
