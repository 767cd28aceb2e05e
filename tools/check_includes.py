"""Checks that each folder under src/ includes only what its row of the folder table allows."""
import re
import sys
from pathlib import Path
from typing import Iterator

ENGINES = ["count", "probe", "microbench", "selftest", "scripting", "waiting"]
# A folder may include base, the folders in its row, and whatever those may include.
TABLE: dict[str, list[str]] = {
    "base": [],
    "arch": [],
    "event": ["arch"],
    "object": ["arch"],
    "os": ["event", "arch"],
    "model": ["event", "object"],
    "unwind": ["model", "object", "arch"],
    "runtime": ["unwind", "os"],
    "profile": ["model", "object"],
    "format": ["event", "profile"],
    "pipeline": ["runtime", "format"],
    "analysis": ["profile", "event"],
    "view": ["analysis"],
    **{engine: ["pipeline", "analysis"] for engine in ENGINES},
    "cmd": ["view", *ENGINES],
    "manual": ["cmd"],
    "variant": ["cmd"],
}


def reachable(folder: str) -> set[str]:
    return {"base", folder}.union(*(reachable(other) for other in TABLE[folder]))


def faults(path: Path) -> Iterator[str]:
    parts = path.parts
    folder = parts[parts.index("src") + 1]
    if folder not in TABLE:
        yield f"{path}: src/{folder} has no row in the folder table"
        return
    allowed = reachable(folder)
    for number, line in enumerate(path.read_text().splitlines(), 1):
        match = re.match(r'\s*#\s*include\s*["<]([^/">]+)/', line)
        if match and match[1] in {*TABLE, ".."} - allowed:
            yield f"{path}:{number}: {folder}/ may not include {match[1]}/"


def main(paths: list[str]) -> int:
    found = [fault for path in paths for fault in faults(Path(path))]
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
