/* Who is responsible for a sample that was taken deep inside a lock or an allocator. */
#pragma once

#include "profile/profile.h"

/* Whether the name matches one of the globs, which end with NULL. */
bool name_matches_any(const char *name, const char *const *globs);
/* "function+0x1c", as a string of the profile; without the offset if that is not known. */
u32 frame_site(struct profile *profile, u32 frame);
/* The site of the innermost frame whose function matches no glob, or else of the outermost. */
u32 stack_site_outside(struct profile *profile, u32 stack, const char *const *globs);
