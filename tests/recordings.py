"""Small recordings written as text, for tests that need exact figures."""
import json
from pathlib import Path

from support import sear


def write_folded(stacks, path="stacks.folded"):
    """`stacks` maps tuples of frames, or their joined text, to weights."""
    lines = [f"{stack if isinstance(stack, str) else ';'.join(stack)} {weight}\n"
             for stack, weight in stacks.items()]
    Path(path).write_text("".join(lines))
    return path


def sample(stack, comm="app", pid=10, tid=10, cpu=0, time=1.0, period=1000, event="cpu-clock"):
    """One sample of `perf script` text. A frame is NAME or NAME@DSO, and the root comes first."""
    lines = [f"{comm} {pid}/{tid} [{cpu:03}] {time:.6f}: {period} {event}: "]
    for frame in reversed(stack.split(";")):
        name, _, dso = frame.partition("@")
        dso = "[kernel.kallsyms]" if dso == "kernel" else f"/opt/{dso or 'app'}"
        lines.append(f"\t{0x1000 + sum(name.encode()):16x} {name}+0x4 ({dso})")
    return "\n".join(lines) + "\n\n"


def write_script(samples, path="samples.txt"):
    Path(path).write_text("".join(samples))
    return path


def entries(path, *flags):
    """The first event's entries in `report --json`."""
    return json.loads(sear("report", "--json", "-i", path, *flags).stdout)["events"][0]["entries"]


def rows(text):
    """A table's lines, without comments, blank lines and trailing spaces."""
    return [line.rstrip() for line in text.splitlines() if line.strip() and line[0] != "#"]
