"""Java stacks of real JVMs, against programs whose calls are known."""
import collections
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import tomcat
from containers import wait_until
from support import AS_NOBODY, PROGRAMS, SEAR, TOOLS, folded, need, need_root, run, sear

SOURCES = PROGRAMS / "java"
RECORD = ["record", "-e", "cpu-clock", "-F", "2000"]
WORKER = "worker_with_a_long_name_\u00e9\u4e2d\U0001d11e"
PHASE_MILLISECONDS = 120
COMPILING = ["-Xmx64m", "-XX:-BackgroundCompilation", "-XX:CompileCommand=quiet",
             "-XX:CompileCommand=exclude,Calls::interpreted*",
             "-XX:CompileCommand=inline,Calls*::inlined*"]

# Every call between the methods of Calls.java's worker.
CALLS = {
    "$Worker.run": ".interpretedPhases",
    ".interpretedPhases":
        ".inlining .dispatching .adapting .crossing .hiding .copying .throwing .held",
    ".inlining": ".inlinedOuter", ".inlinedOuter": ".inlinedInner", ".inlinedInner": ".spin",
    ".dispatching": ".measure", ".measure": "$Line.area $Square.area $Cube.area",
    "$Cube.area": ".tiny",
    ".adapting": ".interpretedCaller", ".interpretedCaller": ".compiledMiddle",
    ".compiledMiddle": ".interpretedLeaf",
    ".crossing": ".throughC", ".throughC": ".fromC", ".fromC": ".spin",
    ".hiding": ".lambda$static$0 .handled", ".lambda$static$0": ".spin", ".handled": ".spin",
    ".copying": ".copy",
    ".throwing": ".pass", ".pass": ".fail",
    ".held": "$Base.inlinedValue .inlinedHolder", ".inlinedHolder": ".invalidate",
    ".invalidate": ".spin",
}
KEPT_APART = sorted({name.rpartition(".")[2] for names in CALLS.values() for name in names.split()
                     if "inlined" not in name})

# Compiled frames are marked _[j] and inlined ones _[i]; interpreted ones have no mark.
KINDS_OF_STACK = {
    "inlined": r"Calls.inlining_\[j];Calls.inlinedOuter_\[i];Calls.inlinedInner_\[i];Calls.spin",
    "virtual calls": r"Calls.measure_\[j];Calls\$Cube.area",
    "dispatch stub": r"Calls.measure_\[j];vtable chunks",
    "interpreted": r"Calls.interpretedCaller;Calls.compiledMiddle_\[j];Calls.interpretedLeaf(;|$)",
    "adapter": r"Calls.(interpretedCaller|compiledMiddle_\[j]);I2C/C2I adapters",
    "Java to C": r"Calls.throughC_\[j];Java_Calls_throughC;work_in_c",
    "C to Java": r"Java_Calls_throughC;jni_CallStaticLongMethod;.*call_stub_\[j];Calls.fromC",
    "lambda": r"Calls.hiding_\[j];Calls\$\$Lambda(\$\d+)?\.applyAsLong_\[.];Calls.lambda\$static",
    "hidden": r"Calls.hiding_\[j];java.lang.invoke.[^;]+;.*Calls.handled",
    "intrinsic": r"Calls.copy_\[j];[^;]*arraycopy",
    "into the VM": r"Calls.fail_.*Throwable.fillInStackTrace_.*;JVM_FillInStackTrace;",
    "deoptimised": r"Calls.held_\[j];Calls.inlinedHolder_\[i];Calls.invalidate[^;]*;Calls.spin",
}


def jdk(version):
    home = tomcat.JDK if version == 17 else TOOLS / f"jdk{version}"
    need((home / "bin" / "java").exists(), f"JDK {version}")
    return home


def on(version, *flags):
    """One JDK runs under the sanitizers too."""
    is_plain = version == 17 and flags in [(), ("+UseG1GC",)]
    return pytest.param(version, [f"-XX:{flag}" for flag in flags],
                        id=" ".join([str(version), *flags]),
                        marks=[pytest.mark.pipeline if is_plain else pytest.mark.slow])


