"""flame: the SVG as a still picture, and in a real browser."""
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from recordings import sample, write_folded, write_script
from support import ROOT, need, need_program, run, sear

CALLS = {"main;parse;lex": 30, "main;parse": 20, "main;render;lex": 10, "main;render;draw": 40}
HOSTILE = ["</text><script>alert(1)</script>", "]]><img src=x onerror=alert(2)>", "&amp \"'<!--",
           "operator[]", "__proto__", "\u65e5\u672c\u8a9e" * 40]
SVG = "{http://www.w3.org/2000/svg}"


def still_frames(text):
    """Each frame's tooltip, with the attributes of its box."""
    groups = ElementTree.fromstring(text).find(f"{SVG}g[@id='frames']").findall(f"{SVG}g")
    return {group.find(f"{SVG}title").text: group.find(f"{SVG}rect").attrib for group in groups}


def draw(*flags):
    return still_frames(sear("flame", "-o", "-", *flags).stdout)


def test_widths_and_rows():
    path = write_folded(CALLS)
    frames = draw("-i", path, "--width", 1024)
    assert {title: (box["x"], box["width"]) for title, box in frames.items()} == {
        "all (100 samples, 100.00%)": ("12", "999"), "main (100 samples, 100.00%)": ("12", "999"),
        "parse (50 samples, 50.00%)": ("12", "499"), "lex (30 samples, 30.00%)": ("12", "299"),
        "render (50 samples, 50.00%)": ("512", "499"), "draw (40 samples, 40.00%)": ("512", "399"),
        "lex (10 samples, 10.00%)": ("912", "99")}
    for flags, order in [([], 1), (["--inverted"], -1)]:
        tops = [int(box["y"]) for box in draw("-i", path, *flags).values()][:4]
        assert tops[::order] == sorted(set(tops), reverse=True)
    assert "lex (40 samples, 40.00%)" in draw("-i", path, "--reverse")
    assert len(draw("-i", path, "--min-width", 200)) == 6


def test_units_and_colours():
    path = write_script([sample("main;f;vfs_read@kernel", period=1500000)] * 1000
                        + [sample("g;f", period=1500000), sample("f", event="cycles", period=1234)])
    frames = draw("-i", path)
    assert frames["vfs_read (1,000 samples, 1.50 s, 99.90%)"]["class"][0] == "k"
    in_cycles = draw("-i", path, "--event", "cycles")["f (1 sample, 1,234 cycles, 100.00%)"]
    assert frames["f (1 sample, 1.50 ms, 0.10%)"]["class"] == in_cycles["class"]


def test_a_diff_colours_only_findings():
    after = {**CALLS, "main;render;draw": 80}
    files = [write_folded({stack: 20 * weight for stack, weight in stacks.items()}, name)
             for name, stacks in [("before", {**CALLS, "main;old": 25}), ("after", after)]]
    text = sear("flame", "-o", "-", "--diff", *files).stdout
    looks = {title.split()[0]: box["class"] for title, box in still_frames(text).items()}
    assert (looks["draw"], looks["parse"], looks["main"]) == ("m5", "l1", "m0")
    assert "20.00% of which was in stacks that are gone" in text


def test_a_command_is_recorded_and_drawn(build):
    result = sear("flame", "--title", "A <b>", "--", "sh", "-c", f"{build('split.c')} 300; exit 3",
                  status=3)
    assert "samples" in result.stderr and "wrote flame.svg" in result.stderr
    text = Path("flame.svg").read_text()
    assert ElementTree.fromstring(text).find(f"{SVG}title").text == "A <b>"
    assert 45 < float(re.search(r"<title>sixty \(.*?([\d.]+)%\)", text)[1]) < 75
    assert [path.name for path in Path().iterdir()] == ["flame.svg"]


def test_a_running_process(build, start):
    process = start(build("split.c"), 60000)
    titles = draw("-p", process.pid, "--duration", "1s")
    assert any(title.startswith("main (") for title in titles)


