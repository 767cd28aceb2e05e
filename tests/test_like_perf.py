"""report, script and diff beside the installed perf, on the same fresh recordings."""
import re
import shlex

import pytest

from recordings import entries, rows
from support import (CORPUS, PERF_STACK_FLAGS, PROGRAMS, need_corpus, need_program, need_root, run,
                     sear)

OWN_FUNCTIONS = {"main", "outer", "middle", "leaf", "recurse"}
RECORDINGS = {
    "flat": ["-e", "cpu-clock", "--sample-cpu", "--switch-events"],
    "fp": ["-e", "cpu-clock", "-g"],
    "dwarf": ["-e", "cpu-clock", "--call-graph", "dwarf"],
    "group": ["-e", "{cpu-clock,task-clock}"],
}


def perf(*arguments):
    return run("perf", *arguments).stdout


@pytest.fixture(scope="module")
def recorded(build, tmp_path_factory):
    need_program("perf")
    folder = tmp_path_factory.mktemp("perf")
    program = build("call_paths.c", "-g", "-fno-omit-frame-pointer")
    for name, flags in RECORDINGS.items():
        perf("record", "-N", "--no-bpf-event", "-F", 499, *PERF_STACK_FLAGS, *flags, "-o",
             folder / name, program)
    return folder


def without_library_names(text):
    """Where a system library has several names for one address, each tool may choose another."""
    return [re.sub(r"(?<=[0-9a-f] )\S+ (?=\((/usr)?/lib|\(\[(vdso|kernel))", "", line)
            for line in text.splitlines()]


@pytest.mark.parametrize("recording, flags", [
    ("flat", ""),
    ("fp", ""),
    ("group", ""),
    ("fp", "-G"),
    ("fp", "--max-stack 2"),
    ("fp", "-F comm,time"),
    ("flat", "--ns -F comm,pid,tid,cpu,time,ip"),
    ("flat", "-F pid,period,event"),
    ("flat", "-F +pid,+misc,-period,-symoff"),
    ("flat", "-F sw:tid,time --reltime"),
    ("flat", "-F time --deltatime"),
    ("flat", "-F +srcline -S leaf,middle"),
    ("flat", "--show-switch-events -F comm,tid,cpu,time"),
])
def test_script_prints_what_perf_prints(recorded, recording, flags):
    words = ["script", "--no-inline", "-i", recorded / recording, *flags.split()]
    ours, theirs = sear(*words).stdout, perf(*words)
    if "srcline" in flags:
        # work_ms() is marked artificial, so sear gives the line that called it.
        ours, theirs = [re.sub(r"\w+\.[ch]:\d+", "LINE", text) for text in [ours, theirs]]
    if "symoff" in flags or "-F" not in flags:
        ours, theirs = without_library_names(ours), without_library_names(theirs)
    assert len(theirs) > 20 and ours == theirs


def test_script_unwinds_the_programs_frames_as_perf_does(recorded):
    def samples(text):
        return [[line for line in block.splitlines() if line[0] != "\t" or "/call_paths)" in line]
                for block in text.split("\n\n") if block]

    words = ["script", "--no-inline", "-i", recorded / "dwarf"]
    ours, theirs = samples(sear(*words).stdout), samples(perf(*words))
    assert len(ours) == len(theirs) > 20
    # perf's unwinder sometimes stops early.
    assert [mine[:len(other)] for mine, other in zip(ours, theirs)] == theirs


def test_script_shows_the_same_task_events_and_mappings(recorded):
    def events(text):
        text = re.sub(r" (<\w+>|\w+:\w+ \d+ \d+)\]", "]", text)
        # The last parent is perf itself, which is not in the recording.
        text = re.sub(r"(EXIT\S+):\(\S+\n\Z", r"\1", text)
        return [line for line in text.splitlines()
                if re.search(r"RECORD_(COMM exec|FORK|EXIT|MMAP2.*r-xp)", line)]

    words = ["script", "--show-task-events", "--show-mmap-events", "-i", recorded / "flat"]
    theirs = events(perf(*words))
    assert len(theirs) >= 7 and events(sear(*words).stdout) == theirs


