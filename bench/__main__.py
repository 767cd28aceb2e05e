"""Runs the chosen cases and prints one Markdown table."""
import argparse
import contextlib
import importlib
import os
import pkgutil
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench import cases
from bench.harness import CASES, ROOT, Failed, Row, Unavailable

FIGURES = ROOT / "docs" / "performance.md"


def print_cells(*cells: str) -> str:
    line = "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"
    print(line, end="", flush=True)
    return line


def print_heading() -> None:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{len(os.sched_getaffinity(0))} CPUs ({model[1] if model else os.uname().machine}), "
          f"Linux {os.uname().release}, load {os.getloadavg()[0]:.1f} at the start\n")
    print_cells("Case", "Measure", "sear", "Beside it", "Figure", "Target", "Result")
    print_cells(*["---"] * 7)


def print_row(name: str, row: Row) -> str:
    bounds = [f"{word} {bound:g}{row.unit}"
              for word, bound in [("at least", row.at_least), ("at most", row.at_most)]
              if bound is not None]
    result = "" if not bounds else "met" if row.is_met() else "**missed**"
    figure = f"{row.figure:.2f}" if row.figure < 100 else f"{row.figure:,.0f}"
    return print_cells(name, row.what, row.sear, row.peer, figure + row.unit, ", ".join(bounds),
                       result)


def publish(name: str, lines: list[str]) -> None:
    text, found = re.subn(rf"(^\| {re.escape(name)} \|.*\n)+", lambda _: "".join(lines),
                          FIGURES.read_text(), count=1, flags=re.M)
    if not found:
        print(f"{name}: {FIGURES.name} has no row of this case to replace", file=sys.stderr)
    FIGURES.write_text(text)


def run_case(name: str, publishes: bool) -> bool:
    """False if it broke. A missed target is a result."""
    try:
        with tempfile.TemporaryDirectory(prefix="sear-bench-") as folder, contextlib.chdir(folder):
            lines = [print_row(name, row) for row in CASES[name]()]
        if publishes:
            publish(name, lines)
    except Unavailable as lack:
        print_cells(name, f"needs {lack}", "", "", "", "", "not run")
    except (Failed, subprocess.SubprocessError) as failure:
        print_cells(name, "", "", "", "", "", "**failed**")
        print(f"{name}: {failure}", file=sys.stderr)
        return False
    return True


def main() -> int:
    for module in pkgutil.iter_modules(cases.__path__):
        importlib.import_module(f"{cases.__name__}.{module.name}")
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a case, or how its name begins")
    parser.add_argument("--list", action="store_true", help="name the cases")
    parser.add_argument("--publish", action="store_true",
                        help="replace the cases' rows in docs/performance.md")
    options = parser.parse_args()
    for start in options.names:
        if not any(name.startswith(start) for name in CASES):
            parser.error(f"no case begins with '{start}'; they are: {', '.join(CASES)}")
    chosen = [name for name in CASES if name.startswith(tuple(options.names) or "")]
    if options.list:
        print("\n".join(chosen))
        return 0
    began = time.monotonic()
    print_heading()
    broken = [name for name in chosen if not run_case(name, options.publish)]
    print(f"\nThis run took {time.monotonic() - began:.0f} s.")
    return 1 if broken else 0


sys.exit(main())
