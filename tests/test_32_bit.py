"""The armv7 build under qemu-arm gives what the host's build gives, also for files over 4 GB."""
import os
import struct

import pytest

from emulator import DIST
from perf_file import PerfFile
from support import CORPUS, ROOT, SEAR, need, need_corpus, need_program, run

pytestmark = pytest.mark.slow

ON_ARM = ["qemu-arm", DIST / "sear-armv7"]
COMMANDS = [["report", "--stdio"], ["script"], ["flame", "-o", "-"],
            ["export", "--format", "firefox"], ["export", "--format", "pprof"]]
HARDWARE_TRACE = 71
PIECE = 1 << 20


@pytest.fixture(autouse=True)
def armv7_build():
    need_program("qemu-arm")
    need(ON_ARM[1].exists(), "./dev dist armv7")


def assert_same_on_arm(*arguments):
    on_host = run(SEAR, *arguments, text=False).stdout
    assert on_host
    assert run(*ON_ARM, *arguments, text=False).stdout == on_host, arguments
    return on_host


def test_the_first_version_of_the_format():
    for command in COMMANDS:
        assert_same_on_arm(*command, "-i", ROOT / "tests" / "fixtures" / "version-1.sear")


@pytest.mark.parametrize("name", ["quipper-armv7-3.4", "lnt-fib2-aarch64",
                                  "lpd-sleep-compressed-pipe", "linuxtracepoints-pipe"])
def test_public_recordings(name):
    need_corpus()
    for command in COMMANDS[:2]:
        assert_same_on_arm(*command, "-i", CORPUS / "perf-data" / f"{name}.data")


def write_sparse_recording(path, hole):
    """Its records and features lie beyond a hole, which costs nothing to write or to read."""
    data = PerfFile((("an-event", 1, 0),))
    data.comm(1, "early")
    data.sample(1, 10, [0xffff800000001000], period=1 << 33)
    data.add(HARDWARE_TRACE, data.pack("5Q", PIECE, 0, 0, 0, 0))
    data.records.append(bytes(PIECE))
    data.comm(2, "late", time=20)
    data.sample(2, 1 << 40, [0x2000], period=3 << 33)
    small = bytearray(data.as_file())
    start, length = struct.unpack_from("<QQ", small, 40)
    for at in (40, *range(start + length, start + length + 16 * len(data.features), 16)):
        struct.pack_into("<Q", small, at, struct.unpack_from("<Q", small, at)[0] + hole)
    with open(path, "wb") as file:
        file.write(small[:start])
        file.seek(hole, os.SEEK_CUR)
        file.write(small[start:])


@pytest.mark.parametrize("boundary", [1 << 31, 1 << 32], ids=["2 GB", "4 GB"])
def test_records_on_both_sides_of(boundary):
    write_sparse_recording("large.data", boundary - PIECE // 2)
    text = assert_same_on_arm("script", "-i", "large.data", "-F", "comm,period,event").decode()
    assert text.split() == ["early", str(1 << 33), "an-event:", "late", str(3 << 33), "an-event:"]


def test_a_recording_that_cannot_be_mapped_is_read_as_far_as_it_goes():
    write_sparse_recording("large.data", 512 * PIECE)
    limited = ["prlimit", f"--as={400 * PIECE}", "env", "SEAR_THREADS=1", SEAR, "script", "-i",
               "large.data", "-F", "comm"]
    assert run(*limited).stdout.split() == ["early", "late"]
    os.truncate("large.data", 512 * PIECE + PIECE // 2)
    result = run(*limited)
    assert result.stdout.split() == ["early"]
    assert "is cut off" in result.stderr
