"""Recording tracepoints, breakpoints, groups and several events at once."""
import collections
import os
import re
import resource
from pathlib import Path

import pytest

from counting import (AMD, FIRST_ARGUMENT, GETPGID, INTEL_HYBRID, address_of, faked, opened,
                      perf_command)
from support import CORPUS, SEAR, folded, need_corpus, need_root, run, sear

EXIT_GETPGID = "syscalls:sys_exit_getpgid"
# Each CPU counts its own periods.
ON_ONE_CPU = ["taskset", "-c", min(os.sched_getaffinity(0))]
SAMPLE_ADDR, SAMPLE_BRANCH_STACK, SAMPLE_WEIGHT, SAMPLE_DATA_SRC = 1 << 3, 1 << 11, 1 << 14, 1 << 15
SAMPLE_RAW = 1 << 10


@pytest.fixture
def known(build):
    need_root()
    return build("known_events.c", "-no-pie")


def script(fields, *flags):
    return [line.strip() for line in sear("script", "-F", fields, *flags).stdout.splitlines()
            if line.strip()]


def periods():
    """The period of each sample, by event."""
    found = collections.defaultdict(list)
    for line in script("period,event"):
        period, event = line.split()
        found[event.removesuffix(":")].append(int(period))
    return found


def sample_counts():
    return {event: len(each) for event, each in periods().items()}


def test_every_hit_of_tracepoints_and_breakpoints_is_in_one_recording(known):
    write, call = f"mem:{address_of(known, 'watched')}:w", f"mem:{address_of(known, 'step')}:x"
    sear("record", "-e", "syscalls:sys_*_getpgid", "-e", f"{write},{call}", known, 500, "fork")
    assert sample_counts() == {GETPGID: 1000, EXIT_GETPGID: 1000, write: 1000, call: 1000}
    report = sear("report", "--stdio").stdout
    assert len(re.findall(r"^# Samples: 1000 +of event", report, re.M)) == 4


def test_a_filter_keeps_exactly_the_hits_that_pass(known):
    sear("record", "-e", GETPGID, "--filter", f"pid > {FIRST_ARGUMENT + 96}", known, 100)
    assert script("trace") == [f"pid: {FIRST_ARGUMENT + number:#010x}" for number in (97, 98, 99)]
    assert f"33.33%  pid: {FIRST_ARGUMENT + 98:#010x}" in sear("report", "--stdio").stdout


def test_terms_apply_to_their_own_event(known):
    write = f"mem:{address_of(known, 'watched')}:w"
    sear("record", "-c", 50, "-e", f"{GETPGID}/period=10,call-graph=dwarf,name=deep/", "-e", write,
         *ON_ONE_CPU, known, 1000)
    assert periods() == {"deep": [10] * 100, write: [50] * 20}
    assert folded("profile.sear", "--event", "deep").matching("_start;.*;main;.*step;") == 100
    assert folded("profile.sear", "--event", write) == {"known_events;step": 20}


def test_g_gives_tracepoints_whole_stacks(known):
    sear("record", "-g", "-e", GETPGID, known, 20)
    assert folded().matching(r"^known_events;_start;.*;main;.*step;\w*getpgid") == 20


def test_each_member_of_a_plain_group_is_sampled(known):
    sear("record", "-e", f"{{{GETPGID},{EXIT_GETPGID}}}", known, 30)
    assert sample_counts() == {GETPGID: 30, EXIT_GETPGID: 30}


def test_with_s_the_leader_is_sampled_and_the_members_are_read(known):
    write = f"mem:{address_of(known, 'watched')}:w"
    sear("record", "-e", f"{{{EXIT_GETPGID}/period=10/,{GETPGID},{write}}}:S", "-g", "-i",
         *ON_ONE_CPU, known, 1000)
    assert periods() == {event: [10] * 100 for event in (EXIT_GETPGID, GETPGID, write)}
    assert folded("profile.sear", "--event", write).matching(";main;") == 100
    assert not any("pid:" in line for line in script("trace"))


def test_fields_are_printed_as_perf_prints_them(known):
    events = ("sched:sched_switch,sched:sched_process_exec,sched:sched_process_fork,kmem:kmalloc,"
              "raw_syscalls:sys_enter,syscalls:sys_enter_openat,timer:hrtimer_start")
    run(*perf_command(), "record", "-N", "-o", "perf.data", "-e", events,
        "sh", "-c", "sleep 0.01; :")
    fields = ["script", "-i", "perf.data", "-F", "event,trace"]
    ours = sear(*fields).stdout
    assert "==> next_comm=" in ours and ours == run("perf", *fields).stdout


def test_a_recording_names_the_kernel_functions_in_fields(known):
    sear("record", "-e", "kmem:kmalloc", known, 1)
    assert re.search(r"call_site=[a-z_]\w+\+0x", "\n".join(script("trace")))
    assert "call_site=0x" not in sear("report", "--stdio").stdout


def with_descriptors(soft, hard):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))}


def test_every_system_call_within_a_low_soft_limit(known):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    result = sear("record", "-e", "syscalls:*", "sh", "-c", f"ulimit -Sn; exec {known} 40",
                  **with_descriptors(256, hard))
    assert result.stdout == "256\n"
    assert sample_counts().items() >= {GETPGID: 40, EXIT_GETPGID: 40}.items()


def test_a_hard_limit_that_is_too_low_is_explained(known):
    result = run("setpriv", "--bounding-set", "-sys_resource", SEAR, "record", "-e", "syscalls:*",
                 "touch", "ran", status=1, **with_descriptors(256, 256))
    assert "the limit is 256" in result.stderr and not Path("ran").exists()


