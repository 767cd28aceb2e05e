"""sear inject."""
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from support import CORPUS, SEAR, folded, need_corpus, need_program, run, sear

BUILD_ID = "12" * 20
HOT_JAVASCRIPT = """
function hotFunction(state) {
    for (let i = 0; i < 3e6; i++) state = (state * 31 + i) | 0;
    return state;
}
const start = process.cpuUsage();
let state = 1;
while (process.cpuUsage(start).user < 300000) state = hotFunction(state);
process.exitCode = state === 0.5 ? 1 : 0;
"""


@pytest.fixture(autouse=True)
def with_perf(tmp_path, monkeypatch):
    need_program("perf")
    monkeypatch.setenv("HOME", str(tmp_path))


def perf_script(path, *flags, **options):
    return run("perf", "script", "-f", "-G", "--no-itrace", *flags, "-i", path, text=False,
               **options).stdout


def perf_record(*arguments):
    return run("perf", "record", "--no-bpf-event", "-e", "cpu-clock", *arguments, text=False).stdout


def test_a_pipe_is_copied_to_a_pipe_and_to_a_file(build):
    stream = perf_record("-z", "-o", "-", build("split.c"), 100)
    expected = perf_script("-", input=stream)
    assert b"sixty" in expected
    assert perf_script("-", input=sear("inject", input=stream, text=False).stdout) == expected
    sear("inject", "-o", "out.data", input=stream, text=False)
    assert perf_script("out.data") == expected
    assert "# hostname : " in run("perf", "report", "--header-only", "-i", "out.data").stdout


@pytest.mark.parametrize("name", ["quipper-intel_pt-4.14", "quipper-i686-3.4",
                                  "perfparser-parallel_static_gcc-zstd", "linuxtracepoints-pipe"])
def test_public_files_are_copied_whole(name):
    need_corpus()
    original = CORPUS / "perf-data" / f"{name}.data"
    sear("inject", "-i", original, "-o", "file.data")
    Path("pipe.data").write_bytes(sear("inject", "-i", original, text=False).stdout)
    before, *after = (sear("script", "-G", "-F", "comm,tid,time,event,period,trace", "-i", path)
                      for path in [original, "file.data", "pipe.data"])
    assert [result.stdout for result in after] == [before.stdout] * 2
    assert all(("hardware trace" in result.stderr) == ("intel_pt" in name) for result in after)


def test_build_ids_are_added_but_not_those_of_replaced_files(build):
    shutil.copy(build("split.c", f"-Wl,--build-id=0x{BUILD_ID}"), "split")
    stream = perf_record("-o", "-", "./split", 100)
    injected = sear("inject", "-b", input=stream, text=False).stdout
    sear("inject", "-o", "out.data", input=injected, text=False)
    assert f"{BUILD_ID} {os.getcwd()}/split\n" in run("perf", "buildid-list", "-i",
                                                      "out.data").stdout
    assert b"sixty" in perf_script("-", input=injected)

    os.rename(shutil.copy(build("split.c"), "newer"), "split")
    assert folded("out.data").matching("sixty") == 0
    late = sear("inject", "-b", "-o", "late.data", input=stream, text=False)
    assert b"split is not the file that was recorded" in late.stderr
    assert "/split" not in run("perf", "buildid-list", "-i", "late.data").stdout


@pytest.mark.parametrize("is_pipe", [False, True], ids=["file", "pipe"])
def test_perf_names_the_code_of_a_jitdump(is_pipe):
    need_program("node")
    Path("hot.js").write_text(HOT_JAVASCRIPT)
    record = ["perf", "record", "--no-bpf-event", "-e", "cpu-clock", "-F", 500, "-k", "mono", "-o",
              "-" if is_pipe else "in.data", "node", "--perf-prof", "hot.js"]
    inject = [SEAR, "inject", "--jit", "-i", "-" if is_pipe else "in.data", "-o", "out.data"]
    run("bash", "-eo", "pipefail", "-c", (" | " if is_pipe else "; ").join(
        shlex.join(map(str, command)) for command in [record, inject]))
    named = re.findall(rb"hotFunction.*/jitted-\d+-\d+\.so", perf_script("out.data"))
    assert len(named) > 30
    for dump in Path().glob("jit-*.dump"):
        dump.unlink()
    assert folded("out.data").matching("hotFunction") == len(named)


def test_a_jitdump_needs_the_same_clock():
    need_program("node")
    stream = perf_record("-o", "-", "node", "--perf-prof", "-e", "0")
    assert b"-k mono" in sear("inject", "-j", input=stream, text=False, status=1).stderr


def test_sleeps_weigh_the_switches_that_began_them(guest):
    result = guest("echo 1 > /proc/sys/kernel/sched_schedstats\n"
                   "sear record -a -g -e sched:sched_switch -e sched:sched_stat_sleep "
                   "-e sched:sched_process_exit -o in.data -- sleep 0.5")
    Path("in.data").write_bytes((result.folder / "in.data").read_bytes())
    sear("inject", "-s", "-i", "in.data", "-o", "ours.data")
    run("perf", "inject", "-s", "-i", "in.data", "-o", "theirs.data")
    fields = ["-F", "comm,tid,time,period,event"]
    ours = perf_script("ours.data", *fields)
    assert ours == perf_script("theirs.data", *fields)
    periods = re.findall(rb"sleep +\d+ +[\d.]+: +(\d+) +sched:sched_switch", ours)
    assert max(map(int, periods)) > 0.4e9


def test_what_cannot_be_done_is_explained():
    stream = perf_record("-o", "-", "true")
    assert b"needs sched:sched_switch" in sear("inject", "-s", input=stream, text=False,
                                               status=1).stderr
    assert "not a perf.data" in sear("inject", input="a;b 1\n", status=1).stderr
    Path("in.data").write_bytes(stream)
    assert "is the input" in sear("inject", "-i", "in.data", "-o", "in.data", status=2).stderr
    assert Path("in.data").read_bytes() == stream
