"""sear trace, on a program whose system calls are known."""
import re
import signal
import subprocess
from pathlib import Path

import pytest

from counting import json_lines
from support import AS_NOBODY, SEAR, need_root, run, sear, wait_until
from tracing import only, perf

MILLISECOND = 1_000_000


@pytest.fixture
def program(build):
    need_root()
    return build("known_calls.c")


def traced(program, *flags):
    return json_lines(sear("trace", "--json", "-o", "-", *flags, program, status=3).stdout)


def shown():
    return Path("out").read_text() if Path("out").exists() else ""


@pytest.mark.pipeline
def test_the_summary_counts_calls_failures_and_time(program):
    [summary] = traced(program, "-s")
    calls = only(summary["threads"], comm="known_calls")["syscalls"]
    assert only(calls, syscall="getppid")["calls"] == 1000 and summary["lost"] == 0
    assert only(calls, syscall="fsync", calls=2, errors=1)["errnos"] == "EBADF: 1"
    assert only(calls, syscall="rt_sigreturn", calls=1, errors=0)
    assert only(calls, syscall="clock_nanosleep")["total_ns"] >= 120 * MILLISECOND
    assert [call["total_ns"] for call in calls] == sorted(
        (call["total_ns"] for call in calls), reverse=True)


@pytest.mark.parametrize("choice, names", [
    ("fsync,kill", {"fsync", "kill"}), ("get*pid", {"getpid", "getppid"}),
    ("get*pid,!getppid", {"getpid"}), ("rt_sigreturn", {"rt_sigreturn"}),
])
def test_e_takes_lists_and_globs(program, choice, names):
    assert {line["syscall"] for line in traced(program, "-e", choice)} == names


def test_an_exclamation_mark_leaves_out_its_list(program):
    names = {line["syscall"] for line in traced(program, "-e", "!getppid,fsync")}
    assert "kill" in names and not names & {"getppid", "fsync"}


def test_failure_and_duration(program):
    failed = traced(program, "--failure")
    assert all(line["result"] < 0 for line in failed) and only(failed, errno="EBADF")
    slow = traced(program, "--duration", "110")
    assert all(line["duration_ns"] >= 110 * MILLISECOND for line in slow)
    assert only(slow, syscall="clock_nanosleep")


@pytest.mark.pipeline
def test_call_graph_names_the_code(program):
    line = traced(program, "-e", "clock_nanosleep", "--call-graph", "dwarf")[-1]
    assert "nap;main" in ";".join(line["stack"]) and "sleep" in line["stack"][0]
    line = traced(program, "-e", "kill", "--max-stack", "2")[-1]
    assert len(line["stack"]) == 2 and line["stack"][1] == "main"


def test_page_faults_name_code_and_data(build):
    need_root()
    lines = json_lines(sear("trace", "-F", "min", "-S", "--json", "-o", "-",
                            build("known_memory.c")).stdout)
    touched = [line for line in lines if line.get("data_symbol") == "big_table"]
    assert [line["symbol"] for line in touched].count("touch") == 300
    assert lines[-1]["threads"][0]["minor_faults"] == len(lines) - 1


def test_tracepoints_stand_among_the_calls(program):
    lines = traced(program, "-e", "kill,signal:signal_generate")
    assert only(lines, syscall="kill")
    assert any(f"sig={signal.SIGUSR1:d} " in line.get("fields", "") for line in lines)


def test_max_events_and_an_existing_output(program):
    Path("out").write_text("earlier")
    sear("trace", "--max-events", "5", "-e", "getppid", "-o", "out", program, status=None)
    assert Path("out").read_text().count("getppid") == 5
    assert Path("out.old").read_text() == "earlier"


def test_a_running_process_shows_its_files_and_the_call_that_it_waits_in(start):
    need_root()
    with open("log", "w") as log:
        target = start("cat", stdin=subprocess.PIPE, stdout=log, bufsize=0)
    wait_until(lambda: "pipe" in Path(f"/proc/{target.pid}/wchan").read_text())
    tracer = start(SEAR, "trace", "-p", target.pid, "-e", "read,write", "-o", "out")
    wait_until(lambda: target.stdin.write(b"x") and "write(" in shown())
    wait_until(lambda: re.search(r"read\(fd: 0<pipe:.*\) \.\.\.\n$", shown()))
    assert f"write(fd: 1<{Path('log').resolve()}>" in shown()
    assert "TracerPid:\t0\n" in Path(f"/proc/{target.pid}/status").read_text()
    target.stdin.close()
    assert tracer.wait(60) == 0


def test_a_container_is_traced_alone(program, podman, start):
    root = podman.root({"known_calls": program})
    script = "until [ -e /go ]; do /bin/sleep 0.05; done; /known_calls; sleep 600"
    container = podman.run(root, "sh", "-c", script, name="calls")
    tracer = start(SEAR, "trace", "--container", "calls", "-e", "getppid,kill,execve", "-o", "out")
    wait_until(lambda: "execve" in shown())
    run(program, status=3)
    container.exec("touch", "/go")
    wait_until(lambda: "kill(" in shown())
    assert len(re.findall(r"known_calls/\d+ getppid", shown())) == 1000
    tracer.terminate()
    assert tracer.wait(60) == 0


def test_the_summary_of_perfs_recording_is_perfs(program):
    perf("trace", "record", "-o", "perf.data", "--", "sh", "-c", f"{program}; ls /")
    row = r"^ +(\w+) +(\d+) +(\d+) +([\d.]+) +([\d.]+) +([\d.]+) +([\d.]+) +([\d.]+)%"

    def rows(text):
        return sorted((name, int(calls), int(errors), float(total), float(most))
                      for name, calls, errors, total, _, _, most, _ in re.findall(row, text, re.M)
                      if name != "rt_sigreturn")

    ours = rows(sear("trace", "-s", "-i", "perf.data").stdout)
    theirs = rows(perf("trace", "-s", "-i", "perf.data").stderr)
    assert len(ours) == len(theirs) > 30
    for mine, other in zip(ours, theirs):
        assert mine[:3] == other[:3] and mine[3:] == pytest.approx(other[3:], abs=0.0011)


@pytest.mark.parametrize("words, message", [
    (["-e", "opnat", "true"], "did you mean openat?"),
    (["-F", "some", "true"], "not one of all, maj and min"),
    (["--no-syscalls", "true"], "nothing to trace"),
    (["-i", "file", "true"], "-i cannot be used with a command"),
])
def test_wrong_usage(words, message):
    assert message in sear("trace", *words, status=2).stderr


@pytest.mark.parametrize("words", [
    ["trace"], ["lock", "report"], ["kmem", "stat"], ["mem", "report"], ["kvm", "stat", "report"]])
def test_a_recording_of_another_kind_is_refused_with_the_right_command(words):
    Path("stacks").write_text("main;work 3\n")
    result = sear(*words, "-i", "stacks", status=1)
    assert f"make one with: sear {words[0]} " in result.stderr and result.stdout == ""


def test_an_ordinary_user_is_told_what_is_missing():
    need_root()
    with open(SEAR, "rb") as binary:
        result = subprocess.run([*AS_NOBODY, "/proc/self/fd/0", "trace", "true"], stdin=binary,
                                cwd="/", capture_output=True, text=True)
    assert result.returncode == 1 and "root" in result.stderr
