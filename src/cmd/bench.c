/* sear bench: the table of benchmarks and their options. */
#include "base/text.h"
#include "cmd/command.h"
#include "microbench/microbench.h"
#include "os/perf_open.h"

#define MOST_THINGS (UINT64_C(1) << 20) /* threads, groups, descriptors or futexes */

struct settings {
	struct bench_options bench;
	enum bench_format format;
	bool json;
};

static struct error *option_positive(void *field, const char *text, bool negated)
{
	TRY(option_unsigned(field, text, negated));
	return *(u64 *)field ? NULL : error_usage("it must be 1 or more");
}

static struct error *option_things(void *field, const char *text, bool negated)
{
	TRY(option_positive(field, text, negated));
	if (*(u64 *)field > MOST_THINGS)
		return error_usage("it may be %" PRIu64 " at most", MOST_THINGS);
	return NULL;
}

static struct error *option_runtime(void *field, const char *text, bool negated)
{
	TRY(option_seconds(field, text, negated));
	return *(u64 *)field ? NULL : error_usage("it must be more than 0");
}

static struct error *option_format(void *field, const char *text, bool negated)
{
	if (!text_equal(text, "default") && !text_equal(text, "simple"))
		return error_usage("'%s' is neither 'default' nor 'simple'", text);
	*(enum bench_format *)field = text_equal(text, "simple") ? BENCH_SIMPLE : BENCH_DEFAULT;
	return NULL;
}

/* clang-format off */
#define AT(field) offsetof(struct settings, bench.field)
#define FLAG(letter, name, field, help) { letter, name, NULL, option_flag, AT(field), help }
#define COUNT(letter, name, field, help) { letter, name, "N", option_things, AT(field), help }
#define LOOPS(name, help) { 'l', name, "N", option_positive, AT(loops), help }
#define RUNTIME(seconds) \
	{ 'r', "runtime", "SECONDS", option_runtime, AT(runtime), "how long to run (" seconds ")" }
#define THREADS COUNT('t', "threads", threads, "how many threads (one for each CPU)")
#define FUTEX_OPTIONS THREADS, \
	FLAG('S', "shared", shared, "use shared futexes, not private ones"), \
	FLAG('m', "mlockall", lock_memory, "lock all memory"), \
	FLAG('s', "silent", silent, "leave out the line for each thread or run")
#define EPOLL_OPTIONS RUNTIME("8"), \
	COUNT('f', "nfds", descriptors, "descriptors for each thread (64)"), \
	{ 'N', "nested", "N", option_unsigned, AT(nesting), "levels of nested instances (0)" }, \
	FLAG('n', "noaffinity", no_affinity, "do not pin threads to CPUs"), \
	FLAG('R', "randomize", randomize, "take descriptors in random order"), \
	FLAG('v', "verbose", verbose, "describe the set-up")
#define MEMORY_OPTIONS \
	{ 's', "size", "SIZE", option_text, AT(size), "of each buffer (1MB)" }, \
	{ 'f', "function", "NAME", option_text, AT(function), "which one (all); 'help' lists them" }, \
	LOOPS("nr_loops", "how many times (1)"), \
	FLAG('c', "cycles", count_cycles, "measure in CPU cycles")

static const struct option common_options[] = {
	{ 'f', "format", "default|simple", option_format, offsetof(struct settings, format),
	  "'simple' prints the bare figure" },
	{ 'r', "repeat", "N", option_positive, AT(repeat),
	  "runs of futex wake, wake-parallel and requeue (10)" },
	{ 0, "json", NULL, option_flag, offsetof(struct settings, json), "print a JSON array" },
	{ 0 },
};
/* clang-format on */

