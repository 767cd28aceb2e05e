"""Reading perf.data: public files, layouts that need another machine, and damage."""
import collections
import gzip
import os
import re
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest
from hypothesis import given, strategies

import perf_file
from perf_file import PerfFile
from support import CORPUS, SEAR, Stacks, folded, need_corpus, need_program, need_root, run, sear

# perf 6.1 refuses these. A group of two counters gives two samples for each record.
WITHOUT_EXPECT = {
    "quipper-piped.intel_pt-4.14": 11, "hotspot-PerfFormatLost": 2 * 34,
    "linuxtracepoints-file": 539, "lpd-sleep": 7, "lpd-sleep-compressed": 8,
    "lpd-sleep-compressed2": 7, "lpd-sleep-compressed2-pipe": 7,
    "simpleperf-callchain_record": 21,
}


def samples(*arguments, fields="comm,time,event,period,ip,dso", **options):
    result = sear("script", "-G", "-F", fields, *arguments, text=False, **options)
    return [" ".join(line.split()) for line in result.stdout.decode().splitlines()]


def summary(path):
    counts, periods, names = collections.Counter(), collections.Counter(), collections.Counter()
    for line in sear("script", "-G", "-F", "comm,event,period", "-i", path).stdout.splitlines():
        name, period, event = re.fullmatch(r"(.{16}) +(\d+) +(\S.*): *", line).groups()
        counts[event] += 1
        periods[event] += int(period)
        names[name.strip()] += 1
    return ({f"samples\t{event}\t{counts[event]}\t{periods[event]}" for event in counts}
            | {f"comm\t{name}\t{count}" for name, count in names.items()}), names.total()


def test_public_files_give_what_perf_reads_in_them():
    need_corpus()
    paths = sorted((CORPUS / "perf-data").glob("*.data"))
    assert len(paths) > 40
    for path in paths:
        lines, count = summary(path)
        if path.stem in WITHOUT_EXPECT:
            assert count == WITHOUT_EXPECT[path.stem], path.name
        else:
            assert lines == set(path.with_suffix(".expect").read_text().splitlines()), path.name


def test_a_hardware_trace_is_skipped_with_a_note():
    need_corpus()
    result = sear("script", "-i", CORPUS / "perf-data" / "quipper-intel_pt-4.14.data")
    assert "bytes of hardware trace" in result.stderr


def two_events(**layout):
    data = PerfFile([("cpu-clock", 1, 0), ("faults:u", 1, 2)], **layout)
    data.comm(7, "first")
    data.mmap(7, "/missing/one", 0x400000)
    data.sample(7, 3000, [0x400020, 0x400100], period=30)
    data.sample(7, 1000, [0x400010], period=10, event=1)
    data.end_round()
    data.comm(7, "second", time=2000)
    data.end_round()
    data.sample(7, 4000, [0x400030], period=40)
    return data


TWO_EVENTS = ["first 0.000001: 10 faults:u: 400010 (/missing/one)",
              "second 0.000003: 30 cpu-clock: 400020 (/missing/one)",
              "second 0.000004: 40 cpu-clock: 400030 (/missing/one)"]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("attr_size", [64, 128, 200])
def test_either_byte_order_and_any_attr_size_in_a_file_and_a_pipe(order, attr_size):
    data = two_events(order=order, attr_size=attr_size)
    for contents in [data.as_file(), data.as_pipe()]:
        Path("in.data").write_bytes(contents)
        assert samples("-i", "in.data") == TWO_EVENTS
        assert samples("-i", "-", input=contents) == TWO_EVENTS
    assert "precise_ip: 2, sample_id_all: 1\n" in sear("evlist", "-v", "-i", "in.data").stdout
    assert "somehost" in sear("report", "--header-only", "-i", "in.data").stdout


@pytest.mark.parametrize("order", "<>")
def test_tracepoint_fields_in_either_byte_order(order):
    data = PerfFile([("", 2, 77)], order, perf_file.USUAL | perf_file.RAW)
    text = ("name: tick\nID: 77\nformat:\n"
            "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
            "\tfield:char label[4];\toffset:4;\tsize:4;\tsigned:0;\n"
            "\tfield:int count;\toffset:8;\tsize:4;\tsigned:1;\n\n"
            'print fmt: "%s=%d", REC->label, REC->count\n').encode()
    data.features[1] = (b"\x17\x08\x44tracing0.5\0" + bytes([order == ">", 8]) + bytes(4)
                        + b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8)
                        + data.pack("II", 0, 1) + b"demo\0" + data.pack("IQ", 1, len(text)) + text)
    data.sample(7, 1000, [0x10], rest=data.pack("IHH4si", 12, 77, 0, b"abc", -513))
    assert samples("-i", "-", fields="event,trace", input=data.as_file()) == ["demo:tick: abc=-513"]


