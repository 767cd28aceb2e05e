"""Runs each command of the README, the docs and perf's tutorials, with stand-ins for what it names.

A page's commands run in its order, in one folder. Those that need a machine of their own have run
in a guest before, and their files arrive when their turn comes.
"""
import os
import re
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

import tomcat
from documented import BUILDING, PAGES, commands_of, is_endless, needs_own_machine, shortened
from support import PROGRAMS, ROOT, SEAR, TOOLS, need, need_program, run, sear, wait_until

TUTORIALS = """
    sear --version
    sear stat -h
    sear list
    sear list sw
    sear stat ls
    sear stat dd if=/dev/zero of=test.iso bs=10M count=1
    sear stat -a sleep 5
    sear stat -p PID sleep 5
    sear stat -e 'syscalls:sys_enter_*' -a sleep 5
    sear top
    sear top -a
    sear top -e cpu-clock
    sear top -p PID
    sear top -g -p PID
    sear record dd if=/dev/null of=test.iso bs=10M count=1
    sear record -g -p PID
    sear record -a -g -- sleep 5
    sear record -F 99 -p PID -g -- sleep 30
    sear record -F 99 -ag --call-graph dwarf -o /mnt/mmc01/perf.data -- sleep 30
    sear record -F 99 -e cpu-clock -e syscalls:* --cgroup=docker/ID -ag -- sleep 120
    sear report
    sear report --no-child
    sear report --symfs /tmp/foo
    sear report --stdio --no-children -g graph,0.5,callee -i perf.data
    sear script
    sear script -i perf.data
    sear script --symfs=/opt/rootfs --kallsyms=/proc/kallsyms
    sear bench all
    sear bench mem memcpy
"""
ALL_LINES = {page: commands_of((ROOT / page).read_text()) for page in PAGES}
ALL_LINES["tutorials"] = commands_of(TUTORIALS)
LINES = {page: [line for line in lines if not re.search(BUILDING, line)]
         for page, lines in ALL_LINES.items()}

SHIMS = {
    # By its path, or BusyBox would take its own program of that name.
    "sudo": 'program=$(which "$1"); shift; exec "$program" "$@"',
    "ssh": '[ "$1" != -L ] || shift 2; shift; exec "$@"',
    "scp": 'exec cp "${1#*:}" "${2#*:}"',
    "kubectl": 'echo "containerd://$CONTAINER_ID"',
    # Passes on the status of a command that it stops once that has worked for a moment.
    "briefly": """
        "$@" &
        works() { ls -l /proc/$!/fd 2>&1 | grep -qE 'perf_event|socket'; }
        handles_sigterm() { grep -qE '^Sig(Cgt|Blk):.*[4-7c-f]...$' /proc/$!/status; }
        until [ ! -e /proc/$!/fd/0 ] || { works && handles_sigterm; }; do sleep 0.05; done
        sleep 0.6
        kill $!
        wait $!""",
}
MACHINE = """
mkdir -p /mnt/mmc01 /etc/systemd/system
sysctl -q kernel.perf_event_paranoid=2
await() { timeout 20 sh -c "until $1; do sleep 0.2; done" >/dev/null 2>&1; }
await 'systemctl is-active multi-user.target'
server forever &
SERVER=$!
join() { mkdir -p /sys/fs/cgroup/$1; echo $SERVER >/sys/fs/cgroup/$1/cgroup.procs; }
join system.slice/nginx.service
export USER=65534
turn() {
    status=0
    mkdir -p -m 777 /tmp/pages/$1
    (cd /tmp/pages/$1; ln -sf /opt/given/* .; exec timeout -s KILL 45 sh -c "$3") >$2.said 2>&1 ||
        status=$?
    echo $status >$2.status
    cp -r /tmp/pages/$1 $2
}
"""
GUEST_CONTAINER = "c0" * 32
AFTER_TURN = {
    "sudo sear record -G system.slice/nginx.service -- sleep 10": f"join docker/{GUEST_CONTAINER}",
    "sudo systemctl enable --now sear": "await 'test -s /var/lib/sear/profile.sear'; sleep 2",
    "sudo systemctl reload sear": """
        await 'ls /var/lib/sear/profile.sear.2*'
        cp /var/lib/sear/profile.sear.2* service.sear
        systemctl stop sear""",
    "ssh guest sudo cat /proc/kallsyms >guest.kallsyms": "tiny_vm forever & VM=$!",
    "sear kvm stat live -p 1234": "kill $VM",
}


def as_run(line):
    line = re.sub(r"/var/lib/sear|/var/profiles", "profiles", shortened(line))
    line = re.sub(r"(?<=docker/)ID|(?<=\.sear --container )web", GUEST_CONTAINER, line)
    return f"briefly {line}" if is_endless(line) and not line.endswith("&") else line


