"""Generated code that a perf map or a jitdump names."""
import os
import re
import struct
import subprocess
from pathlib import Path

import pytest

from containers import wait_until
from support import SEAR, folded, need_program, need_root, run, sear

pytestmark = pytest.mark.skipif(os.uname().machine != "x86_64", reason="generates x86-64 code")

ROOTED = r"^jit;_start;.*;main;"


@pytest.fixture
def jit(build):
    """The program. The maps of the pids in `jit.pids` are removed afterwards."""
    class Jit:
        path = build("jit.c")
        pids = []

        def record(self, *words, profiler=None):
            command = ["record", *words[:-2], self.path, *words[-2:]]
            result = run(profiler, *command) if profiler else sear(*command)
            self.pids.append(int(result.stdout))
            return result

    yield Jit()
    for pid in Jit.pids:
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


@pytest.fixture
def running(jit, start):
    """running(format) starts the program for good, and gives its pid and its map's path."""
    def start_one(kind, scene="forever"):
        process = start(jit.path, kind, scene, "hot_code", stdout=subprocess.PIPE)
        pid = int(process.stdout.readline())
        jit.pids.append(pid)
        wait_until(lambda: "10000000-" in Path(f"/proc/{pid}/maps").read_text(), "its code")
        return pid, Path(f"/tmp/perf-{pid}.map")

    return start_one


def watch(*target):
    verdict = sear("record", *target, "--duration", "0.4").stderr
    return folded(), verdict


def names_in_order(path="profile.sear"):
    return re.findall(r"(\w+_version)$", sear("script", "-i", path, "-F", "ip,sym").stdout, re.M)


@pytest.mark.pipeline
@pytest.mark.parametrize("kind", ["map", "dump"])
def test_a_reused_address_has_the_name_of_its_time(jit, kind):
    jit.record(kind, "reuse")
    stacks = folded()
    for name in ["first_version", "second_version"]:
        assert 30 < stacks.share(f"{ROOTED}spin;{name}(;|$)") < 70
    assert names_in_order() == sorted(names_in_order())
    assert kind != "map" or Path(f"/tmp/perf-{jit.pids[0]}.map").exists()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["map", "dump"])