@pytest.mark.pipeline
@pytest.mark.parametrize("kind", [81, 83])
@pytest.mark.parametrize("piece_size", [7, 50, 60000])
def test_records_may_straddle_compressed_ones(kind, piece_size):
    data = two_events()
    data.compress(kind, piece_size)
    assert samples("-i", "-", input=data.as_file()) == TWO_EVENTS
    assert samples("-i", "-", input=gzip.compress(data.as_pipe())) == TWO_EVENTS


def test_each_counter_of_a_group_weighs_what_it_counted_since_its_last_sample():
    data = PerfFile([("cycles", 0, 0), ("faults", 1, 2)],
                    sample_type=perf_file.USUAL | perf_file.READ,
                    read_format=perf_file.FORMAT_ID | perf_file.FORMAT_GROUP
                    | perf_file.FORMAT_LOST)
    for when, cycles, faults in [(1000, 100, 5), (2000, 250, 5), (3000, 300, 8)]:
        data.sample(7, when, [0x10], values=[2, cycles, 100, 0, faults, 101, 0])
    assert samples("-i", "-", fields="event,period", input=data.as_file()) == [
        "100 cycles:", "5 faults:", "150 cycles:", "50 cycles:", "3 faults:"]


@pytest.mark.parametrize("when, misc, module", [(500, 0, "/missing/parent"), (0, 0, "[unknown]"),
                                                (500, 1 << 13, "[unknown]")])
def test_only_a_real_fork_inherits_mappings(when, misc, module):
    data = PerfFile()
    data.mmap(7, "/missing/parent", 0x400000)
    data.fork(8, 7, when, misc)
    data.sample(8, 1000, [0x400010])
    assert samples("-i", "-", fields="ip,dso", input=data.as_file()) == [f"400010 ({module})"]


def test_a_file_with_another_build_id_gives_no_names(build):
    program = build("split.c", "-Wl,--build-id=0x" + "ab" * 20)
    address = int(re.search(r"(\w+) T main", run("nm", program).stdout)[1], 16)
    for build_id, is_named in [(b"\xab" * 20, True), (b"\xcd" * 20, False)]:
        data = PerfFile()
        data.mmap(7, program, 0x400000)
        data.build_id(program, build_id)
        data.sample(7, 1000, [0x400000 + address + 1])
        Path("in.data").write_bytes(data.as_file())
        assert folded("in.data").matching(";main$") == is_named


def test_unfinished_and_cut_files_are_read_as_far_as_they_go():
    data = two_events()
    whole = data.as_file()
    end = sum(struct.unpack_from("QQ", whole, 40))
    for contents, count, words in [(whole[:48] + bytes(8) + whole[56:end], 3, "unfinished"),
                                   (whole[:end - 20], 2, "cut off"),
                                   (whole[:end + 5], 3, "cut off after its samples"),
                                   (data.as_pipe()[:-20], 2, "cut off"),
                                   (data.as_pipe() + b"[ perf record: Woken ]\n", 3, "not a rec")]:
        Path("in.data").write_bytes(contents)
        result = sear("script", "-G", "-i", "in.data")
        assert len(result.stdout.splitlines()) == count
        assert words in result.stderr
    Path("in.data").write_bytes(whole[:150])
    assert "damaged or cut off" in sear("script", "-i", "in.data", status=1).stderr


@given(order=strategies.sampled_from("<>"), is_pipe=strategies.booleans(),
       is_compressed=strategies.booleans(),
       changes=strategies.lists(strategies.tuples(strategies.integers(8, 1300),
                                                  strategies.sampled_from([0, 1, 9, 0x7f, 0xff])),
                                min_size=1, max_size=12))
def test_damage_is_an_error_or_a_warning_and_never_a_crash(order, is_pipe, is_compressed, changes):
    data = two_events(order=order)
    if is_compressed:
        data.compress(81, 100)
    contents = bytearray(data.as_pipe() if is_pipe else data.as_file())
    for offset, value in changes:
        contents[offset % len(contents)] = value
    result = sear("script", "-i", "-", input=bytes(contents), text=False, status=None, timeout=30)
    assert result.returncode == 0 or (result.returncode == 1 and result.stderr.startswith(b"sear:"))


