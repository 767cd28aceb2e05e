/*
 * Options are declared as tables, which also give the help. They are parsed as perf parses them:
 * short ones bundle (-ag, -F99), long ones may be cut short (--no-child), and a flag or a value
 * can be undone with --no-NAME. Each option fills a field of the command's settings struct.
 */
#pragma once

#include "base/error.h"
#include "base/output.h"
#include "base/vector.h"

/* Turns an option's text into its field. `text` is NULL for an option with no value. */
typedef struct error *option_parser(void *field, const char *text, bool negated);

option_parser option_flag; /* bool */
option_parser option_counter; /* int: how often it was given */
option_parser option_text; /* const char * */
option_parser option_texts; /* text_vector: one for each time it was given */
option_parser option_words; /* text_vector: split at commas */
option_parser option_debug_files; /* debug_file_list: from a folder each time it was given */
option_parser option_unsigned; /* u64 */
option_parser option_real; /* double, not negative */
option_parser option_numbers; /* int_vector: "0,2-4" */
option_parser option_size; /* u64 bytes: "64K" */
option_parser option_seconds; /* u64 nanoseconds: "1.5", "200ms" */
option_parser option_milliseconds; /* u64 nanoseconds: "200", "2s" */

enum option_value {
	VALUE_REQUIRED, /* when `value_name` is set */
	VALUE_ATTACHED, /* optional, and only as --name=VALUE or -xVALUE */
	VALUE_IF_NEXT, /* optional: also the next word, unless that begins with '-' */
};

/* A table ends with a zeroed row. A name such as "no-inherit" is undone by --inherit. */
struct option {
	char letter; /* or 0 */
	const char *name; /* or NULL */
	const char *value_name; /* NULL: it takes no value */
	option_parser *parse;
	size_t offset; /* of its field */
	const char *help; /* NULL hides it, for another spelling of the option above */
	enum option_value value;
};

/* A table, and where its fields are in the command's settings. A list ends with a zeroed row. */
struct option_group {
	const char *title;
	const struct option *options;
	size_t offset;
	/* Letters that mean something else in this command; the long names still work. */
	const char *without_letters;
};

struct option_syntax {
	const struct option_group *groups;
	/* perf's flags that sear lacks, refused by name: "-z --compression-level --aio". */
	const char *refused;
	bool stops_at_word; /* the first word that is not an option begins a command to run */
};

/* The words that are not options are appended to `words`, as pointers into argv. */
MUST_USE struct error *options_parse(const struct option_syntax *syntax, char **argv,
				     void *settings, text_vector *words, bool *wants_help);
/* Frees the vectors that the parsers above filled. */
void options_release(const struct option_syntax *syntax, void *settings);

struct shown_option {
	const char *title; /* of the group that it begins, or NULL */
	char letter; /* in this command, or 0 */
	const struct option *option;
};

typedef VECTOR(struct shown_option) shown_option_list;

/* The options that the help lists, in its order. */
void options_list_shown(const struct option_syntax *syntax, shown_option_list *shown);
void options_write_help(const struct option_syntax *syntax, struct output *output);
