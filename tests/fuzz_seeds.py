"""The inputs from which each fuzz target starts. tests/fuzz/*.c say how an input is laid out."""
import ctypes
import re
import shutil
import struct
import sys
from pathlib import Path

import perf_file
from fake_jvm import FakeJvm
from perf_file import PerfFile
from recordings import sample
from sear_file import take_uleb, uleb
from support import PROGRAMS, ROOT, run, sear

PART_MARK = b"\xfe\xed"
VIEW_COUNT = 35
MAKERS = {}


def seeds_of(*targets):
    def register(make):
        for target in targets:
            MAKERS.setdefault(target, []).append(make)
        return make
    return register


def write_seeds(target, folder):
    """Makes its scratch files in the working folder."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = []
    for make in MAKERS[target]:
        for index, seed in enumerate(make()):
            paths.append(Path(folder, f"{make.__name__}-{index}"))
            paths[-1].write_bytes(seed)
    return paths


def for_each_view(recordings):
    return [bytes([view]) + data for data in recordings for view in range(VIEW_COUNT)]


def unframed(recording):
    """A .sear file as the columns of its chunks."""
    parts, at = [], 12
    while at < len(recording):
        kind, size, expanded = struct.unpack_from("<III", recording, at)
        stored, at = recording[at + 16:at + 16 + size], at + 16 + size
        if not expanded:
            break
        buffer = ctypes.create_string_buffer(expanded)
        ctypes.CDLL("libzstd.so.1").ZSTD_decompress(buffer, ctypes.c_size_t(expanded), stored,
                                                    ctypes.c_size_t(size))
        count, body = take_uleb(buffer.raw)
        parts.append(bytes([kind, count]))
        sizes = []
        for _ in range(count):
            size, body = take_uleb(body)
            sizes.append(size)
        for size in sizes:
            parts.append(body[:size])
            body = body[size:]
    return PART_MARK.join(parts)


TRACEPOINTS = {
    "sched:sched_switch": "char prev_comm[8];int prev_pid;int prev_prio;long prev_state;"
                          "char next_comm[8];int next_pid;int next_prio",
    "sched:sched_waking": "char comm[8];int pid;int target_cpu",
    "raw_syscalls:sys_enter": "long id;long args[6]",
    "raw_syscalls:sys_exit": "long id;long ret",
    "kmem:kmalloc": "long call_site;long ptr;long bytes_req;long bytes_alloc",
    "kmem:kfree": "long call_site;long ptr",
    "lock:contention_begin": "long lock_addr;int flags",
    "lock:contention_end": "long lock_addr;int ret",
    "kvm:kvm_exit": "int exit_reason;int isa",
    "kvm:kvm_entry": "int vcpu_id",
}


def traced(names):
    """Two samples of each of these tracepoints, whose fields hold small numbers."""
    data = PerfFile([("", 2, 70 + i) for i in range(len(names))], attr_size=64,
                    sample_type=perf_file.USUAL | perf_file.RAW)
    formats, records = b"", []
    for index, name in enumerate(names):
        text = f"name: {name.split(':')[1]}\nID: {70 + index}\nformat:\n"
        text += "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
        raw = data.pack("Q", 70 + index)
        for field in TRACEPOINTS[name].split(";"):
            size = {"char": 8, "int": 4, "long": 48 if "[" in field else 8}[field.split()[0]]
            text += f"\tfield:{field};\toffset:{len(raw)};\tsize:{size};\tsigned:1;\n"
            raw += bytes([8 if "next" in field else 7]).ljust(size, b"\0")
        text += '\nprint fmt: "type=%d", REC->common_type\n'
        formats += f"{name.split(':')[0]}\0".encode() + data.pack("IQ", 1, len(text))
        formats += text.encode()
        raw += bytes((4 - len(raw)) % 8)
        records.append(data.pack("I", len(raw)) + raw)
    data.features = {1: b"\x17\x08\x44tracing0.5\0\0\x08" + bytes(4) + b"header_page\0" + bytes(8)
                     + b"header_event\0" + bytes(8) + data.pack("II", 0, len(names)) + formats}
    data.comm(7, "app")
    for index, raw in enumerate(records * 2):
        data.sample(7, 1000 * (index + 1), [0x10], event=index % len(names), rest=raw)
    return data


def sampled(rest=b"", **layout):
    data = PerfFile([("cycles", 0, 0), ("faults:u", 1, 2)], **layout)
    data.build_id("/missing/one", bytes(range(20)))
    data.comm(7, "first")
    data.mmap(7, "/missing/one", 0x400000)
    data.fork(8, 7, time=500)
    data.sample(7, 3000, [0x400020, 0x400100], period=30, rest=rest)
    data.end_round()
    data.sample(8, 4000, [0x400010, 0x400020], period=10, event=1, rest=rest)
    data.side_band(2, data.pack("QQ", 100, 3), 7, 5000)
    return data


def with_details():
    """Each sample has an address, a branch, a latency and a data source."""
    data = sampled(struct.pack("<6Q", 1, 0x400010, 0x400020, 2, 90, 0x29080142),
                   sample_type=perf_file.USUAL | perf_file.BRANCHES | 0x8 | 0x4000 | 0x8000)
    data.records = [data.record(9, record[8:32] + data.pack("Q", 0x400800) + record[32:])
                    if record[0] == 9 else record for record in data.records]
    return data


def with_copied_stack():
    """A group's counts, the registers ip, sp and bp, and 16 bytes of stack; and rarer records."""
    data = PerfFile([("cycles", 0, 0), ("faults", 1, 2)],
                    sample_type=perf_file.USUAL | perf_file.READ | 0x1000 | 0x2000,
                    read_format=perf_file.FORMAT_ID | perf_file.FORMAT_GROUP)
    plain_attr = data.attr
    data.attr = lambda i: plain_attr(i)[:80] + data.pack("QI", 0x1c0, 16) + plain_attr(i)[92:]
    data.side_band(10, data.pack("II3Q24xII", 7, 7, 0x400000, 0x1000, 0, 5, 2)
                   + perf_file.padded("//anon"), 7, 0)
    data.sample(7, 1000, [0x400010], values=[2, 50, 100, 5, 101],
                rest=data.pack("8Q", 2, 0x7000, 0x7000, 0x400010, 16, 0, 0x400020, 16))
    data.side_band(14, b"", 7, 2000, misc=0x2000)
    data.side_band(5, data.pack("3Q", 3000, 100, 100), 7, 3000)
    data.side_band(4, data.pack("4IQ", 7, 1, 7, 1, 4000), 7, 4000)
    return data