@pytest.fixture(scope="session")
def classes(build):
    """A folder that any user can read."""
    with tempfile.TemporaryDirectory(prefix="sear-java-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        run(jdk(17) / "bin/javac", "-J-XX:TieredStopAtLevel=1", "--release", "8", "-d", folder,
            *SOURCES.glob("*.java"))
        shutil.copy(build("java/through_c.c", "-shared", "-fPIC"), folder / "through_c.so")
        yield folder


def calls_command(java, classes, *flags, milliseconds=PHASE_MILLISECONDS):
    apart = [f"-XX:CompileCommand=dontinline,Calls*::{name}" for name in KEPT_APART]
    return [java, *COMPILING, *apart, *flags, "-cp", classes, "Calls", f"{classes}/through_c.so",
            milliseconds]


def wrong_calls(stacks):
    """Callers and callees that Calls.java does not have, as a skipped or stale frame would give."""
    wrong = collections.Counter()
    for stack, count in stacks.items():
        methods = re.findall(r";Calls((?:\$\w+)?\.[A-Za-z0-9$]+)", stack)
        if ".interpretedPhases" in methods or stack.startswith(WORKER):
            if "[truncated]" not in stack and methods[:1] not in [[], ["$Worker.run"]]:
                wrong["root", methods[0]] += count
            for caller, callee in zip(methods, methods[1:]):
                if callee not in CALLS.get(caller, "").split():
                    wrong[caller, callee] += count
    return wrong


def check_calls(path="profile.sear"):
    stacks = folded(path, "--mark")
    assert not wrong_calls(stacks)
    assert [kind for kind, pattern in KINDS_OF_STACK.items() if not stacks.matching(pattern)] == []
    worker = stacks.matching(f"^{WORKER};")
    whole = stacks.matching(rf"^{WORKER};[^;]*clone3?;start_thread;.*;Calls\$Worker.run")
    assert worker > 0.9 * stacks.matching(r"Calls\$Worker.run")
    assert whole > 0.95 * worker
    return stacks


def lines_seen(method):
    text = sear("script", "-F", "ip,sym,srcline").stdout
    return collections.Counter(
        int(line) for line in re.findall(rf" Calls\.{method}\b.*\n +Calls\.java:(\d+)", text))


def marked_line(method):
    lines = (SOURCES / "Calls.java").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"line: {method}"))


@pytest.mark.parametrize("version, flags", [
    on(17, "+UseG1GC"), on(8, "+UseParallelGC"), on(11, "+UseG1GC"), on(21, "+UseG1GC"),
    on(25, "+UseG1GC", "+UseCompactObjectHeaders"), on(17, "+UseZGC"), on(25, "+UseZGC"),
    on(21, "+UseParallelGC", "-UseCompressedOops", "-UseCompressedClassPointers")])
def test_every_kind_of_frame(classes, version, flags):
    verdict = sear(*RECORD, "--", *calls_command(jdk(version) / "bin/java", classes, *flags)).stderr
    check_calls()
    for method in ["inlinedOuter", "inlinedInner", "inlinedHolder", "interpretedCaller"]:
        lines = lines_seen(method)
        assert lines[marked_line(method)] > lines.total() / 4, (method, lines)
    assert "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints" in verdict


def test_no_advice_for_a_jvm_that_records_every_pc(classes):
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]
    verdict = sear(*RECORD, "--", *calls_command(jdk(17) / "bin/java", classes, *flags)).stderr
    check_calls()
    assert "DebugNonSafepoints" not in verdict


@pytest.mark.parametrize("version, flags", [
    on(17), on(8, "+UseParallelGC"), on(25, "+UseG1GC"), on(25, "-UsePerfData")])
