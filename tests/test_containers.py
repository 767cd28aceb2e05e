"""--container and -G on real containers."""
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from containers import remove_cgroups, wait_until
from counting import GETPGID, stat_rows, value_of
from support import AS_NOBODY, SEAR, folded, need, need_root, profile, run, sear

WHOLE = r"^app;_start;.*;main;{}\b"


@pytest.fixture(scope="module")
def roots(podman_engine, build):
    """Two roots with different programs at one path."""
    return {name: podman_engine.root({"/app": build("tenant.c", f"-DNAME={name}_work")})
            for name in ["red", "blue"]}


@pytest.fixture
def recording(start):
    """recording(*flags) is under way when it returns; calling the result ends it."""
    def begin(*flags, prefix=(SEAR,)):
        process = start(*prefix, "record", *flags, stderr=subprocess.PIPE, text=True)
        wait_until(lambda: Path("profile.sear").exists() or process.poll() is not None, "sear")

        def end(interrupts=True):
            if interrupts:
                process.send_signal(signal.SIGINT)
            _, stderr = process.communicate(timeout=60)
            assert process.returncode == 0, stderr
            return folded()

        return end

    return begin


@pytest.fixture
def as_nobody(tmp_path):
    """The words that run sear as an ordinary user, who may write to the working folder."""
    tmp_path.chmod(0o777)
    shutil.copy(SEAR, "sear")
    return [*AS_NOBODY, "./sear"]


@pytest.fixture
def cgroup():
    """Its name and folder in the tree that perf events use."""
    need_root()
    tree = next(path for path in map(Path, ["/sys/fs/cgroup/perf_event", "/sys/fs/cgroup/unified",
                                            "/sys/fs/cgroup"]) if (path / "cgroup.procs").exists())
    need(os.access(tree, os.W_OK), "a writable cgroup tree")
    name = f"sear-test-{os.getpid()}-plain"
    (tree / name).mkdir()
    yield name, tree / name
    remove_cgroups(name)


@pytest.fixture
def start_in(cgroup, start):
    def start_one(path, *argv):
        (cgroup[1] / path).mkdir(parents=True, exist_ok=True)
        process = start("sh", "-c", 'echo $$ >"$0" && exec "$@"',
                        cgroup[1] / path / "cgroup.procs", *argv)
        wait_until(lambda: Path(f"/proc/{process.pid}/comm").read_text() != "sh\n"
                   and f"{path}\n" in Path(f"/proc/{process.pid}/cgroup").read_text(), "exec")
        return process

    return start_one


def wait_for_work(*pids, ticks=20):
    def used(pid):
        return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11])

    goals = {pid: used(pid) + ticks for pid in pids}
    wait_until(lambda: all(used(pid) >= goal for pid, goal in goals.items()), "CPU time")


def containers_of():
    rows = sear("report", "--stdio", "--no-children", "-g", "none", "--sort", "container").stdout
    return set(re.findall(r"^ +[\d.]+% +(\S+)", rows, re.M))


@pytest.mark.pipeline
def test_a_container_is_named_whole_and_alone_after_its_removal(podman, roots, recording):
    red = podman.run(roots["red"], "/app", name="red")
    blue = podman.run(roots["blue"], "/app", name="blue")
    end = recording("--container", "red", "--switch-events")
    wait_for_work(red.pid, blue.pid)
    red.remove()
    stacks = end(interrupts=False)
    assert stacks.share(WHOLE.format("red_work")) > 90
    assert containers_of() == {"red"}
    everything = sear("script", "--show-task-events", "--show-mmap-events",
                      "--show-switch-events").stdout
    assert "blue" not in everything and "conmon" not in everything
    assert not re.search(rf"[ /(]{blue.pid}[ /:)]", everything)


def test_programs_at_one_path_are_told_apart_by_container(podman, roots, recording):
    red = podman.run(roots["red"], "/app", name="red")
    end = recording("-a", "-F", "999", "-G", podman.cgroup_parent)
    blue = podman.run(roots["blue"], "/app", name="blue")
    wait_for_work(red.pid, blue.pid)
    end()
    for own, other in [("red", "blue"), ("blue", "red")]:
        # An engine that is slow to answer leaves a new container with its id for a name.
        stacks = folded("profile.sear", "--container", {"red": "red", "blue": blue.id[:12]}[own])
        assert stacks.matching(WHOLE.format(f"{own}_work")) > 50
        assert not stacks.matching(f"{other}_work")


