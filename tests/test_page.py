"""The page in Chromium, as a saved file and from the server."""
import itertools
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from browsing import HOSTILE, Browser, Sample, random_samples, write_script
from support import ROOT, need, need_program, need_sampling, sear, wait_until

# Four seconds of parsing and drawing; in the third, collecting takes the place of drawing.
PHASES = [Sample(tick / 500, *[
    ("reader", 10, ["main", "parse", "lex"]), ("reader", 10, ["main", "parse", "read", "copy_[k]"]),
    *[("painter", 11, ["main", "render", "collect" if tick // 500 == 2 else "draw"])] * 2
][tick % 4]) for tick in range(2000)]


@pytest.fixture(scope="module")
def browser():
    need_program("chromium")
    need((ROOT / "node_modules" / "playwright-core").exists(), "the npm packages")
    started = Browser()
    yield started
    started.close()


def saved(samples, *flags, name="page"):
    sear("flame", "-i", write_script(Path(f"{name}.txt"), samples), "-o", f"{name}.html", *flags)
    return f"{name}.html"


def shares(browser):
    return {name: round(frame["share"]) for name, frame in browser.frames().items()}


def click_frame(browser, name):
    browser.call("page.mouse.click", *browser.frames()[name]["point"])


@pytest.mark.slow
@pytest.mark.parametrize("is_served", [False, True], ids=["saved", "served"])
def test_dragging_over_a_stall_finds_its_function(browser, build, serve, is_served):
    output = sear("record", "--", build("stall.c", "-g"), 1.2).stdout
    first = float(sear("script", "-F", "time").stdout.split(":")[0])
    began, ended = (float(word) - first for word in output.split())
    sear("flame", "-o", "page.html")
    browser.open(serve("profile.sear").url if is_served else "page.html")
    assert "whole stacks" in browser.texts("#verdict")[0] and "handle_request" in shares(browser)
    browser.drag(began + 0.02, ended - 0.02)
    assert shares(browser)["rebuild_index"] > 90
    browser.press("2")
    assert browser.texts("#table .name")[0] == "rebuild_index"
    browser.click("#table tbody tr")
    assert browser.texts(".callers .name") == ["main"]
    assert any(line.startswith("stall.c:") for line in browser.texts(".lines .name"))


@pytest.mark.slow
def test_the_saved_file_and_the_server_give_the_same_answers(browser, serve):
    for name, seed in [("before", 3), ("after", 4)]:
        deep = [Sample(1.5, "web", 10, ["main", *["a", "c_[k]", "b"] * depth], 2**36)
                for depth in [85, 128, 300]]
        write_script(Path(name), random_samples(seed, 600) + deep)
    sear("flame", "--diff", "before", "after", "-o", "page.html")
    server = serve("--diff", "before", "after")
    browser.open("page.html")
    scopes = [{}, {"baseline": "none", "event": "page-faults", "search": r"^[ac]$|at\d"},
              {"range": "0.2,0.9", "baseline": "1,1.3", "threads": "10,21", "kernel": "hide"},
              {"show": "before", "search": "vec["}, {"range": "50,60", "search": "("}]
    groups = ["name", "thread", "process", "container", "none"]
    questions = [
        *[("flame", {"group": group, "fold": fold, "reverse": reverse, "width": "300"})
          for (group, fold), reverse in itertools.product(
              zip(groups, ["none", "direct", "all"] * 2), "01")],
        ("flame", {"zoom": "web;main;a;gone", "rows": "2"}),
        *[("flame", {"rows": rows, "group": "none"}) for rows in ["255", "256", "600"]],
        ("flame", {"zoom": "web;main" + ";a;c_[k];b" * 40}),
        ("flame", {"zoom": "c_[k]", "reverse": "1"}),
        *[("functions", {"sort": sort, "limit": "5"})
          for sort in ["self", "total", "self-change", "total-change"]],
        *[("function", {"function": name}) for name in ["a", "c_[k]", "main", "web"]],
        ("heatmap", {"start": "0.1", "step": "0.03", "cells": "60"}), ("timeline", {"limit": "2"}),
        ("summary", {})]
    asked = [(route, query | scope) for route, query in questions for scope in scopes]
    answers = browser.call("((all) => page.evaluate((all) => Promise.all("
                           "all.map((each) => window.sear.ask(...each))), all))", asked)
    assert len(answers) == len(asked)
    for (route, query), answer in zip(asked, answers):
        assert answer == server.ask(route, **query), (route, query)


@pytest.mark.slow
def test_they_agree_on_a_real_recording_too(browser, build, serve):
    sear("record", "--", build("stall.c", "-g"), 0.2)
    sear("flame", "-o", "page.html")
    server = serve("profile.sear")
    browser.open("page.html")
    for route in ["flame", "functions", "function", "timeline"]:
        assert browser.evaluate(f"window.sear.ask('{route}', {{ function: 'send_reply' }})") == \
            server.ask(route, function="send_reply")


@pytest.mark.slow
def test_zoom_search_and_options_come_back_from_the_url(browser):
    browser.open(saved(PHASES))
    whole = shares(browser)
    assert browser.texts("#verdict") == ["4 s \u00b7 2,000 samples \u00b7 100% named frames"]
    assert (whole["parse"], whole["draw"], whole["copy"]) == (50, 38, 25)
    plain = browser.frames()
    assert plain["copy"]["colour"][2] > plain["copy"]["colour"][0]
    assert "kernel" in browser.texts("#legend span")
    browser.call("page.mouse.move", *plain["lex"]["point"])
    assert "25.00% of all \u00b7 500 samples \u00b7 500 ms" in browser.texts("#tooltip")[0]
    click_frame(browser, "parse")
    assert browser.texts("#crumbs button") == ["all", "reader", "main", "parse"]
    assert shares(browser)["lex"] == 50 and "draw" not in shares(browser)
    browser.press("/", *"^(lex|draw)$", "Enter", "k", "i")
    assert browser.texts("#matched") == ["62.50% matched"]
    seen = browser.frames()
    assert "copy" not in seen and seen["all"]["point"][1] < seen["lex"]["point"][1]
    assert seen["lex"]["colour"] != plain["lex"]["colour"]
    assert browser.state() == {"zoom": "reader;main;parse", "search": "^(lex|draw)$",
                               "kernel": "hide", "icicle": "1"}
    browser.call("page.reload")
    assert browser.frames() == seen
    browser.call("page.goBack")
    assert browser.frames()["all"]["point"][1] > browser.frames()["lex"]["point"][1]
    browser.click("#crumbs button")
    browser.call("page.selectOption", "[name=group]", "thread")
    browser.press("Escape", "Tab", "Tab", "r")
    assert {name for name, frame in browser.frames().items() if frame["row"] == 1} == {
        "lex", "read", "draw", "collect"} and shares(browser)["painter 11"] == 38


@pytest.mark.slow
@pytest.mark.parametrize("icicle, direction", [(0, -1), (1, 1)])
def test_a_deep_stack_is_reached_by_scrolling_and_zooming(browser, icicle, direction):
    browser.open(saved([Sample(0, "app", 10, [f"f{depth}" for depth in range(300)])]),
                 f"icicle={icicle}")
    assert "f198" in shares(browser) and "f199" not in shares(browser)
    assert "go deeper" in browser.texts("#legend")[0]
    x, y = browser.frames()["f3"]["point"]
    browser.call("page.mouse.move", x, y + 6)
    browser.call("page.mouse.wheel", 0, direction * 150 * 18)
    wait_until(lambda: browser.texts("#tooltip b") == ["f153"], "the scrolling", 20)
    assert browser.frames()["f155"]["colour"][3] == 255
    click_frame(browser, "f155")
    assert browser.texts("#crumbs button")[-1] == "f155" and "f299" in shares(browser)
    assert browser.frames()["f155"]["colour"][3] == 255


@pytest.mark.slow
def test_two_ranges_are_compared(browser):
    browser.open(saved(PHASES))
    browser.drag(2.01, 2.99)
    browser.click("[name=compare]")
    browser.drag(0.5, 1.5, "trackAt")
    assert browser.state()["range"] == "2,3"
    baseline = [float(time) for time in browser.state()["baseline"].split(",")]
    assert baseline == pytest.approx([0.5, 1.5], abs=0.02)
    red, _, blue, _ = browser.frames()["collect"]["colour"]
    assert red > blue + 80
    red, _, blue, _ = browser.frames()["parse"]["colour"]
    assert abs(red - blue) < 20
    browser.call("page.keyboard.down", "Shift")
    browser.drag(3.01, 3.99)
    browser.call("page.keyboard.up", "Shift")
    browser.click("[name=swap]")
    assert browser.state() == {"range": "3,4", "baseline": "2,3"}
    browser.click("[value=functions]")
    assert browser.texts("#table .name")[:2] == ["draw", "collect"]
    assert browser.texts("#table .change")[:3] == ["+50.00", "+50.00", "\u221250.00"]


@pytest.mark.slow
def test_the_keyboard_alone_selects_and_zooms(browser):
    browser.open(saved(PHASES))
    browser.press("Tab", "Tab", "Tab", "ArrowRight", "ArrowRight")
    browser.press(*["Shift+ArrowDown"] * 4, "Enter")
    assert browser.state() == {"range": "2,2.1"}
    assert browser.texts("#selected")[0].startswith("50 samples")
    browser.press("/", "Enter", "ArrowUp", "ArrowRight", "ArrowUp", "ArrowUp", "d")
    assert browser.texts("#details-name") == ["parse"]
    assert sorted(browser.texts(".callees .name")) == ["lex", "read"]
    browser.press("Escape", "ArrowUp", "Enter")
    assert browser.state()["zoom"] == "reader"
    browser.press("Backspace", "Escape", "t")
    assert browser.state() == {"overview": "hide"} and browser.texts("#timeline") == []


@pytest.mark.slow
def test_threads_events_and_an_empty_selection(browser):
    faults = [Sample(9, "reader", 10, ["main", "touch"], 3, "page-faults")]
    browser.open(saved(PHASES + faults), "group=nonsense&range=3,1&event=gone", (380, 700), "dark")
    assert browser.evaluate("document.documentElement.scrollWidth") == 380
    browser.click("#track-names [name='11']")
    assert shares(browser)["render"] == 100 and browser.state() == {"threads": "11"}
    browser.call("page.selectOption", "#event", "page-faults")
    assert browser.texts("#empty p") == ["There are no samples here."]
    browser.click("#clear")
    assert browser.texts("#empty") == [] and shares(browser)["touch"] == 100


@pytest.mark.slow
def test_a_stall_in_ten_minutes_is_caught_by_a_drag_beside_it(browser):
    steady = [Sample(tick / 10, "web", 10, ["main", "serve"]) for tick in range(6000)]
    stall = [Sample(412.4 + tick / 200, "web", 10, ["main", "collect"]) for tick in range(40)]
    browser.open(saved(sorted(steady + stall)))
    browser.drag(411.41, 411.59)
    assert browser.state() == {"range": "412.4,412.6"} and shares(browser)["collect"] == 95
    browser.drag(300.41, 300.59)
    assert browser.state() == {"range": "300.4,300.6"}


@pytest.mark.slow
def test_hours_zoom_in_to_seconds(browser):
    hours = [Sample(minute * 60, "web", 10, ["main", "idle"]) for minute in range(300)]
    stall = [Sample(7230.4 + tick / 100, "web", 10, ["main", "stall"]) for tick in range(20)]
    browser.open(saved(sorted(hours + stall)))
    assert browser.texts("#heat-scale") == ["20 samples in 600 ms"]
    browser.drag(7230.1, 7230.7)
    browser.press(*"+" * 8)
    assert browser.texts("#heat-scale") == ["2 samples in 20 ms"]
    browser.drag(7230.41, 7230.49)
    assert browser.state()["range"] == "7230.4,7230.5" and shares(browser)["stall"] == 100


@pytest.mark.slow
@pytest.mark.parametrize("is_served", [False, True], ids=["saved", "served"])
def test_names_stay_text(browser, serve, is_served):
    page = saved([Sample(tick, "<b>x</b>", 10, ["__proto__", HOSTILE]) for tick in range(3)],
                 "--title", HOSTILE)
    browser.open(serve("page.txt").url if is_served else page)
    assert browser.texts("#title") == ["page.txt" if is_served else HOSTILE]
    click_frame(browser, HOSTILE)
    browser.click("#open-details")
    browser.call("page.reload")
    assert browser.texts("#crumbs button")[1:] == ["<b>x</b>", "__proto__", HOSTILE]
    browser.call("download", "#save", str(Path("saved.svg").resolve()))
    labels = ElementTree.parse("saved.svg").findall(".//{*}g/{*}text")
    assert HOSTILE in [each.text for each in labels]
    browser.press("2")
    assert browser.texts("#table .name")[0] == browser.texts("#details-name")[0] == HOSTILE
    assert browser.evaluate("document.images.length") == 0


@pytest.mark.slow
def test_a_folder_is_browsed_and_two_of_its_files_are_compared(browser, serve):
    Path("old.folded").write_text("main;parse 500\nmain;draw 500\n")
    Path("new.folded").write_text("main;parse 100\nmain;draw 900\n")
    url = serve(".").url
    browser.open(url)
    browser.click("tr:has-text('old.folded') button")
    browser.click("a:text('new.folded')")
    wait_until(lambda: browser.texts("#title") == ["old.folded \u2192 new.folded"], "both files")
    assert shares(browser)["draw"] == 90 and browser.texts("#overview") == []
    red, _, blue, _ = browser.frames()["parse"]["colour"]
    assert blue > red + 40
    browser.click("[name=swap]")
    assert shares(browser)["draw"] == 50
    browser.open(url)
    browser.click("a:text('all as one')")
    wait_until(lambda: browser.texts("#title") == ["the whole folder"], "the whole")
    assert shares(browser)["draw"] == 70
    browser.call("page.goto", f"{url}#file=gone", expects="404")
    assert "cannot open gone" in browser.texts("#error")[0]


@pytest.mark.slow
def test_a_live_page_follows_its_target(browser, build, serve, start):
    need_sampling()
    target = start(build("stall.c", "-g"), 600, stdout=subprocess.DEVNULL)
    browser.open(serve("-p", target.pid).url)
    first = browser.texts("#selected")
    assert browser.texts("#live") == ["Live"]
    wait_until(lambda: browser.texts("#selected") != first and "send_reply" in shares(browser),
               "more samples")
    target.kill()
    target.wait()
    wait_until(lambda: browser.texts("#live") == [], "the end")


@pytest.mark.slow
def test_a_page_holds_only_what_passed_the_filters(browser):
    browser.open(saved(PHASES, "--comms", "painter", "--reverse", "--inverted"))
    first_row = [name for name, frame in browser.frames().items() if frame["row"] == 1]
    assert first_row == ["collect", "draw"]
    names = browser.evaluate("new Response(new Blob([Uint8Array.from(atob(document.getElementById("
                             "'sample-data').textContent), (each) => each.charCodeAt(0))]).stream()"
                             ".pipeThrough(new DecompressionStream('deflate'))).text()")
    assert "render" in names and "parse" not in names and "copy" not in names


def test_flame_records_a_command_into_a_page(build):
    sear("flame", "-o", "page.html", "--", build("stall.c", "-g"), 0)
    page = Path("page.html").read_text()
    assert page.startswith("<!doctype html>") and '"name":"stall"' in page
    for module in (ROOT / "web" / "page").glob("*.js"):
        assert module.read_text().splitlines()[0] in page, f"page.c leaves out {module.name}"
    refused = sear("flame", "-i", write_script(Path("in.txt"), PHASES), "--comms", "none", "-o",
                   "page.html", status=1)
    assert "no samples" in refused.stderr and Path("page.html").read_text() == page
