"""Emulated machines with Debian's kernels and BusyBox. The benchmark uses this too, so it knows
nothing of pytest; tests take the `guest` fixture."""
import dataclasses
import functools
import os
import re
import shutil
import stat
import subprocess
import tarfile
import warnings
from pathlib import Path
from typing import Mapping, Optional, Sequence, Union

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("SEAR_DEV_CACHE", Path.home() / ".cache" / "sear-dev"))
# The static files that `./dev dist` builds.
DIST = Path(os.environ.get("SEAR_DIST", ROOT / "build" / "dist")).resolve()
# Holds what the script leaves, as a tar file. It is sparse on the host.
DISK_SIZE = 1 << 30

Content = Union[str, bytes, Path]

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
(
timeout -s KILL {timeout} sh -e /script >/tmp/stdout 2>/tmp/stderr </dev/null
echo $? >/tmp/status
{load_disk_driver}
while [ ! -b {disk} ]; do sleep 0.1; done
tar -C / -cf {disk} work tmp/stdout tmp/stderr tmp/status
sync
reboot -f
) {then}
"""


class Lacking(Exception):
    """A program, a package or a build of sear that the guest needs is not to be had."""


class Died(Exception):
    """The guest hung or crashed; the text has its console."""


@dataclasses.dataclass(frozen=True)
class Machine:
    debian: str
    kernel: str
    triplet: str
    elf_machine: int
    qemu: str
    console: str = "ttyAMA0"
    disk_device: str = "virtio-blk-device"
    disk: str = "/dev/vda"
    disk_modules: Sequence[str] = ("virtio_mmio", "virtio_blk")


MACHINES = {
    "x86_64": Machine("amd64", "linux-image-cloud-amd64", "x86_64-linux-gnu", 62,
                      "qemu-system-x86_64", "ttyS0", "nvme", "/dev/nvme0n1", ()),
    "aarch64": Machine("arm64", "linux-image-cloud-arm64", "aarch64-linux-gnu", 183,
                       "qemu-system-aarch64"),
    "armv7": Machine("armhf", "linux-image-armmp", "arm-linux-gnueabihf", 40, "qemu-system-arm"),
}


@dataclasses.dataclass
class GuestResult:
    returncode: int
    stdout: str
    stderr: str
    folder: Path
    console: str

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(errors="replace")


def output_of(*argv: object, timeout: int = 600) -> str:
    if not shutil.which(str(argv[0])):
        raise Lacking(str(argv[0]))
    return subprocess.run([str(word) for word in argv], stdin=subprocess.DEVNULL, text=True,
                          errors="replace", capture_output=True, timeout=timeout).stdout


def debian_package(arch: str, name: str) -> Path:
    """The folder that holds the files of that package, without its dependencies."""
    debian = MACHINES[arch].debian
    folder = CACHE / f"guest-{debian}" / name
    if not folder.is_dir():
        fetched = subprocess.run([ROOT / "tools" / "fetch-for-guest", folder, debian, name],
                                 capture_output=True, text=True, timeout=600)
        if fetched.returncode:
            raise Lacking(f"Debian's {name}:{debian}: {fetched.stderr}")
    return folder


@functools.cache
def libraries_of(program: Path) -> dict[str, Path]:
    """What it needs to start, by path in the guest. ARM's come from the cross toolchain."""
    with open(program, "rb") as file:
        header = file.read(20)
    machine = next((machine for machine in MACHINES.values() if header[:4] == b"\x7fELF"
                    and machine.elf_machine == int.from_bytes(header[18:], "little")), None)
    if machine is None or machine.debian == "amd64":
        listed = output_of("ldd", program)
        return {path: Path(path) for path in re.findall(r"(/\S+) \(0x", listed)}
    toolchain = Path("/usr") / machine.triplet / "lib"
    text = output_of("readelf", "--program-headers", "--dynamic", program)
    found = {path: toolchain / Path(path).name
             for path in re.findall(r"interpreter: (\S+)\]", text)}
    for name in re.findall(r"\(NEEDED\).*\[(\S+)\]", text):
        if (toolchain / name).exists():
            found[f"/lib/{machine.triplet}/{name}"] = toolchain / name
            found.update(libraries_of(toolchain / name))
    return found


