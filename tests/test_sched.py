"""sched and timechart: programs with known schedules, and perf's totals on perf's recordings."""
import json
import re
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from pytest import approx

from support import folded, need_root, run, sear
from waiting import as_json, need_run_delays

MS = 1e6
SVG = "{http://www.w3.org/2000/svg}"


def by_name(items):
    return {item["name"]: item for item in items if "name" in item}


def table_of(text):
    """(runtime, switches, average, maximum) by the task's id, or by "TOTAL:"."""
    rows = re.findall(r"^  (.+?) *\| *([\d.]+) ms \| *(\d+) \|"
                      r"(?: avg: *([\d.]+) ms \| max: *([\d.]+))?", text, re.M)
    return {name.rpartition(":")[2] or name: [float(number or 0) for number in numbers]
            for name, *numbers in rows}


@pytest.mark.pipeline
def test_latency_of_two_threads_on_one_cpu(competing):
    need_run_delays()
    path, delays = competing
    tasks = by_name(as_json("sched", "latency", "-i", path)["tasks"])
    table = table_of(sear("sched", "latency", "-i", path).stdout)
    for name, delay in delays.items():
        task = tasks[name]
        assert task["runtime_ns"] / MS >= 140
        assert task["delay_ns"] / MS == approx(delay, rel=0.1, abs=20) and delay > 100
        assert table[str(task["tid"])][:2] == [approx(task["runtime_ns"] / MS, abs=0.001),
                                               task["switches"]]


def test_a_perf_data_gives_the_same(competing):
    """A pipe has none of sear's own names, so it is read as perf's files are."""
    piped = sear("export", "--format", "perf", "-i", competing[0], "-o", "-", text=False).stdout
    Path("piped.data").write_bytes(piped)
    ours, theirs = [as_json("sched", "timehist", "-w", "--no-call-graph", "-i", path)
                    for path in [competing[0], "piped.data"]]
    assert ours == theirs and len(ours["events"]) > 10


def test_latency_sorts_and_selects(competing):
    latency = ["sched", "latency", "-i", competing[0]]
    tasks = as_json(*latency, "-s", "runtime")["tasks"]
    assert tasks[-1]["name"] == "waits"
    assert as_json(*latency, "--tid", tasks[0]["tid"])["tasks"] == tasks[:1]
    assert "not 'speed'" in sear(*latency, "-s", "speed", status=2).stderr


def test_timehist_has_sleeps_of_known_length_and_their_stacks(waits):
    need_root()
    sear("sched", "record", "-g", "--", waits, "phases")
    events = as_json("sched", "timehist", "--max-stack", 30)["events"]
    sleeps = [after["wait_ns"] / MS for event, after in zip(events, events[1:])
              if "long_sleep" in event.get("stack", []) and event["state"] == "S"]
    assert len(sleeps) == 3 and min(sleeps) >= 99.9
    assert sear("sched", "timehist", "--max-stack", 30).stdout.count("<- long_sleep <- ") >= 3
    assert "<-" not in sear("sched", "timehist", "--no-call-graph").stdout


def test_timehist_names_wakers_and_sums_up(waits):
    need_root()
    sear("sched", "record", "--", waits, "ping-pong", 200, 50, 0)
    history = as_json("sched", "timehist", "-w")
    pong = by_name(history["tasks"])["pong"]
    runs = [event for event in history["events"]
            if event["kind"] == "switch" and event["tid"] == pong["tid"]]
    assert pong["runs"] == len(runs) >= 200
    assert pong["run_ns"] == sum(event["run_ns"] for event in runs)
    woken = [event for event in runs if event.get("waker", {}).get("name") == "waits"]
    assert len(woken) >= sum(event["state"] == "S" for event in runs) > 0
    assert re.search(r"waits\[\d+] +awakened: pong\[", sear("sched", "timehist", "-w").stdout)
    assert re.search(rf"pong\[\d+/\d+] +\d+ +{len(runs)} ", sear("sched", "timehist", "-s").stdout)


