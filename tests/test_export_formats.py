"""The exports for other tools, each read back, by its real consumer where there is one."""
import collections
import csv
import gzip
import io
import json
import os
import re
import shutil
import socket
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from support import ROOT, TOOLS, Stacks, need, need_program, run, sear

SAMPLY = TOOLS / "samply" / "bin" / "samply"
FORMATS = ["pprof", "speedscope", "firefox", "chrome", "json", "csv"]
ODD_NAME = '=cmd|"a, b"<script>\\'
# Two threads of one process; the second pauses, and its last sample is of another event.
TEXT = f"""\
app 10/10 [000] 1.000000: 1000000 cpu-clock:
\t10 leaf+0x1 (/bin/app)
\t20 main+0x1 (/bin/app)

app 10/10 [000] 1.001000: 1000000 cpu-clock:
\t30 {ODD_NAME}+0x1 (/bin/app)
\t20 main+0x1 (/bin/app)

pool 10/11 [001] 1.001500: 1000000 cpu-clock:
\t40 wait<int>+0x1 (/lib/libpool.so)

pool 10/11 [001] 1.009000: 1000000 cpu-clock:
\t40 wait<int>+0x1 (/lib/libpool.so)

pool 10/11 [001] 1.009500: 7 page-faults:
\t50 touch+0x1 (/lib/libpool.so)

"""


def export(name, path, *flags):
    return sear("export", "--format", name, "-i", path, *flags).stdout


@pytest.fixture
def text():
    Path("stacks.txt").write_text(TEXT)
    return "stacks.txt"


