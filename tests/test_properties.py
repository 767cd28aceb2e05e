"""What holds for every recording. tests/test_sear_file.py cuts and damages .sear files."""
import gzip
import itertools
import json
import os
import random
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies

from perf_file import PerfFile
from recordings import entries, rows, sample, write_script
from sear_file import take_uleb
from support import Stacks, sear
from test_export_formats import READERS, read_back

NAMES = strategies.sampled_from(["main", "f", "g@libc.so", "read@kernel", "a<b, c>::d", "größe",
                                 "say \"x\"", "{lambda#1}", "back\\slash"])
SAMPLES = strategies.lists(strategies.fixed_dictionaries(dict(
    stack=strategies.lists(NAMES, min_size=1, max_size=12).map(";".join),
    comm=strategies.sampled_from(["app", "pool 1"]), tid=strategies.integers(10, 13),
    cpu=strategies.sampled_from([0, 1, 64, 511]), period=strategies.integers(1, 2**40),
    gap=strategies.sampled_from([1, 1000, 10**9]))), min_size=1, max_size=30)
FIELDS = "comm,pid,tid,cpu,time,period,event,ip"
fewer = settings(max_examples=12)


def as_script(samples):
    times = itertools.accumulate(one["gap"] for one in samples)
    return write_script(sample(**{key: one[key] for key in one if key != "gap"}, time=time / 1e6)
                        for one, time in zip(samples, times))


def script(path, fields=FIELDS, **options):
    return sear("script", "-F", fields, "--ns", "-i", path, **options)


def random_perf_data(seed, count):
    """Processes that fork and map, and samples whose times only rise."""
    chance, data = random.Random(seed), PerfFile([("cycles", 0, 0), ("faults", 1, 2)])
    data.comm(1, "app")
    data.mmap(1, "/missing/app", 0x400000)
    processes = 1
    for time in range(1000, 1000 * count + 1, 1000):
        pid = chance.randint(1, processes)
        if chance.random() < 0.02:
            data.fork(processes := processes + 1, pid, time - 2)
            data.mmap(pid, f"/missing/lib{time}", 0x400000, size=0x80, time=time - 1)
            data.end_round()
        chain = [0x400010 + 0x20 * chance.randrange(8) for _ in range(chance.randint(1, 5))]
        data.sample(pid, time, chain, chance.randint(1, 2**chance.randint(1, 40)),
                    int(chance.random() < 0.2))
    return data


@fewer
@given(SAMPLES)
def test_text_reads_back_from_all_that_is_written(samples):
    path = as_script(samples)
    listed, stacks = script(path, FIELDS + ",sym,dso").stdout, sear("export", "-i", path).stdout
    assert listed.count("cpu-clock") == len(samples)
    sear("export", "-i", path, "-o", "copy.data")
    sear("export", "-i", path, "-o", "copy.sear")
    Path("copy.txt").write_text(listed)
    for copy in ["copy.data", "copy.sear", "copy.txt"]:
        assert script(copy, FIELDS + ",sym,dso").stdout == listed
    assert sear("export", "-i", "-", input=stacks).stdout == stacks


@fewer
@given(strategies.integers(0, 999), strategies.integers(1, 200))
def test_perf_data_reads_back_from_a_file_and_a_pipe(seed, count):
    Path("in.data").write_bytes(random_perf_data(seed, count).as_file())
    listed = script("in.data", FIELDS + ",dso").stdout
    assert listed.count("app ") >= count
    sear("export", "-i", "in.data", "-o", "copy.data")
    Path("pipe.data").write_bytes(
        sear("export", "--format", "perf", "-i", "in.data", "-o", "-", text=False).stdout)
    assert script("pipe.data", FIELDS + ",dso").stdout == listed
    # The file is read as sear's own, in which a stack that is cut has a root at the address 0.
    assert re.sub(r"\t +0 .*\n", "", script("copy.data", FIELDS + ",dso").stdout) == listed


