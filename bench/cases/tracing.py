"""trace, lock, kmem, mem and kvm: reading perf's own recordings, and what tracing costs."""
import os
import re
import shutil
import statistics
from pathlib import Path
from tempfile import mkdtemp
from typing import Iterator, Sequence

from bench import inputs
from bench.harness import ROOT, SEAR, Row, Unavailable, Word, case, duration, measure, run, speedup
from tests import emulator

# perf needs tracefs mounted; this keeps the mount from everyone else.
WITH_TRACEFS = ["unshare", "-m", "sh", "-c",
                'mount -t tracefs nodev /sys/kernel/tracing 2>/dev/null; exec "$@"', "sh"]
MESSAGING = ["bench", "sched", "messaging", "-g", "4", "-l"]


def copy_bytes(count: int) -> list[Word]:
    return ["env", "LC_ALL=C", "dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={count}"]


def perf_as_root() -> Path:
    if os.geteuid():
        raise Unavailable("root, for tracepoints")
    return inputs.program("perf")


def compare(what: str, record: Sequence[Word], workload: Sequence[Word], group: str,
            words: Sequence[Word]) -> Row:
    perf = perf_as_root()
    path = inputs.cached(f"{group}.data", lambda target: run(
        *WITH_TRACEFS, perf, *record, "-m", "64M", "-o", target, "--", *workload))
    return speedup(f"{what}, {path.stat().st_size >> 20} MB",
                   measure(SEAR, group, "-i", path, *words), "perf",
                   measure(perf, group, "-i", path, *words), at_least=3)


@case("analyses")
def analyses() -> Iterator[Row]:
    perf = perf_as_root()
    calls = copy_bytes(250_000)
    yield compare("trace -s", ["trace", "record"], calls, "trace", ["-s"])
    yield compare("lock contention", ["lock", "record"], [perf, *MESSAGING, 3000], "lock",
                  ["contention"])
    yield compare("kmem stat --caller", ["kmem", "record"], [perf, *MESSAGING, 100], "kmem",
                  ["--caller", "stat"])
    yield compare("mem report, of page faults", ["record", "-e", "page-faults", "-c", 1, "-d"],
                  ["sh", "-c", "for i in $(seq 2000); do ls / >/dev/null; done"], "mem",
                  ["report", "--stdio"])


def record_exits(target: Path) -> None:
    """Under emulation, since the machine of the benchmark may not be able to run a guest."""
    run(inputs.program("gcc"), "-O2", ROOT / "tests" / "programs" / "tiny_vm.c", "-o", "tiny_vm")
    result = emulator.run_script(
        "perf kvm stat record -m 32M -o exits.data -- sh -c 'tiny_vm many; tiny_vm many'",
        Path(mkdtemp(dir=".")).resolve(), "x86_64", sear=Path(SEAR), modules=["kvm-amd"],
        programs=[inputs.program("perf"), Path("tiny_vm").resolve()], timeout=600)
    shutil.copy(result.folder / "exits.data", target)


@case("kvm")
def kvm() -> Iterator[Row]:
    path = inputs.cached("exits.data", record_exits)
    yield speedup(f"kvm stat report, {path.stat().st_size >> 20} MB",
                  measure(SEAR, "kvm", "stat", "report", "-i", path), "perf",
                  measure(inputs.program("perf"), "kvm", "-i", path, "stat", "report"), at_least=3)


def seconds_of_dd(count: int, *tracer: Word) -> float:
    """By dd's own clock, which leaves out the tracer's start and its summary."""
    found = re.search(r"copied, ([\d.e-]+) s", run(*tracer, *copy_bytes(count)).stderr)
    assert found
    return float(found[1])


@case("trace-overhead")
def trace_overhead() -> Iterator[Row]:
    # On some kernels `perf trace` slows dd a hundredfold, so the runs are short.
    count, strace_count = 20_000, 5_000
    tracers: list[list[Word]] = [[], [SEAR, "trace", "-s"],
                                 [*WITH_TRACEFS, perf_as_root(), "trace", "-s"]]
    rounds = [[seconds_of_dd(count, *tracer) for tracer in tracers] for _ in range(3)]
    alone, sear, perf = [statistics.median(column) for column in zip(*rounds)]
    yield Row(f"dd bs=1 ({duration(alone)} alone) under trace -s", f"{sear / alone:.2f}x slower",
              f"perf: {perf / alone:.2f}x slower", sear / perf, at_most=1)
    strace = seconds_of_dd(strace_count, inputs.program("strace"), "-c") * count / strace_count
    yield Row("the same beside strace -c", f"{sear / alone:.2f}x slower",
              f"strace: {strace / alone:.0f}x slower", sear / strace)
