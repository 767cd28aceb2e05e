"""Long work says how far it is, and Ctrl-C ends it."""
import os
import signal
from pathlib import Path

import pytest

from support import sear

pytest_plugins = ["tmux"]
pytestmark = pytest.mark.pipeline


@pytest.fixture
def minutes_of_reading():
    Path("stacks").write_text("app;main;work 1\n" * 1_000_000)
    os.mkdir("many")
    for number in range(3000):
        os.link("stacks", f"many/{number}")
    return "many"


@pytest.mark.parametrize("command", ["flame", "export -o flame.svg --format pprof", "report"])
def test_it_shows_progress_and_ctrl_c_keeps_the_old_result(terminal, minutes_of_reading, command):
    Path("flame.svg").write_text("old")
    terminal.start(*command.split(), "-i", minutes_of_reading)
    terminal.expect(r"^sear: read \d+% in \d+ s, at many/\d+")
    terminal.press("C-c").expect(f"restored with status {128 + signal.SIGINT}")
    assert Path("flame.svg").read_text() == "old"
    assert sorted(os.listdir()) == ["flame.svg", "many", "sear.pid", "stacks"]


def test_the_line_goes_before_the_result_comes(terminal, minutes_of_reading):
    os.mkfifo("last")
    terminal.start("export", "-i", "stacks", "-i", "last").expect("^sear: putting|^sear: read")
    Path("last").write_text("app;rest 2\n")
    assert terminal.expect_end().startswith("app;main;work 1000000\napp;rest 2\n")
    assert not sear("export", "-i", "stacks").stderr
