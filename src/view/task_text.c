#include "view/task_text.h"

#include "base/escape.h"

const char *task_event_type(const struct task_event *event)
{
	switch (event->kind) {
	case RECORD_MAPPING:
		return event->thread ? "MMAP2" : "MMAP";
	case RECORD_COMM:
		return "COMM";
	case RECORD_FORK:
		return "FORK";
	case RECORD_EXIT:
		return "EXIT";
	case RECORD_SWITCH:
		return event->other_thread ? "SWITCH_CPU_WIDE" : "SWITCH";
	case RECORD_LOST:
		return "LOST";
	case RECORD_THROTTLE:
		return "THROTTLE";
	default:
		return "UNKNOWN";
	}
}

/* A profile keeps neither inodes nor exact permissions. */
static void write_mapping(struct output *out, const struct profile *profile,
			  const struct task_event *event)
{
	const struct thread *thread = &profile->threads.items[event->thread];
	const struct profile_image *image = &profile->images.items[event->image];
	output_format(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, thread->pid,
		      event->thread ? thread->tid : 0, event->start, event->size, event->offset);
	char id[BUILD_ID_TEXT_SIZE];
	if (!event->thread) {
		output_text(out, event->is_data ? "]: r " : "]: x ");
	} else {
		if (image->build_id.size)
			output_format(out, " <%s>", build_id_text(&image->build_id, id));
		else
			output_text(out, " 00:00 0 0");
		output_text(out, event->is_data ? "]: r--p " : "]: r-xp ");
	}
	output_printable(out, profile_text(profile, image->path));
}

void task_event_text(struct output *out, const struct profile *profile,
		     const struct task_event *event)
{
	const struct thread *thread = &profile->threads.items[event->thread];
	const struct thread *other = &profile->threads.items[event->other_thread];
	output_format(out, "PERF_RECORD_%s", task_event_type(event));
	switch (event->kind) {
	case RECORD_MAPPING:
		write_mapping(out, profile, event);
		break;
	case RECORD_COMM:
		output_text(out, event->is_exec ? " exec: " : ": ");
		output_printable(out, profile_text(profile, thread->name));
		output_format(out, ":%d/%d", thread->pid, thread->tid);
		break;
	case RECORD_FORK:
	case RECORD_EXIT:
		output_format(out, "(%d:%d):(%d:%d)", thread->pid, thread->tid, other->pid,
			      other->tid);
		break;
	case RECORD_SWITCH:
		output_format(out, " %-3s %-7s", event->is_out ? "OUT" : "IN",
			      event->is_preempted ? "preempt" : "");
		if (event->other_thread)
			output_format(out, "  %s pid/tid: %5d/%-5d",
				      event->is_out ? "next" : "prev", other->pid, other->tid);
		break;
	case RECORD_LOST:
		output_format(out, " lost %" PRIu64, event->count);
		break;
	default:
		break;
	}
	output_char(out, '\n');
}
