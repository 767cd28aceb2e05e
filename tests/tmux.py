"""A real terminal for tests: tmux, with a server of its own."""
import os
import re
import shlex
import tempfile
import time

import pytest

from support import SEAR, need_program, need_sampling, run

PATIENCE = 90


class Terminal:
    def __init__(self, folder):
        self.socket = os.path.join(folder, "socket")

    def tmux(self, *words, **options):
        return run("tmux", "-u", "-S", self.socket, "-f", "/dev/null", *words,
                   env={**os.environ, "LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"}, **options).stdout

    def start(self, *arguments, size=(80, 24), **environment):
        """Runs sear. Afterwards the screen says how it ended, and if the terminal is as it was."""
        settings = {"TERM": "xterm-256color", "NO_COLOR": "", "SEAR_PAGER": "", **environment}
        line = shlex.join(["env", *(f"{name}={value}" for name, value in settings.items()), "sh",
                           "-c", 'echo $$ >sear.pid; exec "$@"', "sh", SEAR, *map(str, arguments)])
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "-c", os.getcwd(),
                  f'trap : INT; ulimit -c 0; before=$(stty -g); {line}; status=$?; '
                  '[ "$before" = "$(stty -g)" ] && echo "restored with status $status"; exec cat')
        return self

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def expect(self, *patterns, without=None):
        """Waits until the screen matches them all, and returns it."""
        deadline = time.monotonic() + PATIENCE
        while True:
            screen = self.screen()
            if all(re.search(pattern, screen, re.M) for pattern in patterns) and not (
                    without and re.search(without, screen, re.M)):
                return screen
            assert time.monotonic() < deadline, f"no {patterns} without {without} in:\n{screen}"
            time.sleep(0.03)

    def press(self, *keys):
        self.tmux("send-keys", *keys)
        return self

    def answer(self, key, text):
        self.press(key).tmux("send-keys", "-l", text)
        return self.press("Enter")

    def expect_cursor(self, pattern):
        """Waits until the row in reverse video matches."""
        deadline = time.monotonic() + PATIENCE
        while True:
            rows = [re.sub(r"\x1b\[[\d;]*m", "", row) for row in self.screen("-e").splitlines()
                    if re.search(r"\x1b\[(\d+;)*7m", row)]
            if rows and re.search(pattern, rows[0]):
                return rows[0]
            assert time.monotonic() < deadline, f"the cursor is on {rows}, not on {pattern}"
            time.sleep(0.03)

    def expect_end(self, status=0):
        screen = self.expect(r"restored with status \d+")
        assert f"restored with status {status}\n" in screen
        assert self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}").split() == ["0", "1"]
        return screen


@pytest.fixture
def terminal():
    need_program("tmux")
    need_sampling()
    with tempfile.TemporaryDirectory(prefix="sear-tmux-") as folder:
        opened = Terminal(folder)
        yield opened
        opened.tmux("kill-server", status=None)
