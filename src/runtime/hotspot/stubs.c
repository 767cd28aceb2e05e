#include "runtime/hotspot/stubs.h"

#include "base/clock.h"
#include "base/text.h"
#include "runtime/hotspot/jvm.h"
#include "runtime/hotspot/machine.h"

#define MOST_PARTS 2048
#define LARGEST_PART MIB

void stub_index_deinit(struct stub_index *index)
{
	vector_deinit(&index->stubs);
	vector_deinit(&index->codelets);
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct code_part *)a)->start, ((const struct code_part *)b)->start);
}

static int compare_pc(const void *pc, const void *item)
{
	const struct code_part *part = item;
	return *(const u64 *)pc < part->start ? -1 : *(const u64 *)pc >= part->end;
}

static const struct code_part *part_at(const code_parts *parts, u64 pc)
{
	return parts->count ?
		       bsearch(&pc, parts->items, parts->count, sizeof *parts->items, compare_pc) :
		       NULL;
}

/*
 * VMStructs leaves StubCodeDesc out. It is a link, a group, a name, in JDK 8 a number, and a range.
 * False if the stub is still being generated.
 */
static bool read_stub(struct jvm *jvm, u64 *address, struct code_part *stub)
{
	u64 words[6];
	if (!remote_read(&jvm->memory.remote, *address, words, sizeof words))
		return false;
	const u64 *range = words + (code_heap_of(&jvm->code, words[3]) ? 3 : 4);
	const char *name = read_c_text(&jvm->memory, words[2]);
	*address = words[0];
	*stub = (struct code_part){ range[0], range[1] };
	if (!*name || !code_heap_of(&jvm->code, stub->start) ||
	    stub->end - stub->start > LARGEST_PART)
		return false;
	if (strcasestr(name, "cont") && strcasestr(name, "barrier"))
		stub->role = PART_THAW;
	stub->frame = jvm_define(jvm, (struct source_location){ name });
	return true;
}

/* The JVM adds stubs at the head of the list, some long after its start. */
static void read_stubs(struct jvm *jvm)
{
	struct stub_index *index = &jvm->stubs;
	if (!index->has_searched)
		index->stub_list = library_symbol(&jvm->library, "_ZN12StubCodeDesc5_listE");
	index->has_searched = true;
	index->read_at = clock_now();
	u64 address = index->stub_list ? read_word(&jvm->memory, index->stub_list) : 0;
	if (!address || address == index->newest_stub)
		return;
	index->newest_stub = address;
	index->stubs.count = 0;
	for (int i = 0; address && i < MOST_PARTS; i++) {
		struct code_part stub;
		if (read_stub(jvm, &address, &stub))
			vector_push(&index->stubs, stub);
		else if (i == 0)
			index->newest_stub = 0;
	}
	vector_sort(&index->stubs, compare_starts);
}

const struct code_part *stub_at(struct jvm *jvm, u64 pc, u64 time)
{
	if (!part_at(&jvm->stubs.stubs, pc) && time > jvm->stubs.read_at)
		read_stubs(jvm);
	return part_at(&jvm->stubs.stubs, pc);
}

static enum part_role role_by_description(const char *description)
{
	if (text_starts_with(description, "method entry point"))
		return PART_METHOD_ENTRY;
	/* The bytecodes: ireturn, areturn, return_register_finalizer... */
	return strstr(description, "return") && !strchr(description, ' ') ? PART_RETURN :
									    PART_ORDINARY;
}

static u64 find_frame_start(struct jvm *jvm, u64 start, u32 size)
{
	AUTO_FREE u8 *code = allocate(size);
	if (!remote_read(&jvm->memory.remote, start, code, size))
		return 0;
	size_t offset = jvm->machine->find_frame_start((struct bytes){ code, size });
	return offset ? start + offset : 0;
}

static void read_codelets(struct jvm *jvm)
{
	struct jvm_memory *memory = &jvm->memory;
	const struct layout *layout = &jvm->layout;
	u64 queue = read_static(memory, layout->interpreter.code);
	u64 buffer = read_field(memory, queue, layout->interpreter.buffer);
	u64 start = buffer + read_field(memory, queue, layout->interpreter.begin);
	u64 end = buffer + read_field(memory, queue, layout->interpreter.end);
	/* An empty one says that this has been done. */
	vector_push(&jvm->stubs.codelets, (struct code_part){ 0 });
	for (int i = 0; i < MOST_PARTS && start < end; i++) {
		u64 size = read_field(memory, start, layout->interpreter.codelet_size);
		u64 description =
			read_field(memory, start, layout->interpreter.codelet_description);
		if (!size || size > LARGEST_PART)
			break;
		struct code_part codelet = {
			start, start + size, role_by_description(read_c_text(memory, description))
		};
		if (codelet.role == PART_METHOD_ENTRY)
			codelet.frame_start = find_frame_start(jvm, start, size);
		if (codelet.role != PART_ORDINARY)
			vector_push(&jvm->stubs.codelets, codelet);
		start += size;
	}
}

const struct code_part *codelet_at(struct jvm *jvm, u64 pc)
{
	if (!jvm->stubs.codelets.count)
		read_codelets(jvm);
	return part_at(&jvm->stubs.codelets, pc);
}
