"""A sanitizer's report fails the test that caused it, whatever exit status that test expects."""
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support import SANITIZER

OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=1:malloc_context_size=12",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": "second_deadlock_stack=1",
}


@pytest.fixture(scope="session", autouse=True)
def sanitizer_reports():
    if not SANITIZER:
        yield None
        return
    folder = Path(tempfile.mkdtemp(prefix="sear-sanitizer-"))
    folder.chmod(0o1777)  # some tests run sear as another user
    for name, options in OPTIONS.items():
        os.environ[name] = f"{options}:log_path={folder}/report"
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(autouse=True)
def no_sanitizer_report(sanitizer_reports):
    yield
    text = ""
    for path in sanitizer_reports.iterdir() if sanitizer_reports else []:
        text += path.read_text(errors="replace")
        path.unlink()
    if any(mark in text for mark in ["ERROR: ", "runtime error: ", "WARNING: ThreadSanitizer"]):
        pytest.fail(text[:8000], pytrace=False)
