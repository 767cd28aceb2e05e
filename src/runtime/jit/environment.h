/* The settings that make a Node or a Python that sear starts write its perf map. */
#pragma once

#include "event/source.h"

/* Appends "NAME=VALUE" texts for the command's environment. What the user has set stays. */
struct asked_maps jit_environment(char *const *command, text_vector *settings);
