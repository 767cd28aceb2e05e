"""Node, Python and PHP."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from containers import wait_until
from support import TOOLS, folded, need, need_program, run, sear

JAVASCRIPT = """
function leaf(x) { return x + 1 | 0; }
function middle(x) { return leaf(x) + leaf(x + 1) | 0; }
function outer() {
  for (let i = 0, sum = 0; i < 100000; i++) sum = middle(sum);
}
require("fs").writeSync(1, process.pid + "\\n");
while (process.cpuUsage().user < Number(process.argv[2] || 600) * 1000) outer();
"""

JS = "(?:JS|LazyCompile|Function):"  # the last two in Node 18, which Debian has
NODE_FLAGS = ["--perf-basic-prof-only-functions", "--interpreted-frames-native-stack"]

PYTHON = """
import os, sys, time
def leaf(): pass
def outer():
    while time.process_time() < float(sys.argv[1]):
        for _ in range(10000): leaf()
def main():
    child = os.fork() if len(sys.argv) > 2 else 0
    print(os.getpid(), flush=True)
    outer()
    if child: os.wait()
main()
"""

PHP = """<?php
function arithmetic() { for ($i = 0, $s = 0; $i < 1000000; $i++) $s = ($s * 31 + $i) % 1000003; }
function hashing() { for ($i = 0, $s = ""; $i < 20000; $i++) $s = md5($s); }
for ($turn = 0;; $turn++) { arithmetic(); hashing(); if ($turn == 3) touch("/tmp/warm"); }
"""


@pytest.fixture(autouse=True)
def scripts(monkeypatch):
    for name in ["NODE_OPTIONS", "PYTHONPERFSUPPORT"]:
        monkeypatch.delenv(name, raising=False)
    Path("work.js").write_text(JAVASCRIPT)
    Path("work.py").write_text(PYTHON)


def tool(folder, name):
    path = TOOLS / folder / "bin" / name
    need(path.exists(), f"{path}, which ./dev test installs")
    return path


@pytest.fixture
def node():
    need_program("node")
    return shutil.which("node")


@pytest.fixture
def python():
    return tool("python312", "python3.12")


def map_of(pid):
    return Path(f"/tmp/perf-{int(pid)}.map")


def assert_no_litter(result):
    assert {path.name for path in Path().rglob("*") if path.is_file()} == {
        "work.js", "work.py", "profile.sear"}
    assert result.stdout and not any(map_of(pid).exists() for pid in result.stdout.split())


@pytest.mark.parametrize("version", [None, pytest.param("node24", marks=pytest.mark.slow)])
def test_node_through_a_script_is_named_and_leaves_nothing(node, version):
    Path("inner").mkdir()
    result = sear("record", "sh", "-c", 'cd inner && "$0" --no-turbo-inlining ../work.js; true',
                  tool(version, "node") if version else node)
    stacks = folded()
    in_leaf = stacks.matching(rf"{JS}\S+leaf ")
    assert in_leaf > 10
    assert stacks.matching(rf";_start;.*;node::Start;.*{JS}\S+leaf ") > 0.9 * in_leaf
    assert_no_litter(result)


@pytest.mark.parametrize("tier", [
    ["--no-turbo-inlining"], ["--no-opt"], ["--no-opt", "--no-sparkplug"]])
def test_no_tier_of_node_loses_a_caller(node, start, tier):
    process = start(node, *NODE_FLAGS, *tier, "work.js", "600000", stdout=subprocess.PIPE)
    path = map_of(process.stdout.readline())
    wait_until(lambda: "leaf" in path.read_text(), "its first call")
    sear("record", "-F", "4000", "-p", process.pid, "--duration", "0.6")
    path.unlink()
    stacks = folded()
    whole = stacks.matching(rf";node::Start;.*outer [^;]*;{JS}\S+middle [^;]*;{JS}\S+leaf ")
    assert whole > 0.95 * stacks.matching(rf"{JS}\S+leaf ") > 0
    assert stacks.share(rf"\[truncated\];{JS}") < 1


@pytest.mark.slow
def test_an_old_node_still_starts(monkeypatch):
    old = tool("node10", "node")
    assert sear("record", old, "-p", "6 * 7").stdout == "42\n"
    monkeypatch.setenv("PATH", f"{old.parent}:{os.environ['PATH']}")
    assert sear("record", "sh", "-c", "node -p '6 * 7'").stdout == "42\n"


def environment_under(*flags, **own):
    lines = sear("record", *flags, "env", env={**os.environ, **own}).stdout.splitlines()
    settings = dict(line.partition("=")[::2] for line in lines)
    return settings.get("NODE_OPTIONS"), settings.get("PYTHONPERFSUPPORT")


def test_the_users_own_settings_stay():
    options, python = environment_under(NODE_OPTIONS="--max-old-space-size=99",
                                        PYTHONPERFSUPPORT="0")
    assert re.fullmatch("--perf-basic-prof-only-functions .*--max-old-space-size=99", options)
    assert python == "0"
    assert environment_under(NODE_OPTIONS="--jitless") == ("--jitless", "1")
    assert environment_under("--no-runtime-env") == (None, None)


@pytest.mark.parametrize("words", [
    ["-o", "perf.data", "node"], ["node", "--perf-basic-prof-only-functions"]])
def test_a_map_that_someone_else_wants_is_kept(node, words):
    path = map_of(sear("record", *words, "work.js", "100").stdout)
    assert path.exists()
    path.unlink()


def test_nodes_jitdump_gives_lines_for_perf_data(node):
    """From -e, because for a file Node may write stray bytes in place of its name."""
    need_program("perf")
    run("perf", "record", "-e", "cpu-clock", "-F", "999", "-k", "mono", "-o", "perf.data", node,
        "--perf-prof", "--no-turbo-inlining", "-e", JAVASCRIPT)
    report = sear("report", "--stdio", "--sort", "srcline,sym").stdout
    assert set(re.findall(rf"\[eval\]:(\d+) +\[.\] {JS}\*'?(leaf|middle) ", report)) == {
        ("2", "leaf"), ("3", "middle")}


@pytest.mark.pipeline
def test_python_and_its_forked_child(python):
    result = sear("record", python, "work.py", "0.4", "fork")
    stacks = folded()
    whole = r";_start;.*;py::<module>:[^;]*;.*;py::main:.*;py::outer:"
    assert stacks.share(whole) > 60
    assert stacks.matching(whole + ".*;py::leaf:") == stacks.matching("py::leaf:") > 0
    assert_no_litter(result)


def test_an_older_python_is_unharmed():
    need_program("/usr/bin/python3")
    minor = int(run("/usr/bin/python3", "--version").stdout.split(".")[1])
    result = sear("record", "/usr/bin/python3", "work.py", "0.2")
    assert ("needs Python 3.12" in result.stderr) == (minor < 12)
    assert_no_litter(result)


@pytest.mark.parametrize("runtime, words, flags, name", [
    ("node", ["work.js", "600000"], NODE_FLAGS, f"{JS}.outer"),
    ("python", ["work.py", "600"], ["-X", "perf"], "py::outer")])
def test_the_verdict_names_the_flag_and_the_flag_works(request, start, runtime, words, flags, name):
    for given in [[], flags]:
        process = start(request.getfixturevalue(runtime), *given, *words, stdout=subprocess.PIPE)
        process.stdout.readline()
        verdict = sear("record", "-p", process.pid, "--duration", "0.6").stderr
        process.kill()
        assert map_of(process.pid).exists() == bool(given)
        map_of(process.pid).unlink(missing_ok=True)
        assert (" ".join(flags) in verdict) == (not given)
        assert (folded().share(f";_start;.*{name}") > 20) == bool(given)


@pytest.fixture(scope="module")
def php_root(podman_engine):
    need_program("php")
    folder = run("php", "-n", "-r", "echo ini_get('extension_dir');").stdout
    return podman_engine.root({"/usr/bin/php": Path(shutil.which("php")), "/work.php": PHP,
                               "/opcache.so": Path(folder) / "opcache.so"})


@pytest.mark.parametrize("jit, debug, leaf", [
    ("off", 0, "execute_ex"), ("function", 16, r"execute_ex;JIT\$arithmetic"),
    ("tracing", 16, r"execute_ex;TRACE-\d+\$arithmetic"), ("tracing", 32, r"execute_ex;TRACE-"),
    ("tracing", 0, r"execute_ex;\[")])
def test_php_with_opcache_in_a_container(podman, php_root, jit, debug, leaf):
    settings = ["zend_extension=/opcache.so", "opcache.enable_cli=1", f"opcache.jit={jit}",
                "opcache.jit_buffer_size=8M", f"opcache.jit_debug={debug}",
                "opcache.file_update_protection=0"]
    box = podman.run(php_root, "php", "-n", *(f"-d{setting}" for setting in settings), "/work.php")
    wait_until(box.path("/tmp/warm").exists, "PHP to warm up")
    verdict = sear("record", "--container", box.name, "--duration", "0.6").stderr
    box.remove()
    stacks = folded()
    assert stacks.share("^php;_start;.*;php_execute_script;.*;execute_ex") > 97
    assert stacks.share(leaf) > 2 and stacks.matching(";PHP_MD5Final")
    assert ("opcache.jit_debug=16" in verdict) == (jit != "off" and not debug)
