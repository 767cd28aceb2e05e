/* One row of CSV for each sample. What is unknown is an empty cell. */
#include "base/escape.h"
#include "format/export/writers.h"

struct writer {
	struct output *out;
	const struct profile *profile;
	struct output cell;
	u32_vector path;
};

/* Writes a comma and what is in `cell`, and empties it. */
static void finish_cell(struct writer *writer)
{
	struct output *out = writer->out;
	const char *text = output_contents(&writer->cell);
	bool is_quoted = strpbrk(text, ",\";");
	output_text(out, is_quoted ? ",\"" : ",");
	/* A spreadsheet would run these as formulas. */
	if (strspn(text + strspn(text, " "), "=+-@"))
		output_char(out, '\'');
	for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
		output_bytes(out, text, quote - text);
		output_text(out, "\"\"");
	}
	output_text(out, text);
	output_text(out, is_quoted ? "\"" : "");
	writer->cell.size = 0;
}

static void write_text(struct writer *writer, const char *text)
{
	output_printable(&writer->cell, text);
	finish_cell(writer);
}

static void write_number(struct writer *writer, u64 number, bool is_known)
{
	output_char(writer->out, ',');
	if (is_known)
		output_decimal(writer->out, number, 0);
}

static void write_stack(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	struct output *cell = &writer->cell;
	for (size_t depth = 0; depth < writer->path.count; depth++) {
		u32 function = profile->locations.items[writer->path.items[depth]].function;
		output_text(cell, depth ? ";" : "");
		size_t start = cell->size;
		output_printable(cell, function_name(profile, function));
		for (size_t at = start; at < cell->size; at++)
			if (cell->data[at] == ';')
				cell->data[at] = ':';
	}
	finish_cell(writer);
}

static void write_row(struct writer *writer, const struct sample *sample)
{
	const struct profile *profile = writer->profile;
	const struct thread *thread = &profile->threads.items[sample->thread];
	if (sample->time)
		output_format(writer->out, "%" PRIu64 ".%09" PRIu64, sample->time / NS_PER_SECOND,
			      sample->time % NS_PER_SECOND);
	write_text(writer, profile->events.items[sample->event].name);
	write_number(writer, sample->weight, true);
	write_number(writer, thread->pid, sample->thread && thread->pid >= 0);
	write_number(writer, thread->tid, sample->thread && thread->tid >= 0);
	write_text(writer, sample->thread ? profile_text(profile, thread->name) : "");
	write_number(writer, sample->cpu, sample->cpu >= 0);

	stack_path(profile, sample->stack, &writer->path);
	const struct location *leaf =
		&profile->locations.items[writer->path.count ? *vector_last(&writer->path) : 0];
	write_text(writer, function_name(profile, leaf->function));
	write_text(writer, function_image_name(profile, leaf->function));
	write_text(writer, profile_text(profile, leaf->file));
	write_number(writer, leaf->line, leaf->line);
	write_stack(writer);
	output_char(writer->out, '\n');
}

void sample_csv_write(struct output *out, const struct profile *profile,
		      const struct sample_log *log)
{
	struct writer writer = { .out = out, .profile = profile, .cell = OUTPUT_IN_MEMORY };
	output_text(out, "time,event,weight,pid,tid,thread,cpu,function,image,file,line,stack\n");
	vector_each(sample, &log->samples)
		write_row(&writer, sample);
	output_deinit(&writer.cell);
	vector_deinit(&writer.path);
}
