/* The commands that Meson's `commands` option does not keep. */
#include "base/text.h"
#include "cmd/command.h"
#include "variant/left_out.h"
#include "variant/replace.h"

/* From tools/choose_parts.py; ends with NULL. */
extern const char *const commands_left_out[];

REPLACE(command_unknown);
struct error *replacement_command_unknown(const char *group, const char *typed)
{
	AUTO_FREE char *whole = group ? text_format("%s %s", group, typed) : text_copy(typed);
	for (const char *const *name = commands_left_out; *name; name++)
		if (text_equal(*name, whole)) {
			AUTO_FREE char *what = text_format("'sear %s'", whole);
			return error_left_out(what);
		}
	return original_command_unknown(group, typed);
}
