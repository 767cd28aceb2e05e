#include "analysis/syscall_choice.h"

#include <fnmatch.h>

#include "base/text.h"

static bool names_a_call(const char *glob)
{
	for (size_t i = 0; syscall_at(i); i++)
		if (fnmatch(glob, syscall_at(i)->name, 0) == 0)
			return true;
	return false;
}

/* An event's terms and groups have commas of their own. */
static size_t item_length(const char *list)
{
	bool in_terms = false;
	int depth = 0;
	size_t length = 0;
	for (; list[length] && (list[length] != ',' || in_terms || depth); length++) {
		in_terms ^= list[length] == '/';
		depth += (list[length] == '{') - (list[length] == '}');
	}
	return length;
}

void syscall_choice_add(struct syscall_choice *choice, const char *list, text_vector *others)
{
	text_vector *globs = &choice->wanted;
	do {
		if (*list == '!') {
			globs = &choice->unwanted;
			list++;
		}
		size_t length = item_length(list);
		char *item = text_copy_sized(list, length);
		text_vector *into = names_a_call(item) ? globs : others;
		vector_push(into, item);
		list += length;
	} while (*list++);
}

void syscall_choice_deinit(struct syscall_choice *choice)
{
	text_vector_deinit(&choice->wanted);
	text_vector_deinit(&choice->unwanted);
}

static bool any_matches(const text_vector *globs, const struct syscall *call)
{
	vector_each(glob, globs)
		if (call && fnmatch(*glob, call->name, 0) == 0)
			return true;
	return false;
}

bool syscall_choice_has(const struct syscall_choice *choice, const struct syscall *call)
{
	return (!choice->wanted.count || any_matches(&choice->wanted, call)) &&
	       !any_matches(&choice->unwanted, call);
}

const char *syscall_nearest(const char *typed)
{
	struct suggestion suggestion = { .typed = typed };
	for (size_t i = 0; syscall_at(i); i++)
		suggestion_offer(&suggestion, syscall_at(i)->name);
	return suggestion.best;
}
