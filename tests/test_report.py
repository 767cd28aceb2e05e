"""report, the filters and folded export, on recordings whose every figure is known."""
import collections
import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from recordings import entries, rows, sample, write_folded, write_script
from support import Stacks, folded, sear

CALLS = {"main;a;leaf": 40, "main;b;a;leaf": 20, "main;b;leaf": 10, "main;a": 30}

stack_sets = st.dictionaries(
    st.lists(st.sampled_from(["a", "a.b", "a b", "b", "c"]), min_size=1, max_size=7).map(tuple),
    st.integers(1, 50), min_size=1, max_size=25)


def report(path, *flags, **options):
    return rows(sear("report", "-q", "-i", path, *flags, **options).stdout)


@pytest.fixture
def mixed():
    return write_script([
        sample("main;parse", time=1.00, period=4000),
        sample("main;parse;memcpy@libc.so.6", time=1.25, cpu=1, period=3000),
        sample("start;serve", comm="web pool", tid=11, time=1.50, cpu=1, period=2000),
        sample("main;read@libc.so.6;vfs_read@kernel", comm="helper", pid=20, tid=20, time=2.00),
    ])


@given(stack_sets)
def test_folded_export_is_sorted_and_keeps_every_weight(stacks):
    text = sear("export", "-i", write_folded(stacks)).stdout
    joined = {";".join(stack): weight for stack, weight in stacks.items()}
    assert text == "".join(f"{stack} {joined[stack]}\n" for stack in sorted(joined))


def graph_stacks(nodes, above=()):
    """The weight that ends at each path of a JSON call graph."""
    found = collections.Counter()
    for node in nodes:
        path = (*above, node["symbol"])
        found[path] = node["weight"] - sum(child["weight"] for child in node["next"])
        found.update(graph_stacks(node["next"], path))
    return +found


def drawn_path(stack, name, order):
    """A function's own samples show their whole stack, and the others the part beyond it."""
    if order == "callee":
        return stack[::-1][stack[::-1].index(name):]
    return stack if stack[-1] == name else stack[stack.index(name):]


@pytest.mark.parametrize("order", ["caller", "callee"])
@given(stacks=stack_sets)
def test_totals_and_graphs_agree_with_a_plain_count(order, stacks):
    found = {entry["symbol"]: entry for entry in entries(write_folded(stacks), "-g", f"0,{order}")}
    assert found.keys() == {name for stack in stacks for name in stack}
    for name, entry in found.items():
        paths = collections.Counter()
        for stack, weight in stacks.items():
            if name in stack:
                paths[drawn_path(stack, name, order)] += weight
        assert entry["weight"] == sum(stacks[stack] for stack in stacks if stack[-1] == name)
        assert entry["children_weight"] == paths.total()
        assert graph_stacks(entry["call_graph"]) == paths


@pytest.mark.pipeline
def test_output_follows_neither_input_order_nor_thread_count():
    stacks = {f"main;f{i % 40};g{i % 7};f{i % 11}": 5 for i in range(400)}
    outputs = set()
    for threads, items in [("1", stacks.items()), ("4", reversed(stacks.items()))]:
        path = write_folded(dict(items))
        environment = {**os.environ, "SEAR_THREADS": threads}
        outputs.add(tuple(sear(*words, "-i", path, env=environment).stdout
                          for words in [["report"], ["flame", "-o", "-"]]))
    assert len(outputs) == 1


@pytest.mark.parametrize("style, expected", [
    ("graph,15", """
            |
            ---leaf
               |
                --60.00%--a
                          |
                          |--40.00%--main
                          |
                           --20.00%--b
                                     main"""),
    ("fractal,50", """
            |
            ---leaf
               |
               |--85.71%--a
               |          |
               |          |--66.67%--main
               |          |
               |           --33.33%--[...]
               |
                --14.29%--[...]"""),
    ("graph,0,1,caller,count", """
            |
            ---main
               |
                --40--a
                          leaf"""),
    ("flat,30", """
           40.00%
                leaf
                a
                main"""),
    ("folded,period", "\n40 leaf;a;main\n20 leaf;a;b;main\n10 leaf;b;main"),
    ("none", ""),
])
def test_call_graph_styles(style, expected):
    shown = report(write_folded(CALLS), "--no-children", "-s", "comm,sym", "-Sleaf", "-g", style)
    assert shown[1:] == rows(expected)


