/* speedscope's own format: a sampled profile for each thread, over one list of functions. */
#include "format/export/json_text.h"
#include "format/export/writers.h"

struct writer {
	struct output *out;
	const struct profile *profile;
	struct id_map frame_ids; /* by function_key() */
	VECTOR(const struct location *) frames;
	u32_vector path;
};

static void write_stack(struct writer *writer, u32 stack)
{
	stack_path(writer->profile, stack, &writer->path);
	output_char(writer->out, '[');
	for (size_t i = 0; i < writer->path.count; i++) {
		const struct location *location =
			&writer->profile->locations.items[writer->path.items[i]];
		u32 *id = id_map_insert(&writer->frame_ids,
					function_key(writer->profile, location->function), NULL);
		if (!*id) {
			vector_push(&writer->frames, location);
			*id = writer->frames.count;
		}
		json_item(writer->out, i);
		output_decimal(writer->out, *id - 1, 0);
	}
	output_char(writer->out, ']');
}

/* Returns its whole weight. */
static u64 write_track(struct writer *writer, const struct track *track, bool is_time)
{
	struct output *out = writer->out;
	AUTO_FREE char *name = text_format("%s %d", track->name, track->thread->tid);
	json_text_after(out, "\n{\"type\":\"sampled\",\"name\":",
			track->thread->identity ? name : track->name);
	json_text_after(out, ",\"unit\":", is_time ? "nanoseconds" : "none");
	output_text(out, ",\"samples\":[");
	for (size_t i = 0; i < track->count; i++) {
		json_item(out, i);
		write_stack(writer, track->samples[i].stack);
	}
	output_text(out, "],\"weights\":[");
	u64 total = 0;
	for (size_t i = 0; i < track->count; i++) {
		json_item(out, i);
		output_decimal(out, track->samples[i].weight, 0);
		total += track->samples[i].weight;
	}
	output_format(out, "],\"startValue\":0,\"endValue\":%" PRIu64 "}", total);
	return total;
}

static void write_frames(const struct writer *writer)
{
	for (size_t i = 0; i < writer->frames.count; i++) {
		const struct location *location = writer->frames.items[i];
		const char *file = location->file ?
					   profile_text(writer->profile, location->file) :
					   function_image_name(writer->profile, location->function);
		json_item(writer->out, i);
		json_text_after(writer->out,
				"\n{\"name\":", function_name(writer->profile, location->function));
		if (*file)
			json_text_after(writer->out, ",\"file\":", file);
		output_char(writer->out, '}');
	}
}

void speedscope_write(struct output *out, const struct profile *profile,
		      const struct sample_log *log)
{
	struct writer writer = { .out = out, .profile = profile };
	CLEANUP(tracks_deinit) struct tracks tracks;
	tracks_init(&tracks, log, profile);
	output_text(out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
			 "\"exporter\":\"sear@" SEAR_VERSION "\",\"profiles\":[");
	size_t heaviest = 0;
	u64 most = 0;
	for (size_t i = 0; i < tracks.list.count; i++) {
		json_item(out, i);
		u64 weight = write_track(&writer, &tracks.list.items[i],
					 sample_log_weighs_time(log, profile, log->event));
		heaviest = weight > most ? i : heaviest;
		most = MAX(most, weight);
	}
	output_format(out, "],\"activeProfileIndex\":%zu,\"shared\":{\"frames\":[", heaviest);
	write_frames(&writer);
	output_text(out, "]}}\n");
	id_map_deinit(&writer.frame_ids);
	vector_deinit(&writer.frames);
	vector_deinit(&writer.path);
}
