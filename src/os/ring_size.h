/* How large each CPU's rings are. */
#pragma once

#include "event/event.h"

/* The kernel takes only a power of two of pages. */
size_t ring_size_at_least(u64 size);
/* For samples, when the user names no size. `memory` is the machine's, in bytes. */
size_t ring_size_usual(const event_list *events, size_t cpu_count, u64 memory);
/* For mappings, forks and names, beside a ring of samples of this size. */
size_t ring_size_of_side_band(size_t size);
