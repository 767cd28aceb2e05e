"""Inlined frames and lines from DWARF, and the places where debug files are found."""
import http.server
import os
import random
import re
import threading
from pathlib import Path

import pytest

from addresses import (LOAD_ADDRESS, UNKNOWN, Frame, build_id, file_offsets, frames_at, mapping,
                       place_of, put, read_frames, read_stacks, record_file, sections, stacks_in,
                       stripped, symbols, write_recording)
from support import PROGRAMS, SEAR, folded, need, need_program, run, sear

C = "names/inlining.c"
CPP = "names/inlining.cpp"
LIBC = Path("/lib/x86_64-linux-gnu/libc.so.6")


def inner_frames(comment):
    return [Frame("inner", place_of(C, comment)), Frame("middle", place_of(C, "calls inner")),
            Frame("outer", place_of(C, "calls middle"))]


def outer_frames(path, *flags, layout=None, **options):
    return frames_at(path, symbols(layout or path)["outer"], *flags, layout=layout, **options)


def has_inlines(path, *flags, **options):
    return inner_frames("in inner") in outer_frames(path, *flags, **options)


def compile_here(*flags, compiler="gcc", source=C, name="program"):
    run(compiler, "-O2", "-g", *flags, f"-I{PROGRAMS}", "-c", PROGRAMS / source, "-o", f"{name}.o")
    run(compiler, *flags, f"{name}.o", "-o", name)
    return Path(name)


def need_libc_debug_file():
    identity = build_id(LIBC)
    need(Path(f"/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug").exists(),
         "libc6-dbg")


