"""`record --switch-output` and `--overwrite`, and a folder as one recording."""
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from long_runs import finished_files, verdict
from support import ROOT, SEAR, Stacks, folded, need_program, need_sampling, run, sear, wait_until

EVERY_FAULT = ["-e", "page-faults:u", "-c", 1, "--call-graph", "fp", "-m", "4M"]


@pytest.fixture
def faulting(recorder, build):
    """Records each page fault of a program that counts them, into the folder `out`."""
    def start_one(*flags, before=()):
        os.mkdir("out")
        running = recorder(*EVERY_FAULT, *flags, build("crowd.c"), *before, "say", 0, "faults", 2)
        running.listen()
        running.go_on()
        return running

    return start_one


def touches(path):
    found = sear("export", "--format", "folded", "--samples", "-i", path, status=None)
    return Stacks.parse(found.stdout).matching(";touch$")


def switch(running, name):
    count = len(finished_files(name))
    running.process.send_signal(signal.SIGUSR2)
    wait_until(lambda: len(finished_files(name)) > count, "a finished file")


def script_lines(path, fields):
    return sear("script", "-G", "-F", fields, "-i", path).stdout.splitlines()


@pytest.mark.pipeline
@pytest.mark.parametrize("name", ["out/profile.sear", "out/perf.data"])
@pytest.mark.parametrize("memory", [[], ["--overwrite"]])
def test_every_sample_is_in_exactly_one_file(faulting, name, memory):
    running = faulting("--switch-output", "-o", name, *memory)
    for _ in range(3):
        switch(running, name)
    output, messages = running.finish()
    files = finished_files(name)
    assert len(files) == 4 and sorted(Path("out").iterdir()) == files
    assert re.findall(r"wrote (\S+)", messages) == list(map(str, files))
    assert verdict(messages) == (folded("out").total(), 0)
    assert sum(map(touches, files)) == int(output)
    assert not any(sear("report", "-i", file).stderr for file in files)
    times = [float(line.strip(" :")) for line in script_lines("out", "time")]
    assert times == sorted(times)


@pytest.mark.slow
@pytest.mark.parametrize("memory", [[], ["--overwrite"]])
def test_perf_names_the_samples_of_a_later_file(faulting, memory):
    need_program("perf")
    running = faulting("--switch-output=100ms", "-o", "out/perf.data", *memory,
                       before=["mappings", 600])
    later = wait_until(lambda: [file for file in finished_files("out/perf.data")
                                if touches(file)][1:], "two files with samples")[0]
    running.finish()
    lines = run("perf", "script", "-G", "-F", "comm,ip,sym", "-i", later).stdout.splitlines()
    assert sum(line.split()[::2] == ["crowd", "touch"] for line in lines) == touches(later)


def test_a_later_file_has_the_addresses_and_the_code(recorder, build):
    shutil.copy(build("crowd.c"), "crowd")
    running = recorder("--switch-output", "./crowd", "work", 50, "say", 0, "work", 200)
    running.listen()
    switch(running, "profile.sear")
    running.finish()
    first, later = ({int(line.split()[0], 16) >> 16 for line in script_lines(file, "ip,sym")
                     if line.endswith(" work")} for file in finished_files("profile.sear"))
    assert min(later) > 1 << 16 and abs(min(later) - min(first)) <= 1
    os.remove("crowd")
    assert "work" in sear("annotate", "-i", finished_files("profile.sear")[1], "work").stdout


def test_by_size_only_the_newest_of_this_run_are_kept(faulting):
    Path("profile.sear.2001010100000000").write_text("another run's")
    running = faulting("--switch-output=2K", "--switch-max-files", 2)
    seen = set()
    wait_until(lambda: seen.update(finished_files("profile.sear")) or len(seen) > 3, "three files")
    written = re.findall(r"wrote (\S+) \(([\d.]+) KB", running.finish()[1])
    assert all(float(size) >= 2 for _, size in written[:-1])
    assert list(map(str, finished_files("profile.sear"))) == [
        "profile.sear.2001010100000000", written[-2][0], written[-1][0]]


@pytest.mark.pipeline
def test_elapsed_time_goes_on_across_files(recorder, build):
    os.mkdir("out")
    running = recorder("--wall", "-F", 100, "--switch-output=100ms", "-o", "out/wall.sear",
                       build("crowd.c"), "sleepers", 1, "say", 0)
    running.listen()
    seen = len(finished_files("out/wall.sear"))
    wait_until(lambda: len(finished_files("out/wall.sear")) >= seen + 8, "eight more files")
    samples, _ = verdict(running.finish()[1])
    stacks = folded("out")
    assert stacks.total() == samples and stacks.share(r"\[blocked\]") > 50
    lines = [line.split() for line in script_lines("out", "tid,time")]
    times = [float(time.rstrip(":")) for _, time in lines]
    assert times == sorted(times)
    sleeper = max(set(tid for tid, _ in lines), key=[tid for tid, _ in lines].count)
    own = [time for (tid, _), time in zip(lines, times) if tid == sleeper]
    assert len(own) == pytest.approx((own[-1] - own[0]) * 100, abs=4)


