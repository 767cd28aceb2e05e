"""The server: its routes against sums made here, who may ask, folders, and live targets."""
import collections
import gzip
import os
import random
import re
import signal
import subprocess
from pathlib import Path

import pytest

from browsing import HOSTILE, Server, random_samples, write_script
from support import folded, need_sampling, sear, wait_until

SAMPLES = random_samples(seed=1)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    started = Server(write_script(tmp_path_factory.mktemp("served") / "random.txt", SAMPLES))
    yield started
    assert started.stop() == 0


def chosen(start=0, end=99, tids=None, event="cpu-clock"):
    return [each for each in SAMPLES if start <= each.time < end and each.event == event
            and (not tids or each.tid in tids)]


def amount(samples):
    return [len(samples), sum(each.weight for each in samples)]


def key_of(function):
    return function["name"] + ("_[k]" if function["kind"] == "kernel" else "")


def paths_of(flame, measure="total"):
    path, found = [], {}
    for frame in flame["frames"]:
        path[frame["depth"]:] = [key_of(flame["functions"][frame["function"]])]
        found[tuple(path[1:])] = frame[measure]
    return found


def shaped(sample, group="name", fold="none", kernel="show", reverse=0):
    path = []
    for name in sample.stack:
        if fold == "all" and name in path:
            del path[path.index(name) + 1:]
        elif not (fold == "direct" and path[-1:] == [name] or kernel == "hide" and "_[k]" in name):
            path.append(name)
    roots = {"name": [sample.name], "thread": [f"{sample.name} {sample.tid}"], "none": [],
             "container": ["[host]"]}
    return tuple(roots[group] + path)[::-1 if reverse else 1]


def expected_paths(samples, **shape):
    members = collections.defaultdict(list)
    for sample in samples:
        path = shaped(sample, **shape)
        for depth in range(len(path) + 1):
            members[path[:depth]].append(sample)
    return {path: amount(each) for path, each in members.items()}


@pytest.mark.parametrize("shape", [
    {}, {"group": "thread"}, {"group": "container", "reverse": 1}, {"fold": "direct"},
    {"fold": "all", "group": "none"}, {"kernel": "hide", "reverse": 1, "group": "none"}], ids=str)
def test_a_flame_graph_has_the_sums_of_its_selection(server, shape):
    flame = server.ask("flame", range="0.5,2.25", baseline="2.5,4", threads="11,21", width=100000,
                       **shape)
    samples = chosen(0.5, 2.25, {11, 21})
    assert paths_of(flame) == expected_paths(samples, **shape)
    before = expected_paths(chosen(2.5, 4, {11, 21}), **shape)
    assert paths_of(flame, "baseline_total") == {
        path: before.get(path, [0, 0]) for path in paths_of(flame)}
    for path, own in paths_of(flame, "self").items():
        assert own == amount([each for each in samples if shaped(each, **shape) == path])


def test_zoom_width_and_rows_bound_the_answer(server):
    everything, zoom = expected_paths(chosen()), ("web", "main", "a")
    flame = server.ask("flame", zoom="web;main;a;missing;b", width=10, rows=2)
    wide = {path: total for path, total in everything.items() if path == zoom[:len(path)]
            or path[:3] == zoom and len(path) <= 5 and total[1] >= everything[zoom][1] / 10}
    assert (flame["zoomed"], paths_of(flame)) == (3, wide)
    assert server.ask("flame", rows=2)["is_cut"] and not server.ask("flame")["is_cut"]


def test_tables_count_a_sample_once_however_it_recurses(server):
    samples = chosen(1, 3, event="page-faults")
    query = {"range": "1,3", "event": "page-faults"}
    table = server.ask("functions", **query)["functions"]
    assert {key_of(row): (row["self"], row["total"]) for row in table} == {
        name: (amount([each for each in samples if each.stack[-1] == name]),
               amount([each for each in samples if name in each.stack]))
        for name in {name for each in samples for name in each.stack}}
    weights = [row["self"][1] for row in table]
    assert weights == sorted(weights, reverse=True)
    calls = collections.defaultdict(list)
    for sample in samples:
        for call in set(zip(sample.stack, sample.stack[1:])):
            calls[call].append(sample)
    details = server.ask("function", function="a", **query)
    for rows, own in [("callers", 1), ("callees", 0)]:
        assert {key_of(row): row["total"] for row in details[rows]} == {
            call[1 - own]: amount(each) for call, each in calls.items() if call[own] == "a"}
    assert "function" not in server.ask("function", function="missing")


