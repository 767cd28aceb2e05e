#include "runtime/hotspot/hot_code.h"

#include "base/clock.h"
#include "object/image_body.h"
#include "runtime/hotspot/machine.h"

#define LARGEST_METHOD (256 * KIB)

static u32 place_of(struct jvm *jvm, struct blob *blob, struct recorded_pc *recorded,
		    struct body *body)
{
	AUTO_VECTOR VECTOR(struct source_location) locations = { 0 };
	for (const u32 *frame = frames_at(jvm, blob, recorded); frame && *frame; frame++)
		vector_push(&locations, image_defined_location(jvm->image, *frame));
	return body_add_place(body, locations.items, locations.count);
}

/* The compilers record the pc after each call to a method or to the runtime. */
static void name_call_before(struct jvm *jvm, u32 offset, u64 time, struct body *body)
{
	s64 distance;
	if (!jvm->machine->ends_in_call((struct bytes){ body->bytes.items, offset }, &distance) ||
	    !distance)
		return;
	u64 target = body->address + offset + (u64)distance;
	if (!code_heap_of(&jvm->code, target) || body_target_name(body, target))
		return;
	const struct blob *callee = blob_at(jvm, target, time);
	/* A call to interpreted code goes through a stub in the caller's own blob. */
	if (callee && (callee->code != body->address || target - body->address < body->bytes.count))
		body_add_target(body, target,
				image_defined_location(jvm->image, callee->own_frame).function);
}

static void keep_code(struct jvm *jvm, struct blob *blob, u64 size, u64 time)
{
	CLEANUP(body_deinit) struct body body = { blob->code, blob->code };
	vector_resize(&body.bytes, size);
	if (!remote_read(&jvm->memory.remote, blob->code, body.bytes.items, size))
		return;
	bool is_same_code = blob_lasted(jvm, blob, clock_now());
	body.name =
		body_add_text(&body, image_defined_location(jvm->image, blob->own_frame).function);
	body_runs_add(&body.sets, 0, instruction_set_of(arch_of_host()->elf_machine));
	u32 from = 0;
	/* As for a sample, an instruction belongs to the next pc that was recorded. */
	vector_each(recorded, &blob->scopes.pcs) {
		if (!is_same_code || recorded->offset > size || recorded->offset <= from)
			continue;
		body_runs_add(&body.lines, from, place_of(jvm, blob, recorded, &body));
		name_call_before(jvm, recorded->offset, time, &body);
		from = recorded->offset;
	}
	if (from < size)
		body_runs_add(&body.lines, from, 0);
	if (is_same_code)
		image_keep_body(jvm->image, &body);
}

void hot_code_note(struct jvm *jvm, struct blob *blob, u64 pc, u64 time, struct raw_frame *frame)
{
	u64 size = blob->call_stubs - blob->code;
	if (pc - blob->code >= size || size > LARGEST_METHOD)
		return;
	frame->offset = image_define_at(jvm->image, frame->offset, pc, blob->code, size);
	if (image_wants_body(jvm->image, blob->code, blob->identity.compile_id))
		keep_code(jvm, blob, size, time);
}
