"""The static files of `./dev dist`. The x86-64 ones run in a root that holds nothing else."""
import json
import os
import re
import shutil
from pathlib import Path

import pytest

import browsing
from emulator import DIST
from support import ROOT, SEAR, Stacks, folded, need, need_root, run, sear
from test_help import commands_in

pytest_plugins = ["tmux"]
pytestmark = pytest.mark.slow

# Two bytes and one column, then three bytes and two columns, then four bytes.
WIDE_NAME = "größe_計算_𝜋"
WHOLE = rf"^hot_loop;_start;.*;main;drive;{WIDE_NAME}"
STATIC_FILES = [f"{kind}-{processor}" for kind in ["sear", "sear-small"]
                for processor in ["x86_64", "aarch64", "armv7"]]


def built(name):
    need((DIST / name).exists(), f"{DIST / name}, which ./dev dist builds")
    return DIST / name


@pytest.fixture
def enter(build, tmp_path):
    """enter(NAME) gives a command that runs that file with the test's folder as its root."""
    need_root()
    shutil.copy(build("hot_loop.c", "-g", "-static", f"-Dchurn={WIDE_NAME}"), "hot_loop")

    def make_command(name="sear-x86_64"):
        shutil.copy(built(name), "sear")
        for folder in ["proc", "sys"]:
            os.mkdir(folder)
        script = tmp_path / "enter"
        script.write_text(
            "#!/bin/sh\nexec unshare -m sh -c 'mount -t proc proc proc && mount -t sysfs sys sys &&"
            f' exec {shutil.which("chroot")} . /sear "$@"\' sh "$@"\n')
        script.chmod(0o755)
        return str(script)

    return make_command


@pytest.fixture
def rooted(enter):
    command = enter()
    run(command, "record", "-e", "cpu-clock:u", "--", "/hot_loop")
    return command


@pytest.mark.parametrize("name", STATIC_FILES)
def test_a_static_file_asks_for_no_loader_and_no_library(name):
    headers = run("readelf", "--program-headers", built(name)).stdout
    assert "LOAD" in headers and not re.search("INTERP|DYNAMIC", headers)
    assert not re.search(rb"libnss_|nsswitch\.conf", built(name).read_bytes())


def test_it_has_every_command():
    assert commands_in(run(built("sear-x86_64")).stdout) == commands_in(sear().stdout)


def test_it_records_and_reports(rooted):
    stacks = Stacks.parse(run(rooted, "export", "--format", "folded").stdout)
    assert stacks.share(WHOLE) > 80 and folded().share(WHOLE) > 80
    assert WIDE_NAME in run(rooted, "report").stdout
    run(rooted, "flame", "-o", "flame.html")
    assert Path("flame.html").stat().st_size > 10000


@pytest.mark.parametrize("style", ["att", "intel"])
def test_it_disassembles_as_the_full_capstone_does(rooted, style):
    flags = ["annotate", "--no-source", "-M", style, "--percent-limit", 0, WIDE_NAME]
    static, dynamic = (re.findall(r"^[^#].*", run(program, *flags).stdout, re.M)
                       for program in [rooted, SEAR])
    assert re.search(r"\bdivq?\b", str(static)) and static == dynamic


@pytest.mark.parametrize("ending", ["tar.bz2", "tar.gz", "tar.xz", "tar.zst"])
def test_it_packs_and_unpacks_programs(rooted, ending):
    run(rooted, "archive", "-o", f"programs.{ending}", "profile.sear")
    assert "hot_loop/" in run("tar", "-tf", f"programs.{ending}").stdout
    run(rooted, "archive", "--unpack", f"programs.{ending}", env={**os.environ, "HOME": "/"})
    (unpacked,) = Path().glob(".*/**/hot_loop/*/elf")
    assert unpacked.read_bytes() == Path("hot_loop").read_bytes()


def test_it_reads_dwarf_for_probes(enter):
    listing = run(enter(), "probe", "-x", "/hot_loop", "--vars", WIDE_NAME).stdout
    assert re.search(r"unsigned.*\sstate\b", listing)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "board"])
