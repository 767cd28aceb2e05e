#include "os/snapshot.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/file.h"
#include "base/text.h"
#include "os/proc.h"

/* Older kernels list their per-CPU variables before _text. */
#define MOST_LINES_BEFORE_TEXT 2000

void snapshot_deinit(struct snapshot *snapshot)
{
	vector_deinit(&snapshot->records);
	arena_deinit(&snapshot->strings);
}

static struct record *add(struct snapshot *snapshot, enum record_kind kind, int pid, int tid)
{
	struct record *record = vector_at(&snapshot->records, snapshot->records.count);
	record->kind = kind;
	record->mode = pid < 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	record->pid = pid;
	record->tid = tid;
	record->cpu = -1;
	return record;
}

/* Returns the address of _stext, which every kernel lists, or 0 where it is hidden. */
static u64 find_kernel_text(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	if (!symbols)
		return 0;
	u64 address = 0;
	char line[256];
	for (int i = 0; i < MOST_LINES_BEFORE_TEXT && fgets(line, sizeof line, symbols); i++) {
		const char *last = strrchr(line, ' ');
		if (last && text_equal(last, " _stext\n")) {
			address = strtoull(line, NULL, 16);
			break;
		}
	}
	fclose(symbols);
	return address;
}

static void add_kernel_mapping(struct snapshot *snapshot, const char *path, u64 start, u64 size,
			       const char *notes)
{
	add(snapshot, RECORD_MAPPING, -1, 0)->mapping = (struct mapping_record){
		.start = start,
		.size = size,
		.path = arena_text(&snapshot->strings, path),
		.identity.build_id = build_id_of_notes(notes),
		.is_executable = true,
	};
}

/* A line is "name size users dependants state address". */
static void add_module(struct snapshot *snapshot, char *line)
{
	const char *name = strsep(&line, " ");
	const char *address = line ? strstr(line, " 0x") : NULL;
	u64 start = address ? strtoull(address, NULL, 16) : 0;
	if (!start)
		return;
	AUTO_FREE char *path = text_format("[%s]", name);
	AUTO_FREE char *notes = text_format("/sys/module/%s/notes/.note.gnu.build-id", name);
	add_kernel_mapping(snapshot, path, start, strtoull(line, NULL, 10), notes);
}

/* A module's size includes its data, which since Linux 6.4 is elsewhere, so sizes may overlap. */
static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct record *)a)->mapping.start,
		       ((const struct record *)b)->mapping.start);
}

void snapshot_kernel(struct snapshot *snapshot)
{
	u64 text = find_kernel_text();
	u64 start = text ? text : arch_of_host()->kernel_start;
	add_kernel_mapping(snapshot, "[kernel.kallsyms]_stext", start, UINT64_MAX - start,
			   "/sys/kernel/notes");
	vector_last(&snapshot->records)->mapping.offset = text;
	size_t first_module = snapshot->records.count;
	AUTO_FREE char *modules = file_text("/proc/modules");
	for (char *rest = modules; rest;)
		add_module(snapshot, strsep(&rest, "\n"));
	qsort(snapshot->records.items + first_module, snapshot->records.count - first_module,
	      sizeof(struct record), compare_starts);
}

/* A line is "start-end permissions offset major:minor inode path". */
static bool parse_mapping(char *line, struct mapping_record *mapping)
{
	mapping->start = strtoull(line, &line, 16);
	if (*line != '-')
		return false;
	mapping->size = strtoull(line + 1, &line, 16) - mapping->start;
	if (strlen(line) < 6)
		return false;
	mapping->is_executable = line[3] == 'x';
	mapping->offset = strtoull(line + 5, &line, 16);
	mapping->identity.major = strtoul(line, &line, 16);
	mapping->identity.minor = strtoul(line + (*line == ':'), &line, 16);
	mapping->identity.inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	mapping->path = *line && !text_starts_with(line, "[anon:") ? line : "//anon";
	return true;
}

/* Returns false if this thread shows no mappings, as one that has exited does not. */
static bool add_mappings(struct snapshot *snapshot, struct opened_files *files, int pid, int tid,
			 bool with_data)
{
	AUTO_FREE char *maps = file_text("/proc/%d/task/%d/maps", pid, tid);
	if (!maps || !*maps)
		return false;
	for (char *rest = maps; rest;) {
		struct mapping_record mapping = { 0 };
		if (!parse_mapping(strsep(&rest, "\n"), &mapping) ||
		    !(mapping.is_executable || with_data))
			continue;
		mapping.path = opened_files_plain_path(arena_text(&snapshot->strings, mapping.path),
						       &snapshot->strings);
		mapping.opened = opened_files_get(files, tid, &mapping);
		add(snapshot, RECORD_MAPPING, pid, tid)->mapping = mapping;
	}
	return true;
}

void snapshot_process(struct snapshot *snapshot, struct opened_files *files, int pid,
		      bool with_data)
{
	AUTO_VECTOR int_vector tids = { 0 };
	proc_list_threads(pid, &tids);
	vector_each(tid, &tids) {
		AUTO_FREE char *name = file_text("/proc/%d/task/%d/comm", pid, *tid);
		if (name)
			add(snapshot, RECORD_COMM, pid, *tid)->comm.name =
				arena_text(&snapshot->strings, name);
	}
	vector_each(tid, &tids)
		if (add_mappings(snapshot, files, pid, *tid, with_data))
			break;
}

static void add_cpu_model(fact_list *facts)
{
	FILE *info = fopen("/proc/cpuinfo", "re");
	if (!info)
		return;
	char line[256];
	for (int i = 0; i < 8 && fgets(line, sizeof line, info); i++) {
		const char *value = strstr(line, ": ");
		if (value && text_starts_with(line, "model name"))
			facts_add(facts, FACT_CPU, "%.*s", (int)strcspn(value + 2, "\n"),
				  value + 2);
	}
	fclose(info);
}

void snapshot_machine(fact_list *facts)
{
	struct utsname system;
	facts_set_captured(facts);
	if (uname(&system) == 0) {
		facts_add(facts, FACT_HOSTNAME, "%s", system.nodename);
		facts_add(facts, FACT_RELEASE, "%s", system.release);
	}
	facts_add(facts, FACT_SEAR_VERSION, SEAR_VERSION);
	facts_add(facts, FACT_ARCH, "%s", arch_of_host()->name);
	facts_add(facts, FACT_CPUS_ONLINE, "%ld", sysconf(_SC_NPROCESSORS_ONLN));
	facts_add(facts, FACT_CPUS_AVAILABLE, "%ld", sysconf(_SC_NPROCESSORS_CONF));
	add_cpu_model(facts);
	facts_add(facts, FACT_MEMORY, "%" PRIu64 " kB",
		  (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / KIB);
}
