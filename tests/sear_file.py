"""Writes .sear files that no recording would give, by docs/file-format.md."""
import ctypes
import struct

from support import run

NAMES, SAMPLES, END = 1, 2, 4
HEADER = b"SEAR\r\n\x1a\n\1\0\0\0"


def uleb(*numbers):
    data = bytearray()
    for number in numbers:
        while number >= 0x80:
            data.append(number & 0x7f | 0x80)
            number >>= 7
        data.append(number)
    return bytes(data)


def take_uleb(data):
    size = next(i for i, byte in enumerate(data) if byte < 0x80) + 1
    return sum((byte & 0x7f) << 7 * i for i, byte in enumerate(data[:size])), data[size:]


def xxh32(data, seed):
    return ctypes.CDLL("libxxhash.so.0").XXH32(data, ctypes.c_size_t(len(data)), seed) % 2**32


def stored_chunk(kind, stored, expanded_size):
    head = struct.pack("<III", kind, len(stored), expanded_size)
    return head + struct.pack("<I", xxh32(stored, xxh32(head, 0))) + stored


def zstd(data):
    return run("zstd", "-1", input=data, text=False).stdout


def chunk(kind, columns):
    body = uleb(len(columns), *map(len, columns)) + b"".join(columns)
    return stored_chunk(kind, zstd(body), len(body))


def names(depth=1, inlined=0, name=b"f", events=1, containers=0, threads=1):
    """One function, one frame with so many inlined calls, and a chain of stacks of that frame."""
    attr = struct.pack("<IIQQQ", 1, 64, 0, 1, 0x1a7).ljust(64, b"\0")
    return chunk(NAMES, [
        name + b"\0" + b"".join(b"%d\0" % i for i in range(containers)), b"",
        b"".join(b"e%d\0\0\0\1\x40" % i + attr for i in range(events)), b"",
        b"".join(uleb(i + 2, i + 2) for i in range(containers)),
        b"".join(uleb(2 * i + 2, 0, 1, 0, 0, 0) for i in range(threads)),
        uleb(2, 0, 1), uleb(inlined + 1 << 5), b"\0", b"\0\0", b"\1" * (inlined + 1),
        b"\0\0" * (inlined + 1), bytes(depth), b"\x08" + b"\x09" * (depth - 1),
        b"\1" * (depth - 1)])


def samples(stack, count=1, events=1, threads=1):
    """All in one stack, a nanosecond apart; they take turns among the events and threads."""
    return chunk(SAMPLES, [
        b"".join(uleb(4 * i) for i in range(events)) * (count // events), bytes(count),
        b"\2\2"[:count].ljust(count, b"\0"), b"\2".ljust(count, b"\0"),
        uleb(*range(1, threads + 1)) * (count // threads), uleb(2 * stack) + bytes(count - 1)])


def sear_file(*chunks):
    return b"".join([HEADER, *chunks, stored_chunk(END, bytes(8), 0)])