class Initramfs:
    """The guest's files, which are read when the archive is written. A later one wins."""

    def __init__(self, arch: str) -> None:
        self.machine = MACHINES[arch]
        self.kernel = debian_package(arch, self.machine.kernel)
        self.entries: dict[Path, tuple[int, Content]] = {}

    def add(self, path: Union[str, Path], content: Content,
            mode: int = stat.S_IFREG | 0o755) -> None:
        for folder in reversed(Path(path).parents[:-1]):
            self.entries.setdefault(folder, (stat.S_IFDIR | 0o755, b""))
        self.entries[Path(path)] = (mode, content)

    def add_tree(self, path: Path, folder: Path) -> None:
        for source in sorted(folder.rglob("*")):
            mode = source.lstat().st_mode
            content: Content = (os.readlink(source) if stat.S_ISLNK(mode)
                                else source if stat.S_ISREG(mode) else b"")
            self.add(path / source.relative_to(folder), content, mode)

    def add_with_libraries(self, path: str, program: Path) -> None:
        self.add(path, program)
        for name, library in libraries_of(program).items():
            self.add(name, library)

    def add_modules(self, names: Sequence[str]) -> list[str]:
        """Returns their paths in the guest, each after those that it depends on."""
        order = []
        for name in filter(None, names):
            module = next(self.kernel.rglob(re.sub("[-_]", "[-_]", name) + ".ko"))
            depends = re.findall(rb"depends=([^\0]*)", module.read_bytes())[0].decode()
            order += [*self.add_modules(depends.split(",")), f"/modules/{name}.ko"]
            self.add(order[-1], module)
        return list(dict.fromkeys(order))

    def write(self, path: Path) -> None:
        """As cpio's "newc" format, all owned by root."""
        members = [(str(name)[1:], *entry) for name, entry in self.entries.items()]
        with open(path, "wb") as archive:
            for inode, (name, mode, content) in enumerate([*members, ("TRAILER!!!", 0, b"")], 1):
                data = (content.read_bytes() if isinstance(content, Path)
                        else content.encode() if isinstance(content, str) else content)
                label = os.fsencode(name) + b"\0"
                fields = [inode, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(label), 0]
                for part in [b"070701" + b"".join(b"%08x" % n for n in fields) + label, data]:
                    archive.write(part + bytes(-len(part) % 4))


def insmod(paths: Sequence[str]) -> str:
    return "".join(f"insmod {path}\n" for path in paths)


def base_system(arch: str, timeout: int, init: str) -> Initramfs:
    root = Initramfs(arch)
    for name in ["/proc", "/sys", "/dev", "/tmp", "/work"]:
        root.add(name, b"", stat.S_IFDIR | 0o755)
    root.add("/init", INIT.format(
        disk=root.machine.disk, timeout=timeout, then=init and f"& exec {init}",
        load_disk_driver=insmod(root.add_modules(root.machine.disk_modules))))
    root.add("/etc/passwd", "root:x:0:0::/tmp:/bin/sh\nnobody:x:65534:65534::/tmp:/bin/sh\n")
    root.add("/bin/busybox", debian_package(arch, "busybox-static") / "bin" / "busybox")
    root.add("/usr/bin/as-nobody", '#!/bin/sh\nexec su nobody -c \'exec "$@"\' -- sh "$@"\n')
    return root


def board_options(arch: str, scratch: Path, size: list[str], pauth: bool,
                  icount: Optional[int]) -> list[str]:
    if arch == "x86_64":
        return ["-cpu", "max"]
    clock = [] if icount is None else ["-icount", f"shift={icount},sleep=off"]
    if arch == "aarch64":
        return ["-M", "virt", *clock,
                "-cpu", "max,pauth-impdef=on,sve=off,sme=off" if pauth else "cortex-a57"]
    # QEMU emulates the Cortex-A15's counters, but leaves them out of its device tree.
    tree = scratch / "board.dtb"
    output_of("qemu-system-arm", "-M", f"virt,highmem=off,dumpdtb={tree}", "-cpu", "cortex-a15",
              "-nodefaults", "-nic", "none", "-display", "none", *size)
    output_of("fdtput", "-p", "-ts", tree, "/pmu", "compatible", "arm,cortex-a15-pmu")
    # Private interrupt 7 of every CPU, active at a high level.
    output_of("fdtput", "-tx", tree, "/pmu", "interrupts", "1", "7", "ff04")
    return ["-M", "virt,highmem=off", "-cpu", "cortex-a15", "-dtb", str(tree), *clock]


