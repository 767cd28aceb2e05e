/*
 * The Firefox Profiler's processed format, version 49, which later versions upgrade on loading.
 * Each thread has tables of its own, stored by column:
 *
 *   sample -> stack -> frame -> function -> resource -> library (shared by all threads)
 */
#include "format/export/json_text.h"
#include "format/export/writers.h"

#define NONE UINT32_MAX

/* One for each enum code_kind. The grey one is the profiler's default. */
static const char *const categories[CODE_KIND_COUNT][2] = {
	[CODE_NATIVE] = { "User", "yellow" }, [CODE_KERNEL] = { "Kernel", "orange" },
	[CODE_JIT] = { "JIT", "green" },      [CODE_INTERPRETED] = { "Interpreted", "blue" },
	[CODE_GUEST] = { "Guest", "purple" }, [CODE_TRUNCATED] = { "Other", "grey" },
};

enum { STRING_ID };
enum { RESOURCE_LIBRARY, RESOURCE_NAME };
enum { FUNCTION_NAME, FUNCTION_RESOURCE, FUNCTION_FILE };
enum { FRAME_FUNCTION, FRAME_LINE, FRAME_CATEGORY };
enum { STACK_PREFIX, STACK_FRAME, STACK_CATEGORY };

struct row {
	u32 cells[3];
};

struct table {
	VECTOR(struct row) rows;
	struct id_map ids;
};

struct thread_tables {
	const struct profile *profile;
	struct table strings, resources, functions, frames, stacks;
	struct id_map known_stacks; /* by the profile's id */
	u32_vector path;
};

/* Adds the row unless the key has one already. */
static u32 table_add(struct table *table, u64 key, struct row row)
{
	bool added;
	u32 *id = id_map_insert(&table->ids, key, &added);
	if (added) {
		*id = table->rows.count;
		vector_push(&table->rows, row);
	}
	return *id;
}

static void thread_tables_deinit(struct thread_tables *tables)
{
	struct table *all[] = { &tables->strings, &tables->resources, &tables->functions,
				&tables->frames, &tables->stacks };
	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		vector_deinit(&all[i]->rows);
		id_map_deinit(&all[i]->ids);
	}
	id_map_deinit(&tables->known_stacks);
	vector_deinit(&tables->path);
}

static u32 add_string(struct thread_tables *tables, u32 string)
{
	return table_add(&tables->strings, string, (struct row){ { string } });
}

static u32 add_frame(struct thread_tables *tables, const struct location *location)
{
	const struct profile *profile = tables->profile;
	const struct function *function = &profile->functions.items[location->function];
	u32 image_name = add_string(tables, profile->images.items[function->image].name);
	u32 resource = table_add(&tables->resources, function->image,
				 (struct row){ { function->image, image_name } });
	u32 name = add_string(tables, function->name);
	u32 file = location->file ? add_string(tables, location->file) : NONE;
	u32 id = table_add(&tables->functions, function_key(profile, location->function),
			   (struct row){ { name, resource, file } });
	/* A line is shown in the function's one file, so one of another file would be wrong. */
	bool has_line =
		location->line && file == tables->functions.rows.items[id].cells[FUNCTION_FILE];
	u32 line = has_line ? location->line : NONE;
	return table_add(&tables->frames, pair_key(id, line),
			 (struct row){ { id, line, function->kind } });
}

static u32 add_stack(struct thread_tables *tables, u32 stack)
{
	const u32 *known = id_map_find(&tables->known_stacks, stack);
	if (known)
		return *known;
	u32 prefix = NONE;
	stack_path(tables->profile, stack, &tables->path);
	vector_each(location, &tables->path) {
		u32 frame = add_frame(tables, &tables->profile->locations.items[*location]);
		u32 category = tables->frames.rows.items[frame].cells[FRAME_CATEGORY];
		prefix = table_add(&tables->stacks, pair_key(prefix, frame),
				   (struct row){ { prefix, frame, category } });
	}
	return *id_map_insert(&tables->known_stacks, stack, NULL) = prefix;
}

static void write_cell(struct output *out, size_t index, u32 value)
{
	json_item(out, index);
	if (value == NONE)
		output_text(out, "null");
	else
		output_decimal(out, value, 0);
}

/* It holds one cell of each row, or `constant` throughout. A list ends with a zeroed one. */
struct column {
	const char *name;
	int cell;
	const char *constant;
};

