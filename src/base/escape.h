/* Names from a profile are a stranger's bytes. These keep them plain text wherever they go. */
#pragma once

#include "base/output.h"

/* The length of the valid UTF-8 sequence at `text`, or 0. */
size_t utf8_decode(const char *text, u32 *code_point);

/* Control characters and invalid UTF-8 become '?'. Returns the number of characters written. */
size_t output_printable(struct output *output, const char *text);
/* With its quotes. Safe inside an HTML script element too. */
void output_json_string(struct output *output, const char *text);
/* For XML and HTML text and attribute values. */
void output_xml(struct output *output, const char *text);
