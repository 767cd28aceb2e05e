#include "runtime/jit/process.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/threads.h"
#include "object/generated_image.h"
#include "object/image_release.h"
#include "runtime/jit/hot_code.h"
#include "unwind/unwinder.h"

#define PROBE_INTERVAL (100 * NS_PER_MS)
/* A chain of daemons that each fork and exit must not grow without end. */
#define MOST_ANCESTORS 8
/* How far a worker may be behind another, and behind the clock. */
#define LONGEST_DISORDER NS_PER_SECOND
#define LONGEST_DELAY (10 * NS_PER_SECOND)
#define NOTABLE_LATE_FRAMES 50
#define TRAMPOLINE_PREFIX "py::"
#define UNCERTAIN_SUFFIX " [or earlier code]"

/* What a pc is, in a form that outlasts the lock. */
struct named_code {
	struct image *image; /* NULL if nothing names it */
	u64 definition;
	struct code_range range;
	bool is_trampoline, is_uncertain;
};

static struct jit_process *process_of(struct stepper *stepper)
{
	return CONTAINER_OF(stepper, struct jit_process, stepper);
}

static void probe(struct jit_process *process)
{
	process->probe_time = clock_now();
	int fd = map_file_open(&process->map_file);
	if (fd >= 0)
		code_log_use(&process->map, fd);
}

static u64 before(u64 time, u64 interval)
{
	return time - MIN(time, interval);
}

static void read_logs(struct jit_process *process, bool probes)
{
	u64 now = clock_now();
	process->map.horizon = process->dump.horizon =
		MAX(before(MIN(process->walked_until, now), LONGEST_DISORDER),
		    before(now, LONGEST_DELAY));
	if (probes)
		probe(process);
	if (probes || process->map.fd >= 0)
		code_log_read(&process->map);
	code_log_read(&process->dump);
}

bool jit_process_follow(struct jit_process *process)
{
	HOLD_LOCK(&process->lock);
	read_logs(process, clock_now() >= process->probe_time + PROBE_INTERVAL);
	return process->map.fd >= 0 || process->dump.fd >= 0;
}

void jit_process_secure_map(struct jit_process *process, bool removes)
{
	HOLD_LOCK(&process->lock);
	probe(process);
	if (removes)
		map_file_remove(&process->map_file);
}

/* A jitdump has exact times and lines, but its writer may be holding the latest records back. */
static bool prefers_dump(struct code_match in_dump, struct code_match in_map)
{
	return in_dump.code &&
	       (!in_map.code || in_map.code->born.earliest <= in_dump.code->born.latest ||
		(in_map.code->start == in_dump.code->start &&
		 in_map.code->size == in_dump.code->size));
}

static struct named_code define(struct jit_process *process, struct code_table *table,
				struct code_match match, u64 address, bool is_sampled)
{
	if (!process->image)
		process->image =
			image_set_add(process->context->images,
				      &(struct image_spec){ IMAGE_GENERATED, process->map_file.path,
							    .fd = -1, .root = -1 });
	image_retire_definitions(process->image, *process->context->named_until);
	const struct code *code = match.code;
	table->codes.items[code - table->codes.items].was_sampled = true;
	const char *name = string_pool_text(&table->texts, code->name);
	AUTO_FREE char *hedged =
		match.is_uncertain ? text_format("%s" UNCERTAIN_SUFFIX, name) : NULL;
	struct definition definition = {
		{ hedged ? hedged : name }, address, code->start, code->size
	};
	const struct code_line *line = code_table_line(table, code, address);
	if (line) {
		definition.location.file = string_pool_text(&table->texts, line->file);
		definition.location.line = line->line;
	}
	if (is_sampled && !match.is_uncertain)
		jit_note_sample(process->image, process->pid, table, code, name);
	return (struct named_code){ process->image,
				    image_define(process->image, &definition),
				    { code->start, code->size },
				    text_starts_with(name, TRAMPOLINE_PREFIX),
				    match.is_uncertain };
}

static struct named_code name_own(struct jit_process *process, u64 address, u64 time,
				  bool is_sampled)
{
	HOLD_LOCK(&process->lock);
	u64 needed = process->context->is_live ? time : 0;
	if (process->map.read_time <= needed || process->dump.read_time <= needed)
		read_logs(process, process->map.fd < 0);
	struct code_match in_map = code_table_find(&process->map.table, address, time);
	struct code_match in_dump = code_table_find(&process->dump.table, address, time);
	if (prefers_dump(in_dump, in_map) && in_dump.code->name)
		return define(process, &process->dump.table, in_dump, address, is_sampled);
	return in_map.code ? define(process, &process->map.table, in_map, address, is_sampled) :
			     (struct named_code){ 0 };
}

