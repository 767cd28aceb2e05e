"""sear's memory over runtimes that never stop compiling."""
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import Iterator

from bench import inputs
from bench.cases.terminal import PROGRAMS, build, running
from bench.harness import SEAR, Row, Word, case, run

SECONDS = 90
DEPTH = 60
# In one file, record's own tables rise and fall by 64 MB over minutes, which would hide the rest.
COMMANDS = {"record": ["record", "-q", "--switch-output=5s", "--switch-max-files", "2",
                       "-o", "files/profile.sear"],
            "top": ["top", "--json", "-g", "-d", "1", "-E", "1000"]}


def recompiling_jvm() -> list[Word]:
    """Each class is a deep chain of methods, so that nearly every sample brings new frames."""
    chain = "".join(f"static void step{i}() {{ for (int i = 0; i < {1 + (i % 20 == 0) * 20}; i++)"
                    f" step{i + 1}(); state++; }}\n" for i in range(1, DEPTH))
    Path("GenXXXXX.java").write_text(
        f"public class GenXXXXX implements Runnable {{ static long state;\n{chain}"
        f"static void step{DEPTH}() {{ state *= 3; }} public void run() {{ step1(); }} }}\n")
    run(inputs.program("javac"), "-d", ".", "GenXXXXX.java", PROGRAMS / "java/Churn.java",
        PROGRAMS / "java/Work.java")
    return [inputs.program("java"), "-Xmx32m", "-XX:ReservedCodeCacheSize=4m", "-cp", ".", "Churn",
            "GenXXXXX.class", 99999, 40]


def heap_megabytes(pid: int) -> float:
    return int(re.findall(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1000


def start_sear(name: str, pid: int) -> "subprocess.Popen[bytes]":
    with open(f"{name}.out", "wb") as output:
        return subprocess.Popen([str(SEAR), *COMMANDS[name], "-F", "4000", "-p", str(pid)],
                                stdout=output, stderr=subprocess.DEVNULL)


def watch(subject: str, argv: list[Word], frame: str) -> Iterator[Row]:
    """Both commands watch the one process at once, and must name such a frame to the end."""
    heaps: dict[str, list[float]] = {name: [] for name in COMMANDS}
    Path("files").mkdir()
    with running("sh", "-c", 'exec "$@" >/dev/null', "sh", *argv) as pid:
        time.sleep(1)
        watchers = {name: start_sear(name, pid) for name in COMMANDS}
        try:
            for _ in range(5 * SECONDS):
                time.sleep(0.2)
                for name, watcher in watchers.items():
                    heaps[name].append(heap_megabytes(watcher.pid))
        finally:
            for watcher in watchers.values():
                watcher.terminate()
                watcher.wait()
            for litter in [f"/tmp/perf-{pid}.map", f"jit-{pid}.dump"]:
                Path(litter).unlink(missing_ok=True)
    assert frame in run(SEAR, "export", "--format", "folded", "-i", "files").stdout
    shutil.rmtree("files")
    assert frame in "".join(Path("top.out").read_text().splitlines()[-3:])
    for name, sizes in heaps.items():
        third = len(sizes) // 3
        early, late = max(sizes[third:2 * third]), max(sizes[2 * third:])
        yield Row(f"{name}'s heap over {subject}: last third over second",
                  f"{late:.0f} MB over {early:.0f} MB", "", late / early, at_most=1.2)


@case("jit-memory")
def memory() -> Iterator[Row]:
    yield from watch("a JVM that loads, compiles and unloads classes", recompiling_jvm(), ".step")
    for kind, subject in [("map", "a growing perf map"), ("dump", "a growing jitdump")]:
        yield from watch(subject, [build("jit"), kind, "churn", 10**9], "code_")
