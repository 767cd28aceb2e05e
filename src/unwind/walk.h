/* The state of one walk up a copied stack, and the interface for a runtime's stepper. */
#pragma once

#include "base/cursor.h"
#include "model/space.h"
#include "object/code_kind.h"

/* A frame before it is interned. */
struct raw_frame {
	u64 offset;
	u32 image;
	u16 kind; /* enum code_kind */
	u16 is_return_address; /* to be looked up at offset - 1 */
};

typedef VECTOR(struct raw_frame) raw_frames;

struct registers {
	u64 values[ARCH_MOST_REGISTERS]; /* by DWARF number */
	u64 known; /* a bit for each */
};

struct walk {
	const struct arch *arch; /* the sampled program's, which may not be the kernel's */
	struct rule_cache *rules; /* the worker's, for this arch */
	u64 code_mask; /* takes arm64's signature, or the Thumb bit, off a return address */
	const struct address_space *space;
	u64 time;
	s32 pid, tid;
	struct bytes stack; /* the copy; empty when the kernel walked the frame pointers */
	u64 stack_start; /* the address of its first byte */

	/* Of the frame to step out of. pc and sp always have values. */
	struct registers registers;
	/* The pc is where the thread was interrupted, not a return address. */
	bool pc_is_exact;
	u64 return_address; /* unless the pc is exact: the pc before `code_mask` */

	raw_frames *frames; /* leaf first */
	size_t first_frame; /* where this sample's user frames begin */
	bool ran_off_copy; /* a read went past the end of the copy */
	/* A stepper may set the thread's full name, which lasts as long as the stepper. */
	const char *thread_name;
};

static inline u64 walk_pc(const struct walk *walk)
{
	return walk->registers.values[walk->arch->pc];
}

static inline u64 walk_sp(const struct walk *walk)
{
	return walk->registers.values[walk->arch->sp];
}

/* 0 when it is not known. */
static inline u64 walk_fp(const struct walk *walk)
{
	return walk->registers.known >> walk->arch->fp & 1 ?
		       walk->registers.values[walk->arch->fp] :
		       0;
}

/* 0 when it is not known, which it is only in the leaf and below a signal frame. */
static inline u64 walk_link(const struct walk *walk)
{
	u8 link = walk->arch->link;
	return link != NO_REGISTER && walk->registers.known >> link & 1 ?
		       walk->registers.values[link] :
		       0;
}

/* Moves to the caller, whose pc is a return address. All other registers become unknown. */
static inline void walk_return(struct walk *walk, u64 pc, u64 sp, u64 fp)
{
	const struct arch *arch = walk->arch;
	walk->return_address = pc;
	walk->registers.values[arch->pc] = pc & walk->code_mask;
	walk->registers.values[arch->sp] = sp;
	walk->registers.values[arch->fp] = fp;
	walk->registers.known =
		UINT64_C(1) << arch->pc | UINT64_C(1) << arch->sp | UINT64_C(1) << arch->fp;
	walk->pc_is_exact = false;
}

/*
 * After walk_return() with an sp that is only a lower bound, as it is when an ARM frame is left by
 * its frame record. A native caller's sp is then worked out from its frame pointer.
 */
static inline void walk_doubt_sp(struct walk *walk)
{
	walk->registers.known &= ~(UINT64_C(1) << walk->arch->sp);
}

static inline bool walk_doubts_sp(const struct walk *walk)
{
	return !(walk->registers.known >> walk->arch->sp & 1);
}

/* One word of the copied stack. */
static inline bool walk_read(struct walk *walk, u64 address, u64 *value)
{
	u64 offset = address - walk->stack_start;
	u8 size = walk->arch->word_size;
	if (UNLIKELY(offset > walk->stack.size || walk->stack.size - offset < size)) {
		walk->ran_off_copy |= address >= walk->stack_start && offset < 64 * MIB;
		return false;
	}
	*value = size == 8 ? load_u64(walk->stack.data + offset) :
			     load_u32(walk->stack.data + offset);
	return true;
}

static inline void walk_add_frame(struct walk *walk, const struct image *image, u64 offset,
				  enum code_kind kind)
{
	vector_push(walk->frames, (struct raw_frame){ offset, image->id, kind, false });
}

enum step {
	STEP_NOT_MINE, /* nothing was changed */
	STEP_TO_CALLER, /* the registers are now the caller's */
	STEP_OUTERMOST,
	STEP_FAILED, /* the stack is cut here */
};

/*
 * Knows the code that a runtime generated in one process. It is asked about every pc that is not in
 * an ELF file, by several workers at once and not in order of time. Attachments of an address space
 * are steppers, asked in the order that they were attached.
 */
struct stepper {
	struct attachment attachment;
	/*
	 * Adds the frames at the pc, innermost first, and steps out of them. The caller's sp may
	 * not be lower. With an empty `stack` only the frames matter: any answer but STEP_NOT_MINE
	 * says that they were added.
	 */
	enum step (*step)(struct stepper *stepper, struct walk *walk);
	/*
	 * May be NULL. Called after each walk in its process, whether or not it met generated code.
	 * It may set `thread_name`, and may mend a walk that ended in STEP_FAILED by changing its
	 * frames and registers and answering STEP_TO_CALLER, once.
	 */
	enum step (*finish)(struct stepper *stepper, struct walk *walk, enum step outcome);
};

/* Steps through the usual frame record: the caller's fp at fp, the return address above it. */
enum step walk_step_frame_pointer(struct walk *walk);
