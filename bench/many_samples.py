"""A synthetic perf.data stream of many samples, made fast enough not to need a file."""
import random
import struct
from array import array
from pathlib import Path
from typing import IO

DEPTH = 24
FUNCTIONS = 20000
CALLEES = 12
THREADS = 16
# Kernel frames, because a list of symbols names them without any program on disk.
TEXT = 0xffffffff81000000
CONTEXT_KERNEL = 2**64 - 128
IP_TID_TIME_CALLCHAIN_PERIOD = 0x127
WORDS = 7 + DEPTH
ROUND = 50000


def write_symbols(path: Path) -> None:
    path.write_text(f"{TEXT:x} T _text\n" + "".join(
        f"{TEXT + 256 * number:x} T function_{number}\n" for number in range(1, FUNCTIONS + 2)))


def distinct_stacks(count: int) -> list[tuple[int, ...]]:
    """Each leaves an earlier one at some depth, more often a great one. The root comes first."""
    chance = random.Random(1)
    callees = [[chance.randrange(FUNCTIONS) for _ in range(CALLEES)] for _ in range(FUNCTIONS)]
    stacks = [tuple(range(DEPTH))]
    known = set(stacks)
    while len(stacks) < count:
        frames = list(chance.choice(stacks)[:int(chance.triangular(4, DEPTH, DEPTH))])
        while len(frames) < DEPTH:
            frames.append(callees[frames[-1]][int(chance.random() * CALLEES)])
        stack = tuple(frames)
        if stack not in known:
            known.add(stack)
            stacks.append(stack)
    chance.shuffle(stacks)
    return stacks


def record(kind: int, body: bytes, misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def write_stream(out: IO[bytes], samples: int, stack_count: int, seconds: int) -> None:
    """Both counts are multiples of ROUND. The threads are in four pools of one name each."""
    attr = struct.pack("<IIQQQ", 1, 128, 0, 1000000, IP_TID_TIME_CALLCHAIN_PERIOD).ljust(128, b"\0")
    out.write(b"PERFILE2" + struct.pack("<Q", 16) + record(64, attr + bytes(8)))
    mapping = struct.pack("<iiQQQ24s", -1, 0, TEXT, 2**24, TEXT, b"[kernel.kallsyms]_text")
    out.write(record(1, mapping, misc=1))
    for thread in range(THREADS):
        out.write(record(3, struct.pack("<II8s", 100, 100 + thread, b"pool-%d" % (thread % 4))))
    addresses = [TEXT + 256 * (function + 1) + 16 for function in range(FUNCTIONS)]
    rows = array("Q")
    for number, stack in enumerate(distinct_stacks(stack_count)):
        rows.extend([9 | 1 << 32 | 8 * WORDS << 48, addresses[stack[-1]],
                     100 | (100 + number % THREADS) << 32, 0, 1000000, DEPTH + 1, CONTEXT_KERNEL,
                     *map(addresses.__getitem__, reversed(stack))])
    step = seconds * 10**9 // samples
    for first in range(0, samples, ROUND):
        batch = rows[first % stack_count * WORDS:(first % stack_count + ROUND) * WORDS]
        batch[3::WORDS] = array("Q", range((first + 1) * step, (first + 1 + ROUND) * step, step))
        out.write(batch.tobytes() + record(68, b""))
