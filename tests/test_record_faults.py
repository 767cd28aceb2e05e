"""What may go wrong around a recording. The program is never the one to suffer."""
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from long_runs import finished_files, verdict
from support import SEAR, folded, need_root, need_sampling, run, sear, wait_until


@pytest.fixture(autouse=True)
def sampling():
    need_sampling()


def assert_failed_gently(running, words):
    """The program, which is waiting for input, outlives the recording and says so."""
    assert words in running.process.stderr.readline()
    assert running.finish(status=1)[0].strip().isdigit()


@pytest.mark.parametrize("name", ["profile.sear", "perf.data"])
def test_a_limit_on_the_files_size(recorder, build, name):
    running = recorder("-e", "page-faults:u", "-c", 1, "--call-graph", "none", "-o", name,
                       build("crowd.c"), "faults", 2, under=["prlimit", "--fsize=20000"])
    assert_failed_gently(running, f"cannot write {name}: File too large")
    assert folded(name).total() > 20


def test_a_pipe_that_is_closed(recorder, build):
    os.mkfifo("pipe")
    running = recorder("-e", "page-faults:u", "-c", 1, "--call-graph", "none", "-o", "pipe",
                       build("crowd.c"), "faults", 1)
    with open("pipe", "rb") as pipe:
        assert pipe.read(4) == b"SEAR"
    assert_failed_gently(running, "cannot write pipe: Broken pipe")


class TestUnwritableFolder:
    # Root without these is refused as anybody is.
    PLAIN = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    @pytest.mark.parametrize("flags", [[], ["--switch-output"], ["--overwrite"]])
    def test_at_the_start(self, flags):
        os.mkdir("closed", 0o555)
        result = run(*self.PLAIN, SEAR, "record", *flags, "-o", "closed/x.sear", "touch", "ran",
                     status=1)
        assert "cannot create closed/x.sear: Permission denied" in result.stderr
        assert not Path("ran").exists()

    def test_at_a_switch_the_file_is_whole_under_its_old_name(self, recorder, build):
        os.mkdir("out")
        running = recorder("--switch-output", "-o", "out/x.sear", build("crowd.c"), "work", 50,
                           "say", 0, "faults", 1, under=self.PLAIN)
        running.listen()
        running.go_on()
        os.chmod("out", 0o555)
        running.process.send_signal(signal.SIGUSR2)
        assert_failed_gently(running, "cannot rename out/x.sear")
        os.chmod("out", 0o755)
        assert not sear("report", "-i", "out/x.sear").stderr

    def test_overwrite_keeps_its_memory_for_another_try(self, recorder, build):
        os.mkdir("out")
        running = recorder("--overwrite", "-o", "out/x.sear", build("crowd.c"), "work", 100,
                           "say", 0, under=self.PLAIN)
        running.listen()
        os.chmod("out", 0o555)
        running.process.send_signal(signal.SIGUSR2)
        assert "denied; the recording stays in memory" in running.process.stderr.readline()
        os.chmod("out", 0o755)
        samples, _ = verdict(running.finish()[1])
        assert folded("out").total() == samples > 50


@pytest.mark.slow
@pytest.mark.parametrize("is_command", [True, False])
def test_the_target_dies_at_any_point_of_the_start(build, start, is_command):
    statuses = set()
    for call in range(0, 100000, int(os.environ.get("SEAR_KILL_STEP", 9))):
        target = None if is_command else start("sleep", 600)
        words = ["0", SEAR, "record", "sleep", 600] if is_command else \
            [target.pid, SEAR, "record", "-p", target.pid]
        result = run(build("kill_at.c"), call, *words, status=None)
        statuses.add(result.returncode)
        if Path("profile.sear").exists():
            assert "sear: wrote profile.sear" in result.stderr
            os.remove("profile.sear")
        else:
            assert re.search("[Nn]o such process|ended before it could begin", result.stderr)
        assert not list(Path().iterdir())
        if result.stdout == "late\n":
            break
    assert 1 in statuses and statuses <= {1, 128 + signal.SIGKILL if is_command else 0}
    assert len(statuses) == 2


