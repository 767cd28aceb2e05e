"""The `guest` fixture, for ARM and for what must not be done to the host: watching every process,
changing a sysctl, loading a module, adding a kprobe."""
import os
from pathlib import Path

import pytest

import emulator
from support import SEAR, need


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    """guest(script, arch="x86_64", ...) is `emulator.run_script`, which explains the options.

    An x86-64 guest runs the build under test. `status` is the exit status that the script must
    have, or None for any.
    """
    def run_script(script, arch="x86_64", status=0, **options):
        if arch == "x86_64":
            if os.uname().machine != "x86_64":
                pytest.skip("the guest runs this build of sear, so it needs an x86-64 host")
            options.setdefault("sear", Path(SEAR))
        try:
            result = emulator.run_script(script, tmp_path_factory.mktemp("guest"), arch, **options)
        except emulator.Lacking as lack:
            need(False, lack)
        assert status in (None, result.returncode), (
            f"status {result.returncode}: {result.stderr}\n{result.console}")
        return result

    return run_script


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "guest" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
    # Long files go first, so that no worker is left with one at the end.
    long_files = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in long_files)
