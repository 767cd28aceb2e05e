#include "analysis/schedule_events.h"

#include "base/text.h"
#include "profile/wait_frames.h"

/* TRACE_FLAG_HARDIRQ, _SOFTIRQ and _NMI. */
#define INTERRUPT_FLAGS 0x58

static const struct {
	const char *tracepoint;
	enum sched_event_kind kind;
	const char *tid, *name, *value;
} known[] = {
	{ "sched_switch", SCHED_EVENT_SWITCH, "prev_pid", "prev_comm", "prev_state" },
	{ "sched_waking", SCHED_EVENT_WAKE, "pid", "comm", "target_cpu" },
	{ "sched_wakeup", SCHED_EVENT_WAKE, "pid", "comm", "target_cpu" },
	{ "sched_wakeup_new", SCHED_EVENT_WAKE, "pid", "comm", "target_cpu" },
	{ "sched_migrate_task", SCHED_EVENT_MIGRATE, "pid", "comm", "dest_cpu" },
	{ "sched_stat_runtime", SCHED_EVENT_RUNTIME, "pid", "comm", "runtime" },
};

bool tracepoint_is_called(const struct event *event, const char *name)
{
	const char *own = event->format && text_starts_with(event->format, "name: ") ?
				  event->format + strlen("name: ") :
				  "";
	return text_starts_with(own, name) && own[strlen(name)] == '\n';
}

/* The bits have changed between kernels, and the print format lists them: { 0x0002, "D" }. */
static void read_state_letters(struct sched_event *sched, const char *format)
{
	bool has_any = false;
	for (const char *at = strstr(format, "print fmt"); at && (at = strchr(at, '{'));) {
		char *end;
		u64 bit = strtoull(at + 1, &end, 0);
		at = end + strspn(end, ", ");
		if (*at == '"' && at[1] >= 'A' && at[1] <= 'z' && bit && bit < 1 << STATE_BITS) {
			sched->state_letters[__builtin_ctzll(bit)] = at[1];
			has_any = true;
		}
	}
	static const char usual[STATE_BITS] = "SDTtXZPI";
	if (!has_any)
		memcpy(sched->state_letters, usual, sizeof usual);
}

void sched_event_init(struct sched_event *sched, const struct event *event)
{
	*sched = (struct sched_event){ 0 };
	tracepoint_init(&sched->tracepoint, event);
	if (text_equal(event->name, WALL_EVENT_NAME))
		sched->kind = SCHED_EVENT_WALL_CLOCK;
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!tracepoint_is_called(event, known[i].tracepoint))
			continue;
		sched->tid = tracepoint_find(&sched->tracepoint, known[i].tid);
		sched->name = tracepoint_find(&sched->tracepoint, known[i].name);
		sched->value = tracepoint_find(&sched->tracepoint, known[i].value);
		sched->kind = sched->tid ? known[i].kind : SCHED_EVENT_OTHER;
	}
	sched->is_waking = tracepoint_is_called(event, "sched_waking");
	sched->next_tid = tracepoint_find(&sched->tracepoint, "next_pid");
	sched->next_name = tracepoint_find(&sched->tracepoint, "next_comm");
	sched->current_tid = tracepoint_find(&sched->tracepoint, "common_pid");
	sched->flags = tracepoint_find(&sched->tracepoint, "common_flags");
	if (sched->kind == SCHED_EVENT_SWITCH)
		read_state_letters(sched, event->format);
}

void sched_event_deinit(struct sched_event *sched)
{
	tracepoint_deinit(&sched->tracepoint);
}

char sched_event_state(const struct sched_event *sched, struct bytes raw)
{
	u64 state = field_number(sched->value, raw);
	/* The bit above all those with letters says that the task was preempted. */
	if (!state || state >> STATE_BITS || !sched->state_letters[63 - __builtin_clzll(state)])
		return 'R';
	char letter = sched->state_letters[__builtin_ctzll(state)];
	if (!letter)
		return '?';
	return letter;
}

bool sched_event_is_in_interrupt(const struct sched_event *sched, struct bytes raw)
{
	return field_number(sched->flags, raw) & INTERRUPT_FLAGS;
}
