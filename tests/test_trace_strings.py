"""sear trace where the kernel hands over each path: from a kprobe, or since Linux 6.19 in the
call's own tracepoint. The guest gives the first, and a host that is new enough the second."""
import os
import re

import pytest

from counting import json_lines
from support import SEAR, need_root, run, sear

SCRIPT = """
ends_with_3() { "$@" && return 1 || [ $? = 3 ]; }
ends_with_3 sear trace -S --errno-summary known_calls >stdout 2>stderr
ends_with_3 sear trace --json -o fsync.json -e fsync known_calls
ends_with_3 sear trace record -g -e openat -o calls.sear known_calls
ends_with_3 sear trace record -g -e openat -o calls.data known_calls
"""

PLACES = [pytest.param("guest", marks=pytest.mark.slow)]
if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (6, 19):
    PLACES.append("host")


@pytest.fixture(scope="module", params=PLACES)
def results(request, build, tmp_path_factory):
    program = build("known_calls.c")
    if request.param == "guest":
        return request.getfixturevalue("guest")(SCRIPT, programs=[program],
                                                libraries=["libtraceevent.so.1"]).folder
    need_root()
    folder = tmp_path_factory.mktemp("traced")
    (folder / "sear").symlink_to(SEAR)
    path = os.pathsep.join(map(str, [folder, program.parent, os.environ["PATH"]]))
    run("sh", "-ec", SCRIPT, cwd=folder, env={**os.environ, "PATH": path})
    return folder


def test_lines_decode_paths_descriptors_flags_signals_and_errors(results):
    text = (results / "stderr").read_text()
    for expected in [
        'openat(dfd: CWD, filename: "/missing/6", flags: RDONLY) = -1 ENOENT (No such file',
        'filename: "made \\"here\\"", flags: WRONLY|CREAT|CLOEXEC, mode: 0640) = 3\n',
        'fsync(fd: 40<made "here">) = 0\n', "fsync(fd: 40) = -1 EBADF (Bad file descriptor)\n",
        "sig: SIGUSR1) = 0\n", "prot: READ|WRITE, flags: PRIVATE|ANONYMOUS, fd: -1",
        "exit_group(error_code: 3) ...\n", "[continued]: execve() = 0\n", "EBADF: 1\n",
    ]:
        assert expected in text
    assert re.search(r"^ +\d+\.\d{3} \( ?\d+\.\d{3} ms\): known_calls/\d+ getppid\(\) = \d+$",
                     text, re.M)
    assert (results / "stdout").read_text() == "" and "/wiped" not in text


def test_descriptors_are_followed_through_calls_that_are_not_shown(results):
    lines = json_lines((results / "fsync.json").read_text())
    assert [line["arguments"].get("fd_path") for line in lines] == ['made "here"', None]


@pytest.mark.parametrize("name", ["calls.sear", "calls.data"])
def test_a_recording_keeps_strings_and_stacks(results, name):
    lines = json_lines(
        sear("trace", "-i", results / name, "--failure", "-e", "openat", "--json").stdout)
    missing = [line for line in lines if "open_missing" in line["stack"]]
    assert [line["arguments"]["filename"] for line in missing] == [
        f"/missing/{i}" for i in range(7)]
