"""What needs a machine of its own: every process, one CPU, one user, modules and sysctls."""
import pytest

from support import Stacks, folded, sear

# `attempt NAME COMMAND...` keeps a command's status and standard error for the tests to judge.
PRELUDE = """
attempt() {
    name=$1; shift
    status=0
    "$@" >$name.out 2>$name.err || status=$?
    echo $status >$name.status
}
await() { until pidof $1 >/dev/null; do sleep 0.1; done; }
"""

WHOLE_MACHINE = """
for name in first second later; do cp /usr/bin/split /tmp/$name; done
taskset 1 /tmp/first 1000000 &
as-nobody taskset 2 /tmp/second 1000000 &
await first; await second
attempt all sear record -a -F 199 -o all.sear -- sh -c '/tmp/later 300; sleep 1'
attempt cpu sear record -C 1 -o cpu.sear -- sleep 1
attempt user sear record -u nobody -o user.sear -- sleep 1
attempt absent sear record -C 7 -o absent.sear -- true

attempt line1 sear record -a -g -- sleep 1
mv profile.sear line1.sear
mkdir -p /mnt/mmc01
attempt line2 sear record -F 99 -ag --call-graph dwarf -o /mnt/mmc01/perf.data -- sleep 1
mv /mnt/mmc01/perf.data line2.data
attempt slip sear record -F 99 -ag dwarf -- sleep 120
"""

KERNEL = """
echo 256M >/sys/block/zram0/disksize
head -c 4000000 /dev/urandom | base64 >/tmp/text
attempt module sear record -o module.sear -- dd if=/tmp/text of=/dev/zram0 bs=1M conv=fsync

record() { attempt $1 as-nobody sear record -o $1.sear $2 -- sh -c "split 200; $syscalls"; }
syscalls='/usr/bin/dd if=/dev/zero of=/dev/null bs=1M count=40'
for level in 3 2 1 0; do
    sysctl -q kernel.perf_event_paranoid=$level
    record own$level
    record all$level -a
done
sysctl -q kernel.kptr_restrict=2
attempt hidden sear record -o hidden.sear -- $syscalls
sysctl -q kernel.kptr_restrict=0 kernel.perf_event_paranoid=2

sysctl -q kernel.perf_event_mlock_kb=132
(ulimit -l 0; record unlocked)
sysctl -q kernel.perf_event_mlock_kb=516 kernel.perf_event_max_sample_rate=300
record capped '-F 5000'
sysctl -q kernel.perf_event_max_stack=8
record shallow
sysctl -n kernel.perf_event_paranoid kernel.perf_event_max_sample_rate >sysctls
"""


@pytest.fixture(scope="module")
def whole(guest, build):
    return guest(PRELUDE + WHOLE_MACHINE, programs=[build("split.c")], cpus=2)


@pytest.fixture(scope="module")
def kernel(guest, build):
    return guest(PRELUDE + KERNEL, programs=[build("split.c"), "dd"],
                 modules=["lzo-rle", "zram"])


def said(machine, name, status):
    assert int(machine.read(f"{name}.status")) == status, machine.read(f"{name}.err")
    return machine.read(f"{name}.err")


def recorded(machine, name, *flags, extension="sear"):
    said(machine, name, 0)
    return folded(machine.folder / f"{name}.{extension}", *flags)


def of_thread(stacks, name):
    return Stacks({stack: count for stack, count in stacks.items() if stack.startswith(f"{name};")})


class TestWholeMachine:
    def test_a_has_processes_that_ran_before_and_that_came_later(self, whole):
        stacks = recorded(whole, "all")
        for name in ["first", "second", "later"]:
            assert of_thread(stacks, name).share(";_start;.*;main;(sixty|thirty|ten)") > 60

    def test_c_has_one_cpu(self, whole):
        stacks = recorded(whole, "cpu")
        assert stacks.matching("^second;.*;main;sixty") and not stacks.matching("^first;")

    def test_u_has_one_user(self, whole):
        stacks = recorded(whole, "user")
        assert stacks.share("^second;") == 100 and stacks.matching(";main;sixty")

    def test_a_cpu_that_is_not_there_is_named(self, whole):
        assert "7" in whole.read("absent.err") and int(whole.read("absent.status")) != 0

    @pytest.mark.parametrize("name, extension", [("line1", "sear"), ("line2", "data")])
    def test_the_lines_that_people_type(self, name, extension, whole):
        stacks = recorded(whole, name, extension=extension)
        assert stacks.matching("^first;.*;main;sixty") and stacks.matching("^second;.*;main;sixty")

    def test_dwarf_as_a_command_gets_the_right_line(self, whole):
        assert "--call-graph dwarf" in said(whole, "slip", 2)


class TestKernelSettings:
    def test_functions_of_modules_are_named_away_from_the_machine(self, kernel):
        assert recorded(kernel, "module").matching(r";zram_\w+;.*;lzo\w*_compress")
        report = sear("report", "-i", kernel.folder / "module.sear", "--sort", "dso", "-g", "none")
        assert "[zram]" in report.stdout and "[lzo_rle]" in report.stdout

    def test_paranoid_3_is_explained(self, kernel):
        assert "sysctl kernel.perf_event_paranoid=2" in said(kernel, "own3", 1)
        assert not (kernel.folder / "own3.sear").exists()

    def test_paranoid_2_gives_user_space_and_says_so(self, kernel):
        stacks = recorded(kernel, "own2", "--mark")
        assert stacks.matching(";main;sixty") and not stacks.matching(r"_\[k\]")
        assert "kernel" in kernel.read("own2.err")

    def test_paranoid_1_adds_the_kernel(self, kernel):
        assert recorded(kernel, "own1").matching("^dd;.*;do_syscall_64")

    @pytest.mark.parametrize("level", [3, 2, 1])
    def test_a_without_the_right_is_explained(self, level, kernel):
        assert "sysctl kernel.perf_event_paranoid=0" in said(kernel, f"all{level}", 1)

    def test_paranoid_0_allows_a(self, kernel):
        assert recorded(kernel, "all0").matching("^split;.*;main;")

    def test_hidden_kernel_addresses_are_not_misnamed(self, kernel):
        stacks = recorded(kernel, "hidden", "--mark")
        assert stacks.matching(r"\]_\[k\]") and not stacks.matching(r"\w_\[k\]")
        assert "kptr_restrict" in kernel.read("hidden.err")

    @pytest.mark.parametrize("name", ["unlocked", "capped", "shallow"])
    def test_a_low_limit_is_worked_around(self, name, kernel):
        assert recorded(kernel, name).matching(";_start;.*;main;sixty")

    def test_a_lowered_rate_is_said_and_no_sysctl_is_changed(self, kernel):
        assert "perf_event_max_sample_rate" in kernel.read("capped.err")
        assert kernel.read("sysctls").split() == ["2", "300"]
