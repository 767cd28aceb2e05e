/* Writes JSON into an output that is in memory, and puts the commas in by itself. */
#pragma once

#include "base/escape.h"

/* Puts a comma unless this is the first member or item. */
static inline void json_separate(struct output *out)
{
	if (!strchr("[{", out->data[out->size - 1]))
		output_char(out, ',');
}

static inline void json_key(struct output *out, const char *key)
{
	json_separate(out);
	output_char(out, '"');
	output_text(out, key);
	output_text(out, "\":");
}

static inline void json_open(struct output *out, const char *key, char bracket)
{
	json_key(out, key);
	output_char(out, bracket);
}

static inline void json_open_item(struct output *out)
{
	json_separate(out);
	output_char(out, '{');
}

static inline void json_number(struct output *out, const char *key, u64 value)
{
	json_key(out, key);
	output_decimal(out, value, 0);
}

static inline void json_flag(struct output *out, const char *key, bool value)
{
	json_key(out, key);
	output_text(out, value ? "true" : "false");
}

static inline void json_text(struct output *out, const char *key, const char *text)
{
	json_key(out, key);
	output_json_string(out, text);
}
