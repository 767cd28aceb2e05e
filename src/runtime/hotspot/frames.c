/*
 * Each kind of blob has a few ways to be left, tried from the surest on. A caller is taken only if
 * its pc is one that a call can have left on the stack; when none is, the stack is cut.
 */
#include "runtime/hotspot/frames.h"

#include "runtime/hotspot/hot_code.h"
#include "runtime/hotspot/machine.h"

/* Bits in a blob's pc_facts. */
enum { HAS_WHOLE_FRAME = 1, FOLLOWS_CALL = 2 };

static bool has_fact(const struct blob *blob, u64 pc, u32 fact)
{
	const u32 *facts = id_map_find(&blob->pc_facts, pc);
	return facts && *facts & fact;
}

static void add_fact(struct blob *blob, u64 pc, u32 fact)
{
	*id_map_insert(&blob->pc_facts, pc, NULL) |= fact;
}

static bool is_deopt_handler(const struct blob *blob, u64 pc)
{
	return pc >= blob->code && (pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1]);
}

static bool follows_call(struct jvm *jvm, const struct walk *walk, struct blob *blob, u64 pc)
{
	if (has_fact(blob, pc, FOLLOWS_CALL))
		return true;
	if (!machine_follows_call(jvm, walk, pc))
		return false;
	add_fact(blob, pc, FOLLOWS_CALL);
	return true;
}

static bool is_thaw(struct jvm *jvm, const struct walk *walk, u64 pc)
{
	const struct code_part *stub = stub_at(jvm, pc, walk->time);
	return stub && stub->role == PART_THAW && stub->start == pc;
}

static bool can_be_caller(struct jvm *jvm, struct walk *walk, const struct blob *callee,
			  const struct caller *caller)
{
	u64 pc = caller->pc;
	bool callee_is_java = callee->kind == BLOB_METHOD || callee->kind == BLOB_INTERPRETER;
	if (!code_heap_of(&jvm->code, pc))
		return !callee_is_java && machine_follows_call(jvm, walk, pc);
	struct blob *blob = blob_at(jvm, pc, walk->time);
	if (!blob)
		return false;
	/* The deoptimiser first pushes interpreted frames, and only then fills them in. */
	if (blob->kind == BLOB_INTERPRETER || pc == jvm->call_stub_return)
		return caller->fp >= caller->sp && callee->kind != BLOB_DEOPTIMISER;
	if (blob->kind != BLOB_METHOD && is_thaw(jvm, walk, pc)) {
		jvm->findings.met_frames_in_heap = true;
		return false;
	}
	if (blob->kind == BLOB_METHOD && (pc_is_recorded(blob, pc) || is_deopt_handler(blob, pc)))
		return true;
	/* The compilers record every call to Java, but not those to stubs and to the VM's leaves.
	 */
	return (!callee_is_java || !blob->scopes.pcs.count) && follows_call(jvm, walk, blob, pc);
}

static bool go_to(struct jvm *jvm, struct walk *walk, const struct blob *callee,
		  const struct caller *caller)
{
	if (caller->sp < walk_sp(walk) + !walk->pc_is_exact ||
	    !can_be_caller(jvm, walk, callee, caller))
		return false;
	walk_return(walk, caller->pc, caller->sp, caller->fp);
	return true;
}

static bool leave_frame(struct jvm *jvm, struct walk *walk, const struct blob *blob)
{
	struct caller caller;
	return machine_leave_frame(walk, blob->frame_size, &caller) &&
	       go_to(jvm, walk, blob, &caller);
}

static struct route route_through(struct jvm *jvm, const struct blob *blob, u64 start, u64 end)
{
	return (struct route){ jvm->machine, jvm->layout.version, &jvm->memory, blob, start, end };
}

static enum exit_kind follow(struct jvm *jvm, struct walk *walk, const struct blob *blob,
			     struct caller *caller)
{
	const struct route route = route_through(jvm, blob, blob->start, blob->end);
	return machine_follow(walk, &route, caller);
}

static void add_frame(struct jvm *jvm, struct walk *walk, u32 frame)
{
	walk_add_frame(walk, jvm->image, frame, CODE_JIT);
}

static void add_unnamed_frame(struct jvm *jvm, struct walk *walk)
{
	add_frame(jvm, walk, jvm_define(jvm, (struct source_location){ 0 }));
}

/* False if the methods that are inlined at the pc cannot be named. */
static bool add_compiled_frames(struct jvm *jvm, struct walk *walk, struct blob *blob, u64 pc)
{
	struct recorded_pc *recorded = recorded_pc_from(blob, pc);
	if (!recorded) {
		add_frame(jvm, walk, blob->own_frame);
		return true;
	}
	const u32 *frames = frames_at(jvm, blob, recorded);
	if (!frames)
		return false;
	jvm->findings.used_nearest_pc |= walk->pc_is_exact && !jvm->flags.records_every_pc;
	for (; *frames; frames++)
		add_frame(jvm, walk, *frames);
	return true;
}

