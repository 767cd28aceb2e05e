"""To `perf script` text, and from it to folded stacks."""
import shutil
import subprocess
from pathlib import Path
from typing import Iterator

from bench import inputs
from bench.harness import SEAR, Row, Word, case, duration, measure, peak_heap_mb, speedup

TARGET_MB_PER_SECOND = 500
COPIES = 3


def script_text() -> Path:
    """The compile's DWARF stacks as perf prints them."""
    def make(path: Path) -> None:
        with path.open("wb") as file:
            subprocess.run([inputs.program("perf"), "script", "--no-inline", "-i",
                            inputs.dwarf_perf_data()], stdin=subprocess.DEVNULL, stdout=file,
                           check=True)
    return inputs.cached("compile.script", make)


def fold(path: Path) -> list[Word]:
    return [SEAR, "export", "--format", "folded", "-i", path]


@case("fold-text")
def fold_text() -> Iterator[Row]:
    path = script_text()
    megabytes = path.stat().st_size / 1e6
    sear, lines = measure(*fold(path)), measure("wc", "-l", path)
    speed, peer_speed = megabytes / sear.seconds, megabytes / lines.seconds
    yield Row(f"perf script text of {megabytes:.0f} MB to folded stacks", duration(sear.seconds),
              f"wc -l: {duration(lines.seconds)}", speed, " MB/s",
              at_least=min(TARGET_MB_PER_SECOND, round(peer_speed / 4)))

    longer = Path("longer.script")
    with longer.open("wb") as file:
        for _ in range(COPIES):
            with path.open("rb") as original:
                shutil.copyfileobj(original, file)
    heap, longer_heap = peak_heap_mb(*fold(path)), peak_heap_mb(*fold(longer))
    yield Row(f"its peak heap on {COPIES} times the text", f"{longer_heap:.0f} MB",
              f"once: {heap:.0f} MB", longer_heap / heap, at_most=1.2)


@case("script")
def script() -> Iterator[Row]:
    for what, path in [("DWARF", inputs.dwarf_perf_data()),
                       ("frame-pointer", inputs.frame_pointer_perf_data())]:
        perf = measure(inputs.program("perf"), "script", "--no-inline", "-i", path)
        yield speedup(f"{what} perf.data to script text", measure(SEAR, "script", "-i", path),
                      "perf, without inlining", perf, at_least=4)
