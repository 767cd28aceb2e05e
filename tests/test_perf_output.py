"""Writing perf.data, judged by the programs that read it."""
import json
import os
import re
import shutil
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from support import (CORPUS, TOOLS, Stacks, folded, need, need_corpus, need_program,
                     need_root, run, sear)

JAVA_TEXT = ("java 7 1.0: 30 cpu-clock:\n"
             "\t7f10 app.Shop.price(int)+0x4 (/tmp/perf-7.map)\n\t7f20 start (/gone/libjvm.so)\n\n"
             "java 7 2.0: 12 cpu-clock:\n\t7f20 start (/gone/libjvm.so)\n")


@pytest.fixture(autouse=True)
def with_perf(tmp_path, monkeypatch):
    need_program("perf")
    monkeypatch.setenv("HOME", str(tmp_path))


def perf_stacks(path, **options):
    """The samples as perf names them."""
    text = run("perf", "script", "--no-inline", "-F", "comm,event,ip,sym", "-i", path, text=False,
               **options).stdout.decode()
    stacks = Stacks()
    for sample in filter(str.strip, text.split("\n\n")):
        heading, *frames = sample.strip("\n").splitlines()
        names = [frame.split(None, 1)[1] for frame in reversed(frames)]
        stacks[";".join([heading.split()[0], *names])] += 1
    return stacks


def assert_same_split(theirs, ours):
    assert theirs.total() == ours.total()
    for function in ["sixty", "thirty", "ten"]:
        pattern = f"^split;_start;.*;main;{function}$"
        assert theirs.matching(pattern) == ours.matching(pattern) > 0


@pytest.mark.pipeline
@pytest.mark.parametrize("flags", [[], ["--keep-stacks"]], ids=["unwound", "kept"])
def test_perf_reads_a_recording_with_whole_stacks(build, flags):
    sear("record", *flags, "-o", "out.data", build("split.c"), 200)
    assert_same_split(perf_stacks("out.data"), folded("out.data", "--no-inline"))
    assert ("STACK_USER" in run("perf", "evlist", "-v", "-i", "out.data").stdout) == bool(flags)
    assert os.listdir() == ["out.data"]


def test_kept_stacks_of_a_running_process_unwind_in_perf_and_in_sear(build, start):
    process = start(build("split.c"), 60000)
    while os.readlink(f"/proc/{process.pid}/exe") != str(build("split.c")):
        pass
    result = sear("record", "--keep-stacks", "-o", "-", "-p", process.pid, "--duration", 0.3,
                  text=False)
    Path("out.data").write_bytes(result.stdout)
    assert perf_stacks("out.data").share(";main;(sixty|thirty|ten)") > 80
    assert folded("out.data").share("^split;_start;.*;main;") > 80


def test_a_pipe_has_only_the_recording_and_perf_reads_it(build):
    result = sear("record", "-o", "-", "sh", "-c", f"echo spoken; exec {build('split.c')} 200",
                  text=False)
    assert b"spoken" in result.stderr
    Path("out.data").write_bytes(result.stdout)
    assert_same_split(perf_stacks("-", input=result.stdout), folded("out.data", "--no-inline"))


@pytest.mark.parametrize("flags, name, magic", [
    (["--format", "perf"], "perf.data", True), (["--keep-stacks"], "perf.data", True),
    (["--format", "perf", "-o", "x"], "x", True), (["-o", "x"], "x", False),
    (["--format", "sear", "-o", "x.data"], "x.data", False)])
def test_the_name_or_the_flag_chooses_the_kind(flags, name, magic):
    sear("record", *flags, "true")
    assert Path(name).read_bytes().startswith(b"PERFILE2") == magic
    sear("export", "-i", name)


def test_wrong_kinds_are_refused():
    assert "sear or perf" in sear("record", "--format", "json", "true", status=2).stderr
    assert "never holds" in sear("record", "--keep-stacks", "-o", "x.sear", "true", status=2).stderr
    assert not os.listdir()


def test_names_outlive_the_program(build):
    program = shutil.copy(build("split.c"), "split")
    sear("record", "-o", "direct.data", f"./{program}", 200)
    sear("record", f"./{program}", 200)
    os.unlink(program)
    assert folded("direct.data").matching(";main;sixty") > 0
    sear("export", "--format", "perf", "-i", "profile.sear", "-o", "out.data")
    assert os.listdir("out.data.names") == ["split"]
    assert_same_split(perf_stacks("out.data"), folded("profile.sear", "--no-inline"))
    assert folded("out.data") == folded("profile.sear")


def test_code_without_a_file_is_named_in_a_file_and_in_a_pipe():
    Path("in.txt").write_text(JAVA_TEXT)
    expected = {"java;start;app.Shop.price(int)": 1, "java;start": 1}
    sear("export", "--format", "perf", "-i", "in.txt", "-o", "out.data")
    assert perf_stacks("out.data") == expected
    stream = sear("export", "--format", "perf", "-i", "in.txt", text=False).stdout
    assert perf_stacks("-", input=stream) == expected
    report = run("perf", "report", "--stdio", "--no-children", "-g", "none", "-i", "out.data")
    assert re.search(r"71.43% +java +perf-7.map +\[.\] app.Shop.price", report.stdout)