def test_a_folder_is_one_recording_while_it_is_written(faulting, serve):
    running = faulting("--switch-output", "-o", "out/profile.sear")
    for _ in range(2):
        wait_until(lambda: touches("out/profile.sear"), "samples")
        switch(running, "out/profile.sear")
    wait_until(lambda: touches("out/profile.sear"), "samples")
    times = [float(line.strip(" :")) for line in script_lines("out", "time")]
    assert times == sorted(times)
    samples, _ = verdict(running.finish()[1])
    shutil.copy(finished_files("out/profile.sear")[0], "out/profile.sear.old")
    Path("outside.folded").write_text("main;elsewhere 5\n")
    os.symlink("../outside.folded", "out/link")
    server = serve("out")
    assert len(server.ask("files")["files"]) == 4
    assert server.ask("flame", file=".")["total"][0] == samples
    os.remove("out/link")
    assert sear("report", "--header-only", "-i", "out").stdout.count("captured on") == 1
    threads = json.loads(sear("export", "--format", "firefox", "-i", "out").stdout)["threads"]
    assert len(threads) == 1


def test_a_switch_while_a_folder_is_read_hides_no_file(start):
    os.mkdir("out")
    for name, count in [("x.2001010100000000", 20000), ("x", 1)]:
        Path("out", name).write_text("".join(
            f"app 1 {1 + i / 1000:.6f}: 1 cycles:\n\t1 in_{name} (app)\n\n" for i in range(count)))
    reader = start(SEAR, "script", "-i", "out", stdout=subprocess.PIPE)
    # It cannot finish the first file until its output is read.
    reader.stdout.read(1)
    os.rename("out/x", "out/x.2001010100000100")
    Path("out/x").touch()
    assert reader.stdout.read().count(b" in_x ") == 1 and reader.wait() == 0


def test_clearing_the_folder_does_not_end_it(faulting):
    running = faulting("--switch-output", "-o", "out/profile.sear")
    wait_until(Path("out/profile.sear").exists, "the first file")
    os.remove("out/profile.sear")
    running.process.send_signal(signal.SIGUSR2)
    wait_until(lambda: touches("out/profile.sear"), "a new file")
    assert "was moved or removed" in running.finish()[1]


def test_overwrite_keeps_the_newest_within_its_size(recorder, build):
    running = recorder(*EVERY_FAULT, "--overwrite=1K", build("crowd.c"), "faults", 10)

    def parts():
        held = set()
        for link in Path(f"/proc/{running.pid}/fd").iterdir():
            try:
                if "sear-recent" in os.readlink(link):
                    held.add(link.stat().st_ino)
            except FileNotFoundError:
                pass
        assert len(held) <= 4
        return held

    seen = set()
    wait_until(lambda: seen.update(parts()) or len(seen) > 4, "five parts")
    assert not list(Path().glob("profile*"))
    output, messages = running.finish()
    assert [path.name for path in Path().glob("profile*")] == ["profile.sear"]
    assert touches("profile.sear") < int(output) <= verdict(messages)[0]
    assert "PERF_RECORD_EXIT" in sear("script", "--show-task-events").stdout


@pytest.mark.parametrize("flags, status, words", [
    (["--switch-output=5"], 2, "a size such as 100M or a time"),
    (["--switch-output=0s"], 2, "a size such as 100M or a time"),
    (["--switch-output="], 2, "a size such as 100M or a time"),
    (["--overwrite=5m0"], 2, "not a size"),
    (["--switch-max-files", 3], 2, "needs --switch-output"),
    (["--switch-output=1d", "-o", "-"], 2, "needs the name of a file"),
    (["--overwrite", "--keep-stacks"], 2, "cannot be used together"),
    (["--overwrite", "-o", "absent/x.sear"], 1, "cannot create absent/x.sear"),
])
def test_mistakes(flags, status, words):
    assert words in sear("record", *flags, "touch", "ran", status=status).stderr
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_the_example_unit_is_valid_and_its_command_records(build):
    need_program("systemd-analyze")
    need_sampling()
    unit = (ROOT / "packaging" / "sear.service").read_text().replace("/usr/bin/sear", SEAR)
    Path("sear.service").write_text(unit)
    said = run("systemd-analyze", "verify", "--man=no", "./sear.service").stderr
    assert "sear.service" not in said
    words = re.search(r"^ExecStart=(.*)", unit, re.M)[1].replace("%S/sear", ".").split()
    words.remove("-a")
    run(*words, "-F", 999, "--", build("split.c"), 100)
    assert folded(*finished_files("profile.sear")).share(";main;") > 50


@pytest.mark.parametrize("flag, value", [("--switch-output", "1s"), ("--overwrite", "16M")])
def test_a_value_apart_from_its_flag_gets_the_right_spelling(flag, value):
    assert f"{flag}={value}" in sear("record", flag, value, "--", "true", status=2).stderr
