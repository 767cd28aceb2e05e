"""Stacks of programs whose call structure is known, recorded on emulated ARM machines.

Each machine boots once and records all of its programs; the recordings are checked here."""
import dataclasses
import os
import re
import shutil

import pytest

import emulator
from support import PROGRAMS, folded, need, need_program, run
from test_unwind import NO_TABLES, SHAPES, assert_whole

# Slows the guest's clock, so that the programs' milliseconds are fewer instructions.
MACHINES = {
    "arm64": {"arch": "aarch64", "icount": 5, "pauth": True},
    "armv7": {"arch": "armv7", "icount": 5},
}
UNTHROTTLE = "echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent\n"
# At a frequency a new thread starts with a burst of samples, which could overflow even this ring.
RATE = "-c 999983 -m 32M"
RECORDS = "-fno-omit-frame-pointer"
EVERY_SHAPE = [shape for shape in SHAPES if shape != "odd_register"]
FEW_SHAPES = ["signalled", "called_back", "threaded", "never_returns"]


@dataclasses.dataclass
class Build:
    machine: str
    arch: str
    flags: list
    shapes: list = dataclasses.field(default_factory=lambda: FEW_SHAPES)
    compiler: str = "gcc"
    has_musl: bool = False


BUILDS = {
    "gcc": Build("arm64", "aarch64", [], EVERY_SHAPE),
    "gcc-records": Build("arm64", "aarch64", [RECORDS, "-static"]),
    "gcc-no-tables": Build("arm64", "aarch64", NO_TABLES, EVERY_SHAPE),
    "clang": Build("arm64", "aarch64", [RECORDS], compiler="clang"),
    "musl": Build("arm64", "aarch64", NO_TABLES, has_musl=True),
    "signed": Build("arm64", "aarch64", [RECORDS, "-mbranch-protection=pac-ret+leaf"]),
    "compat": Build("arm64", "armv7", []),
    "thumb": Build("armv7", "armv7", [], EVERY_SHAPE),
    "arm-exidx": Build("armv7", "armv7", ["-marm", "-funwind-tables", "-static"]),
    "arm-clang": Build("armv7", "armv7", ["-marm", "-g", RECORDS], compiler="clang"),
    "thumb-musl": Build("armv7", "armv7", [], has_musl=True),
}
# These are also recorded with the kernel's chains, and with copies that the host unwinds.
CHAINED = ["gcc-records", "clang", "signed", "arm-clang"]
KEPT = ["gcc", "signed", "thumb"]
# Naming the kernel costs a guest seconds for each recording, so only these sample it.
WITH_KERNEL = ["gcc"]
# Machine and GOARCH.
GO_BUILDS = {"go": ("arm64", "arm64"), "go-arm": ("armv7", "arm")}

REPEAT = (r"repeat(;large_frame(;small_frame(;frameless)?)?"
          r"|;(varying|late)_frame(;frameless)?)?")
BRIEF_FUNCTIONS = r";(repeat|\w+_frame|frameless|interrupted)$"
BRIEF_CALLS = rf";main;(await_signal;interrupted(;[^;]+;handler;{REPEAT})?|{REPEAT})$"


def musl_flags(arch):
    try:
        root = emulator.debian_package(arch, "musl-dev") / "usr"
    except emulator.Lacking as lack:
        need(False, lack)
    libraries = next(root.glob("lib/*-musl*"))
    return ["-static", "-isystem", next(root.glob("include/*-musl*")), "-B", libraries,
            "-L", libraries]


def compile_build(compile_once, build, folder):
    need_program(build.compiler)
    folder.mkdir()
    flags = [*build.flags, *(musl_flags(build.arch) if build.has_musl else [])]
    for name in ["shapes", "brief_calls"]:
        shutil.copy(compile_once(f"stacks/{name}.c", *flags, compiler=build.compiler,
                                 arch=build.arch), folder)


def recordings_of(name, build):
    """Arguments of `sear record`, by the file that it writes."""
    brief = f"--all-user {name}/brief_calls 300"
    wanted = {"shapes.sear": f"--all-user {name}/shapes {' '.join(build.shapes)}",
              "brief.sear": brief}
    if name in WITH_KERNEL:
        wanted["library.sear"] = f"{name}/shapes through_plt in_vdso in_kernel"
    if name in CHAINED:
        wanted["chain.sear"] = f"--call-graph fp {brief}"
    if name in KEPT:
        wanted["kept.data"] = f"--keep-stacks --call-graph dwarf,16384 {brief}"
    return {f"{name}-{file}": arguments for file, arguments in wanted.items()}