def test_a_process_named_by_pid_has_its_container(podman, roots):
    red = podman.run(roots["red"], "/app", name="red")
    assert profile("-p", red.pid, "--duration", "0.5").share(WHOLE.format("red_work")) > 90
    assert containers_of() == {"red"}


def test_in_a_filter_a_name_wins_over_the_start_of_an_id(podman, roots, recording):
    red = podman.run(roots["red"], "/app", name="red")
    blue = podman.run(roots["blue"], "/app", name=red.id[:2])
    end = recording("-G", podman.cgroup_parent)
    wait_for_work(red.pid, blue.pid, ticks=10)
    end()
    sear("flame", "-i", "profile.sear", "--container", blue.name)
    graph = Path("flame.svg").read_text()
    assert "blue_work" in graph and "red_work" not in graph
    sear("flame", "-i", "profile.sear", "--container", f"red,{blue.name}")
    assert all(name in Path("flame.svg").read_text() for name in ["blue_work", "red_work"])


def test_stat_counts_each_thread_of_a_container(podman, roots):
    red = podman.run(roots["red"], "/app", name="red")
    podman.run(roots["blue"], "/app", name="blue")
    rows = stat_rows("--container", "red", "--per-thread", "-e", "task-clock", "--duration", 0.5)
    assert [row["thread"] for row in rows] == [f"app-{red.pid}"] and value_of(rows[0]) > 0


def test_a_probe_event_means_the_containers_own_file(podman, roots):
    red = podman.run(roots["red"], "/app", name="red")
    events = "uprobe:/app:red_work*,uprobe:libc:clock_gettime"
    used = f"$(awk '{{print $14 + $15}}' /proc/{red.pid}/stat)"
    two_calls = f"goal=$(({used} + 25)); while [ {used} -lt $goal ]; do sleep 0.05; done"
    for target in [("--container", "red"), ("-p", red.pid)]:
        rows = stat_rows(*target, "-e", events, "sh", "-c", two_calls)
        assert len(rows) == 2 and all(value_of(row) > 0 for row in rows)


def test_ids_need_no_engine(podman, roots, monkeypatch):
    red = podman.run(roots["red"], "/app", name="red")
    monkeypatch.setenv("DOCKER_HOST", "unix:///dev/null/none")
    for wanted in [red.id, red.id[:8], f"containerd://{red.id}"]:
        assert profile("--container", wanted, "--duration", "0.3").share("red_work") > 90
    assert containers_of() == {red.id[:12]}


def test_flame_stat_and_the_tutorial_line(podman, roots):
    red = podman.run(roots["red"], "/app", name="red")
    sear("flame", "--container", "red", "--duration", "0.3")
    assert "red_work" in Path("flame.svg").read_text()
    fields = sear("stat", "--container", "red", "-e", "task-clock", "-x,", "sleep", "0.3")
    assert float(fields.stderr.split(",")[0]) > 1
    stacks = profile("-F", "99", "-e", "cpu-clock", "-e", "syscalls:*",
                     f"--cgroup=docker/{red.id}", "-ag", "--", "sleep", "0.5")
    assert "syscalls:sys_enter_clock_gettime" in sear("script", "-F", "event").stdout
    assert stacks.share("^app;") == 100


@pytest.mark.parametrize("privileged", [True, False])
def test_a_process_that_joins_later_is_included(podman, roots, recording, as_nobody, privileged):
    need(privileged or int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 2,
         "perf_event_paranoid of 2 or less")
    box = podman.run(roots["red"], "sleep", "600", flags=["--user", "65534:65534"])
    end = recording("--container", box.id, prefix=[SEAR] if privileged else as_nobody)
    box.exec("sh", "-c", "/app 900; /app 300")
    stacks = end()
    # Twice as many would mean that a child was attached to as well as inherited.
    assert 500 < stacks.matching(WHOLE.format("red_work")) < 1700
    assert containers_of() == {box.name if privileged else box.id[:12]}


