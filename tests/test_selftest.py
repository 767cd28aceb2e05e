"""sear test tells a working machine from one that is locked down or broken."""
import json
import re
import shutil

import pytest

from counting import faked
from support import SEAR, need_root, run, sear

HARDWARE, BREAKPOINT, KPROBES = 3, 4, 12


def by_number(text):
    return {check["number"]: check for check in json.loads(text)["checks"]}


def with_result(checks, result):
    return {number for number, check in checks.items() if check["result"] == result}


def test_everything_that_this_kernel_has_works():
    need_root()
    checks = by_number(sear("test", "--json", status=None).stdout)
    assert [check for check in checks.values() if check["result"] == "failed"] == []
    assert with_result(checks, "skipped") <= {HARDWARE, BREAKPOINT, KPROBES}
    assert checks[10]["detail"] == "1000 entries and 1000 returns for 1000 calls"


def test_selection_and_layout():
    assert sear("test", "list", "2", "CGROUP").stdout == "  2: Counting CPU time\n 13: Cgroups\n"
    assert len(json.loads(sear("test", "--json", "list").stdout)) == 16
    text = sear("test", "-v", "-F", "-s", "time", "1", "2").stdout
    assert re.search(r"^kernel +\S+ \w+$", text, re.M)
    assert re.search(r"\n\n  1: Counting page faults +: Ok\n +5\d\d faults for 500 new pages\n"
                     r"  2: Counting CPU time +: Skip\n.*\n\n1 ok, 1 skipped, 0 failed\n$", text)
    assert "no check matches '99'" in sear("test", "99", status=2).stderr


def test_a_counter_that_gives_wrong_counts_fails(build):
    environment = faked(build, FAKE_COUNTS="0:0=5,1,1 0:1=5,1,1")
    text = sear("test", "hardware", env=environment, status=1).stdout
    assert re.search(r"FAILED!\n +\d+ cycles and \d+ instructions for .*\n +fix: ", text)


def test_a_stripped_sear_still_checks_unwinding():
    run("strip", shutil.copy(SEAR, "stripped"))
    text = run("./stripped", "test", "-v", 6).stdout
    assert re.search(r"Ok\n +\d+ of \d+ stacks are whole\n", text)


@pytest.fixture(scope="module")
def in_guest(guest):
    return guest("""
        sear test --json cgroups >no-controller
        echo +pids >/sys/fs/cgroup/cgroup.subtree_control
        sear test --json >root || true
        as-nobody sear test --json >locked || echo $? >status
        echo 2 >/proc/sys/kernel/perf_event_paranoid
        as-nobody sear test --json >user || true
        echo 2 >/proc/sys/kernel/kptr_restrict
        echo 500 >/proc/sys/kernel/perf_event_max_sample_rate
        echo 8 >/proc/sys/kernel/perf_event_mlock_kb
        sear test --json 'kernel names' rate >limited || true
        as-nobody sh -c 'ulimit -l 64; sear test --json rings' >unlockable || true
        cat /sys/kernel/tracing/dynamic_events >left
        find /sys/fs/cgroup -name 'sear*' >>left""")


def test_root_in_a_guest_has_kprobes_and_leaves_nothing(in_guest):
    checks = by_number(in_guest.read("root"))
    assert [check for check in checks.values() if check["result"] != "ok"] == [checks[HARDWARE]]
    assert in_guest.read("left") == ""
    assert "subtree_control" in by_number(in_guest.read("no-controller"))[13]["fix"]


def test_a_locked_machine_fails_with_the_fix(in_guest):
    checks = by_number(in_guest.read("locked"))
    assert in_guest.read("status") == "1\n" and with_result(checks, "ok") == set()
    assert checks[1]["result"] == "failed" and "perf_event_paranoid=2" in checks[1]["fix"]


def test_an_ordinary_user_skips_what_needs_root(in_guest):
    checks = by_number(in_guest.read("user"))
    assert with_result(checks, "failed") == set()
    assert with_result(checks, "skipped") == {HARDWARE, 7, 8, 9, 10, 11, KPROBES, 13}
    assert all(checks[number]["fix"] for number in with_result(checks, "skipped"))


def test_tight_limits_are_found(in_guest):
    checks = {**by_number(in_guest.read("limited")), **by_number(in_guest.read("unlockable"))}
    assert checks[7]["result"] == "skipped" and "kptr_restrict" in checks[7]["fix"]
    assert checks[14]["result"] == "failed" and "max_sample_rate" in checks[14]["fix"]
    assert checks[15]["result"] == "failed" and "mlock_kb" in checks[15]["fix"]
