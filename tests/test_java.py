"""Java stacks of real JVMs, against programs whose calls are known."""
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import tomcat
from containers import wait_until
from java_calls import calls_command, check_calls, check_lines, compile_classes, jdk
from support import AS_NOBODY, SEAR, folded, need, need_root, run, sear

RECORD = ["record", "-e", "cpu-clock", "-F", "2000"]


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
        compile_classes(folder)
        shutil.copy(build("java/through_c.c", "-shared", "-fPIC"), folder / "through_c.so")
        yield folder


@pytest.mark.parametrize("version, flags", [
    on(17, "+UseG1GC"), on(8, "+UseParallelGC"), on(11, "+UseG1GC"), on(21, "+UseG1GC"),
    on(25, "+UseG1GC", "+UseCompactObjectHeaders"), on(17, "+UseZGC"), on(25, "+UseZGC"),
    on(21, "+UseParallelGC", "-UseCompressedOops", "-UseCompressedClassPointers")])
def test_every_kind_of_frame(classes, version, flags):
    verdict = sear(*RECORD, "--", *calls_command(jdk(version) / "bin/java", classes, *flags)).stderr
    check_calls()
    check_lines()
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
                   classes, "Churn", classes / "GenXXXXX.class", count, 1).stderr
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
    # The map is written once, so spin() must not be compiled again, into its caller.
    jvm = start(home / "bin/java", "-XX:+PreserveFramePointer", "-Xbatch",
                "-XX:CompileCommand=dontinline,Steady::spin", f"-Dsignals={signals}", "-cp",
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


@pytest.mark.slow
@pytest.mark.skipif(os.uname().machine != "x86_64", reason="knows x86-64's handler")
def test_no_frame_twice_in_the_handler_of_a_deoptimised_method(classes, signals, start):
    """Breakpoints take a sample at each of its instructions: call, sub and jmp."""
    commands = [f"-XX:CompileCommand={command},Deoptimised::{method}" for command, method in
                [("print", "held"), ("dontinline", "held"), ("dontinline", "invalidate")]]
    with open("printed", "w") as printed:
        java = start(jdk(17) / "bin/java", "-XX:-BackgroundCompilation", "-XX:-TieredCompilation",
                     *commands, f"-Dsignals={signals}", "-cp", classes, "Deoptimised",
                     stdout=printed)
    wait_until((signals / "ready").exists, "the JVM")
    handlers = re.findall(r"\[Deopt Handler Code]\s+(0x\w+)", Path("printed").read_text())
    events = ",".join(f"mem:{int(handlers[-1], 16) + offset:#x}:x" for offset in [0, 5, 10])
    sear("record", "-g", "-c", 1, "-e", events, "-p", java.pid, *until_done(signals))
    call, sub, jump = (re.findall(r"Deoptimised\.(\w+)", stack) for stack in
                       sear("script", "-F", "event,ip,sym").stdout.strip().split("\n\n"))
    assert jump == call == ["held", "main"] and sub in (call, ["held"])
