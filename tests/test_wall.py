"""--wall and --off-cpu, against a program that times its own waits."""
import os
import re
import subprocess
from pathlib import Path

import pytest
from pytest import approx

import tomcat
from support import (PROGRAMS, SANITIZER, TOOLS, Stacks, folded, need, need_program, need_root,
                     need_sampling, run, sear, wait_until)
from waiting import as_json, need_run_delays, printed

BLOCKED, RUNNABLE = r";\[blocked]$", r";\[waiting for a CPU]$"


@pytest.fixture(autouse=True)
def sampling():
    need_sampling()


def near(milliseconds):
    return approx(milliseconds, rel=0.1, abs=15)


def start_stuck(start, program):
    process = start(program, "stuck")
    tasks = Path(f"/proc/{process.pid}/task")
    wait_until(lambda: [path.read_text().split(") ")[1][0] for path in tasks.glob("*/stat")]
               == ["S", "S"] and "stuck\n" in [path.read_text() for path in tasks.glob("*/comm")])
    return process


@pytest.mark.pipeline
def test_each_phase_gets_its_elapsed_time(waits):
    need_root()
    truth = printed(sear("record", "--wall", "--", waits, "phases").stdout)
    stacks = folded()
    for name, milliseconds in truth.items():
        assert stacks.matching(f";main;(phases;)?{name}") == near(milliseconds), name
    assert stacks.matching(";long_sleep;.*nanosleep;.*schedule" + BLOCKED) >= 280
    assert stacks.matching(";working.*" + BLOCKED) == 0
    times = list(map(float, re.findall(r"(\d+\.\d+):", sear("script", "-F", "time").stdout)))
    assert len(times) == stacks.total() and times == sorted(times)


def test_off_cpu_is_a_second_event_in_nanoseconds(waits):
    need_root()
    truth = printed(sear("record", "--off-cpu", "-e", "cpu-clock", "--", waits, "phases").stdout)
    assert sear("evlist").stdout.split() == ["cpu-clock", "offcpu-time"]
    off = Stacks.parse(sear("export", "--format", "folded", "--event", "offcpu-time").stdout)
    assert off.matching(";long_sleep;") / 1e6 == near(truth["long_sleep"])
    assert off.matching(BLOCKED) + off.matching(RUNNABLE) == off.total()
    on = folded("profile.sear", "--event", "cpu-clock")
    assert on.matching(";working") == near(180) and not on.matching(BLOCKED)


def test_preemption_is_shown_apart(waits):
    need_run_delays()
    delays = printed(sear("record", "--wall", "--", waits, "compete").stdout)
    stacks = folded()
    for name, delay in delays.items():
        assert 100 < stacks.matching(f"^{name};.*{RUNNABLE}") <= delay + 15
    assert stacks.matching("^waits;.*" + BLOCKED) > 280


def test_the_wait_for_a_cpu_after_a_wakeup_is_shown_apart(waits):
    need_root()
    need_run_delays()
    delay = printed(sear("record", "--wall", "--", waits, "woken").stdout)["delay"]
    stacks = folded()
    assert stacks.matching(";short_sleep;.*" + RUNNABLE) == approx(delay, rel=0.4, abs=15)
    assert stacks.matching(";short_sleep;.*" + BLOCKED) > 200


def test_rare_long_waits_are_not_lost_among_many_short_ones(waits):
    need_root()
    truth = printed(sear("record", "--wall", "--", waits, "ping-pong", 20000, 2, 3).stdout)
    stacks = folded()
    slack = 0.5 if SANITIZER else 0.2
    assert stacks.matching("^waits;.*;long_sleep;") == approx(truth["long_sleep"], rel=slack)
    assert stacks.matching("^waits;") == approx(sum(truth.values()), rel=slack)
    assert stacks.matching("^pong;.*;receive;.*" + BLOCKED) > 0.7 * truth["long_sleep"]


@pytest.mark.slow
def test_sampled_switches_keep_the_totals_and_the_long_waits(waits):
    """On a busy machine the threads may not switch steadily, or sear look too late for a wait."""
    need_root()
    need_run_delays()
    truth = {}

    def was_sampled():
        result = sear("record", "--wall", "--", waits, "mixed")
        truth.update(printed(result.stdout))
        long_wait = folded().matching("^waits;.*;long_sleep;")
        return ("their short waits were sampled" in result.stderr
                and long_wait == approx(truth["long_sleep"], abs=35))

    wait_until(was_sampled, "a run with sampled switches and its long wait", timeout=120)
    stacks = folded()
    assert stacks.matching("^waits;.*;ping(;|$)") == approx(truth["ping"], rel=0.1, abs=30)
    assert stacks.matching("^pong;") == approx(truth["ping"] + truth["long_sleep"], rel=0.1, abs=30)
    assert stacks.matching(r"^pong;.*;(receive|send_byte);.*;\[(blo|wai)") > truth["ping"] / 4
    assert stacks.matching("^slow;.*;long_sleep;") == near(truth["slow_sleep"])
    times = list(map(float, re.findall(r"(\d+\.\d+):", sear("script", "-F", "time").stdout)))
    assert times == sorted(times)


def test_switch_events_keeps_every_switch(waits):
    need_root()
    result = sear("record", "--wall", "--switch-events", "--", waits, "ping-pong", 20000, 0, 0)
    assert "were sampled" not in result.stderr
    assert as_json("sched", "latency")["switches"] > 0