@pytest.fixture(scope="module")
def machine(guest, build):
    script = MACHINE
    for number, (page, lines) in enumerate(LINES.items()):
        for index, line in enumerate(lines):
            if needs_own_machine(line):
                words = shlex.quote("mkdir -p profiles; " + as_run(line)).replace("1234", "'$VM'")
                script += f"turn {number} {number}-{index} {words}\n{AFTER_TURN.get(line, '')}\n"
    files = {f"/usr/bin/{name}": f"#!/bin/sh\n{text}\n" for name, text in SHIMS.items()}
    files |= {f"/lib/systemd/system/{name}.target": "[Unit]\n"
              for name in ["sysinit", "basic", "multi-user"]}
    files |= {"/opt/given/packaging": ROOT / "packaging", "/etc/os-release": "ID=test\n",
              "/opt/given/build/dist/sear-armv7": '#!/bin/sh\nexec sear "$@"\n'}
    need_program("systemctl")
    return guest(script, files=files, modules=["kvm-amd"], timeout=240,
                 programs=[build("everyman.c", name="server"), build("tiny_vm.c"), "setpriv",
                           "find", "systemctl", "/lib/systemd/systemd"],
                 init="systemd --unit=multi-user.target --log-target=console")


@pytest.fixture(scope="module")
def given(build, tmp_path_factory):
    """The files that the pages take for granted."""
    folder = tmp_path_factory.mktemp("given")
    for name in "program", "server", "libserver.so":
        shutil.copy(build("everyman.c", "-g"), folder / name)
    for name in "bin", "build", "board-root", "profiles", "src/main/java":
        (folder / name).mkdir(parents=True)
    shutil.copy(folder / "server", folder / "build")
    texts = {
        "Makefile": "all:\n\techo 'int one;' | gcc -x c -c -o /dev/null -\n",
        "job.py": "import gc\ngc.collect()\nsum(range(3000000))\n",
        "server.js": "for (let i = 0; i < 5e7; i++);\n",
        "package.json": '{"scripts": {"test": "node server.js"}}',
        "my-script": 'sub trace_end { print "@ARGV\\n" }\n',
        **{f"bin/{name}": f"#!/bin/sh\n{text}\n" for name, text in SHIMS.items()}}
    for name, text in texts.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    (folder / "bin/sear").symlink_to(SEAR)
    need((tomcat.JDK / "bin/javac").exists(), "JDK 17")
    run(tomcat.JDK / "bin/javac", "-J-XX:TieredStopAtLevel=1", "-d", "classes",
        PROGRAMS / "java/App.java", PROGRAMS / "java/Work.java", cwd=folder)
    run(tomcat.JDK / "bin/jar", "cfe", "app.jar", "App", "-C", "classes", ".", cwd=folder)
    shutil.copy(folder / "server", folder / "nginx")
    sear("record", "-d", "-o", "perf.data", "sh", "-c", "./nginx; ./server", cwd=folder)
    sear("record", "sh", "-c", f"./server; {tomcat.JDK}/bin/java -jar app.jar", cwd=folder)
    for name in ["before", "after", "main", "branch", "board", "profiles/first"]:
        shutil.copy(folder / "profile.sear", folder / f"{name}.sear")
    shutil.copy(folder / "profile.sear", folder / "profile.sear.old")
    return folder