def own_rows(text):
    """The rows of the program's own functions, whose names both tools agree on."""
    return sorted(line.split() for line in rows(text)
                  if "%" in line and OWN_FUNCTIONS & set(line.split()))


@pytest.mark.parametrize("recording, flags", [
    ("flat", "-n --show-total-period"),
    ("flat", "-s pid,cpu,sym"),
    ("flat", "-s time,sym --time-quantum 50ms"),
    ("flat", "-F sample,overhead,sym"),
    ("flat", "--hierarchy -s comm,sym"),
    ("flat", "-d call_paths --percentage relative"),
    ("flat", "--show-cpu-utilization --percent-limit 10"),
    ("fp", "-g none"),
    ("fp", "-g graph,100,callee --max-stack 2"),
    ("dwarf", "-g none --no-children -n"),
    ("group", "-n"),
    ("group", "--no-group"),
])
def test_report_has_perfs_percentages(recorded, recording, flags):
    words = ["report", "--stdio", "--no-inline", "-i", recorded / recording, *flags.split()]
    theirs = own_rows(perf(*words))
    assert len(theirs) >= 2 and own_rows(sear(*words).stdout) == theirs


@pytest.mark.parametrize("flags", ["--children", "--no-children", "--no-children -g folded",
                                   "--no-children -g fractal,caller", "-g graph,5,callee,count"])
def test_call_graphs_have_perfs_branches(recorded, flags):
    def graph_of_leaf(text):
        """Sorted, since branches of equal weight come in no set order."""
        graph = re.search(r"\[\.\] leaf *\n((?:(?! +[\d.]+% +\S+ +\S).*\n)+)", text)[1]
        return sorted(re.findall(rf"(?:[\d.]+%?(?:--| ))?(?:{'|'.join(OWN_FUNCTIONS)})\b", graph))

    words = ["report", "--stdio", "--no-inline", "-i", recorded / "fp", *flags.split()]
    theirs = graph_of_leaf(perf(*words))
    assert len(theirs) > 8 and graph_of_leaf(sear(*words).stdout) == theirs


@pytest.mark.parametrize("method", ["delta", "delta-abs", "ratio", "wdiff:2,3"])
def test_diff_has_perfs_figures(recorded, method):
    def figures(text):
        cells = [[cell.strip() for cell in line.split(",")] for line in rows(text)]
        return {row[3]: [float(cell.rstrip("%") or 0) for cell in row[:2]]
                for row in cells if row[3][4:] in OWN_FUNCTIONS - {"main", "outer"}}

    words = ["diff", "-c", method, "-t", ",", recorded / "flat", recorded / "fp"]
    theirs = figures(perf(*words))
    assert len(theirs) == 3 and figures(sear(*words).stdout) == theirs


def test_header_and_stats(recorded):
    for command in ["report", "script"]:
        words = [command, "--header-only", "-i", recorded / "flat"]
        wanted = r"^# (?:hostname|os release|arch|nrcpus online|time of \w+ sample) : .*"
        theirs = set(re.findall(wanted, perf(*words), re.M))
        assert len(theirs) == 6 and set(re.findall(wanted, sear(*words).stdout, re.M)) == theirs
        assert sear(command, "--header", "-i", recorded / "flat").stdout.startswith("# ====")
    words = ["report", "--stats", "-i", recorded / "flat"]
    wanted = r" (SAMPLE|COMM|FORK|EXIT|MMAP2) events: +(\d+)"
    counts = sorted(re.findall(wanted, perf(*words)))
    assert len(counts) == 6 and sorted(re.findall(wanted, sear(*words).stdout)) == counts
    dump = sear("report", "-D", "-i", recorded / "flat").stdout
    assert dump.count("PERF_RECORD_SAMPLE") == int(dict(counts)["SAMPLE"])


