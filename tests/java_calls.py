"""The JDKs, and what must be true of a recording of programs/java/Calls.java."""
import collections
import re

import tomcat
from support import PROGRAMS, TOOLS, folded, need, run, sear

SOURCES = PROGRAMS / "java"
WORKER = "worker_with_a_long_name_\u00e9\u4e2d\U0001d11e"
# A guest's libc has no symbols for the two outermost frames.
WHOLE = rf"^{WORKER};([^;]*clone3?;start_thread|\[libc[^;]*;\[libc[^;]*);.*;Calls\$Worker.run"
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


def compile_classes(folder):
    run(jdk(17) / "bin/javac", "-J-XX:TieredStopAtLevel=1", "--release", "8", "-d", folder,
        *SOURCES.glob("*.java"))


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
    assert not wrong_calls(stacks), wrong_calls(stacks)
    missing = [kind for kind, pattern in KINDS_OF_STACK.items() if not stacks.matching(pattern)]
    assert not missing, missing
    worker = stacks.matching(f"^{WORKER};")
    whole = stacks.matching(WHOLE)
    assert worker > 0.9 * stacks.matching(r"Calls\$Worker.run"), "the worker lacks its long name"
    assert whole > 0.95 * worker, (whole, worker)
    return stacks


def lines_seen(method, path):
    text = sear("script", "-i", path, "-F", "ip,sym,srcline").stdout
    return collections.Counter(
        int(line) for line in re.findall(rf" Calls\.{method}\b.*\n +Calls\.java:(\d+)", text))


def marked_line(method):
    lines = (SOURCES / "Calls.java").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"line: {method}"))


def check_lines(path="profile.sear"):
    for method in ["inlinedOuter", "inlinedInner", "inlinedHolder", "interpretedCaller"]:
        lines = lines_seen(method, path)
        assert lines[marked_line(method)] > lines.total() / 4, (method, lines)
