#include "view/trace_lines.h"

#include "base/escape.h"
#include "view/number_text.h"
#include "view/sheet.h"
#include "view/syscall_text.h"

#define STACK_INDENT 28
#define NO_DURATION UINT64_MAX

void trace_lines_deinit(struct trace_lines *lines)
{
	data_map_deinit(&lines->data);
}

static void write_milliseconds(struct output *out, u64 nanoseconds, int width)
{
	u64 microseconds = (nanoseconds + NS_PER_US / 2) / NS_PER_US;
	output_decimal(out, microseconds / 1000, width);
	output_char(out, '.');
	output_zero_padded(out, microseconds % 1000, 3);
}

static void begin_line(struct trace_lines *lines, const struct profile *profile, u32 row, u64 time,
		       u64 duration)
{
	struct output *out = lines->out;
	const struct thread *thread = &profile->threads.items[row];
	if (lines->style->is_json) {
		output_format(out,
			      "{\"time_ns\": %" PRIu64 ", \"pid\": %d, \"tid\": %d, \"comm\": ",
			      time, thread->pid, thread->tid);
		output_json_string(out, profile_text(profile, thread->name));
		if (duration != NO_DURATION)
			output_format(out, ", \"duration_ns\": %" PRIu64, duration);
		return;
	}
	u64 origin = lines->style->has_absolute_times ? 0 : lines->tracer->first_time;
	write_milliseconds(out, time - MIN(origin, time), 6);
	output_text(out, " (");
	if (duration != NO_DURATION)
		write_milliseconds(out, duration, 2);
	output_text(out, duration != NO_DURATION ? " ms): " : "         ): ");
	output_printable(out, profile_text(profile, thread->name));
	output_char(out, '/');
	output_signed(out, thread->tid, 0);
	output_char(out, ' ');
}

static void end_line(struct trace_lines *lines, const struct profile *profile, u32 stack)
{
	const struct trace_style *style = lines->style;
	if (style->is_json && stack) {
		output_text(lines->out, ", \"stack\": ");
		stack_write_json(lines->out, profile, stack, style->most_frames);
	}
	output_text(lines->out, style->is_json ? "}\n" : "\n");
	if (!style->is_json && stack)
		stack_write_lines(lines->out, profile, stack, style->most_frames, STACK_INDENT);
	if (++lines->count == style->most_lines)
		lines->tracer->sink.is_done = true;
}

static void write_call(struct output *out, const struct traced_call *call, const char *name,
		       const struct descriptors *descriptors, s32 pid)
{
	output_text(out, call->has_entry ? "" : " ... [continued]: ");
	output_text(out, name);
	output_char(out, '(');
	if (call->has_entry)
		syscall_text_arguments(out, call, descriptors, pid, false);
	output_text(out, call->has_exit ? ") = " : ") ...");
	if (call->has_exit)
		syscall_text_result(out, call);
}

static void write_call_json(struct output *out, const struct traced_call *call, const char *name,
			    const struct descriptors *descriptors, s32 pid)
{
	char room[SYSCALL_NAME_ROOM];
	output_format(out, ", \"syscall\": \"%s\"", name);
	if (call->has_entry) {
		output_text(out, ", \"arguments\": {");
		syscall_text_arguments(out, call, descriptors, pid, true);
		output_char(out, '}');
	}
	if (call->has_exit)
		output_format(out, ", \"result\": %" PRId64, call->result);
	if (call->error)
		output_format(out, ", \"errno\": \"%s\"",
			      syscall_text_errno(call->abi, call->error, room));
}

void trace_lines_call(void *context, const struct profile *profile, const struct traced_call *call)
{
	struct trace_lines *lines = context;
	const struct trace_style *style = lines->style;
	bool is_whole = call->has_entry && call->has_exit;
	u64 duration = is_whole ? call->exit_time - call->entry_time : 0;
	if ((style->only_failures && !call->error) || duration < style->least_duration)
		return;
	begin_line(lines, profile, call->thread,
		   call->has_entry ? call->entry_time : call->exit_time,
		   is_whole ? duration : NO_DURATION);
	char room[SYSCALL_NAME_ROOM];
	(style->is_json ? write_call_json : write_call)(
		lines->out, call, syscall_text_name(call->abi, call->number, room),
		&lines->tracer->descriptors, profile->threads.items[call->thread].pid);
	u32 stack = call->stack;
	while (stack && !style->has_kernel_frames &&
	       stack_frame(profile, stack)->kind == CODE_KERNEL)
		stack = profile->stacks.items[stack].parent;
	end_line(lines, profile, stack);
}

static void write_fault(struct trace_lines *lines, const struct profile *profile,
			const struct sample *sample)
{
	struct output *out = lines->out;
	u64 config = profile->events.items[sample->event].attr.config;
	const char *kind = config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? "maj" :
			   config == PERF_COUNT_SW_PAGE_FAULTS_MIN ? "min" :
								     "page";
	const struct frame *frame = stack_frame(profile, sample->stack);
	const char *function =
		function_name(profile, frame->location_count ? frame_function(profile, frame) : 0);
	u64 address = sample->payload->address;
	struct data_place place = data_map_find(&lines->data, profile, sample->thread, address);
	if (lines->style->is_json) {
		output_format(out,
			      ", \"fault\": \"%s\", \"address\": \"0x%" PRIx64 "\", \"symbol\": ",
			      kind, address);
		output_json_string(out, function);
		output_text(out, ", \"data_object\": ");
		output_json_string(out, place.object);
		output_text(out, ", \"data_symbol\": ");
		output_json_string(out, place.symbol ? place.symbol : "");
		return;
	}
	output_format(out, "%sfault [", kind);
	output_printable(out, function);
	output_format(out, "] => 0x%" PRIx64 " (", address);
	if (place.symbol) {
		output_printable(out, place.symbol);
		output_format(out, "+0x%" PRIx64 " in ", place.offset);
	}
	output_printable(out, place.object);
	output_char(out, ')');
}

static void write_event(struct trace_lines *lines, const struct profile *profile,
			const struct sample *sample)
{
	struct output *out = lines->out;
	const char *name = profile->events.items[sample->event].name;
	AUTO_OUTPUT struct output fields = OUTPUT_IN_MEMORY;
	trace_formats_write(&lines->tracer->known.formats, profile, sample, &fields);
	if (lines->style->is_json) {
		output_text(out, ", \"event\": ");
		output_json_string(out, name);
		output_text(out, ", \"fields\": ");
		output_json_string(out, output_contents(&fields));
	} else {
		output_printable(out, name);
		output_format(out, "(%s)", output_contents(&fields));
	}
}

void trace_lines_other(void *context, const struct profile *profile, const struct sample *sample)
{
	struct trace_lines *lines = context;
	begin_line(lines, profile, sample->thread, sample->time, NO_DURATION);
	if (event_is_page_fault(&profile->events.items[sample->event]) && sample->payload)
		write_fault(lines, profile, sample);
	else
		write_event(lines, profile, sample);
	end_line(lines, profile,
		 profile->totals.items[sample->event].has_stacks ? sample->stack : 0);
}
