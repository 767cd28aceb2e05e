"""How time and memory grow from one million samples to ten."""
from typing import Iterator

from bench import inputs
from bench.harness import SEAR, Row, Word, case, duration, measure, peak_heap_mb

COMMANDS: dict[str, list[Word]] = {
    "report": ["report", "--stdio"],
    "flame": ["flame", "-o", "flame.svg"],
}


@case("scale")
def scale() -> Iterator[Row]:
    paths = [inputs.many_samples_recording(count) for count in [1_000_000, 10_000_000]]
    for name, words in COMMANDS.items():
        commands = [[SEAR, *words, "-i", path] for path in paths]
        small, large = (measure(*command).seconds for command in commands)
        yield Row(f"{name}: time for 10 million samples of 500,000 stacks, over a tenth of both",
                  duration(large), f"1 million: {duration(small)}", large / small, at_most=12)
        small, large = (peak_heap_mb(*command) for command in commands)
        yield Row(f"{name}: its peak heap", f"{large:.0f} MB", f"1 million: {small:.0f} MB",
                  large, " MB", at_most=256)
