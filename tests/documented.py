"""Finds the commands in the project's pages, and tells where and how each can be run."""
import re

from support import ROOT

PAGES = sorted(str(path.relative_to(ROOT))
               for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
PROGRAM = (r"(sear|sudo|\./dev|perf|ssh|scp|meson|mkdir|curl|go|kill|echo|java|jcmd|cp|rm|git|make"
           r"|docker|podman|apt|systemctl|sysctl) ")
BUILDING = r"\./dev |meson |apt install|tools/sysroot"
# These are on a machine of their own whatever they do with sear.
OWN_MACHINE = r"/proc/sys/|systemctl|/etc/systemd|ssh (guest|board) |\bboard:"
EVERY_PROCESS = r" (-ag?|-C|-G|-u|--cgroup\S*)( |$)|^kvm (?!(stat )?report)"
READER = (r"report|script|annotate|export|diff|evlist|archive|buildid-\w+|list|bench|test|inject"
          r"|flame|serve|--version|stat -h|probe|timechart(?! record)|sched (latency|timehist)"
          r"|kmem stat|(lock|mem|kvm|kvm stat) report|lock contention(?!.* -b)|trace .*-i ")
COMMAND = r" (-- \S|\./program|(make|ls|dd)\b)"


def commands_of(text):
    """Those of indented blocks, of fenced shell blocks and of tables, in the page's order."""
    found = []
    fence = None
    for line in re.sub(r" *\\\n +", " ", text).splitlines():
        if line.startswith("```"):
            fence = line[3:] if fence is None else None
        elif fence == "sh" or (fence == "console" and line.startswith("$ ")):
            found.append(line.removeprefix("$ "))
        elif fence is None and re.match(" {4,}" + PROGRAM, line):
            found.append(line.strip())
        elif fence is None and line.startswith("|"):
            found += re.findall(r"`(sear [\w-]+ -[^`]* [^`]*)`", line)
    return [re.sub(r" +# .*", "", line) for line in found]


def profiler_calls(line):
    return re.findall(r"(?<![\w.-])(?:sear|perf) ([^|&]*)", re.sub("'[^']*'", "TEXT", line))


def names_its_target(call):
    return re.search(r" (-p|--container) ", call) or re.search(COMMAND, call)


def needs_own_machine(line):
    """True unless each profiler in it only reads, or watches nothing but a named target."""
    return bool(re.search(OWN_MACHINE, line)) or any(
        re.search(EVERY_PROCESS, call) or not (re.match(READER, call) or names_its_target(call))
        for call in profiler_calls(line))


def is_endless(line):
    """Whether it runs until it is stopped."""
    for call in profiler_calls(line):
        if "--iterations" in call or re.search(r"^(?!trace).*--duration| sleep ", call):
            continue
        if re.match(r"serve|(kvm )?top|kvm stat live", call):
            return True
        if re.match(r"record|stat|trace", call) and re.search(r" (-a|-p|--container)\b", call):
            return True
    return False


def shortened(line):
    line = re.sub(r"\bsleep \d+", "sleep 0.3", line)
    line = re.sub(r"--duration \d+", "--duration 0.3", line)
    return re.sub(r"(bench .*)all$", r"\1all --runtime 0.02 --loop 1", line)
