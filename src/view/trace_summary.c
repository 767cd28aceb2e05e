#include "analysis/amount.h"
#include "base/escape.h"
#include "base/sort.h"
#include "view/sheet.h"
#include "view/syscall_text.h"
#include "view/trace_lines.h"

enum { COLUMN_TOTAL = 3, COLUMN_ERRNOS = 8 };

static const struct sheet_column columns[] = {
	{ "syscall", "syscall", SHEET_TEXT },
	{ "calls", "calls", SHEET_COUNT },
	{ "errors", "errors", SHEET_COUNT },
	[COLUMN_TOTAL] = { "total", "total (ms)", SHEET_MILLISECONDS },
	{ "min", "min (ms)", SHEET_MILLISECONDS },
	{ "avg", "avg (ms)", SHEET_MILLISECONDS },
	{ "max", "max (ms)", SHEET_MILLISECONDS },
	{ "stddev", "stddev", SHEET_PERCENT },
	[COLUMN_ERRNOS] = { "errnos", "errnos", SHEET_TEXT },
	{ 0 },
};

/* The groups of one thread after another. */
struct by_thread {
	const struct grouping *grouping;
	VECTOR(struct keyed) order;
	size_t first, past;
};

static void by_thread_init(struct by_thread *walk, const struct grouping *grouping)
{
	*walk = (struct by_thread){ grouping };
	for (size_t i = 0; i < grouping->groups.count; i++)
		vector_push(&walk->order,
			    (struct keyed){ grouping->groups.items[i].key[TRACED_THREAD], i });
	sort_keyed(walk->order.items, walk->order.count);
}

static void by_thread_deinit(struct by_thread *walk)
{
	vector_deinit(&walk->order);
}

static void by_thread_advance(struct by_thread *walk, size_t thread)
{
	walk->first = walk->past;
	while (walk->past < walk->order.count && walk->order.items[walk->past].key == thread)
		walk->past++;
}

static const struct group_total *by_thread_group(const struct by_thread *walk, size_t index)
{
	return &walk->grouping->groups.items[walk->order.items[index].value];
}

static void add_row(struct sheet *sheet, const struct syscall_abi *abi,
		    const struct group_total *call, const struct by_thread *errors)
{
	char room[SYSCALL_NAME_ROOM];
	const u64 figures[] = { call->spread.count,	    call->marked,
				call->spread.total,	    call->spread.least,
				spread_mean(&call->spread), call->spread.most };
	sheet_add_text(sheet, syscall_text_name(abi, (s64)call->key[TRACED_NUMBER], room));
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		sheet_add_number(sheet, figures[i]);
	sheet_add_percent(sheet, spread_error_percent(&call->spread));
	AUTO_OUTPUT struct output errnos = OUTPUT_IN_MEMORY;
	for (size_t i = errors->first; call->marked && i < errors->past; i++) {
		const struct group_total *error = by_thread_group(errors, i);
		if (error->key[TRACED_NUMBER] == call->key[TRACED_NUMBER])
			output_format(&errnos, "%s%s: %" PRIu64, errnos.size ? ", " : "",
				      syscall_text_errno(abi, (int)error->key[TRACED_ERRNO], room),
				      error->marked);
	}
	sheet_add_text(sheet, output_contents(&errnos));
}

static void write_thread(struct output *out, const struct profile *profile,
			 const struct traced_thread *thread, const struct sheet *sheet, u64 calls,
			 u64 all_calls)
{
	const struct thread *row = &profile->threads.items[thread->row];
	output_text(out, "\n ");
	output_printable(out, profile_text(profile, row->name));
	output_format(out, " (%d), %" PRIu64 " calls, %.1f%%", row->tid, calls,
		      percent_of(calls, all_calls));
	if (thread->major_faults || thread->minor_faults)
		output_format(out, ", %" PRIu64 " majfaults, %" PRIu64 " minfaults",
			      thread->major_faults, thread->minor_faults);
	output_text(out, calls ? "\n\n" : "\n");
	if (calls)
		sheet_write(sheet, out);
}

static void write_thread_json(struct output *out, const struct profile *profile,
			      const struct traced_thread *thread, const struct sheet *sheet)
{
	const struct thread *row = &profile->threads.items[thread->row];
	output_format(out, "{\"pid\": %d, \"tid\": %d, \"comm\": ", row->pid, row->tid);
	output_json_string(out, profile_text(profile, row->name));
	output_format(out,
		      ", \"major_faults\": %" PRIu64 ", \"minor_faults\": %" PRIu64
		      ", \"syscalls\": ",
		      thread->major_faults, thread->minor_faults);
	/* It shares its stream with a line for each call, so it takes one line too. */
	AUTO_OUTPUT struct output rows = OUTPUT_IN_MEMORY;
	sheet_write_json(sheet, &rows);
	for (size_t i = 0; i < rows.size; i++)
		if (rows.data[i] != '\n')
			output_char(out, rows.data[i]);
	output_char(out, '}');
}

void trace_summary_write(struct output *out, const struct syscall_tracer *tracer,
			 const struct profile *profile, const struct trace_style *style)
{
	CLEANUP(by_thread_deinit) struct by_thread calls, errors;
	by_thread_init(&calls, &tracer->calls);
	by_thread_init(&errors, &tracer->errors);
	u64 all_calls = 0;
	vector_each(group, &tracer->calls.groups)
		all_calls += group->spread.count;
	if (style->is_json)
		output_format(out, "{\"lost\": %" PRIu64 ", \"threads\": [", profile->lost);
	else
		output_text(out, "\n Summary of events:\n");
	size_t written = 0;
	vector_each(thread, &tracer->threads) {
		by_thread_advance(&calls, thread - tracer->threads.items);
		by_thread_advance(&errors, thread - tracer->threads.items);
		if (calls.first == calls.past && !thread->major_faults && !thread->minor_faults)
			continue;
		CLEANUP(sheet_deinit) struct sheet sheet = { columns };
		vector_push(&sheet.order, COLUMN_TOTAL);
		for (u32 i = 0; !style->has_errno_summary && !style->is_json && i < COLUMN_ERRNOS;
		     i++)
			vector_push(&sheet.shown, i);
		u64 count = 0;
		for (size_t i = calls.first; i < calls.past; i++) {
			add_row(&sheet, thread->abi, by_thread_group(&calls, i), &errors);
			count += by_thread_group(&calls, i)->spread.count;
		}
		output_text(out, written++ && style->is_json ? ", " : "");
		if (style->is_json)
			write_thread_json(out, profile, thread, &sheet);
		else
			write_thread(out, profile, thread, &sheet, count, all_calls);
	}
	output_text(out, style->is_json ? "]}\n" : "");
}
