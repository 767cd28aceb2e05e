"""Commands under old_kernel.c, which makes newer calls and attr bits fail as they once did."""
import json
import re
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest

from counting import stat_rows, value_of
from probing import kernel_lines
from support import SEAR, folded, need_root, run, sear

# Kernels before 4.17 have no probe PMUs, and the README of 4.4 names none of the later features.
HIDE_FILES = ["unshare", "-m", "sh", "-c", """
    mount -t tracefs nodev /sys/kernel/tracing 2>/dev/null
    mount --bind /dev/null /sys/kernel/tracing/README
    for pmu in /sys/bus/event_source/devices/?probe; do mount -t tmpfs nodev $pmu; done
    exec "$@"
""", "sh"]
UNMOUNT_TRACEFS = ["unshare", "-m", "sh", "-c", """
    umount -a -l -t debugfs,tracefs; mount --make-rshared /
    "$@"; ! grep tracefs /proc/self/mounts
""", "sh"]


@pytest.fixture
def on(build):
    """on("4.4") gives the words that run sear there."""
    return lambda version: [build("old_kernel.c"), version, SEAR]


def refusals(result):
    return int(re.search(r"old_kernel: (\d+) attrs refused", result.stderr)[1])


@pytest.mark.parametrize("version", ["4.4", "5.4", "5.15"])
def test_record_has_whole_named_stacks(on, build, version):
    result = run(*on(version), "record", "-e", "cpu-clock", "--", build("split.c"), 100)
    assert refusals(result) > 0
    assert folded().share(r"^split;_start;.*;main;(sixty|thirty|ten)\b") > 70


def test_stat_and_top(on, build):
    rows = stat_rows("-e", "page-faults,task-clock,cgroup-switches", "true", program=on("4.4"))
    faults, clock, switches = [value_of(row) for row in rows if "event" in row]
    assert faults > 10 and clock > 0 and switches == "<not supported>"
    shown = run(*on("4.4"), "top", "--json", "-d", 60, "--", build("split.c"), 100)
    assert refusals(shown) > 0
    assert "sixty" in json.dumps(json.loads(shown.stdout.splitlines()[-1]))


def test_wall_time(on):
    run(*on("4.4"), "record", "--wall", "--", "sleep", "0.2")
    assert folded().matching(r"^sleep;.*nanosleep.*;\[blocked\]$") > 100


def test_what_was_asked_for_by_name_is_not_dropped(on):
    need_root()
    assert "Linux 4.14" in run(*on("4.4"), "record", "--phys-data", "true", status=1).stderr


def test_trace_mounts_tracefs_for_itself_alone(on, build):
    need_root()
    traced = run(*UNMOUNT_TRACEFS, *on("4.4"), "trace", "-e", "getppid", "-o", "calls", "--",
                 build("known_calls.c"))
    assert refusals(traced) > 0
    assert Path("calls").read_text().count("getppid()") == 1000


def test_probes_need_no_pmu_and_no_newer_syntax(on, build):
    need_root()
    probed = build("probed.c", "-g")
    old = [*HIDE_FILES, *on("4.4")]
    rows = stat_rows("-e", f"uprobe:{probed}:handle,usdt:{probed}:shop:parity", probed, 8,
                     program=old)
    # The marker is at two places, which cannot share an event.
    assert sorted(value_of(row) for row in rows if "event" in row) == [2, 6, 8]
    group = f"t{uuid.uuid4().hex[:12]}"
    try:
        added = run(*old, "probe", "-x", probed, "-a", f"{group}:entry=handle request",
                    "-a", f"{group}:inlined=tally", "-a", f"{group}:guarded=%shop:order")
        lines = {re.search(r"/(\w+) ", line)[1]: line for line in kernel_lines(group)}
    finally:
        sear("probe", "--del", f"{group}:*")
    assert sorted(lines) == ["entry", "guarded", "inlined", "inlined_1"]
    assert lines["entry"].endswith(":u64")
    assert "semaphore is not raised" in added.stderr and not re.search(r"\(0x", lines["guarded"])


def test_a_container_is_named_without_build_ids_from_the_kernel(on, build, podman):
    box = podman.run(podman.root({"/app": build("tenant.c")}), "/app")
    run(*on("4.4"), "record", "--container", box.name, "--duration", "0.5")
    assert folded().share(r"^app;_start;.*;main;tenant_work\b") > 70


def test_a_targets_links_stay_in_its_root_without_openat2(on, build, start):
    need_root()
    outside = Path("outside").resolve()
    shutil.copy(build("probed.c", "-g", "-static"), outside)
    Path("root/opt").mkdir(parents=True)
    shutil.copy(outside, "root/opt/app")
    links = {"absolute": "/opt/app", "climbing": "../../../../opt/./app", "loop": "loop",
             "escape": outside, "relative_escape": "../outside"}
    for name, target in links.items():
        Path("root", name).symlink_to(target)
    process = start("unshare", "-m", "chroot", "root", "/opt/app", 1, "wait",
                    stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()
    listed = [name for name in links
              if "handle" in run(*on("5.4"), "probe", "--target-ns", process.pid, "-x", f"/{name}",
                                 "--funcs", status=None).stdout.split()]
    assert listed == ["absolute", "climbing"]
