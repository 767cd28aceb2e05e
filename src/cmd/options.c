#include "cmd/options.h"

#include "base/text.h"
#include "object/debug_folder.h"

#define HELP_COLUMN 30
#define HELP_WIDTH 100

#define EACH_OPTION(group, option, syntax)                                                 \
	for (const struct option_group *group = (syntax)->groups; group && group->options; \
	     group++)                                                                      \
		for (const struct option *option = group->options; option->parse; option++)

struct parser {
	const struct option_syntax *syntax;
	text_vector refused;
	char **next;
	void *settings;
	bool *wants_help;
};

struct match {
	const struct option_group *group;
	const struct option *option;
	bool negated;
};

static char letter_in(const struct option_group *group, const struct option *option)
{
	bool taken = group->without_letters && strchr(group->without_letters, option->letter);
	return taken ? '\0' : option->letter;
}

static bool is_refused(const struct parser *parser, const char *flag)
{
	vector_each(refused, &parser->refused)
		if (text_equal(*refused, flag))
			return true;
	return false;
}

static struct error *refuse(const struct parser *parser, const char *flag)
{
	AUTO_FREE char *positive =
		text_starts_with(flag, "--no-") ? text_format("--%s", flag + 5) : text_copy(flag);
	if (is_refused(parser, flag) || is_refused(parser, positive))
		return error_usage("perf's %s is not supported", flag);
	struct error *error = error_usage("unknown option %s", flag);
	struct suggestion suggestion = { .typed = positive + strspn(positive, "-") };
	EACH_OPTION(group, option, parser->syntax)
		if (option->name && suggestion.typed[0] && suggestion.typed[1])
			suggestion_offer(&suggestion, option->name);
	if (!suggestion.best)
		return error;
	return error_hint(error, "did you mean --%s%s?", text_equal(flag, positive) ? "" : "no-",
			  suggestion.best);
}

static struct error *apply(struct parser *parser, struct match match, const char *flag,
			   const char *attached)
{
	const struct option *option = match.option;
	const char *value = attached;
	if (!option->value_name || match.negated) {
		if (value)
			return error_usage("%s takes no value", flag);
	} else if (!value && option->value == VALUE_REQUIRED) {
		if (!*parser->next)
			return error_usage("%s needs a value: %s %s", flag, flag,
					   option->value_name);
		value = *parser->next++;
	} else if (!value && option->value == VALUE_IF_NEXT && *parser->next &&
		   **parser->next != '-') {
		value = *parser->next++;
	}
	void *field = (char *)parser->settings + match.group->offset + option->offset;
	struct error *error = option->parse(field, value, match.negated);
	return error && error->is_usage ? error_context(error, "%s", flag) : error;
}

/* Only flags, and options whose value may be left out, can be undone. */
static bool can_negate(const struct option *option)
{
	return !option->value_name || option->value != VALUE_REQUIRED;
}

static char *spelling(const struct option *option, bool negated)
{
	if (!negated)
		return text_format("--%s", option->name);
	return text_starts_with(option->name, "no-") ? text_format("--%s", option->name + 3) :
						       text_format("--no-%s", option->name);
}

static bool same_meaning(struct match a, struct match b)
{
	return a.negated == b.negated && a.option->parse == b.option->parse &&
	       a.group->offset + a.option->offset == b.group->offset + b.option->offset;
}

static struct error *find_long(const struct parser *parser, const char *flag, struct match *found)
{
	AUTO_OUTPUT struct output candidates = OUTPUT_IN_MEMORY;
	bool ambiguous = false;
	EACH_OPTION(group, option, parser->syntax) {
		for (int negated = 0; option->name && negated <= can_negate(option); negated++) {
			AUTO_FREE char *full = spelling(option, negated);
			struct match match = { group, option, negated };
			if (!text_starts_with(full, flag))
				continue;
			ambiguous |= found->option && !same_meaning(*found, match);
			*found = match;
			if (text_equal(full, flag))
				return NULL;
			output_format(&candidates, " %s", full);
		}
	}
	if (!found->option || is_refused(parser, flag))
		return refuse(parser, flag);
	if (ambiguous)
		return error_usage("%s could be any of:%s", flag, output_contents(&candidates));
	return NULL;
}

static struct error *parse_long(struct parser *parser, const char *word)
{
	const char *equals = strchrnul(word, '=');
	AUTO_FREE char *flag = text_copy_sized(word, equals - word);
	if (text_equal(flag, "--help")) {
		*parser->wants_help = true;
		return NULL;
	}
	struct match match = { 0 };
	TRY(find_long(parser, flag, &match));
	return match.option ? apply(parser, match, flag, *equals ? equals + 1 : NULL) : NULL;
}

static struct match find_letter(const struct option_syntax *syntax, char letter)
{
	EACH_OPTION(group, option, syntax)
		if (letter_in(group, option) == letter)
			return (struct match){ group, option, false };
	return (struct match){ 0 };
}

