#include "analysis/syscall_tracer.h"

#include "base/text.h"

#define MOST_TEXT_FIELDS 3
#define MOST_COPIED_TEXTS 8
#define NO_CALL (-1)

enum role { ROLE_ENTER, ROLE_EXIT };
enum { FIELD_ID, FIELD_ARGUMENTS, FIELD_RESULT = FIELD_ARGUMENTS };

static const struct known_tracepoint tracepoints[] = {
	{ "raw_syscalls:sys_enter", ROLE_ENTER, { "id", "args" } },
	{ "raw_syscalls:sys_exit", ROLE_EXIT, { "id", "ret" } },
	{ 0 },
};

/* A string that the kernel copied during a call, and where the program had it. */
struct copied_text {
	u64 address;
	char *text;
};

struct text_fields {
	bool is_looked_up;
	size_t count;
	const struct tracepoint_field *addresses[MOST_TEXT_FIELDS], *texts[MOST_TEXT_FIELDS];
};

bool event_is_page_fault(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void choose_abis(struct syscall_tracer *tracer, const struct profile *profile)
{
	const char *machine = facts_get(&profile->facts, FACT_ARCH);
	const struct arch *arch = machine ? arch_by_name(machine) : arch_of_host();
	syscall_abi_init(&tracer->native, arch, arch ? arch->word_size : sizeof(u64));
	syscall_abi_init(&tracer->narrow,
			 arch == &arch_arm64 || arch == &arch_armv7 ? &arch_armv7 : NULL,
			 sizeof(u32));
	tracer->has_abis = true;
}

static const struct syscall_abi *abi_of(const struct syscall_tracer *tracer, s32 pid)
{
	return id_map_find(&tracer->narrow_processes, (u32)pid) ? &tracer->narrow : &tracer->native;
}

static struct call_facts facts_of(struct syscall_tracer *tracer, const struct traced_call *call)
{
	struct call_facts rare = { 0 };
	struct call_facts *facts =
		call->number >= 0 && call->number < SYSCALL_DIRECT_NUMBERS ?
			&tracer->facts[call->abi == &tracer->narrow][call->number] :
			&rare;
	const struct syscall *syscall = call->syscall;
	if (UNLIKELY(!facts->is_known))
		*facts = (struct call_facts){ true, syscall_choice_has(tracer->choice, syscall),
					      syscall && text_ends_with(syscall->name, "sigreturn"),
					      syscall ? descriptor_effect_of(syscall) : KEEPS_FDS };
	return *facts;
}

static void forget_texts(struct traced_thread *thread)
{
	vector_each(copied, &thread->texts)
		free(copied->text);
	thread->texts.count = 0;
}

static void find_texts(struct syscall_tracer *tracer, const struct profile *profile,
		       struct traced_thread *thread)
{
	struct traced_call *call = &thread->call;
	const struct tracer_hooks *hooks = &tracer->hooks;
	for (u32 i = 0; call->has_entry && call->syscall && i < call->syscall->argument_count;
	     i++) {
		if (call->syscall->arguments[i].kind != ARGUMENT_TEXT)
			continue;
		char *text = hooks->take_text ?
				     hooks->take_text(hooks->text_source,
						      profile->threads.items[thread->row].tid,
						      call->entry_time, i, call->exit_time) :
				     NULL;
		if (text)
			vector_push(&thread->texts,
				    (struct copied_text){ call->arguments[i], text });
		vector_each(copied, &thread->texts)
			if (!call->texts[i] && copied->address == call->arguments[i])
				call->texts[i] = copied->text;
	}
}

static void announce(struct syscall_tracer *tracer, const struct profile *profile,
		     struct traced_thread *thread)
{
	if (!thread->call.has_entry || thread->was_announced || !tracer->hooks.call ||
	    tracer->sink.is_done || !facts_of(tracer, &thread->call).is_chosen)
		return;
	thread->was_announced = true;
	find_texts(tracer, profile, thread);
	tracer->hooks.call(tracer->hooks.context, profile, &thread->call);
}

static void begin_call(struct syscall_tracer *tracer, const struct profile *profile,
		       struct traced_thread *thread, s64 number)
{
	thread->abi = abi_of(tracer, profile->threads.items[thread->row].pid);
	thread->call = (struct traced_call){ thread->abi, syscall_by_number(thread->abi, number),
					     number, thread->row };
	thread->was_announced = false;
}

static u32 stack_of(const struct profile *profile, const struct sample *sample)
{
	return profile->totals.items[sample->event].has_stacks ? sample->stack : 0;
}

static void note_entry(struct syscall_tracer *tracer, const struct profile *profile,
		       struct traced_thread *thread, const struct sample *sample,
		       const struct known_event *event)
{
	struct bytes raw = sample->payload->raw;
	struct traced_call *call = &thread->call;
	/* The last call's exit was lost. */
	if (call->has_entry) {
		announce(tracer, profile, thread);
		forget_texts(thread);
	}
	begin_call(tracer, profile, thread, (s64)field_number(event->fields[FIELD_ID], raw));
	call->has_entry = true;
	call->entry_time = sample->time;
	call->stack = stack_of(profile, sample);
	for (size_t i = 0; tracer->hooks.call && i < SYSCALL_MOST_ARGUMENTS; i++)
		call->arguments[i] = field_item(event->fields[FIELD_ARGUMENTS], raw, i);
}

static void count_call(struct syscall_tracer *tracer, const struct traced_thread *thread)
{
	const struct traced_call *call = &thread->call;
	u64 index = thread - tracer->threads.items;
	struct group_total *total = GROUP_AT(&tracer->calls, index, call->number);
	spread_add(&total->spread, call->has_entry ? call->exit_time - call->entry_time : 0);
	if (!call->error)
		return;
	total->marked++;
	GROUP_AT(&tracer->errors, index, call->number, call->error)->marked++;
}

static void note_exit(struct syscall_tracer *tracer, const struct profile *profile,
		      struct traced_thread *thread, const struct sample *sample,
		      const struct known_event *event)
{
	struct bytes raw = sample->payload->raw;
	struct traced_call *call = &thread->call;
	s64 number = (s64)field_number(event->fields[FIELD_ID], raw);
	/* A return from a signal handler restores the registers, and loses its own number. */
	if (number == NO_CALL && !(call->has_entry && facts_of(tracer, call).is_signal_return))
		return;
	if (!call->has_entry || (number != NO_CALL && number != call->number))
		begin_call(tracer, profile, thread, number);
	struct call_facts facts = facts_of(tracer, call);
	call->has_exit = true;
	call->exit_time = MAX(sample->time, call->entry_time);
	call->stack = call->stack ? call->stack : stack_of(profile, sample);
	call->result = (s64)field_number(event->fields[FIELD_RESULT], raw);
	if (call->result < 0 && call->result >= -LARGEST_ERRNO && !facts.is_signal_return)
		call->error = (int)-call->result;
	if (facts.is_chosen)
		count_call(tracer, thread);
	if (tracer->hooks.call) {
		find_texts(tracer, profile, thread);
		if (facts.is_chosen)
			tracer->hooks.call(tracer->hooks.context, profile, call);
		if (facts.effect && call->has_entry && tracer->follows_descriptors)
			descriptors_note_call(&tracer->descriptors,
					      profile->threads.items[thread->row].pid, facts.effect,
					      call->arguments, call->texts, call->result);
	}
	call->has_entry = false;
	forget_texts(thread);
}

/* Newer kernels add the text __NAME_val to the tracepoint of a call whose argument is NAME. */
static const struct text_fields *text_fields_of(struct syscall_tracer *tracer,
						const struct profile *profile, u32 event)
{
	struct text_fields *found = vector_at(&tracer->text_fields, event);
	if (found->is_looked_up)
		return found;
	found->is_looked_up = true;
	const struct tracepoint *format = trace_formats_get(&tracer->known.formats, profile, event);
	vector_each(field, &format->fields) {
		AUTO_FREE char *name = text_equal(field->name, COPIED_ADDRESS_FIELD) ?
					       text_copy(COPIED_TEXT_FIELD) :
					       text_format("__%s_val", field->name);
		const struct tracepoint_field *text = tracepoint_find(format, name);
		if (!text || found->count == MOST_TEXT_FIELDS)
			continue;
		found->addresses[found->count] = field;
		found->texts[found->count++] = text;
	}
	return found;
}

static void note_texts(struct traced_thread *thread, const struct text_fields *fields,
		       struct bytes raw)
{
	for (size_t i = 0; i < fields->count && thread->texts.count < MOST_COPIED_TEXTS; i++) {
		struct bytes text = field_text(fields->texts[i], raw);
		/* With not even a NUL, the kernel could not read it. */
		if (field_bytes(fields->texts[i], raw).size)
			vector_push(&thread->texts,
				    (struct copied_text){
					    field_number(fields->addresses[i], raw),
					    text_copy_sized((const char *)text.data, text.size) });
	}
}

static void note_other(struct syscall_tracer *tracer, const struct profile *profile,
		       struct traced_thread *thread, const struct sample *sample)
{
	const struct event *event = &profile->events.items[sample->event];
	const struct text_fields *fields = text_fields_of(tracer, profile, sample->event);
	if (fields->count && sample->payload && syscall_tracer_saw_events(tracer, profile)) {
		note_texts(thread, fields, sample->payload->raw);
		return;
	}
	if (event_is_page_fault(event))
		*(event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? &thread->major_faults :
									&thread->minor_faults) += 1;
	if (tracer->hooks.other)
		tracer->hooks.other(tracer->hooks.context, profile, sample);
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct syscall_tracer *tracer = CONTAINER_OF(sink, struct syscall_tracer, sink);
	if (!tracer->has_abis)
		choose_abis(tracer, profile);
	for (const struct sample *sample = samples; sample < samples + count && !sink->is_done;
	     sample++) {
		const struct thread *row = &profile->threads.items[sample->thread];
		if (int_vector_contains(tracer->ignored_pids, row->pid))
			continue;
		tracer->first_time = tracer->first_time ? tracer->first_time : sample->time;
		struct traced_thread *thread = vector_at(&tracer->threads, row->identity);
		thread->row = sample->thread;
		const struct known_event *event =
			known_event_of(&tracer->known, profile, sample->event);
		if (event->role == NOT_KNOWN || !sample->payload)
			note_other(tracer, profile, thread, sample);
		else if (event->role == ROLE_ENTER)
			note_entry(tracer, profile, thread, sample, event);
		else
			note_exit(tracer, profile, thread, sample, event);
	}
	return NULL;
}

/* No sample says how wide its process is, but only a 32-bit one has its vDSO this low. */
static void note_width(struct syscall_tracer *tracer, const struct profile *profile,
		       const struct task_event *event)
{
	u32 pid = profile->threads.items[event->thread].pid;
	u32 parent = profile->threads.items[event->other_thread].pid;
	bool is_vdso = event->kind == RECORD_MAPPING &&
		       (profile->images.items[event->image].kind == IMAGE_VDSO ||
			text_equal(profile_text(profile, profile->images.items[event->image].path),
				   "[sigpage]"));
	bool is_fork = event->kind == RECORD_FORK && !event->is_synthetic;
	if ((is_vdso && event->start <= UINT32_MAX) ||
	    (is_fork && id_map_find(&tracer->narrow_processes, parent)))
		id_map_insert(&tracer->narrow_processes, pid, NULL);
	else if (is_vdso || is_fork || event->is_exec)
		id_map_remove(&tracer->narrow_processes, pid);
}

/* An exit that was lost would pair its entry with the exit of a later call. */
static void forget_calls(struct syscall_tracer *tracer)
{
	vector_each(thread, &tracer->threads) {
		thread->call.has_entry = false;
		forget_texts(thread);
	}
}

static struct error *take_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	struct syscall_tracer *tracer = CONTAINER_OF(sink, struct syscall_tracer, sink);
	u32 identity = profile->threads.items[event->thread].identity;
	if (event->kind == RECORD_EXIT && identity < tracer->threads.count) {
		struct traced_thread *thread = &tracer->threads.items[identity];
		announce(tracer, profile, thread);
		thread->call.has_entry = false;
		forget_texts(thread);
		vector_deinit(&thread->texts);
	} else if (event->kind == RECORD_LOST) {
		forget_calls(tracer);
	}
	note_width(tracer, profile, event);
	descriptors_note_task(&tracer->descriptors, profile, event);
	return NULL;
}

