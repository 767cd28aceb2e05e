#include "analysis/vm_exits.h"

#define REASON_MARK "reason "

enum role { ROLE_ENTRY, ROLE_EXIT, ROLE_MMIO, ROLE_PORT };
enum { MMIO_READ = 1, MMIO_WRITE = 2 };

static const struct known_tracepoint tracepoints[] = {
	{ "kvm:kvm_entry", ROLE_ENTRY, { "vcpu_id" } },
	/* x86 has the first two fields, and ARM the others. */
	{ "kvm:kvm_exit", ROLE_EXIT, { "exit_reason", "isa", "ret", "esr_ec" } },
	{ "kvm:kvm_mmio", ROLE_MMIO, { "gpa", "type" } },
	{ "kvm:kvm_pio", ROLE_PORT, { "port", "rw" } },
	{ 0 },
};

struct vcpu_thread {
	u64 vcpu, exit_time;
	u64 start_time;
	u32 name; /* of what ends at the next entry, or 0 */
};

/*
 * The tracepoint's own format has the names: "vcpu 0 reason HLT rip ..." on x86, and
 * "TRAP: HSR_EC: 0x0024 (DABT_LOW), PC: ..." on ARM.
 */
static u32 reason_of(struct vm_exits *exits, struct profile *profile, const struct sample *sample,
		     const u64 *fields)
{
	struct group_total *reason = grouping_at(&exits->reasons, fields, MOST_KNOWN_FIELDS);
	if (reason->marked)
		return reason->marked;
	AUTO_OUTPUT struct output line = OUTPUT_IN_MEMORY;
	trace_formats_write(&exits->known.formats, profile, sample, &line);
	const char *text = output_contents(&line);
	const char *mark = strstr(text, REASON_MARK);
	if (mark)
		text = mark + strlen(REASON_MARK);
	else if (strncmp(text, "TRAP:", strlen("TRAP:")) == 0 && strchr(text, '('))
		text = strchr(text, '(') + 1;
	size_t length = strcspn(text, " :)");
	AUTO_FREE char *name = length && !memchr(text, '=', length) ?
				       text_copy_sized(text, length) :
				       text_format("0x%" PRIx64, fields[0] | fields[3]);
	return reason->marked = string_pool_add(&profile->strings, name);
}

static u32 access_name(struct profile *profile, u64 address, const char *direction)
{
	AUTO_FREE char *name = text_format("0x%" PRIx64 ":%s", address, direction);
	return string_pool_add(&profile->strings, name);
}

static void finish(struct vm_exits *exits, struct vcpu_thread *thread, u64 time)
{
	if (thread->name && (exits->vcpu == EVERY_VCPU || exits->vcpu == thread->vcpu))
		spread_add(&GROUP_AT(&exits->totals, thread->name)->spread,
			   time - MIN(thread->start_time, time));
	thread->name = 0;
}

static void begin(struct vcpu_thread *thread, u32 name, u64 time)
{
	thread->name = name;
	thread->start_time = time;
}

/* A write is traced before the device has it, and a read once the device has answered. */
static void take_sample(struct vm_exits *exits, struct profile *profile,
			const struct sample *sample)
{
	u64 fields[MOST_KNOWN_FIELDS];
	int role = known_tracepoints_read(&exits->known, profile, sample, fields);
	if (role == NOT_KNOWN)
		return;
	struct vcpu_thread *thread =
		vector_at(&exits->threads, profile->threads.items[sample->thread].identity);
	bool is_mmio = role == ROLE_MMIO && exits->view == EXITS_BY_MMIO;
	if (role == ROLE_ENTRY) {
		thread->vcpu = fields[0];
		finish(exits, thread, sample->time);
	} else if (role == ROLE_EXIT) {
		thread->exit_time = sample->time;
		begin(thread,
		      exits->view == EXITS_BY_REASON ? reason_of(exits, profile, sample, fields) :
						       0,
		      sample->time);
	} else if (role == ROLE_PORT && exits->view == EXITS_BY_PORT) {
		begin(thread, access_name(profile, fields[0], fields[1] ? "POUT" : "PIN"),
		      sample->time);
	} else if (is_mmio && fields[1] == MMIO_WRITE) {
		begin(thread, access_name(profile, fields[0], "W"), sample->time);
	} else if (is_mmio && fields[1] == MMIO_READ && thread->exit_time) {
		begin(thread, access_name(profile, fields[0], "R"), thread->exit_time);
		finish(exits, thread, sample->time);
	}
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		take_sample(CONTAINER_OF(sink, struct vm_exits, sink), profile, &samples[i]);
	return NULL;
}

static struct error *take_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	/* If its entry was lost, an exit would seem to last until the next. */
	if (event->kind == RECORD_LOST)
		CONTAINER_OF(sink, struct vm_exits, sink)->threads.count = 0;
	return NULL;
}

void vm_exits_init(struct vm_exits *exits, enum exit_view view, u64 vcpu)
{
	*exits = (struct vm_exits){ { take_samples, take_task_event, .ignores_stacks = true },
				    view,
				    vcpu,
				    .known.table = tracepoints };
}

void vm_exits_deinit(struct vm_exits *exits)
{
	grouping_deinit(&exits->totals);
	grouping_deinit(&exits->reasons);
	known_tracepoints_deinit(&exits->known);
	vector_deinit(&exits->threads);
}

bool vm_exits_were_recorded(struct vm_exits *exits, const struct profile *profile)
{
	static const enum role needed[] = { [EXITS_BY_REASON] = ROLE_EXIT,
					    [EXITS_BY_MMIO] = ROLE_MMIO,
					    [EXITS_BY_PORT] = ROLE_PORT };
	return known_tracepoints_have(&exits->known, profile, ROLE_ENTRY) &&
	       known_tracepoints_have(&exits->known, profile, (int)needed[exits->view]);
}
