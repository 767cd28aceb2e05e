/* The options that name what to measure, shared by every command that measures. */
#pragma once

#include "cmd/command.h"
#include "os/target.h"

/* For a group whose offset is that of a struct target. */
extern const struct option target_options[];
/* --duration, for the same struct; apart because `trace` gives the name another meaning. */
extern const struct option duration_options[];

/* Takes the command to run from the words, and checks that the options fit together. */
MUST_USE struct error *target_finish(struct target *target, const struct invocation *call);
