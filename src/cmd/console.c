#include "cmd/console.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/text.h"
#include "base/threads.h"
#include "cmd/progress.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool progress_is_shown;
static pid_t pager;

static bool is_capable_terminal(int fd)
{
	const char *terminal = getenv("TERM");
	return isatty(fd) && terminal && !text_equal(terminal, "dumb");
}

bool console_has_colour(int fd)
{
	const char *no_colour = getenv("NO_COLOR");
	return is_capable_terminal(fd) && !(no_colour && *no_colour);
}

static struct output start_message(void)
{
	struct output message = output_to(STDERR_FILENO, "standard error");
	if (progress_is_shown)
		output_text(&message, "\r\033[K");
	progress_is_shown = false;
	return message;
}

static void add_lines(struct output *message, const char *prefix, const char *text)
{
	AUTO_FREE char *copy = text_copy(text);
	for (char *rest = copy; rest && *rest; prefix = "      ") {
		output_text(message, prefix);
		output_printable(message, strsep(&rest, "\n"));
		output_char(message, '\n');
	}
}

static void say(const char *text, const char *hint)
{
	HOLD_LOCK(&lock);
	AUTO_OUTPUT struct output message = start_message();
	add_lines(&message, "sear: ", text);
	if (hint)
		add_lines(&message, "      ", hint);
	error_destroy(output_flush(&message));
}

void console_say(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = text_vformat(format, arguments);
	va_end(arguments);
	say(text, NULL);
}

void console_warn(const char *message)
{
	say(message, NULL);
}

void console_say_error(const struct error *error)
{
	say(error->message, error->hint);
}

void console_progress(const char *text)
{
	if (!is_capable_terminal(STDERR_FILENO))
		return;
	struct winsize size = { 0 };
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	AUTO_FREE char *fitted = text_copy_sized(text, size.ws_col ? size.ws_col - 1 : 79);
	HOLD_LOCK(&lock);
	AUTO_OUTPUT struct output message = start_message();
	/* The cursor goes back, so that the profiled program's own output overwrites the line. */
	progress_is_shown = output_printable(&message, fitted) > 0;
	if (progress_is_shown)
		output_char(&message, '\r');
	error_destroy(output_flush(&message));
}

void console_start_pager(struct output *out)
{
	const char *program = getenv("SEAR_PAGER") ? getenv("SEAR_PAGER") : getenv("PAGER");
	if (!program)
		program = "command -v less >/dev/null && LESS=${LESS-FRSX} exec less || exec cat";
	int ends[2];
	if (pager || !*program || !is_capable_terminal(out->fd) || pipe2(ends, O_CLOEXEC) < 0)
		return;
	progress_end();
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	char *argv[] = { "sh", "-c", (char *)program, NULL };
	if (posix_spawn(&pager, "/bin/sh", &actions, NULL, argv, environ) == 0) {
		out->fd = ends[1];
	} else {
		pager = 0;
		close(ends[1]);
	}
	close(ends[0]);
	posix_spawn_file_actions_destroy(&actions);
}

void console_finish_pager(struct output *out)
{
	if (!pager)
		return;
	close(out->fd);
	out->fd = STDOUT_FILENO;
	/* Ctrl-C is the pager's now; leaving first would hand the shell a terminal in raw mode. */
	signal(SIGINT, SIG_IGN);
	waitpid(pager, NULL, 0);
	pager = 0;
}
