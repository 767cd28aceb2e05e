"""For tests that steer a running `sear record`, mostly of tests/programs/crowd.c."""
import os
import re
import subprocess
from pathlib import Path

import pytest

from support import SEAR, need_sampling


class Recorder:
    def __init__(self, process):
        self.process = process
        self.pid = process.pid

    def listen(self):
        """Waits for the program's next line."""
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        return line.strip()

    def go_on(self):
        print(file=self.process.stdin, flush=True)

    def finish(self, status=0):
        """Ends the program's input, and returns the rest of its output and sear's messages."""
        output, errors = self.process.communicate(timeout=120)
        assert self.process.returncode == status, errors
        return output, errors

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.pid}/fd"))


@pytest.fixture
def recorder(start):
    """recorder(*arguments) starts `sear record`; `under` is a command to run it with."""
    need_sampling()

    def start_one(*arguments, under=()):
        return Recorder(start(*under, SEAR, "record", *arguments, text=True, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE))

    return start_one


def verdict(messages):
    """The numbers of samples and of lost ones."""
    found = re.search(r"sear: (\d+) samples?.*, (\d+) lost", messages)
    return int(found[1]), int(found[2])


def finished_files(name):
    return sorted(Path().glob(name + "." + "[0-9]" * 16))
