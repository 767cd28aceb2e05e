/* JSON is written as text: a tree of a million samples in Jansson would take gigabytes. */
#pragma once

#include "base/escape.h"

/* Comes before each item of an array or an object: writes a comma unless it is the first. */
static inline void json_item(struct output *out, size_t index)
{
	if (index)
		output_char(out, ',');
}

/* `before` is JSON; `text` becomes a string. */
static inline void json_text_after(struct output *out, const char *before, const char *text)
{
	output_text(out, before);
	output_json_string(out, text);
}