def test_cells_count_samples_and_matches(server):
    def cells(samples):
        counts = collections.Counter(int((each.time - 1) // 0.25) for each in samples)
        return [counts[cell] for cell in range(8)]

    grid = {"start": 1, "step": 0.25, "cells": 8}
    assert server.ask("heatmap", search="^[bc]$", **grid) == {
        "counts": cells(chosen()),
        "matches": cells(each for each in chosen() if {"b", "c", "c_[k]"} & set(each.stack))}
    timeline = server.ask("timeline", limit=2, **grid)
    busiest = collections.Counter(each.tid for each in chosen(1, 3)).most_common(2)
    assert timeline["count"] == 3
    assert [(track["tid"], track["samples"], track["counts"]) for track in timeline["tracks"]] == [
        (tid, count, cells(chosen(tids={tid}))) for tid, count in busiest]


@pytest.mark.parametrize("search, names", [
    ("MAIN", []), ("vec[", ["Vec[]::at2"]), (r"at\d$", ["Vec[]::at2"]), ("^(?:a|b)$", ["a", "b"]),
    ("(", [])])
def test_search(server, search, names):
    answer = server.ask("functions", search=search)
    assert sorted(row["name"] for row in answer["functions"]) == names
    assert answer["matched"] == amount([each for each in chosen() if set(names) & set(each.stack)])


@pytest.mark.parametrize("name, value", [
    ("range", "2,1"), ("range", "x"), ("baseline", "1"), ("group", "cpu"), ("cells", 10**9),
    ("step", 0), ("threads", "web"), ("event", "cycles"), ("show", "before"), ("rows", 0),
    ("search", "x" * 1001)], ids=lambda value: str(value)[:10])
def test_a_wrong_parameter_is_named(server, name, value):
    assert name in server.ask("flame", status=400, **{name: value})["error"]


def test_only_the_token_and_this_machines_names_get_an_answer(server, serve):
    home, port = server.parts.path, server.parts.port
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", server.url)
    other = serve(".").parts.path
    for path in ["/", "/api/summary", other, f"{other}api/summary", home[:-2]]:
        assert server.request(path)[0] == 403
    for host, status in [(f"localhost:{port}", 200), ("[::1]:9", 200), ("example.test", 403),
                         (f"127.0.0.1.example.test:{port}", 403), ("localhost.example.test", 403)]:
        assert server.request(home, Host=host)[0] == status, host
    assert server.request(home, "POST")[0] == 405
    assert server.request(f"{home}random.txt")[0] == server.request(f"{home}api/none")[0] == 404


def test_a_folder_offers_its_recordings_and_nothing_else(serve, build):
    folder = Path("folder")
    (folder / "inner").mkdir(parents=True)
    for path in ["outside.txt", "folder/.hidden", "folder/inner/nested.txt", "folder/script.txt"]:
        write_script(Path(path), SAMPLES[:50])
    (folder / "link.txt").symlink_to("../outside.txt")
    os.mkfifo(folder / "pipe")
    (folder / "notes.md").write_text("# Notes\n")
    (folder / "stacks.gz").write_bytes(gzip.compress(f"main;{HOSTILE} 7\n".encode()))
    for name in ["own.sear", "perf.data"]:
        sear("record", "-o", folder / name, "--", build("stall.c", "-g"), 0)
    server = serve(folder)
    names = [each["name"] for each in server.ask("files")["files"]]
    assert names == ["own.sear", "perf.data", "script.txt", "stacks.gz"]
    for name in names:
        assert server.ask("flame", file=name)["total"][0] > 0
    assert server.ask("functions", file="stacks.gz")["functions"][0]["name"] == HOSTILE
    for name in ["../outside.txt", Path("outside.txt").resolve(), "link.txt", ".hidden", "inner",
                 "inner/nested.txt", "pipe", "..", "-"]:
        server.ask("summary", status=404, file=name)
        server.ask("summary", status=404, file="script.txt", before=name)
    assert "not a profile" in server.ask("summary", status=422, file="notes.md")["error"]
    write_script(folder / "script.txt", SAMPLES[:70])
    assert server.ask("summary", file="script.txt")["recordings"][0]["verdict"]["samples"] == 70
    pair = server.ask("flame", file="script.txt", before="stacks.gz", show="before")
    assert pair["total"] == [7, 7] and pair["baseline_total"][0] > 0


@pytest.mark.pipeline
@pytest.mark.parametrize("name", ["whole.sear", "whole.data"])
def test_damaged_files_leave_the_server_standing(serve, build, name):
    sear("record", "-o", name, "--", build("stall.c", "-g"), 0)
    whole, chance = Path(name).read_bytes(), random.Random(2)
    server = serve(".", stderr=subprocess.DEVNULL)
    for number in range(12):
        at = chance.randrange(8, len(whole))
        Path(f"bad{number}").write_bytes(whole[:at] + (b"\xff" * 9 + whole[at + 9:]) * (number % 2))
        assert server.request(f"{server.parts.path}api/flame?file=bad{number}")[0] in (200, 422)
    Path("cut").write_bytes(whole[:-5 if name == "whole.sear" else len(whole) // 3])
    advice = server.ask("summary", file="cut")["recordings"][0]["verdict"]["advice"]
    assert any("./cut" in sentence for sentence in advice), advice
    assert server.ask("flame", file=name)["total"][0] == folded(name).total()


def test_source_lines_and_processes_of_a_real_recording(serve, build):
    program = build("stall.c", "-g")
    sear("record", "--", program, 0.3)
    server = serve("profile.sear")
    hottest = server.ask("function", function="main")["lines"][0]
    source = Path(hottest["file"]).read_text().splitlines()
    assert source[hottest["line"] - 1] == "\trebuild_index();"
    tracks = server.ask("timeline")["tracks"]
    assert {track["name"] for track in tracks} >= {"stall", "worker"}
    roots = [path for path in paths_of(server.ask("flame", group="process")) if len(path) == 1]
    assert roots == [(f"stall {tracks[0]['pid']}",)]


@pytest.mark.pipeline
def test_a_live_target_grows_and_is_served_after_it_ends(serve, build, start):
    need_sampling()
    target = start(build("stall.c", "-g"), 600)
    server = serve("-p", target.pid, "--keep", 100)

    def recording():
        return server.ask("summary")["recordings"][0]

    wait_until(lambda: server.ask("flame", search="handle_request")["matched"][0] > 0, "samples")
    assert server.ask("summary")["is_live"]
    wait_until(lambda: recording()["verdict"]["samples"] > 150, "more samples")
    target.kill()
    target.wait()
    wait_until(lambda: not server.ask("summary")["is_live"], "the end of the recording")
    assert 80 <= server.ask("flame")["total"][0] <= 100


def test_a_live_container(podman, serve, build):
    podman.run(podman.root({"/app": build("tenant.c", "-DNAME=red_work")}), "/app", name="web")
    server = serve("--container", "web")
    wait_until(lambda: server.ask("flame", search="red_work")["matched"][0] > 0, "samples")
    assert {path[0] for path in paths_of(server.ask("flame", group="container")) if path} == {"web"}


def test_merged_files_are_put_in_order_of_time(serve):
    for part in range(2):
        write_script(Path(f"part{part}"), SAMPLES[part::2])
    flame = serve("-i", "part0", "-i", "part1").ask("flame", range="1,2", event="cpu-clock")
    assert flame["total"] == amount(chosen(1, 2))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_one_signal_ends_a_live_command_and_the_server(serve, number):
    need_sampling()
    server = serve("--", "sleep", 600)
    server.process.send_signal(number)
    assert server.process.wait(timeout=60) == 0


def test_wrong_command_lines(server):
    Path("notes.txt").write_text("Some words.\n")
    for words, status, message in [
            (["missing"], 1, "cannot open missing"), (["notes.txt"], 1, "not a profile"),
            (["a", "b"], 2, "put -- before a command"), (["--diff", "a"], 2, "two recordings"),
            (["--listen", "70000"], 2, "PORT, HOST"), (["-F", 99], 2, "something to record"),
            (["--listen", server.parts.netloc], 1, "Address already in use")]:
        result = sear("serve", *words, status=status)
        assert message in result.stderr and result.stdout == ""
