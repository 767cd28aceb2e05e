"""annotate on real recordings, and on code for other processors."""
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given, strategies

import addresses
import tomcat
from recordings import write_folded
from support import PROGRAMS, need, need_program, run, sear

pytest_plugins = ["tmux"]

SOURCE = (PROGRAMS / "hot_loop.c").read_text()
HOT_LINES = {number for number, line in enumerate(SOURCE.splitlines(), 1) if "/* hot" in line}


def annotate(*arguments):
    return json.loads(sear("annotate", "--json", *arguments).stdout)["functions"]


def share_of_lines(function, numbers):
    return sum(line["percent"] for line in function["lines"] if line["line"] in numbers)


def texts(function):
    return "\n".join(instruction["text"] for instruction in function["instructions"])


@pytest.fixture(scope="module")
def orphan(build, tmp_path_factory):
    """A recording whose program is gone."""
    folder = tmp_path_factory.mktemp("orphan")
    program = shutil.copy(build("hot_loop.c", "-g"), folder)
    sear("record", "-e", "cpu-clock:u", "-o", folder / "profile.sear", "--", program, 200)
    os.unlink(program)
    return folder / "profile.sear"


@pytest.fixture
def own_build():
    """A program whose source the test may change."""
    Path("src").mkdir()
    Path("src/hot_loop.c").write_text(SOURCE)
    run("gcc", "-O2", "-g", f"-I{PROGRAMS}", "src/hot_loop.c", "-o", "hot")
    return "./hot"


def test_the_hot_loop_gets_its_samples_after_the_binary_is_gone(orphan):
    churn = annotate("-i", orphan)[0]
    assert churn["symbol"] == "churn" and churn["has_code"] and churn["notes"] == []
    assert churn["percent"] * share_of_lines(churn, HOT_LINES) / 100 >= 95
    assert all(line["text"] == SOURCE.splitlines()[line["line"] - 1] for line in churn["lines"])
    assert sum(each["samples"] for each in churn["instructions"]) == churn["samples"]


def test_instructions_agree_with_objdump(orphan, build):
    listing = run("objdump", "--disassemble=churn", "--no-show-raw-insn", build("hot_loop.c", "-g"))
    expected = re.findall(r"^ +(\w+):\t(\w+)", listing.stdout, re.M)
    churn, = annotate("-i", orphan, "churn")
    assert [int(churn["address"], 16) + each["offset"] for each in churn["instructions"]] == [
        int(address, 16) for address, _ in expected]
    assert [each["target"] for each in churn["instructions"] if each.get("flow") == "call"] == [
        "prepare"]
    assert any(each.get("target_offset", 1e9) < each["offset"] for each in churn["instructions"])


def test_inlined_code_is_attributed_and_found_by_its_name(orphan):
    text = sear("annotate", "-i", orphan, "-l", "churn").stdout
    call = addresses.place_of("hot_loop.c", "state = scramble")
    body = addresses.place_of("hot_loop.c", "hot and inlined")
    assert re.search(rf"\| {body} in scramble  return .*\[inlined at {call}\]", text)
    assert re.search(r"Hottest lines\n +\d+.\d\d \| hot_loop.c:\d+ ", text)
    loop = re.search(r"\^ jne +(\w+)", text)[1]
    assert f" {loop}: " in text


def test_styles(orphan):
    def text(*flags):
        return sear("annotate", "-i", orphan, "-s", "churn", *flags).stdout

    assert "%r" in text() and "%r" not in text("-M", "intel") and "div" in text("-M", "intel")
    assert "hot_loop.c" not in text("--no-source") and str(PROGRAMS) in text("-P")
    counts = re.findall(r"^ +(\d+) \|", text("-n", "--no-source"), re.M)
    assert f" {sum(map(int, counts))} samples" in text()
    assert "\x1b[31m" in text("--stdio-color", "always")


