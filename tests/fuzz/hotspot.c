/*
 * The target for HotSpot's structures. The input is a JVM's memory: its nth part, from 1, lies at
 * n times PART_SPACE, and is followed by zeros.
 */
#include "runtime/hotspot/hotspot.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "fuzz.h"
#include "object/image_body.h"
#include "os/proc.h"
#include "os/remote.h"
#include "unwind/unwinder.h"

#define PART_SPACE 0x10000
#define MOST_PARTS 32
#define MOST_SAMPLES 8
/* Enough for some code to count as hot. */
#define REPEATS 7
#define THREAD_ID 7
#define LIBRARY "/libjvm.so"

/* A sample is a pc, sp, fp and method. A symbol is a word and then its name. */
enum { SAMPLES, SYMBOLS, STACK };

static struct bytes parts[MOST_PARTS];

static u64 address_of(size_t part)
{
	return (part + 1) * PART_SPACE;
}

STAND_IN(remote_gather);
STAND_IN(image_find_symbol);
STAND_IN(proc_inner_pid);

bool fake_remote_gather(struct remote *remote, const struct remote_span *spans, size_t count,
			void *data)
{
	u8 *to = data;
	for (const struct remote_span *span = spans; span < spans + count; span++) {
		u64 part = span->address / PART_SPACE - 1;
		u64 offset = span->address % PART_SPACE;
		/* Even a read that fails may have written all that it was allowed to. */
		if (span->size)
			memset(to, 0, span->size);
		if (part >= MOST_PARTS || offset + span->size > PART_SPACE)
			return false;
		if (offset < parts[part].size && span->size)
			memcpy(to, parts[part].data + offset,
			       MIN(span->size, parts[part].size - offset));
		to += span->size;
	}
	return true;
}

bool fake_image_find_symbol(struct image *image, const char *name, u64 *offset, u64 *address)
{
	if (!text_equal(image->path, LIBRARY))
		return real_image_find_symbol(image, name, offset, address);
	struct bytes symbols = parts[SYMBOLS];
	const u8 *found = memmem(symbols.data, symbols.size, name, strlen(name) + 1);
	*address = found ? address_of(SYMBOLS) + (found - symbols.data) - sizeof(u64) : 0;
	if (offset)
		*offset = *address;
	return found;
}

int fake_proc_inner_pid(int pid)
{
	return pid;
}

/* True if it got through several frames, in a thread that has a name. */
static bool walk_sample(struct stepper *stepper, const struct address_space *space,
			struct cursor *samples)
{
	AUTO_VECTOR raw_frames frames = { 0 };
	struct walk walk = { .arch = &arch_x86_64,
			     .space = space,
			     .time = clock_now(),
			     .tid = THREAD_ID,
			     .stack = parts[STACK],
			     .stack_start = address_of(STACK),
			     .code_mask = UINT64_MAX,
			     .frames = &frames };
	u32 pc = cursor_u32(samples);
	u32 sp = cursor_u32(samples);
	walk_return(&walk, pc, sp, cursor_u32(samples));
	walk.registers.values[3] = cursor_u32(samples);
	walk.registers.known |= 1 << 3;
	walk.pc_is_exact = true;
	stepper->finish(stepper, &walk, stepper->step(stepper, &walk));
	fuzz_touch(walk.thread_name);
	return frames.count > 3 && walk.thread_name;
}

static bool walk_samples(struct stepper *stepper, const struct address_space *space)
{
	bool is_walked = false;
	for (int round = 0; round < REPEATS; round++) {
		struct cursor samples = cursor_at(parts[SAMPLES], 0);
		for (int i = 0; i < MOST_SAMPLES && cursor_left(&samples); i++)
			is_walked |= walk_sample(stepper, space, &samples);
	}
	return is_walked;
}

static bool read_jvm(struct bytes bytes)
{
	static const struct naming_options naming = { .symfs = "." };
	struct cursor input = cursor_at(bytes, 0);
	for (size_t i = 0; i < MOST_PARTS; i++)
		parts[i] = fuzz_take_part(&input);
	struct image_set *images = image_set_create(&naming);
	image_set_keep_bodies(images);
	static const _Atomic(u64) named_until = UINT64_MAX;
	struct runtime *runtime = hotspot_runtime_create(
		&(struct runtime_context){ images, &naming, true, .named_until = &named_until });
	const struct record record = { RECORD_MAPPING, .pid = getpid(),
				       .mapping = { .path = LIBRARY, .is_executable = true } };
	const struct image_spec library = { IMAGE_ELF, LIBRARY, .live_key = parts, .fd = -1,
					    .root = -1 };
	const struct image_spec code = { IMAGE_ANONYMOUS, "//anon", .fd = -1, .root = -1 };
	struct stepper *stepper =
		runtime->observe(runtime, &record, image_set_add(images, &library));
	struct address_space *space = space_create();
	space_map(space, (struct mapping){ address_of(0), address_of(MOST_PARTS), 0,
					   image_set_add(images, &code) });
	space_attach(space, &stepper->attachment);
	bool is_walked = walk_samples(stepper, space);
	space_destroy(space);
	CLEANUP(facts_deinit) fact_list advice = { 0 };
	runtime->advise(runtime, &advice);
	runtime->destroy(runtime);
	image_set_destroy(images);
	return is_walked;
}
FUZZ_TARGET(hotspot, read_jvm);
