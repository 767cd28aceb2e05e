"""The memory of a small JVM, as a seed for tests/fuzz/hotspot.c.

A compiled method, with another inlined in it, was called by an interpreted one from the call stub.
"""
import struct

(SAMPLES, SYMBOLS, STACK, NAMES, TYPES, FIELDS, STATICS, DATA, CODE, SEGMENTS) = range(10)
SEGMENT_SHIFT, BLOB_HEADER, BLOCK_HEADER = 9, 0x100, 8
THREAD_ID = 7


class FakeJvm:
    """Every field is a word, and gets the next offset of its structure when it is first set."""

    def __init__(self, version):
        self.version = version
        self.parts = [bytearray() for _ in range(10)]
        self.offsets, self.texts = {}, {}
        self.export_tables()
        self.add_flags()
        self.add_thread()
        self.add_code()

    def add(self, part, data):
        self.parts[part] += data
        return (part + 1 << 16) + len(self.parts[part]) - len(data)

    def words(self, *values, part=DATA):
        return self.add(part, struct.pack(f"<{len(values)}Q", *values))

    def put(self, address, data):
        part, at = self.parts[(address >> 16) - 1], address & 0xffff
        part += bytes(max(0, at + len(data) - len(part)))
        part[at:at + len(data)] = data

    def text(self, text):
        if text not in self.texts:
            self.texts[text] = self.add(NAMES, text.encode() + b"\0")
        return self.texts[text]

    def export_tables(self):
        symbols = dict(
            Types=TYPES + 1 << 16, TypeEntryArrayStride=16, TypeEntryTypeNameOffset=0,
            TypeEntrySizeOffset=8, Structs=FIELDS + 1 << 16, StructEntryArrayStride=24,
            StructEntryTypeNameOffset=0, StructEntryFieldNameOffset=8,
            StructEntryTypeStringOffset=0, StructEntryIsStaticOffset=18,
            StructEntryOffsetOffset=16, StructEntryAddressOffset=16)
        for name, value in symbols.items():
            self.symbol("gHotSpotVM" + name, value)
        self.symbol("JNI_CreateJavaVM", 0)
        for name, size in dict(HeapBlock=BLOCK_HEADER, nmethod=BLOB_HEADER, PcDesc=16, JVMFlag=16,
                               ConstMethod=40, ConstantPool=24, ZHeap=64, ZForwarding=24).items():
            self.words(self.text(name), size, part=TYPES)

    def symbol(self, name, value):
        self.add(SYMBOLS, struct.pack("<Q", value) + name.encode() + b"\0")

    def declare(self, name, offset):
        owner, field = name.split("::", 1)
        self.words(self.text(owner), self.text(field), offset, part=FIELDS)

    def static(self, name, value):
        self.declare(name, self.words(value, part=STATICS))

    def layout(self, kind, fields):
        """The bytes of a structure. A field's name without an owner is of `kind`."""
        offsets = self.offsets.setdefault(kind, {})
        for name in fields:
            if name not in offsets:
                offsets[name] = 8 * len(offsets)
                self.declare(name if "::" in name else f"{kind}::{name}", offsets[name])
        return struct.pack(f"<{len(offsets)}Q", *(fields.get(name, 0) for name in offsets))

    def new(self, kind, tail=b"", **fields):
        return self.add(DATA, self.layout(kind, fields) + tail)

    def name(self, text):
        return self.new("Symbol", _length=len(text), _body=int.from_bytes(text.encode(), "little"))

    def pool(self, holder, *names):
        symbols = struct.pack(f"<{len(names) + 1}Q", 0, *map(self.name, names))
        return self.new("ConstantPool", symbols, _pool_holder=holder, _cache=0x55,
                        _source_file_name_index=1)

    def klass(self, *fields):
        """Its fields are at 16 and 24."""
        if self.version >= 21:
            table = bytes([3, 1, 2, 1, 17, 1, 1, 3, 1, 25, 1, 1])
            own = dict(_fieldinfo_stream=self.add(DATA, struct.pack("<I", len(table)) + table))
        else:
            table = struct.pack("<I" + "4HI" * 2, 12, 0, 1, 0, 0, 16 << 2, 0, 2, 0, 0, 24 << 2)
            own = dict(_fields=self.add(DATA, table), _java_fields_count=2)
        return self.new("InstanceKlass", _constants=self.pool(0, *fields), **own)

    def method(self, name):
        """Its address, and that of its four bytecodes, which a table of lines follows."""
        pool = self.pool(self.new("Klass", _name=self.name("a/B+0x1")), "B.java", name)
        constant = self.new("ConstMethod", bytes(4) + b"\x09\xff\x03\x05\0", _constMethod_size=7,
                            _constants=pool, _flags=1, _code_size=4, _name_index=2)
        return self.new("Method", _constMethod=constant), constant + 40

    def add_flags(self):
        self.static("Abstract_VM_Version::_vm_major_version", self.version)
        flags = [(self.text(name), self.words(value)) for name, value in dict(
            UseCompressedOops=0, UseCompressedClassPointers=0, UseCompactObjectHeaders=0,
            UseZGC=self.version == 17).items()]
        self.static("JVMFlag::flags", self.new("JVMFlag", _name=0, _addr=0))
        for name, address in flags:
            self.new("JVMFlag", _name=name, _addr=address)
        self.static("JVMFlag::numFlags", len(flags) + 1)
        self.add_zgc()

    def add_zgc(self):
        self.static("ZGlobalsForVMStructs::_instance_p", self.new(
            "ZGlobalsForVMStructs", _ZAddressOffsetMask=self.words(2**42 - 1),
            _ZAddressGoodMask=self.words(0), _ZPointerLoadGoodMask=self.words(0x1000)))
        forwarding = self.new("ZForwarding", bytes(8), _virtual=0, _object_alignment_shift=3,
                              _entries=1)
        self.static("Universe::_collectedHeap",
                    self.new("ZGranuleMapForForwarding", _map=self.words(forwarding)))
        for name in ["ZCollectedHeap::_heap", "ZHeap::_forwarding_table"]:
            self.declare(name, 0)

    def add_thread(self):
        string_class = self.klass("value", "coder")
        for name, klass in [("Thread", self.klass("name", "eetop")), ("String", string_class)]:
            self.static(f"vmClasses::_klasses[static_cast<int>(vmClassID::{name}_klass_knum)]",
                        klass)
        letters = self.add(DATA, bytes(16) + struct.pack("<I", 4)
                           + bytes(4 * (self.version < 23)) + b"main")
        thread_object = self.words(0, 0, self.words(0, string_class, letters, 0), 0)
        thread = self.new("JavaThread", _osthread=self.new("OSThread", _thread_id=THREAD_ID),
                          _threadObj=self.words(thread_object) if self.version >= 16
                          else thread_object, _next=0)
        self.put(thread_object + 24, struct.pack("<Q", thread))
        if self.version == 8:
            self.static("Threads::_thread_list", thread)
        else:
            self.static("ThreadsSMRSupport::_java_thread_list",
                        self.new("ThreadsList", _length=1, _threads=self.words(thread)))

    def blob(self, name, code, **fields):
        """Takes one segment. Returns the address of its code."""
        block = (CODE + 1 << 16) + (len(self.parts[SEGMENTS]) << SEGMENT_SHIFT)
        self.add(SEGMENTS, b"\0")
        header = self.layout("CodeBlob", dict(
            _name=self.text(name), _size=0x1f0, _frame_size=2, _frame_complete_offset=1,
            _code_offset=BLOB_HEADER, **{f"nmethod::{key}": fields[key] for key in fields}))
        self.put(block, struct.pack("<Q", 1) + header.ljust(BLOB_HEADER, b"\0") + code)
        return block + BLOCK_HEADER + BLOB_HEADER

    def add_compiled(self):
        outer, inner = self.method("outer")[0], self.method("inner")[0]
        scopes = bytes(number + (self.version >= 20) for number in [0, 0, 1, 1, 1, 2, 3, 0])
        pcs = self.layout("PcDesc", dict(_pc_offset=6, _scope_decode_offset=4))
        code = b"\x55\xe8\0\0\0\0\x5d\xc3".ljust(16) + struct.pack("<2Q", outer, inner)
        if self.version >= 23:
            tables = dict(_immutable_data=self.add(DATA, pcs + scopes), _scopes_pcs_offset=0,
                          _scopes_data_offset=16, _immutable_data_size=24)
        else:
            tables = dict(_scopes_data_offset=0x120, _scopes_pcs_offset=0x128,
                          _dependencies_offset=0x138)
        return self.blob("nmethod", code + scopes + pcs, _method=outer, _compile_id=1,
                         _stub_offset=0x108, _orig_pc_offset=0, _deopt_handler_offset=0x10c,
                         _metadata_offset=0x110, **tables)

    def add_interpreter(self):
        """One codelet, a method's entry. Returns the address of its instructions."""
        codelet = self.layout("InterpreterCodelet", dict(
            _size=32, _description=self.text("method entry point")))
        start = self.blob("Interpreter", codelet + b"\x58\x50\x55\x48\x8b\xec\x90\xc9\xc3")
        self.static("AbstractInterpreter::_code",
                    self.new("StubQueue", _stub_buffer=start, _queue_begin=0, _queue_end=32))
        return start + len(codelet)

    def add_heap(self):
        self.declare("HeapBlock::Header::_used", 0)
        self.layout("VirtualSpace", dict(_low=0, _high_boundary=0))
        heap = self.new("CodeHeap", _memory=CODE + 1 << 16, _end=CODE + 2 << 16,
                        _segmap=SEGMENTS + 1 << 16, _log2_segment_size=SEGMENT_SHIFT)
        if self.version == 8:
            self.static("CodeCache::_heap", heap)
        else:
            self.static("CodeCache::_heaps", self.add(DATA, self.layout(
                "GrowableArrayBase", {"_len": 1, "GrowableArray<int>::_data": self.words(heap)})))

    def add_code(self):
        self.add_heap()
        compiled, entry = self.add_compiled(), self.add_interpreter()
        stub = self.blob("StubRoutines", b"\x55\x48\x8b\xec\xff\xd6\xc9\xc3")
        self.static("StubRoutines::_call_stub_return_address", stub + 6)
        self.symbol("_ZN12StubCodeDesc5_listE",
                    self.words(0, 0, self.text("call_stub"), stub, stub + 8, 0))
        method, bytecodes = self.method("main")
        sp = STACK + 1 << 16
        fp = sp + 80
        slots = [0, bytecodes, 0, 0x55, 0] if self.version == 8 else [bytecodes, 0, 0x55, 0, 0]
        self.words(fp, entry + 40, *slots, method, 0, fp + 16, fp + 16, stub + 6, 0, 0, part=STACK)
        for pc, at, frame in [(compiled + 1, sp, fp), (compiled, sp + 8, fp),
                              (entry + 40, sp + 16, fp), (entry, fp + 8, fp + 16)]:
            self.add(SAMPLES, struct.pack("<4I", pc, at, frame, method))
