"""The sizes of the static files, which have to fit a board's flash."""
import subprocess
from typing import Iterator

from bench.harness import ROOT, Failed, Row, case

PROCESSORS = ["x86_64", "aarch64", "armv7"]
LIMITS_MB = {"sear": 6, "sear-small": 1.5}


@case("sizes")
def sizes() -> Iterator[Row]:
    if subprocess.run([ROOT / "dev", "dist", *PROCESSORS], stdout=subprocess.DEVNULL).returncode:
        raise Failed("./dev dist")
    for kind, limit in LIMITS_MB.items():
        for processor in PROCESSORS:
            size = (ROOT / "build" / "dist" / f"{kind}-{processor}").stat().st_size
            yield Row(f"size of {kind}-{processor}", f"{size:,} bytes", "", size / 1e6, " MB",
                      at_most=limit)
