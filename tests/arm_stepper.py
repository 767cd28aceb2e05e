"""
Runs a 32-bit ARM program one instruction at a time under qemu-arm, and writes a DWARF perf.data
with a sample at each new address. The calls and returns on the way give every true stack.
"""
import collections
import socket
import struct
import subprocess
from pathlib import Path

from perf_file import PerfFile, USUAL, padded
from support import sear, wait_until

SYSROOT = "/usr/arm-linux-gnueabihf"
GUEST_BASE = 1 << 36
REGISTERS_AND_STACK = 0x3000
FEATURE_ARCH = 6
SP, LR, PC = 13, 14, 15
PID = 7
POSITION_INDEPENDENT = 3


class ArmPerfFile(PerfFile):
    def __init__(self):
        super().__init__(sample_type=USUAL | REGISTERS_AND_STACK)
        self.features[FEATURE_ARCH] = self.string("armv7l")
        self.comm(PID, "stepped")

    def attr(self, index):
        attr = super().attr(index)
        return attr[:80] + self.pack("QI", 0xffff, 8192) + attr[92:]

    def map(self, path, start, size, offset):
        self.side_band(1, self.pack("IIQQQ", PID, PID, start, size, offset) + padded(path), PID, 0)

    def sample_of(self, time, registers, stack):
        stack += bytes(-len(stack) % 8)
        self.sample(PID, time, [registers[PC]], rest=self.pack("18Q", 1, *registers, len(stack))
                    + stack + self.pack("Q", len(stack)))


class Debugger:
    """The few requests of gdb's remote protocol that stepping needs."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(60)
        wait_until(lambda: self.socket.connect_ex(path) == 0, "qemu-arm's socket")

    def ask(self, request):
        self.socket.sendall(b"+$%s#%02x" % (request, sum(request) % 256))
        reply = b""
        while reply[-3:-2] != b"#":
            piece = self.socket.recv(8192)
            assert piece, "qemu-arm has gone"
            reply += piece
        return reply[reply.index(b"$") + 1:-3]

    def registers(self):
        return struct.unpack("<16I", bytes.fromhex(self.ask(b"g")[:128].decode()))

    def memory(self, start, end):
        return b"".join(bytes.fromhex(self.ask(b"m%x,%x" % (at, min(2000, end - at))).decode())
                        for at in range(start, end, 2000))


def mapped_files(pid):
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, _, offset, _, _, *path = line.split()
        start, end = (int(word, 16) - GUEST_BASE for word in span.split("-"))
        if 0 <= start < 1 << 32 and path:
            yield path[0], start, end - start, int(offset, 16)


def skip_loader(debugger, pid, program):
    kind, entry = struct.unpack_from("<H6xI", Path(program).read_bytes(), 16)
    if kind == POSITION_INDEPENDENT:
        entry += next(start for path, start, _, _ in mapped_files(pid) if path == str(program))
    if debugger.registers()[PC] != entry & ~1:
        for request in (b"Z0,%x,2" % (entry & ~1), b"c", b"z0,%x,2" % (entry & ~1)):
            debugger.ask(request)


def step_through(debugger, pid, most_steps):
    """Returns the mappings, and (registers, stack, return addresses) for each new address."""
    samples, calls, seen, mappings = [], [], set(), []
    registers = debugger.registers()
    top = registers[SP] + 8
    for _ in range(most_steps):
        pc = registers[PC]
        if pc not in seen:
            seen.add(pc)
            stack = debugger.memory(registers[SP], min(top, registers[SP] + 60000))
            samples.append((registers, stack, [address for address, _ in reversed(calls)]))
            if not any(0 <= pc - start < size for _, start, size, _ in mappings):
                mappings = list(mapped_files(pid))
        if not debugger.ask(b"s").startswith((b"T05", b"S05")):
            break
        registers = debugger.registers()
        link = registers[LR] & ~1
        while calls and (registers[SP] > calls[-1][1]
                         or (registers[PC], registers[SP]) == calls[-1]):
            calls.pop()
        if link - pc in (2, 4) and registers[PC] not in (link, pc + 2):
            calls.append((link, registers[SP]))
    return mappings, samples


Outcome = collections.namedtuple("Outcome", "whole cut wrong")


def record_every_address(*argv, most_steps=200000):
    """Writes stepped.data, and returns the true stack of each sample as (file, offset) pairs."""
    qemu = subprocess.Popen(["qemu-arm", "-L", SYSROOT, "-B", hex(GUEST_BASE), "-g", "gdb.socket",
                             *map(str, argv)], env={}, stdout=subprocess.DEVNULL,
                            stdin=subprocess.DEVNULL)
    try:
        debugger = Debugger("gdb.socket")
        skip_loader(debugger, qemu.pid, argv[0])
        mappings, samples = step_through(debugger, qemu.pid, most_steps)
    finally:
        qemu.kill()
        qemu.wait()
        Path("gdb.socket").unlink(missing_ok=True)
    data = ArmPerfFile()
    for mapping in mappings:
        data.map(*mapping)
    for time, (registers, stack, _) in enumerate(samples, 1):
        data.sample_of(time, registers, stack)
    Path("stepped.data").write_bytes(data.as_file())

    def place(address):
        return next((Path(path).name, address - start + offset)
                    for path, start, size, offset in mappings if 0 <= address - start < size)

    return [[place(registers[PC])] + [place(address - 1) for address in returns]
            for registers, _, returns in samples]


def compare_with_sear(truths):
    """Sorts the samples by what sear makes of them. A cut stack must be right as far as it goes."""
    text = sear("script", "-i", "stepped.data", "-F", "time,ip,sym,dso", "--no-inline").stdout
    outcome = Outcome([], [], [])
    for truth, block in zip(truths, text.strip().split("\n\n"), strict=True):
        lines = block.splitlines()[1:]
        found = [(Path(line.rpartition("(")[2][:-1]).name, int(line.split()[0], 16))
                 for line in lines if "[truncated]" not in line]
        is_cut = len(found) < len(lines)
        if found != (truth[:len(found)] if is_cut else truth):
            outcome.wrong.append((found, truth))
        else:
            (outcome.cut if is_cut else outcome.whole).append(found)
    return outcome
