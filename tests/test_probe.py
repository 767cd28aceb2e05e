"""sear probe: places, variables and markers, on a program whose calls and values are known."""
import re
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest
from hypothesis import given, strategies

from counting import WITH_TRACEFS, address_of, counts, perf_command
from probing import hits, kernel_lines
from support import AS_NOBODY, PROGRAMS, SEAR, need_program, need_root, run, sear

SOURCE = (PROGRAMS / "probed.c").read_text().splitlines()


def line_of(text):
    return next(number for number, line in enumerate(SOURCE, 1) if text in line)


HANDLE, EVERY, RARE = line_of("long handle("), line_of("every call"), line_of("one call in four")


@pytest.fixture
def probed(build):
    return build("probed.c", "-g")


@pytest.fixture
def group():
    """A group of this test's own, removed afterwards."""
    need_root()
    name = f"t{uuid.uuid4().hex[:12]}"
    yield name
    sear("probe", "--del", f"{name}:*")
    assert not kernel_lines(name)


def add(program, group, **probes):
    return sear("probe", "-x", program,
                *[f"--add={group}:{name}={text}" for name, text in probes.items()]).stdout


def definitions(program, text, *flags):
    return sear("probe", "-x", program, "-D", text, *flags).stdout.splitlines()


def test_every_kind_of_place_counts_exactly(probed, group):
    add(probed, group, entry="handle", back="handle%return", inlined="tally",
        line=f"probed.c:{RARE}", relative=f"handle@probed.c:{EVERY - HANDLE}",
        lazy="handle;consume(-tripled)*", marker="sdt_shop:parity", guarded="%shop:order",
        address=address_of(probed, "consume"))
    expected = {"entry": 100, "back__return": 100, "inlined": 175, "line": 25, "relative": 100,
                "lazy": 25, "marker": 100, "guarded": 100, "address": 225}
    assert counts("-e", f"{group}:*", probed, 100) == {
        f"{group}:{name}": count for name, count in expected.items()}


def test_perf_counts_and_lists_what_sear_added(probed, group):
    add(probed, group, entry="handle number")
    assert counts("-e", f"{group}:entry", probed, 7, program=perf_command()) == {
        f"{group}:entry": 7}
    theirs = run(*perf_command(), "probe", "-l", f"{group}:*").stdout
    assert sear("probe", "-l", f"{group}:*").stdout == re.sub(
        r"@\S+", f"@{PROGRAMS}/probed.c", theirs)


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O2"), ("gcc", "-O0 -no-pie -gdwarf-4"), ("clang", "-O0"),
    ("clang", "-O2 -fuse-ld=lld"), ("gcc", "-O1 -gz -fno-asynchronous-unwind-tables")])
def test_variables_have_their_true_values(build, group, compiler, flags):
    need_program(compiler)
    program = build("probed.c", "-g", *flags.split(), compiler=compiler)
    add(program, group, entry="handle number request->path:string request->high request->depth "
        "size=request->sizes[2] request->tag:string later=request->next->path:string total "
        "hex=number:x small=request->tag[0]",
        local=f"probed.c:{EVERY} tripled", back="handle%return $retval:s64 total")
    found = hits(f"{group}:*", program, 3)
    assert found[6:] == [
        {"number": "2", "path": '"/cart"', "high": "17", "depth": "-2", "size": "30",
         "tag": '"red"', "later": '"/last"', "total": "-1", "hex": "0x2", "small": "114"},
        {"tripled": "6"}, {"arg1": "7", "total": "-1"}]


def test_marker_arguments_and_all_parameters(probed, group):
    add(probed, group, order="sdt_shop:order", entry="consume $params")
    assert hits(f"{group}:order", probed, 4)[3] == {"arg1": "-3", "arg2": "2", "arg3": "7"}
    assert hits(f"{group}:entry", probed, 1)[0] == {"value": "0"}
    assert {"number", "request", "tripled"} <= set(
        re.findall(r" (\w+)=", definitions(probed, f"probed.c:{EVERY} $vars")[0]))


def test_default_names_and_lines_are_perfs(probed):
    need_root()
    for text in ["handle number request->path:string", "handle%return $retval"]:
        theirs = run(*perf_command(), "probe", "-x", probed, "-D", text).stdout.splitlines()
        assert definitions(probed, text) == theirs
    assert definitions(probed, f"handle:{EVERY - HANDLE}")[0].startswith(
        f"p:probe_probed/handle_L{EVERY - HANDLE} ")
    assert definitions(probed, "sdt_shop:order")[0].startswith("p:sdt_shop/order ")


