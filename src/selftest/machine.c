#include "selftest/machine.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

/* The value on the first line "KEY: VALUE" or KEY="VALUE" of a file. */
static char *value_in(const char *path, const char *key)
{
	AUTO_FREE char *text = file_text("%s", path);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (!text_starts_with(line, key))
			continue;
		line += strlen(key);
		line += strspn(line, "\t :=\"");
		return text_copy_sized(line, strcspn(line, "\""));
	}
	return text_copy("unknown");
}

static void add(machine_facts *facts, const char *name, char *value)
{
	vector_push(facts, (struct machine_fact){ name, value ? value : text_copy("unknown") });
}

void machine_describe(machine_facts *facts)
{
	struct utsname system = { 0 };
	uname(&system);
	add(facts, "sear", text_copy(SEAR_VERSION));
	add(facts, "kernel", text_format("%s %s", system.release, system.machine));
	add(facts, "system", value_in("/etc/os-release", "PRETTY_NAME"));
	AUTO_FREE char *model = value_in("/proc/cpuinfo", "model name");
	add(facts, "cpus", text_format("%ld, %s", sysconf(_SC_NPROCESSORS_ONLN), model));
	AUTO_FREE char *capabilities = value_in("/proc/self/status", "CapEff");
	AUTO_FREE char *seccomp = value_in("/proc/self/status", "Seccomp:");
	add(facts, "user",
	    text_format("%s, capabilities %s, seccomp %s", geteuid() ? "not root" : "root",
			capabilities, seccomp));
	static const char *const settings[] = { "perf_event_paranoid", "kptr_restrict",
						"perf_event_mlock_kb" };
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		add(facts, settings[i], file_text("/proc/sys/kernel/%s", settings[i]));
}

void machine_facts_deinit(machine_facts *facts)
{
	vector_each(fact, facts)
		free(fact->value);
	vector_deinit(facts);
}