static struct error *parse_letters(struct parser *parser, const char *word)
{
	EACH_OPTION(group, option, parser->syntax)
		if (option->name && strlen(word) > 4 && text_equal(option->name, word + 1))
			return error_hint(error_usage("%s needs two dashes", word),
					  "did you mean -%s?", word);
	for (const char *at = word + 1; *at; at++) {
		const char flag[] = { '-', *at, '\0' };
		struct match match = find_letter(parser->syntax, *at);
		if (!match.option && *at == 'h')
			*parser->wants_help = true;
		else if (!match.option)
			return refuse(parser, flag);
		else if (match.option->value_name)
			return apply(parser, match, flag, at[1] ? at + 1 : NULL);
		else
			TRY(apply(parser, match, flag, NULL));
	}
	return NULL;
}

/* Web pages turn "--" into an en dash or an em dash. Returns what follows one, or NULL. */
static const char *after_typeset_dash(const char *word)
{
	bool is_dash = text_starts_with(word, "\u2013") || text_starts_with(word, "\u2014");
	return is_dash ? word + strlen("\u2013") : NULL;
}

static struct error *typeset_dash_error(char **argv, const char *word)
{
	AUTO_OUTPUT struct output line = OUTPUT_IN_MEMORY;
	for (; *argv; argv++) {
		const char *rest = after_typeset_dash(*argv);
		const char *dashes = !rest ? "" : strlen(rest) == 1 ? "-" : "--";
		output_format(&line, " %s%s", dashes, rest ? rest : *argv);
	}
	return error_hint(error_usage("'%s' has a typeset dash where hyphens belong", word),
			  "the right line is: sear%s", output_contents(&line));
}

static struct error *parse_words(struct parser *parser, char **argv, text_vector *words)
{
	bool options_ended = false;
	while (*parser->next && !*parser->wants_help) {
		char *word = *parser->next++;
		if (!options_ended && after_typeset_dash(word))
			return typeset_dash_error(argv, word);
		if (options_ended || word[0] != '-' || !word[1]) {
			vector_push(words, word);
			options_ended |= parser->syntax->stops_at_word;
		} else if (text_equal(word, "--")) {
			options_ended = true;
		} else {
			TRY(word[1] == '-' ? parse_long(parser, word) :
					     parse_letters(parser, word));
		}
	}
	return NULL;
}

struct error *options_parse(const struct option_syntax *syntax, char **argv, void *settings,
			    text_vector *words, bool *wants_help)
{
	struct parser parser = { syntax, { 0 }, argv + 1, settings, wants_help };
	text_split(syntax->refused ? syntax->refused : "", ' ', &parser.refused);
	struct error *error = parse_words(&parser, argv, words);
	text_vector_deinit(&parser.refused);
	return error;
}

void options_release(const struct option_syntax *syntax, void *settings)
{
	EACH_OPTION(group, option, syntax) {
		void *field = (char *)settings + group->offset + option->offset;
		if (option->parse == option_texts || option->parse == option_words)
			text_vector_deinit(field);
		if (option->parse == option_numbers)
			vector_deinit((int_vector *)field);
		if (option->parse == option_debug_files)
			debug_files_deinit(field);
	}
}

static void write_wrapped(struct output *output, const char *text)
{
	const size_t width = HELP_WIDTH - HELP_COLUMN;
	while (strlen(text) > width) {
		const char *space = memrchr(text, ' ', width + 1);
		if (!space)
			break;
		output_format(output, "%.*s\n%*s", (int)(space - text), text, HELP_COLUMN, "");
		text = space + 1;
	}
	output_format(output, "%s\n", text);
}

static void write_option(struct output *output, char letter, const struct option *option)
{
	AUTO_OUTPUT struct output head = OUTPUT_IN_MEMORY;
	if (letter)
		output_format(&head, "  -%c%s", letter, option->name ? ", " : "");
	else
		output_text(&head, "      ");
	if (option->name)
		output_format(&head, "--%s", option->name);
	static const char *const before[] = { " ", "[=", " [" };
	if (option->value_name)
		output_format(&head, "%s%s%s", before[option->value], option->value_name,
			      option->value == VALUE_REQUIRED ? "" : "]");
	if (head.size + 2 > HELP_COLUMN)
		output_format(output, "%s\n%*s", output_contents(&head), HELP_COLUMN, "");
	else
		output_format(output, "%-*s", HELP_COLUMN, output_contents(&head));
	write_wrapped(output, option->help);
}

/* A command can give a shared option's name another meaning, in an earlier group. */
static bool is_shadowed(const struct option_syntax *syntax, const struct option *later)
{
	EACH_OPTION(group, option, syntax)
		if (option->name && later->name && text_equal(option->name, later->name))
			return option != later;
	return false;
}

void options_list_shown(const struct option_syntax *syntax, shown_option_list *shown)
{
	const char *title = NULL;
	EACH_OPTION(group, option, syntax) {
		if (option == group->options && group->title)
			title = group->title;
		char letter = letter_in(group, option);
		if (!option->help || (!letter && is_shadowed(syntax, option)))
			continue;
		vector_push(shown, ((struct shown_option){ title, letter, option }));
		title = NULL;
	}
}

void options_write_help(const struct option_syntax *syntax, struct output *output)
{
	AUTO_VECTOR shown_option_list options = { 0 };
	options_list_shown(syntax, &options);
	vector_each(shown, &options) {
		if (shown->title)
			output_format(output, "\n%s:\n", shown->title);
		write_option(output, shown->letter, shown->option);
	}
}
