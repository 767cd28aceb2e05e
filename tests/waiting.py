"""What the tests of --wall, sched and timechart share."""
import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support import AS_NOBODY, SEAR, need_root, sear


def printed(text):
    """The program's own measurements, in milliseconds."""
    return {name: int(value) / 1000 for name, value in
            (line.rsplit(" ", 1) for line in text.splitlines())}


def as_json(*arguments):
    return json.loads(sear(*arguments, "--json").stdout)


def need_run_delays():
    if not os.path.exists("/proc/self/schedstat"):
        pytest.skip("needs a kernel with CONFIG_SCHED_INFO")


@pytest.fixture
def waits(build):
    return build("waits.c")


@pytest.fixture
def as_user(waits, monkeypatch):
    """The words that run sear as an ordinary user, in a folder that holds ./waits."""
    if Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip() != "2":
        pytest.skip("needs perf_event_paranoid 2")
    with tempfile.TemporaryDirectory(prefix="sear-test-") as folder:
        os.chmod(folder, 0o777)
        shutil.copy(SEAR, f"{folder}/sear")
        shutil.copy(waits, folder)
        monkeypatch.chdir(folder)
        yield [*(AS_NOBODY if os.geteuid() == 0 else []), "./sear"]


@pytest.fixture(scope="session")
def competing(build, tmp_path_factory):
    """A recording of two threads that each need 150 ms of one CPU, and their own run delays."""
    need_root()
    path = tmp_path_factory.mktemp("sched") / "competing.sear"
    result = sear("sched", "record", "-g", "-o", path, "--", build("waits.c"), "compete")
    return path, printed(result.stdout)
