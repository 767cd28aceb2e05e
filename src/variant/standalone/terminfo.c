/* ncurses asks for a compiled-in description once it has found none in the system's files. */
#define NCURSES_INTERNALS 1
#include <curses.h>
#include <term.h>

#include "base/text.h"
#include "variant/replace.h"
#include "variant/standalone/tables.h"

const TERMTYPE2 *_nc_fallback2(const char *name); /* NOLINT: the name is ncurses's */

static const struct terminal_description *find(const char *name)
{
	for (const struct terminal_description *known = terminal_descriptions; known->name; known++)
		if (text_equal(known->name, name))
			return known;
	return NULL;
}

/* "xterm-kitty" is an xterm, and "screen.xterm-256color" a screen with 256 colours. */
static const struct terminal_description *find_family(const char *name)
{
	static const char *const like_xterm[] = { "alacritty", "contour", "foot",    "ghostty",
						  "gnome",     "kitty",	  "konsole", "mintty",
						  "putty",     "st",	  "vte",     "wezterm" };
	AUTO_FREE char *family = text_copy_sized(name, strcspn(name, "-.+"));
	for (size_t i = 0; i < ARRAY_SIZE(like_xterm); i++)
		if (text_equal(family, like_xterm[i]))
			return find("xterm-256color");
	AUTO_FREE char *colourful = text_format("%s-256color", family);
	return strstr(name, "256color") && find(colourful) ? find(colourful) : find(family);
}

REPLACE(_nc_fallback2);
const TERMTYPE2 *replacement__nc_fallback2(const char *name)
{
	static const struct terminal_description *parsed_from;
	static TERMTYPE2 parsed;
	const struct terminal_description *found = find(name) ? find(name) : find_family(name);
	if (!found || found == parsed_from)
		return found ? &parsed : NULL;
	AUTO_FREE char *compiled = duplicate(found->compiled, found->size);
	parsed_from = _nc_read_termtype(&parsed, compiled, found->size) == 1 ? found : NULL;
	return parsed_from ? &parsed : NULL;
}
