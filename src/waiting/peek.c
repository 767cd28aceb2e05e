#include "waiting/peek.h"

#include <errno.h>
#include <sys/uio.h>

#include "arch/arch.h"
#include "base/file.h"
#include "base/text.h"
#include "object/kallsyms.h"

#define MOST_KERNEL_FRAMES 64
#define SMALLEST_PAGE 4096
#define COPY_PAGES 16
#define SIZE_CHAINS 4093

static struct {
	struct kallsyms table;
	/* Chains of its symbols by size, which /proc gives too: each is 1 + an index, or 0. */
	u32 first_of_size[SIZE_CHAINS];
	u32 *next_of_size;
} kernel;

void peeker_deinit(struct peeker *peeker)
{
	block_release(peeker->block);
	free(peeker->scratch);
	u64_map_deinit(&peeker->addresses);
}

void peek_load_kernel_symbols(void)
{
	if (kernel.next_of_size)
		return;
	kallsyms_of_running_kernel(&kernel.table);
	kernel.next_of_size = NEW_ARRAY(u32, kernel.table.count);
	for (size_t i = 0; i < kernel.table.count; i++) {
		u32 *first = &kernel.first_of_size[kernel.table.symbols[i].size % SIZE_CHAINS];
		kernel.next_of_size[i] = *first;
		*first = 1 + i;
	}
}

static bool is_called(const struct kallsyms *table, size_t index, const char *name)
{
	const char *own = kallsyms_text(table, table->symbols[index].name);
	return *own == *name && text_equal(own, name);
}

/* `place` is "function+0x1d3/0x2a0". The size tells static functions of one name apart. */
static u64 find_kernel_address(char *place)
{
	const char *name = strsep(&place, "+");
	if (!place)
		return 0;
	u64 offset = strtoull(place, &place, 16);
	u64 size = *place == '/' ? strtoull(place + 1, NULL, 16) : 0;
	peek_load_kernel_symbols();
	const struct kallsyms *table = &kernel.table;
	for (u32 link = kernel.first_of_size[size % SIZE_CHAINS]; link;
	     link = kernel.next_of_size[link - 1])
		if (table->symbols[link - 1].size == size && is_called(table, link - 1, name))
			return table->symbols[link - 1].start + offset;
	for (size_t i = 0; i < table->count; i++)
		if (is_called(table, i, name))
			return table->symbols[i].start + offset;
	return 0;
}

/* The file has lines such as "[<0>] do_wait+0x160/0x300", innermost first, for root alone. */
static u32 read_kernel_chain(struct peeker *peeker, const struct record *record, u64 *chain)
{
	AUTO_FREE char *lines = file_text("/proc/%d/task/%d/stack", record->pid, record->tid);
	u32 length = 0;
	chain[length++] = PERF_CONTEXT_KERNEL;
	for (char *rest = lines; rest && length <= MOST_KERNEL_FRAMES;) {
		char *place = strchr(strsep(&rest, "\n"), ' ');
		if (!place)
			continue;
		bool is_new;
		u64 *address = u64_map_insert(&peeker->addresses, hash_bytes(place, strlen(place)),
					      &is_new);
		if (is_new)
			*address = find_kernel_address(place + 1);
		/* A chain starts with an exact address, and this is one to return to. */
		if (*address) {
			chain[length] = *address - (length == 1);
			length++;
		}
	}
	return length > 1 ? length : 0;
}

/* The file is "running", or ends in the stack pointer and the pc. */
static bool read_registers(struct peeker *peeker, const struct record *record, u64 *sp, u64 *pc)
{
	AUTO_FREE char *line = file_text("/proc/%d/task/%d/syscall", record->pid, record->tid);
	peeker->was_denied |= !line && (errno == EPERM || errno == EACCES);
	char *last = line ? strrchr(line, ' ') : NULL;
	const char *before = last ? memrchr(line, ' ', last - line) : NULL;
	if (!before)
		return false;
	*sp = strtoull(before, NULL, 16);
	*pc = strtoull(last, NULL, 16);
	return true;
}

/* A read stops between two spans, so each is one page. */
static size_t copy_stack(struct peeker *peeker, int tid, u64 sp)
{
	struct iovec pages[COPY_PAGES];
	for (size_t i = 0; i < COPY_PAGES; i++) {
		pages[i] =
			(struct iovec){ (void *)(uintptr_t)sp, SMALLEST_PAGE - sp % SMALLEST_PAGE };
		sp += pages[i].iov_len;
	}
	const size_t room = (size_t)COPY_PAGES * SMALLEST_PAGE;
	if (!peeker->scratch)
		peeker->scratch = NEW_ARRAY(u8, room);
	ssize_t size = process_vm_readv(tid, &(struct iovec){ peeker->scratch, room }, 1, pages,
					COPY_PAGES, 0);
	return MAX(size, 0);
}

static size_t register_index(const struct arch *arch, u8 number)
{
	u64 lower = (UINT64_C(1) << arch->perf_numbers[number]) - 1;
	return __builtin_popcountll(arch_register_mask(arch) & lower);
}

bool peek_stack(struct peeker *peeker, bool with_kernel, struct record *record)
{
	u64 sp, pc;
	if (!read_registers(peeker, record, &sp, &pc))
		return false;
	struct {
		u64 chain[1 + MOST_KERNEL_FRAMES];
		u64 registers[ARCH_MOST_REGISTERS];
	} head = { 0 };
	const struct arch *arch = arch_of_host();
	head.registers[register_index(arch, arch->sp)] = sp;
	head.registers[register_index(arch, arch->pc)] = pc;
	u32 chain_length = with_kernel ? read_kernel_chain(peeker, record, head.chain) : 0;
	/* A thread of the kernel has no user side. */
	size_t size = sp && pc ? copy_stack(peeker, record->tid, sp) : 0;
	if (!size && !chain_length)
		return false;
	u8 *data = block_append(&peeker->block, align_up(sizeof head + size, 8));
	memcpy(data, &head, sizeof head);
	if (size)
		memcpy(data + sizeof head, peeker->scratch, size);
	record->kind = RECORD_SAMPLE;
	record->mode = chain_length ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	record->block = peeker->block;
	record->sample = (struct sample_record){
		.ip = chain_length ? head.chain[1] : pc,
		.chain = data,
		.chain_length = chain_length,
		.registers = size ? data + sizeof head.chain : NULL,
		.stack = data + sizeof head,
		.stack_size = size,
		.is_32_bit = arch != &arch_x86_64 && (sp | pc) <= UINT32_MAX,
		.stack_is_full = size > (size_t)(COPY_PAGES - 1) * SMALLEST_PAGE,
	};
	return true;
}

bool peek_is_blocked(int pid, int tid)
{
	AUTO_FREE char *line = file_text("/proc/%d/task/%d/stat", pid, tid);
	const char *name_end = line ? strrchr(line, ')') : NULL;
	return name_end && name_end[1] && name_end[2] && !strchr("RZX", name_end[2]);
}

bool peek_run_delay(int pid, int tid, u64 *delay, u64 *turns)
{
	AUTO_FREE char *line = file_text("/proc/%d/task/%d/schedstat", pid, tid);
	char *second = line ? strchr(line, ' ') : NULL;
	if (!second)
		return false;
	*delay = strtoull(second, &second, 10);
	*turns = strtoull(second, NULL, 10);
	return true;
}