def in_a_real_program():
    """A .sear that is made of it has names, lines and inlined calls."""
    entry = struct.unpack_from("<I", linked("g++", "-g"), 24)[0]
    data = PerfFile()
    data.mmap(7, Path("program").resolve(), 0x400000)
    for step in range(24):
        data.sample(7, 1000 + step, [0x400000 + entry + 6 * step, 0x400010 + entry])
    return data.as_file()


def handmade_perf_data():
    names = list(TRACEPOINTS)
    return [data.as_file() for data in [
        sampled(), with_details(), with_copied_stack(),
        *(traced(names[at:at + 2]) for at in range(0, len(names), 2))]]


@seeds_of("perf_data")
def perf_layouts():
    compressed = sampled()
    compressed.compress(81, 200)
    return for_each_view([*handmade_perf_data(), sampled(order=">").as_file(),
                          sampled().as_pipe(), compressed.as_pipe()])


def code_chunk(program):
    """Only a live recording has one. It holds the start of the program's first function."""
    entry, texts = struct.unpack_from("<I", program, 24)[0], b"\0shapes::aligned\0a.c\0"
    return PART_MARK.join([
        bytes([5, 7]), uleb(1, entry, entry, 0, 64, len(texts), 1, 2, 1, 1),
        program[entry:entry + 64], texts, uleb(1, 0, 2, 2, 0, 2, 9, 2),
        uleb(0, 1, 17, 3, 1, 1, 17, 4), uleb(8, 1), uleb(17) + bytes(8)])


@seeds_of("sear")
def converted():
    recordings = [(ROOT / "tests" / "fixtures" / "version-1.sear").read_bytes()]
    for data in [*handmade_perf_data(), in_a_real_program()]:
        Path("in.data").write_bytes(data)
        sear("export", "-i", "in.data", "-o", "out.sear")
        recordings.append(Path("out.sear").read_bytes())
    *others, last = map(unframed, recordings)
    return for_each_view([*others, last + PART_MARK + code_chunk(Path("program").read_bytes())])


@seeds_of("text")
def texts():
    script = (sample("main;work;schedule@kernel") + sample("main;f(int) x", tid=11, time=1.5)
              + sample("main", event="faults", time=2))
    return for_each_view([
        ("# hostname : somehost\n" + script).encode(),
        b"a b 12 [001] 5.000001: sched:sched_switch: prev_comm=a\n\t1a f (inlined)\n\t1a g (x)\n"
        b"  a.c:3\n\na 12 5.1: 3 cycles: 40 f+0x1 (/x)\n",
        b"app;main;f_[k] 3\napp;[truncated];g_[j];h_[i] 2.5\n",
        "a;b 1 2\r\na;größe 3 4\r\n".encode("utf-16")])