def test_folded_stacks_and_events_that_come_late():
    Path("in.folded").write_text("main;f 3\nmain;g 1\n")
    Path("in.txt").write_text(JAVA_TEXT * 20000 + "java 7 3.0: 5 faults:\n\t10 late (/x)\n")
    sear("export", "--format", "perf", "-i", "in.txt", "-i", "in.folded", "-o", "out.data")
    assert run("perf", "evlist", "-i", "out.data").stdout == "cpu-clock\nfaults\nsamples\n"
    stacks = perf_stacks("out.data")
    assert (stacks["java;late"], stacks.matching(";main;[fg]$")) == (1, 2)


def samply_names(path, start):
    """The names that samply's own server gives the frames of the profile that it imported."""
    samply = TOOLS / "samply" / "bin" / "samply"
    need(samply.exists(), "samply")
    run(samply, "import", "--save-only", "-o", "samply.json", path)
    profile = json.loads(Path("samply.json").read_text())
    frames = {(thread["resourceTable"]["lib"][resource], address)
              for thread in profile["threads"]
              for function, address in zip(*map(thread["frameTable"].get, ["func", "address"]))
              if (resource := thread["funcTable"]["resource"][function]) >= 0}
    server = start(samply, "load", "--no-open", "--port", "20000+", "samply.json", text=True,
                   stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    line = next(line for line in server.stdout if "symbolServer=" in line)
    address = urllib.parse.unquote(line.strip().partition("symbolServer=")[2])
    assert address.startswith("http://127.0.0.1:")
    query = {"memoryMap": [[lib["debugName"], lib["breakpadId"]] for lib in profile["libs"]],
             "stacks": [sorted(frames)]}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{address}/symbolicate/v5", json.dumps(query).encode(), 60) as reply:
        return {frame.get("function") for frame in json.load(reply)["results"][0]["stacks"][0]}


@pytest.mark.slow
def test_samply_reads_names(build, start):
    for flags in [[], ["--keep-stacks"]]:
        sear("record", *flags, "-o", "out.data", build("split.c"), 200)
        assert {"main", "sixty", "thirty"} <= samply_names("out.data", start)
    Path("in.txt").write_text(JAVA_TEXT)
    sear("export", "--format", "perf", "-i", "in.txt", "-o", "java.data")
    assert samply_names("java.data", start) == {"start", "app.Shop.price(int)"}


@pytest.mark.parametrize("name, fields", [
    ("quipper-raw_callgraph_branch-3.4", "brstack"), ("quipper-weight_struct", "addr,data_src"),
    ("perfparser-parallel_static_gcc-zstd", "cpu"), ("quipper-group_desc-4.14", "ip,dso")])
def test_perf_finds_in_a_copy_what_it_finds_in_the_original(name, fields):
    need_corpus()
    original = CORPUS / "perf-data" / f"{name}.data"
    sear("export", "--format", "perf", "-i", original, "-o", "out.data")
    for command in [["script", "-G", "-F", f"comm,tid,time,event,{fields}"], ["evlist", "-g"]]:
        before, after = (run("perf", *command, "-f", "-i", path).stdout
                         for path in [original, "out.data"])
        assert after == before != ""


def test_perf_prints_tracepoint_fields():
    need_root()
    for path in ["out.data", "-"]:
        result = sear("record", "-e", "sched:sched_process_exit", "-o", path, "true", text=False)
        theirs = run("perf", "script", "-i", path, input=result.stdout, text=False).stdout.decode()
        assert re.search(r"sched:sched_process_exit: comm=true pid=\d+", theirs)


def test_perf_can_copy_a_recording(build):
    sear("record", "-o", "out.data", build("split.c"), 200)
    run("perf", "inject", "-i", "out.data", "-o", "copy.data")
    assert folded("copy.data").matching(";main;sixty") == folded("out.data").matching(";main;sixty")
    assert folded("copy.data").matching(";main;sixty") > 0


def test_script_text_folds_like_the_recording(build):
    sear("record", build("split.c", "-g"), 100)
    text = sear("script").stdout
    assert sear("export", "-i", "-", input=text).stdout == sear("export").stdout != ""
    # What stackcollapse-perf.pl and FlameScope need: a thread, an id, a time and a period on an
    # unindented line, frames that end in their module, and an empty line after each sample.
    assert re.fullmatch(r"(split +\d+ (\[\d+\] )? *\d+\.\d{6}: +\d+ \S+: \n"
                        r"(\t *[0-9a-f]+ \S.* \(\S+\)\n)+\n)+", text[text.index("split"):])
