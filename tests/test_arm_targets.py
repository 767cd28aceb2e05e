"""Awkward targets, recorded on emulated ARM machines and checked here."""
import shutil

import pytest

from support import folded, need_program, run

SCRIPT = """
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
record() { name=$1; shift; sear record --all-user -c 999983 -m 32M -o $name.sear "$@"; }

record split split 500
record huge huge_frame
record inlined ./stripped

cp /usr/bin/split /tmp/doomed
/tmp/doomed 1000000 &
until grep -q libc /proc/$!/maps && grep -q doomed /proc/$!/maps; do sleep 0.1; done
rm /tmp/doomed
record deleted -p $! --duration 0.3
kill $!

service </dev/null >/dev/null &
until grep -q zombie /proc/$!/status; do sleep 0.1; done
record headless -p $! --duration 0.5
kill $!

mkdir /tmp/own
record brief unshare -m sh -c 'mount -t tmpfs none /tmp/own && cp /usr/bin/split /tmp/own/brief &&
    for i in $(seq 8); do /tmp/own/brief 1; done'
"""
WHOLE = r";_start;__libc_start_main;[^;]+;main;"


@pytest.fixture(scope="module", params=["aarch64", "armv7"])
def board(request, guest, build, tmp_path_factory):
    """Its recordings, and the debug file that the stripped program left on the host."""
    need_program("llvm-objcopy")
    arch, host = request.param, tmp_path_factory.mktemp("host")
    inlining = build("names/inlining.c", "-g", "-DROUNDS=3000000", arch=arch)
    run("llvm-objcopy", "--strip-all", inlining, host / "stripped")
    run("llvm-objcopy", "--only-keep-debug", inlining, host / "only.debug")
    programs = [build(name, "-DWORK_ROUND=4000", arch=arch)
                for name in ["split.c", "service.c", "stacks/huge_frame.c"]]
    folder = guest(SCRIPT, arch=arch, icount=5, programs=programs, libraries=["libgcc_s.so.1"],
                   files={"stripped": host / "stripped"}).folder
    shutil.copy(host / "only.debug", folder)
    return folder


def test_time_divides_as_in_the_program(board):
    stacks = folded(board / "split.sear")
    shares = [stacks.share(WHOLE + name) for name in ["sixty", "thirty", "ten"]]
    assert shares == pytest.approx([60, 30, 10], abs=4)


def test_a_frame_larger_than_the_copy_is_whole_or_says_that_it_is_cut(board):
    stacks = folded(board / "huge.sear")
    assert stacks.matching(r";(main|\[truncated\]);holder;bottom") == stacks.matching("bottom") > 50


def test_a_stripped_program_gets_its_inlined_frames_on_the_host(board):
    assert not folded(board / "inlined.sear").matching("outer")
    stacks = folded(board / "inlined.sear", "--debug-dir", board / "only.debug")
    assert stacks.share(WHOLE + "outer;middle;inner") > 80


def test_a_deleted_program(board):
    assert folded(board / "deleted.sear").share(WHOLE + "(sixty|thirty|ten)") > 95


def test_a_process_whose_main_thread_is_gone(board):
    stacks = folded(board / "headless.sear")
    assert stacks.share(r"^(first|second);(?!\[truncated).*;\1") > 90


def test_short_processes_from_a_private_file_system(board):
    stacks = folded(board / "brief.sear")
    assert stacks.matching(f"^brief{WHOLE}(sixty|thirty|ten)") > 0.9 * stacks.matching("^brief") > 0