def with_stack(program, return_address=0x110):
    """Every word of the stack is that address of the file, which is loaded at 0x10000."""
    word = struct.pack("<Q" if program[4] == 2 else "<I", 0x10000 + return_address)
    return word * 24 + PART_MARK + program


def linked(compiler, *flags):
    run(compiler, "-Os", "-fPIC", "-shared", "-nostdlib", "-fno-toplevel-reorder",
        "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16,-z,common-page-size=16",
        "-Wl,--eh-frame-hdr,-e,_ZN6shapes7alignedEi", f"-ffile-prefix-map={ROOT}=",
        PROGRAMS / "freestanding.cpp", "-o", "program", *flags)
    return Path("program").read_bytes()


def without_section_headers(program):
    return program[:40] + bytes(8) + program[48:60] + bytes(4) + program[64:]


def walkable(prefix, *flags):
    """Its stack holds the address after its last call, in which bit 0 says Thumb."""
    program = linked(prefix + "g++", *flags)
    code = run(prefix + "objdump", "-d", "program").stdout
    address = int(re.findall(r"\t(?:call|blx?)\s.*\n *(\w+):", code)[-1], 16)
    return with_stack(program, address + ("-mthumb" in flags))


@seeds_of("unwind_tables")
def unwind_tables():
    untabled = ["-fno-exceptions", "-fno-asynchronous-unwind-tables"]
    yield with_stack(without_section_headers(linked("g++", "-s")))
    yield walkable("", "-g1", *untabled)
    for prefix, flag in [("", "-s"), ("aarch64-linux-gnu-", "-mbranch-protection=standard"),
                         ("arm-linux-gnueabihf-", "-marm"), ("arm-linux-gnueabihf-", "-mthumb")]:
        if shutil.which(prefix + "g++"):
            yield walkable(prefix, flag)
            yield walkable(prefix, flag, *untabled)


@seeds_of("debug_info")
def debug_info():
    return [with_stack(linked("g++", "-g", *flags.split())) for flags in [
        "-gdwarf-2", "-gdwarf-4 -ffunction-sections", "-gdwarf-5 -ffunction-sections -O2",
        "-gdwarf64", "-gz", "-Wl,--compress-debug-sections=zstd", "-gsplit-dwarf", "-flto"]]


def go_program(magic):
    """One segment that holds code at 0x100, the module's data at 0x200 and the table at 0x400."""
    is_old = magic == 0xfffffffa
    names, units, files = b"\0main.f\0main.g\0", struct.pack("<I", 1), b"\0f.go\0"
    # By address: the stack's depth at 1, the file at 7, the line at 10, the inlined call at 13.
    values = bytes([0, 2, 4, 16, 124, 0, 0, 2, 127, 0, 20, 127, 0, 0, 16, 2, 16, 1, 64, 0])
    record = struct.pack("<8I", 1, 0, 0, 1, 7, 10, 3, 0) + bytes(4 * (magic == 0xfffffff1))
    record += struct.pack("<4B3I", 0, 0, 0, 4, 0, 0, 13)
    if is_old:
        functions = struct.pack("<4Q", 0x100, 24, 0x180, 0x100) + record
        functions += struct.pack("<4Q", 0, 0, 0, 0x3c0)
    else:
        functions = struct.pack("<4I", 0, 12, 0x80, 0) + record + struct.pack("<4I", 0, 0, 0, 0)
    table = struct.pack("<IHBB2Q", magic, 0, 1, 8, 1, 1) + bytes(0 if is_old else 8)
    start, pieces = len(table) + 40, [names, units, files, values, functions]
    table += struct.pack("<5Q", *(start + sum(map(len, pieces[:i])) for i in range(5)))
    module = [0x400, 0x400 + start, *[0] * 20, 0x100, *[0] * 15, 0x3c0, 0, 0x3c0]
    call = struct.pack("<5I", 0, 8, 0, 8, 0)
    note = struct.pack("<3I4s4s", 4, 4, 4, b"Go", b"id")
    body = (struct.pack("<41Q", *module).ljust(0x1c0, b"\0") + call.ljust(0x40, b"\0") + table
            + b"".join(pieces))
    size = 0x200 + len(body)
    head = struct.pack("<16sHHIQQQI6H", b"\x7fELF\2\1\1", 2, 62, 1, 0x100, 64, 0, 0, 64, 56, 2,
                       0, 0, 0)
    head += struct.pack("<II6Q", 1, 7, 0, 0, 0, size, size, 8)
    head += struct.pack("<II6Q", 4, 4, 176, 176, 176, len(note), len(note), 4) + note
    return head.ljust(0x200, b"\0") + body


