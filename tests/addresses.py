"""Asks sear for the names of chosen addresses, through a perf.data with one sample at each."""
import collections
import re
import shutil
import struct
from pathlib import Path

from support import PROGRAMS, run, sear

LOAD_ADDRESS = 0x7f0000000000
USER, KERNEL = 2, 1
HAS_BUILD_ID = 1 << 14

UNKNOWN = "[unknown]"

Frame = collections.namedtuple("Frame", "name place")


def build_id(path):
    found = re.search(r"Build ID: (\w+)", run("readelf", "-n", path, status=None).stdout)
    return found[1] if found else ""


def symbols(path, *flags):
    """{name: range of addresses}"""
    rows = [line.split() for line in run("llvm-nm", "-S", *flags, path).stdout.splitlines()]
    return {row[3]: range(int(row[0], 16), int(row[0], 16) + int(row[1], 16))
            for row in rows if len(row) == 4}


def sections(path):
    """{name: range of addresses}"""
    rows = re.findall(r"\] (\.\S+) +\w+ +(\w+) \w+ (\w+)", run("readelf", "-SW", path).stdout)
    return {name: range(int(start, 16), int(start, 16) + int(size, 16))
            for name, start, size in rows}


def file_offsets(path, addresses):
    rows = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", run("readelf", "-lW", path).stdout)
    segments = [[int(number, 16) for number in row] for row in rows]
    return [next(address - start + offset for offset, start, size in segments
                 if 0 <= address - start < size) for address in addresses]


def mapping(path, start, size, offset=0, identity="", mode=USER):
    name = str(path).encode()
    body = struct.pack("<iiQQQB3x20sII", -1 if mode == KERNEL else 1, 1, start, size, offset,
                       len(identity) // 2, bytes.fromhex(identity), 5, 2)
    body += name + bytes(8 - len(name) % 8)
    return struct.pack("<IHH", 10, mode | (HAS_BUILD_ID if identity else 0), 8 + len(body)) + body


def write_recording(mappings, addresses, mode=USER, path="perf.data"):
    context = -128 if mode == KERNEL else -512
    data = b"".join(mappings) + b"".join(
        struct.pack("<IHHQiiQQqQ", 9, mode, 56, address, 1, 1, 1, 2, context, address)
        for address in addresses)
    # cpu-clock, with each sample's address, thread, call chain and period
    attr = struct.pack("<IIQQQ", 1, 128, 0, 1, 0x123).ljust(128, b"\0") + bytes(16)
    header = struct.pack("<8s8Q", b"PERFILE2", 104, len(attr), 104, len(attr), 104 + len(attr),
                         len(data), 0, 0).ljust(104, b"\0")
    Path(path).write_bytes(header + attr + data)


def record_file(path, addresses, layout=None, identity=None, recorded_as=None):
    """`layout` is a sound copy of the file, for when it is damaged or gone."""
    layout = layout or path
    identity = build_id(layout) if identity is None else identity
    write_recording([mapping(recorded_as or Path(path).absolute(), LOAD_ADDRESS, 1 << 32, 0,
                             identity)],
                    [LOAD_ADDRESS + offset for offset in file_offsets(layout, addresses)])


def read_frames(*flags, **options):
    """The frames of each sample, innermost first. `place` is "file:line" or None."""
    text = sear("script", "-i", "perf.data", "-F", "ip,sym,srcline", *flags, **options).stdout
    frame = r"^\t *\w+ (.*?)(?: \(inlined\))?\n(?:  (\S+:[1-9]\d*)\b)?"
    return [[Frame(name, place or None) for name, place in re.findall(frame, sample + "\n", re.M)]
            for sample in text.split("\n\n") if sample.strip()]


def read_stacks(*flags, **options):
    """The names of each sample as "outer;inner"."""
    return [";".join(frame.name for frame in reversed(frames))
            for frames in read_frames(*flags, **options)]


def frames_at(path, addresses, *flags, **options):
    record_file(path, addresses, **options)
    return read_frames(*flags)


def stacks_at(path, addresses, *flags, **options):
    record_file(path, addresses, **options)
    return read_stacks(*flags)


def stacks_in(path, function, *flags, layout=None):
    """The distinct stacks at all the bytes of a function."""
    return set(stacks_at(path, symbols(layout or path)[function], *flags, layout=layout))


def place_of(source, comment):
    lines = (PROGRAMS / source).read_text().splitlines()
    number, = [number for number, line in enumerate(lines, 1) if comment in line]
    return f"{Path(source).name}:{number}"


def put(source, target):
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def stripped(path, name="stripped"):
    run("objcopy", "--strip-all", path, name)
    return Path(name)
