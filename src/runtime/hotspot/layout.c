#include "runtime/hotspot/layout.h"

#include "base/text.h"

#define OLDEST_VERSION 8
#define MOST_FLAGS 4096

struct wanted_field {
	size_t place;
	const char *names; /* as various JDKs spell it */
};

#define AT(member) offsetof(struct layout, member)
#define WELL_KNOWN(name)                                                         \
	"vmClasses::_klasses[static_cast<int>(vmClassID::" name "_klass_knum)] " \
	"SystemDictionary::_well_known_klasses[SystemDictionary::" name "_klass_knum]"

static const struct wanted_field needed[] = {
	{ AT(major_version), "Abstract_VM_Version::_vm_major_version" },
	{ AT(call_stub_return), "StubRoutines::_call_stub_return_address" },
	{ AT(code_heap.memory), "CodeHeap::_memory" },
	{ AT(code_heap.segment_map), "CodeHeap::_segmap" },
	{ AT(code_heap.segment_shift), "CodeHeap::_log2_segment_size" },
	{ AT(code_heap.low), "VirtualSpace::_low" },
	{ AT(code_heap.limit), "VirtualSpace::_high_boundary" },
	{ AT(code_heap.block_type), "HeapBlock" },
	{ AT(code_heap.block_is_used), "HeapBlock::Header::_used" },
	{ AT(blob.name), "CodeBlob::_name" },
	{ AT(blob.size), "CodeBlob::_size" },
	{ AT(blob.frame_size), "CodeBlob::_frame_size" },
	{ AT(blob.frame_complete), "CodeBlob::_frame_complete_offset" },
	{ AT(nmethod.type), "nmethod" },
	{ AT(nmethod.method), "nmethod::_method CompiledMethod::_method" },
	{ AT(nmethod.compile_id), "nmethod::_compile_id" },
	{ AT(nmethod.stubs_offset), "nmethod::_stub_offset" },
	{ AT(nmethod.original_pc_offset), "nmethod::_orig_pc_offset" },
	{ AT(nmethod.pcs_offset), "nmethod::_scopes_pcs_offset" },
	{ AT(pc.type), "PcDesc" },
	{ AT(pc.offset), "PcDesc::_pc_offset" },
	{ AT(pc.scope), "PcDesc::_scope_decode_offset" },
	{ AT(interpreter.code), "AbstractInterpreter::_code" },
	{ AT(interpreter.buffer), "StubQueue::_stub_buffer" },
	{ AT(interpreter.begin), "StubQueue::_queue_begin" },
	{ AT(interpreter.end), "StubQueue::_queue_end" },
	{ AT(interpreter.codelet_size), "InterpreterCodelet::_size" },
	{ AT(interpreter.codelet_description), "InterpreterCodelet::_description" },
	{ AT(method.constant_part), "Method::_constMethod" },
	{ AT(method.constant_type), "ConstMethod" },
	{ AT(method.size), "ConstMethod::_constMethod_size" },
	{ AT(method.pool), "ConstMethod::_constants" },
	{ AT(method.flags), "ConstMethod::_flags ConstMethod::_flags._flags" },
	{ AT(method.code_size), "ConstMethod::_code_size" },
	{ AT(method.name), "ConstMethod::_name_index" },
	{ AT(pool.type), "ConstantPool" },
	{ AT(pool.holder), "ConstantPool::_pool_holder" },
	{ AT(pool.cache), "ConstantPool::_cache" },
	{ AT(klass.name), "Klass::_name" },
	{ AT(symbol.length), "Symbol::_length" },
	{ AT(symbol.body), "Symbol::_body" },
};

