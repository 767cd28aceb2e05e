#include "os/ring_size.h"

#include <unistd.h>

#include "base/clock.h"

/* A ring holds this long a stretch of samples, so that a late wake-up loses none. */
#define RING_MILLISECONDS 60
#define ASSUMED_EVENT_RATE 500000
#define ASSUMED_COPY_RATE 4000
#define SMALLEST_USUAL_RING (512 * KIB)
#define LARGEST_USUAL_RING (32 * MIB)
/* At 99 Hz that stretch is six samples: too few while sear itself starts on a busy machine. */
#define USUAL_FEWEST_SAMPLES 60
#define BOARD_FEWEST_SAMPLES 30
#define LARGEST_BOARD_MEMORY ((u64)2048 * MIB)
#define ALL_SLOW_RINGS (64 * MIB)
#define ALL_RINGS (256 * MIB)
#define LARGEST_SIDE_BAND_RING (512 * KIB)

size_t ring_size_at_least(u64 size)
{
	size_t power = sysconf(_SC_PAGESIZE);
	while (power < size && power < MIB * KIB)
		power *= 2;
	return power;
}

size_t ring_size_of_side_band(size_t size)
{
	return ring_size_at_least(MIN(size / 4, LARGEST_SIDE_BAND_RING));
}

size_t ring_size_usual(const event_list *events, size_t cpu_count, u64 memory)
{
	u64 bytes_a_second = 0, largest_sample = 0;
	vector_each(event, events) {
		const struct perf_event_attr *attr = &event->attr;
		if (!attr->sample_period)
			continue;
		u64 rate = attr->sample_stack_user ? ASSUMED_COPY_RATE : ASSUMED_EVENT_RATE;
		if (attr->freq)
			rate = attr->sample_freq;
		else if (event_counts_time(event))
			rate = NS_PER_SECOND / MAX(attr->sample_period, 1);
		u64 sample_size = 256 + attr->sample_stack_user;
		bytes_a_second += rate * sample_size;
		largest_sample = MAX(largest_sample, sample_size);
	}
	u64 fewest = memory <= LARGEST_BOARD_MEMORY ? BOARD_FEWEST_SAMPLES : USUAL_FEWEST_SAMPLES;
	u64 by_time = MIN(bytes_a_second / 1000 * RING_MILLISECONDS, LARGEST_USUAL_RING);
	u64 by_count = MIN(largest_sample * fewest, ALL_SLOW_RINGS / cpu_count);
	size_t size = MAX(ring_size_at_least(MAX(by_time, by_count)), SMALLEST_USUAL_RING);
	/* Rings are locked in memory, so they must leave most of a small one to the programs. */
	u64 most = MIN(ALL_RINGS, memory / 8) / cpu_count;
	size_t page = ring_size_at_least(0);
	while (size > page && size + ring_size_of_side_band(size) + 2 * page > most)
		size /= 2;
	return size;
}
