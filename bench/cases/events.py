"""Counting, and recording tracepoints at high rates."""
import re
from typing import Iterator

from bench import inputs
from bench.harness import SEAR, Row, case, measure_in_turn


@case("stat")
def stat_true() -> Iterator[Row]:
    sear, perf = measure_in_turn(
        [[SEAR, "stat", "true"], [inputs.program("perf"), "stat", "true"]], rounds=31)
    yield Row("stat true", f"{sear.seconds * 1000:.1f} ms", f"perf: {perf.seconds * 1000:.1f} ms",
              sear.seconds / perf.seconds, at_most=0.5)
