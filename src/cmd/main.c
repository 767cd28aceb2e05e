/* Finds the command, parses its options, runs it, and turns its error into an exit status. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cmd/command.h"
#include "cmd/console.h"
#include "cmd/input.h"
#include "cmd/progress.h"
#include "object/debuginfod.h"
#include "probe/event_reader.h"

static void exit_out_of_memory(void)
{
	static const char message[] = "sear: out of memory\n";
	file_write_all(STDERR_FILENO, message, sizeof message - 1);
	_exit(1);
}

static void write_overview(struct output *out)
{
	output_text(out, "sear: a Linux profiler with perf's commands, and whole, named stacks\n\n"
			 "Usage: sear COMMAND [OPTIONS]\n");
	commands_write_summaries(NULL, out);
	output_text(out,
		    "\nExamples:\n"
		    "  sear flame -- ./program          profile a command and draw flame.svg\n"
		    "  sear record -p 1234 -- sleep 10  record a running process for 10 seconds\n"
		    "  sear report                      show where the time went\n"
		    "\n'sear help COMMAND' explains a command.\n");
}

static bool takes_file(const char *word)
{
	return text_equal(word, "-i") || text_equal(word, "--input") || text_equal(word, "-o") ||
	       text_equal(word, "--output");
}

/* perf's groups take options before the subcommand: "kvm --guest record". It moves before them. */
static void hoist_subcommand(const struct command *group, char **words)
{
	for (char **word = words + 1; *word && !text_equal(*word, "--"); word++) {
		AUTO_FREE char *name = text_format("%s %s", group->name, *word);
		if (takes_file(word[-1]) || !command_find(name))
			continue;
		char *subcommand = *word;
		memmove(words + 1, words, (word - words) * sizeof *words);
		*words = subcommand;
		return;
	}
}

/* The command with the longest name that `*words` begin with. They then begin at its last word. */
static struct error *find_command(char ***words, const struct command **found)
{
	const struct command *command = strchr(**words, ' ') ? NULL : command_find(**words);
	if (!command)
		return command_unknown(NULL, **words);
	for (; (*words)[1]; ++*words) {
		if (!command->run && *(*words)[1] == '-')
			hoist_subcommand(command, *words + 1);
		const char *word = (*words)[1];
		AUTO_FREE char *name = text_format("%s %s", command->name, word);
		const struct command *inner = command_find(name);
		if (!inner && !command->run && *word != '-')
			return command_unknown(command->name, word);
		if (!inner)
			break;
		command = inner;
	}
	*found = command;
	return NULL;
}

static struct error *parse_and_run(const struct command *command, char **words,
				   struct invocation *call)
{
	AUTO_VECTOR text_vector rest = { 0 };
	bool wants_help = false;
	struct error *error =
		options_parse(&command->syntax, words, call->settings, &rest, &wants_help);
	if (!error && !wants_help && rest.count && !command->takes_words &&
	    !command->syntax.stops_at_word)
		error = error_first(input_refuse_as_word(rest.items[0]),
				    error_usage("unexpected argument '%s'", rest.items[0]));
	if (error && error->is_usage && !error->hint)
		return error_hint(error, "'sear help %s' lists the options", command->name);
	TRY(error);
	if (wants_help || !command->run) {
		command_write_help(command, call->out);
		return NULL;
	}
	call->word_count = rest.count;
	vector_push(&rest, NULL);
	call->words = rest.items;
	return command->run(call);
}

static bool is_one_of(const char *word, const char *name, const char *short_flag)
{
	return text_equal(word, short_flag) || text_equal(word, name) ||
	       (text_starts_with(word, "--") && text_equal(word + 2, name));
}

static struct error *dispatch(char **words, struct invocation *call)
{
	if (*words && text_equal(*words, "--no-pager")) {
		setenv("SEAR_PAGER", "", true);
		words++;
	}
	if (*words && is_one_of(*words, "version", "-v")) {
		output_text(call->out, "sear version " SEAR_VERSION "\n");
		return NULL;
	}
	bool wants_help = *words && is_one_of(*words, "help", "-h");
	words += wants_help;
	if (!*words) {
		write_overview(call->out);
		return NULL;
	}
	const struct command *command = NULL;
	TRY(find_command(&words, &command));
	if (wants_help) {
		command_write_help(command, call->out);
		return NULL;
	}
	call->settings = command->defaults ? duplicate(command->defaults, command->settings_size) :
					     allocate_zeroed(1, command->settings_size);
	struct error *error = parse_and_run(command, words, call);
	options_release(&command->syntax, call->settings);
	free(call->settings);
	return error;
}

static void ignore_signal(int number)
{
}

/* A failed write should be an error, not death. Unlike SIG_IGN, a handler ends at a child's exec.
 */
static void survive(int number)
{
	if (signal(number, ignore_signal) == SIG_IGN)
		signal(number, SIG_IGN);
}

int main(int argc, char **argv)
{
	memory_on_exhaustion(exit_out_of_memory);
	warning_set_handler(console_warn);
	debuginfod_on_progress(console_progress);
	event_probe_reader = read_probe_event;
	survive(SIGPIPE);
	survive(SIGXFSZ);

	AUTO_OUTPUT struct output out = output_to(STDOUT_FILENO, "standard output");
	struct invocation call = { .argv = argv, .out = &out };
	struct error *error = dispatch(argv + (argc > 0), &call);
	error = error_first(error, output_flush(&out));
	progress_end();
	console_progress("");
	console_finish_pager(&out);
	bool reader_left = error && error->code == EPIPE && out.failure == EPIPE;
	if (error && !reader_left) {
		console_say_error(error);
		if (!call.exit_status)
			call.exit_status = error->is_usage ? 2 : 1;
	}
	error_destroy(error);
	return call.exit_status;
}
