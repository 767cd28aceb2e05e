"""Real containers, under a podman that has its own storage, socket and cgroup parent."""
import dataclasses
import itertools
import os
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import need, need_program, need_root, run, wait_until


def place(root, path, content):
    """Text or bytes become a file; a Path is copied, and a program gets its libraries too."""
    target = root / str(path).lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, Path):
        target.write_bytes(content.encode() if isinstance(content, str) else content)
        target.chmod(0o755)
    elif content.is_dir():
        shutil.copytree(content, target, ignore_dangling_symlinks=True, dirs_exist_ok=True)
    else:
        shutil.copy(content, target)
        for library in re.findall(r"(/\S+) \(0x", run("ldd", content, status=None).stdout):
            copy = root / library.lstrip("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            if not copy.exists():
                shutil.copy(library, copy)


def remove_cgroups(name):
    """Removes the cgroup of this name, and those below it, from every hierarchy."""
    def is_gone(top):
        for folder, _, _ in os.walk(top, topdown=False):
            try:
                os.rmdir(folder)
            except OSError:
                return False
        return True

    tree = Path("/sys/fs/cgroup")
    for top in [tree / name, *tree.glob(f"*/{name}")]:
        wait_until(lambda: is_gone(top), f"{top} to be empty")


@dataclasses.dataclass
class Container:
    engine: "Podman"
    name: str
    id: str
    pid: int

    @property
    def cgroup(self):
        return f"{self.engine.cgroup_parent}/libpod-{self.id}"

    def path(self, inner):
        return Path(f"/proc/{self.pid}/root") / inner.lstrip("/")

    def exec(self, *command, **options):
        return self.engine.command("exec", self.name, *command, **options)

    def remove(self):
        self.engine.command("rm", "--force", "--ignore", "--time", "0", self.name)


class Podman:
    def __init__(self):
        # Not pytest's folder: the paths of podman's sockets must be short.
        self.folder = Path(tempfile.mkdtemp(prefix="sear-"))
        self.folder.chmod(0o755)
        self.cgroup_parent = f"sear-test-{os.getpid()}-{self.folder.name[5:]}"
        self.socket = self.folder / "api.sock"
        self.storage = self.folder / "containers" / "storage"
        self.argv = [str(word) for word in [
            "podman", "--root", self.storage, "--runroot", self.folder / "run",
            "--tmpdir", self.folder / "tmp", "--network-config-dir", self.folder / "net",
            "--storage-driver", "vfs" if self.is_on_overlay() else "overlay",
            "--cgroup-manager", "cgroupfs", "--events-backend", "none", "--runtime", "runc"]]
        self.environment = {name: value for name, value in os.environ.items()
                            if name not in ["CONTAINER_HOST", "DOCKER_HOST"]}
        self.numbers = itertools.count(1)
        self.started = []
        self.service = None

    def is_on_overlay(self):
        return run("stat", "-f", "-c", "%T", self.folder).stdout.startswith("overlay")

    def command(self, *words, **options):
        return run(*self.argv, *words, env=self.environment, **options)

    def is_serving(self):
        assert self.service.poll() is None, "podman's service has ended"
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket)) == 0

    def serve(self):
        self.command("ps")
        self.service = subprocess.Popen(
            [*self.argv, "system", "service", "--time", "0", f"unix://{self.socket}"],
            env=self.environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL)
        wait_until(self.is_serving, "podman's socket")

    def root(self, files):
        """A root file system with busybox and {path inside: text, bytes or a host Path}."""
        root = self.folder / f"rootfs{next(self.numbers)}"
        place(root, "/bin/busybox", Path(shutil.which("busybox")))
        for name in run("busybox", "--list").stdout.split():
            if name != "busybox":
                (root / "bin" / name).symlink_to("busybox")
        (root / "tmp").mkdir()
        (root / "tmp").chmod(0o1777)
        for path, content in files.items():
            (root / str(path).lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
            if (root / str(path).lstrip("/")).is_symlink():
                (root / str(path).lstrip("/")).unlink()
            place(root, path, content)
        return root

    def run(self, root, *command, name=None, flags=()):
        """Starts a container on a private, writable view of `root`, which goes when it does."""
        name = name or f"box{next(self.numbers)}"
        container = Container(self, name, "", 0)
        self.started.append(container)
        view = f"{root}:O"
        if self.is_on_overlay():
            view = shutil.copytree(root, f"{root}-{next(self.numbers)}", symlinks=True)
        # runc fails where it cannot raise these limits to podman's defaults.
        self.command("run", "--detach", "--name", name, "--network=none",
                     "--cgroup-parent", f"/{self.cgroup_parent}",
                     "--ulimit", "nofile=4096:4096", "--ulimit", "nproc=4096:4096", *flags,
                     "--rootfs", view, *command)
        state = self.command("inspect", "--format", "{{.Id}} {{.State.Pid}}", name).stdout.split()
        container.id, container.pid = state[0], int(state[1])
        return container

    def remove_containers(self):
        if self.started:
            self.command("rm", "--force", "--ignore", "--time", "0",
                         *(container.name for container in self.started))
        self.started.clear()

    def close(self):
        self.remove_containers()
        if self.service:
            self.service.terminate()
            self.service.wait()
        remove_cgroups(self.cgroup_parent)
        mounts = [line.split()[1] for line in Path("/proc/self/mounts").read_text().splitlines()]
        for mount in sorted(mounts, reverse=True):
            if mount.startswith(f"{self.folder}/"):
                run("umount", "--lazy", mount, status=None)
        shutil.rmtree(self.folder, ignore_errors=True)


def pytest_configure():
    """No test asks the machine's own Docker or podman."""
    os.environ["DOCKER_HOST"] = "unix:///dev/null/docker.sock"
    os.environ.pop("CONTAINER_HOST", None)


@pytest.fixture(scope="session")
def podman_engine():
    """For fixtures that build a root once. Tests use `podman`."""
    need_root()
    for name in ["podman", "runc", "busybox"]:
        need_program(name)
    need(run("unshare", "--mount", "--pid", "--fork", "true", status=None).returncode == 0,
         "the right to create namespaces")
    engine = Podman()
    try:
        engine.serve()
        yield engine
    finally:
        engine.close()


@pytest.fixture
def podman(podman_engine, monkeypatch):
    """podman.run(podman.root({"/app": path}), "/app", name="web", flags=["--read-only"]) gives a
    Container that lasts until the test ends, and that sear finds by its name."""
    monkeypatch.setenv("DOCKER_HOST", f"unix://{podman_engine.socket}")
    yield podman_engine
    podman_engine.remove_containers()
