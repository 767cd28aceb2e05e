#include "analysis/callers.h"

#include <fnmatch.h>

bool name_matches_any(const char *name, const char *const *globs)
{
	for (; *globs; globs++)
		if (fnmatch(*globs, name, 0) == 0)
			return true;
	return false;
}

u32 frame_site(struct profile *profile, u32 frame)
{
	const struct frame *row = &profile->frames.items[frame];
	const struct function *function =
		&profile->functions.items[row->location_count ? frame_function(profile, row) : 0];
	if (function->is_named && row->symbol_offset >= BLANK_SYMBOL_OFFSET)
		return function->name;
	AUTO_FREE char *site = function->is_named ?
				       text_format("%s+0x%x", profile_text(profile, function->name),
						   row->symbol_offset) :
				       text_format("0x%" PRIx64, row->offset);
	return string_pool_add(&profile->strings, site);
}

u32 stack_site_outside(struct profile *profile, u32 stack, const char *const *globs)
{
	for (u32 parent; (parent = profile->stacks.items[stack].parent); stack = parent) {
		u32 function = frame_function(profile, stack_frame(profile, stack));
		if (!name_matches_any(function_name(profile, function), globs) ||
		    stack_frame(profile, parent)->kind == CODE_TRUNCATED)
			break;
	}
	return frame_site(profile, profile->stacks.items[stack].frame);
}