static bool step_whole_method(struct jvm *jvm, struct walk *walk, struct blob *blob, u64 pc)
{
	return add_compiled_frames(jvm, walk, blob, pc) && leave_frame(jvm, walk, blob);
}

static bool is_in_blob(const struct blob *blob, u64 pc)
{
	return pc > blob->start && pc < blob->end;
}

/*
 * After the body come stubs that the method calls, and handlers that it returns to. All run in its
 * whole frame, so a return address into the method that is at hand is its own and not a caller's.
 */
static bool step_past_body(struct jvm *jvm, struct walk *walk, struct blob *blob)
{
	struct caller caller;
	return follow(jvm, walk, blob, &caller) == EXIT_BY_JUMP && is_in_blob(blob, caller.pc) &&
	       go_to(jvm, walk, blob, &caller);
}

static bool step_method(struct jvm *jvm, struct walk *walk, struct blob *blob)
{
	u64 pc = walk_pc(walk);
	if (is_deopt_handler(blob, pc))
		return walk_read(walk, walk_sp(walk) + blob->original_pc_offset, &pc) &&
		       pc_is_recorded(blob, pc & walk->code_mask) &&
		       step_whole_method(jvm, walk, blob, pc & walk->code_mask);
	if (walk->pc_is_exact && pc >= blob->call_stubs && blob->scopes.pcs.count)
		return step_past_body(jvm, walk, blob);
	if ((!walk->pc_is_exact && pc_is_recorded(blob, pc)) || has_fact(blob, pc, HAS_WHOLE_FRAME))
		return step_whole_method(jvm, walk, blob, pc);

	struct caller caller;
	enum exit_kind exit = follow(jvm, walk, blob, &caller);
	bool is_past_prologue = pc >= blob->frame_complete;
	if (exit == EXIT_OF_WHOLE_FRAME || (exit == EXIT_NOT_FOUND && is_past_prologue)) {
		bool is_left = step_whole_method(jvm, walk, blob, pc);
		if (is_left && blob->scopes.pcs.count && !jvm_is_gone(&jvm->memory))
			add_fact(blob, pc, HAS_WHOLE_FRAME);
		return is_left;
	}
	if (exit != EXIT_NOT_FOUND && !walk->pc_is_exact)
		return add_compiled_frames(jvm, walk, blob, pc) && go_to(jvm, walk, blob, &caller);
	add_frame(jvm, walk, blob->own_frame);
	/* It may be a recursive call's, or be left over from the method's last call. */
	if (exit == EXIT_BY_JUMP && is_in_blob(blob, caller.pc) && is_past_prologue)
		return false;
	return (exit != EXIT_NOT_FOUND && go_to(jvm, walk, blob, &caller)) ||
	       (exit == EXIT_BY_JUMP && is_past_prologue && leave_frame(jvm, walk, blob));
}

static bool step_stub(struct jvm *jvm, struct walk *walk, struct blob *blob)
{
	const struct code_part *found =
		stub_at(jvm, walk_pc(walk) - !walk->pc_is_exact, walk->time);
	const struct code_part stub =
		found ? *found : (struct code_part){ .frame = blob->own_frame };
	add_frame(jvm, walk, stub.frame);
	struct caller caller;
	if (!walk->stack.size)
		return false;
	if (walk_pc(walk) == jvm->call_stub_return || !register_value(walk, walk->arch->sp))
		return machine_leave_by_frame_pointer(walk, &caller) &&
		       go_to(jvm, walk, blob, &caller);
	if (!walk->pc_is_exact && !jvm->machine->pushes_around_calls &&
	    leave_frame(jvm, walk, blob))
		return true;
	if (follow(jvm, walk, blob, &caller) && go_to(jvm, walk, blob, &caller))
		return true;
	if (!walk->pc_is_exact && jvm->machine->pushes_around_calls && leave_frame(jvm, walk, blob))
		return true;
	/* Some intrinsics are too long to follow to their end. */
	return stub.start &&
	       jvm->machine->sets_frame_pointer(
		       read_window(&jvm->memory, stub.start, walk->time)) &&
	       machine_leave_by_frame_pointer(walk, &caller) && go_to(jvm, walk, blob, &caller);
}

static void add_interpreted_frame(struct jvm *jvm, struct walk *walk, struct method *method,
				  u32 index)
{
	walk_add_frame(walk, jvm->image, method_frame(jvm, method, index, false), CODE_INTERPRETED);
}

