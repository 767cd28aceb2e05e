/* Chooses the target, and gives it a file and its input in parts. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "fuzz.h"

extern const struct fuzz_target *const first_target[] __asm__("__start_sear_fuzz_targets");
extern const struct fuzz_target *const targets_end[] __asm__("__stop_sear_fuzz_targets");

static const struct fuzz_target *chosen;
static int file;
static char file_path[32];

/* No input may lead to a server, or to the user's caches. */
static void isolate(void)
{
	unsetenv("DEBUGINFOD_URLS");
	setenv("PERF_BUILDID_DIR", "/dev/null", true);
	setenv("SEAR_CACHE_DIR", "", true);
	setenv("SEAR_THREADS", "1", true);
	setenv("SEAR_PAGER", "", true);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = getenv("SEAR_FUZZ");
	for (const struct fuzz_target *const *target = first_target; target < targets_end; target++)
		if (!name)
			puts((*target)->name);
		else if (text_equal(name, (*target)->name))
			chosen = *target;
	if (!chosen && name)
		fprintf(stderr, "there is no fuzz target '%s'\n", name);
	if (!chosen)
		exit(name ? 2 : 0);
	isolate();
	file = memfd_create("input", MFD_CLOEXEC);
	snprintf(file_path, sizeof file_path, "/proc/self/fd/%d", file);
	return 0;
}

bool fuzz_run(struct bytes input)
{
	return chosen->run(input);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	fuzz_run((struct bytes){ data, size });
	return 0;
}

int fuzz_file(struct bytes contents)
{
	fuzz_require(ftruncate(file, (off_t)contents.size) == 0 && lseek(file, 0, SEEK_SET) == 0 &&
		     pwrite(file, contents.data, contents.size, 0) == (ssize_t)contents.size);
	return file;
}

const char *fuzz_file_path(void)
{
	return file_path;
}

STAND_IN(file_map);
STAND_IN(file_unmap);
STAND_IN(madvise);

/* ASan sees a read past the end only on the heap. */
struct error *fake_file_map(int fd, const char *name, struct bytes *contents)
{
	struct bytes mapped;
	*contents = (struct bytes){ 0 };
	TRY(real_file_map(fd, name, &mapped));
	if (mapped.size)
		*contents = (struct bytes){ duplicate(mapped.data, mapped.size), mapped.size };
	real_file_unmap(&mapped);
	return NULL;
}

void fake_file_unmap(struct bytes *contents)
{
	if (contents->size)
		free((void *)contents->data);
	*contents = (struct bytes){ 0 };
}

/* Dropping the pages of a mapped file loses nothing, but those of its copy would turn to zeros. */
int fake_madvise(void *start, size_t size, int advice)
{
	return 0;
}

void fuzz_touch(const char *text)
{
	if (text)
		free(text_copy(text));
}

struct bytes fuzz_take_part(struct cursor *input)
{
	const u8 *mark = memmem(input->at, cursor_left(input), PART_MARK, strlen(PART_MARK));
	struct bytes part = cursor_bytes(input, (mark ? mark : input->end) - input->at);
	cursor_take(input, mark ? strlen(PART_MARK) : 0);
	return part;
}

bool fuzz_succeeded(struct error *error)
{
	fuzz_require(!error || *error->message);
	bool is_good = !error;
	error_destroy(error);
	return is_good;
}
