/*
 * What the fuzz targets share. They are all in one program, and $SEAR_FUZZ names the one to run.
 * With libFuzzer it searches for inputs; with replay.c it runs those that it is given.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

struct fuzz_target {
	const char *name;
	/* True if the parser made sense of the input, which shows that a seed gets past the door.
	 */
	bool (*run)(struct bytes input);
};

#define FUZZ_TARGET(title, function)                                           \
	static const struct fuzz_target target_##title = { #title, function }; \
	static const struct fuzz_target *const registered_##title              \
		__attribute__((used, section("sear_fuzz_targets"))) = &target_##title

/* Declares a stand-in for a function that meson.build has the linker divert, and the real one. */
#define STAND_IN(function)                                                 \
	__typeof__(function) fake_##function __asm__("__wrap_" #function); \
	__typeof__(function) real_##function __asm__("__real_" #function)

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);
bool fuzz_run(struct bytes input);

/* Makes this the contents of the one file in memory, and gives its descriptor, at offset 0. */
int fuzz_file(struct bytes contents);
const char *fuzz_file_path(void);

/*
 * Takes what comes before the next PART_MARK. Unlike lengths, marks stay right when a mutation
 * adds or removes bytes.
 */
#define PART_MARK "\xfe\xed"
struct bytes fuzz_take_part(struct cursor *input);

/* Destroys the error, which must say something. */
bool fuzz_succeeded(struct error *error);

/* Aborts unless it holds, which libFuzzer takes for a finding. */
static inline void fuzz_require(bool condition)
{
	if (!condition)
		abort();
}

/* Reads all of it, so that ASan sees a text that has been freed or has no end. NULL is allowed. */
void fuzz_touch(const char *text);

/* Runs one of the commands that read a recording, chosen by `choice`, on these contents. */
bool fuzz_view(u8 choice, struct bytes recording);