def test_max_stack_and_percent_limit():
    path = write_folded(CALLS)
    totals = {each["symbol"]: each["children_weight"] for each in entries(path, "--max-stack", 2)}
    assert totals == {"leaf": 70, "a": 90, "main": 30, "b": 10}
    heavy = entries(path, "--percent-limit", 70)
    assert [entry["symbol"] for entry in heavy] == ["main", "a", "leaf"]


def test_a_stack_of_fifty_thousand_frames():
    path = write_folded({"main;" + "f;g;" * 25000 + "leaf": 3})
    assert len(report(path, "--no-children")) == 50004
    assert folded(path).total() == 3
    assert sear("flame", "-i", path, "-o", "-").stdout.count("<title>g (") == 25000


@pytest.mark.parametrize("flags, expected", [
    (["-s", "comm"], ["40.00%,app", "20.00%,web pool", "10.00%,helper"]),
    (["-s", "pid"], ["40.00%,10:app", "20.00%,11:web pool", "10.00%,20:helper"]),
    (["-s", "tgid,container"], ["60.00%,10,[host]", "10.00%,20,[host]"]),
    (["-s", "cpu", "-n"], ["50.00%,2,000", "20.00%,1,001"]),
    (["-s", "time,overhead", "--time-quantum", "500ms"],
     ["40.00%,1.000000", "20.00%,1.500000", "10.00%,2.000000"]),
    (["-F", "sym,period"], ["[.] parse,4000", "[.] serve,2000", "[k] vfs_read,1000"]),
    (["-s", "dso", "--show-cpu-utilization"],
     ["60.00%,0.00%,60.00%,app", "10.00%,10.00%,0.00%,[kernel.kallsyms]"]),
    (["-s", "comm", "--percentage", "relative"],
     ["57.14%,app", "28.57%,web pool", "14.29%,helper"]),
])
def test_keys_and_fields(mixed, flags, expected):
    assert report(mixed, "--no-children", "-g", "none", "-t", ",", "-d", "app,[kernel.kallsyms]",
                  *flags) == expected


def test_hierarchy(mixed):
    shown = entries(mixed, "--hierarchy", "-s", "tgid,dso")
    assert [(entry["tgid"], entry.get("dso"), entry["percent"]) for entry in shown] == [
        (10, None, 90), (10, "app", 60), (10, "libc.so.6", 30),
        (20, None, 10), (20, "[kernel.kallsyms]", 10)]


@pytest.mark.parametrize("flags, leaves", [
    (["--comms", "web pool,helper"], {"serve", "vfs_read"}),
    (["--pid", "10"], {"parse", "memcpy", "serve"}),
    (["--tid", "11"], {"serve"}),
    (["--cpu", "1"], {"memcpy", "serve"}),
    (["--dsos", "libc.so.6"], {"memcpy"}),
    (["--dsos", "/opt/app", "--cpu", "0"], {"parse"}),
    (["--symbols", "parse,serve"], {"parse", "serve"}),
    (["--time", "1.25,1.5"], {"memcpy", "serve"}),
    (["--time", ",1.1 1.9,"], {"parse", "vfs_read"}),
    (["--time", "0%-50%"], {"parse", "memcpy"}),
    (["--time", "50%/2"], {"serve", "vfs_read"}),
])
def test_filters_choose_the_same_samples_in_every_command(mixed, flags, leaves):
    assert {stack.split(";")[-1] for stack in folded(mixed, *flags)} == leaves
    assert {entry["symbol"] for entry in entries(mixed, "--no-children", *flags)} == leaves
    script = sear("script", "-G", "-F", "ip,sym", "-i", mixed, *flags).stdout
    assert {line.split()[1] for line in script.splitlines()} == leaves
    assert f"<title>all ({len(leaves)} sample" in sear("flame", "-i", mixed, "-o-", *flags).stdout


def test_a_symbol_filter_keeps_what_the_function_called(mixed):
    [entry] = entries(mixed, "-S", "parse")
    assert (entry["percent"], entry["children_percent"]) == (40, 70)


