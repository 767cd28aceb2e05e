"""32-bit ARM frames, unwound at every instruction of a run and compared with the calls it made."""
import re
import struct

import pytest

from arm_stepper import compare_with_sear, record_every_address
from support import need_program, sear

ALONE = ["-ffreestanding", "-nostdlib", "-static"]
EXIDX = "-funwind-tables"
RECORDS = "-fno-omit-frame-pointer"


@pytest.fixture(autouse=True)
def emulator():
    need_program("qemu-arm")


def stepped(program):
    outcome = compare_with_sear(record_every_address(program))
    assert not outcome.wrong
    return outcome


def without_section_headers(program, copy):
    data = bytearray(program.read_bytes())
    struct.pack_into("<I", data, 32, 0)
    struct.pack_into("<HH", data, 48, 0, 0)
    copy.write_bytes(data)
    copy.chmod(0o755)
    return copy


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ["-s", "-DMIXED"]),
    ("gcc", ["-s", "-marm", "-Os"]),
    ("gcc", ["-s", "-mcpu=cortex-a15", EXIDX]),
    ("gcc", ["-s", "-O0"]),
    ("gcc", ["-s", "-marm", RECORDS]),
    ("gcc", ["-s", "-marm", "-mapcs-frame", RECORDS]),
    ("gcc", ["-g", "-DMIXED", "-fuse-ld=gold"]),
    ("clang", ["-s", "-mthumb", "-DMIXED", EXIDX, "-fuse-ld=lld"]),
    ("clang", ["-g", "-marm", RECORDS]),
    ("clang", ["-s", "-mthumb", RECORDS]),
], ids=lambda value: value if isinstance(value, str) else " ".join(value))
def test_no_instruction_gets_a_wrong_caller(build, compiler, flags):
    program = build("stacks/arm_frames.c", *ALONE, *flags, compiler=compiler, arch="armv7")
    outcome = stepped(program)
    assert len(outcome.whole) > 300
    assert len(outcome.cut) < 0.08 * len(outcome.whole), {stack[-1] for stack in outcome.cut}


@pytest.mark.slow
def test_through_the_c_library_the_plt_and_the_loader(build):
    outcome = stepped(build("stacks/arm_frames.c", "-s", arch="armv7"))
    assert {stack[0][0] for stack in outcome.whole} == {"arm_frames", "libc.so.6",
                                                        "ld-linux-armhf.so.3"}
    assert len(outcome.cut) < 0.02 * len(outcome.whole), {stack[-1] for stack in outcome.cut}


@pytest.mark.parametrize("table", ["EXIDX", "DEBUG_FRAME"])
def test_frames_that_only_tables_explain(build, tmp_path, table):
    program = build("stacks/arm_tables.S", *ALONE, f"-D{table}", arch="armv7")
    if table == "EXIDX":
        program = without_section_headers(program, tmp_path / "bare")
    outcome = stepped(program)
    assert max(map(len, outcome.whole)) == 9


def test_the_verdict_names_the_file_and_the_flag(build):
    outcome = stepped(build("stacks/arm_tables.S", *ALONE, arch="armv7"))
    assert max(map(len, outcome.whole + outcome.cut)) == 2
    assert re.search(r"arm_tables, which has no unwind tables.*-fasynchronous-unwind-tables",
                     sear("report", "--stdio", "-i", "stepped.data").stderr)


def test_mapping_symbols_are_not_names(build):
    record_every_address(build("stacks/arm_tables.S", *ALONE, "-DEXIDX", arch="armv7"))
    names = set(sear("script", "-i", "stepped.data", "-F", "ip,sym").stdout.split())
    assert {"masked", "generic", "anchored"} <= names
    assert not [name for name in names if name.startswith("$")]