static bool step_interpreted_frame(struct jvm *jvm, struct walk *walk, const struct blob *blob)
{
	struct interpreted_frame frame;
	struct caller caller;
	if (!machine_read_interpreted(jvm, walk, &frame, &caller))
		return false;
	struct method *method = method_at(jvm, frame.method, walk->time);
	if (!method || (!frame.is_whole && !walk->pc_is_exact))
		return false;
	u64 index = NO_BYTECODE;
	if (frame.is_whole) {
		index = frame.saved_bytecode - method->bytecodes;
		if (frame.pool_cache != method->pool_cache ||
		    (method->bytecode_count && index >= method->bytecode_count))
			return false;
		if (frame.live_bytecode - method->bytecodes < method->bytecode_count)
			index = frame.live_bytecode - method->bytecodes;
	}
	add_interpreted_frame(jvm, walk, method, index);
	return go_to(jvm, walk, blob, &caller);
}

/* Before a method's frame is begun and after it is left, the frame pointer is the caller's. */
static bool step_interpreter(struct jvm *jvm, struct walk *walk, const struct blob *blob)
{
	u64 pc = walk_pc(walk);
	const struct code_part *codelet = codelet_at(jvm, pc);
	bool is_frameless = codelet && codelet->role == PART_METHOD_ENTRY && !codelet->frame_start;
	if (!codelet || (!walk->pc_is_exact && !is_frameless))
		return step_interpreted_frame(jvm, walk, blob);
	struct route route = route_through(jvm, blob, codelet->start, codelet->end);
	struct caller caller;
	if (pc <= codelet->frame_start) {
		u64 address = register_value(walk, jvm->machine->method_register);
		struct method *method = method_at(jvm, address, walk->time);
		if (method)
			add_interpreted_frame(jvm, walk, method, NO_BYTECODE);
		route.frame_start = codelet->frame_start;
		return method && machine_follow(walk, &route, &caller) &&
		       go_to(jvm, walk, blob, &caller);
	}
	bool is_leaving = machine_follow(walk, &route, &caller);
	if (!is_leaving && !is_frameless)
		return step_interpreted_frame(jvm, walk, blob);
	add_frame(jvm, walk, blob->own_frame);
	return is_leaving && go_to(jvm, walk, blob, &caller);
}

static bool step_once(struct jvm *jvm, struct walk *walk)
{
	size_t frame_count = walk->frames->count;
	struct blob *blob = blob_at(jvm, walk_pc(walk), walk->time);
	u64 sampled_pc = walk->pc_is_exact && frame_count == walk->first_frame ? walk_pc(walk) : 0;
	/* Native code without unwind tables may leave only a lower bound. */
	bool knows_sp = register_value(walk, walk->arch->sp);
	bool is_left = false;
	if (!blob)
		add_unnamed_frame(jvm, walk);
	else if (blob->kind == BLOB_METHOD && (!walk->stack.size || !knows_sp))
		add_compiled_frames(jvm, walk, blob, walk_pc(walk));
	else if (blob->kind == BLOB_METHOD)
		is_left = step_method(jvm, walk, blob);
	else if (blob->kind != BLOB_INTERPRETER)
		is_left = step_stub(jvm, walk, blob);
	else if (walk->stack.size)
		is_left = step_interpreter(jvm, walk, blob);
	if (!is_left && walk->frames->count == frame_count)
		add_frame(jvm, walk, blob->own_frame);
	if (sampled_pc && blob && blob->kind == BLOB_METHOD && walk->frames->count > frame_count)
		hot_code_note(jvm, blob, sampled_pc, walk->time, &walk->frames->items[frame_count]);
	return is_left;
}

static void trim_caches(struct jvm *jvm, u64 time)
{
	code_cache_trim(&jvm->code, time);
	method_cache_trim(&jvm->methods, time);
	if (!image_retire_definitions(jvm->image, *jvm->named_until))
		return;
	code_cache_keep_frames(&jvm->code, jvm->image);
	method_cache_keep_frames(&jvm->methods, jvm->image);
	vector_each(stub, &jvm->stubs.stubs)
		image_keep_definition(jvm->image, stub->frame);
}

enum step jvm_step(struct jvm *jvm, struct walk *walk)
{
	trim_caches(jvm, walk->time);
	do {
		walk->ran_off_copy = jvm->findings.missed = false;
		if (!step_once(jvm, walk)) {
			bool is_gone = jvm_is_gone(&jvm->memory);
			jvm->findings.walks_cut_by_exit += is_gone;
			jvm->findings.walks_cut_by_reuse += !is_gone && jvm->findings.missed;
			return STEP_FAILED;
		}
	} while (code_heap_of(&jvm->code, walk_pc(walk)));
	return STEP_TO_CALLER;
}
