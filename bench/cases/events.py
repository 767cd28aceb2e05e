"""Counting, and recording tracepoints at high rates."""
import os
import re
from typing import Iterator

from bench import inputs
from bench.harness import (ROOT, SEAR, Row, Unavailable, Word, case, duration, measure_in_turn, run,
                           watch)

MILLION = 1_000_000


@case("stat")
def stat_true() -> Iterator[Row]:
    sear, perf = measure_in_turn(
        [[SEAR, "stat", "true"], [inputs.program("perf"), "stat", "true"]], rounds=31)
    yield Row("stat true", f"{sear.seconds * 1000:.1f} ms", f"perf: {perf.seconds * 1000:.1f} ms",
              sear.seconds / perf.seconds, at_most=0.5)


def record_system_calls(*flags: Word, rate: int) -> tuple[int, int, float]:
    """Kept and lost samples of a million calls at this rate (0: full speed), and the seconds."""
    if os.geteuid():
        raise Unavailable("root, for tracepoints")
    run("gcc", "-O2", "-pthread", ROOT / "tests" / "programs" / "known_events.c", "-o", "calls")
    timing = watch([SEAR, "record", "-e", "syscalls:sys_enter_getpgid", *flags, "./calls", MILLION,
                    rate])
    stats = run(SEAR, "report", "-i", "profile.sear", "--stats").stdout
    kept, lost = [re.search(rf" {name} events: +(\d+)", stats)
                  for name in ["SAMPLE", "LOST_SAMPLES"]]
    return int(kept[1]) if kept else 0, int(lost[1]) if lost else 0, timing.seconds


@case("tracepoints")
def tracepoints() -> Iterator[Row]:
    kept, lost, seconds = record_system_calls(rate=100_000)
    yield Row("a million tracepoint events at 100,000 a second: missing",
              f"{kept:,} kept, {lost:,} lost, in {duration(seconds)}", "", abs(MILLION - kept), "",
              at_most=0)
    kept, lost, seconds = record_system_calls(rate=0)
    yield Row("at full speed: missing", f"{kept:,} kept, {lost:,} lost, in {duration(seconds)}", "",
              abs(MILLION - kept), "")
    kept, lost, _ = record_system_calls("-m", 1, rate=0)
    yield Row("at full speed into a ring of one page: neither kept nor reported lost",
              f"{kept:,} kept, {lost:,} lost", "", abs(MILLION - kept - lost), "", at_most=0)
