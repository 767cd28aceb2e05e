"""The project's own checks fail when they should."""
import os
import sys
from pathlib import Path

import pytest

from support import ROOT, run


@pytest.mark.parametrize("folder, included, status", [
    ("view", "profile/profile.h", 0),
    ("view", "os/child.h", 1),
    ("base", "../cmd/command.h", 1),
    ("scripting", "view/script.h", 1),
    ("unlisted", "base/types.h", 1),
])
def test_includes_follow_the_folder_table(folder, included, status):
    path = Path("src") / folder / "file.c"
    path.parent.mkdir(parents=True)
    path.write_text(f'#include "{included}"\n')
    result = run(sys.executable, ROOT / "tools" / "check_includes.py", path, status=status)
    assert (str(path) in result.stdout) == bool(status)


@pytest.mark.slow
def test_a_sanitizers_report_fails_a_test_that_ignores_the_status(build):
    program = build("misbehave.c", "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
                    "-static-libasan", "-static-libubsan")
    Path("test_inner.py").write_text(
        "import subprocess, pytest\n"
        "@pytest.mark.parametrize('what', ['overflow', 'leak', 'nothing'])\n"
        f"def test_it(what): subprocess.run([{str(program)!r}, what])\n")
    environment = {**os.environ, "SEAR_SANITIZER": "address", "PYTHONPATH": str(ROOT / "tests")}
    output = run(sys.executable, "-m", "pytest", "-p", "sanitizers", status=1,
                 env=environment).stdout
    assert "signed integer overflow" in output and "detected memory leaks" in output
    assert "2 errors" in output