def test_reused_addresses_give_no_wrong_name(classes, version, flags):
    count = 40
    verdict = sear(*RECORD, "--", jdk(version) / "bin/java", "-Xmx32m", "-XX:TieredStopAtLevel=1",
                   "-XX:-BackgroundCompilation", "-XX:ReservedCodeCacheSize=4m", *flags, "-cp",
                   classes, "Churn", classes / "GenXXXXX.class", count).stderr
    assert "unloading classes" in verdict
    stacks = folded()
    for stack in stacks:
        generations = set(re.findall(r";Gen(\d+)\.(?:run|step)", stack))
        assert len(generations) <= 1, stack
        for via, generation in re.findall(r"Churn\.via(\d);Gen(\d+)\.", stack):
            assert int(generation) % 5 == int(via), stack
    assert stacks.matching(rf"Churn.main;.*;Gen{count:05}\.run;Gen{count:05}\.step") > 100


def test_a_renamed_thread_and_a_sudden_end(classes):
    sear(*RECORD, "--", jdk(17) / "bin/java", "-cp", classes, "Names", status=128 + 9)
    stacks = folded()
    for name in ["first", "second"]:
        named = stacks.matching(rf"^a_name_that_is_longer,_{name};.*;Names.main;Names.{name};")
        assert named > 300 and named > 0.9 * stacks.matching(rf"Names.{name};")
    assert not stacks.matching(r"^[^;]*first;.*Names.second|^[^;]*second;.*Names.first")


@pytest.mark.parametrize("version, flags", [
    on(17, "+UseZGC"), on(21, "+UseZGC"), on(21, "+UseZGC", "+ZGenerational"), on(25, "+UseZGC")])
def test_threads_keep_their_names_after_zgc_has_moved_them(classes, start, version, flags):
    java = start(jdk(version) / "bin/java", "-Xmx64m", *flags, "-cp", classes, "Moved",
                 stdout=subprocess.PIPE)
    while (line := java.stdout.readline()) != b"ready\n":
        assert line
    sear(*RECORD, "-p", java.pid, "--duration", 0.5)
    stacks = folded()
    for name in ["first", "second"]:
        named = stacks.matching(rf"^a_name_that_is_longer,_{name};.*;Moved.{name};")
        assert named > 0.9 * stacks.matching(rf"Moved.{name};")


@pytest.mark.slow
def test_virtual_threads_are_whole_until_they_park(classes):
    verdict = sear(*RECORD, "--", jdk(25) / "bin/java", "-cp", classes, "Virtual").stderr
    stacks = folded()
    assert stacks.matching(r";start_thread;.*ForkJoinWorkerThread.run;.*Continuation.enterSpecial;"
                           r".*Virtual.task;Virtual.beforeParking;Virtual.spin") > 20
    assert stacks.matching(r";\[truncated];.*Virtual.afterParking;Virtual.spin") > 20
    assert "virtual threads" in verdict and "end in generated code" in verdict


def until_done(signals):
    return ["--", "sh", "-c", 'touch "$0/go"; until [ -e "$0/done" ]; do sleep 0.05; done; sleep 1',
            signals]


@pytest.fixture
def signals():
    with tempfile.TemporaryDirectory(prefix="sear-java-") as name:
        os.chmod(name, 0o777)
        yield Path(name)


def test_an_ordinary_user_profiles_their_own_jvm(classes, signals):
    need_root()
    shutil.copy(SEAR, signals / "sear")
    run(*AS_NOBODY, signals / "sear", *RECORD, "--",
        *calls_command(jdk(17) / "bin/java", classes, "-XX:-UsePerfData"), cwd=signals)
    check_calls(signals / "profile.sear")


@pytest.fixture(scope="session")
def java_root(podman_engine, classes):
    for path in tomcat.NEEDED:
        need(path.exists(), str(path))
    root = tomcat.make_root(podman_engine)
    shutil.copytree(classes, root / "opt/classes")
    return root


