"""Function names: symbol tables, stubs, demangling, Go, and programs that change under sear."""
import os
import re
import shutil
import struct
from pathlib import Path

import pytest

from addresses import (UNKNOWN, Frame, frames_at, place_of, read_stacks, record_file, sections,
                       stacks_at, stacks_in, stripped, symbols)
from support import PROGRAMS, TOOLS, folded, need, need_program, profile, run, sear

INLINING = "names/inlining.c"
GO = "names/inlining.go"
LIBC = Path("/lib/x86_64-linux-gnu/libc.so.6")


def unnamed(image, span):
    return re.escape(f";[{image}+{span.start:#x}]") + "$"


def assemble(text, *flags):
    run("clang", "-x", "assembler", "-", "-shared", "-nostdlib", "-fuse-ld=lld", "-o", "library",
        *flags, input=text)
    return Path("library")


def function(name, binding="globl"):
    return f'.{binding} "{name}"\n.type "{name}", %function\n.size "{name}", 4\n"{name}":\n'


def shown(names, *flags):
    library = assemble("".join(function(name) + ".long 0\n" for name in names))
    start = sections(library)[".text"].start
    return stacks_at(library, range(start, start + 4 * len(names), 4), *flags)


class TestSymbols:
    def test_a_stripped_library_names_only_what_it_exports(self, build):
        library = build(INLINING, "-shared", "-fPIC")
        assert stacks_in(stripped(library), "outer", layout=library) == {"outer"}
        assert stacks_in("stripped", "hidden", layout=library) == {UNKNOWN}
        assert folded("perf.data").share(unnamed("stripped", symbols(library)["hidden"])) == 100

    def test_a_name_ends_with_its_symbol_and_the_innermost_wins(self):
        library = assemble(".type whole, %function\n.size whole, 12\nwhole: .long 0\n"
                           + function("part") + ".long 0, 0, 0\n"
                           + "label: .long 0, 0\n" + function("last") + ".long 0, 0\n")
        assert stacks_at(library, sections(library)[".text"][::4]) == [
            "whole", "part", "whole", UNKNOWN, "label", "label", "last", UNKNOWN]

    @pytest.mark.parametrize("aliases, expected", [
        ([("__GI___libc_take", "local"), ("__libc_take", "globl"), ("take", "weak")], "take"),
        ([("index", "weak"), ("strchr", "globl")], "strchr"),
        ([("open64", "weak"), ("open", "weak")], "open"),
        ([("run.localalias", "local"), ("run", "globl")], "run"),
    ])
    def test_aliases(self, aliases, expected):
        library = assemble("".join(function(*alias) for alias in aliases) + ".long 0\n")
        assert stacks_at(library, sections(library)[".text"][:1]) == [expected]

    def test_libc_has_the_names_that_people_call(self):
        need(LIBC.exists(), "glibc for x86-64")
        wanted = ["malloc", "free", "write", "pthread_mutex_lock", "qsort", "fopen"]
        exported = {name.split("@@")[0]: span for name, span in symbols(LIBC, "-D").items()}
        stacks = stacks_at(LIBC, [exported[name].start for name in wanted], "--no-inline")
        assert stacks == wanted

    def test_minidebuginfo(self, build):
        program = build(INLINING)
        run("objcopy", "--only-keep-debug", program, "mini")
        run("xz", "mini")
        run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", stripped(program))
        assert stacks_in("stripped", "hidden", layout=program) == {"hidden"}

    @pytest.mark.parametrize("style", ["gnu", "sysv"])
    def test_a_file_without_section_headers(self, build, style):
        library = build(INLINING, "-shared", "-fPIC", f"-Wl,--hash-style={style}")
        run("llvm-objcopy", "--strip-sections", library, "bare")
        assert sections("bare") == {}
        for name in ["outer", "main"]:
            assert stacks_in("bare", name, layout=library) == {name}
        assert stacks_in("bare", "hidden", layout=library) == {UNKNOWN}
        assert folded("perf.data").share(unnamed("bare", symbols(library)["hidden"])) == 100

    @pytest.mark.parametrize("target", ["aarch64-linux-gnu", "armv7-linux-gnueabihf",
                                        "thumbv7-linux-gnueabihf", "i386-linux-gnu"])
    def test_other_processors(self, target):
        source = (PROGRAMS / INLINING).read_text().replace(
            '#include "work.h"', "#define FRAME __attribute__((noinline))\n#define KEEP_FRAME()")
        run("clang", f"--target={target}", "-x", "c", "-", "-O2", "-g", "-fPIC", "-DIMPORTS",
            "-shared", "-nostdlib", "-fuse-ld=lld", "-o", "library", input=source)
        assert stacks_in("library", "outer") >= {"outer", "outer;middle;inner"}
        assert stacks_in("library", "outer", "--no-inline") == {"outer"}
        stubs = set(stacks_at("library", sections("library")[".plt"]))
        assert "i386" in target or stubs == {UNKNOWN, "imported@plt", "outer@plt"}