@pytest.mark.parametrize("build_flags, flags", [([], []), (["-O0", "-fno-omit-frame-pointer"], []),
                                                ([], ["--call-graph", "fp"])])
def test_a_thread_that_never_wakes(build, start, build_flags, flags):
    need_root()
    process = start_stuck(start, build("waits.c", *build_flags))
    sear("record", "--wall", *flags, "-p", process.pid, "--duration", 0.3)
    stacks = folded()
    stuck = stacks.matching("^stuck;.*start_thread;never_wakes;receive;.*pipe_read.*" + BLOCKED)
    assert stuck >= 295 and stuck == stacks.matching("^stuck;")
    assert stacks.matching("^waits;_start;.*;main;.*futex.*" + BLOCKED) == approx(stuck, abs=2)


def test_only_the_named_thread_and_only_after_the_delay(waits, start):
    process = start_stuck(start, waits)
    sear("record", "--wall", "-F", 100, "-t", process.pid, "-D", 2000, "--duration", 0.2)
    stacks = folded()
    assert 19 <= stacks.total() == stacks.matching("^waits;.*" + BLOCKED) < 150


def test_an_ordinary_user_gets_times_and_user_stacks_and_is_told_the_rest(as_user):
    result = run(*as_user, "record", "--wall", "--", "./waits", "phases")
    truth = printed(result.stdout)
    stacks = folded()
    assert stacks.matching(";main;(phases;)?long_sleep;") > 0.6 * truth["long_sleep"]
    assert stacks.matching(";main;(phases;)?short_sleep;") > 0.3 * truth["short_sleep"]
    assert stacks.total() == approx(sum(truth.values()), rel=0.15)
    assert "waits have no kernel frames" in result.stderr


def test_flame_and_top(waits, start):
    process = start_stuck(start, waits)
    assert "[blocked]" in sear("flame", "--wall", "-p", process.pid, "--duration", 0.3,
                               "-o", "-").stdout
    assert "never_wakes" in sear("flame", "--off-cpu", "-p", process.pid, "--duration", 0.3,
                                 "-o", "-").stdout
    assert "[blocked]" in sear("top", "--stdio", "--wall", "-p", process.pid,
                               "--duration", 0.5).stdout


@pytest.mark.pipeline
def test_waits_keep_their_stacks_when_top_renews_its_tables(build):
    """A few hundred samples of this program fill the tables."""
    table = sear("top", "--stdio", "--wall", "-F", 4000, "--duration", 1.5, "--sort", "comm,sym",
                 "--comms", "restless", "--", build("restless.c")).stdout
    assert re.search(r"% +restless +\[.] \[blocked]", table.rpartition("# Samples")[2])


def test_perf_reads_it(waits, start):
    need_program("perf")
    sear("record", "--wall", "-o", "wall.data", "-p", start_stuck(start, waits).pid,
         "--duration", 0.2)
    count = folded("wall.data").matching(BLOCKED)
    script = run("perf", "script", "-i", "wall.data", "-F", "event,ip").stdout
    assert count >= 390 and script.count("wall-clock") == count
    lanes = as_json("timechart", "-i", "wall.data")["lanes"]
    assert [list(lane["totals_ns"]) for lane in lanes] == [["sleeping"]] * 2


def test_a_container(podman, waits):
    podman.run(podman.root({"/waits": waits}), "/waits", "stuck", name="waiter")

    def is_whole():
        sear("record", "--wall", "--container", "waiter", "--duration", 0.2)
        return folded().matching("^stuck;.*;never_wakes;receive;.*" + BLOCKED) >= 195

    wait_until(is_whole, "the container's thread to block", timeout=20)


@pytest.mark.parametrize("version", [17, pytest.param(8, marks=pytest.mark.slow),
                                     pytest.param(25, marks=pytest.mark.slow)])
def test_java(start, version):
    need_root()
    home = tomcat.JDK if version == 17 else TOOLS / f"jdk{version}"
    need((home / "bin" / "java").exists(), f"JDK {version}")
    run(tomcat.JDK / "bin/javac", "-J-XX:TieredStopAtLevel=1", "--release", "8", "-d", ".",
        PROGRAMS / "java" / "Waits.java")
    java = start(home / "bin/java", "-cp", ".", "Waits", stdin=subprocess.PIPE,
                 stdout=subprocess.PIPE)
    assert java.stdout.readline() == b"ready\n"
    sear("record", "--wall", "-p", java.pid, "--duration", 0.5)
    stacks = folded()
    for thread, calls in [("parker", "Waits.parks;java.util.concurrent.locks.LockSupport.park;"),
                          ("contender", "Waits.wantsLock;"), ("reader", "Waits.reads;java.io.")]:
        assert stacks.matching(f"^{thread};.*start_thread;.*Thread.run;.*{calls}.*{BLOCKED}") > 400
    assert stacks.matching(";Waits.main;Waits.naps;java.lang.Thread.sleep") > 400


@pytest.mark.parametrize("flags, message", [
    (["--off-cpu"], "cannot be used together"),
    (["-C", "0"], "cannot be used with -C"),
    (["-d"], "cannot be used with -b, -d"),
    (["--keep-stacks"], "stack copies cannot be kept"),
])
def test_refusals(flags, message):
    assert message in sear("record", "--wall", *flags, "--", "true", status=2).stderr
    assert os.listdir() == []