def test_folded_names_and_marks(mixed):
    stacks = Stacks.parse(sear("export", "--mark", "-i", mixed).stdout)
    assert stacks["web_pool;start;serve"] == 2000
    assert stacks["helper;main;read;vfs_read_[k]"] == 1000


def test_several_events():
    path = write_script([sample("main;a", event="cycles:u"), sample("main;b", event="faults"),
                         sample("main;a", event="faults", period=3000)])
    first = sear("export", "-i", path)
    assert first.stdout == "app;main;a 1000\n" and "--event faults" in first.stderr
    assert folded(path, "--event", "faults").total() == 2
    assert folded(path, "--event", "cycles").total() == 1
    assert "cycles:u faults" in sear("export", "-i", path, "--event", "cycle", status=1).stderr
    assert report(path, "--group", "--no-children", "-g", "none", "-s", "sym", "-t", ",") == [
        "100.00%,75.00%,[.] a", "0.00%,25.00%,[.] b"]
    assert len(json.loads(sear("report", "--json", "-i", path).stdout)["events"]) == 2


def test_names_stay_text():
    name = "\x1b[2J,\"</script>\u202e"
    path = write_script([sample(f"main;{name}", comm="=cmd|x")])
    for words in [["report"], ["script"], ["export"], ["diff", path], ["report", "-D"]]:
        text = sear(*words, "-i", path).stdout
        assert '?[2J,"</script>?' in text and "\x1b" not in text
    assert entries(path, "--no-children")[0]["symbol"] == name
    assert report(path, "--no-children", "-g", "none", "-t", ",") == [
        "100.00%,'=cmd|x,app,[.] ?[2J.\"</script>?"]


@pytest.mark.parametrize("words, message", [
    (["report", "--sort", "colour"], "no sort key 'colour'"),
    (["report", "-g", "graph,sideways"], "'sideways'"),
    (["report", "--percentage", "some"], "'relative' or 'absolute'"),
    (["report", "--time", "5,4"], "not a span of time"),
    (["report", "--time", "60%/2"], "not a span of time"),
    (["report", "--hierarchy", "-F", "sym"], "do not go together"),
    (["report", "--branch-history"], "perf's --branch-history is not supported"),
    (["script", "-F", "comm,+pid"], "either a list"),
    (["script", "-F", "iregs"], "no field 'iregs'"),
    (["export", "--format", "xml"], "folded"),
    (["export", "-o", "samples.txt"], "is the input"),
    (["flame", "--width", "3"], "--width"),
    (["flame", "--", "true"], "either -i FILE or a command"),
])
def test_wrong_usage_names_its_cause(mixed, words, message):
    before = Path(mixed).read_text()
    assert message in sear(words[0], "-i", mixed, *words[1:], status=2).stderr
    assert Path(mixed).read_text() == before


def test_an_empty_result_is_explained(mixed):
    assert "from 1.000000 to 2.000000" in sear("report", "-i", mixed, "--time", "7,8").stderr
    assert "no entry passes" in sear("report", "-i", mixed, "-S", "absent").stderr
    assert "no branch stacks" in sear("report", "-i", mixed, "-b", status=1).stderr


def test_a_failure_leaves_the_old_output(mixed):
    Path("old").write_text("kept")
    sear("export", "-i", "absent", "-o", "old", status=1)
    sear("flame", "-i", mixed, "--comms", "nobody", "-o", "old", status=1)
    assert Path("old").read_text() == "kept" and sorted(os.listdir()) == ["old", mixed]
    os.symlink("old", "link")
    sear("export", "-i", "absent", "-o", "link", status=1)
    assert Path("old").read_text() == "kept"
    Path("old").write_text("x" * 10000)
    sear("export", "-i", mixed, "-o", "link")
    assert Path("link").is_symlink()
    assert Path("old").read_text() == sear("export", "-i", mixed).stdout
    shutil.copy(mixed, "perf.data")
    assert "is the input" in sear("export", "-o", "./perf.data", status=2).stderr
    os.mkdir("folder")
    shutil.copy(mixed, "folder/one")
    assert "is the input" in sear("flame", "-i", "folder", "-o", "folder/one", status=2).stderr
    for _ in range(2):
        sear("flame", "-i", "folder", "-o", "folder/all.svg")
    assert "No space left" in sear("export", "-i", mixed, "-o", "/dev/full", status=1).stderr
