"""sear lock, on a mutex that is held for a known time and on the kernel's locks."""
import re
import shutil
from pathlib import Path

import pytest

from support import need_root, sear
from tracing import as_json, only, perf

MILLISECOND = 1_000_000
UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


@pytest.fixture(scope="module")
def recording(build, tmp_path_factory):
    need_root()
    path = tmp_path_factory.mktemp("lock") / "locks.sear"
    sear("lock", "record", "-o", path, build("known_locks.c", "-g"))
    return path


def entries(recording, *words):
    return as_json("lock", "-i", recording, *words)["entries"]


def test_a_mutex_is_blamed_on_its_caller(recording):
    wait = only(entries(recording, "contention"), type="mutex:user", contended=1)
    assert re.fullmatch(r"update_ledger \(known_locks.c:\d+\)", wait["caller"])
    assert wait["wait_total_ns"] == wait["wait_max_ns"] >= 100 * MILLISECOND


def test_the_wait_lies_between_its_two_events(recording):
    events = re.findall(r"^ *waiter +([\d.]+): +syscalls:sys_(?:enter|exit)_futex",
                        sear("script", "-i", recording, "-F", "comm,time,event", "--ns").stdout,
                        re.M)
    began, ended = [int(time.replace(".", "")) for time in events[:2]]
    wait = only(entries(recording, "contention", "-Y", "mutex:user"))
    assert wait["wait_total_ns"] == ended - began


def test_by_lock_thread_and_stack(recording):
    assert only(entries(recording, "report"), name="ledger_lock", acquired=1)
    assert only(entries(recording, "report", "-c"), name="ledger_lock", contended=1)
    assert only(entries(recording, "contention", "-l"), name="ledger_lock")
    assert only(entries(recording, "contention", "-t", "-Y", "*:user"))["comm"] == "waiter"
    stack = only(entries(recording, "contention", "--stacks"), type="mutex:user")["stack"]
    assert "update_ledger;wait_for_ledger" in ";".join(stack)
    assert only(entries(recording, "info", "-m"), name="ledger_lock")["address"].startswith("0x")
    assert only(entries(recording, "info", "-t"), comm="waiter")


def test_a_join_is_no_contention(recording):
    result = sear("lock", "contention", "-i", recording)
    assert " join " not in result.stdout and "-Y '*' shows them" in result.stderr
    assert only(entries(recording, "contention", "-Y", "*"), type="join")["caller"][:4] == "main"


def test_columns_order_and_length(recording):
    lines = sear("lock", "contention", "-i", recording, "-Y", "*", "-F", "wait_max", "-k", "type",
                 "-E", "1").stdout.splitlines()
    assert lines[0].split() == ["max", "wait", "type", "caller"] and " join " in lines[1]
    assert re.fullmatch(r" \.\.\. and \d+ more", lines[2])


@pytest.mark.pipeline
def test_live_contention_in_the_kernel(build):
    need_root()
    found = as_json("lock", "contention", "--json", "--", "sh", "-c",
                    f"{build('known_locks.c', '-g')} map")["entries"]
    callers = [entry["caller"] for entry in found if entry["type"].startswith("rwsem")]
    assert any(re.match(r"\w*(mmap|munmap|populate)\w*\+0x", caller) for caller in callers)
    assert not any(re.match("down_|rwsem_", caller) for caller in callers)


def test_the_totals_of_perfs_recording_are_perfs(build):
    perf("lock", "record", "-o", "perf.data", "--", build("known_locks.c", "-g"), "map")
    theirs = re.findall(r"^ +(\d+) +([\d.]+) +(\w+) .* (\d+) +\S+$",
                        perf("lock", "-i", "perf.data", "contention", "-t").stderr, re.M)
    ours = entries("perf.data", "contention", "-t")
    assert len(ours) == len(theirs) > 0
    for count, total, unit, tid in theirs:
        row = only(ours, tid=int(tid), contended=int(count))
        assert row["wait_total_ns"] / UNITS[unit] == pytest.approx(float(total), abs=0.011)


@pytest.mark.parametrize("words, message", [
    (["report", "-k", "longest"], "--key has no key 'longest'"),
    (["contention", "-Y", "mutx"], "'mutx' is no type of lock"),
    (["contention", "-t", "-l"], "choose one of"),
    (["contention", "-i", "file", "true"], "-i cannot be used with a target"),
])
def test_wrong_usage(words, message):
    assert message in sear("lock", *words, status=2).stderr


def test_a_locks_name_outlives_the_program(build):
    need_root()
    shutil.copy(build("known_locks.c", "-g"), "program")
    sear("lock", "record", "./program")
    before = sear("lock", "report").stdout
    Path("program").unlink()
    assert sear("lock", "report").stdout == before and "ledger_lock" in before
