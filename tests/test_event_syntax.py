"""From an event's text to what the kernel is asked for, on this machine and on laid-out ones."""
import json
import re

import pytest
from hypothesis import given, strategies as st

from counting import (AMD, ARM, ARM_BIG_LITTLE, INTEL_HYBRID, counts, faked, opened, stat_rows,
                      value_of)
from support import need_program, need_root, run, sear

CORE, ATOM = 4 << 32, 10 << 32


def encodings(attrs):
    return [(attr["type"], attr["config"], attr["config1"]) for attr in attrs]


@pytest.mark.parametrize("text", [
    "cycles,cpu-cycles,instructions,branches,branch-misses,bus-cycles,ref-cycles,cache-misses",
    "cache-references,stalled-cycles-backend,idle-cycles-frontend,r1a8,r00c0:u",
    "L1-dcache-load-misses,L1-icache-loads,LLC-stores,dTLB-prefetch-misses,iTLB-loads,node-loads",
    "l1d-miss,branch-load-misses,L1-data-write-access,LLC",
    "cycles:u,cycles:k,cycles:h,cycles:uk,cycles:I,cycles:D,cycles:e,cycles:pp",
    "{cycles,instructions}:u,{cycles:k,branches}:u,{cycles,branches}:D",
])
def test_events_are_encoded_as_perf_encodes_them(build, text):
    need_program("perf")
    need_root()
    keys = ["type", "config", "exclude_user", "exclude_kernel", "exclude_hv", "exclude_idle",
            "precise_ip", "pinned", "exclusive", "is_member"]
    sear("stat", "-e", text, "true", env=faked(build))
    ours = [[attr[key] for key in keys] for attr in opened()]
    # perf reads a group in a way that the fake does not follow, and then fails.
    run("perf", "stat", "-e", text, "true", env=faked(build), status=None)
    assert ours == [[attr[key] for key in keys] for attr in opened()]


def test_guest_and_host_modifiers(build):
    sear("stat", "-e", "cycles,cycles:G,cycles:H,cycles:GH,cycles:P", "true", env=faked(build))
    attrs = opened()
    assert [(attr["exclude_host"], attr["exclude_guest"]) for attr in attrs[:4]] == [
        (0, 1), (1, 0), (0, 1), (0, 0)]
    assert attrs[4]["precise_ip"] == 3


@pytest.mark.parametrize("machine, text, expected", [
    (INTEL_HYBRID, "cycles:u", {"cpu_core/cycles/u": (0, CORE, 0),
                                "cpu_atom/cycles/u": (0, ATOM, 0)}),
    (INTEL_HYBRID, "LLC-loads", {"cpu_core/LLC-loads/": (3, CORE | 2, 0),
                                 "cpu_atom/LLC-loads/": (3, ATOM | 2, 0)}),
    (INTEL_HYBRID, "r1c2", {"cpu_core/r1c2/": (4, 0x1c2, 0), "cpu_atom/r1c2/": (10, 0x1c2, 0)}),
    (INTEL_HYBRID, "cpu/event=0x3c/", {"cpu_core/event=0x3c/": (4, 0x3c, 0),
                                       "cpu_atom/event=0x3c/": (10, 0x3c, 0)}),
    (INTEL_HYBRID, "mem-loads", {"cpu_core/mem-loads/": (4, 0x1cd, 3),
                                 "cpu_atom/mem-loads/": (10, 0x5d0, 3)}),
    (INTEL_HYBRID, "cpu_atom/instructions/", {"cpu_atom/instructions/": (0, ATOM | 1, 0)}),
    (INTEL_HYBRID, "slots", {"cpu_core/slots/": (4, 0x400, 0)}),
    (INTEL_HYBRID, "cpu_core/ldlat=30,mem-loads,name=slow/", {"slow": (4, 0x1cd, 30)}),
    (INTEL_HYBRID, "cpu_core/event=0xa8,umask=1,inv,cmask=2,name='a,b'/",
     {"a,b": (4, 0x28001a8, 0)}),
    (AMD, "cpu/event=0x28f,umask=3/", {"cpu/event=0x28f,umask=3/": (4, 0x20000038f, 0)}),
    (AMD, "cpu/config=0x1234,config1=7/", {"cpu/config=0x1234,config1=7/": (4, 0x1234, 7)}),
    (AMD, "ibs_op//,ibs_op/cnt_ctl/",
     {"ibs_op//": (11, 0, 0), "ibs_op/cnt_ctl/": (11, 1 << 19, 0)}),
    (AMD, "amd_l3/by-core,coreid=5/", {"amd_l3/by-core,coreid=5/": (12, 5 << 42 | 4, 0)}),
    (AMD, "cycles", {"cycles": (0, 0, 0)}),
    (ARM, "L2D_CACHE,armv8_pmuv3/event=0x19,long/", {
        "L2D_CACHE": (8, 0x16, 0), "armv8_pmuv3/event=0x19,long/": (8, 0x19, 1)}),
    (ARM_BIG_LITTLE, "cycles", {"armv8_cortex_a53/cycles/": (8, 0x11, 0),
                                "armv8_cortex_a72/cycles/": (9, 0x11, 0)}),
])
def test_pmus_of_sysfs(build, machine, text, expected):
    need_root()
    names = list(counts("-e", text, "true", env=faked(build, machine)))
    assert dict(zip(names, encodings(opened()))) == expected


