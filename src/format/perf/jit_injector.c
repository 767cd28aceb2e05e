#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "format/perf/encode.h"
#include "format/perf/inject.h"
#include "format/perf/symbol_file.h"
#include "object/jitdump.h"

struct dump {
	char *path;
	s32 pid; /* as the recording knows it, which differs from the dump's in a container */
	int fd;
	struct bytes contents;
	struct cursor unread;
	struct jitdump_header header;
	struct build_id build_id; /* with the index mixed in, that of each piece of code */
	bool has_next, is_damaged;
	struct jitdump_record next;
};

struct jit_injector {
	struct injector injector;
	const struct event *event; /* that the added mappings belong to */
	VECTOR(struct dump) dumps;
	u64 next_time; /* no dump has code that is older */
};

static void advance(struct dump *dump)
{
	enum jitdump_progress progress;
	do
		progress = jitdump_next(&dump->header, &dump->unread, &dump->next);
	while (progress == JITDUMP_RECORD && dump->next.kind != JITDUMP_LOAD &&
	       dump->next.kind != JITDUMP_MOVE);
	dump->has_next = progress == JITDUMP_RECORD;
	dump->is_damaged = progress == JITDUMP_DAMAGED;
	if (dump->is_damaged)
		warning("%s is damaged: the code after byte %zu is left out", dump->path,
			dump->contents.size - cursor_left(&dump->unread));
}

/* In a pipe, the runtime is still writing. */
static struct error *catch_up(struct dump *dump)
{
	struct stat status;
	if (dump->has_next || dump->is_damaged || fstat(dump->fd, &status) < 0 ||
	    (u64)status.st_size <= dump->contents.size || status.st_size < JITDUMP_HEADER_SIZE)
		return NULL;
	size_t offset = dump->contents.size - cursor_left(&dump->unread);
	file_unmap(&dump->contents);
	TRY(file_map(dump->fd, dump->path, &dump->contents));
	dump->unread = cursor_at(dump->contents, offset);
	if (!offset)
		TRY(error_context(jitdump_read_header(&dump->unread, &dump->header),
				  "cannot read %s", dump->path));
	if (dump->header.has_cycle_times)
		return error_hint(error_new("%s has times in processor cycles", dump->path),
				  "run the program without JITDUMP_USE_ARCH_TIMESTAMP");
	advance(dump);
	return NULL;
}

/* Any process's if `path` is NULL. */
static bool has_dump(const struct jit_injector *jit, s32 pid, const char *path)
{
	vector_each(dump, &jit->dumps)
		if (dump->pid == pid && (!path || text_equal(dump->path, path)))
			return true;
	return false;
}

static struct error *open_dump(struct jit_injector *jit, const struct record *mapping)
{
	const char *path = mapping->mapping.path;
	if (!jit->event->attr.use_clockid)
		return error_hint(error_new("the recording's clock is not that of %s", path),
				  "record again with `perf record -k mono`, or with sear");
	int fd = file_open_regular(-1, path);
	if (fd < 0) {
		warning("cannot open %s: %s; its code gets no names", path, strerror(errno));
		return NULL;
	}
	vector_push(&jit->dumps,
		    (struct dump){ text_copy(path), mapping->pid, fd,
				   .unread = cursor_over(NULL, 0), .build_id = build_id_random() });
	jit->next_time = 0;
	return catch_up(vector_last(&jit->dumps));
}

static struct error *add_code(struct jit_injector *jit, const struct dump *dump, struct output *out)
{
	const struct jitdump_record *code = &dump->next;
	if (!code->size || code->size > JITDUMP_LARGEST_RECORD)
		return NULL;
	AUTO_FREE char *path = text_format("%.*sjitted-%u-%" PRIu64 ".so",
					   (int)(path_base(dump->path) - dump->path), dump->path,
					   dump->header.pid, code->index);
	struct written_symbol symbol = { code->name, 0, code->size };
	struct symbol_file file = { dump->header.machine,
				    dump->build_id,
				    { code->code.size == code->size ? code->code.data : NULL,
				      code->size },
				    &symbol,
				    1 };
	memcpy(file.build_id.bytes + BUILD_ID_CAPACITY - sizeof code->index, &code->index,
	       sizeof code->index);
	if (code->kind == JITDUMP_LOAD)
		TRY(symbol_file_write(&file, path));
	struct record mapping = {
		.kind = RECORD_MAPPING,
		.pid = dump->pid,
		.tid = dump->pid,
		.time = code->time,
		.mapping = { code->address,
			     code->size,
			     SYMBOL_FILE_CODE_OFFSET,
			     path,
			     { file.build_id },
			     .is_executable = true },
	};
	encode_side_band(out, jit->event, &mapping);
	return NULL;
}

static struct error *add_code_until(struct jit_injector *jit, u64 time, struct output *out)
{
	jit->next_time = UINT64_MAX;
	vector_each(dump, &jit->dumps) {
		TRY(catch_up(dump));
		for (; dump->has_next && dump->next.time <= time; advance(dump))
			TRY(add_code(jit, dump, out));
		if (dump->has_next)
			jit->next_time = MIN(jit->next_time, dump->next.time);
	}
	return NULL;
}

static struct error *take(struct injector *injector, const struct record *record,
			  struct output *out, bool *is_dropped)
{
	struct jit_injector *jit = CONTAINER_OF(injector, struct jit_injector, injector);
	if (!record) {
		if (!jit->dumps.count)
			warning("no jitdump file was found for the recording, so --jit added nothing");
		return NULL;
	}
	if (record->kind == RECORD_MAPPING) {
		const char *path = record->mapping.path;
		if (jitdump_is_path(path) && !has_dump(jit, record->pid, path))
			TRY(open_dump(jit, record));
		/* When a runtime changes the protection of its code, that would hide the names. */
		else if (text_starts_with(path, "//anon") || text_starts_with(path, "/memfd:") ||
			 text_starts_with(path, "[anon:"))
			*is_dropped |=
				record->mapping.is_executable && has_dump(jit, record->pid, NULL);
	}
	bool ends_round = load_u32(record->raw.data) == TOOL_RECORD_FINISHED_ROUND;
	return ends_round || record->time >= jit->next_time ?
		       add_code_until(jit, record->time, out) :
		       NULL;
}

static void destroy(struct injector *injector)
{
	struct jit_injector *jit = CONTAINER_OF(injector, struct jit_injector, injector);
	vector_each(dump, &jit->dumps) {
		file_unmap(&dump->contents);
		close(dump->fd);
		free(dump->path);
	}
	vector_deinit(&jit->dumps);
	free(jit);
}

struct injector *jit_injector_create(const event_list *events)
{
	struct jit_injector *jit = NEW(struct jit_injector);
	*jit = (struct jit_injector){ { take, destroy }, events->items, .next_time = UINT64_MAX };
	return &jit->injector;
}
