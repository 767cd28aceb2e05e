"""From a recording of the compiler to a report or a flame graph."""
from pathlib import Path
from typing import Iterator

from bench import inputs
from bench.harness import (SEAR, Failed, Row, Unavailable, Word, case, duration, measure,
                           measure_in_turn, peak_heap_mb, pipeline, run, speedup)

# Debian has flamegraph.pl, in Devel::NYTProf, but not stackcollapse-perf.pl. perf's own stands in.
STACKCOLLAPSE = Path("/usr/lib/perf-core/scripts/python/stackcollapse.py")
FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")


def perf_report(path: Path) -> list[Word]:
    """Without inlining, with which perf takes minutes."""
    return [inputs.program("perf"), "report", "-i", path, "--stdio", "--no-children", "--no-inline"]


def sear_report(path: Path) -> list[Word]:
    return [SEAR, "report", "-i", path, "--stdio", "--no-children"]


def sear_flame(path: Path) -> list[Word]:
    return [SEAR, "flame", "-i", path, "-o", "flame.svg"]


@case("report-dwarf")
def report_dwarf() -> Iterator[Row]:
    path = inputs.dwarf_perf_data()
    what = f"DWARF perf.data of {path.stat().st_size / 1e6:.0f} MB to a report"
    sear = measure(*sear_report(path))
    yield speedup(what, sear, "perf, without inlining", measure(*perf_report(path)), at_least=10)
    heap = peak_heap_mb(*sear_report(path))
    yield Row("its peak heap", f"{heap:.0f} MB", f"perf: {peak_heap_mb(*perf_report(path)):.0f} MB",
              heap, " MB", at_most=150)
    samply = measure(inputs.program("samply", "samply"), "import", path, "--save-only", "-o",
                     "samply.json")
    yield speedup(what, sear, "samply import, without names", samply, at_least=2)


@case("flame-dwarf")
def flame_dwarf() -> Iterator[Row]:
    path = inputs.dwarf_perf_data()
    what = "DWARF perf.data to a flame graph"
    flame, report = measure_in_turn([sear_flame(path), sear_report(path)], rounds=7)
    yield Row(what, duration(flame.seconds), f"sear report: {duration(report.seconds)}",
              flame.seconds / report.seconds, at_most=1.3)
    yield speedup(what, flame, "perf report, without inlining", measure(*perf_report(path)),
                  at_least=20)
    for script in [STACKCOLLAPSE, FLAMEGRAPH]:
        if not script.exists():
            raise Unavailable(script.name)
    scripts = pipeline(
        [inputs.program("perf"), "script", "-i", path, "--no-inline", "-s", STACKCOLLAPSE],
        ["perl", FLAMEGRAPH])
    yield speedup(what, flame, "perf, stackcollapse.py and flamegraph.pl", measure(*scripts))


@case("report-sear")
def report_own_file() -> Iterator[Row]:
    path = inputs.sear_recording()
    perf = measure(*perf_report(inputs.dwarf_perf_data()))
    for what, command in [("report", sear_report(path)), ("flame graph", sear_flame(path))]:
        yield speedup(f".sear to a {what}", measure(*command), "perf report on its own file", perf,
                      at_least=30)


@case("report-fp")
def report_frame_pointers() -> Iterator[Row]:
    path = inputs.frame_pointer_perf_data()
    yield speedup(f"frame-pointer perf.data of {path.stat().st_size / 1e6:.0f} MB to a report",
                  measure(*sear_report(path)), "perf, without inlining",
                  measure(*perf_report(path)), at_least=8)
    yield speedup("frame-pointer perf.data to a flame graph", measure(*sear_flame(path)),
                  "perf report, without inlining", measure(*perf_report(path)), at_least=15)


@case("report-debug")
def report_large_debug_information() -> Iterator[Row]:
    path = inputs.sear_lto_perf_data()
    what = (f"DWARF perf.data of sear built with LTO ({inputs.sear_lto().stat().st_size / 1e6:.0f} "
            "MB) to a report, with inlining")
    if "_[i]" not in run(SEAR, "export", "--mark", "-i", path).stdout:
        raise Failed("the recording has no inlined frames")
    yield speedup(what, measure(*sear_report(path)), "perf, without inlining",
                  measure(*perf_report(path)), at_least=10)