#define BENCH_COMMAND(id, words, summary_text, ...)                                               \
	static const struct option id##_options[] = { __VA_ARGS__ };                              \
	static const struct option_group id##_groups[] = { { "Options", id##_options },           \
							   { "Output", common_options, 0, "fr" }, \
							   { 0 } };                               \
	static struct error *run_##id(struct invocation *call)                                    \
	{                                                                                         \
		return run_matching(call, words);                                                 \
	}                                                                                         \
	static const struct command id##_command = { .name = "bench " words,                      \
						     .summary = (summary_text),                   \
						     .usage = "[OPTIONS]",                        \
						     .examples = "sear bench " words,             \
						     .syntax.groups = id##_groups,                \
						     .settings_size = sizeof(struct settings),    \
						     .run = run_##id };                           \
	REGISTER_COMMAND(id##_command)

/* clang-format off */
#define LENGTH_OPTIONS \
	{ 0, "runtime", "SECONDS", option_runtime, AT(runtime), "for those that run a set time" }, \
	{ 0, "loop", "N", option_positive, AT(loops), "for those that loop" }
/* clang-format on */

#define COLLECTION(id, summary_text)                                                            \
	static const struct command id##_command = { .name = "bench " #id,                      \
						     .summary = (summary_text),                 \
						     .usage = "BENCHMARK [OPTIONS]",            \
						     .examples = "sear bench " #id " all" };    \
	REGISTER_COMMAND(id##_command);                                                         \
	BENCH_COMMAND(id##_all, #id " all", "each of these, with its defaults", LENGTH_OPTIONS, \
		      { 0 })

static const struct {
	const char *name;
	benchmark *run;
} benchmarks[] = {
	{ "sched/messaging", bench_sched_messaging },
	{ "sched/pipe", bench_sched_pipe },
	{ "syscall/basic", bench_syscall_basic },
	{ "mem/memcpy", bench_mem_memcpy },
	{ "mem/memset", bench_mem_memset },
	{ "futex/hash", bench_futex_hash },
	{ "futex/wake", bench_futex_wake },
	{ "futex/wake-parallel", bench_futex_wake_parallel },
	{ "futex/requeue", bench_futex_requeue },
	{ "futex/lock-pi", bench_futex_lock_pi },
	{ "epoll/wait", bench_epoll_wait },
	{ "epoll/ctl", bench_epoll_ctl },
};

/* `words` is "all", "futex all" or "futex wake". */
static struct error *run_matching(struct invocation *call, const char *words)
{
	const struct settings *settings = call->settings;
	AUTO_FREE char *wanted = text_copy(words);
	char *space = strchr(wanted, ' ');
	if (space)
		*space = '/';
	bool is_prefix = text_equal(path_base(wanted), "all");
	if (is_prefix)
		wanted[strlen(wanted) - strlen("all")] = '\0';
	raise_descriptor_limit();
	struct bench_report report = { call->out, settings->json ? BENCH_JSON : settings->format };
	struct error *error = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(benchmarks) && !error && !call->out->failure; i++) {
		const char *name = benchmarks[i].name;
		if (!(is_prefix ? text_starts_with(name, wanted) : text_equal(name, wanted)))
			continue;
		bench_report_start(&report, name);
		error = benchmarks[i].run(&settings->bench, &report);
	}
	bench_report_finish(&report);
	return error;
}

/* clang-format off */
BENCH_COMMAND(all, "all", "every benchmark, with its defaults", LENGTH_OPTIONS, { 0 });

COLLECTION(sched, "the scheduler, pipes and sockets");
BENCH_COMMAND(messaging, "sched messaging", "groups of 20 senders and 20 receivers",
	COUNT('g', "group", groups, "how many groups (10)"),
	LOOPS("nr_loops", "messages from each sender to each receiver (100)"),
	FLAG('p', "pipe", use_pipes, "use pipes, not socket pairs"),
	FLAG('t', "thread", use_threads, "use threads, not processes"), { 0 });
BENCH_COMMAND(pipe, "sched pipe", "two tasks taking turns through pipes",
	LOOPS("loop", "round trips (1000000)"),
	FLAG('T', "threaded", use_threads, "use threads, not processes"), { 0 });

COLLECTION(syscall, "system calls");
BENCH_COMMAND(basic, "syscall basic", "the cost of getppid()",
	LOOPS("loop", "calls (10000000)"), { 0 });

COLLECTION(mem, "memory bandwidth");
BENCH_COMMAND(copy, "mem memcpy", "copying memory", MEMORY_OPTIONS, { 0 });
BENCH_COMMAND(fill, "mem memset", "filling memory", MEMORY_OPTIONS, { 0 });

COLLECTION(futex, "hashing, waking and locking in the kernel");
BENCH_COMMAND(hash, "futex hash", "look-ups in the kernel's futex table", FUTEX_OPTIONS,
	RUNTIME("10"), COUNT('f', "futexes", futexes, "futexes for each thread (1024)"), { 0 });
BENCH_COMMAND(wake, "futex wake", "one thread waking many", FUTEX_OPTIONS,
	COUNT('w', "nwakes", at_once, "threads woken by each call (1)"), { 0 });
BENCH_COMMAND(wake_parallel, "futex wake-parallel", "many threads waking many", FUTEX_OPTIONS,
	COUNT('w', "nwakers", wakers, "waking threads (as many as wait)"), { 0 });
BENCH_COMMAND(requeue, "futex requeue", "moving waiters to another futex", FUTEX_OPTIONS,
	COUNT('q', "nrequeue", at_once, "threads moved by each call (1)"),
	FLAG('B', "broadcast", broadcast, "move all with one call"),
	FLAG('p', "pi", priority_inheritance, "move to a priority-inheriting futex"), { 0 });
BENCH_COMMAND(lock_pi, "futex lock-pi", "locks with priority inheritance", FUTEX_OPTIONS,
	RUNTIME("10"), FLAG('M', "multi", futex_each, "a futex for each thread"), { 0 });

COLLECTION(epoll, "waiting on and changing epoll instances");
BENCH_COMMAND(wait, "epoll wait", "threads taking events", EPOLL_OPTIONS,
	COUNT('t', "threads", threads, "how many threads (one for each CPU but one)"),
	FLAG('m', "multiq", queue_each, "an epoll instance for each thread"),
	FLAG('B', "nonblocking", nonblocking, "poll, and never block"),
	FLAG('S', "oneshot", oneshot, "use EPOLLONESHOT"),
	FLAG('E', "edge", edge_triggered, "use EPOLLET"), { 0 });
BENCH_COMMAND(ctl, "epoll ctl", "threads adding, changing and removing descriptors", EPOLL_OPTIONS,
	THREADS, { 0 });
/* clang-format on */

/* perf puts the common options first, which ends main's search for the longest command name. */
static struct error *run_selected(struct invocation *call)
{
	const struct command *command = command_find("bench");
	char **word = call->words;
	for (; *word && **word != '-' && (command->run == run_selected || !command->run); word++) {
		AUTO_FREE char *name = text_format("%s %s", command->name, *word);
		const struct command *inner = command_find(name);
		if (!inner &&
		    (text_equal(name, "bench numa") || text_equal(name, "bench internals") ||
		     text_equal(name, "bench breakpoint")))
			return error_usage("perf's '%s' is not supported", name);
		if (!inner)
			return command_unknown(command->name, *word);
		command = inner;
	}
	AUTO_VECTOR text_vector rest = { 0 };
	bool wants_help = !command->run || command->run == run_selected;
	if (!wants_help)
		TRY(options_parse(&command->syntax, word - 1, call->settings, &rest, &wants_help));
	if (rest.count)
		return error_usage("unexpected argument '%s'", rest.items[0]);
	if (!wants_help)
		return command->run(call);
	command_write_help(command, call->out);
	return NULL;
}

static const struct option_group bench_groups[] = { { "Options", common_options }, { 0 } };

static const struct command bench_command = {
	.name = "bench",
	.summary = "measure the scheduler, system calls, memory, futexes and epoll",
	.usage = "[OPTIONS] COLLECTION BENCHMARK [OPTIONS]\n[OPTIONS] [COLLECTION] all",
	.examples = "sear bench mem memcpy\n"
		    "sear bench -f simple sched pipe -l 100000\n"
		    "sear bench --json all",
	.syntax = { .groups = bench_groups, .stops_at_word = true },
	.settings_size = sizeof(struct settings),
	.run = run_selected,
};
REGISTER_COMMAND(bench_command);
