#include "runtime/hotspot/zgc.h"

#include "runtime/hotspot/jvm.h"
#include "runtime/hotspot/machine.h"

#define GRANULE_SHIFT 21
#define LARGEST_HEAP_STRUCTURE (64 * KIB)
#define MOST_PROBES 64

/* An entry of a page's hash table: a bit for "filled", the new offset, the object's old index. */
#define ENTRY_OFFSET_MASK ((UINT64_C(1) << 45) - 1)
#define ENTRY_INDEX_SHIFT 46

/* With generations, one of four bits tells the young and the old cycle of the last mending. */
#define CYCLE_BITS 0xf000
#define COLOUR_WIDTH 16
#define REMEMBERED_BITS 0x30
enum { YOUNG_CYCLE = 1, OLD_CYCLE = 2 };

/*
 * The generations are not exported. Each lies in the heap's structure and starts with its number,
 * pointers to the heap's allocator and page table, and the length of its forwarding table.
 */
static void find_generations(struct zgc_heap *heap, struct jvm *jvm, u64 start, u64 offset_mask)
{
	enum { NUMBER, ALLOCATOR, PAGE_TABLE, TABLE, COUNT };
	const struct layout *layout = &jvm->layout;
	u64 count = MIN(layout->zgc.heap_type.offset, LARGEST_HEAP_STRUCTURE) / sizeof(u64);
	AUTO_FREE u64 *words = NEW_ARRAY(u64, count);
	if (!remote_read(&jvm->memory.remote, start, words, count * sizeof *words))
		return;
	u64 page_table = start + layout->zgc.page_table.offset;
	u64 longest = (offset_mask + 1) >> GRANULE_SHIFT;
	for (u64 i = 0; i + COUNT <= count; i++)
		if (words[i + ALLOCATOR] == start + layout->zgc.page_allocator.offset &&
		    words[i + PAGE_TABLE] == page_table && words[i + TABLE] &&
		    words[i + TABLE] <= longest)
			*((u8)words[i + NUMBER] ? &heap->old_table : &heap->young_table) =
				start + (i + TABLE) * sizeof *words;
}

void zgc_heap_init(struct zgc_heap *heap, struct jvm *jvm)
{
	struct jvm_memory *memory = &jvm->memory;
	const struct layout *layout = &jvm->layout;
	bool has_generations = jvm->flags.has_generational_zgc;
	const struct zgc_kind *kind =
		has_generations ? &layout->zgc.generational : &layout->zgc.single;
	*heap = (struct zgc_heap){ 0 };
	if (!kind->globals.size || !kind->forwarding_type.size || !layout->zgc.entries.size)
		return;
	u64 start = read_static(memory, layout->heap) + kind->heap.offset;
	u64 globals = read_static(memory, kind->globals);
	u64 offset_mask = read_word(memory, read_field(memory, globals, kind->offset_mask));
	if (has_generations)
		find_generations(heap, jvm, start, offset_mask);
	else if (layout->zgc.only_table.size)
		heap->young_table = heap->old_table = start + layout->zgc.only_table.offset;
	if (!heap->young_table || !heap->old_table)
		return;
	heap->offset_mask = offset_mask;
	heap->good_colour = read_field(memory, globals, kind->good_colour);
	heap->forwarding_size = kind->forwarding_type.offset;
}

/* 0 unless the address's page was chosen to be emptied. */
static u64 forwarding_of(const struct zgc_heap *heap, struct jvm *jvm, u64 table, u64 address)
{
	u64 pages = read_field(&jvm->memory, table, jvm->layout.zgc.granules);
	u64 granule = (address & heap->offset_mask) >> GRANULE_SHIFT;
	return read_word(&jvm->memory, pages + granule * sizeof(u64));
}

/* Thomas Wang's hash of 32 bits. */
static u32 first_slot(u32 key)
{
	key = (key << 15) - key - 1;
	key ^= key >> 12;
	key *= 5;
	key ^= key >> 4;
	key *= 2057;
	return key ^ key >> 16;
}

static u64 follow(const struct zgc_heap *heap, struct jvm *jvm, u64 table, u64 address)
{
	struct jvm_memory *memory = &jvm->memory;
	const struct layout *layout = &jvm->layout;
	u64 forwarding = forwarding_of(heap, jvm, table, address);
	if (!forwarding)
		return address;
	u64 page = read_word(memory, forwarding + layout->zgc.page_start.offset);
	u64 shift = read_field(memory, forwarding, layout->zgc.alignment_shift) & 63;
	u64 index = ((address & heap->offset_mask) - page) >> shift;
	u64 slots = read_word(memory, forwarding + layout->zgc.entries.offset);
	for (u32 i = 0; i < MOST_PROBES; i++) {
		u64 slot = (first_slot((u32)index) + i) & (slots - 1);
		u64 entry = read_word(memory, forwarding + heap->forwarding_size + slot * 8);
		if (!(entry & 1))
			return address;
		if (entry >> ENTRY_INDEX_SHIFT == index)
			return (address & ~heap->offset_mask) | (entry >> 1 & ENTRY_OFFSET_MASK);
	}
	return 0;
}

/* The colours are the bits above the offset, and the heap is mapped at each of them. */
static u64 address_without_generations(const struct zgc_heap *heap, struct jvm *jvm, u64 reference)
{
	u64 mended = (heap->offset_mask + 1) << 2;
	if (!heap->offset_mask || reference & (mended | read_word(&jvm->memory, heap->good_colour)))
		return reference;
	return follow(heap, jvm, heap->old_table, reference);
}

/* On x86-64 the address stands just above the cycle's bit; on arm64 that bit is the clear one. */
static u64 address_with_generations(const struct zgc_heap *heap, struct jvm *jvm, u64 reference)
{
	u64 inverted = jvm->machine == &machine_arm64 ? CYCLE_BITS : 0;
	u64 cycle_bits = (reference ^ inverted) & CYCLE_BITS;
	if (!cycle_bits)
		return 0;
	int cycle = __builtin_ctzll(cycle_bits);
	u64 address = reference >> (inverted ? COLOUR_WIDTH : cycle + 1);
	u64 good = heap->offset_mask ?
			   (read_word(&jvm->memory, heap->good_colour) ^ inverted) & CYCLE_BITS :
			   0;
	int missed = good ? cycle ^ __builtin_ctzll(good) : 0;
	if (!missed || !address)
		return address;
	bool is_young = missed == YOUNG_CYCLE;
	if (missed == (YOUNG_CYCLE | OLD_CYCLE))
		is_young = (reference & REMEMBERED_BITS) != REMEMBERED_BITS &&
			   forwarding_of(heap, jvm, heap->young_table, address);
	return follow(heap, jvm, is_young ? heap->young_table : heap->old_table, address);
}

u64 zgc_object_address(const struct zgc_heap *heap, struct jvm *jvm, u64 reference)
{
	if (jvm->flags.has_generational_zgc)
		return address_with_generations(heap, jvm, reference);
	return reference ? address_without_generations(heap, jvm, reference) : 0;
}
