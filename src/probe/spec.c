#include "probe/spec.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/text.h"
#include "os/dynamic_probes.h"

#define LAST_LINE 100000000

void probe_spec_deinit(struct probe_spec *spec)
{
	char *texts[] = { spec->group, spec->name,    spec->function,
			  spec->file,  spec->pattern, spec->provider };
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		free(texts[i]);
	text_vector_deinit(&spec->arguments);
}

char *probe_name_from(const char *text, size_t length, const char *suffix)
{
	const char *lead = length && !isdigit((u8)*text) ? "" : "_";
	length = MIN(length, PROBE_NAME_LIMIT - strlen(lead) - strlen(suffix));
	char *name = text_format("%s%.*s%s", lead, (int)length, text, suffix);
	for (char *at = name; *at; at++)
		if (!isalnum((u8)*at))
			*at = '_';
	return name;
}

static struct error *take_name(const char *text, size_t length, char **name)
{
	*name = probe_name_from(text, length, "");
	if (strlen(*name) == length && strncmp(*name, text, length) == 0)
		return NULL;
	return error_usage("'%.*s' cannot name a probe: use up to %d letters, digits and '_'",
			   (int)length, text, PROBE_NAME_LIMIT);
}

static struct error *read_event_name(const char **at, struct probe_spec *spec)
{
	const char *end = *at + strcspn(*at, "=;@+%");
	if (*end != '=')
		return NULL;
	const char *colon = memchr(*at, ':', end - *at);
	if (colon)
		TRY(take_name(*at, colon - *at, &spec->group));
	const char *name = colon ? colon + 1 : *at;
	*at = end + 1;
	return take_name(name, end - name, &spec->name);
}

/* Up to the next mark. "::" is none, and a backslash or quotes keep one in the name. */
static char *read_word(const char **at, const char *marks)
{
	char *word = text_copy(*at);
	size_t length = 0;
	for (bool is_quoted = false; **at; ++*at) {
		if (**at == '"') {
			is_quoted = !is_quoted;
			continue;
		}
		if (text_starts_with(*at, "::"))
			word[length++] = *(*at)++;
		else if (**at == '\\' && (*at)[1])
			++*at;
		else if (!is_quoted && strchr(marks, **at))
			break;
		word[length++] = **at;
	}
	word[length] = '\0';
	return word;
}

static struct error *read_number(const char **at, const char *what, u64 *number)
{
	AUTO_FREE char *word = read_word(at, "@+-%:;");
	if (!parse_unsigned(word, number) || *number > LAST_LINE)
		return error_usage("'%s' is not %s", word, what);
	return NULL;
}

/* A name with a dot is a file if a line follows; "copy.isra.0" alone is a function. */
static void read_subject(const char **at, struct probe_spec *spec, bool line_is_implied)
{
	const char *start = *at;
	char *word = read_word(at, "@%:;");
	if (strpbrk(word, "./") && (**at == ':' || **at == ';' || (line_is_implied && !**at))) {
		spec->file = word;
		return;
	}
	free(word);
	*at = start;
	spec->function = read_word(at, "@+%:;");
}

static struct error *read_qualifier(const char **at, struct probe_spec *spec)
{
	char mark = *(*at)++;
	if (mark == '@' && !spec->file) {
		spec->file = read_word(at, "+%:;");
		return NULL;
	}
	if (spec->has_line || spec->pattern || spec->offset || spec->is_return || mark == '@')
		return error_usage("a probe has one of +OFFSET, %%return, :LINE and ;PATTERN");
	if (mark == '+')
		return read_number(at, "an offset", &spec->offset);
	if (mark == ';') {
		spec->pattern = text_copy(*at);
		*at += strlen(*at);
		return NULL;
	}
	if (mark == ':') {
		spec->has_line = true;
		return read_number(at, "a line number", &spec->line);
	}
	AUTO_FREE char *word = read_word(at, "@+%:;");
	spec->is_return = mark == '%' && text_equal(word, "return");
	return spec->is_return ? NULL : error_usage("unexpected '%c%s'", mark, word);
}

static struct error *read_point(const char *at, struct probe_spec *spec)
{
	TRY(read_event_name(&at, spec));
	const char *marker = at + (*at == '%');
	const char *colon = strchr(marker, ':');
	if (text_starts_with(marker, "sdt_") && colon && !isdigit((u8)colon[1]) &&
	    colon[1] != ':') {
		spec->provider = text_copy_sized(marker + 4, colon - marker - 4);
		spec->function = text_copy(colon + 1);
		return NULL;
	}
	if (*at == '%') {
		spec->provider = colon ? text_copy_sized(marker, colon - marker) : text_copy("*");
		spec->function = text_copy(colon ? colon + 1 : marker);
		return NULL;
	}
	read_subject(&at, spec, false);
	if (spec->function && !*spec->function)
		return error_usage("expected a function, or a file and a line");
	while (*at)
		TRY(read_qualifier(&at, spec));
	return NULL;
}

struct error *probe_spec_parse(const char *text, struct probe_spec *spec)
{
	CLEANUP(text_vector_deinit) text_vector words = { 0 };
	AUTO_FREE char *plain = text_copy(text);
	for (char *at = plain; *at; at++)
		if (isspace((u8)*at))
			*at = ' ';
	text_split(plain, ' ', &words);
	if (!words.count)
		return error_usage("the probe's definition is empty");
	for (size_t i = 1; i < words.count; i++)
		vector_push(&spec->arguments, text_copy(words.items[i]));
	return error_context(read_point(words.items[0], spec), "%s", words.items[0]);
}

static struct error *read_range(const char *at, struct probe_spec *spec, u64 *last_line)
{
	*last_line = LAST_LINE;
	read_subject(&at, spec, true);
	if (*at == '@')
		TRY(read_qualifier(&at, spec));
	if (*at == ':')
		TRY(read_qualifier(&at, spec));
	char mark = *at;
	if (spec->has_line && (mark == '+' || mark == '-')) {
		at++;
		TRY(read_number(&at, "a number of lines", last_line));
		if (*last_line < (mark == '+' ? 1 : spec->line))
			return error_usage("the range of lines is empty");
		*last_line += mark == '+' ? spec->line - 1 : 0;
	}
	return *at ? error_usage("unexpected '%s'", at) : NULL;
}

struct error *probe_spec_parse_range(const char *text, struct probe_spec *spec, u64 *last_line)
{
	return error_context(read_range(text, spec, last_line), "%s", text);
}

bool probe_filter_matches(const char *filter, const char *name)
{
	for (bool holds = true;; filter++) {
		bool is_negated = false;
		for (; *filter == '!' || *filter == ' '; filter++)
			is_negated ^= *filter == '!';
		AUTO_FREE char *glob = text_copy_sized(filter, strcspn(filter, "&| "));
		holds &= (fnmatch(glob, name, 0) == 0) != is_negated;
		filter += strcspn(filter, "&|");
		if (*filter == '&')
			continue;
		if (holds || !*filter)
			return holds;
		holds = true;
	}
}