static struct named_code name_code(struct jit_process *process, u64 address, u64 time,
				   bool is_sampled)
{
	struct named_code code = { 0 };
	for (; process && !code.image; process = process->parent) {
		code = name_own(process, address, time, is_sampled);
		time = MIN(time, process->fork_time);
	}
	return code;
}

/* A runtime's own stepper knows better than any map, whichever of the two was attached first. */
static enum step ask_later_steppers(struct stepper *stepper, struct walk *walk)
{
	bool is_later = false;
	vector_each(attachment, &walk->space->attachments) {
		struct stepper *other = CONTAINER_OF(*attachment, struct stepper, attachment);
		enum step step = is_later && other->step != stepper->step ?
					 other->step(other, walk) :
					 STEP_NOT_MINE;
		if (step != STEP_NOT_MINE)
			return step;
		is_later |= other == stepper;
	}
	return STEP_NOT_MINE;
}

static struct host_function host_of(struct jit_process *process, const struct arch *arch)
{
	HOLD_LOCK(&process->lock);
	if (process->language == LANGUAGE_PHP && !process->host.image)
		process->host = jit_find_php_interpreter(arch, process->program);
	return process->host;
}

static enum step step_out(struct jit_process *process, struct walk *walk,
			  const struct named_code *code)
{
	if (code->is_trampoline)
		return jit_step_trampoline(walk, code->range);
	if (process->language == LANGUAGE_NODE && jit_step_before_prologue(walk, code->range))
		return STEP_TO_CALLER;
	struct host_function host = host_of(process, walk->arch);
	enum step step = host.offset ? jit_step_into_host(walk, &host) : STEP_NOT_MINE;
	return step == STEP_NOT_MINE ?
		       jit_step_frame(walk, code->range, process->context->is_live) :
		       step;
}

static void count_frame(struct jit_process *process, const struct named_code *code, u64 address)
{
	HOLD_LOCK(&process->lock);
	if (!code->image)
		process->unnamed_address = address;
	process->unnamed_frames += !code->image;
	process->uncertain_frames += code->is_uncertain;
}

static enum step step(struct stepper *stepper, struct walk *walk)
{
	enum step outcome = ask_later_steppers(stepper, walk);
	u64 address = walk_pc(walk) - !walk->pc_is_exact;
	const struct mapping *mapping = space_find(walk->space, address);
	if (outcome != STEP_NOT_MINE || !mapping)
		return outcome;
	struct jit_process *process = process_of(stepper);
	struct named_code code = name_code(process, address, walk->time, walk->pc_is_exact);
	if (code.image)
		walk_add_frame(walk, code.image, code.definition,
			       code.is_trampoline ? CODE_INTERPRETED : CODE_JIT);
	outcome = code.image ? STEP_TO_CALLER : STEP_NOT_MINE;
	if (walk->stack.size && (code.image || !mapping_is_native(mapping))) {
		if (!code.image)
			walk_add_frame(walk, mapping->image, address - mapping->bias, CODE_JIT);
		outcome = step_out(process, walk, &code);
	}
	if (!code.image || code.is_uncertain)
		count_frame(process, &code, address);
	return outcome;
}

static enum step finish(struct stepper *stepper, struct walk *walk, enum step outcome)
{
	struct jit_process *process = process_of(stepper);
	HOLD_LOCK(&process->lock);
	process->samples++;
	process->walked_until = MAX(process->walked_until, walk->time);
	return outcome;
}

static void report_log(const struct jit_process *process, const struct code_log *log,
		       const char *path, const char *refusal)
{
	fact_list *troubles = &process->findings->troubles;
	const char *trouble = log->trouble ? log->trouble : refusal;
	bool came_late = log->is_live && process->unnamed_frames >= NOTABLE_LATE_FRAMES &&
			 code_table_find(&log->table, process->unnamed_address, UINT64_MAX).code;
	if (trouble)
		facts_add(troubles, FACT_ADVICE, "%s of process %d was %s: %s", path, process->pid,
			  log->table.codes.count ? "read only in part" : "not read", trouble);
	else if (log->table.has_forgotten)
		facts_add(
			troubles, FACT_ADVICE,
			"%s of process %d names more code than sear keeps, so the oldest that had "
			"no samples was forgotten: record for a shorter time",
			path, process->pid);
	else if (came_late)
		facts_add(
			troubles, FACT_ADVICE,
			"%s named some code too late: have its writer flush each entry, or record "
			"with --keep-stacks -o - >FILE and read that",
			path);
	else if (log->bad_lines)
		facts_add(troubles, FACT_ADVICE,
			  "%s of process %d has %" PRIu64 " line%s other than 'START SIZE NAME'",
			  path, process->pid, log->bad_lines, log->bad_lines == 1 ? "" : "s");
}