def boot(root: Initramfs, scratch: Path, options: list[str], timeout: int) -> GuestResult:
    machine = root.machine
    root.write(scratch / "initrd")
    with open(scratch / "disk", "wb") as disk:
        disk.truncate(DISK_SIZE)
    try:
        qemu = subprocess.run(
            [machine.qemu, "-accel", "tcg", *options, "-nodefaults", "-nic", "none",
             "-display", "none", "-serial", "stdio", "-no-reboot",
             "-drive", "file=disk,format=raw,if=none,id=out,cache=unsafe",
             "-device", f"{machine.disk_device},drive=out,serial=out",
             "-kernel", next(root.kernel.glob("boot/vmlinuz-*")), "-initrd", "initrd",
             "-append", f"console={machine.console} quiet panic=-1 softlockup_panic=1 "
                        "cryptomgr.notests mitigations=off no_timer_check"],
            cwd=scratch, timeout=timeout, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, text=True, errors="replace")
        with tarfile.open(scratch / "disk", "r:") as archive:
            archive.extractall(scratch, [entry for entry in archive if entry.isfile()])
    except subprocess.TimeoutExpired as expired:
        raise Died(f"the guest still ran after {timeout} s: {expired.stdout!r}") from None
    finally:
        (scratch / "initrd").unlink()
        (scratch / "disk").unlink()
    if not (scratch / "tmp" / "status").exists():
        raise Died(f"the guest died: {qemu.stdout}")
    code, stdout, stderr = [(scratch / "tmp" / name).read_text(errors="replace")
                            for name in ["status", "stdout", "stderr"]]
    return GuestResult(int(code), stdout, stderr, scratch / "work", qemu.stdout)


def run_script(script: str, scratch: Path, arch: str, *, sear: Optional[Path] = None,
               programs: Sequence[Union[str, Path]] = (),
               files: Optional[Mapping[str, Content]] = None, modules: Sequence[str] = (),
               libraries: Sequence[str] = (), packages: Sequence[str] = (), cpus: int = 1,
               memory_mb: int = 0, pauth: bool = False, icount: Optional[int] = 0,
               timeout: int = 120, init: str = "") -> GuestResult:
    """Boots a new machine and runs `script` there as root, with BusyBox's `sh -e`, in /work.
    What it leaves in /work is then in the result's `folder`, inside the empty folder `scratch`.

    arch       x86_64, aarch64 (which runs armv7 programs too) or armv7
    sear       the build to run; by default the static file for `arch`
    programs   paths or names of programs for the guest's PATH; their libraries come along
    files      {name in /work, or absolute path: text, bytes, or a host file or folder}
    modules    kernel modules to load first; each is also /modules/NAME.ko
    libraries  file names of libraries that a program loads by itself
    packages   Debian packages of `arch` to unpack over the root, without their dependencies
    pauth      aarch64: a processor that signs return addresses
    icount     ARM: an instruction takes 2**icount ns of the guest's time, and idling takes none
               of the host's. With None the guest has the host's clock and counts no instructions.
               That is always so on armv7 with two CPUs, which would not boot otherwise.
    timeout    seconds of the guest's time, after which the script is killed: status 137
    init       a command that becomes process 1, beside the script

    `as-nobody COMMAND...` runs a command as an ordinary user. perf_event_paranoid starts at 3.
    """
    machine = MACHINES[arch]
    sear = sear or DIST / f"sear-{arch}"
    if not shutil.which(machine.qemu):
        raise Lacking(machine.qemu)
    if not sear.exists():
        raise Lacking(f"{sear}, which ./dev dist builds")
    root = base_system(arch, timeout, init)
    root.add_with_libraries("/usr/bin/sear", sear)
    for program in programs:
        path = Path(shutil.which(program) or program)
        root.add_with_libraries(f"/usr/bin/{path.name}", path)
    for name in libraries:
        folder = Path("/lib/x86_64-linux-gnu" if arch == "x86_64"
                      else f"/usr/{machine.triplet}/lib")
        root.add_with_libraries(f"/lib/{machine.triplet}/{name}", folder / name)
    for name in packages:
        root.add_tree(Path("/"), debian_package(arch, name))
    for name, content in (files or {}).items():
        if isinstance(content, Path) and content.is_dir():
            root.add_tree(Path("/work") / name, content)
        else:
            root.add(Path("/work") / name, content)
    root.add("/script", insmod(root.add_modules(modules)) + script)
    size = ["-smp", str(cpus), "-m", str(memory_mb or (1024 if arch == "x86_64" else 512))]
    if arch == "x86_64" or (arch == "armv7" and cpus > 1):
        icount = None
    options = size + board_options(arch, scratch, size, pauth, icount)
    host_timeout = timeout + 60 if icount is None else timeout * 5
    # CPUs that run as threads of QEMU 7.2 can keep a stale translation of code that the kernel has
    # patched, as it does for each tracepoint, and loop there. No program in the guest is to blame.
    for _ in range(2 if cpus > 1 and icount is None else 0):
        try:
            return boot(root, scratch, options, host_timeout)
        except Died as death:
            warnings.warn(f"booting again, because {death}")
    return boot(root, scratch, options, host_timeout)
