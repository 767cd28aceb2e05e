#include "os/dynamic_probes.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "os/tracefs.h"

void probe_line_deinit(struct probe_line *line)
{
	free(line->group);
	free(line->name);
	free(line->target);
	free(line->arguments);
}

void probe_lines_deinit(probe_lines *lines)
{
	vector_each(line, lines)
		probe_line_deinit(line);
	vector_deinit(lines);
}

static char *text_with_target(const struct probe_line *line, const char *target)
{
	AUTO_FREE char *place = line->is_kernel ?
					text_format("%s+%" PRIu64, target, line->offset) :
					text_format("%s:0x%" PRIx64, target, line->offset);
	AUTO_FREE char *semaphore =
		line->semaphore ? text_format("(0x%" PRIx64 ")", line->semaphore) : text_copy("");
	return text_format("%c:%s/%s %s%s%s", line->is_return ? 'r' : 'p', line->group, line->name,
			   place, semaphore, line->arguments ? line->arguments : "");
}

char *probe_line_text(const struct probe_line *line)
{
	return text_with_target(line, line->target);
}

static const char *file_of(bool is_kernel)
{
	return is_kernel ? "kprobe_events" : "uprobe_events";
}

struct error *probes_unsupported(bool is_kernel)
{
	return error_hint(error_new("this kernel has no %s", is_kernel ? "kprobes" : "uprobes"),
			  "it must be built with CONFIG_%cPROBE_EVENTS", is_kernel ? 'K' : 'U');
}

/* "p:GROUP/NAME PLACE ARGUMENTS" */
static void parse_line(const char *text, bool is_kernel, probe_lines *lines)
{
	const char *group = strchr(text, ':');
	const char *name = group ? strchr(group, '/') : NULL;
	const char *place = name ? strchr(name, ' ') : NULL;
	if (!place)
		return;
	const char *arguments = strchrnul(place + 1, ' ');
	struct probe_line line = { .is_kernel = is_kernel,
				   .is_return = *text == 'r',
				   .group = text_copy_sized(group + 1, name - group - 1),
				   .name = text_copy_sized(name + 1, place - name - 1),
				   .target = text_copy_sized(place + 1, arguments - place - 1),
				   .arguments = text_copy(arguments) };
	char *offset = strrchr(line.target, is_kernel ? '+' : ':');
	if (offset) {
		*offset++ = '\0';
		line.offset = strtoull(offset, &offset, 0);
		line.semaphore = *offset == '(' ? strtoull(offset + 1, NULL, 0) : 0;
	}
	vector_push(lines, line);
}

struct error *dynamic_probes_list(probe_lines *lines)
{
	const char *root;
	TRY(tracefs_locate(&root));
	for (int is_kernel = 1; is_kernel >= 0; is_kernel--) {
		AUTO_FREE char *contents = file_text("%s/%s", root, file_of(is_kernel));
		if (!contents && errno != ENOENT)
			return tracefs_error(errno, file_of(is_kernel));
		CLEANUP(text_vector_deinit) text_vector texts = { 0 };
		text_split(contents ? contents : "", '\n', &texts);
		vector_each(text, &texts)
			parse_line(*text, is_kernel, lines);
	}
	return NULL;
}

/* The kernel logs "[TIME] trace_uprobe: error: REASON\n  Command: COMMAND\n". */
static char *logged_reason(const char *root, const char *command)
{
	AUTO_FREE char *log = file_text("%s/error_log", root);
	AUTO_FREE char *mark = text_format("\n  Command: %s", command);
	char *last = NULL;
	for (char *at = log; at && (at = strstr(at, mark)); at++)
		last = at;
	if (!last)
		return NULL;
	*last = '\0';
	const char *start = strrchr(log, '\n');
	const char *reason = strstr(start ? start : log, "error: ");
	return reason ? text_copy(reason + strlen("error: ")) : NULL;
}

static struct error *send_command(bool is_kernel, const char *command)
{
	const char *root;
	TRY(tracefs_locate(&root));
	AUTO_FREE char *path = text_format("%s/%s", root, file_of(is_kernel));
	/* O_TRUNC would remove everyone's probes. */
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT)
		return probes_unsupported(is_kernel);
	if (fd < 0)
		return error_hint(error_system(errno, "cannot change %s", file_of(is_kernel)),
				  "run sear as root");
	AUTO_FREE char *line = text_format("%s\n", command);
	int code = file_write_all(fd, line, strlen(line));
	if (!code)
		return NULL;
	AUTO_FREE char *reason = logged_reason(root, command);
	struct error *error = reason ? error_new("the kernel refuses '%s': %s", command, reason) :
				       error_system(code, "the kernel refuses '%s'", command);
	error->code = code;
	return error;
}

bool dynamic_probes_can_share_events(void)
{
	return !tracefs_lacks("Create/append/");
}

/* Before Linux 4.9 there is no x64 and the like, and u64 is shown in hexadecimal. */
static char *with_known_types(const char *arguments)
{
	char *copy = text_copy(arguments ? arguments : "");
	if (strstr(copy, ":x") && tracefs_lacks("x8/16/32/64"))
		for (char *type = copy; (type = strstr(type, ":x")); type++)
			type[1] = isdigit((u8)type[2]) ? 'u' : 'x';
	return copy;
}

static u64 usable_semaphore(const struct probe_line *line)
{
	if (!line->semaphore || !tracefs_lacks("ref_ctr_offset"))
		return line->semaphore;
	warning("before Linux 4.20 a marker's semaphore is not raised: %s may skip this marker",
		line->target);
	return 0;
}

struct error *dynamic_probe_add(const struct probe_line *line)
{
	AUTO_FREE char *arguments = with_known_types(line->arguments);
	struct probe_line known = *line;
	known.arguments = arguments;
	known.semaphore = usable_semaphore(line);
	/* The kernel splits the line at spaces and ends it at '#', so such a path goes by number.
	 */
	bool is_awkward = !line->is_kernel && strpbrk(line->target, " \t\n\v\f\r#");
	AUTO_CLOSE int fd = is_awkward ? open(line->target, O_PATH | O_CLOEXEC) : -1;
	if (is_awkward && fd < 0)
		return error_system(errno, "cannot open %s", line->target);
	AUTO_FREE char *alias = text_format("/proc/%d/fd/%d", getpid(), fd);
	AUTO_FREE char *text = text_with_target(&known, is_awkward ? alias : line->target);
	if (strpbrk(text, "\n#"))
		return error_usage("a probe cannot hold a line break or '#'");
	return send_command(line->is_kernel, text);
}

struct error *dynamic_probe_remove(const struct probe_line *line)
{
	AUTO_FREE char *command = text_format("-:%s/%s", line->group, line->name);
	return send_command(line->is_kernel, command);
}
