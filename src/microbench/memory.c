/* The speed of copying and filling memory, by the C library and by plain instructions. */
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "microbench/microbench.h"

/* A function that fills takes its byte from `from[0]`. */
struct routine {
	const char *name, *description;
	void (*run)(u8 *to, const u8 *from, size_t size);
};

static void copy_by_library(u8 *to, const u8 *from, size_t size)
{
	memcpy(to, from, size);
}

static void fill_by_library(u8 *to, const u8 *from, size_t size)
{
	memset(to, *from, size);
}

#ifdef __x86_64__
#define EACH_BYTE UINT64_C(0x0101010101010101)

/* NOLINTBEGIN(readability-non-const-parameter): the assembly writes through `to`. */
static void copy_bytes(u8 *to, const u8 *from, size_t size)
{
	__asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static void copy_words(u8 *to, const u8 *from, size_t size)
{
	size_t words = size / 8;
	__asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
	copy_bytes(to, from, size % 8);
}

static void copy_unrolled(u8 *to, const u8 *from, size_t size)
{
	for (; size >= 32; size -= 32, to += 32, from += 32)
		__asm__ volatile(".irp at, 0, 8, 16, 24\n"
				 "movq \\at(%1), %%rax; movq %%rax, \\at(%0)\n"
				 ".endr"
				 :
				 : "r"(to), "r"(from)
				 : "rax", "memory");
	copy_bytes(to, from, size);
}

static void fill_bytes(u8 *to, const u8 *from, size_t size)
{
	__asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(*from) : "memory");
}

static void fill_words(u8 *to, const u8 *from, size_t size)
{
	size_t words = size / 8;
	__asm__ volatile("rep stosq" : "+D"(to), "+c"(words) : "a"(*from * EACH_BYTE) : "memory");
	fill_bytes(to, from, size % 8);
}

static void fill_unrolled(u8 *to, const u8 *from, size_t size)
{
	for (u64 word = *from * EACH_BYTE; size >= 64; size -= 64, to += 64)
		__asm__ volatile(".irp at, 0, 8, 16, 24, 32, 40, 48, 56\n"
				 "movq %1, \\at(%0)\n"
				 ".endr"
				 :
				 : "r"(to), "r"(word)
				 : "memory");
	fill_bytes(to, from, size);
}
/* NOLINTEND(readability-non-const-parameter) */
#endif

static const struct routine copying[] = {
	{ "default", "the C library's memcpy()", copy_by_library },
#ifdef __x86_64__
	{ "x86-64-unrolled", "a loop of four 8-byte moves", copy_unrolled },
	{ "x86-64-movsq", "rep movsq", copy_words },
	{ "x86-64-movsb", "rep movsb", copy_bytes },
#endif
	{ 0 },
};

static const struct routine filling[] = {
	{ "default", "the C library's memset()", fill_by_library },
#ifdef __x86_64__
	{ "x86-64-unrolled", "a loop of eight 8-byte stores", fill_unrolled },
	{ "x86-64-stosq", "rep stosq", fill_words },
	{ "x86-64-stosb", "rep stosb", fill_bytes },
#endif
	{ 0 },
};

struct trial {
	const char *size_text;
	size_t size;
	u64 loops;
	u8 *to, *from;
	int cycles_fd; /* -1: by the clock */
};

static void trial_deinit(struct trial *trial)
{
	free(trial->to);
	free(trial->from);
	close_indirect(&trial->cycles_fd);
}

static u64 read_meter(const struct trial *trial)
{
	u64 cycles = 0;
	if (trial->cycles_fd < 0)
		return clock_now();
	file_read_all(trial->cycles_fd, &cycles, sizeof cycles);
	return cycles;
}

static void print_rate(struct bench_report *report, double bytes_per_second)
{
	static const char *const units[] = { "bytes", "KB", "MB", "GB" };
	size_t unit = 0;
	for (; unit + 1 < ARRAY_SIZE(units) && bytes_per_second >= 1024; unit++)
		bytes_per_second /= 1024;
	bench_print(report, " %14f %s/sec\n", bytes_per_second, units[unit]);
}

