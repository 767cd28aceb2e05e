"""Whether a recording stays flat over time, and copes with a target that is very large."""
import os
import re
import subprocess
import time
from pathlib import Path
from typing import Iterator

from bench import inputs
from bench.harness import ROOT, SEAR, Failed, Row, Word, case, duration, run, speedup, watch

ROUNDS = 50


def build_crowd() -> Path:
    source = ROOT / "tests" / "programs" / "crowd.c"
    run("gcc", "-O2", "-pthread", "-D_GNU_SOURCE", source, "-o", "crowd")
    return Path("crowd").resolve()


def start(*argv: Word) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(list(map(str, argv)), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE)


def heap_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s+(\d+)", status))) * 1024 / 1e6


def finish(process: "subprocess.Popen[bytes]") -> str:
    messages = process.communicate()[1].decode()
    if process.returncode:
        raise Failed(messages)
    return messages


def growth(what: str, readings: list[float], unit: str, at_most: float) -> Row:
    early, late = max(readings[:ROUNDS * 2 // 5]), max(readings[ROUNDS * 3 // 5:])
    return Row(f"{what} in the last 40,000 of 100,000 processes, against the first",
               f"{late:.0f} against {early:.0f}{unit}", "", late / early, at_most=at_most)


@case("record-churn")
def churn() -> Iterator[Row]:
    """One process in ten runs a program anew, and one in fifty a file of its own."""
    steps: list[Word] = ["processes", 1960, "programs", 40, "say", 0]
    recorder = start(SEAR, "record", build_crowd(), *steps * ROUNDS)
    assert recorder.stdin and recorder.stdout
    memory, descriptors = [], []
    while recorder.stdout.readline():
        memory.append(heap_mb(recorder.pid))
        descriptors.append(float(len(os.listdir(f"/proc/{recorder.pid}/fd"))))
        os.write(recorder.stdin.fileno(), b"\n")
    finish(recorder)
    yield growth("peak memory", memory, " MB", at_most=1.25)
    yield growth("most descriptors", descriptors, "", at_most=1.25)


@case("record-threads")
def many_threads() -> Iterator[Row]:
    perf = inputs.program("perf")
    target = start(build_crowd(), "sleepers", 5000, "say", 0, "say", 0)
    try:
        assert target.stdout
        target.stdout.readline()
        own = watch([SEAR, "record", "-p", target.pid, "--", "true"])
        peer = watch([perf, "record", "-g", "-o", "perf.data", "-p", target.pid, "--", "true"])
    finally:
        target.kill()
        target.wait()
    yield speedup("attach to 5,000 threads and leave", own, "perf record", peer)


@case("record-mappings")
def many_mappings() -> Iterator[Row]:
    crowd = build_crowd()
    small, large = (watch([SEAR, "record", crowd, "mappings", count]).cpu_seconds
                    - watch([crowd, "mappings", count]).cpu_seconds for count in [20000, 60000])
    yield Row("CPU time to record 60,000 new mappings, against 20,000",
              f"{duration(large)} against {duration(small)}", "", large / small, at_most=4)


@case("record-blocked")
def blocked_output() -> Iterator[Row]:
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        recorder = start(SEAR, "record", "-e", "page-faults:u", "-c", 1, "--call-graph", "fp",
                         "-o", "pipe", build_crowd(), "faults", 2000000, "say", 0)
        assert recorder.stdin and recorder.stdout
        os.write(recorder.stdin.fileno(), b"\n")
        recorder.stdout.readline()
        time.sleep(0.2)
        memory = heap_mb(recorder.pid)
        os.set_blocking(pipe.fileno(), True)
        pipe.read()
    lost = re.findall(r"(\d+) lost", finish(recorder))[0]
    yield Row("memory after 2 million samples behind a blocked output",
              f"{memory:.0f} MB, {int(lost):,} dropped", "", memory, " MB", at_most=256)
