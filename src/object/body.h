/* One function's machine code, with all that it takes to annotate it when its file is gone. */
#pragma once

#include "base/hash.h"
#include "object/image.h"

#define LARGEST_BODY (4 * MIB)

/* .sear files store these numbers. */
enum instruction_set {
	SET_DATA = 0, /* constants among the code, or a processor that sear does not know */
	SET_X86_64 = 1,
	SET_X86_32 = 2,
	SET_ARM64 = 3,
	SET_ARM = 4,
	SET_THUMB = 5,
	SET_COUNT,
};

/* From `offset` to the next run. Runs ascend. */
struct body_run {
	u32 offset;
	u32 value;
};

typedef VECTOR(struct body_run) body_runs;

/* Places count from 1, and a caller comes before what is inlined in it. */
struct body_place {
	u32 caller; /* a place; 0 in the real function */
	u32 function, file; /* texts */
	u32 line;
};

struct body_target {
	u64 address;
	u32 name; /* text */
};

struct body_source {
	u64 hash; /* of the file's contents when the code was kept */
	u32 file; /* text */
};

/* Zeroed, it is empty. A text is an offset in `texts`, and 0 is "". */
struct body {
	u64 start; /* as an offset in its image */
	u64 address; /* of the first byte, as the instructions see it */
	u64 built; /* its file's time in seconds, or 0 */
	u32 name; /* text */
	VECTOR(u8) bytes;
	body_runs sets; /* enum instruction_set */
	body_runs lines; /* places; 0 where none is known */
	VECTOR(struct body_place) places;
	VECTOR(struct body_target) targets; /* of calls and of jumps that leave it */
	VECTOR(struct body_source) sources;
	VECTOR(char) texts;
	struct id_map text_ids, place_ids; /* by hash */
};

void body_deinit(struct body *body);
void body_copy(struct body *copy, const struct body *body);
size_t body_memory(const struct body *body);
/* NULL counts as "". */
u32 body_add_text(struct body *body, const char *text);
const char *body_text(const struct body *body, u32 text);
/* The locations are innermost first. */
u32 body_add_place(struct body *body, const struct source_location *locations, size_t count);
void body_add_target(struct body *body, u64 address, const char *name);
/* NULL if it has no name. */
const char *body_target_name(const struct body *body, u64 address);
/* Offsets must ascend from one call to the next. */
void body_runs_add(body_runs *runs, u32 offset, u32 value);
/* 0 before the first run. */
u32 body_runs_find(const body_runs *runs, u32 offset);
enum instruction_set instruction_set_of(u16 elf_machine);
