"""sear evlist."""
from pathlib import Path

import pytest

from support import CORPUS, need_corpus, need_program, run, sear


@pytest.mark.parametrize("flags", [[], ["-v"], ["-F"], ["-g"], ["-F", "--trace-fields"]], ids=str)
def test_it_prints_what_perf_prints(flags):
    need_program("perf")
    run("perf", "record", "--no-bpf-event", "-N", "-e", "pair{cpu-clock,faults}:u",
        "-e", "task-clock/period=99999/", "-k", "mono", "-d", "-o", "perf.data", "true")
    assert sear("evlist", *flags).stdout == run("perf", "evlist", "-i", "perf.data", *flags).stdout


def test_tracepoint_fields():
    need_corpus()
    path = CORPUS / "perf-data" / "perfparser-parallel_static_gcc-zstd.data"
    assert sear("evlist", "--trace-fields", "-i", path).stdout == (
        "cycles: (not a tracepoint)\nsched:sched_switch: trace_fields: "
        "prev_comm,prev_pid,prev_prio,prev_state,next_comm,next_pid,next_prio\n")


def test_other_kinds_of_input():
    sear("record", "-e", "cpu-clock", "-F", 123, "true")
    assert sear("evlist", "-F").stdout.endswith(": sample_freq=123\n")
    Path("in.txt").write_text("a 1 1.0: cycles:\n\na 1 2.0: faults:\n")
    assert sear("evlist", "-i", "in.txt").stdout == "cycles\nfaults\n"
    assert "cannot be combined" in sear("evlist", "-g", "-v", status=2).stderr
