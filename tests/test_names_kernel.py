"""Names in the kernel: kallsyms and its cache, copies of it, vmlinux, modules and BPF."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from addresses import KERNEL, UNKNOWN, build_id, mapping, read_stacks, symbols, write_recording
from support import folded, need, need_root, profile, run, sear

TEXT = 0xffffffff81000000
MODULE = 0xffffffffc0100000
KALLSYMS = """\
0000000000000000 A fixed_percpu_data
ffffffff81000000 T _text
ffffffff81000000 T _stext
ffffffff81000000 T startup_64
ffffffff81000100 T __ia32_sys_getpid
ffffffff81000100 T __x64_sys_getpid
ffffffff81000200 T __memcpy
ffffffff81000200 T memcpy
ffffffff81000300 T _etext
ffffffffc0100080 t card_probe\t[snd_card]
ffffffffc0100000 t card_interrupt\t[snd_card]
ffffffffc0200000 t bpf_prog_6deef7357e7b4530_filter\t[bpf]
"""


def record_kernel(addresses, start=TEXT, identity="", modules=()):
    kernel = mapping("[kernel.kallsyms]_text", start, 1 << 26, start, identity, KERNEL)
    write_recording([kernel, *(mapping(path, at, 0x10000, mode=KERNEL) for path, at in modules)],
                    addresses, KERNEL)


class TestCopies:
    @pytest.fixture(autouse=True)
    def copy(self):
        Path("kallsyms").write_text(KALLSYMS)

    def names(self):
        return read_stacks("--kallsyms", "kallsyms")

    @pytest.mark.parametrize("shift", [0, 0x2e00000])
    def test_aliases_ends_and_another_boots_addresses(self, shift):
        record_kernel([TEXT + shift + offset for offset in [0, 0x1ff, 0x200, 0x300]], TEXT + shift)
        assert self.names() == ["startup_64", "__x64_sys_getpid", "memcpy", UNKNOWN]

    def test_a_copy_saved_on_windows(self):
        Path("kallsyms").write_text("\ufeff" + KALLSYMS.split("\n", 1)[1], newline="\r\n")
        record_kernel([TEXT + 0x1200, MODULE], TEXT + 0x1000, modules=[("[snd_card]", MODULE)])
        assert self.names() == ["memcpy", "card_interrupt"]

    @pytest.mark.parametrize("path", ["[snd_card]", "/lib/modules/6.1.0/sound/snd-card.ko.xz"])
    def test_modules(self, path):
        record_kernel([MODULE + 1, MODULE + 0x80, MODULE + 0x8000], modules=[(path, MODULE)])
        assert self.names() == ["card_interrupt", "card_probe", UNKNOWN]

    def test_a_module_never_gets_the_names_of_another_at_its_address(self):
        record_kernel([MODULE], modules=[("[other]", MODULE)])
        assert self.names() == [UNKNOWN]

    def test_bpf_programs(self):
        record_kernel([0xffffffffc0200010])
        assert self.names() == ["bpf_prog_6deef7357e7b4530_filter"]

    @pytest.mark.parametrize("content, message", [
        ("0000000000000000 T _text\n", "only zeros"), ("hello\n", "not a copy"),
        (None, "No such file"),
    ])
    def test_a_useless_copy_is_explained(self, content, message):
        if content:
            Path("bad").write_text(content)
        record_kernel([TEXT])
        assert message in sear("report", "--kallsyms", "bad").stderr
        assert read_stacks("--kallsyms", "bad") == [UNKNOWN]


class TestVmlinux:
    @pytest.fixture
    def vmlinux(self, build):
        return build("names/inlining.c", "-g", "-nostdlib", "-static", "-mcmodel=kernel",
                     "-fno-pie", f"-Wl,-Ttext={TEXT:#x},--defsym=_text={TEXT:#x},-emain")

    def record(self, vmlinux, identity):
        record_kernel([address + 0x400000 for address in symbols(vmlinux)["outer"]],
                      TEXT + 0x400000, identity)

    def test_names_and_inlined_frames(self, vmlinux):
        self.record(vmlinux, build_id(vmlinux))
        assert "outer;middle;inner" in read_stacks("--vmlinux", vmlinux)
        assert set(read_stacks()) == {UNKNOWN}

    def test_a_recording_with_names_gets_inlined_frames(self, vmlinux):
        self.record(vmlinux, build_id(vmlinux))
        start = symbols(vmlinux)["outer"]
        Path("kallsyms").write_text(f"{TEXT:x} T _text\n{start[0]:x} T outer\n"
                                    f"{start[-1] + 1:x} T _etext\n")
        sear("export", "--kallsyms", "kallsyms", "-o", "named.data")
        assert folded("named.data").share(";outer$") == 100
        assert folded("named.data", "--debug-dir", vmlinux).matching("outer;middle;inner")

    def test_a_hidden_start_is_pointed_out(self, vmlinux):
        record_kernel(symbols(vmlinux)["outer"], 0)
        assert "KASLR" in sear("report", "-k", vmlinux).stderr

    def test_another_build_is_refused(self, vmlinux):
        self.record(vmlinux, "12" * 20)
        assert "another build id" in sear("report", "-k", vmlinux).stderr
        assert set(read_stacks("-k", vmlinux)) == {UNKNOWN}


class TestRunningKernel:
    @pytest.fixture(autouse=True)
    def cache(self, tmp_path, monkeypatch):
        """Also records a sample in schedule()."""
        rows = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
        addresses = {row[2]: int(row[0], 16) for row in rows}
        need(addresses["_text"], "the kernel's addresses")
        record_kernel([addresses["schedule"] + 5], addresses["_text"],
                      sear("buildid-list", "-k").stdout.strip())
        os.mkdir("cache", 0o700)
        monkeypatch.setenv("SEAR_CACHE_DIR", str(tmp_path / "cache"))
        return tmp_path / "cache" / "kallsyms"

    def plant(self, cache):
        assert read_stacks() == ["schedule"]
        cache.write_bytes(cache.read_bytes().replace(b"\0schedule\0", b"\0planted!\0"))

    def test_symfs_leaves_kernel_names(self):
        assert read_stacks("--symfs", ".") == ["schedule"]

    def test_the_cache_is_private_and_used(self, cache):
        self.plant(cache)
        assert cache.stat().st_mode & 0o777 == 0o600
        assert read_stacks() == ["planted!"]

    @pytest.mark.parametrize("spoil", [
        lambda cache: cache.chmod(0o666),
        lambda cache: cache.parent.chmod(0o777),
        lambda cache: os.chown(cache, 65534, 65534),
        lambda cache: os.truncate(cache, 100000),
        lambda cache: cache.write_bytes(b"old boot" + cache.read_bytes()[8:]),
        lambda cache: shutil.rmtree(cache.parent),
    ], ids=["writable", "shared-folder", "foreign", "cut", "stale", "no-folder"])
    def test_a_doubtful_cache_is_ignored(self, cache, spoil):
        self.plant(cache)
        spoil(cache)
        assert read_stacks() == ["schedule"]

    def test_another_kernel_gets_no_names_from_this_one(self):
        start = int(run("grep", "-m1", " _text$", "/proc/kallsyms").stdout.split()[0], 16)
        record_kernel([start + 0x100000], start, "12" * 20)
        assert read_stacks() == [UNKNOWN]


class TestBpf:
    NAME = r";bpf_prog_\w+_busy_filter"

    @pytest.fixture
    def program(self, build):
        need_root()
        program = build("names/bpf_filter.c")
        need(run(program, 1, status=None).returncode == 0, "leave to load a BPF program")
        for setting in ["bpf_jit_enable", "bpf_jit_kallsyms"]:
            need(Path("/proc/sys/net/core", setting).read_text() != "0\n", setting)
        return program

    def test_a_program_that_comes_and_goes(self, program):
        assert profile(program, 200).matching(self.NAME)

    def test_a_program_that_was_loaded_before(self, program, start):
        process = start(program, 60000, stdout=subprocess.PIPE)
        process.stdout.readline()
        assert profile("-p", process.pid, "--duration", 1).matching(self.NAME)

    def test_perfs_recording_of_one_that_is_gone(self, program):
        run("perf", "record", "-N", "-e", "cpu-clock", "-o", "perf.data", program, 200)
        assert folded("perf.data").matching(self.NAME)
