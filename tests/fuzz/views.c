/* Runs sear's real commands on a recording, so that what a reader lets through is put to use. */
#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "cmd/command.h"
#include "fuzz.h"

/* Findings choose a row by its number: add at the end. */
static const struct {
	const char *command, *flags;
} views[] = {
	{ "export", "--format folded --mark" },
	{ "export", "--format folded --stackcollapse" },
	{ "export", "--format perf -o -" },
	{ "export", "--format pprof" },
	{ "export", "--format speedscope" },
	{ "export", "--format firefox" },
	{ "export", "--format chrome" },
	{ "export", "--format json" },
	{ "export", "--format csv" },
	{ "report", "--stdio --header" },
	{ "report", "--stdio --no-children -g fractal,0,callee -s srcline,cpu,time,pid" },
	{ "report", "--stdio --hierarchy --group -n --no-inline" },
	{ "report", "--json --max-stack 3 --time 10%-90%" },
	{ "report", "--stdio -b" },
	{ "report", "-D" },
	{ "script", "--header --show-task-events --show-mmap-events --show-switch-events" },
	{ "script", "-F +srcline --show-lost-events --deltatime" },
	{ "flame", "-o -" },
	{ "flame", "--reverse -o page.html" },
	{ "diff", "-i RECORDING" },
	{ "annotate", "--stdio" },
	{ "evlist", "-v" },
	{ "buildid-list", "" },
	{ "sched latency", "" },
	{ "sched timehist", "" },
	{ "sched map", "" },
	{ "timechart", "-o -" },
	{ "trace", "-S" },
	{ "kmem stat", "--caller --alloc" },
	{ "lock report", "" },
	{ "mem report", "" },
	{ "kvm stat report", "" },
	{ "script", "-F +addr,+brstack,+data_src,+weight" },
	{ "inject", "-b -o injected.data" },
	{ "export", "-o copy.sear" },
};

static struct error *run_command(const struct command *command, char **words, struct output *out)
{
	AUTO_FREE void *settings = command->defaults ?
					   duplicate(command->defaults, command->settings_size) :
					   allocate_zeroed(1, command->settings_size);
	AUTO_VECTOR text_vector rest = { 0 };
	bool wants_help = false;
	/* A row that has gone stale would test nothing. */
	if (options_parse(&command->syntax, words, settings, &rest, &wants_help))
		abort();
	vector_push(&rest, NULL);
	struct invocation call = { settings, rest.items, rest.count - 1, words, out };
	struct error *error = command->run(&call);
	options_release(&command->syntax, settings);
	return error_first(error, output_flush(out));
}

bool fuzz_view(u8 choice, struct bytes recording)
{
	choice %= ARRAY_SIZE(views);
	fuzz_file(recording);
	AUTO_FREE char *line = text_format("sear -i RECORDING %s", views[choice].flags);
	AUTO_VECTOR text_vector words = { 0 };
	for (char *rest = line; rest && *rest;) {
		char *word = strsep(&rest, " ");
		vector_push(&words,
			    text_equal(word, "RECORDING") ? (char *)fuzz_file_path() : word);
	}
	vector_push(&words, NULL);
	AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	AUTO_OUTPUT struct output out = output_to(nowhere, "standard output");
	return fuzz_succeeded(run_command(command_find(views[choice].command), words.items, &out));
}
