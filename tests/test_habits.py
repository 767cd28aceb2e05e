"""What people who are used to perf type, and what they should be told."""
import json
import re
import shutil
from pathlib import Path

import pytest

from perf_file import PerfFile, padded
from support import folded, need_program, need_root, run, sear

KERNEL_MODE = 1


@pytest.fixture
def stacks():
    Path("stacks.txt").write_text("main;work 3\n")
    return "stacks.txt"


def with_kernel(start, size):
    recording = PerfFile()
    recording.side_band(1, recording.pack("iIQQQ", -1, 0, start, size, start) +
                        padded("[kernel.kallsyms]_text"), 0, 0, KERNEL_MODE)
    recording.comm(7, "app")
    return recording


def add_kernel_sample(recording, address):
    recording.add(9, recording.pack("QIIQQIIQQ", address, 7, 7, 1, 100, 0, 0, 1, 0), KERNEL_MODE)


@pytest.mark.parametrize("command", ["report", "flame", "export", "evlist"])
def test_a_recording_without_its_flag_is_pointed_out(stacks, command):
    assert f"-i {stacks}" in sear(command, stacks, status=2).stderr


def test_the_old_flag_for_fields_is_explained(stacks):
    assert "-F comm,ip" in sear("script", "-i", stacks, "-f", "comm,ip", status=2).stderr


def test_a_pipe_is_read_where_there_is_no_default_file():
    assert sear("export", input="a;piped 1\n").stdout == "a;piped 1\n"
    Path("perf.data").write_text("a;saved 1\n")
    result = sear("export", input="a;piped 1\n")
    assert result.stdout == "a;saved 1\n" and "-i - reads the pipe" in result.stderr


def test_the_default_file_is_named_once_though_it_is_read_twice():
    recording = PerfFile()
    for time in 10, 20:
        recording.sample(7, time, [0x1000])
    Path("perf.data").write_bytes(recording.as_file())
    assert sear("export", "--time", "0%-100%").stderr == "sear: reading perf.data\n"


def test_export_goes_by_the_name_of_its_output(stacks):
    for name in "a.json", "a.speedscope.json", "a.csv", "a.data", "a.pb.gz", "a.txt":
        sear("export", "-i", stacks, "-o", name)
    assert "frames" in json.loads(Path("a.json").read_text())
    assert "profiles" in json.loads(Path("a.speedscope.json").read_text())
    assert Path("a.csv").read_text().startswith("time,")
    assert Path("a.data").read_bytes().startswith(b"PERFILE2")
    assert Path("a.pb.gz").read_bytes().startswith(b"\x1f\x8b")
    assert Path("a.txt").read_text() == "main;work 3\n"
    assert "sear flame -o a.svg" in sear("export", "-i", stacks, "-o", "a.svg", status=2).stderr


def test_a_folder_of_names_is_made_only_when_needed_and_is_announced(stacks, build):
    assert "text.data.names" in sear("export", "-i", stacks, "-o", "text.data").stderr
    result = sear("record", "-o", "live.data", build("call_paths.c"))
    assert ".names" not in result.stderr and not Path("live.data.names").exists()


def test_a_missing_symfs_is_reported(stacks):
    assert "--symfs nowhere" in sear("export", "-i", stacks, "--symfs", "nowhere").stderr


def test_the_only_key_stays_when_a_filter_fixes_it():
    recording = PerfFile()
    recording.comm(7, "app")
    recording.sample(7, 1, [0x1000])
    Path("perf.data").write_bytes(recording.as_file())
    rows = sear("report", "-q", "--no-children", "-g", "none", "-s", "comm", "-c", "app").stdout
    assert rows.split() == ["100.00%", "app"]


def test_an_exit_names_a_parent_that_was_not_recorded():
    recording = PerfFile()
    recording.side_band(4, recording.pack("IIIIQ", 7, 5, 7, 5, 1), 7, 1)
    Path("perf.data").write_bytes(recording.as_file())
    assert "PERF_RECORD_EXIT(7:7):(5:5)" in sear("script", "--show-task-events").stdout


def test_a_user_address_in_a_kernel_sample_is_not_the_kernels():
    recording = with_kernel(0xffffffff81000000, 0x1000)
    for address in 0x7f0000001000, 0xffffffff81000010:
        add_kernel_sample(recording, address)
    Path("perf.data").write_bytes(recording.as_file())
    assert sear("script", "-G", "-F", "ip,dso").stdout.split()[1::2] == [
        "([unknown])", "([kernel.kallsyms])"]


@pytest.mark.parametrize("surplus, name", [(0, "schedule"), (16, "[kernel.kallsyms]")])
def test_an_unfinished_file_gets_kernel_names_only_from_the_same_kernel(surplus, name):
    need_root()
    found = re.findall(r"^(\w+) \w (_text|_etext|schedule)$", Path("/proc/kallsyms").read_text(),
                       re.MULTILINE)
    address = {symbol: int(number, 16) for number, symbol in found}
    recording = with_kernel(address["_text"], address["_etext"] - address["_text"] + surplus)
    add_kernel_sample(recording, address["schedule"])
    recording.features = {}
    unfinished = bytearray(recording.as_file())
    unfinished[48:56] = bytes(8)
    Path("perf.data").write_bytes(unfinished)
    assert folded("perf.data") == {f"app;{name}": 1}


@pytest.mark.parametrize("recorder", ["sear", "perf"])
def test_a_page_faults_address_is_named(build, recorder):
    shutil.copy(build("touch_pages.c"), "touch_pages")
    line = ["record", "-N", "-e", "page-faults:u", "-c", 1, "-d", "-o", "faults", "./touch_pages"]
    if recorder == "perf":
        need_program("perf")
        run("perf", *line)
    else:
        # A burst of stack copies would overflow an ordinary user's ring.
        sear(line[0], "--call-graph", "none", *line[1:])
    show = ["script", "-i", "faults", "-G", "-F", "addr,ip,sym,symoff,dso"]
    named = [row for row in sear(*show).stdout.splitlines() if " pages+" in row]
    assert any(re.search(r" pages\+0x8000 \(.*/touch_pages\) +\w+ main\+", row) for row in named)
    if recorder == "perf":
        assert named == [row for row in run("perf", *show).stdout.splitlines() if " pages+" in row]
    shutil.copy(build("touch_pages.c", "-O0"), "touch_pages")
    # Only sear's own recording holds the names; another build's file must not lend any.
    assert (" pages+" in sear(*show).stdout) == (recorder == "sear")


def test_flags_for_what_sear_always_does_are_accepted(build):
    sear("record", "-k", "mono", "-T", "-P", "-N", "--sample-cpu", build("call_paths.c"))
    assert re.match(r"\[\d+\] +[\d.]+: +[1-9]", sear("script", "-F", "cpu,time,period").stdout)
    assert "monotonic" in sear("record", "-k", "realtime", "true", status=2).stderr


def test_tasks_too_short_to_be_sampled_are_not_called_idle():
    result = sear("record", "-F", 1, "sh", "-c", "for i in $(seq 60); do (:); done")
    assert "less than the time between two samples" in result.stderr


def test_the_verdict_is_not_repeated_by_readers(build):
    assert "unnamed in" in sear("record", "-F", 499, build("call_paths.c", "-s")).stderr
    for command in "report", "flame":
        assert "named" not in sear(command).stderr
