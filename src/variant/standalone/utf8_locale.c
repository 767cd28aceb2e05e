/*
 * Without its locale files glibc knows only ASCII. These are the functions through which ncurses
 * handles text, for UTF-8. ncurses hands them whole characters or tries again with more bytes, so
 * they keep no state.
 */
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#include "base/escape.h"
#include "variant/replace.h"
#include "variant/standalone/tables.h"

#define LONGEST_SEQUENCE 4
#define INVALID ((size_t)-1)
#define INCOMPLETE ((size_t)-2)

static bool is_utf8;

static const char *locale_of_environment(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *name = getenv(variables[i]);
		if (name && *name)
			return name;
	}
	return "C";
}

REPLACE(setlocale);
char *replacement_setlocale(int category, const char *name)
{
	if (category != LC_CTYPE)
		return "C";
	if (name) {
		name = *name ? name : locale_of_environment();
		is_utf8 = strcasestr(name, "UTF-8") || strcasestr(name, "UTF8");
	}
	return is_utf8 ? "C.UTF-8" : "C";
}

REPLACE(nl_langinfo);
char *replacement_nl_langinfo(nl_item item)
{
	return item == CODESET && is_utf8 ? "UTF-8" : original_nl_langinfo(item);
}

REPLACE(wcwidth);
int replacement_wcwidth(wchar_t code)
{
	size_t low = 0, high = width_run_count;
	while (high - low > 1) {
		size_t middle = (low + high) / 2;
		*(width_runs[middle].first <= (u32)code ? &low : &high) = middle;
	}
	return width_runs[low].width;
}

REPLACE(iswprint);
int replacement_iswprint(wint_t code)
{
	return code && replacement_wcwidth((wchar_t)code) >= 0;
}

REPLACE(wcrtomb);
size_t replacement_wcrtomb(char *text, wchar_t character, mbstate_t *state)
{
	u32 code = character;
	if (!is_utf8 || !text || code < 0x80)
		return original_wcrtomb(text, character, state);
	if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
		errno = EILSEQ;
		return INVALID;
	}
	size_t length = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
	for (size_t i = length - 1; i > 0; i--, code >>= 6)
		text[i] = (char)(0x80 | (code & 0x3f));
	text[0] = (char)(0xff00 >> length | code);
	return length;
}

REPLACE(mbrtowc);
size_t replacement_mbrtowc(wchar_t *character, const char *text, size_t size, mbstate_t *state)
{
	if (!is_utf8 || !text || !size || (u8)*text < 0x80)
		return original_mbrtowc(character, text, size, state);
	char sequence[LONGEST_SEQUENCE + 1] = { 0 };
	memcpy(sequence, text, strnlen(text, MIN(size, (size_t)LONGEST_SEQUENCE)));
	u32 code;
	size_t length = utf8_decode(sequence, &code);
	if (length) {
		if (character)
			*character = (wchar_t)code;
		return length;
	}
	u8 lead = *text;
	if (lead >= 0xc2 && lead <= 0xf4 && size < (lead < 0xe0 ? 2U : lead < 0xf0 ? 3U : 4U))
		return INCOMPLETE;
	errno = EILSEQ;
	return INVALID;
}

REPLACE(mbtowc);
int replacement_mbtowc(wchar_t *character, const char *text, size_t size)
{
	size_t length = text ? replacement_mbrtowc(character, text, size, &(mbstate_t){ 0 }) : 0;
	return length > LONGEST_SEQUENCE ? -1 : (int)length;
}

REPLACE(mblen);
int replacement_mblen(const char *text, size_t size)
{
	return replacement_mbtowc(NULL, text, size);
}
