"""What --wall costs a program that switches all the time, and how fast schedules are read."""
import statistics
from pathlib import Path
from typing import Iterator

from bench import inputs
from bench.harness import ROOT, SEAR, Row, Word, case, measure, run, speedup

ROUNDS = 50000
SWITCHES_A_SECOND = 100000
TRACEPOINTS = ["switch", "stat_runtime", "waking", "wakeup_new", "migrate_task"]


def build_program() -> str:
    source = ROOT / "tests" / "programs" / "waits.c"
    run(inputs.program("gcc"), "-O2", "-pthread", "-D_GNU_SOURCE", source, "-o", "waits")
    return "./waits"


def own_seconds(*command: Word) -> float:
    """By the program's own clock, which leaves out the profiler's start and end."""
    return sum(int(line.split()[1]) for line in run(*command).stdout.splitlines()) / 1e6


@case("wall")
def wall() -> Iterator[Row]:
    program = build_program()
    switch_seconds = own_seconds(program, "ping-pong", ROUNDS, 0, 0) / (2 * ROUNDS)
    work = max(0, int((1 / SWITCHES_A_SECOND - switch_seconds) * 1e6))
    command: list[Word] = [program, "ping-pong", ROUNDS, work, 0]
    profilers: list[list[Word]] = [[], [SEAR, "record", "-q", "--"],
                                   [SEAR, "record", "-q", "--wall", "--"]]
    runs = [[own_seconds(*profiler, *command) for profiler in profilers] for _ in range(5)]
    alone, plain, with_wall = [statistics.median(times[i] for times in runs) for i in range(3)]
    yield Row(f"slowdown by --wall at {2 * ROUNDS / alone:,.0f} switches a second",
              f"{with_wall:.2f} s for {alone:.2f} s",
              f"record without it: {100 * (plain / alone - 1):.1f}%",
              100 * (with_wall / alone - 1), "%", at_most=10)
    lines = run(SEAR, "export", "--format", "folded", "-i", "profile.sear").stdout.splitlines()
    counted = sum(int(line.rpartition(" ")[2]) for line in lines if ";ping" in line) / 1e9
    yield Row("error of its total for the switching function", f"{counted:.3f} s",
              f"the program's clock: {runs[-1][-1]:.3f} s",
              100 * abs(counted / runs[-1][-1] - 1), "%", at_most=5)


def perf_schedule() -> Path:
    """The events of `perf sched record`, but of one program. perf mounts tracefs if it must."""
    events = ",".join(f"sched:sched_{name}" for name in TRACEPOINTS)
    run("unshare", "-m", inputs.program("perf"), "record", "-q", "-R", "-c", 1, "-m", 1024,
        "--sample-cpu", "-e", events, "-o", "perf.data", "--", build_program(), "ping-pong",
        2 * ROUNDS, 0, 0)
    return Path("perf.data")


@case("sched")
def sched() -> Iterator[Row]:
    path = perf_schedule()
    for name in ["sched latency", "sched timehist", "sched timehist -s", "sched map",
                 "sched script", "timechart"]:
        words: list[Word] = [*name.split(), "-i", path]
        theirs = words if name == "timechart" else ["sched", "-i", path, *name.split()[1:]]
        yield speedup(f"{name} on {path.stat().st_size / 1e6:.0f} MB", measure(SEAR, *words),
                      "perf", measure(inputs.program("perf"), *theirs), at_least=3)
