"""top on live programs: as text, and in tmux."""
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

import tomcat
from recordings import rows
from support import SANITIZER, SEAR, folded, need, need_root, need_sampling, sear

pytest_plugins = ["tmux"]

FAST = ["-e", "cpu-clock", "-d", "0.1"]
FOR_EVER = 600000


def updates(*arguments):
    return [json.loads(line) for line in sear("top", "--json", *arguments).stdout.splitlines()]


def samples_in(update, symbol):
    return sum(entry["samples"] for entry in update["entries"] if entry["symbol"] == symbol)


@pytest.fixture
def busy(build, start):
    return start(build("hot_loop.c", "-g"), FOR_EVER)


@pytest.fixture
def top(terminal, busy):
    terminal.start("top", *FAST, "-p", busy.pid).expect(r"^\+ +\d+.\d\d%  hot_loop +\[.\] churn")
    return terminal


def test_text_has_a_heading_and_as_many_tables_as_asked(busy):
    text = sear("top", "-d", 0.4, "--iterations", 2, "-E", 1, "-p", busy.pid).stdout
    heading = r"^# [\d.]+ s: \d+ samples  \d+/s  kernel [\d.]+%  lost 0"
    assert len(re.findall(heading, text, re.M)) == 2 and "whole stacks 100.0%" in text
    assert 1 <= len(rows(text)) <= 2
    assert re.fullmatch(r" +\d+.\d\d%  hot_loop +\[.\] churn", rows(text)[-1])


def test_g_adds_totals_and_call_graphs(build):
    text = sear("top", "-g", "-d", 600, "--", build("hot_loop.c", "-g"), 100).stdout
    assert re.search(r"Children +Self", text) and re.search(r"main\n +drive\n +churn\n", text)


def test_without_history_every_sample_is_shown_once(build):
    tables = updates(*FAST, "-z", "--", build("split.c"), 500)
    for name, milliseconds in [("sixty", 300), ("thirty", 150)]:
        assert sum(samples_in(table, name) for table in tables) == pytest.approx(milliseconds, 0.2)


def test_counts_decay_by_an_eighth(build, start):
    need_sampling()
    top = start(SEAR, "top", "--json", *FAST, "--", "sh", "-c",
                f"{build('hot_loop.c', '-g')} 200; exec cat", stdin=subprocess.PIPE,
                stdout=subprocess.PIPE)
    counts = [0]
    while not max(counts) or counts[-1]:
        counts.append(samples_in(json.loads(top.stdout.readline()), "churn"))
    top.stdin.close()
    assert top.wait() == 0
    tail = [pair for pair in zip(counts, counts[1:]) if pair[0] >= 16][-5:]
    assert tail and all(abs(after - before * 7 / 8) <= 2 for before, after in tail)


def test_filters_and_keys(build):
    def last(*flags):
        table, = updates("-e", "cpu-clock", "-d", 600, *flags, "--", build("split.c"), 100)
        return table["entries"]

    assert [entry["symbol"] for entry in last("--symbols", "ten")] == ["ten"]
    assert [entry["symbol"] for entry in last("-K", "-f", 45)] == ["sixty"]
    assert all(entry["kernel"] for entry in last("-U"))
    assert [entry["comm"] for entry in last("--sort", "comm", "--comms", "split")] == ["split"]


def test_a_tracepoint_is_broken_down_by_its_fields():
    need_root()
    table, = updates("-e", "syscalls:sys_enter_write", "-d", 600, "--sort", "count", "--",
                     "dd", "if=/dev/zero", "of=/dev/null", "bs=77", "count=9", "status=none")
    assert [entry["samples"] for entry in table["entries"]] == [9]


def test_an_annotation_in_text(build):
    text = sear("top", "-d", 600, "--sym-annotate", "churn", "--", build("hot_loop.c", "-g"), 60)
    assert re.search(r"> call\w* +prepare", text.stdout)


@pytest.mark.parametrize("words, message", [
    (["-d", "0"], "0.1 seconds or more"),
    (["--sort", "nonsense", "true"], "no sort key 'nonsense'"),
    (["--tui", "true"], "needs a terminal"),
    (["-D"], "perf's -D is not supported"),
])
def test_wrong_usage(words, message):
    assert message in sear("top", *words, status=2).stderr


@pytest.mark.pipeline
def test_memory_stays_flat_and_names_right_while_processes_come_and_go(build, start):
    need_sampling()
    top = start(SEAR, "top", "--json", *FAST, "-z", "--sort", "comm,symbol", "-E", 1000, "--",
                build("restless.c"), stdout=subprocess.PIPE)
    heaps, named, seen = [], 0, 0
    try:
        while seen < 3000:
            table = json.loads(top.stdout.readline())
            seen += table["samples"]
            named += sum(entry["samples"] for entry in table["entries"]
                         if entry["symbol"] == "bottom" and entry["comm"].startswith("turn"))
            status = Path(f"/proc/{top.pid}/status").read_text()
            heaps.append((seen, int(re.search(r"RssAnon:\s+(\d+)", status)[1])))
    finally:
        top.terminate()
        top.communicate()
    assert named > seen / 4
    # Each sample brings some 200 new stacks: if they were kept, 1000 samples would take 6 MB.
    early = max(heap for count, heap in heaps if count <= 1000 or count == heaps[0][0])
    late = min(heap for count, heap in heaps if count >= 2200)
    assert SANITIZER or late < early + 3000