def test_it_serves(rooted, monkeypatch, host):
    if host == "board":
        os.mkdir("etc")
        Path("etc/hosts").write_text("# 127.0.0.9 board\n127.0.0.1\tother Board # this one\r\n")
    monkeypatch.setattr(browsing, "SEAR", rooted)
    server = browsing.Server("-i", "profile.sear", "--listen", host)
    try:
        assert server.parts.hostname == "127.0.0.1"
        assert WIDE_NAME in [each["name"] for each in server.ask("functions")["functions"]]
        assert "<html" in server.request(server.parts.path)[1]
    finally:
        assert server.stop() == 0


def test_it_looks_users_up_in_the_file_alone(enter):
    command = enter()
    flags = ["stat", "-u", "nobody-else", "--duration", "10ms"]
    assert "no such user: nobody-else" in run(command, *flags, status=1).stderr
    os.mkdir("etc")
    Path("etc/passwd").write_text("daemon:x:1:1::/:\nnobody-else:x:2000000017:1::/:\n")
    assert "user nobody-else has no processes" in run(command, *flags, status=1).stderr


@pytest.mark.parametrize("name", ["xterm-256color", "screen.xterm-256color", "vt102", "alacritty"])
def test_top_draws_and_reads_utf8(enter, terminal, monkeypatch, name):
    monkeypatch.setattr("tmux.SEAR", enter())
    terminal.start("top", "-e", "cpu-clock", "-d", "0.1", "--", "/hot_loop", 600000, TERM=name)
    terminal.expect(rf"^\+ +\d+.\d\d%  hot_loop +\[.\] {WIDE_NAME}$")
    terminal.answer("/", "計算_no").expect("Nothing matches")
    terminal.press("q").expect("restored with status")


def test_an_unknown_terminal_is_still_refused(rooted, terminal, monkeypatch):
    monkeypatch.setattr("tmux.SEAR", rooted)
    terminal.start("report", TERM="teletype").expect("the terminal 'teletype' is unknown")


def test_what_it_cannot_load_is_named(build):
    static = built("sear-x86_64")
    counted = run(static, "stat", "-e", "inst_retired.any", "true", status=None)
    assert counted.returncode and "static build of sear cannot load libpfm" in counted.stderr
    recorded = run(static, "record", "-e", "cpu-clock", build("hot_loop.c", "-s"),
                   env={**os.environ, "DEBUGINFOD_URLS": f"file://{os.getcwd()}"})
    assert "static build of sear cannot load libdebuginfod" in recorded.stderr


def test_the_smallest_records_whole_stacks(enter):
    run(enter("sear-small-x86_64"), "record", "-e", "cpu-clock", "--", "/hot_loop")
    assert folded().share(WHOLE) > 80
    annotated = json.loads(sear("annotate", "--json", "--symfs", ".", WIDE_NAME).stdout)
    assert "div" in str(annotated)


def test_the_smallest_says_what_was_left_out():
    small = built("sear-small-x86_64")
    assert commands_in(run(small).stdout) == ["record"]
    for command in set(commands_in(run(SEAR).stdout)) - {"record"}:
        said = run(small, command, status=1).stderr
        assert f"'sear {command}' was left out of this build" in said
    assert "did you mean 'sear record'" in run(small, "recrod", status=2).stderr
    probing = run(small, "record", "-e", "uprobe:libc:malloc", "true", status=1)
    assert "left out of this build" in probing.stderr


def test_the_licences_cover_every_library_that_is_linked():
    text = built("licences.txt").read_text()
    link = (DIST / "work" / "x86_64" / "build.ninja").read_text().split("\nbuild sear:")[1]
    archives = set(re.findall(r"/lib(\w+)\.a\b", link.split("\n\n")[0]))
    packages = {"dw": "elfutils", "elf": "elfutils", "bz2": "bzip2", "lzma": "xz-utils",
                "z": "zlib", "tinfo": "ncurses", "ncursesw": "ncurses",
                **dict.fromkeys(["dl", "m", "pthread"], "glibc")}
    assert "capstone" in archives
    for archive in archives:
        assert re.search(rf"^=+ (lib)?{packages.get(archive, archive)} \S+ =+$", text, re.M)
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in text and (ROOT / "LICENSE").read_text() in text
