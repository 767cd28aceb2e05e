#include "analysis/syscall_choice.h"

#include <fnmatch.h>

#include "base/text.h"

/* `globs` has a '|' between each two. */
static bool matches_one_of(const char *globs, const char *name)
{
	do {
		size_t length = strcspn(globs, "|");
		AUTO_FREE char *glob = text_copy_sized(globs, length);
		if (fnmatch(glob, name, 0) == 0)
			return true;
		globs += length;
	} while (*globs++);
	return false;
}

static bool takes(const struct syscall *call, enum argument_kind kind)
{
	for (size_t i = 0; i < call->argument_count; i++)
		if (call->arguments[i].kind == kind)
			return true;
	return false;
}

static bool is_in_class(const char *name, const struct syscall *call)
{
	static const struct {
		const char *name, *calls;
	} classes[] = {
		{ "network|net", "socket*|accept*|bind|connect|listen|shutdown|[gs]etsockopt|"
				 "getsockname|getpeername|send*|recv*" },
		{ "process", "clone*|fork|vfork|execve*|exit*|wait*|*kill|rt_*sigqueueinfo|"
			     "pidfd_send_signal" },
		{ "memory",
		  "brk|mmap*|munmap|mremap|*mprotect|madvise|msync|mincore|mlock*|munlock*|"
		  "mbind|*_mempolicy|*_pages|shmat|shmdt" },
		{ "signal", "*sig*|*kill|pause" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if (matches_one_of(classes[i].name, name))
			return matches_one_of(classes[i].calls, call->name);
	if (text_equal(name, "file"))
		return takes(call, ARGUMENT_TEXT) &&
		       !matches_one_of("*_key|*_module|mq_*|memfd_*|f[!a]*xattr", call->name);
	return text_equal(name, "desc") &&
	       (takes(call, ARGUMENT_FD) || takes(call, ARGUMENT_FOLDER) ||
		matches_one_of("open|creat|pipe*|*poll*|*select*|*fd*|close_range", call->name));
}

static bool matches(const char *glob, const struct syscall *call)
{
	return *glob == '%' ? is_in_class(glob + 1, call) : fnmatch(glob, call->name, 0) == 0;
}

static bool names_a_call(const char *glob)
{
	for (size_t i = 0; syscall_at(i); i++)
		if (matches(glob, syscall_at(i)))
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
	if (text_starts_with(list, "trace=")) /* as strace spells it */
		list += strlen("trace=");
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
		if (call && matches(*glob, call))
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
