#include "cmd/trace_events.h"

#include <unistd.h>

#include "analysis/syscall_tracer.h"
#include "base/text.h"
#include "os/event_parse.h"
#include "os/probe_event.h"
#include "os/tracefs.h"

static bool is_needed(const struct trace_plan *plan, const struct syscall *call)
{
	return syscall_choice_has(plan->choice, call) ||
	       (plan->has_details && call && descriptor_effect_of(call) != KEEPS_FDS);
}

/* The kernel's filter sees only a number, and arm64 runs armv7 programs, which have their own. */
static bool is_number_needed(const struct trace_plan *plan, const struct syscall_abi *native,
			     const struct syscall_abi *narrow, int number)
{
	return is_needed(plan, native->by_number[number]) ||
	       (narrow->by_number[number] && is_needed(plan, narrow->by_number[number]));
}

/* Runs of numbers, so that a long list stays within the kernel's limit on a filter's length. */
static void write_number_filter(struct output *filter, const struct trace_plan *plan,
				const struct syscall_abi *abi)
{
	struct syscall_abi narrow;
	syscall_abi_init(&narrow, arch_of_host() == &arch_arm64 ? &arch_armv7 : NULL, sizeof(u32));
	/* The exit of a sigreturn has the number -1, and ARM's own calls are far above the rest. */
	output_format(filter, "(id < 0 || id >= %d", SYSCALL_DIRECT_NUMBERS);
	for (int first = 0; first < SYSCALL_DIRECT_NUMBERS; first++) {
		if (!is_number_needed(plan, abi, &narrow, first))
			continue;
		int last = first;
		while (last + 1 < SYSCALL_DIRECT_NUMBERS &&
		       is_number_needed(plan, abi, &narrow, last + 1))
			last++;
		if (last == first)
			output_format(filter, " || id == %d", first);
		else
			output_format(filter, " || (id >= %d && id <= %d)", first, last);
		first = last;
	}
	output_char(filter, ')');
}

/* NULL if every call is to be taken. */
static char *make_filter(const struct trace_plan *plan, const struct syscall_abi *abi)
{
	AUTO_OUTPUT struct output filter = OUTPUT_IN_MEMORY;
	if (plan->choice->wanted.count || plan->choice->unwanted.count)
		write_number_filter(&filter, plan, abi);
	/* Otherwise each line that sear writes would make another. */
	const struct target *target = plan->target;
	if (target->all_cpus || target->cpus.count || target->user || target->cgroups.count)
		output_format(&filter,
			      "%scommon_pid != %d && comm != \"sear-read\" && "
			      "comm != \"sear-unwind\"",
			      filter.size ? " && " : "", getpid());
	return filter.size ? text_copy(output_contents(&filter)) : NULL;
}

static void leave_without_stacks(struct event *event)
{
	event->call_graph = text_copy("none");
}

/* Linux 6.19 and later put a call's strings into its own tracepoint. */
static bool add_call_with_strings(const char *call, event_list *events)
{
	bool is_renewed = text_equal(call, "stat") || text_equal(call, "lstat");
	AUTO_FREE char *name = text_format("syscalls:sys_enter_%s%s", is_renewed ? "new" : "",
					   text_equal(call, "umount2") ? "umount" : call);
	CLEANUP(event_list_deinit) event_list found = { 0 };
	error_destroy(tracepoint_add(name, &found));
	if (!found.count || !strstr(found.items->format, "_val;"))
		return false;
	if (events)
		leave_without_stacks(event_list_add_copy(events, found.items));
	return true;
}

/* Paths as older kernels copy them. A struct filename begins with the copy and its origin. */
static void add_path_probes(event_list *events)
{
	static const char *const copiers[] = { "getname", "getname_flags", "getname_uflags" };
	AUTO_FREE char *arguments =
		text_format(" " COPIED_TEXT_FIELD "=+0(+0($retval)):string " COPIED_ADDRESS_FIELD
			    "=+%zu($retval)",
			    (size_t)arch_of_host()->word_size);
	for (size_t i = 0; i < ARRAY_SIZE(copiers); i++) {
		AUTO_FREE char *function = text_copy(copiers[i]);
		const struct probe_line line = { .is_kernel = true,
						 .is_return = true,
						 .target = function,
						 .arguments = arguments };
		struct error *error = probe_event_add(&line, 1, events);
		if (error) {
			error_destroy(error);
			return;
		}
		free(vector_last(events)->name);
		vector_last(events)->name = text_format("kretprobe:%s", function);
		leave_without_stacks(vector_last(events));
	}
}

static bool takes_string(const struct syscall *call)
{
	for (size_t i = 0; i < call->argument_count; i++)
		if (call->arguments[i].kind == ARGUMENT_TEXT)
			return true;
	return false;
}

static bool is_common(const struct syscall *call)
{
	AUTO_FREE char *word = text_format(" %s ", call->name);
	return strstr(
		" open openat execve access faccessat faccessat2 stat newfstatat statx readlink "
		"readlinkat unlink unlinkat rename renameat mkdir mkdirat ",
		word);
}

static void add_strings(struct trace_plan *plan, const struct syscall_abi *abi, event_list *events)
{
	if (!add_call_with_strings("openat", NULL)) {
		add_path_probes(events);
		return;
	}
	/* Each event takes a descriptor for every CPU and every thread that runs already. */
	const struct target *target = plan->target;
	bool is_thrifty = !plan->choice->wanted.count && (target->pids.count || target->user);
	plan->kernel_copies_strings = !is_thrifty;
	for (size_t i = 0; i < SYSCALL_DIRECT_NUMBERS; i++) {
		const struct syscall *call = abi->by_number[i];
		if (call && takes_string(call) && is_needed(plan, call) &&
		    (!is_thrifty || is_common(call)))
			add_call_with_strings(call->name, events);
	}
}

static struct error *add_calls(struct trace_plan *plan, event_list *events)
{
	struct syscall_abi abi;
	syscall_abi_init(&abi, arch_of_host(), arch_of_host()->word_size);
	TRY(tracepoint_add("raw_syscalls:sys_enter", events));
	vector_last(events)->filter = make_filter(plan, &abi);
	TRY(tracepoint_add("raw_syscalls:sys_exit", events));
	vector_last(events)->filter = make_filter(plan, &abi);
	leave_without_stacks(vector_last(events));
	if (plan->has_details)
		add_strings(plan, &abi, events);
	return NULL;
}

struct error *trace_events_add(void *context, event_list *events)
{
	struct trace_plan *plan = context;
	if (plan->has_calls)
		TRY(add_calls(plan, events));
	if (plan->faults & TRACE_MAJOR_FAULTS)
		TRY(events_parse("major-faults/period=1/", events));
	if (plan->faults & TRACE_MINOR_FAULTS)
		TRY(events_parse("minor-faults/period=1/", events));
	return NULL;
}

struct error *trace_choose_calls(text_vector *texts, struct syscall_choice *choice)
{
	CLEANUP(text_vector_deinit) text_vector typed = *texts;
	*texts = (text_vector){ 0 };
	vector_each(text, &typed) {
		if (strstr(*text, " if "))
			vector_push(texts, text_copy(*text));
		else
			syscall_choice_add(choice, *text, texts);
	}
	vector_each(text, texts) {
		if (strpbrk(*text, ":/-{"))
			continue;
		struct error *error = error_usage("'%s' names no system call", *text);
		const char *nearest = syscall_nearest(*text);
		return nearest ? error_hint(error, "did you mean %s?", nearest) : error;
	}
	return NULL;
}
