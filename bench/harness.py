"""What a case is made of: running and timing commands, and rows that hold a figure to a target."""
import dataclasses
import functools
import os
import shlex
import signal
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterable, Optional, Sequence, Union

ROOT = Path(__file__).resolve().parent.parent
SEAR = Path(os.environ.get("SEAR", ROOT / "build" / "sear")).resolve()
TOOLS = Path(os.environ.get("SEAR_DEV_CACHE", Path.home() / ".cache" / "sear-dev"))
TIMEOUT_SECONDS = 300

Word = Union[str, int, Path]


class Unavailable(Exception):
    """A case lacks an input, a peer or a privilege. The table says which."""


class Failed(Exception):
    """A command that a case ran did not succeed."""


@dataclasses.dataclass(frozen=True)
class Row:
    """`figure` is what the target applies to; `unit` follows it and the target in the table."""

    what: str
    sear: str
    peer: str
    figure: float
    unit: str = "x"
    at_least: Optional[float] = None
    at_most: Optional[float] = None

    def is_met(self) -> bool:
        return ((self.at_least is None or self.figure >= self.at_least)
                and (self.at_most is None or self.figure <= self.at_most))


Case = Callable[[], Iterable[Row]]
CASES: dict[str, Case] = {}


def case(name: str) -> Callable[[Case], Case]:
    """Registers a function that yields rows. It runs in an empty folder of its own."""
    def register(function: Case) -> Case:
        assert name not in CASES, f"two cases are called {name}"
        CASES[name] = function
        return function
    return register


@dataclasses.dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float  # user and system, with every child that was waited for


def pipeline(*commands: Sequence[Word]) -> list[Word]:
    """One command that pipes each of these into the next."""
    line = " | ".join(shlex.join(map(str, command)) for command in commands)
    return ["bash", "-o", "pipefail", "-c", line]


def run(*argv: Word) -> "subprocess.CompletedProcess[str]":
    """Runs a command that must succeed, and returns it with its text."""
    result = subprocess.run([str(word) for word in argv], stdin=subprocess.DEVNULL, text=True,
                            errors="replace", capture_output=True, timeout=TIMEOUT_SECONDS)
    if result.returncode:
        raise Failed(f"{shlex.join(result.args)}: status {result.returncode}: {result.stderr}")
    return result


def watch(argv: Sequence[Word], look: Optional[Callable[[int], None]] = None) -> Timing:
    """One run with its output thrown away. `look` gets its pid again and again while it lives."""
    with tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen([str(word) for word in argv], stdin=subprocess.DEVNULL,
                                   stdout=subprocess.DEVNULL, stderr=errors)
        signal.signal(signal.SIGALRM, lambda *_: process.kill())
        signal.alarm(TIMEOUT_SECONDS)
        while True:
            pid, status, usage = os.wait4(process.pid, os.WNOHANG if look else 0)
            if pid:
                break
            if look:
                look(process.pid)
        seconds = time.perf_counter() - began
        signal.alarm(0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise Failed(f"{shlex.join(map(str, argv))}: status {process.returncode}: "
                         f"{errors.read().decode(errors='replace')}")
    return Timing(seconds, usage.ru_utime + usage.ru_stime)


def median(timings: Sequence[Timing]) -> Timing:
    return Timing(statistics.median(timing.seconds for timing in timings),
                  statistics.median(timing.cpu_seconds for timing in timings))


@functools.cache
def measure(*argv: Word) -> Timing:
    """The median of 3 runs, or of up to 15 that fit in two seconds; one run if it is over ten.

    Cases that name the same command share one measurement.
    """
    timings = [watch(argv)]
    while timings[0].seconds < 10 and len(timings) < 15 and (
            len(timings) < 3 or sum(timing.seconds for timing in timings) < 2):
        timings.append(watch(argv))
    return median(timings)


def measure_in_turn(commands: Sequence[Sequence[Word]], rounds: int) -> list[Timing]:
    """Medians from alternating runs, so that drift does not pass for a small difference."""
    timings = [[watch(command) for command in commands] for _ in range(rounds)]
    return [median(column) for column in zip(*timings)]


def peak_heap_mb(*argv: Word) -> float:
    """The peak of the process's resident anonymous and shared memory, read every 0.2 ms.

    Unlike its peak RSS this leaves out mapped files, which are the page cache's.
    """
    peak_kib = 0

    def look(pid: int) -> None:
        nonlocal peak_kib
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        peak_kib = max(peak_kib, sum(int(line.split()[1]) for line in lines
                                     if line.startswith(("RssAnon:", "RssShmem:"))))
        time.sleep(0.0002)

    watch(argv, look)
    return peak_kib * 1024 / 1e6


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"


def speedup(what: str, sear: Timing, peer_name: str, peer: Timing,
            at_least: Optional[float] = None) -> Row:
    """How many times the peer's speed sear has, by the wall clock."""
    return Row(what, duration(sear.seconds), f"{peer_name}: {duration(peer.seconds)}",
               peer.seconds / sear.seconds, at_least=at_least)
