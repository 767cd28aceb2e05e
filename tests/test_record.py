"""Targets, ends, files and failures of `sear record`."""
import errno
import os
import pty
import re
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from support import SEAR, folded, need_root, need_sampling, profile, run, sear, wait_until

# Locked memory is counted by user, so no test that runs beside these may share theirs.
AS_LONE_USER = ["setpriv", "--reuid", "65533", "--regid", "65533", "--clear-groups"]


@pytest.fixture(autouse=True)
def sampling():
    need_sampling()


@pytest.fixture
def service(build, start):
    def start_service():
        process = start(build("service.c"), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process.tids = process.stdout.readline().decode().split()
        return process

    return start_service


def samples_so_far(pattern=""):
    result = sear("export", "--format", "folded", "--samples", "-i", "profile.sear", status=None)
    return sum(int(line.split()[-1]) for line in result.stdout.splitlines() if pattern in line)


def threads_in(stacks):
    return {stack.split(";")[0] for stack in stacks} - {"service"}


class TestTargets:
    @pytest.mark.pipeline
    def test_a_command_and_its_children(self, build):
        stacks = profile("sh", "-c", f"{build('split.c')} 200 & {build('split.c')} 200; wait")
        for name, share in [("sixty", 60), ("thirty", 30), ("ten", 10)]:
            assert stacks.share(f"^split;_start;.*;main;{name}") == pytest.approx(share, abs=6)

    def test_no_inherit_leaves_out_children(self, build):
        assert not profile("-i", "sh", "-c", f"{build('split.c')} 100; true").matching("sixty")

    def test_a_list_of_processes(self, service):
        pids = [service().pid, service().pid]
        sear("record", "-p", ",".join(map(str, pids)), "--", "sleep", 0.4)
        assert threads_in(folded()) == {"first", "second"}
        assert set(map(int, sear("script", "-F", "pid").stdout.split())) == set(pids)

    def test_a_list_of_threads(self, service):
        one, other = service(), service()
        stacks = profile("-t", f"{one.tids[0]},{other.tids[0]}", "--duration", 0.4)
        assert threads_in(stacks) == {"first"}
        assert stacks.share(r"start_thread;first|;first") > 95

    def test_a_thread_that_starts_later(self, service, start):
        target = service()
        recorder = start(SEAR, "record", "-p", target.pid)
        wait_until(lambda: Path("profile.sear").exists())
        target.stdin.write(b"\n")
        target.stdin.flush()
        wait_until(lambda: samples_so_far("latecomer;") > 10)
        recorder.terminate()
        assert recorder.wait() == 0

    def test_it_ends_with_its_process(self, service, start):
        target = service()
        recorder = start(SEAR, "record", "-p", target.pid, "--", "sleep", 1000)
        wait_until(lambda: samples_so_far() > 0)
        target.kill()
        assert recorder.wait(timeout=60) == 0

    def test_short_processes_in_a_file_system_of_their_own(self, build):
        need_root()
        script = (f"mkdir own && mount -t tmpfs none own && cp {build('stacks/shapes.c')} own/ && "
                  "for i in 1 2 3; do own/shapes plain; done")
        assert profile("unshare", "--mount", "sh", "-c", script).share(";main;plain;leaf") > 80


class TestSampling:
    @pytest.mark.parametrize("flags, expected", [
        ([], 300), (["-F", 200], 60), (["-c", 500000], 600)])
    def test_the_rate(self, build, flags, expected):
        stacks = profile("-e", "cpu-clock", *flags, build("split.c"), 300)
        assert stacks.total() == pytest.approx(expected, rel=0.3)

    def test_a_period_of_page_faults(self):
        touch = ["/usr/bin/python3", "-Sc", "import mmap; m = mmap.mmap(-1, 4096 * 20000)\n"
                 "m.madvise(mmap.MADV_NOHUGEPAGE)\nfor i in range(20000): m[i * 4096] = 1"]
        assert 195 <= profile("-e", "page-faults", "-c", 100, *touch).total() <= 230

    def test_a_delay_leaves_out_the_start(self, build):
        program = build("stacks/shapes.c")
        stacks = profile("-D", 1500, "sh", "-c", f"{program} plain; sleep 1.6; {program} realigned")
        assert stacks.share(";main;realigned;") > 90
        assert not stacks.matching(";plain;")

    @pytest.mark.parametrize("modifier, low, high", [("u", 0, 0), ("k", 100, 100)])
    def test_user_or_kernel_alone(self, build, modifier, low, high):
        need_root()
        sear("record", "-e", f"cpu-clock:{modifier}", build("stacks/shapes.c"), "in_kernel")
        assert low <= folded("profile.sear", "--mark").share(r"_\[k\]$") <= high

    def test_a_small_ring_gets_a_smaller_copy(self, build):
        result = sear("record", "-m", 16, build("split.c"), 100)
        assert "cut the stack copy to 16384 bytes" in result.stderr
        assert folded().share(";main;") > 80

    def test_what_is_lost_is_counted(self, build, start):
        recorder = start(SEAR, "record", "-e", "cpu-clock", "-m", 64, "sh", "-c",
                         f"kill -STOP $PPID; {build('split.c')} 300; kill -CONT $PPID",
                         stderr=subprocess.PIPE, text=True)
        kept, lost = re.search(r"(\d+) samples?, .* (\d+) lost", recorder.stderr.read()).groups()
        assert int(lost) > 200
        assert int(kept) + int(lost) == pytest.approx(300, rel=0.3)


class TestEnds:
    @pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -KILL $$", 137)])
    def test_the_status_is_the_commands(self, script, status):
        assert "0 lost" in sear("record", "sh", "-c", script, status=status).stderr

    @pytest.mark.pipeline
    @pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
    def test_a_signal_finishes_the_file(self, service, start, number):
        target = service()
        recorder = start(SEAR, "record", "-p", target.pid, stderr=subprocess.PIPE, text=True)
        wait_until(lambda: samples_so_far() > 0)
        recorder.send_signal(number)
        count = int(re.search(r"(\d+) samples", recorder.stderr.read())[1])
        assert recorder.wait() == 0
        assert "incomplete" not in sear("report").stderr
        assert folded().total() == count
        assert target.poll() is None

    def test_a_duration_ends_the_command(self):
        sear("record", "--duration", "200ms", "sleep", 1000, timeout=60)

    def test_progress_and_ctrl_c_on_a_terminal(self, build, start):
        ours, theirs = pty.openpty()
        recorder = start("setsid", "--ctty", "--wait", SEAR, "record", build("split.c"), 100000,
                         stdin=theirs, stderr=theirs, env={**os.environ, "TERM": "xterm"})
        screen = b""
        while not re.search(rb"recording for [\d.]+ s, [1-9]\d* samples", screen):
            screen += os.read(ours, 4096)
        os.write(ours, b"\x03")
        while b"wrote profile.sear" not in screen:
            screen += os.read(ours, 4096)
        assert recorder.wait() == 128 + signal.SIGINT
        assert folded().matching("sixty")

    def test_quiet_is_silent_and_the_commands_output_passes(self):
        result = sear("record", "-q", "echo", "hello")
        assert (result.stdout, result.stderr) == ("hello\n", "")

    def test_few_samples_are_called_rough(self, build):
        assert "percentages are rough" in sear("record", "-F", 200, build("split.c"), 100).stderr

    def test_kill_9_loses_neither_the_file_nor_the_program(self, build, start):
        recorder = start(SEAR, "record", "sh", "-c",
                         f"{build('split.c')} 300; sleep 2; kill -KILL $PPID; sleep 0.1; echo well",
                         stdout=subprocess.PIPE)
        assert recorder.stdout.read() == b"well\n"
        assert "incomplete" in sear("report").stderr
        assert folded().matching(";main;(sixty|thirty|ten)") == pytest.approx(300, rel=0.3)

    def test_a_full_disk_loses_neither_the_file_nor_the_program(self, build):
        need_root()
        program = f"{build('split.c')} 200; sleep 1.5; cat /dev/zero >disk/filler 2>&-; " \
                  f"{build('split.c')} 1000; echo well"
        result = run("unshare", "--mount", "sh", "-c",
                     "mkdir disk && mount -t tmpfs -o size=256k none disk && "
                     f"{SEAR} record -F 4000 -o disk/profile.sear sh -c '{program}'; "
                     "echo status $?; cp disk/profile.sear .")
        assert result.stdout == "well\nstatus 1\n"
        assert "cannot write disk/profile.sear: No space left" in result.stderr
        assert folded().matching(";main;") > 600


class TestFiles:
    def test_the_file_is_private_and_the_last_one_is_kept(self):
        Path("profile.sear").write_text("earlier")
        sear("record", "true")
        assert Path("profile.sear.old").read_text() == "earlier"
        assert stat.S_IMODE(os.stat("profile.sear").st_mode) == 0o600

    @pytest.mark.parametrize("target, status", [(["./absent"], 127), (["-p", 4194304], 1)])
    def test_a_failed_start_changes_nothing(self, target, status):
        Path("profile.sear").write_text("earlier")
        sear("record", *target, status=status)
        assert [path.read_text() for path in Path().glob("profile*")] == ["earlier"]

    def test_a_bad_path_fails_before_the_command_runs(self):
        result = sear("record", "-o", "absent/x.sear", "touch", "ran", status=1)
        assert "cannot create absent/x.sear" in result.stderr
        assert not Path("ran").exists()

    def test_through_a_pipe(self, build):
        result = run("sh", "-c", f"{SEAR} record --format sear -o - {build('split.c')} 100 | "
                     f"{SEAR} export --format folded -i -")
        assert ";main;sixty " in result.stdout


class TestFailures:
    @pytest.mark.parametrize("arguments, status, words", [
        (["-p", 4194304], 1, "no such process: 4194304"),
        (["-t", 4194304], 1, "no such thread: 4194304"),
        (["-u", "no-such-user"], 1, "no such user"),
        (["no-such-command"], 127, "cannot run 'no-such-command'"),
        (["/etc/passwd"], 126, "chmod +x"),
        ([], 2, "nothing to record"),
        (["-F", 0, "true"], 2, "above 0"),
        (["-F", 99, "-c", 1000, "true"], 2, "cannot be used together"),
        (["--call-graph", "dwarf,70000", "true"], 2, "65528"),
        (["--call-graph", "dwraf", "true"], 2, "is not one of fp, dwarf"),
        (["-g", "dwarf", "--", "true"], 2, "sear record -g --call-graph dwarf -- true"),
        (["-g", "\u2013", "true"], 2, "sear record -g -- true"),
        (["--aio", "true"], 2, "perf's --aio is not supported"),
    ])
    def test_mistakes(self, arguments, status, words):
        assert words in sear("record", *arguments, status=status).stderr

    @pytest.mark.parametrize("code, words", [
        (errno.EPERM, "--cap-add PERFMON"), (errno.EACCES, "sandbox"),
        (errno.ENOSYS, "CONFIG_PERF_EVENTS")])
    def test_a_sandbox(self, build, code, words):
        result = run(build("deny_perf_events.c"), code, SEAR, "record", "true", status=1)
        assert words in result.stderr

    def test_a_low_soft_limit_on_descriptors_is_raised_for_sear_alone(self, service):
        result = run("prlimit", "--nofile=16:4096", SEAR, "record", "-p", service().pid, "--",
                     "sh", "-c", "ulimit -n")
        assert result.stdout == "16\n"


class TestOrdinaryUser:
    @pytest.fixture
    def as_user(self, build, tmp_path_factory, monkeypatch):
        """Copies of sear and a program, in a folder that the user may write to."""
        need_root()
        if Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip() != "2":
            pytest.skip("needs perf_event_paranoid 2; the guest's tests cover it")
        folder = Path(run("mktemp", "-d", "/tmp/sear-test.XXXXXX").stdout.strip())
        folder.chmod(0o777)
        shutil.copy(SEAR, folder / "sear")
        shutil.copy(build("split.c"), folder)
        monkeypatch.chdir(folder)
        yield [*AS_LONE_USER, "./sear"]
        shutil.rmtree(folder)

    @pytest.mark.parametrize("locked", [0, 8 << 20])
    def test_user_space_and_one_line_on_the_rest(self, as_user, locked):
        result = run("prlimit", f"--memlock={locked}", *as_user, "record", "./split", 200)
        assert result.stderr.count("time in the kernel is left out") == 1
        assert folded().share("^split;_start;.*;main;") > 90

    def test_a_deleted_program(self, as_user, start):
        target = start(*AS_LONE_USER, "./split", 100000)
        wait_until(lambda: "libc" in (maps := Path(f"/proc/{target.pid}/maps").read_text())
                   and "/split" in maps)
        os.remove("split")
        run(*as_user, "record", "-p", target.pid, "--duration", 0.3)
        assert folded().share(";main;(sixty|thirty|ten)") > 90

    def test_another_users_process(self, as_user, service):
        result = run(*as_user, "record", "-p", service().pid, status=1)
        assert "belongs to another user" in result.stderr

    @pytest.mark.unsanitized  # a sanitizer needs descriptors of its own
    def test_too_few_descriptors(self, as_user):
        result = run("prlimit", "--nofile=13:13", *as_user, "record", "true", status=1)
        assert "prlimit --nofile" in result.stderr
