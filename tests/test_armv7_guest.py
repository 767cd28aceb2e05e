"""What only an armv7 kernel and Debian's armhf programs show. One machine records all of it."""
import re

import pytest

from support import folded

pytestmark = pytest.mark.slow

SCRIPT = """
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
sear record --all-user -m 32M -o pages.sear arm_kernel_pages
head -c 20000 /bin/busybox >input
sear record --all-user -m 32M -o stripped.sear -- busybox sh -c '
    gzip <input | gunzip | sort | md5sum
    seq 500 | awk "{ sum += \\$1 / 3 }"; i=0; while [ $i -lt 200 ]; do i=$((i + 1)); done'
sear record -m 32M -o module.sear -- dd if=/dev/zero of=/dev/ram0 bs=4096 count=200 oflag=direct
grep -F '[brd]' /proc/kallsyms >module-symbols
"""


@pytest.fixture(scope="module")
def board(guest, build):
    program = build("stacks/arm_kernel_pages.c", arch="armv7")
    return guest(SCRIPT, arch="armv7", programs=[program], modules=["brd"], icount=5, timeout=600)


@pytest.mark.parametrize("caller", ["plain_by_library", "rt_by_library", "plain_by_kernel",
                                    "rt_by_kernel"])
def test_both_kinds_of_signal_frame(board, caller):
    stacks = folded(board.folder / "pages.sear")
    trampoline = r"\[sigpage\]" if caller.endswith("kernel") else r"[^;]*(libc|restorer)[^;]*"
    assert stacks.matching(rf"^[^;]+;_start;.*;main;{caller};.*;{trampoline};handler;leaf$") > 20
    assert not stacks.matching(r"\[truncated\].*;leaf$")


def test_a_helper_in_the_vectors_page(board):
    stacks = folded(board.folder / "pages.sear")
    assert stacks.matching(r";main;in_helper;\[vectors\]$") == stacks.matching("vectors") > 5


@pytest.mark.parametrize("layout", ["gcc", "clang", "apcs"])
def test_frame_records_in_generated_code(board, layout):
    stacks = folded(board.folder / "pages.sear")
    assert stacks.matching(rf"^[^;]+;_start;.*;main;{layout}_record;[^;]+;leaf$") > 20


def test_stripped_busybox_without_tables(board):
    stacks = folded(board.folder / "stripped.sear")
    assert stacks.total() > 200
    assert stacks.share(r"\[truncated\]") < 5


def test_a_module_has_names_and_no_mapping_symbols(board):
    assert re.search(r" t \$[adt]", board.read("module-symbols"))
    stacks = folded(board.folder / "module.sear")
    assert stacks.matching(r";brd_submit_bio\b") > 5
    assert not stacks.matching(r";\$")