static const struct wanted_field optional[] = {
	{ AT(counters), "PerfMemory::_start" },
	{ AT(heap), "Universe::_collectedHeap" },
	{ AT(collection_count), "CollectedHeap::_total_collections" },
	{ AT(flag.type), "JVMFlag Flag" },
	{ AT(flag.name), "JVMFlag::_name Flag::_name" },
	{ AT(flag.address), "JVMFlag::_addr Flag::_addr" },
	{ AT(flag.all), "JVMFlag::flags Flag::flags" },
	{ AT(flag.count), "JVMFlag::numFlags Flag::numFlags" },
	{ AT(code_heap.only), "CodeCache::_heap" },
	{ AT(code_heap.all), "CodeCache::_heaps" },
	{ AT(code_heap.list_length), "GrowableArrayBase::_len GenericGrowableArray::_len" },
	{ AT(code_heap.list_items), "GrowableArray<int>::_data" },
	{ AT(blob.code), "CodeBlob::_code_begin" },
	{ AT(blob.code_offset), "CodeBlob::_code_offset" },
	{ AT(blob.data_offset), "CodeBlob::_data_offset" },
	{ AT(blob.mutable_data), "CodeBlob::_mutable_data" },
	{ AT(blob.mutable_size), "CodeBlob::_mutable_data_size" },
	{ AT(blob.relocation_size), "CodeBlob::_relocation_size" },
	{ AT(nmethod.deopt), "CompiledMethod::_deopt_handler_begin" },
	{ AT(nmethod.deopt_offset), "nmethod::_deopt_handler_offset nmethod::_deoptimize_offset" },
	{ AT(nmethod.handle_deopt), "CompiledMethod::_deopt_mh_handler_begin" },
	{ AT(nmethod.handle_deopt_offset),
	  "nmethod::_deopt_mh_handler_offset nmethod::_deoptimize_mh_offset" },
	{ AT(nmethod.metadata_offset), "nmethod::_metadata_offset" },
	{ AT(nmethod.scopes), "CompiledMethod::_scopes_data_begin" },
	{ AT(nmethod.scopes_offset), "nmethod::_scopes_data_offset" },
	{ AT(nmethod.pcs_end_offset), "nmethod::_dependencies_offset" },
	{ AT(nmethod.immutable_data), "nmethod::_immutable_data" },
	{ AT(nmethod.immutable_size), "nmethod::_immutable_data_size" },
	{ AT(pool.source_file), "ConstantPool::_source_file_name_index" },
	{ AT(klass.source_file), "InstanceKlass::_source_file_name_index" },
	{ AT(klass.pool), "InstanceKlass::_constants" },
	{ AT(klass.fields), "InstanceKlass::_fields" },
	{ AT(klass.field_count), "InstanceKlass::_java_fields_count" },
	{ AT(klass.field_stream), "InstanceKlass::_fieldinfo_stream" },
	{ AT(klass.thread), WELL_KNOWN("Thread") },
	{ AT(klass.string), WELL_KNOWN("String") },
	{ AT(thread.first), "Threads::_thread_list" },
	{ AT(thread.next), "JavaThread::_next" },
	{ AT(thread.list), "ThreadsSMRSupport::_java_thread_list" },
	{ AT(thread.list_length), "ThreadsList::_length" },
	{ AT(thread.list_items), "ThreadsList::_threads" },
	{ AT(thread.object), "JavaThread::_threadObj" },
	{ AT(thread.native), "JavaThread::_osthread Thread::_osthread" },
	{ AT(thread.id), "OSThread::_thread_id" },
	{ AT(narrow.base),
	  "CompressedOops::_base CompressedOops::_narrow_oop._base Universe::_narrow_oop._base" },
	{ AT(narrow.shift),
	  "CompressedOops::_shift CompressedOops::_narrow_oop._shift Universe::_narrow_oop._shift" },
	{ AT(narrow.class_base),
	  "CompressedKlassPointers::_base CompressedKlassPointers::_narrow_klass._base "
	  "Universe::_narrow_klass._base" },
	{ AT(narrow.class_shift),
	  "CompressedKlassPointers::_shift CompressedKlassPointers::_narrow_klass._shift "
	  "Universe::_narrow_klass._shift" },
	{ AT(zgc.single.globals),
	  "XGlobalsForVMStructs::_instance_p ZGlobalsForVMStructs::_instance_p" },
	{ AT(zgc.single.offset_mask),
	  "XGlobalsForVMStructs::_XAddressOffsetMask ZGlobalsForVMStructs::_ZAddressOffsetMask" },
	{ AT(zgc.single.good_colour),
	  "XGlobalsForVMStructs::_XAddressGoodMask ZGlobalsForVMStructs::_ZAddressGoodMask" },
	{ AT(zgc.single.heap), "XCollectedHeap::_heap ZCollectedHeap::_heap" },
	{ AT(zgc.single.forwarding_type), "XForwarding ZForwarding" },
	{ AT(zgc.generational.globals), "ZGlobalsForVMStructs::_instance_p" },
	{ AT(zgc.generational.offset_mask), "ZGlobalsForVMStructs::_ZAddressOffsetMask" },
	{ AT(zgc.generational.good_colour), "ZGlobalsForVMStructs::_ZPointerLoadGoodMask" },
	{ AT(zgc.generational.heap), "ZCollectedHeap::_heap" },
	{ AT(zgc.generational.forwarding_type), "ZForwarding" },
	{ AT(zgc.heap_type), "ZHeap" },
	{ AT(zgc.page_allocator), "ZHeap::_page_allocator" },
	{ AT(zgc.page_table), "ZHeap::_page_table" },
	{ AT(zgc.only_table), "XHeap::_forwarding_table ZHeap::_forwarding_table" },
	{ AT(zgc.granules), "ZGranuleMapForForwarding::_map" },
	{ AT(zgc.page_start), "ZForwarding::_virtual" },
	{ AT(zgc.alignment_shift), "ZForwarding::_object_alignment_shift" },
	{ AT(zgc.entries), "ZForwarding::_entries" },
};

