"""What a recording costs, and how whole its stacks are."""
import collections
import functools
import json
import re
from typing import Iterator

from bench import inputs
from bench.harness import SEAR, Row, Word, case, measure, measure_in_turn, run, speedup


@functools.cache
def samples_by_ending() -> "collections.Counter[str]":
    """sear's samples of the compile: "whole", or why the stack was cut."""
    profile = json.loads(
        run(SEAR, "export", "--format", "json", "-i", inputs.sear_recording()).stdout)
    roots = [profile["frames"][stack[0]] for stack in profile["stacks"]]
    endings = [root.get("reason", "cut") if root["kind"] == "truncated" else "whole"
               for root in roots]
    return collections.Counter(endings[sample["stack"]] for sample in profile["samples"])


@functools.cache
def perf_stacks() -> tuple[int, int]:
    """How many of perf's stacks reach the start of the program, and how many there are."""
    text = run(inputs.program("perf"), "script", "-i", inputs.dwarf_perf_data(), "--no-inline",
               "--max-stack", 4096, "-F", "tid,ip,sym").stdout
    stacks = text.strip().split("\n\n")
    start = re.compile(r" (main|__libc_start_\w+|_start)\b")
    return sum(1 for stack in stacks if start.search(stack)), len(stacks)


@case("record-whole")
def whole_stacks() -> Iterator[Row]:
    endings = samples_by_ending()
    fitting = endings.total() - endings["copy full"]
    whole, count = perf_stacks()
    yield Row("whole stacks of the compile, of those that fit the copy",
              f"{endings['whole']:,} of {fitting:,}", "", 100 * endings["whole"] / fitting, "%",
              at_least=99.9)
    yield Row("whole stacks, of all", f"{endings['whole']:,} of {endings.total():,}",
              f"perf, with its 8 KB copy: {100 * whole / count:.1f}%",
              100 * endings["whole"] / endings.total(), "%")


@case("record-size")
def size() -> Iterator[Row]:
    count, total = samples_by_ending().total(), inputs.sear_recording().stat().st_size
    perf = inputs.dwarf_perf_data().stat().st_size / perf_stacks()[1]
    yield Row("size of a sample at 4000 Hz, with names", f"{total:,} B for {count:,}",
              f"perf: {perf:,.0f} B", total / count, " B", at_most=25)


@case("record-overhead")
def overhead() -> Iterator[Row]:
    run("gcc", "-O2", "-fomit-frame-pointer", "-pthread", f"-I{inputs.shared('cases')}",
        inputs.shared("cases/native/deep_frames.c"), "-o", "deep")
    program: list[Word] = ["sh", "-c", "./deep; ./deep"]
    flags: list[Word] = ["record", "-q", "-e", "cpu-clock", "-F", 999]
    bare, sear, perf = (timing.cpu_seconds for timing in measure_in_turn([
        program,
        [SEAR, *flags, "-o", "deep.sear", "--", *program],
        [inputs.program("perf"), *flags, "--call-graph", "dwarf", "-o", "deep.data", "--",
         *program],
    ], rounds=11))
    yield Row("CPU of recorder and program at 999 Hz, over the bare program's",
              f"{sear:.2f} s over {bare:.2f} s", f"perf with DWARF: {perf / bare:.2f}x",
              sear / bare, at_most=1.03)


@case("record-start")
def start() -> Iterator[Row]:
    sear = measure(SEAR, "record", "-o", "true.sear", "--", "true")
    perf = measure(inputs.program("perf"), "record", "-o", "true.data", "--", "true")
    yield speedup("record -- true", sear, "perf", perf, at_least=15)
