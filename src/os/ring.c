#include "os/ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/cursor.h"
#include "os/perf_open.h"

struct perf_event_attr ring_base_attr(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU,
		.disabled = true,
		.exclude_kernel = true,
		.exclude_hv = true,
		.sample_id_all = true,
		.use_clockid = true,
		.clockid = RING_CLOCK,
	};
}

int ring_open(struct ring *ring, int cpu, size_t size, size_t wake_size, bool *lacks_memory)
{
	struct event owner = { .name = "dummy", .attr = ring_base_attr() };
	owner.attr.watermark = true;
	owner.attr.wakeup_watermark = wake_size;
	*lacks_memory = false;
	*ring = (struct ring){ .fd = perf_open(&owner, &SCOPE_OF_SELF, cpu, -1), .size = size };
	if (ring->fd < 0)
		return errno;
	size_t page = sysconf(_SC_PAGESIZE);
	void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
	if (memory == MAP_FAILED) {
		int code = errno;
		close(ring->fd);
		*lacks_memory = code == EPERM || code == ENOMEM || code == EAGAIN;
		return code;
	}
	ring->control = memory;
	ring->data = (u8 *)memory + page;
	return 0;
}

void ring_close(struct ring *ring)
{
	if (!ring->control)
		return;
	munmap(ring->control, ring->data + ring->size - (u8 *)ring->control);
	close(ring->fd);
	ring->control = NULL;
}

void ring_begin(struct ring *ring)
{
	/* A 32-bit kernel counts the head in a long, which wraps at 4 GB. No ring is that large. */
	u32 head = __atomic_load_n((const u32 *)&ring->control->data_head, __ATOMIC_ACQUIRE);
	ring->head = ring->tail + (u32)(head - ring->tail);
}

struct bytes ring_next(struct ring *ring, u8 *scratch)
{
	if (ring->tail == ring->head)
		return (struct bytes){ 0 };
	size_t start = ring->tail & (ring->size - 1);
	size_t size = load_u16(ring->data + start + offsetof(struct perf_event_header, size));
	if (size < sizeof(struct perf_event_header) || size > ring->head - ring->tail) {
		ring->tail = ring->head;
		return (struct bytes){ 0 };
	}
	ring->tail += size;
	size_t first = ring->size - start;
	if (size <= first)
		return (struct bytes){ ring->data + start, size };
	memcpy(scratch, ring->data + start, first);
	memcpy(scratch + first, ring->data, size - first);
	return (struct bytes){ scratch, size };
}

void ring_commit(struct ring *ring)
{
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