def test_script_as_json_has_the_same_events_and_their_fields(competing):
    events = [json.loads(line) for line in
              sear("sched", "script", "--json", "-i", competing[0]).stdout.splitlines()]
    text = sear("script", "-i", competing[0], "-F", "trace").stdout
    switches = [event["fields"] for event in events if event["event"] == "sched:sched_switch"]
    assert [(fields["prev_comm"], str(fields["prev_pid"])) for fields in switches] == re.findall(
        r"prev_comm=(.*) prev_pid=(\d+)", text)
    assert switches and all(event["time_ns"] and event["stack"] for event in events)
    assert "--json" in sear("script", "--json", "-F", "comm", status=2).stderr


def test_map_and_script(competing):
    text = sear("sched", "map", "-i", competing[0]).stdout
    labels = dict((name, label) for label, name in re.findall(r" (\w+) => (\w+):", text))
    runs = by_name(as_json("sched", "timehist", "-s", "-i", competing[0])["tasks"])
    for name in ["left", "right"]:
        # A thread that is preempted after its exit record comes back on the map alone.
        assert 0 <= text.count(f"*{labels[name]} ") - runs[name]["runs"] <= 2
    script = sear("sched", "script", "-i", competing[0]).stdout
    assert "prev_comm=left" in script and script == sear("script", "-i", competing[0]).stdout


def test_replay_repeats_cpu_time_sleeps_and_wakeups(waits):
    need_root()
    sear("sched", "record", "--", waits, "ping-pong", 100, 200, 2)
    result = as_json("sched", "replay", "-r", 2)
    assert result["tasks"] == 2 and result["wakeups"] > 0 and len(result["replays"]) == 2
    for replay in result["replays"]:
        assert replay["cpu_ns"] >= result["recorded"]["cpu_ns"] >= 30 * MS
        assert replay["elapsed_ns"] >= 200 * MS


def test_an_ordinary_user_gets_the_switches(as_user):
    result = run(*as_user, "sched", "record", "--", "./waits", "compete")
    assert "recording the switches alone" in result.stderr
    assert "wrote profile.sear" in result.stderr and "0 samples" not in result.stderr
    left = by_name(as_json("sched", "latency")["tasks"])["left"]
    assert left["runtime_ns"] >= 140 * MS and left["delay_ns"] > 100 * MS


def test_a_recording_without_switches_is_refused(waits):
    sear("record", "--", waits, "io")
    for command in [["sched", "latency"], ["sched", "timehist"], ["sched", "map"], ["timechart"]]:
        assert "no context switches" in sear(*command, status=1).stderr
    assert not Path("output.svg").exists()


def test_timechart_states_and_selection(competing):
    chart = ["timechart", "-i", competing[0]]
    lanes = by_name(as_json(*chart)["lanes"])
    left = lanes["left"]
    assert left["totals_ns"]["running"] >= 140 * MS and left["totals_ns"]["waiting"] > 100 * MS
    assert lanes["waits"]["totals_ns"]["sleeping"] > 280 * MS
    assert all(a["end_ns"] == b["start_ns"] for a, b in zip(left["spans"], left["spans"][1:]))
    assert list(by_name(as_json(*chart, "-p", "left")["lanes"])) == ["left"]
    start = left["spans"][0]["start_ns"] // 1000 / 1e6 + 0.05
    cut = as_json(*chart, "--time", f"{start:.6f},{start + 0.1:.6f}")
    assert sum(by_name(cut["lanes"])["left"]["totals_ns"].values()) == approx(100 * MS, abs=2000)
    assert "no power states" in sear(*chart, "-P", status=1).stderr


def test_the_svg_draws_each_state_to_scale_and_names_stay_text(waits):
    need_root()
    sear("timechart", "record", "--", waits, "compete", "<b>&\"\x1b[1m")
    sear("timechart", "-w", 20000, "--highlight", "right")
    chart = as_json("timechart")
    lanes = {lane.find(f"{SVG}text").text.split("[")[0]: lane
             for lane in ElementTree.parse("output.svg").iter(f"{SVG}g")}
    assert [name for name in lanes if name.startswith('<b>&"')]
    for state, total in by_name(chart["lanes"])["right"]["totals_ns"].items():
        width = sum(float(bar.get("width")) for bar in lanes["right"].iter(f"{SVG}rect")
                    if bar.get("class") == state.replace("running", "running highlight"))
        assert width == approx(20000 * total / (chart["end_ns"] - chart["start_ns"]), abs=200)
    for command in ["latency", "timehist", "map"]:
        assert "\x1b" not in sear("sched", command).stdout


