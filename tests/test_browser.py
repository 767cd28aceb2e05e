"""report's browser, driven in tmux on recordings whose figures are exact."""
import os
import random
import re
import signal
from pathlib import Path

import pytest

from recordings import sample, write_folded, write_script
from support import sear

pytest_plugins = ["tmux"]


@pytest.fixture
def recording():
    return write_script(
        [sample("main;serve;parse;scan")] * 4 + [sample("main;serve;parse")]
        + [sample("main;load;scan")] * 2
        + [sample("start;flush;write@libc.so;sys_write@kernel", comm="logger", pid=20, tid=21)] * 2
        + [sample("start;flush;copy@libc.so", comm="logger", pid=20, tid=21)]
        + [sample("main;grow", event="page-faults")])


@pytest.fixture
def report(terminal, recording):
    terminal.start("report", "-i", recording, "--no-children").expect("q quit")
    return terminal


def test_the_first_screen(report):
    report.expect(r"cpu-clock  \(1 of 2\)  10 samples  kernel 20.0%  lost 0$",
                  r"Self  Command  Shared Object +Symbol\n"
                  r"\+  60.00%  app +app +\[.\] scan\n"
                  r"\+  20.00%  logger +\[kernel.kallsyms\] +\[k\] sys_write\n")
    report.press("q").expect_end()


def test_callers_open_and_close(report):
    report.press("Enter").expect(r"^-  60.00%.*scan\n  \+  40.00% ← parse\n  \+  20.00% ← load\n")
    report.press("Down", "Right").expect(r"-  40.00% ← parse\n +← serve\n +← main\n.*load")
    report.press("Down", "Down", "Left").expect_cursor("parse")
    report.press("Left").expect("parse", without="serve")
    report.press("Home", "E").expect(r"serve\n.*main\n.*load\n.*main\n")
    report.press("C").expect("scan", without="←")


def test_totals_and_callees(report):
    report.press("T").expect(r"Total +Self", r"\+  70.00%   0.00%.*main")
    report.press("Enter").expect(r"main\n  \+  50.00% → serve\n  \+  20.00% → load\n")
    report.press("C", "Down", "r", "Enter").expect(r"scan\n.*40.00% ← parse")


def test_search_follows_the_typing(report):
    report.press("/", "S", "y").expect("sys_write", "1 row,", without="scan")
    report.press("Enter").expect('search "Sy"', "q quit")
    report.press("Escape").expect("scan", "4 rows")


@pytest.mark.parametrize("key, offer, heading, shown, hidden", [
    ("t", r"30.00%  logger \(21\)", r"thread logger \(21\) = 30.0%", "sys_write", "scan"),
    ("p", r"30.00%  logger \(20\)", r"process logger \(20\) = 30.0%", "copy", "parse"),
    ("d", r"10.00%  libc.so", r"library libc.so = 10.0%", "copy", "sys_write"),
])
def test_zoom_starts_on_the_selected_row(report, key, offer, heading, shown, hidden):
    report.press("End").expect_cursor("copy")
    report.press(key).expect(offer)
    report.press("Enter").expect(heading, shown, without=hidden)
    report.press(key).expect(hidden, without=heading)


def test_sorting_hiding_and_events(report):
    report.press("K").expect("no kernel = 80.0%", without="sys_write")
    report.press("K", "U").expect("sys_write", without="scan")
    report.press("U", "o", *["Down"] * 7, "Enter").expect(r"70.00%  app\n", without="Symbol")
    report.press("o", "Home", "Enter", "Tab").expect(r"page-faults  \(2 of 2\)", r"100.00%.*grow")
    report.answer("f", "many").expect("'many' is not a whole number")