def test_names_are_kept_apart_and_a_failed_addition_leaves_nothing(probed, group):
    add(probed, group, one="handle")
    again = ["probe", "-x", probed, f"{group}:one=consume"]
    assert "exists already" in sear(*again, status=1).stderr
    assert f"Would add new event:\n  {group}:one_1 " in sear(*again, "-f", "-n").stdout
    refused = sear("probe", "-x", probed, "-a", f"{group}:two=handle", "-a",
                   f"{group}:three=handle %nowhere", status=1)
    assert "Invalid register name" in refused.stderr
    assert len(kernel_lines(group)) == 1
    sear(*again, "-f")
    sear("probe", "-n", "-d", f"{group}:*")
    assert sear("probe", "-d", f"{group}:one").stdout == f"Removed event: {group}:one\n"
    assert [line.split()[0] for line in kernel_lines(group)] == [f"p:{group}/one_1"]
    assert "no probe is called" in sear("probe", "-d", f"{group}:one", status=1).stderr


def test_a_probe_in_use_is_not_removed(probed, group):
    add(probed, group, one="handle")
    result = sear("stat", "-e", f"{group}:one", SEAR, "probe", "-d", f"{group}:one", status=1)
    assert "it is in use" in result.stderr


def test_a_stripped_program_with_a_debug_file_in_an_awkward_folder(probed, group):
    folder = Path("my #1 build").resolve()
    folder.mkdir()
    run("objcopy", "--only-keep-debug", probed, folder / "app.debug")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={folder}/app.debug", probed, folder / "app")
    add(folder / "app", group, line=f"probed.c:{EVERY} tripled")
    assert hits(f"{group}:line", folder / "app", 2) == [{"tripled": "0"}, {"tripled": "3"}]


def test_a_program_behind_an_absolute_link_in_another_root(build, group, start):
    root = Path("root").resolve()
    (root / "opt").mkdir(parents=True)
    (root / "bin").mkdir()
    shutil.copy(build("probed.c", "-g", "-static"), root / "opt" / "app-1.0")
    (root / "bin" / "app").symlink_to("/opt/app-1.0")
    process = start("unshare", "-m", "chroot", root, "/bin/app", 1, "wait", stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE)
    process.stdout.readline()
    sear("probe", "--target-ns", process.pid, "-x", "app", f"{group}:by_pid=handle")
    sear("probe", "-x", f"/proc/{process.pid}/root/bin/app", f"{group}:by_path=handle")
    direct = f"uprobe:/proc/{process.pid}/root/bin/app:handle"
    assert counts("-e", f"{group}:*,{direct}", "chroot", root, "/bin/app", 9) == {
        f"{group}:by_pid": 9, f"{group}:by_path": 9, direct: 9}


def test_functions_lines_and_variables_are_listed(probed):
    assert sear("probe", "-x", probed, "-F", "*n* & !*_* & !main").stdout.split() == [
        "consume", "handle", "run"]
    shown = sear("probe", "-x", probed, "-L", "handle").stdout.splitlines()
    assert shown[0] == f"<handle@{PROGRAMS}/probed.c:0>"
    assert shown[-1].endswith("}") and len(shown) == 2 + SOURCE.index("}", HANDLE) + 1 - HANDLE
    assert f"{RARE - HANDLE:7}  {SOURCE[RARE - 1]}" in shown and " " * 9 + "\t} else {" in shown
    assert sear("probe", "-x", probed, "-L", f"probed.c:{RARE}+1").stdout.splitlines()[1:] == [
        f"{RARE:7}  {SOURCE[RARE - 1]}"]
    assert sear("probe", "-x", probed, "-V", "handle").stdout.splitlines()[:2] == [
        "Available variables at handle", "\t@<handle+0>"]
    variables = sear("probe", "-x", probed, "-V", f"probed.c:{EVERY}", "--externs").stdout
    for row in ["struct request*\trequest", "long int\ttripled", "long int\ttotal"]:
        assert f"\t\t{row}\n" in variables


def test_sources_that_moved_and_were_saved_on_windows():
    shutil.copy(PROGRAMS / "probed.c", "gone.c")
    run("gcc", "-g", "-I", PROGRAMS, "gone.c", "-o", "app")
    before = sear("probe", "-x", "app", "-L", "gone.c").stdout
    Path("moved").mkdir()
    Path("moved/gone.c").write_bytes(
        b"\xef\xbb\xbf" + Path("gone.c").read_bytes().replace(b"\n", b"\r\n"))
    Path("gone.c").unlink()
    assert "-s FOLDER" in sear("probe", "-x", "app", "-L", "gone.c", status=1).stderr
    assert sear("probe", "-x", "app", "-L", "gone.c", "-s", "moved").stdout == before


def test_cpp_names_members_and_overloads(group):
    Path("shapes.cpp").write_text("""
        namespace geo {
        struct Base { int id = 4; };
        struct Box : Base { int side = 9; int area(const Box &other); int area(); };
        int Box::area(const Box &other) { return side * other.side; }
        int Box::area() { return area(*this); }
        }
        int main() { return geo::Box().area() != 81; }""")
    run("g++", "-g", "shapes.cpp", "-o", "shapes")
    assert "geo::Box::area\n" in sear("probe", "-x", "shapes", "-F").stdout
    assert "_ZN3geo3Box4areaEv\n" in sear("probe", "-x", "shapes", "-F", "--no-demangle").stdout
    add("shapes", group, both="geo::Box::area this->id", one="shapes.cpp:5 other.side")
    assert hits(f"{group}:both", "./shapes") == [{"id": "4"}] * 2
    assert definitions("shapes", "_ZN3geo3Box4areaERKS0_ other.side")[0].endswith("(%bp)):s32")