def test_a_group_becomes_one_for_each_core_type(build):
    sear("stat", "-e", "{cycles,instructions}", "true", env=faked(build, INTEL_HYBRID))
    assert [(attr["config"], attr["is_member"]) for attr in opened()] == [
        (CORE, 0), (CORE | 1, 1), (ATOM, 0), (ATOM | 1, 1)]


def test_a_core_type_is_opened_only_on_its_own_cpus(build):
    sear("stat", "-C", "0", "-e", "cycles", "true", env=faked(build, INTEL_HYBRID))
    assert [(attr["config"], attr["cpu"]) for attr in opened()] == [(CORE, 0)]


@pytest.mark.parametrize("machine, readings", [
    (INTEL_HYBRID, "0:400000000=100,1,1 0:400000001=300,1,1 0:a00000000=50,1,1 0:a00000001=25,1,1"),
    (ARM_BIG_LITTLE, "8:11=100,1,1 8:8=300,1,1 9:11=50,1,1 9:8=25,1,1"),
])
def test_ratios_stay_within_a_core_type(build, machine, readings):
    rows = stat_rows("-e", "cycles,instructions", "true",
                     env=faked(build, machine, FAKE_COUNTS=readings))
    assert [row["metric-value"] for row in rows if row["metric-unit"]] == [3, 0.5]


def test_units_scales_and_numbered_units(build):
    env = faked(build, INTEL_HYBRID,
                FAKE_COUNTS=f"20:2={3 << 31},1,1 21:304=16384,1,1 22:304=32768,1,1")
    events = ["-e", "power/energy-pkg/,imc/cas_count_read/", "true"]
    assert [(value_of(row), row["unit"]) for row in stat_rows(*events, env=env)] == [
        (1.5, "Joules"), (3, "MiB")]
    assert {(attr["pid"], attr["cpu"]) for attr in opened()} == {(-1, 0)}
    assert [value_of(row) for row in stat_rows("--no-merge", *events, env=env)] == [1.5, 1, 2]


def test_vendor_names_come_from_libpfm(build):
    need_root()
    env = faked(build, {"cpu": {"type": 4}}, LIBPFM_FORCE_PMU="skl")
    sear("stat", "-e", "l1d.replacement:u,BR_MISP_RETIRED:NEAR_CALL,skl::L1D:REPLACEMENT:c=2",
         "true", env=env)
    attrs = opened()
    assert [attr["config"] & 0xff00ffff for attr in attrs] == [0x151, 0x2c5, 0x2000151]
    assert [attr["exclude_kernel"] for attr in attrs] == [1, 0, 0]
    assert "did you mean 'l1d.replacement'" in sear("stat", "-e", "l1d.replacment", "true", env=env,
                                                    status=2).stderr
    assert re.search(r"l1d\.replacement +\[Vendor event\]", sear("list", "l1d*", env=env).stdout)