static struct error *measure(const struct routine *routine, const struct trial *trial,
			     struct bench_report *report)
{
	bench_print(report, "# function '%s' (%s)\n", routine->name, routine->description);
	/* The first run takes the page faults, and shows that the routine does its job. */
	memset(trial->to, 0, trial->size);
	routine->run(trial->to, trial->from, trial->size);
	if (trial->to[0] != *trial->from || memcmp(trial->to, trial->to + 1, trial->size - 1) != 0)
		return error_new("'%s' left wrong bytes in memory", routine->name);
	routine->run(trial->to, trial->from, trial->size);

	u64 start = read_meter(trial);
	for (u64 i = 0; i < trial->loops; i++) {
		routine->run(trial->to, trial->from, trial->size);
		__asm__ volatile("" : : "r"(trial->to) : "memory");
	}
	u64 spent = read_meter(trial) - start;
	double bytes = (double)trial->size * (double)trial->loops;
	bool by_clock = trial->cycles_fd < 0;
	double figure = by_clock ? bytes * per_second(1, spent) : (double)spent / bytes;

	bench_result(report);
	bench_word(report, "function", routine->name);
	bench_number(report, "bytes", bytes);
	bench_number(report, by_clock ? "bytes_per_second" : "cycles_per_byte", figure);
	if (report->format == BENCH_SIMPLE) {
		bench_print(report, "%f\n", figure);
		return NULL;
	}
	bench_print(report, "# Copying %s bytes ...\n\n", trial->size_text);
	if (by_clock)
		print_rate(report, figure);
	else
		bench_print(report, " %14f cycles/byte\n", figure);
	return NULL;
}

static struct error *open_cycles(int *fd)
{
	struct perf_event_attr attr = { .size = sizeof attr,
					.type = PERF_TYPE_HARDWARE,
					.config = PERF_COUNT_HW_CPU_CYCLES,
					.exclude_kernel = 1 };
	*fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (*fd >= 0)
		return NULL;
	return error_hint(errno == ENOENT ? error_new("this machine has no cycle counter") :
					    error_system(errno, "cannot count cycles"),
			  "without -c the clock is used");
}

static struct error *trial_init(struct trial *trial, const struct bench_options *options,
				bool copies)
{
	trial->size_text = options->size ? options->size : "1MB";
	trial->loops = or_default(options->loops, 1);
	u64 size;
	if (!parse_size(trial->size_text, &size) || !size)
		return error_usage("-s: '%s' is not a size such as 4KB or 1GB", trial->size_text);
	u64 memory = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	if (size > MIN(memory, SIZE_MAX / 2) / (1 + copies))
		return error_usage("-s: %s of %s would not fit in this machine's %" PRIu64 " MB",
				   copies ? "two buffers" : "a buffer", trial->size_text,
				   memory / MIB);
	if (options->count_cycles)
		TRY(open_cycles(&trial->cycles_fd));
	trial->size = size;
	trial->to = allocate(size);
	trial->from = memset(allocate(copies ? size : 1), 0x5a, copies ? size : 1);
	return NULL;
}

static struct error *run_routines(const struct routine *routines,
				  const struct bench_options *options, struct bench_report *report)
{
	const char *wanted = options->function ? options->function : "all";
	bool is_known = text_equal(wanted, "all");
	AUTO_OUTPUT struct output choices = OUTPUT_IN_MEMORY;
	output_text(&choices, "Available functions:");
	for (const struct routine *routine = routines; routine->name; routine++) {
		is_known |= text_equal(routine->name, wanted);
		output_format(&choices, "\n  %s ... %s", routine->name, routine->description);
	}
	if (text_equal(wanted, "help")) {
		bench_print(report, "%s\n", output_contents(&choices));
		return NULL;
	}
	if (!is_known)
		return error_hint(error_usage("-f: there is no function '%s'", wanted), "%s",
				  output_contents(&choices));
	CLEANUP(trial_deinit) struct trial trial = { .cycles_fd = -1 };
	TRY(trial_init(&trial, options, routines == copying));
	for (const struct routine *routine = routines; routine->name; routine++)
		if (text_equal(wanted, "all") || text_equal(wanted, routine->name))
			TRY(measure(routine, &trial, report));
	return NULL;
}

struct error *bench_mem_memcpy(const struct bench_options *options, struct bench_report *report)
{
	return run_routines(copying, options, report);
}

struct error *bench_mem_memset(const struct bench_options *options, struct bench_report *report)
{
	return run_routines(filling, options, report);
}
