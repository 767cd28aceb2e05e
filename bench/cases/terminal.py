"""top's start, cost and memory, the browser's keys, and the code that a recording carries."""
import contextlib
import json
import os
import re
import signal
import struct
import subprocess
from pathlib import Path
from typing import Iterator

from bench import inputs
from bench.console import Console
from bench.harness import ROOT, SEAR, Row, Word, case, duration, run

PROGRAMS = ROOT / "tests" / "programs"
CODE_CHUNK = 5
WATCH_SECONDS = 8
DOWN, UP, PAGE_DOWN = b"\x1bOB", b"\x1bOA", b"\x1b[6~"


def build(name: str) -> str:
    run("gcc", "-O2", "-g", f"-I{PROGRAMS}", PROGRAMS / f"{name}.c", "-o", name)
    return f"./{name}"


@contextlib.contextmanager
def running(*argv: Word) -> Iterator[int]:
    with subprocess.Popen([str(word) for word in argv], start_new_session=True) as process:
        try:
            yield process.pid
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def compiler() -> Iterator[int]:
    """The compiler proper, at its start."""
    with running(*inputs.compile_command()) as driver:
        children = Path(f"/proc/{driver}/task/{driver}/children")
        while not any("cc1plus" in Path(f"/proc/{child}/comm").read_text()
                      for child in children.read_text().split()):
            pass
        yield int(children.read_text().split()[0])


def watch_top(program: Path, pid: int, row: bytes, *flags: Word) -> tuple[float, float]:
    """Seconds to the first filled screen, and CPU seconds since its start."""
    with Console(program, "top", "-e", "cpu-clock", "-F", 999, *flags, "-p", pid) as console:
        first = console.wait_for(row)
        console.discard(WATCH_SECONDS - first)
        return first, console.cpu_seconds()


@case("top")
def top() -> Iterator[Row]:
    perf = inputs.program("perf")
    with running(build("hot_loop"), 600000) as pid:
        own, peer = (watch_top(program, pid, b"churn", "-g") for program in [SEAR, perf])
    yield Row("top's first filled screen", duration(own[0]), f"perf: {duration(peer[0])}", own[0],
              " s", at_most=1)
    costs = {"one hot loop": (own[1], peer[1])}
    with compiler() as pid:
        own = watch_top(SEAR, pid, b"[.]", "-g")
    with compiler() as pid:
        costs["the compile"] = own[1], watch_top(perf, pid, b"[.]", "-g")[1]
    for target, (sear_cpu, perf_cpu) in costs.items():
        yield Row(f"CPU of top -g over perf's in {WATCH_SECONDS} s at 999 Hz: {target}",
                  duration(sear_cpu), f"perf top -g: {duration(perf_cpu)}", sear_cpu / perf_cpu,
                  at_most=0.333)


@case("top-memory")
def memory() -> Iterator[Row]:
    heaps = []
    argv = [str(SEAR), "top", "--json", "-d", "0.1", "--iterations", "451", build("restless")]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as process:
        assert process.stdout
        for _ in range(450):
            json.loads(process.stdout.readline())
            status = Path(f"/proc/{process.pid}/status").read_text()
            heaps.append(int(re.findall(r"RssAnon:\s+(\d+)", status)[0]) / 1000)
        process.communicate()
    early, late = max(heaps[150:300]), max(heaps[300:])
    yield Row("top's heap among short processes with new stacks: last third over second",
              f"{late:.0f} MB over {early:.0f} MB", "", late / early, at_most=1.2)


def million_samples() -> Path:
    """The compile at 4000 Hz, with each chunk of samples repeated until there are a million."""
    recording = inputs.sear_recording()
    report = json.loads(run(SEAR, "report", "--json", "--sort", "comm", "-i", recording).stdout)
    repeats = -(-1000000 // report["events"][0]["samples"])
    path = Path("million.sear")
    path.write_bytes(recording.read_bytes()[:12] + b"".join(
        chunk * (repeats if kind == 2 else 1) for kind, chunk in chunks(recording)))
    return path


def chunks(path: Path) -> Iterator[tuple[int, bytes]]:
    data, start = path.read_bytes(), 12
    while start < len(data):
        kind, size = struct.unpack_from("<II", data, start)
        yield kind, data[start:start + 16 + size]
        start += 16 + size


@case("browser-keys")
def keys() -> Iterator[Row]:
    groups = {
        "move, open, search, self or total": [
            DOWN, b"\r", DOWN, PAGE_DOWN, b"C", b"T", b"\r", b"r", b"/", b"a", b"\x7f", b"\r"],
        "annotate": [b"a", b"\t", b"s", b"q"],
        "flame graph": [b"g", UP, b"\r", DOWN, b"q"],
        "zoom into a library, hide the kernel": [b"l", b"\r", b"l", b"K", b"K"],
        "zoom into a thread, other sort keys": [b"t", b"\r", b"t", b"o", DOWN, b"\r"],
    }
    with Console(SEAR, "report", "-i", million_samples()) as console:
        console.wait_for(b"quit")
        console.discard(1)
        for name, group in groups.items():
            slowest = max(console.press(key) for key in group)
            yield Row(f"slowest key on a million samples: {name}", duration(slowest),
                      "the compile's samples, repeated",
                      1000 * slowest, " ms", at_most=50)


@case("record-code")
def code() -> Iterator[Row]:
    recording = inputs.sear_recording()
    size = sum(len(chunk) for kind, chunk in chunks(recording) if kind == CODE_CHUNK)
    functions = json.loads(run(SEAR, "annotate", "--json", "--symfs", ".", "--percent-limit", "0.1",
                               "--skip-missing", "-i", recording).stdout)["functions"]
    yield Row("samples of the compile whose code is in the recording",
              f"{len(functions)} functions in {size / 1000:.0f} KB", "",
              sum(function["percent"] for function in functions), "%")