static void write_table(struct output *out, const char *name, const struct table *table,
			const struct column *columns)
{
	output_format(out, ",\n\"%s\":{\"length\":%zu", name, table->rows.count);
	for (const struct column *column = columns; column->name; column++) {
		output_format(out, ",\"%s\":[", column->name);
		for (size_t i = 0; i < table->rows.count; i++) {
			if (column->constant) {
				json_item(out, i);
				output_text(out, column->constant);
			} else {
				write_cell(out, i, table->rows.items[i].cells[column->cell]);
			}
		}
		output_char(out, ']');
	}
	output_char(out, '}');
}

static const struct column resource_columns[] = {
	{ "lib", RESOURCE_LIBRARY },
	{ "name", RESOURCE_NAME },
	{ "host", .constant = "null" },
	{ "type", .constant = "1" },
	{ 0 },
};

static const struct column function_columns[] = {
	{ "name", FUNCTION_NAME },
	{ "resource", FUNCTION_RESOURCE },
	{ "fileName", FUNCTION_FILE },
	{ "isJS", .constant = "false" },
	{ "relevantForJS", .constant = "false" },
	{ "lineNumber", .constant = "null" },
	{ "columnNumber", .constant = "null" },
	{ 0 },
};

static const struct column frame_columns[] = {
	{ "func", FRAME_FUNCTION },
	{ "line", FRAME_LINE },
	{ "category", FRAME_CATEGORY },
	{ "subcategory", .constant = "0" },
	{ "address", .constant = "-1" },
	{ "inlineDepth", .constant = "0" },
	{ "nativeSymbol", .constant = "null" },
	{ "innerWindowID", .constant = "null" },
	{ "implementation", .constant = "null" },
	{ "column", .constant = "null" },
	{ 0 },
};

static const struct column stack_columns[] = {
	{ "prefix", STACK_PREFIX },
	{ "frame", STACK_FRAME },
	{ "category", STACK_CATEGORY },
	{ "subcategory", .constant = "0" },
	{ 0 },
};

static void write_tables(struct output *out, const struct thread_tables *tables)
{
	write_table(out, "stackTable", &tables->stacks, stack_columns);
	write_table(out, "frameTable", &tables->frames, frame_columns);
	write_table(out, "funcTable", &tables->functions, function_columns);
	write_table(out, "resourceTable", &tables->resources, resource_columns);
	output_text(out, ",\n\"stringArray\":[");
	for (size_t i = 0; i < tables->strings.rows.count; i++) {
		u32 string = tables->strings.rows.items[i].cells[STRING_ID];
		json_text_after(out, i ? "," : "", profile_text(tables->profile, string));
	}
	output_text(out,
		    "],\n\"markers\":{\"length\":0,\"category\":[],\"data\":[],\"endTime\":[],"
		    "\"name\":[],\"phase\":[],\"startTime\":[]},\"nativeSymbols\":{\"length\":0,"
		    "\"address\":[],\"functionSize\":[],\"libIndex\":[],\"name\":[]}");
}

static void write_milliseconds(struct output *out, u64 nanoseconds)
{
	output_format(out, "%" PRIu64 ".%06" PRIu64, nanoseconds / NS_PER_MS,
		      nanoseconds % NS_PER_MS);
}

struct writer {
	struct output *out;
	const struct profile *profile;
	struct tracks tracks;
	bool weighs_time;
	struct id_map pid_owners, tid_owners;
};

static void write_samples(struct writer *writer, const struct track *track,
			  struct thread_tables *tables)
{
	struct output *out = writer->out;
	output_format(out, ",\n\"samples\":{\"length\":%zu,\"weightType\":\"%s\",\"stack\":[",
		      track->count, writer->weighs_time ? "tracing-ms" : "samples");
	for (size_t i = 0; i < track->count; i++)
		write_cell(out, i, add_stack(tables, track->samples[i].stack));
	output_text(out, "],\"time\":[");
	for (size_t i = 0; i < track->count; i++) {
		json_item(out, i);
		write_milliseconds(out, writer->profile->last_time ?
						track->samples[i].time - writer->tracks.start :
						i * writer->tracks.interval);
	}
	output_text(out, "],\"weight\":[");
	for (size_t i = 0; i < track->count; i++) {
		json_item(out, i);
		if (writer->weighs_time)
			write_milliseconds(out, track->samples[i].weight);
		else
			output_decimal(out, track->samples[i].weight, 0);
	}
	output_text(out, "]}");
}