@pytest.mark.parametrize("flags", [["-z"], ["--threads"], ["--threads", "-z"],
                                   ["-e", "{cpu-clock,task-clock}:S"]], ids=" ".join)
def test_fresh_recordings_read_as_perf_reads_them(build, flags):
    need_program("perf")
    event = [] if "-e" in flags else ["-e", "cpu-clock"]
    run("perf", "record", "--no-bpf-event", "-N", *event, *flags, "-o", "in.data",
        build("split.c"), 100)
    fields = "comm,tid,time,event,period,ip"
    theirs = run("perf", "script", "-G", "-F", fields, "-i", "in.data").stdout.splitlines()
    assert len(theirs) > 20
    assert samples("-i", "in.data", fields=fields) == [" ".join(line.split()) for line in theirs]


def test_a_pipe_gets_kernel_names_only_if_it_is_from_this_machine():
    need_root()
    need_program("perf")
    stream = run("perf", "record", "--no-bpf-event", "-e", "cpu-clock", "-g", "-o", "-", "dd",
                 "if=/dev/zero", "of=/dev/null", "count=100000", text=False).stdout
    release = os.uname().release.encode()
    for contents, is_named in [(stream, True), (stream.replace(release, release[::-1]), False)]:
        Path("in.data").write_bytes(contents)
        assert (folded("in.data").matching("vfs_read") > 0) == is_named


@pytest.mark.parametrize("kind", ["perf", "sear"])
def test_ctrl_c_lets_the_recorder_finish_its_pipe(start, kind):
    stream = two_events().as_pipe()
    if kind == "sear":
        stream = sear("export", "--format", "sear", "-i", "-", "-o", "-", input=stream,
                      text=False).stdout
    process = start(SEAR, "export", "--samples", "-i", "-", stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    process.stdin.write(stream[:-30])
    process.stdin.flush()
    status, deadline = Path(f"/proc/{process.pid}/status"), time.monotonic() + 60
    while not int(re.search(r"SigCgt:\t(\w+)", status.read_text())[1], 16) & 2:
        assert time.monotonic() < deadline
        time.sleep(0.005)
    process.send_signal(signal.SIGINT)
    assert Stacks.parse(process.communicate(stream[-30:])[0].decode()).total() == 2


def test_the_default_input_is_the_newer_file():
    assert "no profile.sear or perf.data" in sear("export", status=1).stderr
    for name, stack, when in [("profile.sear", "own", 100), ("perf.data", "perfs", 200)]:
        Path(name).write_text(f"a;{stack} 1\n")
        os.utime(name, (when, when))
    result = sear("export")
    assert (result.stdout, result.stderr) == ("a;perfs 1\n", "sear: reading perf.data\n")
    os.utime("profile.sear", (300, 300))
    assert sear("export").stdout == "a;own 1\n"


def test_inputs_and_folders_are_merged():
    Path("runs").mkdir()
    Path("runs/1.data").write_bytes(two_events().as_file())
    Path("runs/2.data.gz").write_bytes(gzip.compress(two_events().as_pipe()))
    Path("runs/3.txt").write_text("other 9 1.0: 5 cpu-clock:\n\t10 f (/bin/x)\n")
    Path("runs/1.data.old").write_bytes(two_events().as_file())
    Path("runs/README").write_text("These are from Tuesday.\n")
    result = sear("export", "--samples", "-i", "runs")
    assert "skipping runs/README" in result.stderr
    stacks = folded("runs")
    assert (stacks.matching("^second"), stacks["other;f"]) == (4, 1)
    assert folded("runs/1.data", "-i", "runs/2.data.gz", "-i", "runs/3.txt") == stacks


@pytest.mark.parametrize("contents, words", [
    (b"", "is empty"), (b"\x7fELF" + bytes(60), "is a program"), (bytes(range(256)), "not a prof"),
    (b"\x28\xb5\x2f\xfd" + bytes(9), "zstdcat"), (b"Dear reader,\nsee page 2\nbye\n", "not a prof"),
    (b"PERFILE2", "header is damaged")])
def test_what_is_no_profile_is_refused_by_name(contents, words):
    Path("in").write_bytes(contents)
    assert words in sear("export", "-i", "in", status=1).stderr
