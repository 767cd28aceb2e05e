#include "event/block.h"

#include "base/threads.h"

#define USUAL_CAPACITY (512 * KIB)
#define MOST_SPARES 16

/* Reuse saves a page fault for every 4 KB of copied stack. */
static pthread_mutex_t spares_lock = PTHREAD_MUTEX_INITIALIZER;
static struct block *spares;
static unsigned spare_count;
static atomic_size_t bytes_in_use;

static struct block *take_spare(void)
{
	HOLD_LOCK(&spares_lock);
	struct block *block = spares;
	if (block) {
		spares = block->next_spare;
		spare_count--;
	}
	return block;
}

static bool keep_spare(struct block *block)
{
	HOLD_LOCK(&spares_lock);
	if (block->capacity != USUAL_CAPACITY || spare_count == MOST_SPARES)
		return false;
	block->next_spare = spares;
	spares = block;
	spare_count++;
	return true;
}

struct block *block_create(size_t capacity)
{
	capacity = MAX(capacity, USUAL_CAPACITY);
	struct block *block = capacity == USUAL_CAPACITY ? take_spare() : NULL;
	if (!block)
		block = allocate(sizeof *block + capacity);
	atomic_init(&block->references, 1);
	block->size = 0;
	block->capacity = capacity;
	bytes_in_use += capacity;
	return block;
}

struct block *block_retain(struct block *block)
{
	if (block)
		block->references++;
	return block;
}

void block_release(struct block *block)
{
	if (!block || --block->references)
		return;
	bytes_in_use -= block->capacity;
	if (!keep_spare(block))
		free(block);
}

u8 *block_append(struct block **current, size_t size)
{
	size = align_up(size, 8);
	if (!*current || size > (*current)->capacity - (*current)->size) {
		block_release(*current);
		*current = block_create(size);
	}
	(*current)->size += size;
	return (*current)->data + (*current)->size - size;
}

size_t block_bytes_in_use(void)
{
	return bytes_in_use;
}