def test_time_off_the_cpu_is_not_the_kernels():
    table, = updates("--wall", "-d", 600, "--", "sleep", 0.3)
    assert samples_in(table, "[blocked]") and table["kernel_weight"] < table["weight"] / 2


def test_the_whole_machine_is_the_default(guest, build):
    result = guest("""
        split 1000000 &
        for flags in "" -a "-e cpu-clock"; do
            sear top $flags -d 2 --iterations 1 --sort comm,symbol | grep -c "split .* sixty"
        done""", programs=[build("split.c")])
    assert result.stdout.split() == ["1"] * 3


def test_the_heading_callers_and_quitting(top):
    top.expect(r"^ cpu-clock(:u)?  \d+ samples  \d+/s  kernel [\d.]+%  lost 0  whole stacks \d+")
    top.press("Enter").expect(r"churn\n +[\d.]+% ← drive\n +← main\n")
    top.press("g").expect(r"^churn\b.*\ndrive\b.*\nmain\b")
    top.press("q", "q").expect_end()


def test_perfs_keys(top):
    top.answer("d", "0.2").press("z").expect("every 0.2 s, no history")
    top.press("z", "U").expect("decaying", "no user code", without="churn")
    top.press("U", "K", "T").expect("no kernel", "Total", "main")
    top.answer("e", "2").expect(" 2 rows")
    top.answer("f", "1000000").expect("Nothing matches")
    top.answer("s", "chu").expect("churn in hot_loop", "scramble")
    top.answer("F", "0.1").expect("only rows of 0.1% or more", without="push")
    top.press("S").expect("Nothing matches")
    top.press("h").expect("seconds between updates")


def test_a_paused_screen_is_saved_with_its_code(top, busy):
    top.expect(r"\d\d+ samples")
    count = int(re.search(r"(\d+) samples", top.press("Space").expect("PAUSED"))[1])
    top.press("w", "C-u", *"no/where", "Enter").expect("cannot create no/where")
    top.press("w", "C-u", *"kept.sear", "Enter").expect(f"saved {count} samples")
    stacks = folded("kept.sear")
    assert stacks.total() == count and stacks.share("^hot_loop;_start;.*;main;drive;churn") > 50
    text = sear("annotate", "-i", "kept.sear", "--symfs", ".", "churn").stdout
    assert re.search(r"call\w* +prepare", text)


@pytest.mark.pipeline
def test_what_is_open_outlasts_renewals(terminal, build):
    """600 of this program's samples fill the tables more than once."""
    terminal.start("top", *FAST, "--", build("restless.c")).expect(r"\] bottom")
    terminal.answer("/", "bottom").press("Enter").expect("← descend")
    terminal.answer("d", "1").expect(r" ([6-9]|\d\d+)\d\d samples", "← descend")
    terminal.press("a").expect("bottom in restless", "jne")
    terminal.press("q")
    terminal.press("q").expect_end()


def test_a_command_keeps_off_the_screen_and_its_end_leaves_a_table(terminal, build):
    terminal.start("top", *FAST, "-E", 3, "--", "sh", "-c",
                   f"echo noise; {build('hot_loop.c', '-g')} 200; exit 3")
    screen = terminal.expect_end(3)
    assert "churn" in screen and "noise" not in screen


def test_sigterm_restores_the_terminal(top):
    os.kill(int(Path("sear.pid").read_text()), signal.SIGTERM)
    top.expect_end()


@pytest.mark.slow
def test_java_and_native_callers_in_a_tomcat_container(terminal, podman, podman_engine, start):
    for path in tomcat.NEEDED:
        need(path.exists(), str(path))
    box = tomcat.start(podman, tomcat.make_root(podman_engine))
    start(*tomcat.load(box, 10000000), stdout=subprocess.DEVNULL)
    terminal.start("top", "--container", "tomcat", "-d", 0.5, size=(160, 60))
    terminal.expect("q quit")
    terminal.press("T").answer("/", "_jspService")
    terminal.expect(r"\[java\] +\[.\] \S+index_jsp._jspService")
    terminal.press("r", "E").expect(r"← \S+HttpJspBase.service", r"← \S+ApplicationFilterChain")
    terminal.press("Escape").expect(without='search "')
    terminal.answer("/", "tcp_sendmsg").expect(r"\[k\] tcp_sendmsg")
    terminal.press("E").expect(r"← Java_sun_nio_ch_\w+_write0", r"← sun.nio.ch.\w+.write")
    terminal.press("c").expect(r"100.00%  tomcat")
    terminal.press("q", "q").expect_end()
