"""Small versions of the benchmark's long and large recordings (bench/cases/long_runs.py)."""
import contextlib
import json
import os
import re
import resource
import shutil
import struct
import subprocess
import time
from pathlib import Path

import pytest

from long_runs import verdict
from support import folded, need, need_root, sear, wait_until


def open_files(running):
    targets = []
    for link in Path(f"/proc/{running.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            targets.append(os.readlink(link))
    return targets


def chunks_of_code(path):
    """One is written at each renewal, and one at the end."""
    data, at, count = Path(path).read_bytes(), 12, 0
    while at < len(data):
        kind, size = struct.unpack_from("<II", data, at)
        count += kind == 5
        at += 16 + size
    return count


def churn_until(running, condition):
    """Each line makes the shell run many new programs, which is what sets sear looking."""
    def is_met():
        running.go_on()
        running.listen()
        time.sleep(0.3)
        return condition()

    wait_until(is_met, "files to be closed")


@pytest.mark.pipeline
def test_a_program_that_has_gone_is_let_go_and_keeps_its_names_and_code(recorder, build):
    shutil.copy(build("split.c", "-Dsixty=before"), "first")
    shutil.copy(build("split.c", "-Dsixty=later_"), "last")
    # Too large to be copied to memory, so the descriptor shows its name.
    os.truncate("first", 3 << 20)
    running = recorder("sh", "-c", "./first 100; echo; while read -r line; do "
                       f"{build('crowd.c')} programs 70; echo; done; ./last 100")
    running.listen()

    def holds_first():
        return any(target.endswith("/first") for target in open_files(running))

    wait_until(holds_first, "the program to be opened")
    churn_until(running, lambda: not holds_first())
    os.remove("first")
    running.finish()
    stacks = folded()
    assert stacks.matching("^first;_start;.*;main;before") > 20
    assert stacks.matching("^last;_start;.*;main;later_") > 20
    assert not stacks.matching("^first;.*later_") and not stacks.matching("^last;.*before")
    assert "before" in sear("annotate", "before").stdout


def test_the_root_of_a_namespace_that_has_gone_is_let_go(recorder, build):
    need_root()
    shutil.copy(build("crowd.c"), "inside")
    running = recorder("sh", "-c", "unshare -m ./inside say 0; echo; while read -r line; do "
                       f"{build('crowd.c')} programs 70; echo; done")
    running.listen()
    wait_until(lambda: "/" in open_files(running), "the root to be opened")
    running.go_on()
    running.listen()
    churn_until(running, lambda: "/" not in open_files(running))
    running.finish()


@pytest.mark.pipeline
@pytest.mark.parametrize("flags", [[], ["--wall", "-F", 200]])
def test_one_file_goes_on_after_the_tables_are_renewed(recorder, build, flags):
    steps = ["work", 200, *["threads", 1800, "say", 0] * 5, "work", 200]
    running = recorder(*flags, build("crowd.c", "-g"), *steps)
    # The kernel's ring holds the records of one round, however late sear comes to read it.
    for done in range(1, 6):
        running.listen()
        wait_until(lambda: sear("script", "-G", "--show-task-events", status=None)
                   .stdout.count("FORK") >= 1700 * done, "the threads to be written")
        running.go_on()
    _, messages = running.finish()
    stacks = folded()
    assert verdict(messages)[0] == stacks.total()
    assert chunks_of_code("profile.sear") == 2
    rate = 200 if flags else 999
    assert stacks.matching("^crowd;_start;.*;main;work") > 0.6 * 0.4 * rate
    whole = float(re.search(r"([\d.]+)% whole", messages)[1])
    assert whole == pytest.approx(100 - stacks.share(r";\[truncated\]"), abs=0.11)
    threads = json.loads(sear("export", "--format", "firefox").stdout)["threads"]
    assert len({thread["tid"] for thread in threads}) == len(threads)


def test_many_threads_with_one_descriptor_for_each_on_each_cpu(recorder, build, start):
    target = start(build("crowd.c"), "sleepers", 200, "say", 0, "processes", 10, "work", 200,
                   stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    target.stdout.readline()
    limit = 220 * os.sysconf("SC_NPROCESSORS_ONLN") + 60
    need(limit <= resource.getrlimit(resource.RLIMIT_NOFILE)[1], f"{limit} descriptors")
    no_raising = ["setpriv", "--bounding-set=-sys_resource"] if os.geteuid() == 0 else []
    running = recorder("-p", target.pid, under=[*no_raising, "prlimit", f"--nofile=64:{limit}"])
    wait_until(lambda: Path("profile.sear").exists() or running.process.poll(), "the start")
    target.communicate(timeout=60)
    running.finish()
    assert folded().matching("^crowd;_start;.*;main;work") > 100
    events = sear("script", "--show-task-events", "--show-mmap-events").stdout
    assert events.count("PERF_RECORD_FORK") == 10 and events.count("/libc.so") >= 2


@pytest.mark.parametrize("name", ["profile.sear", "perf.data"])
def test_many_mappings_old_and_new(build, name):
    """The program's own mappings have long been put aside when its stacks need them."""
    sear("record", "-o", name, build("crowd.c"), "mappings", 1500, "work", 100, "processes", 20)
    assert folded(name).matching("^crowd;_start;.*;main;work") > 50
    assert folded(name).share(r"\[truncated\]") < 20


@pytest.mark.slow
def test_a_blocked_output_stalls_no_program_and_what_is_dropped_is_counted(recorder, build):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        running = recorder("-e", "page-faults:u", "-c", 1, "--call-graph", "none", "-o", "pipe",
                           build("crowd.c"), "faults", 1200000, "say", 0)
        running.go_on()
        faults = int(running.listen())
        os.set_blocking(pipe.fileno(), True)
        Path("profile.sear").write_bytes(pipe.read())
    samples, lost = verdict(running.finish()[1])
    assert lost > 0 and faults <= samples + lost < faults + 1000
    assert folded().total() == samples