static bool has_announced(const struct jit_process *process)
{
	return process->map.table.codes.count || process->dump.table.codes.count;
}

static void report(const struct jit_process *process)
{
	struct jit_findings *findings = process->findings;
	HOLD_LOCK(&findings->lock);
	findings->uncertain_frames += process->uncertain_frames;
	if (process->unnamed_frames) {
		report_log(process, &process->map, process->map_file.path,
			   process->map_file.refusal);
		report_log(process, &process->dump, process->dump_path, NULL);
	}
	bool is_python =
		process->language == LANGUAGE_PYTHON || process->language == LANGUAGE_OLD_PYTHON;
	if (is_python && !has_announced(process) && !process->parent)
		findings->unhelped_samples[process->language] += process->samples;
	else if (!is_python && !has_announced(process))
		findings->unhelped_samples[process->language] += process->unnamed_frames;
}

static void destroy(struct attachment *attachment)
{
	struct jit_process *process =
		CONTAINER_OF(attachment, struct jit_process, stepper.attachment);
	if (process->context->is_live && process->unnamed_frames)
		read_logs(process, false);
	report(process);
	if (process->image)
		image_abandon(process->image);
	jit_process_release(process->parent);
	map_file_deinit(&process->map_file);
	code_log_deinit(&process->map);
	code_log_deinit(&process->dump);
	free(process->dump_path);
	pthread_mutex_destroy(&process->lock);
	free(process);
}

static void inherit(struct jit_process *process, struct jit_process *parent, u64 time)
{
	unsigned depth = 0;
	for (const struct jit_process *ancestor = parent; ancestor; ancestor = ancestor->parent)
		depth++;
	process->parent = jit_process_retain(depth < MOST_ANCESTORS ? parent : parent->parent);
	/* Only the thread that calls this writes these two. */
	process->language = parent->language;
	process->program = parent->program;
	/* PHP's workers share one buffer of code, and the map that their parent opened. */
	process->fork_time = parent->language == LANGUAGE_PHP ? UINT64_MAX : time;
}

struct jit_process *jit_process_create(const struct runtime_context *context,
				       struct jit_findings *findings, const struct record *record,
				       struct jit_process *parent)
{
	struct jit_process *process = NEW(struct jit_process);
	*process = (struct jit_process){ .stepper = { { 1, destroy }, step, finish },
					 .context = context,
					 .findings = findings,
					 .pid = record->pid,
					 .lock = PTHREAD_MUTEX_INITIALIZER };
	if (parent)
		inherit(process, parent, record->time);
	code_log_init(&process->map, LOG_PERF_MAP, context->is_live);
	code_log_init(&process->dump, LOG_JITDUMP, context->is_live);
	if (context->is_live)
		map_file_init_live(&process->map_file, record->pid, record->tid, record->time);
	else
		map_file_init_recorded(&process->map_file, record->pid, context->naming->symfs);
	return process;
}

struct jit_process *jit_process_retain(struct jit_process *process)
{
	process->stepper.attachment.references++;
	return process;
}

void jit_process_release(struct jit_process *process)
{
	struct attachment *attachment = process ? &process->stepper.attachment : NULL;
	if (attachment && --attachment->references == 0)
		attachment->destroy(attachment);
}

void jit_process_set_language(struct jit_process *process, enum language language,
			      struct image *program)
{
	HOLD_LOCK(&process->lock);
	process->language = language;
	process->program = program;
}

static int open_dump(const struct jit_process *process, const struct mapping_record *mapping)
{
	if (process->context->is_live)
		return mapping->opened ? fcntl(mapping->opened->fd, F_DUPFD_CLOEXEC, 0) : -1;
	const char *symfs = process->context->naming->symfs;
	AUTO_CLOSE int root = symfs ? open(symfs, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	int fd = root < 0 ? -1 : file_open_regular(root, mapping->path);
	return fd < 0 ? file_open_regular(-1, mapping->path) : fd;
}

void jit_process_use_dump(struct jit_process *process, const struct record *record)
{
	HOLD_LOCK(&process->lock);
	if (process->dump_path && text_equal(process->dump_path, record->mapping.path))
		return;
	free(process->dump_path);
	process->dump_path = text_copy(record->mapping.path);
	struct code_log *dump = &process->dump;
	code_log_use(dump, open_dump(process, &record->mapping));
	free(dump->trouble);
	dump->trouble = dump->fd < 0 ? text_copy("it could not be opened") : NULL;
	dump->read_time = 0;
	dump->has_other_clock = !process->context->has_monotonic_times;
	dump->mapping_time = record->time;
}