/* Returns the names of the first that is missing, or NULL. */
static const char *look_up(struct layout *layout, const struct vm_structs *structs,
			   const struct wanted_field *wanted, size_t count)
{
	const char *missing = NULL;
	for (size_t i = 0; i < count; i++) {
		struct field field = vm_structs_find(structs, wanted[i].names);
		memcpy((char *)layout + wanted[i].place, &field, sizeof field);
		if (!field.size && !missing)
			missing = wanted[i].names;
	}
	return missing;
}

static const char *missing_alternative(const struct layout *layout)
{
	if (!layout->code_heap.only.size &&
	    !(layout->code_heap.all.size && layout->code_heap.list_length.size &&
	      layout->code_heap.list_items.size))
		return "CodeCache::_heaps";
	if (!layout->blob.code.size && !layout->blob.code_offset.size)
		return "CodeBlob::_code_offset";
	if (!layout->nmethod.metadata_offset.size && !layout->blob.mutable_size.size)
		return "nmethod::_metadata_offset";
	if (!layout->nmethod.scopes.size && !layout->nmethod.scopes_offset.size)
		return "nmethod::_scopes_data_offset";
	if (!layout->nmethod.pcs_end_offset.size && !layout->nmethod.immutable_size.size)
		return "nmethod::_immutable_data_size";
	return NULL;
}

const char *layout_read(struct layout *layout, struct jvm_memory *memory,
			const struct jvm_library *library)
{
	CLEANUP(vm_structs_deinit) struct vm_structs structs;
	if (!vm_structs_init(&structs, memory, library))
		return "gHotSpotVMStructs";
	const char *missing = look_up(layout, &structs, needed, ARRAY_SIZE(needed));
	look_up(layout, &structs, optional, ARRAY_SIZE(optional));
	/* JDK 8 calls itself HotSpot 25, and is the last to have a single code heap. */
	layout->version = layout->code_heap.only.size ? OLDEST_VERSION :
							read_static(memory, layout->major_version);
	layout->excluded_bytes = layout->version >= 20;
	return missing ? missing : missing_alternative(layout);
}

struct jvm_flags layout_read_flags(const struct layout *layout, struct jvm_memory *memory)
{
	/* ZGenerational was a choice only from JDK 21 to 23. */
	struct jvm_flags flags = { .has_generational_zgc = layout->version >= 24,
				   .compresses_classes = true };
	const struct {
		const char *name;
		bool *value;
	} wanted[] = {
		{ "DebugNonSafepoints", &flags.records_every_pc },
		{ "UseCompressedOops", &flags.compresses_references },
		{ "UseCompressedClassPointers", &flags.compresses_classes },
		{ "UseCompactObjectHeaders", &flags.has_compact_headers },
		{ "UseZGC", &flags.uses_zgc },
		{ "ZGenerational", &flags.has_generational_zgc },
	};
	u64 flag = read_static(memory, layout->flag.all);
	u64 count = read_static(memory, layout->flag.count);
	for (u64 i = 0; i < MIN(count, MOST_FLAGS); i++, flag += layout->flag.type.offset) {
		struct bytes entry = read_window(memory, flag, 0);
		u64 address = copied_field(entry, layout->flag.address);
		const char *name = read_c_text(memory, copied_field(entry, layout->flag.name));
		for (size_t j = 0; j < ARRAY_SIZE(wanted); j++)
			if (text_equal(name, wanted[j].name))
				*wanted[j].value = read_number(memory, address, 1);
	}
	return flags;
}
