#pragma once

#include "base/error.h"

static inline struct error *error_left_out(const char *what)
{
	return error_hint(error_new("%s was left out of this build", what),
			  "a full build of sear has it, and reads this one's recordings");
}