def test_no_stacks_give_a_flat_graph_and_the_reason(build):
    sear("record", "--call-graph", "none", build("split.c"), 100)
    result = sear("flame", "-o", "-")
    assert "no stacks" in result.stderr and "no stacks" in result.stdout
    assert "<title>sixty (" in result.stdout and "<title>main (" not in result.stdout


def test_a_narrow_frame_drops_its_package():
    path = write_folded({"java.util.concurrent.ForkJoinPool.scan": 1, "org.example.Main.run": 5})
    svg = ElementTree.fromstring(sear("flame", "-o", "-", "-i", path).stdout)
    captions = {text.text for text in svg.iter(f"{SVG}text")}
    assert {"ForkJoinPool.scan", "org.example.Main.run"} <= captions


def test_a_large_graph_stays_small():
    stacks = {f"main;a{i % 50};b{i % 499};c{i}": 1 for i in range(10000)}
    text = sear("flame", "-o", "-", "-i", write_folded({**stacks, "f;" * 999 + "f": 20})).stdout
    assert len(text) < 20 * 20000 and int(ElementTree.fromstring(text).get("height")) < 400


@pytest.mark.slow
def test_in_a_browser():
    need_program("chromium")
    need((ROOT / "node_modules" / "playwright-core").exists(), "the npm packages")
    inputs = {"calls": CALLS, "hostile": {f"main;{name}": 1 for name in HOSTILE},
              "deep": {"main;" + "f;" * 200 + "top": 100000}}
    for name, stacks in inputs.items():
        sear("flame", "-i", write_folded(stacks), "-o", f"{name}.svg", "--title", HOSTILE[0])
    steps = ["open:calls.svg", "hover:draw", "click:render", "hover:lex", "button:reset",
             "search:LEX", "press:Escape", "search:^(parse|lex)$", "open:hostile.svg", "search:r[]",
             "press:Escape", "search:alert", "hover:operator[]", "open:deep.svg", "click:main"]
    output = run("node", ROOT / "tests" / "use_flame_graph.mjs", shutil.which("chromium"), *steps)
    seen = dict(zip(steps, map(json.loads, output.stdout.splitlines())))

    def boxes(step, key):
        return {frame["name"]: frame[key] for frame in seen[step]["frames"]}

    assert seen["click:main"]["troubles"] == []
    assert boxes("open:calls.svg", "width")["draw"] == pytest.approx(399, abs=1)
    assert seen["hover:draw"]["tooltip"] == "draw40 samples \u00b7 40.00% of all"
    assert boxes("click:render", "width") == pytest.approx(
        {"all": 999, "main": 999, "render": 999, "draw": 799, "lex": 199}, abs=1)
    assert "10.00% of all \u00b7 20.00% of the zoom" in seen["hover:lex"]["tooltip"]
    assert seen["button:reset"]["frames"] == seen["open:calls.svg"]["frames"]
    assert seen["search:LEX"]["matched"] == "No match"
    assert seen["search:^(parse|lex)$"]["matched"] == "Matched 60.00%"
    fills = boxes("search:^(parse|lex)$", "fill")
    assert fills["parse"] == fills["lex"] != fills["draw"]
    assert fills["draw"] == boxes("open:calls.svg", "fill")["draw"]
    assert seen["search:r[]"]["matched"] == "Matched 16.67%"
    assert seen["search:alert"]["matched"] == "Matched 33.33%"
    assert {HOSTILE[2], "__proto__"} <= boxes("open:hostile.svg", "x").keys()
    assert 0 < boxes("open:deep.svg", "y")["all"] < 600


def test_waiting_has_colours_of_its_own():
    Path("waits.txt").write_text("a;read;[blocked] 5\na;read;[waiting for a CPU] 3\na;read 2\n")
    svg = sear("flame", "-i", "waits.txt", "-o", "-").stdout
    for meaning, letter in [("blocked", "b"), ("waiting for a CPU", "w")]:
        assert f">{meaning}</text>" in svg and f".{letter}0" in svg
        assert len(re.findall(f'class="{letter}[0-3]"', svg)) == 2
