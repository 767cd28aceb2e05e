"""The limits of docs/limits.md. Every run has little memory and little processor time."""
import gzip
import lzma
import struct
import tarfile
import zlib
from pathlib import Path

import pytest

from perf_file import PerfFile
from recordings import sample
from sear_file import chunk, names, samples, sear_file, stored_chunk, zstd
from support import PROGRAMS, SANITIZER, SEAR, run

MB = 2**20
DEEPEST = 1000000
OUT_OF_MEMORY = ("out of memory", "cannot start a thread", "Cannot allocate memory", "half of all")


def confined(*arguments, memory=256 * MB, **options):
    """A sanitizer needs terabytes of address space, and is slow."""
    limits = [] if SANITIZER else ["prlimit", f"--as={memory}", "--cpu=20"]
    return run(*limits, SEAR, *arguments, **options)


def read(contents, *command, **options):
    Path("given").write_bytes(contents)
    return confined(*(command or ["export"]), "-i", "given", **options)


def many_events(count):
    data = PerfFile([(f"e{i}", 2, i) for i in range(count)], attr_size=64)
    data.features.clear()
    return data.as_file()


REFUSED = {
    "deep .sear": (lambda: sear_file(names(depth=DEEPEST + 1)), "more than 1000000 frames"),
    "deep by inlining": (lambda: sear_file(names(depth=21, inlined=50000)), "1000000 frames"),
    "deep folded": (lambda: b"a;b 1\n" + b"f;" * DEEPEST + b"f 1\n", "line 2: a stack has more"),
    "deep script": (lambda: sample("f").rstrip().encode() + b"\n\t1 f (x)" * DEEPEST,
                    "more than 1000000 frames"),
    "events in .sear": (lambda: sear_file(names(events=10001)), "more than 10000 events"),
    "events in perf.data": (lambda: many_events(10001), "more than 10000 events"),
    "events in script": (lambda: "".join(sample("f", event=f"e{i}") for i in range(10001)).encode(),
                         "more than 10000 events"),
    "containers": (lambda: sear_file(names(containers=100001)), "more than 100000 containers"),
    "zstd in .sear": (lambda: sear_file(names(), *[chunk(2, [b"", bytes(8 * MB)])] * 1000),
                      "expands to more than 1000 times"),
    "huge chunk": (lambda: sear_file(stored_chunk(1, bytes(MB), 257 * MB)), "damaged at byte 12"),
    "gzipped line": (lambda: gzip.compress(b"a;b 1\n" * 9) + gzip.compress(b"x" * MB) * 4000,
                     "longer than 32 MB"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_past_a_limit_is_a_clear_error(case):
    make, words = REFUSED[case]
    result = read(make(), status=1)
    assert "given" in result.stderr and words in result.stderr
    assert result.stdout == ""


@pytest.mark.slow
@pytest.mark.parametrize("command", ["export", "report --no-children", "script", "flame -o -",
                                     "export --format speedscope", "export --format pprof"])
def test_the_deepest_stack_is_read(command):
    result = read(sear_file(names(depth=DEEPEST, name=b"fun"), samples(DEEPEST)), *command.split(),
                  memory=1024 * MB, text=False)
    assert b"fun" in (gzip.decompress(result.stdout) if "pprof" in command else result.stdout)


def test_record_takes_no_more_events_than_can_be_read():
    result = confined("record", "-e", ",".join(["cs"] * 10001), "true", status=2)
    assert "at most 10000" in result.stderr


@pytest.mark.slow
def test_the_longest_name_stays_whole():
    line = b"a;b 1\n" * 9 + b"n" * 31 * MB + b" 1\n"
    assert read(line, memory=1024 * MB, text=False).stdout == b"a;b 9\n" + line[54:]


def test_zstd_in_perf_data():
    data = PerfFile()
    data.sample(7, 1000, [0x10], period=5)
    frame = zstd(data.record(13) * MB)
    data.add(81, frame * (60000 // len(frame)))
    result = read(data.as_file())
    assert "expands further than any recording does" in result.stderr
    assert result.stdout.endswith(" 5\n")


@pytest.mark.unsanitized
@pytest.mark.parametrize("is_pipe", [False, True])
def test_a_stream_that_cannot_be_held(is_pipe):
    data = PerfFile()
    data.add(71, struct.pack("<Q", 2**40) + bytes(32))  # a hardware trace of this size follows
    start = gzip.compress(data.as_pipe() if is_pipe else data.as_file())
    result = read(start + gzip.compress(bytes(MB)) * 4000, status=1)
    assert "over 128 MB" in result.stderr and "save it as a plain file" in result.stderr


@pytest.mark.parametrize("place", range(8, 104, 8))
def test_a_huge_number_in_the_header_of_perf_data(place):
    data = PerfFile()
    data.sample(7, 1000, [0x10], period=5)
    whole = data.as_file()
    result = read(whole[:place] + struct.pack("<Q", 2**32 - 8) + whole[place + 8:], status=None)
    assert result.returncode in (0, 1) and "memory" not in result.stderr
    assert "given" in result.stderr or result.stdout.endswith(" 5\n")


def name_with_section(section, contents):
    """Names a sample in a program that has a symbol for it, and this section."""
    Path("section").write_bytes(contents)
    run("g++", "-shared", "-fPIC", "-nostdlib", PROGRAMS / "freestanding.cpp", "-o", "lib.so")
    address = next(int(line.split()[0], 16) for line in run("nm", "lib.so").stdout.splitlines()
                   if line.endswith(" entry"))
    run("objcopy", "--strip-all", "--add-section", f"{section}=section", "lib.so")
    data = PerfFile()
    data.mmap(7, Path("lib.so").resolve(), 0x400000)
    data.sample(7, 1000, [0x400000 + address])
    result = read(data.as_file())
    assert result.stdout.endswith(";entry 1\n")
    return result.stderr


def test_a_debug_section_that_expands_too_far():
    bomb = b"ZLIB" + struct.pack(">Q", 64 * MB) + zlib.compress(bytes(64 * MB), 4)
    assert "more than 128 times" in name_with_section(".zdebug_info", bomb)


def test_minidebuginfo_that_expands_too_far():
    bomb = lzma.compress(bytes(8 * MB), preset=0)
    assert "leaving out the .gnu_debugdata" in name_with_section(".gnu_debugdata", bomb)


@pytest.mark.parametrize("size, words", [(2**30, "more than 1000 times"), (2**36, "32 GiB")])
def test_an_archive_that_expands_too_far(size, words, monkeypatch, tmp_path):
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path / "cache"))
    member = tarfile.TarInfo(f"bin/program/{'12' * 20}/elf")
    member.size = size
    Path("bundle").write_bytes(zstd(member.tobuf(tarfile.GNU_FORMAT)) + zstd(bytes(MB)) * 1024)
    assert words in confined("archive", "--unpack", "bundle", status=1).stderr
    assert not [path for path in tmp_path.glob("cache/**/*") if path.is_file()]


def smallest_start():
    """The megabytes of address space in which the program and its libraries can be loaded."""
    return next(size for size in range(4, 99, 2)
                if confined("version", memory=size * MB, status=None).returncode == 0)


@pytest.mark.unsanitized
@pytest.mark.parametrize("command", ["report", "script", "flame -o -", "export --format pprof",
                                     "export --format perf -o out.data"])
def test_running_out_of_memory_is_an_error_or_changes_nothing(command):
    data = PerfFile()
    for i in range(8000):
        data.sample(i % 500, i + 1, [0x400000 + i, 0x400000 + i % 7])
    stream = zstd(b"".join(data.records))
    data.records = [data.record(81, stream[at:at + 60000]) for at in range(0, len(stream), 60000)]
    contents = gzip.compress(data.as_pipe())
    whole = read(contents, *command.split(), memory=2048 * MB, text=False).stdout
    statuses, start = set(), smallest_start()
    for more in [0, 1, 4, 9, 12, 18, 22, 28, 36, 48, 64, 1024]:
        result = read(contents, *command.split(), memory=(start + more) * MB, status=None,
                      text=False)
        statuses.add(result.returncode)
        if result.returncode:
            assert any(words.encode() in result.stderr for words in OUT_OF_MEMORY), result.stderr
        else:
            assert result.stdout == whole
    assert statuses == {0, 1}
