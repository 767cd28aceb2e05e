#include "cmd/target_options.h"

#include "base/text.h"
#include "probe/event_reader.h"

#define FIELD(name) offsetof(struct target, name)

static struct error *several_containers(void)
{
	return error_hint(error_usage("give one container"),
			  "to measure several, name them by id: -G docker/ID,docker/ID");
}

/* The second must not silently replace the first. */
static struct error *option_container(void *field, const char *text, bool negated)
{
	const char *earlier = *(const char **)field;
	if (earlier && !negated && !text_equal(earlier, text))
		return several_containers();
	return option_text(field, text, negated);
}

const struct option target_options[] = {
	{ 'p', "pid", "PIDS", option_numbers, FIELD(pids),
	  "running processes, with their later threads and children" },
	{ 't', "tid", "TIDS", option_numbers, FIELD(tids),
	  "running threads, with those that they start" },
	{ 'u', "uid", "USER", option_text, FIELD(user), "the running processes of a user" },
	{ 'a', "all-cpus", NULL, option_flag, FIELD(all_cpus), "the whole machine" },
	{ 'C', "cpu", "CPUS", option_numbers, FIELD(cpus), "only these CPUs: 0,2-3" },
	{ 0, "container", "NAME", option_container, FIELD(container),
	  "a container, by its name, its id or the start of its id" },
	{ 'G', "cgroup", "NAMES", option_texts, FIELD(cgroups),
	  "these cgroups and those below them: docker/ID" },
	{ 'i', "no-inherit", NULL, option_flag, FIELD(no_inherit),
	  "leave out children and later threads" },
	{ 0 },
};

const struct option duration_options[] = {
	{ 0, "duration", "TIME", option_seconds, FIELD(duration),
	  "stop after this long: 10, 500ms, 5m" },
	{ 0 },
};

/* The values of these options are optional, so one that stands apart would be run as the command.
 */
static struct error *check_detached_value(const struct invocation *call)
{
	const char *first = call->words[0];
	bool is_value = (*first >= '0' && *first <= '9') || text_equal(first, "signal");
	for (char **word = call->argv + 1; is_value && *word; word++)
		if (*word == first && (text_equal(word[-1], "--switch-output") ||
				       text_equal(word[-1], "--overwrite")))
			return error_hint(error_usage("'%s' would be run as the command", first),
					  "write %s=%s, or put -- before the command", word[-1],
					  first);
	return NULL;
}

/* "-ag dwarf -- sleep 120" is copied from page to page, but -g takes no value. */
static struct error *check_call_graph_slip(const struct invocation *call)
{
	const char *first = call->words[0];
	bool is_mode = text_equal(first, "dwarf") || text_starts_with(first, "dwarf,") ||
		       text_equal(first, "fp") || text_equal(first, "lbr");
	AUTO_OUTPUT struct output line = OUTPUT_IN_MEMORY;
	bool is_slip = false;
	for (char **word = call->argv + 1; is_mode && *word; word++) {
		if (*word == first && word[-1][0] == '-' && text_ends_with(word[-1], "g")) {
			is_slip = true;
			output_text(&line, " --call-graph");
		}
		output_format(&line, " %s", *word);
	}
	if (!is_slip)
		return NULL;
	return error_hint(
		error_usage("-g takes no value, so '%s' would be run as a program", first),
		"the right line is: sear%s", output_contents(&line));
}

/* To perf a gap means an event that is not limited, and dropping it would shift the pairs. */
static struct error *split_cgroup_lists(text_vector *cgroups)
{
	CLEANUP(text_vector_deinit) text_vector lists = *cgroups;
	*cgroups = (text_vector){ 0 };
	vector_each(list, &lists) {
		if (!**list || **list == ',' || strstr(*list, ",,") || text_ends_with(*list, ","))
			return error_hint(error_usage("-G '%s' has an empty cgroup name", *list),
					  "the root cgroup, which holds every process, is /");
		text_split(*list, ',', cgroups);
	}
	return NULL;
}

struct error *target_finish(struct target *target, const struct invocation *call)
{
	if (call->word_count) {
		TRY(check_call_graph_slip(call));
		TRY(check_detached_value(call));
		target->command = call->words;
	}
	TRY(split_cgroup_lists(&target->cgroups));
	bool names_threads = target->pids.count || target->tids.count || target->user;
	if (target->container && !*target->container)
		return error_usage("--container needs a name or an id");
	if (target->container && strchr(target->container, ','))
		return several_containers();
	if (target->container && target->cgroups.count)
		return error_usage("--container and -G cannot be used together");
	if (names_threads && (target->container || target->cgroups.count))
		return error_usage("%s cannot be used with -p, -t or -u",
				   target->container ? "--container" : "-G");
	if (target->all_cpus && names_threads) {
		warning("-p, -t and -u override -a");
		target->all_cpus = false;
	}
	probe_events_look_into(target);
	return NULL;
}