void syscall_tracer_announce(struct syscall_tracer *tracer, const struct profile *profile,
			     u64 before)
{
	vector_each(thread, &tracer->threads)
		if (thread->call.entry_time < before)
			announce(tracer, profile, thread);
}

bool syscall_tracer_saw_events(struct syscall_tracer *tracer, const struct profile *profile)
{
	return known_tracepoints_have(&tracer->known, profile, ROLE_EXIT);
}

void syscall_tracer_init(struct syscall_tracer *tracer, const struct syscall_choice *choice,
			 const int_vector *ignored_pids)
{
	*tracer = (struct syscall_tracer){
		.sink = { .samples = take_samples, .task_event = take_task_event },
		.choice = choice,
		.ignored_pids = ignored_pids,
		.follows_descriptors = true,
		.known.table = tracepoints,
	};
}

void syscall_tracer_deinit(struct syscall_tracer *tracer)
{
	vector_each(thread, &tracer->threads) {
		forget_texts(thread);
		vector_deinit(&thread->texts);
	}
	vector_deinit(&tracer->threads);
	vector_deinit(&tracer->text_fields);
	grouping_deinit(&tracer->calls);
	grouping_deinit(&tracer->errors);
	descriptors_deinit(&tracer->descriptors);
	known_tracepoints_deinit(&tracer->known);
	id_map_deinit(&tracer->narrow_processes);
}
