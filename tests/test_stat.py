"""stat: exact counts, perf's layouts, scaling, and how a run ends."""
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from counting import (AMD, FIRST_ARGUMENT, GETPGID, address_of, counts, faked, json_lines, opened,
                      perf_command, stat_rows, value_of)
from support import AS_NOBODY, SEAR, need, need_program, need_root, run, sear

HARDWARE = ("task-clock,cycles,instructions,branches,branch-misses,cache-references,cache-misses,"
            "stalled-cycles-frontend,L1-dcache-loads,L1-dcache-load-misses,LLC-loads,"
            "LLC-load-misses")
READINGS = ("1:1=2000000,9,9 0:0=5000000,100,50 0:1=7000000,100,100 0:4=90000,10,10 0:5=900,10,10 "
            "0:2=1000,1,1 0:3=10,1,1 0:7=1000000,4,4 3:0=1000,3,3 3:10000=30,4,1 3:2=5,10,0")


@pytest.fixture
def known(build):
    need_root()
    return build("known_events.c", "-no-pie")


def test_system_calls_writes_and_calls_are_counted_exactly_as_by_perf(known):
    events = [GETPGID, f"mem:{address_of(known, 'watched')}/4:w",
              f"mem:{address_of(known, 'step')}:x"]
    arguments = ["-e", ",".join(events), known, 1234]
    assert list(counts(*arguments).values()) == [1234] * 3
    assert list(counts(*arguments, program=perf_command()).values()) == [1234] * 3


def test_every_system_call_agrees_with_perf(known):
    arguments = ["-e", "syscalls:sys_enter_[gm]*", known, 50]
    ours = counts(*arguments)
    assert ours[GETPGID] == 50 and ours == counts(*arguments, program=perf_command())


def test_filters(known):
    assert counts("-e", GETPGID, "--filter", f"pid >= {FIRST_ARGUMENT + 10}", "--filter",
                  f"pid < {FIRST_ARGUMENT + 35}", "-e", "syscalls:sys_exit_getpgid", known,
                  100) == {GETPGID: 25, "syscalls:sys_exit_getpgid": 100}
    assert "check the filter" in sear("stat", "-e", GETPGID, "--filter", "pid = = 1", "true",
                                      status=1).stderr


def test_children_are_counted_unless_i(known):
    assert counts("-e", GETPGID, known, 100, "fork") == {GETPGID: 200}
    assert counts("-i", "-e", GETPGID, known, 100, "fork") == {GETPGID: 100}


def test_a_group_counts_on_when_its_leader_is_not_supported(known, build):
    assert counts("-g", "-e", f"cycles,cs,{GETPGID}", known, 7,
                  env=faked(build, FAKE_COUNTS="")).items() >= {
                      "cycles": "<not supported>", GETPGID: 7}.items()


