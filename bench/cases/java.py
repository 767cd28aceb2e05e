"""Warm Tomcat in a container, with no JVM flags: how whole its stacks are, and what they cost."""
import contextlib
import importlib
import os
import re
import statistics
import sys
from typing import Any, Iterator

from bench import inputs
from bench.harness import ROOT, SEAR, Row, Unavailable, Word, case, run

WARMING_SECONDS = 25
ROUND_SECONDS = 4
ROUNDS = 9


def from_tests(name: str) -> Any:
    """The tests' own helpers start the container."""
    if str(ROOT / "tests") not in sys.path:
        sys.path.append(str(ROOT / "tests"))
    return importlib.import_module(name)


@contextlib.contextmanager
def running_tomcat() -> Iterator[Any]:
    tomcat = from_tests("tomcat")
    if os.geteuid() != 0:
        raise Unavailable("root")
    inputs.program("podman")
    for path in tomcat.NEEDED:
        if not path.exists():
            raise Unavailable(str(path))
    with contextlib.closing(from_tests("containers").Podman()) as engine:
        yield tomcat.start(engine, tomcat.make_root(engine))


def throughput(container: Any, seconds: int, *recorder: Word) -> float:
    tomcat = from_tests("tomcat")
    report = run(*recorder, *tomcat.load(container, 2_000_000, seconds)).stdout
    return float(tomcat.requests_per_second(report))


def perf_whole_percentage() -> float:
    """Of the request threads' stacks, those that reach the start of the thread."""
    text = run(inputs.program("perf"), "script", "-i", "tomcat.data", "--no-inline", "-F",
               "comm,ip,sym,dso").stdout
    stacks = [stack for stack in text.split("\n\n") if stack.lstrip().startswith("http-nio-8080-e")]
    # Below the Java frames lie libjvm's and then libc's, whose names went with the container.
    ending = re.compile(r"libjvm\.so.*\n.*libc\.so.*$")
    return 100 * sum(bool(ending.search(stack)) for stack in stacks) / len(stacks)


@case("tomcat")
def tomcat_under_load() -> Iterator[Row]:
    with running_tomcat() as container:
        flags: list[Word] = ["-q", "-e", "cpu-clock", "-F", 999, "-G", container.cgroup]
        recorders: list[list[Word]] = [
            [],
            [SEAR, "record", *flags, "-o", "tomcat.sear", "--"],
            [inputs.program("perf"), "record", "-g", "-a", *flags, "-o", "tomcat.data", "--"],
        ]
        throughput(container, WARMING_SECONDS)
        rounds = [[throughput(container, ROUND_SECONDS, *recorder) for recorder in recorders]
                  for _ in range(ROUNDS)]
    whole, named = from_tests("tomcat").whole_and_named("tomcat.sear")
    yield Row("whole stacks of request threads, after the container is removed", "",
              f"perf -g: {perf_whole_percentage():.1f}%", whole, "%", at_least=98)
    yield Row("their Java frames that are named", "", "", named, "%", at_least=99.5)
    bare, sear, perf = (statistics.median(column) for column in zip(*rounds))
    yield Row("throughput at 999 Hz that is lost beyond perf's loss",
              f"{sear:,.0f} of {bare:,.0f} requests/s", f"perf -g: {perf:,.0f}",
              statistics.median(100 * (perf - sear) / bare for bare, sear, perf in rounds),
              " points", at_most=2)
