"""The static files on emulated BusyBox boards, whose processors have counters."""
import json
import re

import pytest

from counting import json_lines, value_of
from support import Stacks, folded, sear

SCRIPT = """
attempt() {
    name=$1; shift
    "$@" >$name.out 2>$name.err && echo 0 >$name.status || echo $? >$name.status
}
# A board with nothing to spare: no tracefs, no names of users, no /tmp, no HOME.
umount /sys/kernel/tracing
rm /etc/passwd
mkdir -p /run /bare/proc /bare/sys /bare/run /bare/root
cp /usr/bin/sear /bare
mount --bind /bare /bare
mount -t proc proc /bare/proc
mount -t sysfs sysfs /bare/sys

split 1000000 &
until pidof split >/dev/null; do sleep 0.1; done
stream='/sear record --format sear -o - -a -g --duration 0.3'
find /bare -xdev >files.before
attempt writable env -i HOME=/root chroot /bare $stream
find /bare -xdev >files.after
mount -o remount,bind,ro /bare
attempt readonly env -i old_kernel 4.4 chroot /bare $stream
attempt ending sear record -a -g -- sleep 1
attempt top sear top --stdio --iterations 1 -d 0.3
kill $!

# The loader's work varies by a few instructions with the addresses.
echo 0 >/proc/sys/kernel/randomize_va_space
for turns in 1000000 3000000; do
    attempt stat$turns sear stat -j -e instructions:u,cycles:u counted_loop $turns
done
echo 2 >/proc/sys/kernel/randomize_va_space
attempt cycles sear record -o cycles.sear split 200
attempt annotate sear annotate -i cycles.sear --stdio sixty
attempt kprobe sear record -o kprobe.sear -g -e kprobe:do_dup2 known_calls
attempt trace sear trace -e openat,getppid,dup2,dup3 known_calls
rm made*
attempt narrow sear trace -e openat,getppid,dup2,dup3 narrow_calls
attempt bench sear bench --json sched pipe -l 100
attempt test sear test --json
attempt wall sear record --wall -o wall.sear sleep 0.2
attempt sched sear sched record -o sched.sear sleep 0.1

ifconfig lo up
sear serve cycles.sear >url 2>/dev/null &
until grep -qs http url; do sleep 0.1; done
attempt serve wget -q -O - "$(cat url)api/flame"
kill $!

mount -t tracefs nodev /sys/kernel/tracing
mount --bind /dev/null /sys/kernel/tracing/kprobe_events
attempt unprobed sear trace -e getppid,openat sh -c 'split 1'
"""


@pytest.fixture(scope="module", params=["aarch64", "armv7"])
def board(request, guest, build):
    arch = request.param
    programs = [build(name, "-funwind-tables", arch=arch)
                for name in ["split.c", "known_calls.c", "counted_loop.c", "old_kernel.c"]]
    narrow = build("known_calls.c", arch="armv7", name="narrow_calls")
    # About as fast as a small board: 250 million instructions a second.
    result = guest(SCRIPT, arch, programs=[*programs, narrow], icount=2)
    result.arch = arch
    return result


def said(board, name, stream="out"):
    runs_known_calls = name in ["kprobe", "trace", "narrow"]
    assert int(board.read(f"{name}.status")) == (3 if runs_known_calls else 0), (
        board.read(f"{name}.out") + board.read(f"{name}.err"))
    return board.read(f"{name}.{stream}")


def recorded(board, name, file=None):
    assert ", 0 lost" in said(board, name, "err")
    return folded(board.folder / (file or f"{name}.sear"))


def share_of_whole_work(stacks):
    """Of split's samples. The cross toolchain's libc has no names for its static functions."""
    own = Stacks({stack: count for stack, count in stacks.items() if stack.startswith("split;")})
    return own.share(r"^split;_start;__libc_start_main;[^;]+;main;(sixty|thirty|ten)\b")


def test_the_whole_machine_is_read_on_the_host(board):
    stacks = recorded(board, "ending", "profile.sear")
    # sear shares the one CPU, and reading the kernel's symbols takes it most of a second.
    assert stacks.total() > 70 and stacks.matching("^split;") > 20
    assert share_of_whole_work(stacks) > 85


@pytest.mark.parametrize("name", ["writable", "readonly"])
def test_a_recording_streams_with_nothing_written(board, name):
    assert share_of_whole_work(recorded(board, name, f"{name}.out")) > 70
    assert board.read("files.after") == board.read("files.before")
    sear("flame", "-i", "-", "-o", "board.svg", text=False,
         input=(board.folder / f"{name}.out").read_bytes())
    assert "sixty" in open("board.svg").read()


def test_instructions_are_counted_exactly(board):
    few, many = [[value_of(row) for row in json_lines(said(board, f"stat{turns}", "err"))
                  if "event" in row] for turns in [1000000, 3000000]]
    # QEMU's armv7 counter is off by one from run to run.
    assert abs(many[0] - few[0] - 2 * 2000000) <= (board.arch == "armv7")
    assert many[1] > few[1] > 0


def test_cycles_are_the_default_event(board):
    stacks = recorded(board, "cycles")
    assert sear("evlist", "-i", board.folder / "cycles.sear").stdout.split() == ["cycles"]
    assert 45 < stacks.share(";sixty") < 70 and 20 < stacks.share(";thirty") < 40
    assert re.search(r"\bsubs\b", said(board, "annotate"))


def test_a_kprobe_has_its_kernel_and_user_stack(board):
    [stack] = recorded(board, "kprobe")
    assert re.search(r"^known_calls;_start;.*;main;.*dup2;.*(svc|syscall).*;do_dup2$", stack)
    assert "_text_end" not in stack


def test_top_shows_the_busy_function_first(board):
    assert re.search(r"%.*\] (\w+)", said(board, "top"))[1] == "sixty"


@pytest.mark.parametrize("name", ["trace", "narrow"])
def test_trace_has_the_programs_own_table(board, name):
    text = said(board, name, "err")
    assert text.count("getppid()") == 1000
    assert re.findall(r'"/missing/(\d)".* = -1 ENOENT', text) == list("0123456")
    is_wide = board.arch == "aarch64" and name == "trace"
    assert set(re.findall(r"/\d+ (\w+)\(", text)) == {
        "openat", "getppid", "dup3" if is_wide else "dup2"}


def test_trace_does_without_kprobes(board):
    calls = re.findall(r"/\d+ (\w*)\(", said(board, "unprobed", "err"))
    assert set(calls) == {"getppid", "openat"}


def test_the_board_serves_its_recording(board):
    assert "sixty" in said(board, "serve")


def test_bench_and_test(board):
    [pipe] = json.loads(said(board, "bench"))
    assert pipe["operations"] == 100 and pipe["seconds"] > 0
    checks = json.loads(said(board, "test"))["checks"]
    assert {check["name"] for check in checks if check["result"] != "ok"} <= {
        "Cgroups", "Counting writes with a breakpoint"}


def test_waiting_and_the_scheduler(board):
    assert recorded(board, "wall").matching(r"^sleep;.*nanosleep.*;\[blocked\]$") > 150
    said(board, "sched")
    assert "sleep:" in sear("sched", "latency", "-i", board.folder / "sched.sear").stdout