def test_missing_and_changed_source_is_said(own_build):
    sear("record", "--", own_build, 60)
    Path("src").rename("moved")
    churn, = annotate("churn")
    assert "source not found" in churn["notes"][0] and "div" in texts(churn)
    assert annotate("churn", "--source-path", "nowhere,moved")[0]["notes"] == []
    Path("moved").rename("src")
    Path("src/hot_loop.c").write_text("\n" + SOURCE)
    churn, = annotate("churn")
    assert "source changed since the recording" in churn["notes"][0] and "div" in texts(churn)
    assert not any("text" in line for line in churn["lines"])


def test_source_with_crlf_and_a_bom_that_is_newer_than_the_program(own_build):
    Path("src/hot_loop.c").write_bytes(b"\xef\xbb\xbf" + SOURCE.replace("\n", "\r\n").encode())
    os.utime(own_build, (1, 1e9))
    sear("record", "--", own_build, 60)
    churn, = annotate("churn")
    assert "source newer than the program" in churn["notes"][0]
    assert all(line["text"] == SOURCE.splitlines()[line["line"] - 1] for line in churn["lines"])


def test_without_kept_code_it_reads_the_binary_but_never_another_build(own_build):
    sear("record", "--no-code", "--", own_build, 60)
    assert "div" in texts(annotate("churn")[0])
    run("gcc", "-O1", "-g", f"-I{PROGRAMS}", "src/hot_loop.c", "-o", "hot")
    churn, = annotate("churn")
    assert not churn["has_code"] and "has been rebuilt" in churn["notes"][0]
    assert share_of_lines(churn, HOT_LINES) >= 95
    assert annotate("churn", "--skip-missing") == []


def test_perfs_file_through_its_build_id_cache(own_build, monkeypatch):
    need_program("perf")
    monkeypatch.setenv("HOME", os.getcwd())
    run("perf", "record", "-e", "cpu-clock:u", "-o", "perf.data", "--", own_build, 60)
    os.unlink(own_build)
    churn, = annotate("churn")
    assert "div" in texts(churn) and share_of_lines(churn, HOT_LINES) >= 95


def test_code_adds_little_to_a_short_recording(build):
    for flags in [["-o", "with.sear"], ["-o", "without.sear", "--no-code"]]:
        sear("record", "-e", "cpu-clock:u", *flags, "--", build("hot_loop.c", "-g"), 30)
    assert os.path.getsize("with.sear") < os.path.getsize("without.sear") + 1500


@pytest.mark.parametrize("flags, call, constants", [
    (["--target=aarch64-linux-gnu"], "bl", False),
    (["--target=armv6-linux-gnueabi", "-marm"], "bl", True),
    (["--target=armv6-linux-gnueabi", "-mthumb"], "bl", True),
    (["--target=armv7-linux-gnueabihf", "-mthumb"], "bl", False),
    (["--target=i386-linux-gnu"], "calll", False),
])
def test_other_processors(build, flags, call, constants):
    program = build("arm_loop.c", *flags, "-g", "-ffreestanding", "-nostdlib", "-static",
                    "-fno-pic", "-fuse-ld=lld", "-Wl,-e,callee,--build-id", compiler="clang")
    listing = run("llvm-objdump", "--disassemble-symbols=looping", "--no-show-raw-insn", program)
    expected = [(int(address, 16), mnemonic) for address, mnemonic in
                re.findall(r"^ +(\w+):\s+(\S+)", listing.stdout, re.M)]
    site, = [address for address, mnemonic in expected if mnemonic == call]
    addresses.record_file(program, [site])
    looping, = annotate()
    start = int(looping["address"], 16)
    decoded = [start + each["offset"] for each in looping["instructions"]]
    assert decoded[:len(expected)] == [address for address, _ in expected]
    hot, = [each for each in looping["instructions"] if each["samples"]]
    assert start + hot["offset"] == site
    assert hot["text"].split() == [call, "callee"] and hot["flow"] == "call"
    assert f"arm_loop.c:{hot['line']}" == addresses.place_of("arm_loop.c", "the call")
    assert any(each.get("target_offset", 1e9) < each["offset"] for each in looping["instructions"])
    assert any(each.get("flow") == "return" for each in looping["instructions"])
    assert (".byte   0x78, 0x56, 0x34, 0x12" in texts(looping)) == constants


