/*
 * Finds the caller of generated code by running the code on paper, from the sampled registers to a
 * place where the frame is known: a return, or a call that the compiler recorded. Only moves,
 * loads, stores and sums are run, since nothing else leads to a return address. Either way at a
 * branch leads to the same caller, so the values of conditions don't matter.
 *
 * This is the search; each processor runs its own instructions.
 */
#pragma once

#include "runtime/hotspot/machine.h"

#define MOST_STORES 12
#define MOST_WAITING 24
#define MOST_BRANCHES 128

/* 0 stands for an unknown value, which no sp or return address has. */
struct path {
	u64 pc;
	u64 values[ARCH_MOST_REGISTERS]; /* as instructions number the registers */
	struct {
		u64 address, value;
	} stores[MOST_STORES];
	size_t store_count;
	int steps_at_sp;
	bool has_left_frame;
	bool is_throwing; /* x86-64: the last pop was to rdx, where a handler expects the pc */
};

struct search {
	struct walk *walk;
	const struct route *route;
	struct path waiting[MOST_WAITING];
	size_t waiting_count;
	u64 branches[MOST_BRANCHES];
	size_t branch_count;
	u64 settled_sp; /* the highest */
	enum exit_kind found;
	struct caller *caller;
};

static inline u64 plus(u64 value, s64 constant)
{
	return value ? value + (u64)constant : 0;
}

void path_store(struct path *path, u64 address, u64 value);
u64 path_load(struct search *search, const struct path *path, u64 address);

/* The code from `pc` on, as it is now. */
struct bytes search_code(const struct search *search, u64 pc);
/* The surest caller that is offered wins. */
void search_offer(struct search *search, enum exit_kind kind, struct caller caller);
/* The path has come to a return to this caller. */
void search_return(struct search *search, struct path *path, struct caller caller);
/* The path has just made a call. True if it goes on. */
bool search_call(struct search *search, const struct path *path);
/* Follows the branch later. False if it leads off the route. */
bool search_branch(struct search *search, const struct path *path, u64 target);