def test_a_library_by_its_short_name():
    [line] = definitions("libc", "getpgid", "--no-inlines")
    assert re.fullmatch(r"p:probe_libc/getpgid /\S+/libc\.so\.6:0x\w+", line)
    assert "is an IFUNC" in sear("probe", "-x", "libc", "-D", "strlen", status=1).stderr


def test_a_kernel_is_read_from_its_vmlinux(build):
    """A program stands in for the file, which is enough for all but installing."""
    vmlinux = build("probed.c", "-g", "-no-pie", "-Wl,--defsym=_text=_start")
    distance = int(address_of(vmlinux, "total"), 16) - int(address_of(vmlinux, "_text"), 16)
    assert sear("probe", "-k", vmlinux, "-D", "handle request->depth total").stdout == (
        f"p:probe/handle handle+0 depth=+10(%si):s16 total=@_text+{distance}:s64\n")
    assert "not the running kernel" in sear("probe", "-k", vmlinux, "handle", status=1).stderr


def test_an_offset_must_start_an_instruction(probed):
    starts = [int(address, 16) for address in re.findall(
        r"^ +(\w+):\t", run("objdump", "--disassemble=handle", "--no-show-raw-insn", probed).stdout,
        re.M)]
    for offset in range(1, 30):
        result = sear("probe", "-x", probed, "-D", f"handle+{offset}", status=None)
        assert ("inside an instruction" not in result.stderr) == (starts[0] + offset in starts)


@pytest.mark.parametrize("text, message", [
    ("handel", "did you mean 'handle'"), ("handle numbr", "did you mean 'number'"),
    ("handle request.path", "write '->path'"), ("handle request->nope", "has no member 'nope'"),
    ("handle request->sizes", "does not fit in one number"), ("handle number[1]", "takes an index"),
    ("handle number:string", "only a pointer or an array"), ("handle+9999", "bytes long"),
    ("handle%return number", "$retval"), ("handle:3%return", "one of +OFFSET"),
    ("probed.c:2", "the next line with code is"), ("handle@other.c", "no function 'handle' in"),
    ("bad-name=handle", "cannot name a probe"), ("sdt_shop:ordre", "did you mean 'order'"),
    ("handle:x", "not a line number"), ("0x99999999", "has no code at"),
])
def test_mistakes_are_explained(probed, text, message):
    result = sear("probe", "-x", probed, "-D", text, status=None)
    assert result.returncode in (1, 2) and message in result.stderr


def test_files_that_cannot_serve(build, probed):
    assert "build it with -g" in sear("probe", "-x", build("probed.c"), "-D", "handle number",
                                      status=1).stderr
    assert "not an ELF" in sear("probe", "-x", PROGRAMS / "probed.c", "-F", status=1).stderr
    assert "the limit is 2" in sear("probe", "-x", probed, "--max-probes", 2, "-D", "*",
                                    status=1).stderr
    assert "give one of" in sear("probe", "-F", "-l", status=2).stderr


def test_an_ordinary_user_is_told_what_is_needed():
    need_root()
    copy = shutil.copy(SEAR, ".")
    result = run(*WITH_TRACEFS, *AS_NOBODY, "/proc/self/fd/0", "probe", "-x", "libc", "getpgid",
                 stdin=open(copy), status=1)
    assert "run sear as root" in result.stderr


@given(strategies.lists(strategies.sampled_from(
    ["handle", "probed.c", "request", "->", ".", "[", "]", "0", "50", ":", "::", "@", "%", "return",
     "+", ";", "=", " ", "$vars", "\\", '"', "*", "sdt_", "next", "string"]), max_size=8))
def test_any_definition_gives_a_line_or_an_error(probed, parts):
    for flag in ["-D", "-L", "-V"]:
        result = sear("probe", "-x", probed, flag, "".join(parts), status=None)
        assert result.stdout if result.returncode == 0 else result.stderr.startswith("sear: ")
        assert result.returncode in (0, 1, 2)


def test_a_program_inside_a_container(podman, probed, group):
    box = podman.run(podman.root({"/usr/bin/shop": probed}), "sleep", "600", name="web")
    sear("probe", "--container", "web", "-x", "shop", f"{group}:entry=handle number")
    direct = f"usdt:{box.path('/usr/bin/shop')}:shop:order"
    assert counts("--container", "web", "-e", f"{group}:entry,{direct}", "--", *podman.argv, "exec",
                  "web", "shop", 12) == {f"{group}:entry": 12, direct: 12}
