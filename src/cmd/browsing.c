#include "cmd/browsing.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/threads.h"
#include "cmd/console.h"
#include "cmd/progress.h"

#define MOST_WARNINGS 100

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static text_vector warnings;
static size_t warnings_shown;
static struct hushed_streams hushed;
static bool has_begun;

static struct error *option_syntax(void *field, const char *text, bool negated)
{
	if (!text_equal(text, "att") && !text_equal(text, "intel"))
		return error_usage("'%s' is neither att nor intel", text);
	*(enum syntax *)field = text_equal(text, "att") ? SYNTAX_ATT : SYNTAX_INTEL;
	return NULL;
}

const struct option annotation_options[] = {
	{ 'M', "disassembler-style", "STYLE", option_syntax,
	  offsetof(struct annotation_options, syntax), "att (the default) or intel, for x86" },
	{ 0, "source-path", "FOLDERS", option_words,
	  offsetof(struct annotation_options, source_folders),
	  "look for source files under these too" },
	{ 0 },
};

struct error *browsing_choose(bool wants_browser, bool wants_text, bool *browses)
{
	*browses = !wants_text && screen_is_possible();
	if (!wants_browser || *browses)
		return NULL;
	return error_usage(wants_text ? "--tui does not go with options that ask for text" :
					"--tui needs a terminal on standard output");
}

void streams_hush(struct hushed_streams *streams, int first_fd)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		bool is_hushed = null >= 0 && fd >= first_fd && isatty(fd);
		streams->saved[fd] = is_hushed ? fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
		if (streams->saved[fd] >= 0)
			dup2(null, fd);
	}
}

void streams_restore(struct hushed_streams *streams)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		AUTO_CLOSE int saved = file_take(&streams->saved[fd]);
		if (saved >= 0)
			dup2(saved, fd);
	}
}

static void keep_warning(const char *message)
{
	HOLD_LOCK(&lock);
	if (warnings.count < MOST_WARNINGS)
		vector_push(&warnings, text_copy(message));
}

void browsing_show_warning(struct browser *browser)
{
	HOLD_LOCK(&lock);
	if (warnings_shown < warnings.count)
		browser_say(browser, "%s", *vector_last(&warnings));
	warnings_shown = warnings.count;
}

struct error *browsing_begin(int terminal_fd)
{
	progress_end();
	TRY(screen_open(terminal_fd));
	streams_hush(&hushed, STDERR_FILENO);
	warning_set_handler(keep_warning);
	has_begun = true;
	return NULL;
}

void browsing_end(void)
{
	if (!has_begun)
		return;
	has_begun = false;
	screen_close();
	streams_restore(&hushed);
	warning_set_handler(console_warn);
	vector_each(message, &warnings)
		console_warn(*message);
	text_vector_deinit(&warnings);
	warnings_shown = 0;
}

struct error *browsing_run(struct browser *browser)
{
	TRY(browsing_begin(STDOUT_FILENO));
	browser_run(browser);
	browsing_end();
	return NULL;
}