class TestStubs:
    @pytest.mark.parametrize("flags", [
        ["-fuse-ld=bfd"], ["-fuse-ld=bfd", "-Wl,-z,now"], ["-fuse-ld=gold"], ["-fuse-ld=lld"],
        ["-fuse-ld=mold"], ["-fcf-protection", "-Wl,-z,ibtplt"],
        ["-fcf-protection", "-fuse-ld=lld", "-Wl,-z,force-ibt"],
    ], ids=" ".join)
    def test_each_call_leads_to_the_stub_of_its_callee(self, build, flags):
        library = build(INLINING, "-shared", "-fPIC", "-DIMPORTS", *flags)
        for caller, callee in [("outer", "imported"), ("main", "outer")]:
            code = run("objdump", f"--disassemble={caller}", library).stdout
            stub = int(re.findall(r"call +(\w+) ", code)[-1], 16)
            assert set(stacks_at(library, range(stub, stub + 6))) == {f"{callee}@plt"}

    def test_a_static_programs_stubs_are_named_by_their_resolvers(self, build):
        program = build(INLINING, "-static")
        assert {"strlen@plt", "memcpy@plt"} <= set(stacks_at(program, sections(program)[".plt"]))


class TestDemangling:
    NAMES = {
        "_ZN4shop6BasketIlE3addElPKc": "shop::Basket<long>::add",
        "_ZNKSt6vectorIiSaIiEE4sizeEv": "std::vector<int, std::allocator<int> >::size",
        "_Z5weighIiET_S0_": "weigh<int>",
        "_ZN4shop4TillD2Ev.cold": "shop::Till::~Till",
        "_ZN4core3ptr13drop_in_place17h0123456789abcdefE": "core::ptr::drop_in_place",
        "_ZN3app4main17h0123456789abcdefE.llvm.123456": "app::main",
        "_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE": "app::main::{{closure}}",
        "_RNvNtCs1234_3app6engine4step": "app::engine::step",
        "_RINvCs1234_3app4stepyEB2_": "app::step::<u64>",
        "_Znot_mangled": "_Znot_mangled",
        "plain.part.0": "plain.part.0",
    }

    def test_names_lose_parameters_and_hashes(self):
        assert shown(list(self.NAMES)) == list(self.NAMES.values())

    def test_no_demangle(self):
        assert shown(list(self.NAMES), "--no-demangle") == list(self.NAMES)

    def test_a_long_name_is_demangled_and_one_that_explodes_is_not(self):
        long_name = "_ZN" + "9namespace" * 300 + "3runEv"
        digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
        doubling = "_Z1fI1pIiiE" + "".join(f"S0_IS{d}_S{d}_E" for d in digits[1:]) + "Evv"
        assert shown([long_name, doubling]) == ["namespace::" * 300 + "run", doubling]

    @pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]], ids=str)
    def test_rust(self, flags):
        need_program("rustc")
        run("rustc", "-O", "-g", *flags, PROGRAMS / "names/inlining.rs")
        stacks = profile("./inlining")
        assert stacks.share(r";inlining::main;<?inlining::engine::Wheel>?::turn") > 80
        turn, = [name for name in symbols("inlining") if "Wheel4turn" in name]
        assert any(";inlining::engine::step" in stack for stack in stacks_in("inlining", turn))


class TestGo:
    def check(self, go, *flags, with_c=False):
        need(shutil.which(go), str(go))
        environment = {**os.environ, "CGO_ENABLED": str(int(with_c)), "GOTOOLCHAIN": "local"}
        environment.pop("GOROOT", None)
        run(go, "build", *flags, "-o", "program", PROGRAMS / GO, env=environment, timeout=600)
        found = frames_at(stripped("program"), symbols("program")["main.(*wheel).outer"])
        assert [Frame("main.inner", place_of(GO, "in inner")),
                Frame("main.middle", place_of(GO, "calls inner")),
                Frame("main.(*wheel).outer", place_of(GO, "calls middle"))] in found
        assert set(read_stacks("--no-inline")) == {"main.(*wheel).outer"}

    def test_stripped(self):
        self.check("go")

    @pytest.mark.slow
    def test_position_independent_and_linked_by_lld(self):
        self.check("go", "-buildmode=pie", "-ldflags=-linkmode=external -extldflags=-fuse-ld=lld",
                   with_c=True)

    @pytest.mark.slow
    @pytest.mark.parametrize("release", ["go116", "go126"])
    def test_the_oldest_and_newest_formats(self, release):
        self.check(TOOLS / release / "bin" / "go")