@pytest.fixture(scope="module")
def recorded(guest, build, tmp_path_factory):
    """recorded(machine) is a folder with its recordings, and its files as a tree in root/."""
    def boot(machine):
        work = tmp_path_factory.mktemp("programs")
        wanted = {}
        for name, way in BUILDS.items():
            if way.machine == machine:
                compile_build(build, way, work / name)
                wanted.update(recordings_of(name, way))
        for name, (go_machine, go_arch) in GO_BUILDS.items():
            if go_machine == machine:
                need_program("go")
                run("go", "build", "-ldflags=-s -w", "-o", work / name / "goroutines",
                    PROGRAMS / "stacks" / "goroutines.go",
                    env={**os.environ, "GOARCH": go_arch, "CGO_ENABLED": "0"})
                wanted[f"{name}.sear"] = f"--all-user {name}/goroutines 2"
        libraries = {path: library for program in work.glob("*/*")
                     for path, library in emulator.libraries_of(program).items()}
        script = UNTHROTTLE + "".join(f"sear record {RATE} -o {file} {words}\n"
                                      for file, words in wanted.items())
        folder = guest(script, files={"/work": work, **libraries}, timeout=600,
                       **MACHINES[machine]).folder
        shutil.copytree(work, folder / "root" / "work")
        for path, library in libraries.items():
            (folder / f"root{path}").parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, folder / f"root{path}")
        return folder

    folders = {}

    def boot_once(machine):
        if machine not in folders:
            folders[machine] = None
            folders[machine] = boot(machine)
        if not folders[machine]:
            pytest.skip(f"an earlier test could not record on {machine}, and says why")
        return folders[machine]

    return boot_once


@pytest.fixture
def stacks_of(recorded):
    def read(name, file, *flags):
        return folded(recorded(BUILDS[name].machine) / f"{name}-{file}", *flags)

    return read


def assert_brief_calls(stacks, known=BRIEF_CALLS):
    assert not [stack for stack in stacks if re.search(BRIEF_FUNCTIONS, stack)
                and ("[truncated]" in stack or not re.search(known, stack))]
    for leaf in ["small_frame", "large_frame", "varying_frame", "late_frame", "frameless"]:
        assert stacks.matching(f";{leaf}$") > 0, leaf


@pytest.mark.parametrize("name", BUILDS)
def test_shapes(stacks_of, name):
    assert_whole(stacks_of(name, "shapes.sear"), BUILDS[name].shapes)


@pytest.mark.parametrize("name", BUILDS)
def test_prologues_epilogues_and_leaves(stacks_of, name):
    stacks = stacks_of(name, "brief.sear")
    assert_brief_calls(stacks)
    assert stacks.matching(";interrupted;[^;]+;handler;") > 0


@pytest.mark.parametrize("name", WITH_KERNEL)
def test_the_plt_the_vdso_and_the_kernel(stacks_of, name):
    stacks = stacks_of(name, "library.sear", "--mark")
    assert stacks.matching(r";main;through_plt;\w+@plt$") > 0
    assert stacks.matching(r";main;in_vdso;\w*clock_gettime\w*;") > 20
    assert stacks.matching(r";main;in_kernel;syscall;\w+_\[k\]") > 20
    assert stacks.matching(r"\[truncated\].*(@plt|vdso|clock_gettime|syscall;)") == 0


def test_a_leaf_in_the_kernel_has_its_caller(stacks_of):
    stacks = stacks_of("gcc", "library.sear")
    in_leaf = stacks.matching(";in_kernel;.*;__task_pid_nr_ns$")
    assert stacks.matching(";in_kernel;.*;__arm64_sys_getppid;__task_pid_nr_ns$") == in_leaf > 0


@pytest.mark.parametrize("name", CHAINED)
def test_a_chain_has_the_caller_of_a_leaf(stacks_of, name):
    # Below a signal frame the kernel's chain has the link register, and not the pc.
    assert_brief_calls(stacks_of(name, "chain.sear"),
                       rf"{BRIEF_CALLS}|;main;await_signal;[^;]+;handler;{REPEAT}$")


@pytest.mark.parametrize("name", KEPT)
def test_copies_are_unwound_on_the_host(recorded, stacks_of, name):
    stacks = stacks_of(name, "kept.data", "--symfs", recorded(BUILDS[name].machine) / "root")
    assert_brief_calls(stacks)
    assert stacks.matching(";interrupted;[^;]+;handler;") > 0


@pytest.mark.parametrize("name", GO_BUILDS)
def test_stripped_go(recorded, name):
    stacks = folded(recorded(GO_BUILDS[name][0]) / f"{name}.sear")
    for path in [r"runtime\.main;main\.main", r".*main\.worker"]:
        assert stacks.share(rf"^goroutines;runtime\.goexit;{path};main\.middle;main\.leaf") > 25
    assert stacks.matching(r"\[truncated\].*main\.leaf") == 0