class TestPidReuse:
    @staticmethod
    def in_own_pid_namespace(script):
        """There `next PID` chooses the pid of the next process."""
        need_root()
        return run("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-ec",
                   "next() { echo $(($1 - 1)) >/proc/sys/kernel/ns_last_pid; }; " + script)

    def test_each_process_keeps_its_own_names(self, build):
        for name in ["before", "later_"]:
            shutil.copy(build("split.c", f"-Dsixty={name}"), name)
        # The sleep lets sear start its own threads, which take pids too.
        self.in_own_pid_namespace(
            f"{SEAR} record --switch-output=200ms sh -c 'until [ -s profile.sear ]; do sleep 0.05; "
            "done; for name in before later_; do echo 499 >/proc/sys/kernel/ns_last_pid; "
            "./$name 200; done'; mkdir out; mv profile.sear.* out")
        lines = sear("script", "-G", "-F", "comm,pid,ip,sym", "-i", "out").stdout.splitlines()
        hot = {(words[0], words[1], words[3]) for words in map(str.split, lines)
               if words[3] in ["before", "later_"]}
        assert hot == {("before", "500", "before"), ("later_", "500", "later_")}

    def test_a_recording_ends_with_its_process_and_not_with_the_heir_of_its_pid(self):
        self.in_own_pid_namespace(
            f"next 500; sleep 600 & {SEAR} record -p 500 & recorder=$!; "
            "until [ -s profile.sear ]; do sleep 0.05; done; kill -STOP $recorder; sleep 0.05; "
            "kill 500; wait 500 || true; next 500; sleep 600 & [ $! = 500 ]; "
            "kill -CONT $recorder; wait $recorder")
        assert "incomplete" not in sear("report", status=None).stderr


@pytest.mark.parametrize("padding", [0, 3 << 20])
def test_a_library_that_is_truncated_while_it_is_mapped(recorder, build, padding):
    """A small one is copied to memory, and a large one is mapped by sear too."""
    shutil.copy(build("names/plugin.c", "-shared", "-fPIC", "-g", "-DNAME=doomed"), "doomed.so")
    os.truncate("doomed.so", max(padding, os.path.getsize("doomed.so")))
    host = ("import ctypes, os; plugin = ctypes.CDLL('./doomed.so'); plugin.doomed(); print(0); "
            "input(); plugin.doomed(); os.truncate('doomed.so', 0); print(1); plugin.doomed()")
    running = recorder("--no-runtime-env", sys.executable, "-uSc", host)
    running.listen()
    wait_until(lambda: "doomed" in sear("script", status=None).stdout, "named samples")
    running.go_on()
    assert running.listen() == "1"
    running.finish(status=128 + signal.SIGBUS)
    assert folded().matching(";doomed$") > 20


def test_the_program_runs_on_while_sear_is_stopped(recorder, build):
    running = recorder("-m", "256K", build("crowd.c"), "say", 0, "work", 200, "processes", 20,
                       "say", 1, "work", 200)
    running.listen()
    running.process.send_signal(signal.SIGSTOP)
    os.waitpid(running.pid, os.WUNTRACED)
    running.go_on()
    assert running.listen() == "1"
    running.process.send_signal(signal.SIGCONT)
    samples, lost = verdict(running.finish()[1])
    assert lost > 100 and samples == folded().total()


def test_an_attached_process_and_the_finished_files_outlive_kill_9(recorder, build, start):
    target = start(build("crowd.c"), "faults", 1, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    running = recorder("-e", "page-faults:u", "-c", 1, "--call-graph", "none",
                       "--switch-output=100ms", "-p", target.pid)
    wait_until(lambda: len(finished_files("profile.sear")) > 2, "three files")
    running.process.kill()
    running.process.wait()
    assert int(target.communicate(timeout=60)[0]) > 0 and target.returncode == 0
    assert not any(sear("report", "-i", file).stderr for file in finished_files("profile.sear"))


CPU_COMES_AND_GOES = """
cpu() { echo $1 >/sys/devices/system/cpu/cpu1/online; }
for name in early later; do cp /usr/bin/split /tmp/$name; done
both='taskset 2 /tmp/early 200; cpu 0; cpu 1; sleep 2.5; taskset 2 /tmp/later 200'
script="cpu() { echo \\$1 >/sys/devices/system/cpu/cpu1/online; }"
record() { sear record -F 199 --call-graph none "$@"; }
record -o command.sear sh -c "$script; $both"
record -a -o all.sear -- sh -c "$script; $both"
cpu 0
record -a -o late.sear -- sh -c "$script; cpu 1; sleep 2.5" 2>late.err
"""


@pytest.mark.slow
def test_a_cpu_goes_offline_and_comes_back(guest, build):
    machine = guest(CPU_COMES_AND_GOES, programs=[build("split.c")], cpus=2)
    for name in ["command.sear", "all.sear"]:
        stacks = folded(machine.folder / name)
        assert stacks.matching("^early;(sixty|thirty|ten)") > 3, name
        assert stacks.matching("^later;(sixty|thirty|ten)") > 3, name
    assert "CPU 1 came online during the recording" in (machine.folder / "late.err").read_text()
