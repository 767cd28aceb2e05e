"""Stacks of programs whose call structure is known."""
import re

import pytest

from support import PROGRAMS, folded, need_program, need_root, need_sampling, profile, run, sear

SHAPES = {
    "plain": r";main;plain;leaf",
    "deep": r";main;deep;(descend;){801}leaf",
    "realigned": r";main;realigned;realigned_inner;leaf",
    "signalled": r";main;signalled;.*;handler;leaf",
    "called_back": r";main;called_back;.*;compare;leaf",
    "threaded": r";in_thread;leaf",
    "forked": r";main;forked;leaf",
    "odd_register": r";main;odd_register;odd_register_inner;leaf",
    "never_returns": r";main;never_returns;last_words;leaf",
}
NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]


@pytest.fixture(autouse=True)
def sampling():
    need_sampling()


def assert_whole(stacks, shapes):
    """Every sample in `leaf` has one of the known stacks, and each of those is there."""
    known = "|".join(SHAPES[shape] for shape in shapes)
    wrong = [stack for stack in stacks if stack.endswith(";leaf")
             and ("[truncated]" in stack or not re.search(known, stack))]
    assert not wrong
    for shape in shapes:
        assert stacks.matching(SHAPES[shape]) > 30, shape


@pytest.mark.pipeline
def test_every_shape(build):
    assert_whole(profile(build("stacks/shapes.c"), *SHAPES), SHAPES)


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ["-fuse-ld=lld"]),
    ("gcc", ["-fuse-ld=mold"]),
    ("gcc", ["-no-pie"]),
    ("gcc", ["-static"]),
    ("gcc", ["-static-pie"]),
    ("gcc", ["-Wl,--no-eh-frame-hdr"]),
    ("gcc", ["-g", *NO_TABLES]),
    ("gcc", ["-fno-omit-frame-pointer", *NO_TABLES]),
    ("gcc", NO_TABLES),
    ("clang", []),
    ("musl-gcc", []),
    ("musl-gcc", ["-static"]),
], ids=lambda value: value if isinstance(value, str) else " ".join(value))
def test_ways_of_building(build, compiler, flags):
    need_program(compiler)
    shapes = ["signalled", "called_back", "threaded"]
    assert_whole(profile(build("stacks/shapes.c", *flags, compiler=compiler), *shapes), shapes)


def test_a_stripped_program_has_whole_stacks_split_by_function(build):
    stacks = profile(build("split.c", "-s"), 300)
    unnamed = r"\[split\+0x[0-9a-f]+\]"
    assert stacks.share(rf"^split;{unnamed};__libc_start_main;.*;{unnamed};{unnamed}$") > 90
    leaves = sorted(stacks.values(), reverse=True)[:3]
    assert [round(10 * count / sum(leaves)) for count in leaves] == [6, 3, 1]


def test_a_leaf_without_a_frame_or_a_plain_return_keeps_its_caller(build):
    stacks = profile("-F", 4000, build("stacks/frameless.c", "-fno-omit-frame-pointer"))
    for leaf in "dispatches", "drops_arguments":
        assert stacks.matching(rf";main;caller;{leaf}$") == stacks.matching(rf";{leaf}$") > 0


def test_the_plt(build):
    stacks = profile("-e", "page-faults", "-c", 1, "-g", build("stacks/plt_fault.c"))
    assert stacks.matching(r";_start;.*;main;through_plt;getppid@plt$") == 1
    assert stacks.matching(r"\[truncated\].*@plt") == 0


def test_the_vdso(build):
    stacks = profile("-F", 4000, build("stacks/shapes.c"), "in_vdso")
    assert stacks.matching(r";main;in_vdso;clock_gettime;") > 100
    assert stacks.matching(r"\[truncated\].*vdso") == 0


def test_kernel_frames_are_on_top_of_user_frames(build):
    need_root()
    sear("record", build("stacks/shapes.c"), "in_kernel")
    stacks = folded("profile.sear", "--mark")
    assert stacks.share(r"^shapes;_start;.*;main;in_kernel;syscall;(\w+_\[k\];)*do_syscall_64") > 10


def test_a_stack_deeper_than_the_copy_says_so(build):
    result = sear("record", build("stacks/shapes.c"), "too_deep")
    assert folded().share(r"^shapes;\[truncated\];(descend;){55,65}leaf") > 90
    assert "deeper than the 64 KB" in result.stderr


def test_a_smaller_copy_names_the_larger(build):
    result = sear("record", "--call-graph", "dwarf,4096", build("stacks/shapes.c"), "too_deep")
    assert folded().share(r"^shapes;\[truncated\];(descend;){3,5}leaf") > 90
    assert "--call-graph dwarf,65528" in result.stderr


def test_frame_pointers_reach_past_the_copy(build):
    program = build("stacks/shapes.c", "-fno-omit-frame-pointer")
    stacks = profile("--call-graph", "fp", program, "too_deep")
    assert stacks.share(r"^shapes;[^;]*;main;too_deep;(descend;){101}leaf") > 90


def test_a_broken_chain_of_frame_pointers_says_so(build):
    result = sear("record", "--call-graph", "fp", build("stacks/shapes.c"), "plain")
    assert folded().share(r"^shapes;\[truncated\];.*leaf") > 90
    assert "frame pointers" in result.stderr


def test_no_stacks(build):
    assert profile("--call-graph", "none", build("stacks/shapes.c"), "plain").share(
        "^shapes;leaf$") > 90


def test_stripped_go():
    need_program("go")
    run("go", "build", "-ldflags=-s -w", "-o", "goroutines", PROGRAMS / "stacks" / "goroutines.go")
    stacks = profile("./goroutines")
    for path in [r"runtime\.main;main\.main", r".*main\.worker"]:
        assert stacks.share(rf"^goroutines;runtime\.goexit;{path};main\.middle;main\.leaf") > 30
