"""An emulated x86-64 machine with Debian's kernel, for what must not be done to the host:
watching every process, changing a sysctl, loading a module, adding a kprobe."""
import dataclasses
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from support import ROOT, SEAR, TOOLS, need, need_program, run

KERNEL = TOOLS / "guest-x86_64"
# Holds what the script leaves, as a tar file. It is sparse on the host.
DISK_SIZE = 1 << 30

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/usr/bin:/bin HOME=/tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t tracefs tracefs /sys/kernel/tracing
mount -t cgroup2 cgroup2 /sys/fs/cgroup
chmod 755 /
chmod 1777 /tmp /work
cd /work
sh -e /script >/tmp/stdout 2>/tmp/stderr </dev/null
echo $? >/tmp/status
while [ ! -b /dev/nvme0n1 ]; do sleep 0.1; done
tar -C / -cf /dev/nvme0n1 work tmp/stdout tmp/stderr tmp/status
sync
reboot -f
"""


@dataclasses.dataclass
class GuestResult:
    returncode: int
    stdout: str
    stderr: str
    folder: Path

    def read(self, name):
        return (self.folder / name).read_text(errors="replace")


def place(root, path, content):
    """Bytes and text are written; a Path is linked, and cpio follows the link."""
    target = root / str(path).lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    if isinstance(content, Path):
        target.symlink_to(content.resolve())
    else:
        target.write_bytes(content.encode() if isinstance(content, str) else content)
        target.chmod(0o755)


def place_libraries(root, program):
    for library in re.findall(r"(/\S+) \(0x", run("ldd", program, status=None).stdout):
        place(root, library, Path(library))


def place_module(root, name, placed):
    """Adds it to `placed` after the modules that it depends on."""
    if name not in placed:
        path = next(KERNEL.rglob(re.sub("[-_]", "[-_]", name) + ".ko"))
        for other in re.search(rb"depends=([^\0]*)", path.read_bytes())[1].decode().split(","):
            if other:
                place_module(root, other, placed)
        place(root, f"modules/{name}.ko", path)
        placed.append(name)


def lay_out(root, script, programs, files, modules, libraries):
    for name in ["proc", "sys", "dev", "tmp", "work"]:
        (root / name).mkdir(parents=True)
    place(root, "init", INIT)
    place(root, "etc/passwd", "root:x:0:0::/tmp:/bin/sh\nnobody:x:65534:65534::/tmp:/bin/sh\n")
    place(root, "bin/busybox", Path(shutil.which("busybox")))
    place(root, "usr/bin/as-nobody", '#!/bin/sh\nexec su nobody -c \'exec "$@"\' -- sh "$@"\n')
    for program in [SEAR, *programs]:
        path = Path(shutil.which(program) or program)
        place(root, f"usr/bin/{path.name}", path)
        place_libraries(root, path)
    for name in libraries:
        path = Path("/lib/x86_64-linux-gnu") / name
        place(root, path, path)
        place_libraries(root, path)
    for name, content in files.items():
        place(root, Path("/work") / name, content)
    placed = []
    for name in modules:
        place_module(root, name, placed)
    place(root, "script", "".join(f"insmod /modules/{name}.ko\n" for name in placed) + script)


def boot(scratch, cpus, timeout):
    """Returns what the console showed."""
    root = scratch / "root"
    names = "\0".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    run("cpio", "-o0L", "-H", "newc", "-R", "0:0", "-O", scratch / "initrd", input=names, cwd=root)
    with open(scratch / "disk", "wb") as disk:
        disk.truncate(DISK_SIZE)
    try:
        return run(
            "qemu-system-x86_64", "-accel", "tcg", "-cpu", "max", "-m", "1024", "-smp", cpus,
            "-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
            "-drive", "file=disk,format=raw,if=none,id=out,cache=unsafe",
            "-device", "nvme,drive=out,serial=out",
            "-kernel", next(KERNEL.glob("boot/vmlinuz-*")), "-initrd", "initrd",
            "-append", "console=ttyS0 quiet panic=-1 cryptomgr.notests mitigations=off "
                       "no_timer_check",
            cwd=scratch, timeout=timeout).stdout
    except subprocess.TimeoutExpired as expired:
        pytest.fail(f"the guest still ran after {timeout} s; its console: {expired.stdout}")


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    """guest(script, ...) boots a new machine and runs `script` there as root, with busybox's
    `sh -e`, in /work. What it leaves in /work is then in the result's `folder`.

    programs   paths or names of host programs; they and sear are on the guest's PATH
    files      {name in /work, or absolute path: text, bytes or a host Path}
    modules    kernel modules to load first; each is also /modules/NAME.ko
    libraries  file names of libraries that a program loads by itself
    status     the exit status that the script must have, or None for any

    `as-nobody COMMAND...` runs a command as an ordinary user. perf_event_paranoid starts at 3.
    """
    if os.uname().machine != "x86_64":
        pytest.skip("the guest runs this build of sear, so it needs an x86-64 host")
    for name in ["qemu-system-x86_64", "busybox", "cpio"]:
        need_program(name)
    fetched = run(ROOT / "tools" / "fetch-guest-kernel", KERNEL, status=None, timeout=600)
    need(fetched.returncode == 0, f"Debian's kernel: {fetched.stderr}")

    def run_script(script, programs=(), files=None, modules=(), libraries=(), cpus=1, status=0,
                   timeout=300):
        scratch = tmp_path_factory.mktemp("guest")
        lay_out(scratch / "root", script, programs, files or {}, modules, libraries)
        console = boot(scratch, cpus, timeout)
        with tarfile.open(scratch / "disk", "r:") as archive:
            archive.extractall(scratch, [entry for entry in archive if entry.isfile()])
        (scratch / "initrd").unlink()
        (scratch / "disk").unlink()
        assert (scratch / "tmp" / "status").exists(), f"the guest died: {console}"
        code, stdout, stderr = [(scratch / "tmp" / name).read_text(errors="replace")
                                for name in ["status", "stdout", "stderr"]]
        assert status in (None, int(code)), f"status {int(code)}: {stderr}\n{console}"
        return GuestResult(int(code), stdout, stderr, scratch / "work")

    return run_script


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "guest" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