def test_unknown_and_stopped_containers(podman, roots):
    web = podman.run(roots["red"], "sleep", "600", name="web")
    podman.run(roots["red"], "true", name="done")
    podman.command("wait", "done")
    unknown = sear("record", "--container", "wbe", status=1).stderr
    assert "no such container: wbe" in unknown and "did you mean web?" in unknown
    stopped = sear("stat", "--container", "done", status=1).stderr
    assert re.search("container done is not running: it is (exited|stopped)", stopped)
    assert f"{web.id[:12]}  web" in unknown and f"{web.id[:12]}  web" in stopped
    assert not Path("profile.sear").exists()


def test_podmans_names_need_no_socket(podman, roots):
    podman.run(roots["red"], "/app", name="red")
    hidden = 'mount -t tmpfs none /run && mount -t tmpfs none /var/lib && exec "$@"'
    run("unshare", "--mount", "sh", "-c", hidden, "sh", SEAR, "record", "--container", "red",
        "--duration", "0.3", env={"PATH": os.environ["PATH"], "XDG_DATA_HOME": str(podman.folder)})
    assert containers_of() == {"red"}


@pytest.mark.unsanitized  # reports would be lost in the container
def test_sear_inside_a_container(podman, roots, build):
    root = podman.root({"/sear": Path(SEAR), "/app": build("tenant.c")})
    denied = podman.run(root, "sleep", "600").exec("/sear", "record", "/app", "9", status=1)
    assert "--cap-add PERFMON" in denied.stderr
    box = podman.run(root, "sleep", "600", flags=["--security-opt", "seccomp=unconfined",
                                                  "--cap-add", "PERFMON"])
    box.exec("/sear", "record", "/app", "300")
    assert folded(box.path("/profile.sear")).share(WHOLE.format("tenant_work")) > 85
    red = podman.run(roots["red"], "/app")
    beside = podman.run(root, "sleep", "600", flags=[
        "--security-opt", "seccomp=unconfined", "--cap-add", "PERFMON", "--cap-add", "SYS_PTRACE",
        "--pid=host", "--cgroupns=host"])
    beside.exec("/sear", "record", "--container", red.id, "--duration", "0.4")
    assert folded(beside.path("/profile.sear")).share(WHOLE.format("red_work")) > 90


ID = "5ea4" + f"{os.getpid():08x}" + "0123456789abcdef" * 3


@pytest.mark.parametrize("layout", [
    "docker/{}", "system.slice/docker-{}.scope", "machine.slice/libpod-{}.scope/container",
    "kubepods/burstable/pod0f3c-11aa/{}", "kubepods.slice/cri-containerd-{}.scope",
    "system.slice/kubepods-pod1.slice:cri-containerd:{}", "kubepods/pod1/crio-{}",
    "kubepods.slice/crio-{}.scope"])
def test_each_engines_cgroup_names(start_in, build, recording, layout):
    start_in(f"crio-conmon-{ID}0000.scope", build("tenant.c", "-DNAME=monitor_work"))
    process = start_in(layout.format(ID + "0000"), build("tenant.c"))
    end = recording("--container", ID[:12])
    wait_for_work(process.pid, ticks=4)
    stacks = end()
    assert stacks.matching("tenant_work") and not stacks.matching("monitor_work")


def test_an_ambiguous_id_lists_its_candidates(start_in):
    for end in ["0000", "1111"]:
        start_in(f"docker/{ID[:11]}{end[0]}{ID[12:]}{end}", "sleep", "600")
    message = sear("record", "--container", ID[:11], status=1).stderr
    assert "fits 2 containers" in message and f"{ID[:11]}0" in message and f"{ID[:11]}1" in message


def test_cgroups_pair_with_events_in_any_order(cgroup, start_in, build, recording):
    name = cgroup[0]
    pids = [start_in(part, build("tenant.c", f"-DNAME={part}_work")).pid
            for part in ["red", "blue"]]
    end = recording("-G", f"{name}/red,/{name}/blue", "-e", "cpu-clock", "-e", "task-clock")
    wait_for_work(*pids, ticks=10)
    end()
    lines = sear("script", "-F", "pid,event").stdout.splitlines()
    assert {tuple(line.split()) for line in lines if line.strip()} == {
        (str(pids[0]), "cpu-clock:"), (str(pids[1]), "task-clock:")}


