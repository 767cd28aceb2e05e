#include "runtime/jit/environment.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/jit/language.h"

#define MAP_FLAG "--perf-basic-prof-only-functions"
#define FRAMES_FLAG "--interpreted-frames-native-stack"
/* Older ones may refuse to start with these flags in NODE_OPTIONS. */
#define OLDEST_NODE_MAJOR 12
#define OLDEST_NODE_MINOR 22
#define OLDEST_LIBNODE 72
#define LAUNCHER_HEAD (16 * KIB)

/* The real path of the program that a shell would run, or NULL. */
static char *find_program(const char *name)
{
	if (strchr(name, '/'))
		return realpath(name, NULL);
	CLEANUP(text_vector_deinit) text_vector folders = { 0 };
	const char *search_path = getenv("PATH");
	text_split(search_path ? search_path : "", ':', &folders);
	vector_each(folder, &folders) {
		AUTO_FREE char *path = text_format("%s/%s", *folder, name);
		if (access(path, X_OK) == 0)
			return realpath(path, NULL);
	}
	return NULL;
}

static long number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);
	return found ? strtol(found + strlen(label), NULL, 10) : -1;
}

/* Debian's node has no header beside it, but is a launcher that names its library's version. */
static bool links_old_library(const char *program)
{
	AUTO_CLOSE int fd = file_open_regular(-1, program);
	char head[LAUNCHER_HEAD];
	ssize_t size = fd < 0 ? 0 : file_read_all(fd, head, sizeof head - 1);
	head[MAX(size, 0)] = '\0';
	const char *name = memmem(head, MAX(size, 0), "libnode.so.", strlen("libnode.so."));
	return name && number_after(name, "libnode.so.") < OLDEST_LIBNODE;
}

/* Looks at the command if it is Node, else at the one that a script would find. It is not run. */
static bool node_is_too_old(char *const *command)
{
	bool is_node = language_of_file(command[0]) == LANGUAGE_NODE;
	AUTO_FREE char *program = find_program(is_node ? command[0] : "node");
	if (!program)
		return false;
	AUTO_FREE char *header = file_text("%.*s../include/node/node_version.h",
					   (int)(path_base(program) - program), program);
	long major = header ? number_after(header, "#define NODE_MAJOR_VERSION ") : -1;
	if (major < 0)
		return links_old_library(program);
	return major < OLDEST_NODE_MAJOR ||
	       (major == OLDEST_NODE_MAJOR &&
		number_after(header, "#define NODE_MINOR_VERSION ") < OLDEST_NODE_MINOR);
}

static bool mentions(char *const *command, const char *own_options, const char *flag)
{
	for (; *command; command++)
		if (strstr(*command, flag))
			return true;
	return strstr(own_options, flag);
}

/* Returns whether the map is then sear's, not the user's. */
static bool ask_node(char *const *command, text_vector *settings)
{
	const char *own = getenv("NODE_OPTIONS");
	own = own ? own : "";
	/* V8 makes no code without its JIT, and aborts if it is also told to copy its interpreter.
	 */
	if (mentions(command, own, "--jitless") || mentions(command, own, "--perf-basic-prof") ||
	    node_is_too_old(command))
		return false;
	bool copies_interpreter = arch_of_host() != &arch_armv7;
	vector_push(settings,
		    text_format("NODE_OPTIONS=" MAP_FLAG "%s%s%s",
				copies_interpreter ? " " FRAMES_FLAG : "", *own ? " " : "", own));
	return true;
}

struct asked_maps jit_environment(char *const *command, text_vector *settings)
{
	struct asked_maps asked = { .of_node = ask_node(command, settings) };
	asked.of_python = !getenv("PYTHONPERFSUPPORT") && !getenv("PYTHON_PERF_JIT_SUPPORT");
	if (asked.of_python)
		vector_push(settings, text_copy("PYTHONPERFSUPPORT=1"));
	return asked;
}