class Reader:
    """Someone who types a page's lines into a shell."""

    def __init__(self, page, request):
        self.page = page
        self.fixture = request.getfixturevalue
        self.pid = self.job = None
        self.containers = {}
        self.extra = {"HOME": os.getcwd(), "PATH": os.pathsep.join(
            map(str, [Path("bin").resolve(), tomcat.JDK / "bin", "/usr/bin", os.environ["PATH"],
                      TOOLS / "python312/bin"]))}

    def process(self):
        self.pid = self.pid or self.fixture("start")("./server", "forever").pid
        return self.pid

    def container(self, name):
        if name not in self.containers:
            podman = self.fixture("podman")
            root = podman.root({"/usr/bin/server": self.fixture("build")("everyman.c")})
            self.containers[name] = podman.run(root, "/usr/bin/server", "forever", name=name)
        return self.containers[name]

    def fill_in(self, line):
        for name in re.findall(r"--container (web|tomcat)\b", line):
            self.container(name)
        if "kubectl" in line:
            self.extra["CONTAINER_ID"] = self.container("web").id
        if "$URL" in line:
            self.extra["URL"] = self.fixture("serve")("profile.sear").url
        if "python3.12" in line:
            need((TOOLS / "python312").is_dir(), "Python 3.12")
        values = {"1234": self.process, "PID": self.process, "8080": free_port,
                  "4242": lambda: self.container("web").pid, r"\$!": lambda: self.job.pid,
                  "3f9a1c": lambda: self.container("web").id[:6]}
        for word, value in values.items():
            line = re.sub(rf"(?<![\w.]){word}(?!\w)", lambda _: str(value()), line)
        return line

    def in_background(self, line, **options):
        return self.fixture("start")("bash", "-c", f"exec {line}", env=os.environ | self.extra,
                                     **options)

    def type(self, line):
        command = self.fill_in(as_run(line))
        if line.startswith("java "):
            jvm = self.in_background(f"{command} forever", stdout=subprocess.PIPE)
            assert jvm.stdout.readline() == b"ready\n"
            self.pid = jvm.pid
        elif line.endswith("&"):
            self.job = self.in_background(command[:-1])
            wait_until(lambda: "sear-recent" in run("ls", "-l", f"/proc/{self.job.pid}/fd",
                                                    status=None).stdout, "the recording")
        else:
            before = written()
            result = run("bash", "-o", "pipefail", "-c", command, env=os.environ | self.extra,
                         status=None)
            assert result.returncode == (1 if "/missing" in line else 0), f"{line}\n{result.stderr}"
            if not (result.stdout or result.stderr):
                wait_until(lambda: written() != before, f"any result of: {line}", timeout=10)

    def take_from_guest(self, line, index):
        machine = self.fixture("machine")
        turn = f"{list(LINES).index(self.page)}-{index}"
        assert machine.read(f"{turn}.status") == "0\n", f"{line}\n{machine.read(f'{turn}.said')}"
        if (machine.folder / turn).exists():
            shutil.copytree(machine.folder / turn, ".", dirs_exist_ok=True,
                            copy_function=shutil.copy)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def written():
    return {path: path.lstat().st_ctime_ns for path in Path().rglob("*")}


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page, lines in LINES.items() if lines])
def test_the_commands_of(page, given, podman_engine, request):
    shutil.copytree(given, ".", symlinks=True, dirs_exist_ok=True)
    reader = Reader(page, request)
    try:
        for index, line in enumerate(LINES[page]):
            if needs_own_machine(line):
                reader.take_from_guest(line, index)
            else:
                reader.type(line)
    finally:
        if page.endswith("probe.md"):
            sear("probe", "--del", "probe_server:*", status=None)
        for litter in f"/tmp/perf-{reader.pid}.map", f"/tmp/.java_pid{reader.pid}":
            Path(litter).unlink(missing_ok=True)


@pytest.mark.slow
def test_the_example_unit_records_named_stacks_under_systemd(machine):
    stacks = sear("export", "-i", machine.folder / "service.sear").stdout
    assert re.search(r"^server;.*;handle;parse_line", stacks, re.M)
    assert ";do_syscall_64;" in stacks


@pytest.mark.rebuilds
def test_the_commands_that_build_and_install():
    run("git", "clone", "-q", ROOT, "clone")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(
        ("PYTEST", "SEAR"))} | {"DESTDIR": os.getcwd(), "SEAR_DEV_CACHE": f"{os.getcwd()}/cache"}
    stand_ins = {"./dev test": "./dev test tests/test_help.py", "sudo apt": "apt --simulate",
                 "cp libdw.a": 'cp "$(tools/sysroot armv7)"/usr/lib/*/libdw.a . && cp libdw.a'}
    lines = [line for lines in ALL_LINES.values() for line in lines if re.search(BUILDING, line)]
    for line in lines:
        for words, stand_in in stand_ins.items():
            line = line.replace(words, stand_in)
        run("bash", "-c", line, cwd="clone", env=environment, timeout=3600)
    assert Path("clone/build/demo/flame.svg").exists() and Path("usr/local/bin/sear").exists()
    assert Path("clone/build/dist/sear-armv7").exists()


@pytest.mark.parametrize("line", ["sear top", "sear stat -e cycles", "sear lock contention -b",
                                  "sear flame -a", "sear report && sear trace", "perf record -o -",
                                  "sear record -C 1 -- ./program", "sear newcomer"])
def test_a_line_that_may_watch_others_keeps_off_the_host(line):
    assert needs_own_machine(line)


def test_links_lead_somewhere():
    def anchors(path):
        titles = re.findall(r"^#+ (.*)", path.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", (ROOT / page).read_text()):
            target = (ROOT / page).parent / name if name else ROOT / page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page}: {name}#{anchor}")
    assert broken == []