def whole_file(kind):
    data = random_perf_data(1, 60)
    if "zstd" in kind:
        data.compress(81, 500)
    whole = data.as_pipe() if "pipe" in kind else data.as_file()
    if "text" in kind:
        whole = script("-", FIELDS + ",sym,dso", input=whole, text=False).stdout
    return gzip.compress(whole, mtime=0) if "gzip" in kind else whole


def headings(contents, status):
    result = script("-", "tid,time,period", input=contents, text=False, status=status)
    return result.stdout.splitlines(), result


@pytest.mark.parametrize("kind", ["file", "pipe", "zstd file", "gzip pipe", "text", "gzip text"])
def test_a_file_cut_anywhere_gives_a_prefix_or_an_error(kind):
    whole = whole_file(kind)
    everything, _ = headings(whole, 0)
    assert len(everything) == 60
    kept = 0
    for size in sorted([1, 9, 17, len(whole) - 1, *random.Random(0).sample(range(len(whole)), 24)]):
        lines, result = headings(whole[:size], None)
        if result.returncode:
            assert result.returncode == 1 and b"standard input" in result.stderr
        # Text cannot tell a last line that is cut from one that only lacks its end.
        sure = lines[:-1] if "text" in kind else lines
        assert sure == everything[:len(sure)] and len(lines) >= kept - ("text" in kind)
        assert kind in ["pipe", "text"] or b"standard input" in result.stderr
        kept = len(lines)
    assert kept >= 59


def protobuf_fields(data):
    """The fields that hold bytes, by number."""
    while data:
        key, data = take_uleb(data)
        value, data = take_uleb(data)
        if key & 7 == 2:
            yield key >> 3, data[:value]
            data = data[value:]


def pprof_totals(path):
    message = gzip.decompress(sear("export", "--format", "pprof", "-i", path, text=False).stdout)
    totals = Counter()
    for number, body in protobuf_fields(message):
        if number == 2:
            totals["samples"] += (first := take_uleb(dict(protobuf_fields(body))[2]))[0]
            totals["weight"] += take_uleb(first[1])[0]
    return totals


@fewer
@given(SAMPLES)
def test_totals_agree_in_every_view_and_export(samples):
    path, stacks, leaves = as_script(samples), Stacks(), Counter()
    for one in samples:
        names = [name.partition("@")[0] for name in one["stack"].split(";")]
        stacks[";".join(names)] += one["period"]
        leaves[names[-1]] += one["period"]
    count, weight = len(samples), stacks.total()
    for name in READERS:
        assert read_back(name, path) == stacks, name
    assert pprof_totals(path) == {"samples": count, "weight": weight}
    assert Stacks.parse(sear("export", "-i", path).stdout).total() == weight
    assert sum(map(int, script(path, "period").stdout.split())) == weight
    assert +Counter({row["symbol"]: row["weight"] for row in entries(path, "-s", "sym")}) == leaves
    table = rows(sear("report", "-i", path, "-g", "none", "-F", "sample,period,cpu").stdout)
    assert [sum(int(row.split()[i]) for row in table) for i in (0, 1)] == [count, weight]
    assert f"<title>all ({count} sample" in sear("flame", "-i", path, "-o", "-").stdout
    compared = json.loads(sear("diff", "--json", path, path).stdout)["events"][0]
    assert compared["files"] == [{"path": path, "samples": count, "weight": weight}] * 2


@pytest.mark.pipeline
@pytest.mark.parametrize("command", [
    "script", "report", "report --hierarchy", "flame -o -", "export", "export --format pprof",
    "export --format firefox", "export --format json", "export --format perf -o -"])
def test_output_is_the_same_at_any_thread_count(command):
    Path("in.data").write_bytes(random_perf_data(2, 12000).as_file())
    first, *others = [sear(*command.split(), "-i", "in.data", text=False,
                           env={**os.environ, "SEAR_THREADS": count}).stdout for count in "127"]
    assert len(first) > 1000 and others == [first, first]
