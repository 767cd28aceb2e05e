#include "view/record_dump.h"

#include "analysis/amount.h"
#include "base/escape.h"
#include "base/text.h"
#include "view/frame_text.h"
#include "view/script_fields.h"
#include "view/task_text.h"

static void count_records(struct record_dump *dump, const char *type, u64 more)
{
	vector_each(count, &dump->counts) {
		if (text_equal(count->type, type)) {
			count->count += more;
			return;
		}
	}
	vector_push(&dump->counts, (struct record_count){ type, more });
}

static void write_place(struct output *out, s32 cpu, u64 time)
{
	if (cpu >= 0)
		output_format(out, "%d ", cpu);
	output_format(out, "%" PRIu64 ": ", time);
}

static void write_payload(struct output *out, const struct profile *profile,
			  const struct payload *payload)
{
	if (payload->raw.size)
		output_format(out, "... raw: %zu bytes", payload->raw.size);
	for (size_t i = 0; i < payload->raw.size; i++)
		output_format(out, "%s %02x%s", i % 16 ? "" : "\n.....", payload->raw.data[i],
			      i + 1 == payload->raw.size ? "\n" : "");
	if (payload->branch_count) {
		output_format(out, "... branch stack: nr:%u\n.....", payload->branch_count);
		branches_text(out, profile, payload, SCRIPT_BRANCHES);
		output_char(out, '\n');
	}
}

static void write_sample(struct output *out, const struct profile *profile,
			 const struct sample *sample)
{
	const struct thread *thread = &profile->threads.items[sample->thread];
	write_place(out, sample->cpu, sample->time);
	output_text(out, "PERF_RECORD_SAMPLE(");
	output_printable(out, profile->events.items[sample->event].name);
	output_format(out, "): %d/%d: %#" PRIx64 " period: %" PRIu64 " addr: %#" PRIx64 "\n",
		      thread->pid, thread->tid, stack_frame(profile, sample->stack)->offset,
		      sample->weight, sample->payload ? sample->payload->address : 0);
	struct frame_style style = { SCRIPT_SYMBOL | SCRIPT_SYMBOL_OFFSET | SCRIPT_DSO };
	for (u32 stack = sample->stack; stack; stack = profile->stacks.items[stack].parent)
		frame_text_in_stack(out, profile, stack_frame(profile, stack), style);
	if (sample->payload)
		write_payload(out, profile, sample->payload);
	output_text(out, " ... thread: ");
	output_printable(out, profile_text(profile, thread->name));
	output_format(out, ":%d\n\n", thread->tid);
}

static struct error *dump_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct record_dump *dump = CONTAINER_OF(sink, struct record_dump, sink);
	count_records(dump, "SAMPLE", count);
	for (size_t i = 0; i < count; i++) {
		++*vector_at(&dump->samples, samples[i].event);
		if (dump->prints_records)
			write_sample(dump->out, profile, &samples[i]);
	}
	return dump->out->failure ? output_flush(dump->out) : NULL;
}

static struct error *dump_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	struct record_dump *dump = CONTAINER_OF(sink, struct record_dump, sink);
	count_records(dump, task_event_type(event), 1);
	if (dump->prints_records) {
		write_place(dump->out, event->cpu, event->time);
		task_event_text(dump->out, profile, event);
		output_char(dump->out, '\n');
	}
	return NULL;
}

void record_dump_init(struct record_dump *dump, struct output *out, bool prints_records)
{
	*dump = (struct record_dump){
		.sink = { dump_samples, dump_task_event, .needs_names = prints_records,
			  .ignores_stacks = !prints_records },
		.out = out,
		.prints_records = prints_records,
	};
}

void record_dump_deinit(struct record_dump *dump)
{
	vector_deinit(&dump->counts);
	vector_deinit(&dump->samples);
}

static int compare_types(const void *a, const void *b)
{
	return strcmp(((const struct record_count *)a)->type,
		      ((const struct record_count *)b)->type);
}

void record_dump_write_counts(struct record_dump *dump, const struct profile *profile)
{
	struct output *out = dump->out;
	u64 total = 0;
	vector_each(count, &dump->counts)
		total += count->count;
	vector_sort(&dump->counts, compare_types);
	output_format(out, "\nAggregated stats:\n%16s events: %10" PRIu64 "\n", "TOTAL", total);
	vector_each(count, &dump->counts)
		output_format(out, "%16s events: %10" PRIu64 "  (%4.1f%%)\n", count->type,
			      count->count, percent_of(count->count, total));
	for (size_t i = 0; i < profile->events.count; i++) {
		u64 samples = *vector_at(&dump->samples, i), lost = profile->totals.items[i].lost;
		if (!samples && !lost)
			continue;
		output_printable(out, profile->events.items[i].name);
		output_format(out, " stats:\n%16s events: %10" PRIu64 "\n", "SAMPLE", samples);
		if (lost)
			output_format(out, "%16s events: %10" PRIu64 "\n", "LOST_SAMPLES", lost);
	}
}