@pytest.fixture(scope="module")
def recording(build, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "split.sear"
    sear("record", "-e", "cpu-clock", "-o", path, "--", build("split.c", "-g"), 200)
    return path


def without_threads(path, *flags):
    stacks = Stacks()
    for stack, weight in Stacks.parse(export("folded", path, *flags)).items():
        stacks[stack.partition(";")[2]] += weight
    return stacks


def read_speedscope(document):
    frames = document["shared"]["frames"]
    for thread in document["profiles"]:
        assert thread["endValue"] == sum(thread["weights"])
        for stack, weight in zip(thread["samples"], thread["weights"], strict=True):
            yield [frames[frame]["name"] for frame in stack], weight


def read_firefox(document):
    for thread in document["threads"]:
        samples, stacks = thread["samples"], thread["stackTable"]
        scale = 1e6 if samples["weightType"] == "tracing-ms" else 1
        assert samples["time"] == sorted(samples["time"])
        for stack, weight in zip(samples["stack"], samples["weight"], strict=True):
            names = []
            while stack is not None:
                function = thread["frameTable"]["func"][stacks["frame"][stack]]
                names.insert(0, thread["stringArray"][thread["funcTable"]["name"][function]])
                assert stacks["prefix"][stack] is None or stacks["prefix"][stack] < stack
                stack = stacks["prefix"][stack]
            yield names, round(weight * scale)


def read_json(document):
    for sample in document["samples"]:
        stack = document["stacks"][sample["stack"]]
        yield [document["frames"][frame]["function"] for frame in stack], sample["weight"]


READERS = {
    "speedscope": lambda text: read_speedscope(json.loads(text)),
    "firefox": lambda text: read_firefox(json.loads(text)),
    "json": lambda text: read_json(json.loads(text)),
    "csv": lambda text: [(row["stack"].split(";"), int(row["weight"]))
                         for row in csv.DictReader(io.StringIO(text))],
}


def read_back(name, path, *flags):
    stacks = Stacks()
    for names, weight in READERS[name](export(name, path, *flags)):
        stacks[";".join(names)] += weight
    return stacks


@pytest.mark.pipeline
@pytest.mark.parametrize("flags", [[], ["--samples"]])
@pytest.mark.parametrize("name", READERS)
def test_holds_the_same_stacks_as_folded(name, flags, recording):
    stacks = read_back(name, recording, *flags)
    assert stacks == without_threads(recording, *flags) and stacks.matching("main;sixty")


@pytest.mark.parametrize("name", READERS)
def test_folded_input_keeps_its_counts(name):
    Path("in.folded").write_text("a;b 30\na;c 12\n")
    assert read_back(name, "in.folded") == {"a;b": 30, "a;c": 12}
    assert read_back(name, "in.folded", "--samples") == {"a;b": 30, "a;c": 12}


@pytest.mark.parametrize("name", ["speedscope", "firefox"])
def test_one_event_is_chosen_and_names_stay_whole(name, text):
    assert "--event page-faults" in sear("export", "--format", name, "-i", text).stderr
    assert read_back(name, text) == {"main;leaf": 10**6, f"main;{ODD_NAME}": 10**6,
                                     "wait<int>": 2 * 10**6}
    assert read_back(name, text, "--event", "page-faults") == {"touch": 7}


@pytest.mark.parametrize("name", FORMATS)
def test_no_samples_give_a_valid_file(name, text):
    export(name, text, "--comms", "nobody", "-o", "out")
    content = Path("out").read_bytes()
    if name == "pprof":
        assert b"samples" in gzip.decompress(content)
    elif name == "csv":
        assert content.count(b"\n") == 1
    else:
        assert json.loads(content) and b"leaf" not in content


def pprof(path, *flags):
    need_program("go")
    sear("export", "--format", "pprof", "-i", path, "-o", "out.pb.gz")
    result = run("go", "tool", "pprof", "-nodefraction=0", *flags, "out.pb.gz")
    assert result.stderr == ""
    return result.stdout


def test_pprof_reads_names_lines_and_weights(recording):
    top = pprof(recording, "-top", "-unit=ns")
    assert "File: split" in top and "Type: cpu-clock" in top
    stacks = without_threads(recording)
    for name in ["sixty", "thirty", "main"]:
        total = re.search(rf"(\d+)ns +[\d.]+% +{name}$", top, re.M)[1]
        assert int(total) == stacks.matching(f";{name}(;|$)")
    assert re.search(r"main \S*/split\.c:2\d", pprof(recording, "-top", "-lines"))


def test_pprof_has_every_event_and_the_threads(text):
    top = pprof(text, "-top")
    assert ODD_NAME in top and "wait<int>" in top and "touch" not in top
    assert re.search(r" 7 +100% +touch", pprof(text, "-top", "-sample_index=page-faults"))
    assert "leaf" not in pprof(text, "-top", "-tagfocus=thread=pool")


def test_chrome_slices_nest_and_end_where_the_thread_paused(text):
    events = json.loads(export("chrome", text))["traceEvents"]
    names = {(event["name"], event["tid"]): event["args"]["name"]
             for event in events if event["ph"] == "M"}
    assert names["thread_name", 11] == "pool" and names["process_name", 11] == "app"
    slices, open_slices = [], collections.defaultdict(list)
    for event in events:
        if event["ph"] == "B":
            open_slices[event["tid"]].append(event)
        elif event["ph"] == "E":
            begin = open_slices[event["tid"]].pop()
            slices.append((begin["name"], begin["ts"], event["ts"]))
    assert slices == [("leaf", 0, 1000), (ODD_NAME, 1000, 2000), ("main", 0, 2000),
                      ("wait<int>", 1500, 2500), ("wait<int>", 9000, 10000)]


def test_chrome_refuses_input_without_times():
    Path("in.folded").write_text("a;b 30\n")
    result = sear("export", "--format", "chrome", "-i", "in.folded", "-o", "out", status=1)
    assert "no times" in result.stderr and not Path("out").exists()


def test_csv_has_every_sample_and_no_formula(text):
    rows = list(csv.DictReader(io.StringIO(export("csv", text))))
    assert list(rows[4].values()) == ["1.009500000", "page-faults", "7", "10", "11", "pool", "1",
                                      "touch", "libpool.so", "", "", "touch"]
    assert rows[1]["function"] == "'" + ODD_NAME and rows[1]["stack"] == f"main;{ODD_NAME}"


def test_json_has_every_sample(text):
    document = json.loads(export("json", text))
    last = document["samples"][4]
    assert (last["time"], last["cpu"], last["weight"]) == (1_009_500_000, 1, 7)
    assert document["events"][last["event"]] == {"name": "page-faults", "unit": "count"}
    assert document["threads"][last["thread"]] == {"name": "pool", "pid": 10, "tid": 11,
                                                   "container": None}


def test_json_says_why_a_stack_was_cut(build):
    sear("record", "-e", "cpu-clock", "--call-graph", "dwarf,64", "--", build("split.c", "-g"), 100)
    document = json.loads(export("json", "profile.sear"))
    roots = [document["frames"][stack[0]] for stack in document["stacks"]]
    assert ("truncated", "copy full") in {(root["kind"], root.get("reason")) for root in roots}


@pytest.mark.slow
def test_speedscope_opens_its_own_format_and_chromes(recording):
    need_program("chromium")
    need((ROOT / "node_modules" / "speedscope").exists(), "the npm packages")
    files = [Path(f"{name}.json").resolve() for name in ["speedscope", "chrome"]]
    for path in files:
        export(path.stem, recording, "-o", path)
    shown = run("node", ROOT / "tests" / "open_in_speedscope.mjs", shutil.which("chromium"), *files)
    own, chrome = [{name.strip(): float(re.search(r"([\d.]+)%", total)[1])
                    for total, _, name in json.loads(line)} for line in shown.stdout.splitlines()]
    share = without_threads(recording).share(";sixty(;|$)")
    assert own["sixty"] == pytest.approx(share, abs=1)
    assert chrome["main"] >= chrome["sixty"] > chrome["ten"] > 0


def test_firefox_has_the_tables_that_samply_writes(build):
    need_program("perf")
    need(SAMPLY.exists(), "samply")
    run("perf", "record", "-e", "cpu-clock:u", "-g", "--user-callchains", "-o", "perf.data",
        build("split.c", "-g"), 100)
    run(SAMPLY, "import", "perf.data", "--save-only", "-o", "samply.json")
    theirs = json.loads(Path("samply.json").read_text())
    ours = json.loads(export("firefox", "perf.data"))
    for version in ["version", "preprocessedProfileVersion"]:
        assert ours["meta"][version] == theirs["meta"][version]
    assert ours.keys() == theirs.keys() and ours["libs"][0].keys() == theirs["libs"][0].keys()
    thread = ours["threads"][-1]
    assert thread.keys() == theirs["threads"][-1].keys()
    for name, table in thread.items():
        if isinstance(table, dict):
            assert table.keys() == theirs["threads"][-1][name].keys() - {"threadCPUDelta"}
            assert {len(column) for column in table.values()
                    if isinstance(column, list)} == {table["length"]}
    assert thread["samples"]["length"] == theirs["threads"][-1]["samples"]["length"]


def test_samply_loads_and_serves_it(recording, start):
    need(SAMPLY.exists(), "samply")
    export("firefox", recording, "-o", "firefox.json")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    server = start(SAMPLY, "load", "--no-open", "--port", port, "firefox.json", text=True,
                   stdout=subprocess.PIPE, env={**os.environ, "HOME": os.getcwd()})
    link = urllib.parse.unquote(server.stdout.readline())
    address = re.search(rf"http://127\.0\.0\.1:{port}/\w+/profile\.json", link)[0]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert direct.open(address).read() == Path("firefox.json").read_bytes()