/* Ids must be unique, so one that the kernel gave out again gets a suffix. */
static void write_id(struct output *out, const char *key, struct id_map *owners, s32 id, u32 owner)
{
	bool added;
	u32 *first_owner = id_map_insert(owners, (u32)id, &added);
	if (added)
		*first_owner = owner;
	if (*first_owner == owner)
		output_format(out, ",\"%s\":\"%d\"", key, id);
	else
		output_format(out, ",\"%s\":\"%d.%u\"", key, id, owner);
}

static void write_thread(struct writer *writer, const struct track *track)
{
	struct output *out = writer->out;
	const struct thread *thread = track->thread;
	json_text_after(out, "\n{\"name\":", track->name);
	json_text_after(out, ",\"processName\":", track->process_name);
	write_id(out, "pid", &writer->pid_owners, thread->pid, thread->process);
	write_id(out, "tid", &writer->tid_owners, thread->tid, thread->identity);
	output_format(out, ",\"isMainThread\":%s", thread->pid == thread->tid ? "true" : "false");
	output_text(out, ",\"processType\":\"default\",\"processStartupTime\":0,"
			 "\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,"
			 "\"pausedRanges\":[],\"showMarkersInTimeline\":false");
	CLEANUP(thread_tables_deinit) struct thread_tables tables = { .profile = writer->profile };
	write_samples(writer, track, &tables);
	write_tables(out, &tables);
	output_char(out, '}');
}

static void write_meta(const struct writer *writer)
{
	struct output *out = writer->out;
	const char *command = facts_get(&writer->profile->facts, FACT_COMMAND_LINE);
	json_text_after(out, "\"meta\":{\"product\":", command ? command : "sear");
	output_text(out, ",\"version\":24,\"preprocessedProfileVersion\":49,\"processType\":0,"
			 "\"startTime\":0,\"symbolicated\":true,\"markerSchema\":[],"
			 "\"usesOnlyOneStackType\":true,\"doesNotUseFrameImplementation\":true,"
			 "\"sourceCodeIsNotOnSearchfox\":true,\"interval\":");
	write_milliseconds(out, writer->tracks.interval);
	output_text(out, ",\"categories\":[");
	for (size_t i = 0; i < ARRAY_SIZE(categories); i++) {
		json_item(out, i);
		output_format(out,
			      "{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			      categories[i][0], categories[i][1]);
	}
	output_text(out, "]}");
}

static void write_library(struct output *out, const struct profile *profile,
			  const struct profile_image *image)
{
	char build_id[BUILD_ID_TEXT_SIZE];
	json_text_after(out, "\n{\"name\":", profile_text(profile, image->name));
	json_text_after(out, ",\"debugName\":", profile_text(profile, image->name));
	json_text_after(out, ",\"path\":", profile_text(profile, image->path));
	json_text_after(out, ",\"debugPath\":", profile_text(profile, image->path));
	json_text_after(out, ",\"codeId\":", build_id_text(&image->build_id, build_id));
	/* The id by which symbols would be fetched. All zeros: the frames have their names. */
	output_text(out, ",\"breakpadId\":\"000000000000000000000000000000000\",\"arch\":null}");
}

void firefox_write(struct output *out, const struct profile *profile, const struct sample_log *log)
{
	struct writer writer = { .out = out,
				 .profile = profile,
				 .weighs_time = sample_log_weighs_time(log, profile, log->event) };
	tracks_init(&writer.tracks, log, profile);
	output_char(out, '{');
	write_meta(&writer);
	output_text(out, ",\"libs\":[");
	for (size_t i = 0; i < profile->images.count; i++) {
		json_item(out, i);
		write_library(out, profile, &profile->images.items[i]);
	}
	output_text(out, "],\"pages\":[],\"profilerOverhead\":[],\"counters\":[],\"threads\":[");
	for (size_t i = 0; i < writer.tracks.list.count; i++) {
		json_item(out, i);
		write_thread(&writer, &writer.tracks.list.items[i]);
	}
	output_text(out, "]}\n");
	tracks_deinit(&writer.tracks);
	id_map_deinit(&writer.pid_owners);
	id_map_deinit(&writer.tid_owners);
}
