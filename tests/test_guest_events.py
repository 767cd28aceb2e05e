"""Counting and tracing that need a machine of their own, on a kernel older than the host's."""
import re

import pytest

from counting import GETPGID, json_lines, value_of
from support import sear

SCRIPT = f"""
attempt() {{ name=$1; shift; "$@" 2>$name || echo "status $?" >>$name; }}
echo 'taskset 1 known_events 100; taskset 2 known_events 30' >calls

attempt default sear stat -a sleep 1
attempt threads sear stat -j -a --per-thread -e cs sleep 0.2
attempt by-cpu sear stat -j -a -A -e {GETPGID} sh calls
attempt one-cpu sear stat -j -C 1 -e {GETPGID} sh calls
attempt shared taskset 1 sear record -o shared.sear -e '{{{GETPGID}/period=10/,cs}}:S' \\
    known_events 100

for level in 3 2 -1; do
    sysctl -q kernel.perf_event_paranoid=$level
    attempt own$level as-nobody sear stat -j -e faults true
    attempt all$level as-nobody sear stat -j -e faults -a true
done
attempt closed as-nobody sear stat -e {GETPGID} true
sh -c "$(sed -n 's/.*sudo //p' closed)"
attempt open as-nobody sear stat -j -e {GETPGID} known_events 5
sysctl -q kernel.perf_event_paranoid=2
attempt tracing as-nobody sear record -e sched:sched_switch true

sysctl -q kernel.kptr_restrict=2
attempt hidden sear record -o hidden.sear -e kmem:kmalloc true
sysctl -q kernel.kptr_restrict=0

attempt entries sear stat -e 'syscalls:sys_enter_*' -a sh calls
attempt everything sear record -o all.sear -F 99 -e cpu-clock -e syscalls:* -ag -- sh calls
"""


@pytest.fixture(scope="module")
def machine(guest, build):
    return guest(SCRIPT, programs=[build("known_events.c", "-no-pie")], cpus=2)


def rows(machine, name):
    assert "status" not in machine.read(name)
    return json_lines(machine.read(name))


def test_stat_a_counts_every_cpu(machine):
    text = machine.read("default")
    assert "stats for 'system wide'" in text and "<not supported>      cycles" in text
    assert 1.5 < float(re.search(r"cpu-clock +# +([\d.]+) CPUs", text)[1]) < 2.5


def test_stat_a_counts_every_system_call(machine):
    counts = dict(map(reversed, re.findall(r"(\d+) +(syscalls:\w+)", machine.read("entries"))))
    assert len(counts) > 300 and counts[GETPGID] == "130"


def test_counts_by_cpu(machine):
    assert {row["cpu"]: value_of(row) for row in rows(machine, "by-cpu")} == {"0": 100, "1": 30}
    assert [value_of(row) for row in rows(machine, "one-cpu")] == [30]


def test_the_threads_of_the_whole_machine_that_counted_anything(machine):
    threads = rows(machine, "threads")
    assert all(value_of(row) > 0 for row in threads) and len(threads) > 1


def test_a_timer_and_every_system_call_in_one_recording(machine):
    assert "status" not in machine.read("everything")
    text = sear("script", "-i", machine.folder / "all.sear", "-F", "comm,event", "-G").stdout
    assert re.search(rf"known_events +{GETPGID}", text) and "cpu-clock" in text


def test_s_on_a_kernel_that_cannot_inherit_it(machine):
    assert "leaves out children" in machine.read("shared")
    text = sear("script", "-i", machine.folder / "shared.sear", "-F", "period,event").stdout
    assert re.findall(rf"(\d+) +{GETPGID}", text) == ["10"] * 10


def test_each_level_of_paranoia_counts_what_it_may_or_says_why_not(machine):
    assert "sysctl kernel.perf_event_paranoid=2\nstatus 1" in machine.read("own3")
    assert [row["event"] for row in rows(machine, "own2")] == ["faults:u"]
    for name in ["all3", "all2"]:
        assert "sysctl kernel.perf_event_paranoid=0\nstatus 1" in machine.read(name)
    assert [row["event"] for row in rows(machine, "all-1")] == ["faults"]
    assert "sysctl kernel.perf_event_paranoid=-1\nstatus 1" in machine.read("tracing")


def test_the_advice_on_tracefs_works(machine):
    assert "Permission denied" in machine.read("closed")
    assert [value_of(row) for row in rows(machine, "open")] == [5]


def test_hidden_kernel_symbols_leave_addresses_in_fields(machine):
    assert "kptr_restrict" in machine.read("hidden")
    text = sear("script", "-i", machine.folder / "hidden.sear", "-F", "trace").stdout
    assert set(re.findall(r"call_site=(..)", text)) == {"0x"}