@pytest.mark.parametrize("marked, message", [
    ("cs,^cycels", "did you mean 'cycles'"),
    ("^cycels:u", "did you mean 'cycles'"),
    ("^L1-dcache-load-mises", "did you mean 'L1-dcache-load-misses'"),
    ("^iTLB-stores", "unknown event"),
    ("cycles:u^x", "unknown modifier 'x'"),
    ("cycles:ppp^p", "highest precision"),
    ("cycles:^", "expected a modifier"),
    ("{cs,faults^", "expected ',' or '}'"),
    ("cs^}", "expected ',' or the end"),
    ("cs,^,cs", "expected an event"),
    ("cpu/event=1^", "expected '/'"),
    ("^cpuu/event=1/", "did you mean 'cpu'"),
    ("cpu/event=1,^umaks=2/", "did you mean 'umask'"),
    ("cpu/^umask=0x100/", "the most that 'umask' takes on cpu is 0xff"),
    ("amd_l3/^by-core/", "needs a value for 'coreid'"),
    ("cs/^period=many/", "takes a number"),
    ("cs/^overwrite/", "does not have perf's term 'overwrite'"),
    ("cs/^call-graph=best/", "dwarf, fp, lbr or no"),
    ("mem:^main", "expected an address"),
    ("mem:0x1000/^9", "1 to 8 bytes"),
    ("mem:0x1000:^wx", "either data or execution"),
    ("^sched:sched_swich", "did you mean 'sched:sched_switch'"),
    ("^sched_switch", "did you mean 'sched:sched_switch'"),
    ("^sched", "did you mean 'sched:*'"),
    ("^sched:nothing*", "unknown tracepoint"),
    ("sched:sched_switch if prev_pid > 1 && ^next_pdi == 1", "did you mean 'next_pid'"),
    ("sched:sched_switch if prev_comm == ^\"a", "never ends"),
])
def test_a_mistake_gets_a_caret(build, marked, message):
    if "sched" in marked:
        need_root()
    text = marked.replace("^", "")
    lines = sear("stat", "-e", text, "true", status=2, env=faked(build, AMD)).stderr.splitlines()
    assert lines[1].strip() == text
    assert lines[2].index("^") - lines[1].index(text) == marked.index("^")
    assert message in "\n".join(lines)


def test_a_machine_without_counters_says_so(build):
    without_core = faked(build, {"msr": {"type": 9}})
    said = sear("stat", "-e", "cpu/event=1/", "true", status=2, env=without_core).stderr
    assert "no hardware counters" in said and "did you mean" not in said


def test_a_breakpoint_that_cannot_be_set_is_explained():
    assert "multiple of that" in sear("stat", "-e", "mem:0x1001/4:u", "true", status=1).stderr


def test_a_filter_needs_a_tracepoint_before_it():
    assert "must follow" in sear("stat", "--filter", "a==1", "true", status=2).stderr
    assert "cs takes no filter" in sear("stat", "-e", "cs", "--filter", "a==1", "true",
                                        status=2).stderr


PIECES = ["cs", "cycles", "cpu", "mem:", "0x10", "r1", "event", "name", "period", "=", "/", ":",
          ",", "{", "}", "u", "p", "'", " ", " if ", "*", "\u00e9", "\x1b"]


@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_any_text_is_counted_or_refused(build, text):
    result = sear("stat", "-j", "-e", text, "true", status=None, env=faked(build, AMD))
    assert result.returncode in (0, 1, 2) and "\x1b" not in result.stderr
    assert result.stderr.startswith("sear: " if result.returncode else "{")


def listed(*words, **options):
    return json.loads(sear("list", "--json", *words, **options).stdout)


def test_list_sw_is_as_in_perf():
    need_program("perf")
    theirs = {line for line in run("perf", "list", "sw").stdout.splitlines() if line}
    assert set(sear("list", "sw").stdout.splitlines()) == theirs


def test_list_shows_only_the_hardware_events_that_open(build):
    env = faked(build, AMD, FAKE_COUNTS="0:0=1,1,1 3:10002=1,1,1")
    assert listed("hw", "cache", env=env) == [
        {"EventName": "cpu-cycles", "EventAlias": "cycles", "EventType": "Hardware event"},
        {"EventName": "LLC-load-misses", "EventType": "Hardware cache event"}]


def test_every_listed_pmu_event_can_be_counted(build):
    env = faked(build, INTEL_HYBRID)
    names = [event.get("EventAlias", event["EventName"]) for event in listed("pmu", env=env)
             if event["EventType"] == "Kernel PMU event"]
    assert "power/energy-pkg/" in names and "cpu_atom/mem-loads/" in names and len(names) == 10
    assert list(counts("-e", ",".join(names), "true", env=env)) == names
    assert "[event=0x02]" in sear("list", "--details", "energy", env=env).stdout


def test_list_takes_globs_and_parts_of_names():
    need_root()
    names = [event["EventName"] for event in listed("sched:sched_wak*")]
    assert "sched:sched_wakeup" in names and all("sched:sched_wak" in name for name in names)
    assert "minor-faults" in sear("list", "fault").stdout
    assert "no event matches" in sear("list", "xyzzy", status=1).stderr
    kinds = set(re.findall(r"  \[(.*)\]$", sear("list").stdout, re.M))
    assert {"Software event", "Tracepoint event", "Hardware breakpoint", "Metric"} <= kinds
