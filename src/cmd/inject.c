#include "format/perf/inject.h"

#include <unistd.h>

#include "base/text.h"
#include "cmd/command.h"
#include "cmd/input_file.h"
#include "cmd/result_file.h"

struct inject_settings {
	const char *input, *output;
	bool adds_build_ids, adds_jit_code, merges_sleeps, force;
};

static void plan_deinit(struct inject_plan *plan)
{
	vector_each(injector, &plan->injectors)
		(*injector)->destroy(*injector);
	vector_deinit(&plan->injectors);
}

static struct error *inject(const struct inject_settings *settings, struct input_file *file,
			    struct output *out)
{
	if (file->kind != ORIGIN_PERF_DATA)
		return error_hint(error_new("%s is not a perf.data", file->name),
				  "convert it with `sear export --format perf`");
	CLEANUP(plan_deinit) struct inject_plan plan = { settings->adds_build_ids };
	if (settings->adds_jit_code)
		vector_push(&plan.injectors, jit_injector_create(&file->perf.header.events));
	struct injector *injector;
	if (settings->merges_sleeps) {
		TRY(sleep_injector_create(&file->perf.header.events, &injector));
		vector_push(&plan.injectors, injector);
	}
	return inject_run(&file->perf, &plan, out, text_equal(settings->output, "-"));
}

static struct error *run_inject(struct invocation *call)
{
	const struct inject_settings *settings = call->settings;
	char *input = (char *)settings->input;
	CLEANUP(result_file_deinit) struct result_file result;
	TRY(result_file_open(&result, settings->output, &(text_vector){ &input, 1 }, call->out));
	if (isatty(result.out->fd))
		return error_usage("a perf.data is not text; name a file with -o");
	struct input_file file;
	struct error *error = input_file_open(&file, input);
	if (!error)
		error = inject(settings, &file, result.out);
	TRY(error_first(error, input_file_close(&file)));
	return result_file_finish(&result);
}

#define FIELD(name) offsetof(struct inject_settings, name)

static const struct option options[] = {
	{ 'i', "input", "FILE", option_text, FIELD(input),
	  "the perf.data to read instead of standard input" },
	{ 'o', "output", "FILE", option_text, FIELD(output),
	  "write here instead of standard output" },
	{ 'b', "build-ids", NULL, option_flag, FIELD(adds_build_ids),
	  "add the build id of each program and library" },
	{ 0, "buildid-all", NULL, option_flag, FIELD(adds_build_ids) },
	{ 'j', "jit", NULL, option_flag, FIELD(adds_jit_code),
	  "add the code of jitdump files, so that perf can name it" },
	{ 's', "sched-stat", NULL, option_flag, FIELD(merges_sleeps),
	  "weigh each sched_switch by how long its task then slept" },
	{ 'f', "force", NULL, option_flag, FIELD(force),
	  "accepted as in perf; sear reads files of any owner" },
	{ 0 },
};

static const struct command command = {
	.name = "inject",
	.summary = "copy a perf.data, adding build ids, JIT code or sleep times",
	.usage = "[-b] [-j] [-s] [-i FILE] [-o FILE]",
	.examples = "perf record -o - -- ./server | sear inject -b > server.data\n"
		    "sear inject -s -i perf.data -o sleeps.data",
	.syntax = { .groups = (const struct option_group[]){ { "Options", options }, { 0 } },
		    .refused =
			    "-k --vmlinux -v --verbose --guest-data --guestmount --ignore-vmlinux "
			    "--itrace --kallsyms --known-build-ids --strip --vm-time-correlation" },
	.settings_size = sizeof(struct inject_settings),
	.defaults = &(const struct inject_settings){ "-", "-" },
	.run = run_inject,
};
REGISTER_COMMAND(command);
