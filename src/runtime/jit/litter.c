#include "runtime/jit/litter.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/text.h"
#include "os/proc.h"

#define ARGUMENTS_SEEN (8 * KIB)

struct leavings {
	struct jit_process *process; /* with a reference */
	char *folder; /* a Node's working folder, or NULL */
	int inner_pid;
};

void litter_init(struct litter *litter, const struct asked_maps *asked)
{
	*litter = (struct litter){ *asked };
	if (asked->command_pid)
		pointer_map_insert(&litter->descendants, (u32)asked->command_pid, NULL);
}

void litter_note_fork(struct litter *litter, int parent, int child)
{
	if (pointer_map_find(&litter->descendants, (u32)parent))
		pointer_map_insert(&litter->descendants, (u32)child, NULL);
}

/* Then a script has asked for these files too, and they are the user's. */
static bool has_own_flags(int pid)
{
	AUTO_FREE char *path = text_format("/proc/%d/cmdline", pid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char words[ARGUMENTS_SEEN];
	ssize_t size = fd < 0 ? 0 : file_read_all(fd, words, sizeof words - 1);
	words[MAX(size, 0)] = '\0';
	for (const char *word = words, *before = ""; word < words + size;
	     before = word, word += strlen(word) + 1)
		if (text_starts_with(word, "--perf-") || text_equal(word, "--prof") ||
		    text_starts_with(word, "-Xperf") ||
		    (text_equal(before, "-X") && text_starts_with(word, "perf")))
			return true;
	return false;
}

static void destroy_leavings(struct leavings *leavings)
{
	if (!leavings)
		return;
	jit_process_release(leavings->process);
	free(leavings->folder);
	free(leavings);
}

void litter_note(struct litter *litter, struct jit_process *process)
{
	bool is_node = process->language == LANGUAGE_NODE && litter->asked.of_node;
	bool is_python = process->language == LANGUAGE_PYTHON && litter->asked.of_python;
	void **slot = pointer_map_find(&litter->descendants, (u32)process->pid);
	if (!slot || !(is_node || is_python))
		return;
	destroy_leavings(*slot);
	*slot = NULL;
	if (has_own_flags(process->pid))
		return;
	AUTO_FREE char *link = text_format("/proc/%d/cwd", process->pid);
	struct leavings *leavings = NEW(struct leavings);
	int inner_pid = proc_inner_pid(process->pid);
	*leavings = (struct leavings){ jit_process_retain(process),
				       is_node ? realpath(link, NULL) : NULL,
				       inner_pid < 0 ? process->pid : inner_pid };
	*slot = leavings;
}

/* Node 12 and 24 also begin a log of V8's when they write a map. */
static void remove_logs(const char *folder, int pid)
{
	AUTO_FREE char *glob = text_format("isolate-0x*-%d-v8.log", pid);
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	folder_list(folder, glob, &names);
	vector_each(name, &names) {
		AUTO_FREE char *path = text_format("%s/%s", folder, *name);
		unlink(path);
	}
}

static void clear(const struct litter *litter, struct leavings *leavings)
{
	if (!leavings)
		return;
	jit_process_secure_map(leavings->process, !litter->asked.are_kept);
	if (leavings->process->language == LANGUAGE_NODE) {
		if (leavings->folder)
			remove_logs(leavings->folder, leavings->inner_pid);
		/* It may have changed its folder, or ended, before sear looked. */
		remove_logs(".", leavings->inner_pid);
	}
	destroy_leavings(leavings);
}

void litter_clear(struct litter *litter, int pid)
{
	void **slot = pointer_map_find(&litter->descendants, (u32)pid);
	if (slot)
		clear(litter, *slot);
	pointer_map_remove(&litter->descendants, (u32)pid);
}

void litter_deinit(struct litter *litter)
{
	hash_map_each(entry, &litter->descendants)
		clear(litter, entry->value);
	pointer_map_deinit(&litter->descendants);
}