def test_the_flame_graph_is_drawn_to_scale_and_walked(terminal, recording):
    terminal.start("report", "-i", recording, size=(100, 24), NO_COLOR=1).expect("q quit")
    terminal.press("g").expect(r"^\[scan {14}\]\[parse {43}\]\[copy {4}\]\[write {13}\]\n\[load",
                               r"^\[app {65}\]\[logger {22}\]\n\[all {95}\]\n100.00%, self 0.00%")
    terminal.press("Up", "Up", "Up").expect(r"50.00%, self 0.00%  serve")
    terminal.press("Left").expect(r"20.00%, self 0.00%  load")
    terminal.press("Right", "Right").expect(r"30.00%, self 0.00%  flush")
    terminal.press("Enter").expect(r"^\[flush {93}\]", without="serve")
    terminal.press("Escape").expect("serve")
    terminal.answer("/", "scan").press("n").expect(r"self 40.00%  \(matches: 60.00%\)  scan")
    terminal.press("r").expect(r"^\[copy.*\[scan {54}\]")
    terminal.press("q").expect("Shared Object")


def test_resizing_and_long_names(terminal):
    name = "org.example.a.very.long.package.name.that.goes.on.and.on.AbstractFactoryBean.create"
    terminal.start("report", "-i", write_folded({"first": 2, name: 1}), "--sort", "sym")
    terminal.expect(r"org.example.*….*FactoryBean.create$")
    terminal.tmux("resize-window", "-x", 160, "-y", 10)
    terminal.expect(re.escape(name), r"\A(.*\n){9}.*Tab event")
    terminal.tmux("resize-window", "-x", 5, "-y", 2)
    terminal.press("g", "?", "q", "q", "t", "Enter")
    terminal.tmux("resize-window", "-x", 80, "-y", 24)
    terminal.press("q").expect_end()


def test_names_stay_text(terminal):
    path = write_folded({"main;evil\x1b]2,taken\x07\x1b[2J\x9b\u202e": 3, "main;中文é": 1})
    terminal.start("report", "-i", path, "--sort", "sym,dso")
    terminal.expect(r"evil\?\]2,taken", "中文é")
    terminal.press("Enter").expect(r"→ evil\?\]2,taken\?\?\[2J\?\?$")
    terminal.press("g").expect(r"^evil\?\]2.*中文é")


def test_a_serial_console_gets_ascii_and_no_colour(terminal):
    terminal.start("report", "-i", write_folded({"main;café": 1}), TERM="vt100", LC_ALL="C")
    terminal.expect(r"caf\?")
    terminal.press("j", "Enter").expect(r"> caf\?")
    terminal.press("g", "?").expect(r"\+ Keys -+\+")
    screen = terminal.screen("-e")
    assert screen.isascii() and not re.search(r"\x1b\[(\d+;)*[34][0-8][;m]", screen)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGQUIT", "SIGABRT"])
def test_the_terminal_is_restored_after_a_signal(report, name):
    number = getattr(signal, name)
    os.kill(int(Path("sear.pid").read_text()), number)
    report.expect_end(128 + number)


@pytest.mark.parametrize("flags, environment", [(["--stdio"], {}), ([], {"TERM": "dumb"})])
def test_text_on_a_terminal(terminal, flags, environment):
    terminal.start("report", "-gnone", "-i", write_folded({"main": 1}), *flags, **environment)
    assert "# Samples: 1" in terminal.expect_end()


def test_a_terminal_that_cannot_be_used(terminal, recording):
    assert "needs a terminal" in sear("report", "--tui", "-i", recording, status=2).stderr
    terminal.start("report", "-i", recording, TERM="nonesuch")
    assert "'nonesuch' is unknown" in terminal.expect_end(1)


@pytest.mark.pipeline
@pytest.mark.parametrize("seed", range(3))
def test_any_keys_leave_it_running(terminal, build, seed):
    sear("record", "-e", "cpu-clock,page-faults", "--", build("hot_loop.c", "-g"), 60)
    terminal.start("report", size=[(80, 24), (30, 7), (200, 50)][seed]).expect("keys")
    keys = [*"aabcdeEfFgghHijkKlnoprrsStTU/?+-15", *["Enter", "Up", "Down"] * 4, "Left", "Right",
            "Tab", "BTab", "Home", "End", "PPage", "NPage", "BSpace", "C-l"]
    terminal.press(*random.Random(seed).choices(keys, k=600), "Enter", "Enter", "Q", "Q")
    terminal.expect_end()
