#include "base/escape.h"

size_t utf8_decode(const char *text, u32 *code_point)
{
	static const u32 smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const u8 *bytes = (const u8 *)text;
	*code_point = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	u32 value = bytes[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*code_point = value;
	return length;
}

/* C0 and C1 controls, line separators, bidirectional overrides, and what XML forbids. */
static bool is_control(u32 code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

/* Returns how many bytes of `text` it used. */
static size_t output_one_printable(struct output *output, const char *text)
{
	u32 code;
	size_t length = utf8_decode(text, &code);
	if (length && !is_control(code))
		output_bytes(output, text, length);
	else
		output_char(output, '?');
	return length ? length : 1;
}

size_t output_printable(struct output *output, const char *text)
{
	size_t characters = 0;
	while (text[characters] >= ' ' && text[characters] <= '~')
		characters++;
	output_bytes(output, text, characters);
	for (text += characters; *text; characters++)
		text += output_one_printable(output, text);
	return characters;
}

void output_json_string(struct output *output, const char *text)
{
	output_char(output, '"');
	while (*text) {
		u32 code;
		size_t length = utf8_decode(text, &code);
		if (!length) {
			output_text(output, "\\ufffd");
		} else if (code == '"' || code == '\\') {
			output_char(output, '\\');
			output_char(output, *text);
		} else if (is_control(code) || (code == '<' && strchr("/!sS", text[1]))) {
			output_format(output, "\\u%04x", code);
		} else {
			output_bytes(output, text, length);
		}
		text += length ? length : 1;
	}
	output_char(output, '"');
}

void output_xml(struct output *output, const char *text)
{
	static const char special[] = "<>&\"'";
	static const char *const entities[] = { "&lt;", "&gt;", "&amp;", "&quot;", "&#39;" };
	while (*text) {
		const char *found = strchr(special, *text);
		if (found) {
			output_text(output, entities[found - special]);
			text++;
		} else {
			text += output_one_printable(output, text);
		}
	}
}
