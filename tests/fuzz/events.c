/*
 * The target for what -e, -j and `probe` take. The PMUs and the one tracepoint are made up, and
 * the parser is lent no reader of probes, so nothing in the kernel is touched.
 */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "fuzz.h"
#include "os/event_parse.h"
#include "os/tracefs.h"
#include "os/vendor_events.h"
#include "probe/spec.h"

#define DEVICES "sysfs/bus/event_source/devices/"

STAND_IN(tracepoints_match);
STAND_IN(tracepoint_add);
STAND_IN(vendor_events_list);

/* Looking for the nearest of thousands of names would take most of the time. */
struct error *fake_vendor_events_list(vendor_event_list *events)
{
	return NULL;
}

struct error *fake_tracepoints_match(const char *system, const char *name, text_vector *names)
{
	if (fnmatch(system, "demo", 0) == 0 && fnmatch(name, "tick", 0) == 0)
		vector_push(names, text_copy("demo:tick"));
	return NULL;
}

struct error *fake_tracepoint_add(const char *name, event_list *events)
{
	if (!text_equal(name, "demo:tick"))
		return error_system(ENOENT, "no tracepoint");
	struct event *event = event_list_add(events, name);
	event->attr.type = PERF_TYPE_TRACEPOINT;
	event->format = text_copy("name: tick\nID: 7\nformat:\n"
				  "\tfield:int count;\toffset:8;\tsize:4;\tsigned:1;\n");
	return NULL;
}

static void write_file(const char *path, const char *text)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		AUTO_FREE char *folder = text_copy_sized(path, slash - path);
		mkdir(folder, 0700);
	}
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	fuzz_require(!file_write_all(fd, text, strlen(text)));
}

static void make_sysfs(void)
{
	write_file(DEVICES "cpu/type", "4\n");
	write_file(DEVICES "cpu/format/event", "config:0-7,32-35\n");
	write_file(DEVICES "cpu/format/umask", "config1:0-63\n");
	write_file(DEVICES "cpu/events/loads", "event=0xcd,umask=?\n");
	setenv("SEAR_SYSFS", "sysfs", true);
}

static bool parse_probe(const char *text, bool is_range)
{
	CLEANUP(probe_spec_deinit) struct probe_spec spec = { 0 };
	u64 last_line;
	return fuzz_succeeded(is_range ? probe_spec_parse_range(text, &spec, &last_line) :
					 probe_spec_parse(text, &spec));
}

/* The first character chooses the parser. */
static bool parse(struct bytes input)
{
	static bool has_sysfs;
	if (!has_sysfs)
		make_sysfs();
	has_sysfs = true;
	if (!input.size)
		return false;
	AUTO_FREE char *text = text_format("%.*s", (int)input.size - 1,
					   input.size > 1 ? (const char *)input.data + 1 : "");
	u64 bits = 0;
	if (*input.data == 'j')
		return fuzz_succeeded(branch_filter_parse(text, &bits));
	if (*input.data == 'p' || *input.data == 'L')
		return parse_probe(text, *input.data == 'L');
	CLEANUP(event_list_deinit) event_list events = { 0 };
	if (!fuzz_succeeded(events_parse(text, &events)))
		return false;
	fuzz_require(events.count > 0);
	return true;
}
FUZZ_TARGET(event_syntax, parse);
