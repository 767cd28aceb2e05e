"""What recording costs an emulated board."""
import re
import shutil
from pathlib import Path
from typing import Iterator

from bench.harness import ROOT, Failed, Row, Unavailable, case, run
from tests import emulator

# The cgroup is charged for the heap, stacks, page tables and the output. It is not charged for the
# rings, nor for sear's own code, which the initramfs holds; those are read from smaps. sear maps
# its file twice, to run and to unwind, and Pss counts a page once.
SCRIPT = """
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/sear
split 1000000 & split 1000000 &
sh -c 'echo $$ >/sys/fs/cgroup/sear/cgroup.procs; exec sear record -a -g -- sleep 10' 2>verdict &
sleep 9
cat /proc/$!/smaps >smaps
wait $!
cat /sys/fs/cgroup/sear/memory.peak >peak
"""


def total_mb(smaps: str, path: str, field: str) -> float:
    sizes = re.findall(rf"{re.escape(path)}\n(?:.*\n)*?{field}: +(\d+) kB", smaps)
    if not sizes:
        raise Failed(f"sear had not mapped {path}")
    return sum(map(int, sizes)) * 1024 / 1e6


def memory_on(arch: str) -> Row:
    compiler = f"{emulator.MACHINES[arch].triplet}-gcc"
    if not shutil.which(compiler):
        raise Unavailable(compiler)
    Path(arch).mkdir()
    program = Path(arch, "split").resolve()
    run(compiler, "-O2", "-funwind-tables", ROOT / "tests" / "programs" / "split.c", "-o", program)
    try:
        result = emulator.run_script(SCRIPT, program.parent, arch, programs=[program], cpus=2,
                                     memory_mb=512, icount=None)
    except emulator.Lacking as lack:
        raise Unavailable(str(lack)) from None
    except emulator.Died as death:
        raise Failed(str(death)) from None
    verdict = re.search(r"([\d,]+) samples.* ([\d,]+) lost", result.read("verdict"))
    if result.returncode or not verdict:
        raise Failed(result.stderr + result.read("verdict"))
    charged = int(result.read("peak")) / 1e6
    rings = total_mb(result.read("smaps"), "[perf_event]", "Size")
    code = total_mb(result.read("smaps"), "/usr/bin/sear", "Pss")
    return Row(f"{arch}: peak memory of record -a -g, two busy CPUs",
               f"heap {charged:.1f}, rings {rings:.1f}, code {code:.1f} MB",
               f"{verdict[1]} samples, {verdict[2]} lost", charged + rings + code, " MB",
               at_most=16)


@case("board-memory")
def board_memory() -> Iterator[Row]:
    for arch in ["aarch64", "armv7"]:
        yield memory_on(arch)
