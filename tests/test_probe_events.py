"""-e uprobe:, usdt: and kprobe: count exactly, and leave nothing behind."""
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from containers import wait_until
from counting import counts, json_lines
from probing import hits, kernel_lines
from support import AS_NOBODY, SEAR, need_root, run, sear


@pytest.fixture
def probed(build):
    """A copy, so that tracefs shows which probes are this test's."""
    need_root()
    return shutil.copy(build("probed.c"), Path("probed").resolve())


def test_threads_and_children_keep_working_and_are_counted(probed):
    events = [f"uprobe:{probed}:handle", f"uretprobe:{probed}:handle", f"usdt:{probed}:shop:order",
              f"usdt:{probed}:shop:parity"]
    assert counts("-e", ",".join(events), probed, 250, "spread") == dict.fromkeys(events, 1000)
    assert not kernel_lines(re.escape(str(probed)))


def test_without_inheritance_tracefs_is_not_touched(probed, start):
    process = start(SEAR, "stat", "-j", "-i", "-e", f"uprobe:{probed}:handle", probed, 250, "wait",
                    stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                    text=True)
    process.stdout.readline()
    assert not kernel_lines(re.escape(str(probed)))
    assert float(json_lines(process.communicate("\n")[1])[0]["counter-value"]) == 250


