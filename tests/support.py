"""What the black-box tests share: running sear, reading its stacks, and skipping with a reason."""
import collections
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "tests" / "programs"
CORPUS = ROOT.parent / "shared" / "corpus"
SEAR = str(Path(os.environ.get("SEAR", ROOT / "build" / "sear")).resolve())
# "address" or "thread" when that binary is built with a sanitizer.
SANITIZER = os.environ.get("SEAR_SANITIZER")
# Programs that Debian lacks, one folder each; `./dev test` installs them.
TOOLS = Path(os.environ.get("SEAR_DEV_CACHE", Path.home() / ".cache" / "sear-dev"))
# New kernels refuse an ordinary user's perf its stacks unless it leaves the kernel's out.
PERF_STACK_FLAGS = [] if os.geteuid() == 0 else ["--user-callchains"]
AS_NOBODY = ["setpriv", "--reuid", "65534", "--regid", "65534", "--clear-groups"]


def need(condition, reason):
    """Skip without it; in CI, where everything but hardware is there, fail."""
    if not condition:
        if os.environ.get("CI"):
            pytest.fail(f"CI lacks {reason}")
        pytest.skip(f"needs {reason}")


def need_root():
    need(os.geteuid() == 0, "root")


def need_sampling():
    """Debian's kernels start at 3, where an ordinary user may not even measure their own work."""
    level = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    need(os.geteuid() == 0 or level <= 2, "root, or sysctl kernel.perf_event_paranoid=2")


def need_program(name):
    need(shutil.which(name), name)


def need_corpus():
    if not CORPUS.is_dir():
        pytest.skip(f"needs the public test files in {CORPUS}")


def run(*argv, status=0, timeout=120, **options):
    """Run a program, check its exit status (None: any) and return it with its text."""
    options.setdefault("text", True)
    if options["text"]:
        options.setdefault("errors", "replace")
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run([str(word) for word in argv], capture_output=True, timeout=timeout,
                            **options)
    if result.returncode and "perf_event_paranoid" in str(result.stderr):
        need_sampling()
    assert status in (None, result.returncode), f"status {result.returncode}: {result.stderr}"
    return result


def sear(*arguments, **options):
    return run(SEAR, *arguments, **options)


def wait_until(condition, what="a condition", timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


class Stacks(collections.Counter):
    """Folded stacks and their weights."""

    @classmethod
    def parse(cls, text):
        stacks = cls()
        for line in text.splitlines():
            stack, _, weight = line.rpartition(" ")
            stacks[stack] += int(weight)
        return stacks

    def matching(self, pattern):
        return sum(weight for stack, weight in self.items() if re.search(pattern, stack))

    def share(self, pattern):
        """The percentage of all weight whose stack matches."""
        return 100 * self.matching(pattern) / self.total()


def folded(path="profile.sear", *flags):
    exported = sear("export", "--format", "folded", "--samples", "-i", path, *flags)
    return Stacks.parse(exported.stdout)


def profile(*arguments, **options):
    """Record into profile.sear and return its stacks."""
    sear("record", *arguments, **options)
    return folded()