def test_nested_cgroups_are_sampled_once_and_may_start_empty(cgroup, start_in, build, recording):
    name, folder = cgroup
    (folder / "inner").mkdir()
    end = recording("-F", "999", "-e", "cpu-clock", "-G", f"{name},{name}/inner,{folder}")
    start_in("inner", build("tenant.c"), "400").wait()
    assert 250 < end().matching("tenant_work") < 700


def test_a_running_process_that_is_moved_in_has_names(cgroup, start, build, recording):
    process = start(build("tenant.c"))
    end = recording("-G", cgroup[0])
    (cgroup[1] / "cgroup.procs").write_text(str(process.pid))
    wait_for_work(process.pid)
    assert end().share(r"^tenant;_start;.*;tenant_work") > 90
    process.kill()
    process.wait()


def test_stat_counts_each_cgroup_exactly(cgroup, build):
    name, folder = cgroup
    red, blue, leave = f"{name}/red", f"{name}/blue", "syscalls:sys_exit_getpgid"
    script = ""
    for part, calls in [("red", 30), ("blue", 7)]:
        (folder / part).mkdir()
        script += f"echo $$ >{folder}/{part}/cgroup.procs; {build('known_events.c')} {calls}; "

    def counted(*flags):
        rows = stat_rows("-e", f"{GETPGID},{leave}", *flags, "--", "sh", "-c", script)
        return [(row["cgroup"], row["event"], value_of(row)) for row in rows]

    assert counted("-G", name) == counted("-G", f"{name},{name}") == [
        (name, GETPGID, 37), (name, leave, 37)]
    assert counted("-a", "-G", f"{red},{blue}") == [(red, GETPGID, 30), (blue, leave, 7)]
    assert counted("--for-each-cgroup", f"{red},{blue}") == [
        (red, GETPGID, 30), (red, leave, 30), (blue, GETPGID, 7), (blue, leave, 7)]


def test_an_unknown_cgroup_lists_its_neighbours(cgroup):
    (cgroup[1] / "web").mkdir()
    message = sear("stat", "-G", f"{cgroup[0]}/wbe", "true", status=1).stderr
    assert f"no such cgroup: {cgroup[0]}/wbe" in message and f"  {cgroup[0]}/web" in message


@pytest.mark.parametrize("flags, words", [
    (["--container", "a", "-p", "1"], "cannot be used with -p"),
    (["--container", "a", "-G", "b"], "cannot be used together"),
    (["--container", "a", "--container", "b"], "give one container"),
    (["--container", "a,b"], "-G docker/ID,docker/ID"),
    (["--container", ""], "needs a name"),
    (["-G", "a,,b"], "empty cgroup name")])
def test_wrong_usage(flags, words):
    assert words in sear("record", *flags, status=2).stderr


def test_cgroup_v1_and_v2_in_a_guest(guest, build):
    result = guest("""
        measure() {
            mkdir -p $1/docker/$2
            sh -c "echo \\$\\$ >$1/docker/$2/cgroup.procs; exec tenant" & tenant=$!
            until grep -q tenant /proc/$tenant/comm; do sleep 0.1; done
            sear record -F 99 --cgroup=docker/$2 -ag -o $3-cgroup.sear -- sleep 1
            sear record -a -o $3-all.sear -- sleep 1
            kill $tenant; wait
            rmdir $1/docker/$2 $1/docker
        }
        echo +pids >/sys/fs/cgroup/cgroup.subtree_control
        measure /sys/fs/cgroup $(echo 2 | sha256sum | cut -c-64) v2
        mkdir /tmp/v1
        until mount -t cgroup -o perf_event none /tmp/v1; do sleep 0.2; done
        measure /tmp/v1 $(echo 1 | sha256sum | cut -c-64) v1
        """, programs=[build("tenant.c")])
    for version, short_id in [("v1", "4355a46b19d3"), ("v2", "53c234e5e847")]:
        assert folded(result.folder / f"{version}-cgroup.sear").share("^tenant;") == 100
        inside = folded(result.folder / f"{version}-all.sear", "--container", short_id)
        assert inside.share("^tenant;") == 100
