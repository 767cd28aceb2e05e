"""A recording of stripped programs gets its names where the unstripped ones are."""
import json
import os
import re
from pathlib import Path

import pytest

from addresses import UNKNOWN, build_id, frames_at, put, stacks_in, stripped, symbols
from support import folded, need_sampling, run, sear

SOURCE = "names/inlining.c"
FLAGS = ["-g", "-DROUNDS=300000000"]
INLINED = ";main;outer;middle;inner"


def record_stripped(program, output="profile.sear"):
    need_sampling()
    path = Path(stripped(program)).absolute()
    sear("record", "-o", output, "--", path)
    path.unlink()
    assert not folded(output).matching("outer")
    return path


@pytest.fixture
def program(build):
    return build(SOURCE, *FLAGS)


@pytest.mark.parametrize("output", ["profile.sear", "own.data"])
def test_any_file_below_the_folder_serves_by_its_build_id(build, program, output):
    record_stripped(program, output)
    put(build(SOURCE, *FLAGS, "-Douter=wrong"), "out/stripped")
    put(stripped(program, "bare"), "out/a")
    put(program, "out/deep/.hidden/renamed")
    os.mkfifo("out/pipe")
    os.symlink("..", "out/loop")
    stacks = folded(output, "--debug-dir", "out")
    assert stacks.total() == folded(output).total()
    assert stacks.share(INLINED) > 50 and not stacks.matching("wrong")


def test_symfs_serves_and_another_build_there_is_pointed_out(build, program):
    path = record_stripped(program)
    put(program, f"root/{path}")
    assert folded("profile.sear", "--symfs", "root").share(INLINED) > 50
    put(build(SOURCE, *FLAGS, "-Douter=wrong"), f"root/{path}")
    result = sear("export", "--symfs", "root")
    assert result.stdout == sear("export").stdout and build_id(program) in result.stderr


def test_names_that_the_recorder_found_are_kept(program):
    need_sampling()
    sear("record", "--", program)
    put(stripped(program), f"root/{program}")
    assert folded("profile.sear", "--symfs", "root") == folded()


@pytest.mark.parametrize("output", ["named.sear", "named.data"])
def test_the_export_keeps_them(program, output):
    record_stripped(program)
    sear("export", "-o", output, "--debug-dir", program)
    assert folded(output) == folded("profile.sear", "--debug-dir", program)
    assert folded(output).share(INLINED) > 50


def test_a_debug_file_alone_gives_the_recorded_code_its_lines(program):
    record_stripped(program)
    run("objcopy", "--only-keep-debug", program, "only.debug")
    by_program, by_debug_file = [
        json.loads(sear("annotate", "--json", "--debug-dir", path, "outer").stdout)
        for path in [program, "only.debug"]]
    assert by_program == by_debug_file
    text = sear("annotate", "--debug-dir", "only.debug", "outer").stdout
    assert "in inner" in text and re.search(r"\bret", text)


@pytest.mark.parametrize("splitter", ["objcopy --only-keep-debug {} only.debug",
                                      "llvm-objcopy --only-keep-debug {} only.debug",
                                      "eu-strip -o bare -f only.debug {}"])
@pytest.mark.parametrize("linking", ["-pie", "-no-pie", "-Wl,-z,noseparate-code", "-fuse-ld=gold",
                                     "-fuse-ld=lld", "-fuse-ld=mold"])
def test_a_debug_file_names_a_perf_data_without_its_program(build, linking, splitter):
    program = build(SOURCE, *FLAGS, linking)
    run(*splitter.format(program).split())
    addresses = symbols(program)["outer"]
    assert frames_at(program, addresses, "--debug-dir", "only.debug",
                     recorded_as="/gone") == frames_at(program, addresses)


def test_a_program_without_a_build_id_gets_nothing_and_a_reason(build):
    program = build(SOURCE, *FLAGS, "-Wl,--build-id=none")
    path = record_stripped(program)
    put(program, f"root/{path}")
    result = sear("export", "--symfs", "root")
    assert "outer" not in result.stdout and "--build-id" in result.stderr


def test_a_wrong_folder_is_pointed_out(program):
    assert stacks_in(stripped(program), "outer", layout=program) == {UNKNOWN}
    assert "nowhere" in sear("report", "--debug-dir", "nowhere", status=1).stderr
    os.mkdir("empty")
    assert "empty holds no" in sear("report", "--debug-dir", "empty").stderr