class TestChangingFiles:
    def plugin(self, build, name, *flags):
        return build("names/plugin.c", "-shared", "-fPIC", f"-DNAME={name}", *flags)

    def test_names_outlive_dlclose_and_deletion(self, build):
        for name in ["first", "second"]:
            shutil.copy(self.plugin(build, name), f"{name}.so")
        stacks = profile(build("names/plugin_host.c"), "./first.so", "first", "./second.so",
                         "second")
        assert not Path("first.so").exists()
        assert stacks.share(";main;first") > 30 and stacks.share(";main;second") > 30

    @pytest.mark.parametrize("replace", ["cp next program", "mv next program"])
    @pytest.mark.parametrize("identity", ["sha1", "none"])
    def test_a_replaced_program_never_gets_its_successors_names(self, build, replace, identity):
        flag = f"-Wl,--build-id={identity}"
        shutil.copy(build("split.c", flag, "-Dsixty=before"), "program")
        shutil.copy(build("split.c", flag, "-Dsixty=later_"), "next")
        stacks = profile("sh", "-c", f"./program 400; {replace}; ln program again; ./again 200")
        assert stacks.matching("^program;.*;before") and stacks.matching("^again;.*;later_")
        assert not stacks.matching("^program;.*;later_") and not stacks.matching("^again;.*;before")

    def test_a_large_program_that_is_overwritten_at_once(self, build):
        """It is too large for sear to keep a copy, and no build id tells it from the next."""
        for name, renamed in [("program", "before"), ("next", "later_")]:
            shutil.copy(build("split.c", "-Wl,--build-id=none", f"-Dten={renamed}"), name)
            os.truncate(name, 3 << 20)
        stacks = profile("sh", "-c", "./program 100; cp next program; sleep 0.2")
        assert stacks.matching("^program;") and not stacks.matching(";later_")

    def test_a_recording_keeps_its_names_when_the_program_is_gone(self, build):
        shutil.copy(build("split.c", "-g"), "program")
        sear("record", "./program", 100)
        os.remove("program")
        assert folded().share(";main;sixty") > 30

    def test_a_file_with_another_build_id_is_not_used(self, build):
        program = build(INLINING)
        name, = stacks_at(program, symbols(program)["outer"][:1], identity="12" * 20)
        assert name == UNKNOWN

    def test_the_vdso(self):
        Path("ask.c").write_text(
            "#include <time.h>\nint main(void) { struct timespec now; "
            "for (int i = 0; i < 2000000; i++) clock_gettime(CLOCK_MONOTONIC, &now); }")
        run("gcc", "ask.c", "-o", "ask")
        assert profile("./ask").share(r";main;clock_gettime;__vdso_clock_gettime") > 30


class TestDamagedFiles:
    @pytest.mark.parametrize("offset, layout, value", [
        (4, "B", 9), (5, "B", 2), (32, "<Q", 2**64 - 8), (54, "<H", 1), (56, "<H", 0xffff),
    ])
    def test_a_broken_header_gives_no_names(self, build, offset, layout, value):
        program = build(INLINING)
        content = bytearray(program.read_bytes())
        struct.pack_into(layout, content, offset, value)
        Path("broken").write_bytes(content)
        assert stacks_in("broken", "outer", layout=program) == {UNKNOWN}

    def test_a_fifo_is_not_opened(self, build):
        program = build(INLINING)
        os.mkfifo("fifo")
        record_file("fifo", symbols(program)["outer"][:1], layout=program)
        assert read_stacks(timeout=20) == [UNKNOWN]


@pytest.mark.parametrize("path", ["/bin/busybox", "/lib/x86_64-linux-gnu/libstdc++.so.6"])
def test_totals_by_function_agree_with_the_name_of_each_address(path):
    need(Path(path).exists(), path)
    record_file(path, sections(path)[".text"][:400_000:23])
    sear("export", "-i", "perf.data", "-o", "each.sear")
    assert folded("perf.data") == folded("each.sear") and len(folded("perf.data")) > 100
