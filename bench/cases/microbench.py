"""`sear bench` beside `perf bench`: the same work should give the same figure."""
import re
import statistics
from typing import Iterator

from bench import inputs
from bench.harness import SEAR, Row, Word, case, run

ROUNDS = 3
# However steady the runs are, figures this close count as equal.
LEAST_NOISE_PERCENT = 10

TOTAL = r"Total time: ([\d.]+)", "s"
COST = r"([\d.]+) usecs/op", "us"
BANDWIDTH = r"([\d.]+) GB/sec", "GB/s"
RATE = r"Averaged (\d+)", "a second"
LATENCY = r"([\d.]+) ms \(.*\n$", "ms"

LINES = {
    # With threads, because the time includes the exits, and perf is a much larger process.
    "sched messaging -t -g 2 -l 100": TOTAL,
    "sched pipe -l 10000": COST,
    "syscall basic -l 1000000": COST,
    "mem memcpy -f default -l 1000": BANDWIDTH,
    "mem memset -f default -l 1000": BANDWIDTH,
    "futex hash -r 1": RATE,
    "futex lock-pi -r 1": RATE,
    "-r 10 futex wake -t 64": LATENCY,
    "-r 10 futex wake-parallel -t 64 -w 2": LATENCY,
    "-r 10 futex requeue -t 64": LATENCY,
    "epoll wait -r 1": RATE,
    "epoll ctl -r 1": RATE,
}


def figure(program: Word, line: str, pattern: str) -> float:
    return float(re.findall(pattern, run(program, "bench", *line.split()).stdout)[0])


@case("microbench")
def microbench() -> Iterator[Row]:
    """The target is the noise: how far apart either tool's own runs lie."""
    programs = [SEAR, inputs.program("perf")]
    for line, (pattern, unit) in LINES.items():
        in_turn = [figure(program, line, pattern) for program in programs * ROUNDS]
        runs = [in_turn[0::2], in_turn[1::2]]
        sear, perf = statistics.median(runs[0]), statistics.median(runs[1])
        noise = 100 * max(max(figures) - min(figures) for figures in runs) / perf
        yield Row(f"bench {line}: difference", f"{sear:g} {unit}", f"perf: {perf:g} {unit}",
                  100 * abs(sear - perf) / perf, "%",
                  at_most=round(max(noise, LEAST_NOISE_PERCENT)))
