"""What needs a machine of its own: KVM, an older kernel's strings, and tracing every process."""
import re

import pytest

from counting import json_lines
from support import folded, sear
from tracing import as_json, only

SCRIPT = """
sear trace --json -o probed.json -- known_calls || true

mount -t debugfs debugfs /sys/kernel/debug
echo 0 >/sys/kernel/debug/kprobes/enabled
sear trace --json -o read.json -- known_calls || true
mkfifo fifo
sear trace --json -e openat -o blocked.json -- known_calls fifo &
until grep -q '"fifo"' blocked.json 2>/dev/null || [ $((tries += 1)) -gt 100 ]; do sleep 0.1; done
: >fifo
wait

sear trace -e access -o escaped -- known_calls || true
sear trace -a --json -e getppid,write -o all.json -- known_calls || true
sear lock record -o lock.sear -- known_locks
sear kmem record -o kmem.sear -- known_memory

sear kvm stat record -o exits.sear -- tiny_vm
sear kvm stat live --json --event ioport -- tiny_vm >live.json
sear kvm --host --guest record -o both.sear -- tiny_vm
sear kvm record --guestkallsyms guest.kallsyms -o named.sear -- tiny_vm
sear kvm --guestkallsyms guest.kallsyms top -d 0.2 -- tiny_vm >top
"""

KALLSYMS = "\ufeff0000000000001000 T guest_start\r\n0000000000001100 t guest_spin\r\n"


@pytest.fixture(scope="module")
def machine(guest, build):
    programs = [build("known_calls.c"), build("known_locks.c", "-g"), build("known_memory.c"),
                build("tiny_vm.c")]
    return guest(SCRIPT, programs=programs, files={"guest.kallsyms": KALLSYMS},
                 modules=["kvm-amd"], libraries=["libtraceevent.so.1"])


def missing_paths(lines):
    return [line["arguments"]["filename"] for line in lines
            if line["syscall"] == "openat" and line.get("errno") == "ENOENT"][-7:]


def test_a_probe_gives_paths_from_a_reused_buffer(machine):
    lines = json_lines(machine.read("probed.json"))
    assert missing_paths(lines) == [f"/missing/{i}" for i in range(7)]


def test_without_probes_only_what_cannot_have_changed_is_shown(machine):
    lines = json_lines(machine.read("read.json"))
    assert all(path in (None, f"/missing/{i}") for i, path in enumerate(missing_paths(lines)))
    assert None in missing_paths(lines)
    assert only(lines, syscall="memfd_create")["arguments"]["uname"] == "a constant"
    waiting, returned = json_lines(machine.read("blocked.json"))[-2:]
    assert waiting["arguments"]["filename"] == returned["arguments"]["filename"] == "fifo"
    assert "result" not in waiting and returned["result"] >= 0


def test_a_path_cannot_break_its_line(machine):
    assert r'access(filename: "two\x0alines", mode: 0) = -1 ENOENT' in machine.read("escaped")


def test_the_whole_machine_is_traced_without_sear_itself(machine):
    lines = json_lines(machine.read("all.json"))
    assert sum(line["comm"] == "known_calls" for line in lines) == 1000
    assert not any(line["syscall"] == "write" and "sear" in line["comm"] for line in lines)


def test_lock_and_kmem_on_this_kernel(machine):
    waits = as_json("lock", "contention", "-i", machine.folder / "lock.sear")["entries"]
    assert only(waits, type="mutex:user")["caller"].startswith("update_ledger")
    slab = as_json("kmem", "stat", "--caller", "-i", machine.folder / "kmem.sear")["slab"]
    assert [row["hit"] for row in slab["callers"] if "eventfd" in row["callsite"]] == [50]


def exits(machine, *flags):
    found = as_json("kvm", "stat", "report", "-i", machine.folder / "exits.sear", *flags)
    return {entry["name"]: entry["samples"] for entry in found["entries"]}


def test_exits_by_reason_port_and_address(machine):
    reasons = exits(machine)
    assert (reasons["io"], reasons["hlt"]) == (100, 1)
    assert exits(machine, "--event", "ioport") == {"0x10:POUT": 100}
    assert exits(machine, "--event", "mmio") == {"0x8000:W": 40, "0x8000:R": 25}
    assert exits(machine, "--vcpu", "0") == reasons and exits(machine, "--vcpu", "1") == {}
    assert exits(machine, "-p", "1") == {}


def test_live_tables_add_up(machine):
    assert sum(map(int, re.findall(r'"0x10:POUT", "samples": (\d+)',
                                   machine.read("live.json")))) == 100


def test_guest_and_host_samples_are_told_apart(machine):
    def rows(*flags):
        return as_json("kvm", *flags, "report", "-i",
                       machine.folder / "both.sear")["events"][0]["entries"]

    assert rows()[0]["symbol"] == "0x1100" and {row["dso"] for row in rows()} == {"[guest]"}
    named = rows("--guestkallsyms", machine.folder / "guest.kallsyms")[0]
    assert (named["symbol"], named["dso"]) == ("guest_spin", "[guest.kernel.kallsyms]")
    assert "[guest]" not in {row["dso"] for row in rows("--host")}
    assert {"[guest]", "[kernel.kallsyms]"} <= {row["dso"] for row in rows("--host", "--guest")}


def test_names_given_to_record_stay_in_the_file(machine):
    stacks = folded(machine.folder / "named.sear")
    assert stacks.share("guest_spin$") > 50 and stacks.share("guest_") == 100


def test_top_shows_the_guests_code(machine):
    assert re.search(r"% +\d+ +tiny_vm +\[guest.kernel.kallsyms\] +guest_spin", machine.read("top"))


def test_a_wrong_kallsyms_is_refused(machine):
    result = sear("kvm", "report", "-i", machine.folder / "both.sear", "--guestkallsyms",
                  machine.folder / "top", status=1)
    assert "has no symbols with addresses" in result.stderr