@pytest.mark.parametrize("flags, target", [([], "strtol@plt"), (["-fno-plt"], "strtol")])
def test_calls_into_libraries_are_named(build, flags, target):
    need(os.uname().machine == "x86_64", "x86-64")
    program = build("hot_loop.c", *flags)
    addresses.record_file(program, addresses.symbols(program)["main"][:1])
    assert target in [each.get("target") for each in annotate()[0]["instructions"]]


def test_code_from_a_jitdump(build):
    need(os.uname().machine == "x86_64", "x86-64")
    sear("record", "--", build("jit.c"), "dump", "reuse")
    first, = annotate("first_version")
    assert re.search(r"decq +%rdi\njne +4\n", texts(first))
    assert share_of_lines(first, {11}) >= 95


def test_a_compiled_java_method_after_its_jvm_is_gone():
    need((tomcat.JDK / "bin/javac").exists(), "JDK 17")
    sources = PROGRAMS / "java"
    run(tomcat.JDK / "bin/javac", "-J-XX:TieredStopAtLevel=1", "-d", ".", sources / "Steady.java",
        sources / "Work.java")
    sear("record", "--", tomcat.JDK / "bin/java", "-Xbatch", "-XX:+UnlockDiagnosticVMOptions",
         "-XX:+DebugNonSafepoints", "Steady")
    body = annotate("Steady.spin", "--source-path", sources)[0]
    assert body["dso"] == "[java]" and body["has_code"] and "lock add" in texts(body)
    assert sum(line["percent"] for line in body["lines"]
               if "sink += i" in line.get("text", "")) >= 95


def test_names_that_are_not_there(orphan):
    assert "did you mean churn?" in sear("annotate", "-i", orphan, "chrun", status=1).stderr
    assert "no sample was taken" in sear("annotate", "-i", orphan, "_start\x1b", status=1).stderr
    assert "in text does not say" in sear("annotate", "-i", write_folded({"a;b": 1})).stdout


@given(strategies.data())
def test_a_damaged_chunk_of_code_is_no_worse_than_none(orphan, data):
    original = orphan.read_bytes()
    start = 12
    while original[start] != 5:
        start += 16 + int.from_bytes(original[start + 4:start + 8], "little")
    size = int.from_bytes(original[start + 4:start + 8], "little")
    place = start + data.draw(strategies.integers(0, 15 + size))
    damaged = bytearray(original)
    damaged[place] ^= 1
    Path("bad.sear").write_bytes(damaged)
    result = sear("annotate", "-i", "bad.sear", "churn")
    assert "showing what comes before" in result.stderr and "no instructions" in result.stdout


def test_in_the_browser(terminal, orphan):
    churn, = annotate("-i", orphan, "churn")
    by_heat = sorted(churn["instructions"], key=lambda each: -each["weight"])
    terminal.start("report", "-i", orphan, "--no-children").expect("churn")
    terminal.press("a").expect("churn in hot_loop", "in scramble")
    for instruction in by_heat[:2]:
        terminal.expect_cursor(rf"{instruction['percent']:.2f} +{instruction['offset']:x}\b")
        terminal.press("Tab")
    terminal.press("s", "End").answer("/", "jne").expect(r"┌→ +\w+:", r"└─ +\w+ +↑ jne")
    terminal.press("Enter").expect_cursor(r"\w+: ")
    terminal.answer("/", "prepare").press("Enter").expect("no sample was taken in prepare")
    terminal.press("s").expect("in scramble", without="jne")
    terminal.press("q").expect("Shared Object")


def test_annotate_opens_the_browser_on_a_terminal(terminal, orphan):
    terminal.start("annotate", "-i", orphan).expect("churn in hot_loop", "next hottest")
    terminal.press("q").expect_end()
