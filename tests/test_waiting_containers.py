"""--container with sched, timechart, lock, kmem and mem: its work is seen, and no one else's."""
from pathlib import Path

import pytest

from support import need_root, sear, wait_until
from tracing import as_json

pytestmark = pytest.mark.slow


def names(entries, key="name"):
    return {entry.get(key) for entry in entries}


def test_each_recorder_follows_a_container(podman, build, start, monkeypatch):
    need_root()
    programs = {f"/{name}": build(f"{name}.c", "-g") for name in ["known_locks", "known_memory"]}
    podman.run(podman.root(programs), "sh", "-c",
               "while :; do /known_locks; /known_memory; sleep 0.1; done", name="worker")
    start("sh", "-c", "while timeout 9 sleep 0.05; do :; done")
    Path("empty").mkdir()
    monkeypatch.setenv("SEAR_SYSFS", str(Path("empty").resolve()))

    def expect(command, shows):
        def is_shown():
            sear(command, "record", "--container", "worker", "--duration", 0.5)
            return shows()

        wait_until(is_shown, f"{command} to show the container's work", timeout=60)

    expect("sched", lambda: "known_locks" in names(as_json("sched", "latency")["tasks"]))
    inside = names(as_json("sched", "timehist", "-s", "--container", "worker")["tasks"])
    assert "known_locks" in inside and "timeout" not in inside
    expect("timechart", lambda: "known_locks" in names(as_json("timechart")["lanes"]))
    expect("lock", lambda: "ledger_lock" in sear("lock", "report").stdout)
    expect("kmem", lambda: "eventfd" in sear("kmem", "stat", "--caller", "-l", 1000).stdout)
    expect("mem", lambda: "big_table" in sear("mem", "report").stdout)
    threads = as_json("mem", "report", "--sort", "comm")["events"][0]["entries"]
    assert "timeout" not in names(threads, "comm")