class TestDwarf:
    @pytest.mark.parametrize("line", [
        "gcc -gdwarf-2", "gcc -gdwarf-4", "gcc -gdwarf-5", "gcc -gdwarf64", "gcc -gz",
        "gcc -gz=zlib-gnu", "gcc -Wl,--compress-debug-sections=zstd",
        "gcc -gsplit-dwarf", "gcc -gsplit-dwarf -gdwarf-4",
        "clang -gdwarf-4", "clang -gdwarf-5 -ffunction-sections -fuse-ld=lld",
        "clang -gsplit-dwarf -gdwarf-5",
    ])
    def test_inlined_frames_and_their_lines(self, line):
        compiler, *flags = line.split()
        found = outer_frames(compile_here(*flags, compiler=compiler))
        assert inner_frames("in inner") in found
        assert inner_frames("calls wrapper") in found
        assert {frame.name for frames in found for frame in frames} == {"outer", "middle", "inner"}

    def test_link_time_optimisation(self):
        assert has_inlines(compile_here("-flto"))

    def test_no_inline_gives_the_line_of_the_call(self, build):
        found = outer_frames(build(C, "-g"), "--no-inline")
        assert all(len(frames) == 1 for frames in found)
        places = {frames[0].place for frames in found}
        assert place_of(C, "calls middle") in places and place_of(C, "in inner") not in places

    def test_whole_paths(self, build):
        outer_frames(build(C, "-g"))
        assert read_frames("--full-source-path")[0][0].place.startswith(f"{PROGRAMS / C}:")

    @pytest.mark.parametrize("compiler", ["g++", "clang++"])
    def test_cpp_names_are_qualified(self, build, compiler):
        program = build(CPP, "-g", compiler=compiler)
        stacks = stacks_in(program, "_ZN4shop8checkoutEid")
        assert stacks >= {"shop::checkout;shop::Basket<long>::add", "shop::checkout;shop::weigh",
                          "shop::checkout;shop::(anonymous namespace)::Till::ring"}
        assert any(re.fullmatch(r"shop::checkout;shop::checkout.*::operator\(\)", stack)
                   for stack in stacks)
        nested, = [name for name in symbols(program) if "nested" in name]
        assert "main::Local::nested;shop::weigh" in stacks_in(program, nested)

    @pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
    def test_discarded_code_does_not_shadow_what_stayed(self, linker):
        Path("unused.c").write_text(
            "static inline void ghost(void) { __asm__ volatile(\".skip 65536\"); }\n"
            "void unused(void) { ghost(); }\n")
        run("gcc", "-O2", "-g", "-ffunction-sections", "-Wl,--gc-sections", f"-fuse-ld={linker}",
            f"-I{PROGRAMS}", "unused.c", PROGRAMS / C, "-o", "program")
        assert has_inlines("program")
        everywhere = frames_at("program", sections("program")[".text"])
        assert "unused.c" not in str(everywhere) and "ghost" not in str(everywhere)

    def test_dwarf_names_a_function_that_has_no_symbol(self, build):
        program = build(C, "-g")
        run("objcopy", "--strip-symbol=hidden", program, "fewer")
        assert stacks_in("fewer", "hidden", layout=program) == {"hidden"}

    @pytest.mark.parametrize("version", [4, 5])
    def test_a_dwp_package(self, version):
        flags = ["-gsplit-dwarf", f"-gdwarf-{version}"]
        Path("first.c").write_text("int first(int value) { return value * 3; }\n")
        run("clang", "-g", *flags, "-c", "first.c")
        compile_here(*flags, compiler="clang")
        run("clang", "first.o", "program.o", "-o", "program")
        run("llvm-dwp", "first.dwo", "program.dwo", "-o", "program.dwp")
        os.remove("program.dwo")
        assert has_inlines("program")

    def test_another_builds_dwo_is_not_used(self):
        compile_here("-gsplit-dwarf")
        compile_here("-gsplit-dwarf", "-Dinner=other", name="other")
        os.replace("other.dwo", "program.dwo")
        assert stacks_in("program", "outer") == {"outer"}

    def test_a_file_shared_by_dwz(self):
        need_program("dwz")
        for name in ["program", "other"]:
            compile_here(f"-Dsink={name}_sink", compiler="g++", source=CPP, name=name)
        before = stacks_in("program", "_ZN4shop8checkoutEid")
        run("dwz", "-m", "common.debug", "program", "other")
        assert stacks_in("program", "_ZN4shop8checkoutEid") == before
        os.remove("common.debug")
        assert stacks_in("program", "_ZN4shop8checkoutEid") < before

    def test_libc_agrees_with_llvm(self):
        need_libc_debug_file()
        exported = {name.split("@@")[0]: span for name, span in symbols(LIBC, "-D").items()}
        addresses = [address for name in ["__libc_start_main", "malloc", "getaddrinfo", "qsort_r"]
                     for address in exported[name][::7]]
        text = run("llvm-symbolizer", "--basenames", "--output-style=GNU", "--addresses",
                   "-e", LIBC, *map(hex, addresses)).stdout
        expected = [re.findall(r"^\S+:\d+", block, re.M) for block in text.split("\n0x")]
        found = [[frame.place for frame in frames] for frames in frames_at(LIBC, addresses)]
        assert found == expected and max(map(len, found)) > 2

    def test_libcs_sections_are_kept_and_checked(self, monkeypatch, tmp_path):
        need_libc_debug_file()
        os.mkdir("cache", 0o700)
        monkeypatch.setenv("SEAR_CACHE_DIR", str(tmp_path / "cache"))
        malloc, = [span for name, span in symbols(LIBC, "-D").items() if name[:7] == "malloc@"]
        expected = frames_at(LIBC, malloc)
        kept = Path("cache/libc-info")
        content = kept.read_bytes()
        kept.write_bytes(content[:32].ljust(len(content), b"\0"))
        assert read_frames() != expected
        kept.write_bytes(bytes(len(content)))
        assert read_frames() == expected and kept.read_bytes() == content
        assert read_frames() == expected

    @pytest.mark.parametrize("flags", [["-g"], ["-g", "-gdwarf-4"], ["-g", "-gz"]], ids=" ".join)
    def test_damage_anywhere_loses_no_sample(self, build, flags):
        program = build(CPP, *flags)
        content = program.read_bytes()
        offsets = file_offsets(program, sections(program)[".text"][::5])
        chance = random.Random(1)
        filled = [offset for offset, byte in enumerate(content) if byte]
        mappings, addresses = [], []
        for copy in range(150):
            damaged = bytearray(content)
            for offset in chance.sample(filled, chance.choice([1, 5, 40])):
                damaged[offset] = chance.choice([0, 0x7f, 0x80, 0xff, chance.randrange(256)])
            Path(f"copy{copy}").write_bytes(damaged if copy % 10 else damaged[:len(content) // 2])
            start = LOAD_ADDRESS + (copy << 24)
            mappings.append(mapping(Path(f"copy{copy}").absolute(), start, 1 << 24))
            addresses += [start + offset for offset in offsets]
        write_recording(mappings, addresses)
        stacks = folded("perf.data")
        assert stacks.total() == len(addresses) and stacks.matching("shop::weigh")


@pytest.fixture
def split(build):
    """The whole program, with `stripped` and `symbols.debug` made from it."""
    program = build(C, "-g")
    run("objcopy", "--only-keep-debug", program, "symbols.debug")
    stripped(program)
    return program


class TestDebugFiles:
    @pytest.mark.parametrize("identity", ["sha1", "none"])
    @pytest.mark.parametrize("place", ["linked.debug", ".debug/linked.debug"])
    def test_a_debuglink_is_checked(self, build, identity, place):
        program = build(C, "-g", f"-Wl,--build-id={identity}")
        put(program, place)
        run("objcopy", f"--add-gnu-debuglink={place}", stripped(program))
        assert has_inlines("stripped", layout=program)
        put(build(C, "-g", f"-Wl,--build-id={identity}", "-Douter=wrong"), place)
        assert stacks_in("stripped", "outer", layout=program) == {UNKNOWN}

    def test_symfs_holds_the_program_and_its_debug_file(self, split):
        identity = build_id(split)
        options = {"layout": split, "recorded_as": "/opt/app/server"}
        put("stripped", "root/opt/app/server")
        assert not has_inlines("stripped", "--symfs", "root", **options)
        put("symbols.debug", f"root/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug")
        assert has_inlines("stripped", "--symfs", "root", **options)
        assert not has_inlines("stripped", **options)

    def test_symfs_hides_this_machines_files(self, split):
        os.mkdir("root")
        assert has_inlines(split) and not has_inlines(split, "--symfs", "root")

    def test_a_mistyped_symfs_is_pointed_out(self, split):
        outer_frames(split)
        assert "nowhere" in sear("report", "--symfs", "nowhere").stderr

    def test_a_targets_debug_files_are_found_inside_its_root(self, build):
        need(os.geteuid() == 0, "root")
        program = build("split.c", "-g", "-static")
        identity = build_id(program)
        put(stripped(program), "root/program")
        put(program, "root/symbols/program.debug")
        link = Path(f"root/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug")
        link.parent.mkdir(parents=True)
        link.symlink_to("/symbols/program.debug")
        sear("record", "chroot", "root", "/program", 300)
        assert folded().share(";main;sixty") > 30


class Server(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.is_silent:
            self.server.released.wait(60)
            return
        content = self.server.files.get(self.path)
        self.send_response(200 if content else 404)
        self.send_header("Content-Length", len(content or b""))
        self.end_headers()
        self.wfile.write(content or b"")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Server) as served:
        served.files, served.asked, served.is_silent = {}, [], False
        served.released = threading.Event()
        threading.Thread(target=served.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{served.server_port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "downloads"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        served.released.set()
        served.shutdown()


class TestDebuginfod:
    def offer(self, server, program, kind, path):
        server.files[f"/buildid/{build_id(program)}/{kind}"] = Path(path).read_bytes()

    def test_a_debug_file_is_fetched_once(self, server, split):
        self.offer(server, split, "debuginfo", "symbols.debug")
        assert has_inlines("stripped", layout=split) and has_inlines("stripped", layout=split)
        assert len(server.asked) == 1

    def test_a_lost_program_is_fetched_too(self, server, split):
        self.offer(server, split, "debuginfo", "symbols.debug")
        self.offer(server, split, "executable", "stripped")
        assert has_inlines("gone", layout=split)

    def test_while_recording(self, server, build):
        program = build("split.c", "-g")
        self.offer(server, program, "debuginfo", program)
        sear("record", stripped(program).absolute(), 100)
        assert folded().share(";main;sixty") > 30

    def test_a_file_of_another_build_is_not_used(self, server, split, build):
        self.offer(server, split, "debuginfo", build(C, "-g", "-Douter=wrong"))
        assert stacks_in("stripped", "outer", layout=split) == {UNKNOWN} and server.asked

    def test_a_silent_server_is_given_up(self, server, split, monkeypatch):
        server.is_silent = True
        monkeypatch.setenv("DEBUGINFOD_TIMEOUT", "1")
        write_recording([mapping(f"/gone/{n}", n << 32, 4096, 0, f"0{n}" * 20) for n in [1, 2, 3]],
                        [n << 32 for n in [1, 2, 3]])
        result = sear("report", "-i", "perf.data", timeout=50)
        assert result.stderr.count("debuginfod: timed out") == 1
        assert len({path.split("/")[2] for path in server.asked}) == 1

    def test_progress_shows_on_a_terminal(self, server, split):
        self.offer(server, split, "debuginfo", "symbols.debug")
        record_file("stripped", symbols(split)["outer"], layout=split)
        main, terminal = os.openpty()
        run("sh", "-c", f'"$0" export --format folded 2>/dev/fd/{terminal}', SEAR,
            pass_fds=[terminal], env={**os.environ, "TERM": "xterm"})
        os.write(terminal, b"the end")
        shown = b""
        while b"the end" not in shown:
            shown += os.read(main, 65536)
        assert b"downloading symbols for stripped" in shown
        os.close(main)
        os.close(terminal)
        assert "outer;middle;inner" in read_stacks()
