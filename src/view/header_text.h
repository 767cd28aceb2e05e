/* What --header prints: the recording's facts and events, as comment lines. */
#pragma once

#include "base/output.h"
#include "profile/profile.h"

/* `is_read`: every sample has been delivered, so their span of time is known. */
void header_write(struct output *out, const struct profile *profile, bool is_read);