def test_names_stay_right_while_replaced_code_is_dropped(jit, kind):
    jit.pids.append(int(sear("record", jit.path, kind, "churn", 50000).stdout))
    text = sear("script", "-F", "ip,sym").stdout
    found = [(int(address, 16), int(number))
             for address, number in re.findall(r"(\w+) code_(\d+)$", text, re.M)]
    assert len(found) > 100 and found == sorted(found, key=lambda pair: pair[1])
    assert all((address - 0x10000000) // 16 == number % 4096 for address, number in found)
    assert folded().matching(f"{ROOTED}spin;survivor") > 50


def test_a_jitdump_gives_lines(jit):
    jit.record("dump", "reuse")
    report = sear("report", "--stdio", "--no-children", "-gnone", "--sort", "sym,srcline").stdout
    assert re.search(r"first_version +made-up.src:11\b", report)
    assert re.search(r"second_version +made-up.src:21\b", report)


def test_prologues_and_epilogues_lose_no_caller(running):
    stacks, _ = watch("-p", running("map", "calls")[0])
    assert stacks.share(f"{ROOTED}drive;outer;inner$") > 5
    assert stacks.share(f"{ROOTED}drive;outer;inner;native_leaf") > 0
    assert stacks.matching(f"{ROOTED}drive;outer;inner") == stacks.matching(";inner")


def test_a_child_has_its_parents_code(jit):
    jit.record("map", "fork")
    assert folded().share(f"{ROOTED}spin;inherited") > 85


def test_frame_pointer_chains_are_named_too(jit):
    jit.record("--call-graph", "fp", "map", "reuse")
    assert 30 < folded().share(";first_version") < 70


def test_a_late_map_is_reported_and_the_advice_works(jit):
    assert "--keep-stacks -o - >FILE" in jit.record("map", "late").stderr
    piped = sear("record", "--keep-stacks", "-o", "-", jit.path, "map", "late", text=False)
    jit.pids.append(int(piped.stderr.split()[0]))
    Path("piped").write_bytes(piped.stdout)
    assert folded("piped").share(f"{ROOTED}spin;belated") > 85


def test_a_map_that_is_rewritten_or_replaced(running, start):
    pid, path = running("none")
    recorder = start(SEAR, "record", "-q", "-p", pid)

    def has(name):
        return Path("profile.sear").exists() and name in sear("script", status=None).stdout

    for name in ["appeared", "rewritten_and_longer", "replaced"]:
        if name == "replaced":
            path.unlink()
        path.write_text(f"10000000 b {name}\n")
        wait_until(lambda: has(name), name)
    recorder.terminate()
    recorder.wait()
    assert folded().matching(f"{ROOTED}spin;appeared$")


def test_a_map_as_people_save_it(running):
    pid, path = running("none")
    path.write_bytes(b"\xef\xbb\xbf0x10000000  0xB\thot <code> \x1b[2J;x\r\n\r\n")
    stacks, verdict = watch("-p", pid)
    assert stacks.share(r"spin;hot <code> \S*\[2J:x(;|$)") > 85
    assert "\x1b" not in "".join(stacks) and "perf-" not in verdict


def test_a_map_of_an_earlier_process_or_another_user_is_refused(running):
    need_root()
    pid, path = running("none")
    path.write_text("10000000 b planted\n")
    os.chown(path, 65534, 65534)
    stacks, verdict = watch("-p", pid)
    assert not stacks.matching("planted") and "belongs to another user" in verdict
    os.chown(path, 0, 0)
    os.utime(path, (1e9, 1e9))
    stacks, verdict = watch("-p", pid)
    assert not stacks.matching("planted") and "older than the process" in verdict
    assert stacks.share(f"{ROOTED}spin;") > 85


def test_perf_data_is_named_by_a_map_and_never_wrongly(jit, tmp_path):
    need_program("perf")
    jit.record("-e", "cpu-clock", "-F", "999", "-o", "perf.data", "--call-graph", "dwarf",
               "--user-callchains",
               "map", "reuse", profiler="perf")
    assert folded("perf.data").share(rf"{ROOTED}spin;second_version \[or earlier code\]") > 85
    (tmp_path / "symfs/tmp").mkdir(parents=True)
    (tmp_path / f"symfs/tmp/perf-{jit.pids[0]}.map").write_text("10000000 b copied out")
    assert folded("perf.data", "--symfs", "symfs").share(";copied out") > 85


@pytest.mark.parametrize("clock", [["-k", "mono"], []])
def test_perf_data_is_named_by_a_jitdump_on_either_clock(jit, clock):
    need_program("perf")
    jit.record("-e", "cpu-clock", "-F", "999", "-o", "perf.data", *clock, "dump", "reuse",
               profiler="perf")
    names = names_in_order("perf.data")
    assert names == sorted(names) and 0.3 < names.count("first_version") / len(names) < 0.7


def test_moved_swapped_cut_and_damaged_jitdumps(jit):
    need_program("perf")
    jit.record("-e", "cpu-clock", "-F", "999", "-k", "mono", "-o", "perf.data", "dump", "reuse",
               profiler="perf")
    path = Path(f"jit-{jit.pids[-1]}.dump")
    whole = path.read_bytes()
    for size in range(0, len(whole), 23):
        path.write_bytes(whole[:size])
        assert not folded("perf.data").matching("second_version")
    path.write_bytes(whole[:44] + bytes(4) + whole[48:])
    assert "damaged at byte 40" in sear("report", "-i", "perf.data", "--stdio").stderr
    path.write_bytes(
        struct.pack(">6I2Q", 0x4a695444, 1, 40, 62, 0, 1, 1, 0)
        + struct.pack(">2IQ2I4Q8s", 0, 64, 1, 1, 1, 0x5000, 0x5000, 11, 7, b"moved")
        + struct.pack(">2IQ2I5Q", 1, 64, 2, 1, 1, 0, 0x5000, 0x10000000, 11, 7))
    assert folded("perf.data").share(";moved") > 85


@pytest.fixture(scope="module")
def jit_root(podman_engine, build):
    return podman_engine.root({"/jit": build("jit.c")})


def test_each_container_has_its_own_map(podman, jit_root):
    for name in ["red", "blue"]:
        box = podman.run(jit_root, "/jit", "map", "forever", f"{name}_code", name=name,
                         flags=["--user", "1234", "--read-only"])
        wait_until(box.path("/tmp/perf-1.map").exists, "its map")
    sear("record", "-G", podman.cgroup_parent, "--duration", "0.6")
    for name in ["red", "blue"]:
        assert folded("profile.sear", "--container", name).share(f"spin;{name}_code") > 85


def test_a_containers_map_is_not_trusted(podman, jit_root, tmp_path):
    box = podman.run(jit_root, "/jit", "none", "forever", "unannounced")
    path = box.path("/tmp/perf-1.map")
    secret = tmp_path / "secret"
    secret.write_text("10000000 b of_the_host\n")

    def sparse(size):
        path.touch()
        os.truncate(path, size)

    for make, reason in [
            (lambda: os.mkfifo(path), "not a regular file"),
            (lambda: path.symlink_to(secret), "generated code"),
            (lambda: path.symlink_to(f"../../../../../../../..{secret}"), "generated code"),
            (lambda: path.symlink_to("/dev/zero"), "not a regular file"),
            (lambda: sparse(1 << 40), "larger than 256 MB"),
            (lambda: sparse(200 << 20), "line of more than 1 MB"),
            (lambda: path.write_bytes(b"\0\xff\n10000000\nffffffffffffffff ffffffff wraps\n"
                                      b"10000000 10000000000000000b long\n"), "3 lines other")]:
        make()
        stacks, verdict = watch("--container", box.name)
        assert reason in verdict
        assert stacks.share(rf"{ROOTED}spin;\[") > 85
        path.unlink()