def test_a_locked_down_jvm_of_another_user_that_already_runs(podman, java_root):
    command = calls_command("/opt/java/bin/java", "/opt/classes", "-XX:+DisableAttachMechanism",
                            "-Dsignals=/tmp")
    box = podman.run(java_root, *command, flags=["--read-only", "--user", "1234:1234"])
    wait_until(box.path("/tmp/ready").exists, "the JVM")
    sear(*RECORD, "-p", box.pid, *until_done(box.path("/tmp")))
    check_calls()


@pytest.mark.slow
def test_tomcat_under_load_after_its_container_is_removed(podman, java_root):
    box = tomcat.start(podman, java_root)
    run(*tomcat.load(box, 1000))
    report = sear("record", "--container", "tomcat", "--", *tomcat.load(box, 6000)).stdout
    assert tomcat.requests_per_second(report) > 0
    box.remove()
    whole, named = tomcat.whole_and_named("profile.sear")
    assert whole >= 98 and named >= 99.5
    stacks = folded()
    assert stacks.matching(
        tomcat.REQUEST_THREAD + r";.*CoyoteAdapter.service.*index_jsp._jspService.*String.format")
    assert stacks.matching(
        tomcat.REQUEST_THREAD + r";.*NioEndpoint.*;Java_sun_nio_ch_\w+_write0;.*;tcp_sendmsg")


def test_an_unknown_layout_falls_back_to_frame_pointers_and_the_perf_map(classes, signals, start):
    home = Path("jdk").resolve()
    run("cp", "-as", jdk(17).resolve(), home)
    for path in ["bin/java", "lib/libjli.so", "lib/server/libjvm.so"]:
        content = (home / path).read_bytes()
        (home / path).unlink()
        (home / path).write_bytes(content.replace(b"_log2_segment_size\0", b"_log2_segment_SIZE\0"))
        (home / path).chmod(0o755)
    jvm = start(home / "bin/java", "-XX:+PreserveFramePointer", f"-Dsignals={signals}", "-cp",
                classes, "Steady")
    wait_until((signals / "ready").exists, "the JVM")
    try:
        run(jdk(17) / "bin/jcmd", jvm.pid, "Compiler.perfmap")
        verdict = sear(*RECORD, "-p", jvm.pid, *until_done(signals)).stderr
    finally:
        for litter in [f"/tmp/perf-{jvm.pid}.map", f"/tmp/.java_pid{jvm.pid}"]:
            Path(litter).unlink(missing_ok=True)
    assert "not understood (it exports no CodeHeap::_log2_segment_size)" in verdict
    assert "-XX:+PreserveFramePointer" in verdict and "Compiler.perfmap" in verdict
    assert folded().matching(r";start_thread;.*JavaCalls::call_helper;.*Steady.spin") > 300


def test_frame_pointer_chains_get_java_names(classes):
    sear(*RECORD, "--call-graph", "fp", "--", jdk(17) / "bin/java", "-XX:+PreserveFramePointer",
         "-cp", classes, "Steady")
    assert folded().matching(r"^main;.*;call_stub;Interpreter;.*Steady.spin") > 300


def with_bad_reads(build, setting):
    return {**os.environ, "LD_PRELOAD": str(build("bad_remote_reads.c", "-shared", "-fPIC")),
            "REMOTE_READS": setting}


def test_refused_reads_are_explained(classes, build):
    verdict = sear(*RECORD, "--", jdk(17) / "bin/java", "-cp", classes, "Steady",
                   env=with_bad_reads(build, "refused")).stderr
    assert re.search(r"Java frames have no names, since .* memory.*: run as root", verdict)
    assert not folded().matching("Steady")


def test_damaged_memory_cuts_stacks_and_nothing_more(classes, build):
    sear(*RECORD, "--", *calls_command(jdk(17) / "bin/java", classes, milliseconds=60),
         env=with_bad_reads(build, "15"))
    stacks = folded()
    assert stacks.matching(r";Calls\.") > 100
    assert stacks.matching(r";\[truncated];Calls")
