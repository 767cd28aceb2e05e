"""Workloads, peers, and the recordings that are costly to make and so are kept between runs."""
import functools
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Callable, Sequence

from bench import many_samples
from bench.harness import ROOT, SEAR, TOOLS, Failed, Unavailable, Word, run

CACHE = TOOLS / "bench"
# Made by the sear under test, so they last for one run only.
OWN = ROOT / "build" / "bench"


def shared(name: str) -> Path:
    """A workload, which is kept beside the project and not in it."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        raise Unavailable(f"../shared/{name}")
    return path


def program(name: str, folder: str = "") -> Path:
    """A peer on PATH, or in `folder` of the programs that come from conda-forge."""
    found = shutil.which(name, path=TOOLS / folder / "bin" if folder else None)
    if not found:
        raise Unavailable(name)
    return Path(found)


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """The file of this name in the cache, in memory. `make` writes it if it is not there."""
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = CACHE / f"partial-{name}"
        partial.unlink(missing_ok=True)
        make(partial)
        partial.rename(path)
    with path.open("rb") as file:
        while file.read(1 << 24):
            pass
    return path


def compile_command() -> list[Word]:
    """A real, stripped, optimised program without frame pointers: the C++ compiler."""
    source = shared("workloads/templates.cpp")
    return ["g++", "-O2", "-DDEPTH=40", "-c", source, "-o", "/dev/null"]


def perf_recording(name: str, *flags: Word, command: Sequence[Word] = ()) -> Path:
    """Of the compile, unless another command is given."""
    # Only root may lock the large ring that keeps perf from losing samples at these rates.
    ring = ["-m", "16384"] if os.geteuid() == 0 else []
    return cached(name, lambda path: run(program("perf"), "record", "-e", "cpu-clock", *ring,
                                         *flags, "-o", path, "--", *(command or compile_command())))


def dwarf_perf_data() -> Path:
    """The compile as perf records it at 4000 Hz, with copies of the stack."""
    return perf_recording("compile-dwarf.data", "-F", 4000, "--call-graph", "dwarf")


def frame_pointer_perf_data() -> Path:
    """The compile as perf records it with -g, at a rate that gives some 400,000 samples."""
    return perf_recording("compile-fp.data", "-F", 18000, "-g")


def sear_lto() -> Path:
    """A program with large debug information, most of whose frames are inlined across units."""
    def build(path: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            run("meson", "setup", "-Db_lto=true", "-Doptimization=3", "-Dwerror=false",
                "-Dc_args=-g3", folder, ROOT)
            run("ninja", "-C", folder, "sear")
            shutil.copy(Path(folder) / "sear", path)
    return cached("sear-lto", build)


def sear_lto_perf_data() -> Path:
    """That program at work on the compile's recording, at 4000 Hz with copies of the stack."""
    tasks = ["report", "script", "flame -o flame.svg", "flame -o flame.html", "export",
             "export --format pprof", "export --format speedscope", "export --format sear"]
    program, recording = (shlex.quote(str(path)) for path in [sear_lto(), dwarf_perf_data()])
    script = "; ".join(f"{program} {task} -i {recording} >/dev/null" for task in 2 * tasks)
    return perf_recording("sear-lto.data", "-F", 4000, "--call-graph", "dwarf",
                          command=["sh", "-ec", script])


def many_samples_recording(samples: int) -> Path:
    """A .sear of ten minutes of synthetic samples, with one distinct stack for every twenty."""
    def write(path: Path) -> None:
        many_samples.write_symbols(Path("symbols"))
        with subprocess.Popen([SEAR, "export", "--format", "sear", "--kallsyms", "symbols", "-i",
                               "-", "-o", path], stdin=subprocess.PIPE) as writer:
            assert writer.stdin
            many_samples.write_stream(writer.stdin, samples, samples // 20, 600)
        if writer.returncode:
            raise Failed(f"sear export: status {writer.returncode}")
    return cached(f"samples-{samples}.sear", write)


@functools.cache
def sear_recording() -> Path:
    """The compile as sear records it at 4000 Hz."""
    OWN.mkdir(parents=True, exist_ok=True)
    path = OWN / "compile.sear"
    path.unlink(missing_ok=True)
    run(SEAR, "record", "-e", "cpu-clock", "-F", 4000, "-o", path, "--", *compile_command())
    return path