def test_a_running_process_gets_its_semaphore_raised(probed, start):
    process = start(probed, 40, "wait", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()
    event = f"usdt:{probed}:shop:order"
    release = f"echo; tail --pid={process.pid} -s 0.02 -f /dev/null"
    measuring = start(SEAR, "stat", "-j", "-e", event, "-p", process.pid, "sh", "-c", release,
                      stdout=process.stdin, stderr=subprocess.PIPE, text=True)
    process.wait()
    assert float(json_lines(measuring.communicate()[1])[0]["counter-value"]) == 40


def test_globs_filters_and_libraries(probed, build):
    assert counts("-e", f"uprobe:{probed}:[ch]*n*e", probed, 4) == {
        f"uprobe:{probed}:consume": 9, f"uprobe:{probed}:handle": 4}
    assert list(counts("-e", f"usdt:{probed}:shop:parity", "--filter", "arg1 >= 15", probed,
                       20).values()) == [5]
    assert counts("-e", "uprobe:libc:getpgid", build("known_events.c"), 33) == {
        "uprobe:libc:getpgid": 33}


def test_recorded_hits_have_arguments_and_stacks(probed):
    assert [hit["arg1"] for hit in hits(f"usdt:{probed}:shop:parity", probed, 5)] == list("01234")
    for flags, count in [([], 40), (["--no-inherit"], 10)]:
        sear("record", *flags, "-g", "-e", f"uprobe:{probed}:handle", probed, 10, "spread")
        stacks = sear("export", "--format", "folded", "--samples").stdout
        assert sum(map(int, re.findall(r";run;handle (\d+)$", stacks, re.M))) == count


def started_counting(start, probed):
    process = start(SEAR, "stat", "-e", f"uprobe:{probed}:handle,usdt:{probed}:shop:order", probed,
                    1, "wait", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                    start_new_session=True)
    process.stdout.readline()
    assert len(kernel_lines(re.escape(str(probed)))) == 2
    return process


def test_nothing_is_left_after_kill_9_of_the_whole_process_group(probed, start):
    os.killpg(started_counting(start, probed).pid, signal.SIGKILL)
    wait_until(lambda: not kernel_lines(re.escape(str(probed))), "the probes to go")


def test_the_next_run_clears_up_if_the_keeper_was_killed_too(probed, start):
    process = started_counting(start, probed)
    keeper = run("pgrep", "-P", process.pid, "probe-keeper").stdout
    os.kill(int(keeper), signal.SIGKILL)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    process.stdout.read()
    wait_until(lambda: sear("stat", "-e", f"uprobe:{probed}:main", "true")
               and not kernel_lines(re.escape(str(probed))), "the probes to go")


def test_markers_are_listed_by_the_names_that_e_takes(build):
    program = build("probed.c")
    listed = json.loads(sear("list", "--json", "sdt", program).stdout)
    assert [event["EventName"] for event in listed] == [
        f"usdt:{program}:shop:order", f"usdt:{program}:shop:parity"]
    assert re.search(r"usdt:/\S+/libstdc\+\+\S+:libstdcxx:throw +\[SDT event\]",
                     sear("list", "sdt").stdout)


@pytest.mark.parametrize("event, message", [
    ("uprobe:{}", "expected uprobe:PATH:FUNCTION"), ("usdt:{}:order", "PATH:PROVIDER:NAME"),
    ("uprobe:{}:handel", "did you mean 'handle'"), ("uprobe:/no/such:main", "cannot open /no/such"),
    ("uretprobe:{}:handle+4", "expected uretprobe:"), ("kprobe:", "expected kprobe:FUNCTION")])
def test_mistakes_are_explained(build, event, message):
    result = sear("stat", "-e", event.format(build("probed.c")), "true", status=None)
    assert result.returncode in (1, 2) and message in result.stderr


KERNEL_SCRIPT = """
events=kprobe:__x64_sys_getpgid,kretprobe:__x64_sys_getpgid
sear stat -j -o inherited -e $events known_events 300 fork
sear stat -j -o alone -i -e $events known_events 300 fork
sear stat -j -o everywhere -a -e kprobe:__x64_sys_getpgid known_events 300 fork
sear stat -j -o user -e uprobe:known_events:step known_events 300 fork
cat /sys/kernel/tracing/dynamic_events >left
sear probe -a 'find_task_by_vpid pid=$arg1:s32' -a '__x64_sys_getpgid%return $retval:s32' >added
sear probe -m overlay ovl_lookup
sear probe -l >listed
sear record -e 'probe:*pid*,probe:*pgid*' known_events 2
sear script -F trace >fields
sear probe -F 'vfs_rea*' >functions
sear probe -d '*'
cat /sys/kernel/tracing/dynamic_events >>left
sear probe 'vfs_read count' 2>no-dwarf || true
sear stat -e kprobe:vfs_raed true 2>mistyped || true
echo 2 >/proc/sys/kernel/kptr_restrict
sear stat -j -o hidden -e $events known_events 300
"""


def test_kprobes_in_a_guest(guest, build):
    result = guest(KERNEL_SCRIPT, programs=[build("known_events.c")], modules=["overlay"])

    def counted(name):
        return [float(row["counter-value"]) for row in json_lines(result.read(name))]

    assert counted("inherited") == [600, 600] and counted("everywhere") == [600]
    assert counted("alone") == counted("hidden") == [300, 300] and counted("user") == [600]
    assert result.read("left") == ""
    assert [line.split(None, 1) for line in result.read("listed").splitlines()] == [
        ["probe:find_task_by_vpid", "(on find_task_by_vpid with pid)"],
        ["probe:__x64_sys_getpgid__return", "(on __x64_sys_getpgid%return with arg1)"],
        ["probe:ovl_lookup", "(on overlay:ovl_lookup)"]]
    assert re.findall(r"\w+=-?\d+", result.read("fields")) == [
        "pid=1000000000", "arg1=-3", "pid=1000000001", "arg1=-3"]
    assert "vfs_read" in result.read("functions").split()
    assert "debug package" in result.read("no-dwarf")
    assert "did you mean 'vfs_read'" in result.read("mistyped")


def test_an_ordinary_user_is_not_sent_to_a_sysctl():
    need_root()
    with open(SEAR, "rb") as program:
        said = run(*AS_NOBODY, f"/proc/self/fd/{program.fileno()}", "stat", "-i", "-e",
                   "uprobe:libc:getpgid", "true", status=1, pass_fds=[program.fileno()]).stderr
    assert "needs root" in said and "sysctl" not in said