def waiting_threads(start, known):
    process = start(known, 100, "threads", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()
    release = f"echo >/proc/{process.pid}/fd/0; " \
              f"while ! grep -q '^State:.Z' /proc/{process.pid}/status; do sleep 0.02; done"
    return process, ["--", "sh", "-c", release]


def test_per_thread(known, start):
    process, release = waiting_threads(start, known)
    text = sear("stat", "-x,", "--per-thread", "-e", GETPGID, "-p", process.pid, *release).stderr
    rows = [line.split(",") for line in text.splitlines()]
    assert [(row[0].rpartition("-")[0], row[1]) for row in rows[:2]] == [
        ("'=two_", "200"), ("one", "100")]


def test_one_thread(known, start):
    process, release = waiting_threads(start, known)
    tid = next(task.name for task in Path(f"/proc/{process.pid}/task").iterdir()
               if (task / "comm").read_text() == "one\n")
    assert counts("-e", GETPGID, "-t", tid, *release) == {GETPGID: 100}


def test_it_ends_with_the_process_that_it_watches(known, start):
    process, _ = waiting_threads(start, known)
    stat = start(SEAR, "stat", "-j", "-I", 10, "-e", GETPGID, "-p", process.pid,
                 stderr=subprocess.PIPE, text=True)
    text = stat.stderr.readline()
    process.stdin.close()
    values = [value_of(row) for row in json_lines(text + stat.stderr.read())]
    assert stat.wait() == 0 and sum(value for value in values if value != "<not counted>") == 300


def without_times(text):
    """Elapsed times differ from run to run, and perf misplaces a second comment."""
    text = re.sub(r"[\d.]+(?=(,| |, \"metric-unit\" : \")CPUs utilized)", "N", text)
    text = re.sub(r" +(?=N CPUs|#.*stalled cycles per)", " ", text)
    return re.sub(r".* seconds (time elapsed|user|sys).*", r"\1", text)


@pytest.mark.parametrize("flags", ["", "-x,", "-j", "-r2", "-r2 -x;", "-r2 -j"])
def test_scaled_counts_and_comments_are_laid_out_as_by_perf(build, flags):
    need_root()
    need_program("perf")
    env = faked(build, FAKE_COUNTS=READINGS, LC_ALL="C")
    ours, theirs = [run(program, "stat", *flags.split(), "-e", HARDWARE, "true", env=env).stderr
                    for program in [SEAR, "perf"]]
    assert "10000000" in ours and "stalled cycles per insn" in ours
    assert without_times(ours.replace(";", ",")) == without_times(theirs.replace(";", ","))


@pytest.mark.parametrize("layout", ["", "-x,", "-j"])
@pytest.mark.parametrize("split", ["-A", "--per-core", "--per-die", "--per-socket", "--per-node",
                                   "--per-core -I 5000"])
def test_lines_by_cpu_are_laid_out_as_by_perf(build, split, layout):
    """Only faked events are opened, so nothing on the machine is watched."""
    need_root()
    need_program("perf")
    env = faked(build, FAKE_COUNTS="0:4=500,10,10 0:5=5,10,10", LC_ALL="C", SEAR_SYSFS="/sys")
    words = f"stat -a {split} {layout} -e branches,branch-misses true".split()
    ours, theirs = [re.sub(r"\d\.\d{9}", "TIME", run(program, *words, env=env).stderr)
                    for program in [SEAR, "perf"]]
    assert "of all branches" in ours and ours == theirs.replace("(null)", "")


def test_scaling_can_be_turned_off(build):
    env = faked(build, FAKE_COUNTS="0:0=300,1000,250")
    row, = stat_rows("-e", "cycles", "true", env=env)
    assert (value_of(row), row["pcnt-running"]) == (1200, 25)
    assert list(counts("--no-scale", "-e", "cycles", "true", env=env).values()) == [300]


def test_cpus_of_one_core_and_one_socket_are_added_up(build):
    need(os.cpu_count() > 1, "two CPUs")
    for cpu in (0, 1):
        folder = Path(f"sys/devices/system/cpu/cpu{cpu}/topology")
        folder.mkdir(parents=True)
        (folder / "physical_package_id").write_text("3\n")
        (folder / "core_id").write_text("7\n")
    env = faked(build, FAKE_COUNTS="0:0=21,1,1")
    for flag, label in [("--per-core", "S3-D0-C7"), ("--per-socket", "S3")]:
        text = sear("stat", "-C0,1", flag, "-x,", "-e", "cycles", "true", env=env).stderr
        assert text.startswith(f"{label},2,42,,cycles")


def test_the_default_and_detailed_sets_are_those_of_perf(build):
    need_root()
    need_program("perf")
    env = faked(build, SEAR_SYSFS="/sys")
    for flags in [["-d"], ["-ddd"], ["-d", "-e", "cs"]]:
        assert list(counts(*flags, "true", env=env)) == list(
            counts(*flags, "true", env=env, program=["perf"]))
    assert "stalled-cycles-frontend" in counts("true", env=faked(build, AMD))


def test_metrics(build):
    env = faked(build, FAKE_COUNTS=READINGS)
    rows = stat_rows("-M", "ipc,CPI,branch-miss-rate,cache-miss-rate", "true", env=env)
    assert {row["metric-unit"]: row["metric-value"] for row in rows if row["metric-unit"]} == {
        "IPC": 0.7, "CPI": 1.428571, "branch-miss-rate": 1, "cache-miss-rate": 1}
    assert [attr["is_member"] for attr in opened()] == [0, 1] * 3
    assert "did you mean 'IPC'" in sear("stat", "-M", "IPS", "true", status=2).stderr


def test_no_ratio_is_made_of_different_privilege_levels(build):
    rows = stat_rows("-e", "cycles:k,instructions:u", "true", env=faked(build))
    assert [row["metric-unit"] for row in rows] == ["", ""]


def test_big_numbers(build):
    env = faked(build, FAKE_COUNTS="0:0=1234567890,1,1", LC_ALL="C")
    assert "\n     1,234,567,890      cycles" in sear("stat", "-B", "-e", "cycles", "true",
                                                      env=env).stderr


def test_repeats_give_the_mean_and_its_error(known):
    Path("n").write_text("")
    script = f'echo >>n; exec {known} $(($(wc -l <n) * 100))'
    row, = stat_rows("-r", 3, "-e", GETPGID, "sh", "-c", script)
    assert (value_of(row), row["variance"]) == (200, round(100 * 100 / 3 ** 0.5 / 200, 2))


def test_pre_post_and_table():
    text = sear("stat", "-n", "-r", 3, "--table", "-S", "--pre", "printf a", "--post", "printf c",
                "printf", "b")
    assert text.stdout == "abc" * 3 and "(3 runs)" in text.stderr
    assert len(re.findall(r"^ +[\d.]+ \([+-][\d.]+\) #+$", text.stderr, re.M)) == 3


def test_every_run_gets_the_limits_and_signals_that_sear_was_given():
    script = "ulimit -Sn; grep -E 'SigBlk|SigIgn' /proc/self/status"
    assert sear("stat", "-n", "-r", 2, "sh", "-c", script).stdout == 2 * run("sh", "-c",
                                                                             script).stdout


def test_r_0_repeats_until_interrupted(start):
    stat = start(SEAR, "stat", "-r", 0, "-x,", "-e", "faults", "true", stderr=subprocess.PIPE)
    assert all(b",faults" in stat.stderr.readline() for _ in range(5))
    stat.send_signal(signal.SIGTERM)
    stat.stderr.read()
    assert stat.wait(30) >= 0


def test_an_interruption_prints_the_counts_and_ends_the_command(start):
    stat = start(SEAR, "stat", "-e", "faults", "sh", "-c", "echo $$; exec sleep 100",
                 stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    pid = int(stat.stdout.readline())
    stat.send_signal(signal.SIGINT)
    assert re.search(r"\d+ +faults", stat.stderr.read()) and not Path(f"/proc/{pid}").exists()


def test_intervals_add_up_to_the_total(known):
    rows = stat_rows("-I", 10, "--summary", "-e", GETPGID, known, 2000, 20000)
    parts = [value_of(row) for row in rows if "interval" in row]
    assert sum(part for part in parts if part != "<not counted>") == value_of(rows[-1]) == 2000


def test_interval_count_and_timeout_end_the_command():
    assert len(stat_rows("-I", 10, "--interval-count", 3, "-e", "cs", "sleep", 100)) == 3
    elapsed, = counts("--timeout", 50, "-e", "duration_time", "sleep", 100).values()
    assert 50e6 <= elapsed < 50e9


def test_interval_clear_starts_each_screen_with_the_heading():
    text = sear("stat", "-I", 10, "--interval-count", 3, "--interval-clear", "-e", "cs", "sleep",
                100).stderr
    screens = text.split("\x1b[H\x1b[2J")[1:]
    assert [(each.count("counts unit"), each.count(" cs")) for each in screens] == [(1, 1)] * 3


def test_u_counts_the_processes_of_one_user(known, start):
    user = str(1_000_000 + os.getpid())
    with open(known, "rb") as program:
        process = start("setpriv", "--reuid", user, f"/proc/self/fd/{program.fileno()}", 100,
                        "threads", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                        pass_fds=[program.fileno()])
    process.stdout.readline()
    release = f"{known} 7; echo >/proc/{process.pid}/fd/0; " \
              f"while ! grep -q '^State:.Z' /proc/{process.pid}/status; do sleep 0.02; done"
    assert counts("-e", GETPGID, "-u", user, "sh", "-c", release) == {GETPGID: 300}


def test_a_delay_leaves_the_start_out(known):
    assert counts("-D", "100s", "-e", GETPGID, known, 10) == {GETPGID: "<not counted>"}
    enabled = f"until grep -q {GETPGID} out; do sleep 0.01; done; exec {known} 10"
    sear("stat", "-D", 20, "-I", 10, "--summary", "-j", "-o", "out", "-e", GETPGID,
         "sh", "-c", enabled)
    assert value_of(json_lines(Path("out").read_text())[-1]) == 10


def test_tool_events_are_the_times_of_the_command():
    text = sear("stat", "-e", "duration_time,user_time,system_time", "true",
                env={**os.environ, "LC_ALL": "C"}).stderr
    seconds = re.findall(r"(\d+)\.(\d{9}) seconds", text)
    assert [int(count) for count in re.findall(r"(\d+) ns ", text)] == [
        int("".join(parts)) for parts in seconds] != []


def test_exit_status_is_that_of_the_command():
    sear("stat", "sh", "-c", "exit 7", status=7)
    assert "sh: Killed" in sear("stat", "sh", "-c", "kill -9 $$", status=137).stderr


def test_output_files():
    Path("out").write_text("x" * 9000)
    assert "cannot run" in sear("stat", "-o", "out", "./missing", status=127).stderr
    assert Path("out").read_text() == "x" * 9000
    for flags in [[], ["--append"]]:
        assert sear("stat", "-o", "out", *flags, "-x,", "-e", "cs", "true").stderr == ""
    assert re.fullmatch(r"(# started on .*\n\n\d+,,cs.*\n){2}", Path("out").read_text())
    assert ",cs" in sear("stat", "--log-fd", 1, "-x,", "-e", "cs", "true").stdout
    assert "No space left" in sear("stat", "-o", "/dev/full", "true", status=1).stderr


@pytest.mark.parametrize("line, message", [
    ("-A true", "need -a, -C or -G"),
    ("--per-thread true", "needs -p, -t, -u or --container"),
    ("-a -A --per-core true", "only one of"),
    ("-r 2 -p 1", "-r needs a command"),
    ("-j -x, true", "exclude each other"),
    ("--summary true", "need -I"),
    ("--topdown true", "perf's --topdown is not supported"),
    ("record true", "perf's 'stat record' is not supported"),
])
def test_options_that_do_not_fit_are_refused(line, message):
    assert message in sear("stat", *line.split(), status=2).stderr


def test_an_ordinary_user_counts_user_space_and_is_told_about_tracefs():
    need_root()
    need(Path("/proc/sys/kernel/perf_event_paranoid").read_text() == "2\n", "perf_event_paranoid 2")
    shutil.copy(SEAR, "sear")
    os.chmod(".", 0o755)
    unmounted = ["unshare", "-m", "sh", "-c", 'umount -a -t tracefs,debugfs; exec "$@"', "sh",
                 *AS_NOBODY, "./sear"]
    assert counts("-e", "faults", "true", program=unmounted)["faults:u"] > 0
    refusal = run(*unmounted, "stat", "-e", GETPGID, "true", status=1)
    assert "sudo mount -t tracefs" in refusal.stderr
    listing = run(*unmounted, "list")
    assert "cpu-clock" in listing.stdout and "sudo mount -t tracefs" in listing.stderr
