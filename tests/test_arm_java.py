"""Java stacks on ARM, in guests. They are slow, so only ./dev test-arm-java runs them."""
import shlex
import shutil
from pathlib import Path

import pytest

import emulator
from java_calls import WHOLE, WORKER, calls_command, check_calls, check_lines, compile_classes
from support import folded, need

pytestmark = pytest.mark.arm_java

RECORD = "sear record -e cpu-clock -F 3000"
# Debian 12 has only JDK 17. The later ones need the libraries of their own release.
LATER_RELEASE = "trixie"
LIBRARIES = ["libc6", "libgcc-s1", "libstdc++6", "zlib1g"]


@pytest.fixture(scope="module")
def classes(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    compile_classes(folder)
    shutil.copy(build("java/through_c.c", "-shared", "-fPIC", arch="aarch64"),
                folder / "through_c.so")
    return folder


def package(arch, name):
    try:
        return emulator.debian_package(arch, name)
    except emulator.Lacking as lack:
        need(False, lack)


def java_files(arch, version):
    """The JDK and its libraries by their paths in the guest, and the path of `java`."""
    machine = emulator.MACHINES[arch]
    release = "" if version == 17 else f"{LATER_RELEASE}/"
    files = {"/": package(arch, f"{release}openjdk-{version}-jre-headless")}
    for name in LIBRARIES:
        for library in package(arch, release + name).glob(f"**/{machine.triplet}/*.so*"):
            folder = "/lib" if library.name.startswith("ld-") else f"/lib/{machine.triplet}"
            files[f"{folder}/{library.name}"] = library.resolve()
    return files, Path(f"/usr/lib/jvm/java-{version}-openjdk-{machine.debian}/bin/java")


def record(guest, arch, files, command, **options):
    result = guest(f"{RECORD} -- {shlex.join(map(str, command))}", arch=arch, files=files,
                   memory_mb=1024, icount=2, timeout=1200, **options)
    return result.folder / "profile.sear", result.stdout + result.stderr


@pytest.mark.parametrize("version, flag", [
    (17, "+UseG1GC"), (21, "UseBranchProtection=pac-ret"), (25, "+UseZGC")])
def test_every_kind_of_frame(guest, classes, version, flag):
    files, java = java_files("aarch64", version)
    # So slow a machine would otherwise not get as far as the optimising compiler.
    command = calls_command(java, "/opt/classes", f"-XX:{flag}", "-XX:CompileThresholdScaling=0.05",
                            milliseconds=200)
    path, printed = record(guest, "aarch64", {**files, "/opt/classes": classes}, command,
                           pauth="pac-ret" in flag)
    assert "ROP-protection" not in printed, "the JVM does not sign its return addresses"
    stacks = check_calls(path)
    check_lines(path)
    print(f"JDK {version}: {stacks.matching(WHOLE)} of {stacks.matching(f'^{WORKER};')} are whole")


def test_armv7_gets_a_note_and_no_callers(guest, classes):
    files, java = java_files("armv7", 17)
    path, verdict = record(guest, "armv7", {**files, "/opt/classes": classes},
                           [java, "-Xmx32m", "-cp", "/opt/classes", "Steady"])
    assert "sear walks Java frames only on x86-64 and arm64" in verdict
    stacks = folded(path, "--mark")
    assert stacks.matching(r"_\[j]") == stacks.matching(r"^[^;]*;\[truncated];[^;]*_\[j]") > 100
    assert not stacks.matching(r"_\[j].*_\[j]")