def test_timechart_of_io(waits):
    need_root()
    sear("timechart", "record", "-I", "--", waits, "io")
    (lane,) = as_json("timechart", "--io-merge-dist", 0)["lanes"]
    calls = [(span["state"], span["value"]) for span in lane["spans"]]
    assert calls[-21:] == [("read", 1000), ("write", 1000), ("failed", 9)] * 7
    assert "failed with errno 9" in sear("timechart", "-o", "-").stdout


@pytest.fixture(scope="module")
def machine(guest, build):
    return guest("""
        perf sched record -o perf.data -- waits ping-pong 300 100 1
        perf sched latency -i perf.data -p >perf.txt
        perf record -a -R -c 1 -o wakeups.data -e sched:sched_switch,sched:sched_stat_runtime \\
            -e sched:sched_wakeup,sched:sched_wakeup_new -- waits ping-pong 300 100 1
        perf sched latency -i wakeups.data -p >wakeups.txt
        sear sched record -o own.sear -a -- waits ping-pong 300 100 1
        sear sched record -o outside.sear --all-wakeups -- waits ping-pong 10 0 2
        sear timechart record -o chart.sear &
        until [ -e chart.sear ]; do sleep 0.2; done; sleep 1; kill -TERM $!; wait $!
        sear record --wall -o wall.sear -a -- sleep 0.5
        """, programs=["perf", build("waits.c")], cpus=2).folder


def both_tables(machine, name):
    return (table_of(sear("sched", "latency", "-p", "-i", machine / f"{name}.data").stdout),
            table_of((machine / f"{name}.txt").read_text()))


@pytest.mark.parametrize("name", ["perf", "wakeups"])
def test_latency_gives_perfs_totals(machine, name):
    ours, theirs = both_tables(machine, name)
    assert theirs["TOTAL:"][0] > 60 and len(theirs) > 4 and ours.keys() == theirs.keys()
    for task, row in theirs.items():
        assert ours[task] == approx(row, abs=0.002), task


def test_the_delays_that_perf_overlooks_are_told_of_and_can_be_counted(machine):
    latency = ["sched", "latency", "-i", machine / "perf.data"]
    overlooked = int(re.search(r"overlooks (\d+) delays", sear(*latency).stderr)[1])
    more = as_json(*latency, "--all-delays")["switches"] - as_json(*latency)["switches"]
    assert more >= overlooked > 100


def test_the_whole_machine_has_idle_time_and_wakeups_by_timers(machine):
    history = as_json("sched", "timehist", "-w", "-i", machine / "own.sear")
    assert sum(cpu["idle_ns"] for cpu in history["idle"]) > 20 * MS
    assert [event for event in history["events"]
            if event["kind"] == "wakeup" and event["name"] == "waits" and "by" not in event]
    assert "*. " in sear("sched", "map", "-i", machine / "own.sear").stdout


def test_all_wakeups_has_those_by_timers_and_no_other_tasks(machine):
    script = sear("sched", "script", "-i", machine / "outside.sear").stdout
    woken = re.findall(r"sched_waking:outside: comm=(\S+)", script)
    assert "waits" in woken and set(woken) <= {"waits", "pong"}


def test_power_states(machine):
    charts = [as_json("timechart", flag, "-i", machine / "chart.sear") for flag in ["-P", "-T"]]
    kinds = [{lane["kind"] for lane in chart["lanes"]} for chart in charts]
    assert kinds == [{"idle"}, {"cpu", "task"}]


def test_wall_clock_time_of_the_whole_machine(machine):
    lanes = by_name(as_json("timechart", "-i", machine / "wall.sear")["lanes"])
    assert lanes["kthreadd"]["totals_ns"]["sleeping"] > 400 * MS
    assert folded(machine / "wall.sear").matching(r"^kthreadd;.*;kthreadd;.*\[blocked]$") > 40
