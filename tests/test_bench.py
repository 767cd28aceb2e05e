"""sear bench does the work that it reports, and prints it as perf does."""
import json
import re

import pytest

from support import SEAR, need_program, run, sear

TINY = [
    "sched pipe -l 50", "sched pipe -T -l 50", "sched messaging -g 1 -l 1",
    "sched messaging -g 1 -l 1 -t -p", "syscall basic -l 1000", "mem memcpy -l 2",
    "mem memset -s 2MB -l 2", "futex wake -t 2", "futex wake-parallel -t 4 -w 2 -s",
    "futex requeue -t 3 -B -S",
]


def shape(text):
    """The text without its figures, and without the descriptions of memory functions."""
    text = re.sub(r"(# function '.*') .*", r"\1", text)
    return re.sub(r" *(0x[0-9a-f]+|\d[\d.]*)( [KMG]B/sec)?", " N", text)


def results(*arguments):
    return json.loads(sear("bench", "--json", *arguments).stdout)


@pytest.mark.parametrize("style", ["default", "simple"])
@pytest.mark.parametrize("line", TINY)
def test_output_has_the_shape_of_perfs(line, style):
    need_program("perf")
    words = ["bench", "-f", style, "-r", "1", *line.split()]
    assert shape(sear(*words).stdout) == shape(run("perf", *words).stdout)


@pytest.mark.parametrize("line, last", [
    ("futex hash -f 8", r"\[thread  1\] futexes: .*\n\nAveraged [1-9]\d* operations/sec"),
    ("futex lock-pi -M -s", r"secs.\n\nAveraged [1-9]\d* operations/sec \(\+- [\d.]+%\), total"),
    ("epoll wait -S -E -m -R -N 4", r"\[thread  1\] fdmap: .* ops/sec \]\n\nAveraged \d+ oper"),
    ("epoll wait -B -n -v", r"a single queue, 0 nested level\(s\), unpinned"),
    ("epoll ctl", r"Averaged ([1-9]\d*) ADD .*\nAveraged \1 MOD .*\nAveraged \1 DEL"),
    ("epoll ctl -R -N 1", r"\[ add: \d+ ops; mod: \d+ ops; del: \d+ ops \]"),
])
def test_benchmarks_that_run_for_a_time(line, last):
    assert re.search(last, sear("bench", *line.split(), "-t", 2, "-r", "0.05").stdout)


def test_all_runs_every_benchmark():
    found = results("-r", 1, "all", "--runtime", "0.02", "--loop", 1)
    assert list(dict.fromkeys(result["benchmark"] for result in found)) == [
        "sched/messaging", "sched/pipe", "syscall/basic", "mem/memcpy", "mem/memset", "futex/hash",
        "futex/wake", "futex/wake-parallel", "futex/requeue", "futex/lock-pi", "epoll/wait",
        "epoll/ctl"]
    assert {result["benchmark"] for result in results("mem", "all")} == {"mem/memcpy", "mem/memset"}


def test_figures_fit_together():
    [result] = results("sched", "pipe", "-l", 100)
    assert result["operations"] == 100
    assert result["operations_per_second"] == pytest.approx(100 / result["seconds"])
    assert result["microseconds_per_operation"] == pytest.approx(result["seconds"] * 1e4)


def test_requeue_with_priority_inheritance_moves_every_waiter():
    [result] = results("-r", 1, "futex", "requeue", "-p", "-t", 5, "-q", 2)
    assert (result["threads"], result["at_once"]) == (5, 2)


@pytest.mark.parametrize("size", [1, 7, 63, 4099])
def test_memory_functions_handle_odd_sizes(size):
    assert {result["bytes"] for result in results("mem", "memcpy", "-s", size)} == {size}
    assert {result["bytes"] for result in results("mem", "memset", "-s", size)} == {size}


@pytest.mark.parametrize("line, message", [
    ("sched pip", "did you mean 'sear bench sched pipe'"),
    ("-f simple futx hash", "did you mean 'sear bench futex'"),
    ("numa mem", "perf's 'bench numa' is not supported"),
    ("-f fancy all", "neither 'default' nor 'simple'"),
    ("sched pipe -l 0", "must be 1 or more"),
    ("mem memcpy -s 99999GB", "would not fit"),
    ("mem memcpy -s lots", "not a size"),
    ("mem memset -f quick", "no function 'quick'"),
    ("futex wake-parallel -t 3 -w 2", "cannot be shared evenly"),
    ("epoll wait -N 5", "4 levels at most"),
    ("futex hash -t 99999999", "at most"),
])
def test_wrong_usage(line, message):
    assert message in sear("bench", *line.split(), status=2).stderr


def test_workers_are_sent_home_when_descriptors_run_out():
    result = run("prlimit", "--nofile=30:30", SEAR, "bench", "sched", "messaging", status=1)
    assert "cannot open a socket pair: Too many open files" in result.stderr
