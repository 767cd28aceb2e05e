"""script -s and -g: the same script prints the same under perf and sear."""
import os
import re
import subprocess
from pathlib import Path

import pytest

from support import SEAR, need, need_program, need_root, run, sear

PERF_SCRIPTS = Path("/usr/lib/perf-core/scripts")
TRACEPOINTS = ("sched:sched_switch,sched:sched_process_exec,raw_syscalls:sys_enter,"
               "raw_syscalls:sys_exit,kmem:kmalloc,syscalls:sys_enter_openat")

PYTHON = """
import os, sys
sys.path.append(os.environ["PERF_EXEC_PATH"] + "/scripts/python/Perf-Trace-Util/lib/Perf/Trace")
from perf_trace_context import *
from Core import *
counts = autodict()

def trace_begin():
    print("begin", __name__, sys.argv[1:])

def trace_end():
    print("end", sorted(counts["exit"].items()))

def sched__sched_switch(name, context, cpu, secs, nsecs, pid, comm, chain, prev_comm, prev_pid,
                        prev_prio, prev_state, *rest):
    print(name, cpu, secs, nsecs, pid, comm, prev_comm, prev_pid, prev_prio, rest,
          flag_str(name, "prev_state", prev_state), common_pc(context), common_flags(context))

def raw_syscalls__sys_exit(name, context, cpu, secs, nsecs, pid, comm, chain, id, ret, whole):
    counts["exit"][id] = counts["exit"].get(id, 0) + 1
    print(name, id, ret, whole["ev_name"], whole["sample"]["time"], whole["raw_buf"])

def trace_unhandled(name, context, fields):
    print(name, sorted(fields.items()), flag_str(name, "gfp_flags", fields.get("gfp_flags", 0)))

def context_switch(*arguments):
    print("switch", arguments)

def process_event(event):
    sample = event["sample"]
    print(event["ev_name"], event["comm"], event["attr"][:64], [sample[key] for key in
          "pid tid cpu ip time period addr phys_addr weight datasrc cpumode".split()])
    if event.get("dso", "").endswith("/split"):
        print([event.get(key) for key in ["dso", "dso_bid", "symbol", "symoff"]],
              [(node["ip"], node["sym"]["name"], node["sym"]["start"], node["sym_off"])
               for node in event["callchain"] if node.get("dso") == event["dso"]])
"""

PERL = r"""
use lib "$ENV{PERF_EXEC_PATH}/scripts/perl/Perf-Trace-Util/lib";
use Perf::Trace::Core;
use Perf::Trace::Context;
use Perf::Trace::Util;
my $last;
sub trace_begin { print "begin @ARGV\n" }
sub trace_end { print "end ", nsecs_nsecs($last // 0), " ", trace_flag_str(9), "\n" }
sub sched::sched_switch {
    my ($name, $context, $cpu, $secs, $nsecs, $pid, $comm, $chain, @fields) = @_;
    print "$name $cpu $secs $nsecs $pid $comm @fields ", flag_str($name, "prev_state", $fields[3]),
        " ", common_pc($context), " ", common_flags($context), "\n";
}
sub sched::sched_process_exec { print "@_[0, 8 .. $#_]\n" }
sub raw_syscalls::sys_exit { $last = nsecs($_[3], $_[4]); print "@_[0, 8 .. $#_]\n" }
sub trace_unhandled { print "@_[0, 2 .. 6]\n" }
sub process_event {
    my ($header, $attr, $sample, $raw) = @_;
    print join(" ", unpack("L S", $header), unpack("L L Q", $attr), unpack("Q L L Q", $sample),
        unpack("x48 Q x32 L L", $sample), unpack("H*", $raw)), "\n";
}
"""


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    need_root()
    need_program("perf")
    path = tmp_path_factory.mktemp("scripting") / "traced.data"
    run("unshare", "-m", "sh", "-c",
        f"mount -t tracefs tracefs /sys/kernel/tracing; perf record -o {path} --switch-events "
        f"-e {TRACEPOINTS} -- sh -c 'sleep 0.01; cat /missing; true'")
    return path


@pytest.fixture(scope="module")
def sampled(build, tmp_path_factory):
    need_program("perf")
    path = tmp_path_factory.mktemp("scripting") / "sampled.data"
    run("perf", "record", "-e", "cpu-clock:u", "-F", 500, "-g", "--user-callchains", "-o", path,
        build("split.c", "-fno-omit-frame-pointer"), 100)
    return path


@pytest.fixture
def stacks():
    Path("stacks.txt").write_bytes(b"".join(
        b"caf\xc3\xa9 7 1.%06d: 5 cycles:\n\t10 leaf+0x1 (/bin/app)\n\n" % number
        for number in range(5000)))
    return "stacks.txt"


