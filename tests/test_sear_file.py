"""The .sear format: released versions, damage, and output that no thread count changes."""
import os
import struct
from pathlib import Path

import pytest
from hypothesis import given, strategies

from support import PERF_STACK_FLAGS, ROOT, Stacks, folded, need_program, need_sampling, run, sear

FIXTURES = sorted((ROOT / "tests" / "fixtures").glob("version-*.sear"))
WHOLE = FIXTURES[-1].read_bytes()
HEADER_SIZE = 12


def chunk_starts(data):
    start = HEADER_SIZE
    while start < len(data):
        yield start
        start += 16 + struct.unpack_from("<I", data, start + 4)[0]


def export(data, status=None):
    Path("given.sear").write_bytes(data)
    return sear("export", "--format", "folded", "--samples", "-i", "given.sear", status=status)


def assert_prefix_or_error(result):
    assert "given.sear" in result.stderr
    assert result.returncode in (0, 1)
    assert Stacks.parse(result.stdout) <= folded(FIXTURES[-1])


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_every_released_version_reads_whole(fixture):
    result = sear("script", "-i", fixture, "--show-task-events", "--show-mmap-events", "-F",
                  "comm,pid,tid,cpu,time,period,event,trace,ip,sym,symoff,dso,srcline", "--ns",
                  "--max-stack", 12)
    assert result.stdout == fixture.with_suffix(".txt").read_text()
    assert "damaged" not in result.stderr and "incomplete" not in result.stderr


@given(strategies.integers(8, len(WHOLE) - 1))
def test_a_file_cut_anywhere(size):
    assert_prefix_or_error(export(WHOLE[:size]))


@given(strategies.integers(8, len(WHOLE) - 1), strategies.integers(1, 255))
def test_a_byte_changed_anywhere(place, change):
    assert_prefix_or_error(
        export(WHOLE[:place] + bytes([WHOLE[place] ^ change]) + WHOLE[place + 1:]))


def test_damage_keeps_the_chunks_before_it():
    last_samples = list(chunk_starts(WHOLE))[-3]
    result = export(WHOLE[:last_samples + 20] + b"????" + WHOLE[last_samples + 24:], status=0)
    assert f"damaged at byte {last_samples}" in result.stderr
    assert 0 < Stacks.parse(result.stdout).total() < folded(FIXTURES[-1]).total()


def test_a_chunk_of_an_unknown_type_is_skipped():
    # Type 1000 with the body "later", and its checksum.
    chunk = struct.pack("<IIII", 1000, 5, 0, 0xd2102fb3) + b"later"
    result = export(WHOLE[:HEADER_SIZE] + chunk + WHOLE[HEADER_SIZE:], status=0)
    assert Stacks.parse(result.stdout) == folded(FIXTURES[-1])


def test_a_newer_version_is_named():
    assert "format version 99" in export(WHOLE[:8] + b"\x63\0\0\0" + WHOLE[12:], status=1).stderr


def test_merging_a_file_with_itself_doubles_it():
    single = folded(FIXTURES[-1])
    assert folded(FIXTURES[-1], "-i", FIXTURES[-1]) == single + single


@pytest.mark.pipeline
def test_output_is_the_same_at_any_thread_count(build):
    need_sampling()
    need_program("perf")
    shapes = build("stacks/shapes.c")
    run("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock", "-F", 8000, "-m", 512,
        *PERF_STACK_FLAGS, "--call-graph", "dwarf,2048", "-o", "perf.data", "sh", "-c",
        f"{shapes} signalled threaded & {shapes} called_back forked; wait")
    outputs = [[sear(*command, "-i", "perf.data", env={**os.environ, "SEAR_THREADS": count}).stdout
                for command in [["script"], ["report"], ["flame", "-o", "-"]]]
               for count in ["1", "2", "7"]]
    assert outputs[0][0].count("cpu-clock") > 2000
    assert outputs[0] == outputs[1] == outputs[2]
