/* Where one JVM keeps what sear reads. A type is a field whose offset is the type's size. */
#pragma once

#include "runtime/hotspot/structs.h"

/* JDK 21 to 23 have both kinds of ZGC, and there the older one's types begin with X. */
struct zgc_kind {
	struct field globals, offset_mask, good_colour, heap, forwarding_type;
};

struct layout {
	u32 version; /* 8, 11, 17... */
	u8 excluded_bytes; /* for cursor_unsigned5() */

	struct field major_version, call_stub_return, counters, heap, collection_count;
	struct {
		struct field type, name, address, all, count;
	} flag;
	struct {
		struct field only, all, list_length, list_items;
		struct field memory, segment_map, segment_shift, low, limit;
		struct field block_type, block_is_used;
	} code_heap;
	struct {
		struct field name, size, frame_size, frame_complete, code, code_offset;
		struct field data_offset, mutable_data, mutable_size, relocation_size;
	} blob;
	struct {
		struct field type, method, compile_id, stubs_offset, original_pc_offset;
		struct field deopt, deopt_offset, handle_deopt, handle_deopt_offset;
		struct field metadata_offset, scopes, scopes_offset, pcs_offset, pcs_end_offset;
		struct field immutable_data, immutable_size;
	} nmethod;
	struct {
		struct field type, offset, scope;
	} pc;
	struct {
		struct field code, buffer, begin, end, codelet_size, codelet_description;
	} interpreter;
	struct {
		struct field constant_part, constant_type, size, pool, flags, code_size, name;
	} method;
	struct {
		struct field type, holder, cache, source_file;
	} pool;
	struct {
		struct field name, pool, source_file, fields, field_count, field_stream;
		struct field thread, string;
	} klass;
	struct {
		struct field length, body;
	} symbol;
	struct {
		struct field first, next, list, list_length, list_items, object, native, id;
	} thread;
	struct {
		struct field base, shift, class_base, class_shift;
	} narrow;
	struct {
		struct zgc_kind single, generational;
		struct field heap_type, page_allocator, page_table, only_table, granules;
		struct field page_start, alignment_shift, entries;
	} zgc;
};

/* What the JVM was started with, or chose for itself. */
struct jvm_flags {
	bool records_every_pc, compresses_references, compresses_classes, has_compact_headers;
	bool uses_zgc, has_generational_zgc;
};

/* NULL, or the name of something that walking needs and this JVM does not export. */
const char *layout_read(struct layout *layout, struct jvm_memory *memory,
			const struct jvm_library *library);
/* Meaningful once the JVM has generated code. */
struct jvm_flags layout_read_flags(const struct layout *layout, struct jvm_memory *memory);