def under_both(script, recording, *arguments):
    flags = ["script", "-i", recording, "-s", script, *arguments]
    theirs = run("perf", *flags).stdout
    # perf's Util begins by asking for a package.
    return sear(*flags).stdout, re.sub(r"\AInstall the .*?\n\n", "", theirs, flags=re.S)


@pytest.mark.pipeline
@pytest.mark.parametrize("recording, expected", [("traced", "sched_switch"), ("sampled", "begin")])
@pytest.mark.parametrize("name, text", [("user.py", PYTHON), ("user.pl", PERL)], ids=["py", "pl"])
def test_a_script_prints_what_it_does_under_perf(name, text, recording, expected, request):
    Path(name).write_text(text)
    ours, theirs = under_both(name, request.getfixturevalue(recording), "one", "two words")
    assert ours.splitlines() == theirs.splitlines()
    assert expected in ours and len(ours.splitlines()) > 20


@pytest.mark.parametrize("name", ["python/syscall-counts-by-pid.py",
                                  "python/failed-syscalls-by-pid.py", "perl/failed-syscalls.pl"])
def test_perfs_own_scripts_run(name, traced):
    need((PERF_SCRIPTS / name).exists(), "perf's scripts")
    ours, theirs = under_both(PERF_SCRIPTS / name, traced)
    assert sorted(ours.splitlines()) == sorted(theirs.splitlines()) and "cat" in ours


@pytest.mark.parametrize("language, name", [("python", "perf-script.py"),
                                            ("perl", "perf-script.pl")])
def test_a_skeleton_prints_every_field(language, name, traced):
    assert name in sear("script", "-i", traced, "-g", language).stderr
    ours, theirs = under_both(name, traced)
    assert re.search(r"sched_switch prev_comm=sleep prev_pid=\d+ prev_prio=\d+ prev_state=S", ours)
    assert len(ours.splitlines()) == len(theirs.splitlines())
    Path(name).write_text("my own work")
    assert "exists" in sear("script", "-i", traced, "-g", language, status=1).stderr
    assert Path(name).read_text() == "my own work"


def test_perfs_skeleton_runs(traced):
    run("perf", "script", "-i", traced, "-g", "python")
    ours, theirs = under_both("perf-script.py", traced)
    assert "prev_comm=sleep" in ours
    assert re.sub("Sample: .*", "", ours) == re.sub("Sample: .*", "", theirs)


def test_a_script_reads_any_input_through_the_filters(stacks):
    Path("count").write_text("def process_event(event): print(event['comm'], event['symbol'])\r\n")
    # A file of the current folder must not pass for one of Python's modules.
    Path("traceback.py").write_text("raise SystemExit(9)")
    result = sear("script", "-i", stacks, "--time", "1.000001,1.000002", "-s", "python:count")
    assert result.stdout == "café leaf\n" * 2


@pytest.mark.parametrize("name, text, status, message", [
    ("a.py", "def process_event(event):\n    1 / 0", 1, 'File "a.py", line 2'),
    ("a.py", "def (", 1, "SyntaxError"),
    ("a.py", "def process_event(event): raise SystemExit(7)", 7, ""),
    ("a.py", "perf_db_export_mode = True", 1, "not supported"),
    ("a.pl", "sub process_event { die 'stopped' }", 1, "stopped at ./a.pl line 1"),
    ("a.pl", "sub {", 1, "Missing right curly"),
    ("a.pl", "sub trace_end { exit 7 }", 7, ""),
    ("a.rb", "", 2, "cannot tell the language"),
])
def test_a_scripts_failure_is_sears(name, text, status, message, stacks):
    Path(name).write_text(text)
    assert message in sear("script", "-i", stacks, "-s", name, status=status).stderr


def test_what_is_missing_is_named(stacks):
    assert "cannot read the script a.py" in sear("script", "-s", "a.py", status=1).stderr
    Path("a.py").write_text("def trace_end(): print('the end')")
    result = sear("script", "-i", "missing.data", "-s", "a.py", status=1)
    assert "missing.data" in result.stderr and result.stdout == ""
    result = sear("script", "-i", stacks, "-s", "a.py", status=1, env={**os.environ, "PATH": "/no"})
    assert "cannot run 'python3'" in result.stderr
    assert "python or perl" in sear("script", "-g", "ruby", status=2).stderr
    assert "unexpected argument" in sear("script", "-i", stacks, "word", status=2).stderr


def test_a_reader_that_leaves_ends_it_quietly(stacks, start):
    Path("a.py").write_text("def process_event(event): print(event)")
    process = start(SEAR, "script", "-i", stacks, "-s", "a.py", stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE)
    assert b"cycles" in process.stdout.readline()
    process.stdout.close()
    assert process.stderr.read() == b"" and process.wait() == 0