@seeds_of("go_table")
def go_tables():
    return [with_stack(go_program(magic)) for magic in [0xfffffffa, 0xfffffff0, 0xfffffff1]]


@seeds_of("perf_map")
def perf_maps():
    lines = [b"\xef\xbb\xbf1000 40 JS:*f a.js:1\r\n0x1020 0x8 ", b"g\n7f00000000 100000 h\n"]
    return [bytes([flags]) + PART_MARK.join(lines) for flags in [0, 1, 5]]


@seeds_of("jitdump")
def jitdumps():
    for order, flags in [("<", 0), (">", 1), ("<", 0x12)]:
        def record(kind, layout, *values):
            body = struct.pack(order + layout, *values)
            return struct.pack(order + "IIQ", kind, 16 + len(body), 50 + kind) + body
        yield b"".join([
            bytes([flags]), struct.pack(order + "6I2Q", 0x4a695444, 1, 40, 62, 0, 7, 10, 0),
            record(2, "QQQII4sQII2s", 0x1000, 2, 0x1000, 1, 0, b"a.c", 0x1002, 2, 0, b"\xff"),
            record(0, "II4Q2s4s", 7, 7, 0, 0x1000, 4, 1, b"f", b"\x90"), PART_MARK,
            record(1, "II5Q", 7, 7, 0, 0x1000, 0x2000, 4, 1), record(3, "")])


@seeds_of("engine_reply")
def engine_replies():
    body = b'[{"Id":"%s","Names":["/a/b","/web"],"State":"running"}]' % (b"0123abcd" * 8)
    return [b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n" + body,
            b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n[\r\n%x\r\n%s\r\n0\r\n\r\n"
            % (len(body) - 1, body[1:])]


@seeds_of("event_syntax")
def event_texts():
    return [text.encode() for text in [
        "e{cycles:upp,instructions}:S,faults", "ecpu/event=0x3c,umask=1,name='a b',period=9/k",
        "ecpu/loads,umask=3/,r1a8,L1-dcache-load-misses", "emem:0x1000/8:rw",
        "ecpu-clock/freq=99,call-graph=dwarf,stack-size=64/", "ede*:t?ck",
        "edemo:tick if count > 3 && (count != 7)", "jany_call,u", "Lf@a.c:3+4",
        "pg:n=f@a.c+4 x y=a->b:u32 $retval", "pa.c;x = *", "p%sdt_a:b", "pf%return"]]


PRINT_FORMATS = [
    '%d %-8s %#010lx %pS", REC->n, REC->s, REC->p, (void *)REC->p',
    '%s %u %d", __get_str(d), REC->n / 3, REC->s[1]',
    '%s %s", __print_flags(REC->n, "|", { 1, "A" }, { 4, "B" }), '
    '__print_symbolic(REC->p & 0xff, { 16, "C" })',
    '%s %s", __print_hex(__get_dynamic_array(d), __get_dynamic_array_len(d)), '
    '__print_array(REC->s, 2, 2)',
    '%pI4 %.*s %s", REC->s, 2, REC->s, REC->n ? "yes" : ""',
]


@seeds_of("tracepoint")
def tracepoints():
    head = ("name: tick\nID: 7\nformat:\n"
            "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
            "\tfield:int n;\toffset:4;\tsize:4;\tsigned:1;\n"
            "\tfield:unsigned long p;\toffset:8;\tsize:8;\tsigned:0;\n"
            "\tfield:char s[4];\toffset:16;\tsize:4;\tsigned:0;\n"
            "\tfield:__data_loc char[] d;\toffset:20;\tsize:4;\tsigned:0;\n\n"
            'print fmt: "printed ')
    raw = struct.pack("<IiQ4sHH4s", 7, 5, 0xffffffff81000010, b"abc", 24, 4, b"def")
    return [PART_MARK.join([(head + rest + "\n").encode(), raw, b"\xff" * 28, raw[:9]])
            for rest in PRINT_FORMATS]


@seeds_of("kallsyms")
def kallsyms():
    return [b"ffffffff81000000 T _text\nffffffff81000000 t start\r\nffffffff81000040 D data\n"
            b"ffffffffc0100000 t interrupt\t[card]\nffffffffc0100020 W weak\t[card]"]


@seeds_of("hotspot")
def jvms():
    return [PART_MARK.join(FakeJvm(version).parts) for version in [8, 17, 21, 25]]


if __name__ == "__main__":
    write_seeds(*sys.argv[1:])