@pytest.mark.pipeline
def test_kept_and_lost_add_up_in_a_tiny_ring(known):
    result = sear("record", "-m", 1, "-e", GETPGID, "sh", "-c",
                  f"kill -STOP $PPID; {known} 20000; kill -CONT $PPID")
    lost = int(re.search(r"(\d+) lost", result.stderr)[1])
    assert lost > 0 and sample_counts()[GETPGID] + lost == 20000


def test_the_losses_of_perf_are_counted_once(known):
    run(*perf_command(), "record", "-N", "-m", 1, "-o", "perf.data", "-e", GETPGID, "sh", "-c",
        f"kill -STOP $PPID; {known} 5000; kill -CONT $PPID; sleep 0.1; {known} 1", status=None)
    warning = sear("script", "-i", "perf.data").stderr
    assert 0 < int(re.search(r"(\d+) samples were lost", warning)[1]) < 6000


def test_exact_counts_are_not_called_rough(known):
    assert "-F" not in sear("record", "-e", GETPGID, known, 3).stderr
    assert "none of the events happened" in sear("record", "-e", GETPGID, "true").stderr


def test_d_records_the_address(known):
    address = address_of(known, "watched")
    sear("record", "-d", "-W", "-e", f"mem:{address}:w", known, 5)
    assert [int(line, 16) for line in script("addr")] == [int(address, 16)] * 5


def test_phys_data_records_where_the_page_is(known):
    address = int(address_of(known, "watched"), 16)
    sear("record", "--phys-data", "-e", f"mem:{address:#x}:w", known, 5)
    physical = [int(line, 16) for line in script("phys_addr")]
    assert len(physical) == 5
    assert all(place != address and place % 4096 == address % 4096 for place in physical)


@pytest.mark.parametrize("flag, share", [("--all-user", 0), ("--all-kernel", 100)])
def test_one_privilege_level_for_all_events(known, flag, share):
    sear("record", flag, "-e", "page-faults", "-c", 1, known, 1)
    assert folded("profile.sear", "--mark").share(r"_\[k\]$") == share


def test_switch_events_show_a_sleep():
    sear("record", "--switch-events", "sleep", 0.2)
    text = sear("script", "-G", "--show-switch-events").stdout
    switches = re.findall(r"([\d.]+): PERF_RECORD_SWITCH (OUT|IN)", text)
    assert any((went, came) == ("OUT", "IN") and float(end) - float(begin) > 0.15
               for (begin, went), (end, came) in zip(switches, switches[1:]))


def test_a_low_rate_gets_a_ring_for_many_samples():
    need_root()
    maps = sear("record", "-F", 99, "sh", "-c", "grep perf_event /proc/$PPID/maps").stdout
    largest = max(int(end, 16) - int(begin, 16)
                  for begin, end in re.findall(r"^(\w+)-(\w+)", maps, re.M))
    assert largest > min(60 * 65528, (64 << 20) // os.cpu_count())


@pytest.mark.parametrize("flags, sample_bits, branch_bits", [
    ("-b", SAMPLE_BRANCH_STACK, 0b1000),
    ("-j any_call,u", SAMPLE_BRANCH_STACK, 0b10001),
    ("--call-graph lbr", SAMPLE_BRANCH_STACK, 1 | 1 << 11 | 1 << 14 | 1 << 15),
    ("-d -W", SAMPLE_ADDR | SAMPLE_DATA_SRC | SAMPLE_WEIGHT, 0),
    ("-R", SAMPLE_RAW, 0),
])
def test_what_hardware_is_asked_for(build, flags, sample_bits, branch_bits):
    sear("record", "-e", "cycles:upp", *flags.split(), "true", env=faked(build, AMD))
    attr = opened()[-1]
    assert attr["sample_type"] & sample_bits == sample_bits
    assert (attr["branch_sample_type"], attr["precise_ip"]) == (branch_bits, 2)


def test_each_core_type_is_sampled_on_its_own_cpus(build):
    sear("record", "-e", "cycles:u", "true", env=faked(build, INTEL_HYBRID))
    assert {(attr["config"] >> 32, attr["cpu"]) for attr in opened()} <= {(4, 0), (10, 1)}
    assert sear("evlist").stdout.split() == ["cpu_core/cycles/u", "cpu_atom/cycles/u"]


@pytest.mark.parametrize("line, status, message", [
    ("-b -e cpu-clock", 1, "cannot record branches with cpu-clock"),
    ("--call-graph lbr -e cpu-clock", 1, "cannot record branches with cpu-clock"),
    ("-b --call-graph lbr", 2, "the same hardware"),
    ("-j sideways", 2, "unknown kind of branch"),
    ("-e {cs,faults:S}", 2, "belongs on the whole group"),
    ("-e duration_time", 2, "cannot be sampled"),
])
def test_what_cannot_be_sampled_is_explained(line, status, message):
    assert message in sear("record", *line.split(), "true", status=status).stderr


def test_stacks_come_from_the_branch_call_stack_of_a_real_recording():
    need_corpus()
    path = next(CORPUS.rglob("perfparser-vector_static_gcc-lbr.data"))

    def callers(*program):
        """perf shows where the last call went instead of the sampled address."""
        samples = run(*program, "script", "-i", path, "-F", "ip").stdout.strip().split("\n\n")
        return [[word for word in sample.split() if word != "0"][1:] for sample in samples[-7:]]

    ours = callers(SEAR)
    assert max(map(len, ours)) >= 4 and ours == callers(*perf_command())