def test_lines_and_inlined_frames(recorded):
    path = recorded / "dwarf"
    by_name = {entry["symbol"]: entry for entry in entries(path)}
    inlined = by_name["inlined_work"]
    assert inlined["inlined"] and inlined["weight"] == 0 < inlined["children_weight"]
    assert "inlined_work" not in {entry["symbol"] for entry in entries(path, "--no-inline")}
    assert entries(path, "--no-children", "-s", "srcfile")[0]["srcfile"] == "call_paths.c"
    lines = {entry["srcline"]: entry["children_weight"] for entry in entries(path, "-s", "srcline")}
    number = (PROGRAMS / "call_paths.c").read_text().splitlines().index("\touter();") + 1
    assert lines[f"call_paths.c:{number}"] == by_name["outer"]["children_weight"]
    assert f"main call_paths.c:{number}" in sear("report", "-i", path, "-g", "srcline").stdout


def test_tracepoint_fields():
    need_root()
    need_program("perf")
    record = ("perf record -N --no-bpf-event -o trace.data -e sched:sched_process_exec "
              "sh -c '/bin/true; env true'")
    run("unshare", "-m", "sh", "-c", f"mount -t tracefs none /sys/kernel/tracing; {record}")
    theirs = perf("script", "-i", "trace.data")
    assert "filename=/bin/true" in theirs and sear("script", "-i", "trace.data").stdout == theirs
    for flags in ["", "-s filename", "-s comm,sched_process_exec.filename"]:
        words = ["report", "--stdio", "-i", "trace.data", *shlex.split(flags)]
        assert (sorted(map(str.split, rows(sear(*words).stdout)))
                == sorted(map(str.split, rows(perf(*words)))))


def test_branch_stacks():
    """No machine here records branches, so this one is a public file."""
    need_corpus()
    need_program("perf")
    path = CORPUS / "perf-data" / "quipper-branch-4.14.data"
    words = ["script", "-f", "-F", "ip,brstack", "-i", path]
    assert sear(*words).stdout == perf(*words)
    words = ["report", "-f", "--stdio", "-b", "-n", "-s", "comm,cycles", "-c", "echo", "-i", path]
    theirs = sorted(map(str.split, rows(perf(*words))))
    assert len(theirs) > 10 and sorted(map(str.split, rows(sear(*words).stdout))) == theirs
    counts = {entry["mispredict"]: entry["samples"] for entry in entries(path, "-s", "mispredict")}
    assert counts["Y"] == perf("script", "-f", "-F", "brstack", "-i", path).count("/M/")
    assert "Source Symbol" in sear("report", "-i", path).stdout


def test_memory_samples():
    need_corpus()
    need_program("perf")
    words = ["script", "-f", "-i", CORPUS / "perf-data" / "quipper-weight_struct.data"]
    theirs = perf(*words)
    assert "|OP LOAD|LVL L3" in theirs and sear(*words).stdout == theirs


def test_lost_samples_are_shown():
    need_corpus()
    path = CORPUS / "perf-data" / "quipper-lost_samples-4.4.data"
    shown = sear("script", "--show-lost-events", "-i", path)
    lost = sum(map(int, re.findall(r"PERF_RECORD_LOST lost (\d+)", shown.stdout)))
    assert lost == 2 and "2 samples were lost" in shown.stderr
    report = sear("report", "-i", path)
    assert "# Total Lost Samples: 2" in report.stdout and "lost" in report.stderr


def test_no_demangle(build):
    need_program("perf")
    program = build("method.cpp")
    perf("record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o", "perf.data", program)
    for flags, name in [([], "shapes::Circle::area"),
                        (["--no-demangle"], "_ZN6shapes6Circle4areaEl")]:
        assert entries("perf.data", *flags)[0]["symbol"] == name
        assert name in perf("report", "--stdio", "-i", "perf.data", *flags)
