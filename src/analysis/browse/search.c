#include "analysis/browse/search.h"

#include <ctype.h>
#include <regex.h>

#include "base/text.h"

static bool has_capitals(const char *text)
{
	for (; *text; text++)
		if (isupper((unsigned char)*text))
			return true;
	return false;
}

/* Rewrites what people know from JavaScript's expressions and POSIX spells otherwise. */
static void write_posix(struct output *out, const char *text)
{
	bool is_in_set = false;
	for (; *text; text++) {
		if (text_starts_with(text, "\\d") || (is_in_set && text_starts_with(text, "\\w"))) {
			const char *set = *++text == 'd' ? "0-9" : "A-Za-z0-9_";
			output_format(out, is_in_set ? "%s" : "[%s]", set);
		} else if (*text == '\\' && text[1]) {
			/* To glibc these two are the edges of a word. */
			if (!is_in_set && text[1] != '<' && text[1] != '>')
				output_char(out, '\\');
			output_char(out, *++text);
		} else {
			output_char(out, *text);
			if (!is_in_set && text_starts_with(text, "(?:"))
				text += 2;
			else if (*text == '[' || *text == ']')
				is_in_set = *text == '[';
		}
	}
}

/* NULL for what is not searched. */
static const char *name_of(const struct store *store, size_t id, bool hides_kernel)
{
	const struct stored_function *function = &store->functions.items[id];
	if (function->kind == FLAME_THREAD || (hides_kernel && function->kind == FLAME_KERNEL))
		return NULL;
	return store_text(store, function->name);
}

static void match_names(bool *matches, const struct store *store, const char *text,
			bool hides_kernel)
{
	bool minds_case = has_capitals(text), is_plain = false;
	for (size_t i = 0; i < store->functions.count; i++) {
		const char *name = name_of(store, i, hides_kernel);
		matches[i] = name && (minds_case ? strstr(name, text) : strcasestr(name, text));
		is_plain |= matches[i];
	}
	if (is_plain)
		return;
	AUTO_OUTPUT struct output pattern = OUTPUT_IN_MEMORY;
	write_posix(&pattern, text);
	regex_t expression;
	if (regcomp(&expression, output_contents(&pattern),
		    REG_EXTENDED | REG_NOSUB | (minds_case ? 0 : REG_ICASE)) != 0)
		return;
	for (size_t i = 0; i < store->functions.count; i++) {
		const char *name = name_of(store, i, hides_kernel);
		matches[i] = name && regexec(&expression, name, 0, NULL, 0) == 0;
	}
	regfree(&expression);
}

void search_init(struct search *search, const struct store *store, const char *text,
		 bool hides_kernel)
{
	*search = (struct search){ 0 };
	if (!text || !*text)
		return;
	search->functions = NEW_ARRAY(bool, store->functions.count);
	search->stacks = NEW_ARRAY(bool, store->stacks.count);
	match_names(search->functions, store, text, hides_kernel);
	for (size_t i = 1; i < store->stacks.count; i++) {
		const struct stored_stack *stack = &store->stacks.items[i];
		search->stacks[i] = search->stacks[stack->parent] ||
				    search->functions[store->lines.items[stack->line].function];
	}
}

void search_deinit(struct search *search)
{
	free(search->functions);
	free(search->stacks);
}

struct amount search_total(const struct search *search, const struct selection *selection)
{
	struct amount total = { 0 };
	selection_each(at, selection) {
		const struct stored_sample *sample = &selection->series->samples.items[at];
		if (search->stacks[sample->stack])
			amount_add(&total, stored_amount(sample));
	}
	return total;
}
