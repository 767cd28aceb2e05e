"""Reading `perf script` text and folded stacks."""
import gzip
import shutil
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, strategies

from support import CORPUS, Stacks, folded, need_corpus, need_program, run, sear

SCRIPT = """\
# ========
# hostname : somehost
# ========
Worker 12 (ü)  4001/4002  [001] 10.000001:        250 cycles:u:
\t            1a40 std::function<int (int)>::operator()+0x10 (/opt/my app (old)/lib.so)
\t            1b00 [unknown] (/usr/lib/libz.so.1 (deleted))
\t            1c00 Stub: 12 größe𝛼 (/tmp/perf-4001.map)

a 1 b: c  4003/4003  [000] 10.000002:         50 cycles:u:
\tffffffff81000010 schedule+0x4 ([kernel.kallsyms])
\t            2000 inner+0x1 (inlined)
\t            2000 Ptr::operator->+0x1 (/bin/x)
"""
SCRIPT_STACKS = ("Worker_12_(ü);Stub: 12 größe𝛼;[libz.so.1 (deleted)];"
                 "std::function<int (int)>::operator() 250\n"
                 "a_1_b:_c;Ptr::operator->;inner;schedule 50\n")
FOLDED = "main;f(int, char) 2;größe𝛼 3\nmain;g 4\n"
SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian, no bom": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "no last newline": lambda text: text.rstrip().encode(),
    "gzip in two members": lambda text: b"".join(gzip.compress(part.encode())
                                                 for part in [text[:20], text[20:]]),
    "gzipped utf-16": lambda text: gzip.compress(text.encode("utf-16")),
}


def export(contents, *flags, **options):
    Path("in").write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return sear("export", "-i", "in", *flags, **options)


def total(text):
    return sum(Decimal(line.rpartition(" ")[2]) for line in text.splitlines())


def test_public_script_text_folds_as_the_perl_script_folds_it():
    need_corpus()
    checked = 0
    for path in sorted((CORPUS / "perf-script").glob("*.txt*")):
        stem = path.name.partition(".txt")[0]
        own = sear("export", "-i", path)
        assert own.stdout and "skipping" not in own.stderr, stem
        for expected in [path.with_name(stem + end) for end in [".folded-full", ".folded"]]:
            if expected.exists():
                text = expected.read_text()
                assert sear("export", "--stackcollapse", "-i", path).stdout == text, stem
                assert total(own.stdout) == total(text), stem
                checked += 1
                break
    assert checked > 20


def test_public_folded_files_keep_their_totals():
    need_corpus()
    rows = [line.split(" | ") for line in (CORPUS / "README.md").read_text().splitlines()]
    totals = {row[0][2:]: row[-1].strip(" |") for row in rows if row[0].endswith(".folded")}
    assert len(totals) > 15
    for name, figures in totals.items():
        result = sear("export", "-i", CORPUS / "folded" / name)
        assert total(result.stdout) == Decimal(figures.split()[-1]), name
        assert "skipping" not in result.stderr, name


def test_names_stay_whole():
    result = export(SCRIPT)
    assert (result.stdout, result.stderr) == (SCRIPT_STACKS, "")
    assert ";inner_[i];schedule_[k] 50" in export(SCRIPT, "--mark").stdout
    assert "operator->;schedule 50" in export(SCRIPT, "--no-inline").stdout
    assert export(SCRIPT, "--tid", 4002, "--cpu", 1).stdout.endswith(" 250\n")
    assert "somehost" in sear("report", "--header-only", "-i", "in").stdout


@pytest.mark.parametrize("saving", SAVINGS)
def test_any_way_of_saving_reads_like_a_clean_file(saving):
    for text, expected in [(SCRIPT, SCRIPT_STACKS), (FOLDED, FOLDED)]:
        result = export(SAVINGS[saving](text))
        assert (result.stdout, result.stderr) == (expected, "")


def test_windows_1252():
    assert export("main;größe€ 3\r\n".encode("cp1252")).stdout == "main;größe€ 3\n"


@pytest.mark.pipeline
@pytest.mark.parametrize("saving", ["crlf", "gzipped utf-16"])
def test_lines_that_straddle_the_reads_of_a_pipe(saving):
    contents = SAVINGS[saving]((SCRIPT + "\n") * 3000)
    result = sear("export", "--samples", "-i", "-", input=contents, text=False)
    assert (list(Stacks.parse(result.stdout.decode()).values()), result.stderr) == ([3000] * 2, b"")


def test_a_line_that_cannot_be_read_is_skipped_by_number():
    lines = SCRIPT.splitlines(keepends=True)
    lines[5:5] = ["Warning:\n", "1 out of order events recorded.\n", "\n"]
    result = export("Failed to open /lib/x.so, continuing without symbols\n" + "".join(lines))
    assert result.stdout == SCRIPT_STACKS
    assert [line.split()[4] for line in result.stderr.splitlines()] == ["1,", "7,", "8,"]

    result = export("Stacks of Tuesday\nmain;f 3\nmain;g 1,5\nmain;h -2\nmain;f 1\n")
    assert result.stdout == "main;f 4\n"
    assert [line.split()[4] for line in result.stderr.splitlines()] == ["1,", "3,", "4,"]


def test_text_that_starts_inside_a_stack_loses_only_that_sample():
    result = export(SCRIPT[SCRIPT.index("\t            1b00"):])
    assert result.stdout == SCRIPT_STACKS.splitlines(keepends=True)[1]
    assert "skipping line 1," in result.stderr


def test_the_first_of_several_events_is_taken_and_event_chooses():
    text = "a 1 1.0: 5 cycles:\n\t10 f (/x)\n\na 1 2.0: 7 raw 0x3c:\n\t10 g (/x)\n"
    first = export(text)
    assert first.stdout == "a;f 5\n" and "showing cycles" in first.stderr
    assert export(text, "--event", "raw 0x3c").stdout == "a;g 7\n"


def test_folded_counts():
    assert export("a;b 1.5\na;b 0.25\nc 1e3\nd 0\n").stdout == "a;b 1.75\nc 1000\n"
    assert export("a;b 5\n", "--samples").stdout == "a;b 5\n"
    assert export("a_[j];b_[k] 5\n", "--mark").stdout == "a_[j];b_[k] 5\n"
    assert export("a;b 1 2\nc 3 4\n").stdout == "a;b 2\nc 4\n"
    assert export("a;b 1 2\nc 3 4\n", "--event", "before").stdout == "a;b 1\nc 3\n"
    assert "more than 64 bits" in export(f"a;b {2**63}\na;c {2**63}\n", status=1).stderr


@pytest.mark.parametrize("text", ["f line 3;g line 8 20\nf line 3;h line 9 5\n",
                                  "worker 1 run: main;f 5\n", "add 5\nface 2\n"])
def test_folded_stacks_that_look_like_something_else(text):
    assert export(text).stdout == text


def test_an_endless_line_is_refused():
    assert "line 31 is longer" in export(b"a;b 1\n" * 30 + b"x" * (40 << 20), status=1).stderr


def test_a_cut_gzip_file_is_read_as_far_as_it_goes():
    result = export(gzip.compress(FOLDED.encode())[:-8])
    assert result.stdout == FOLDED and "cut off" in result.stderr


@pytest.fixture(scope="module")
def recordings(build, tmp_path_factory):
    need_program("perf")
    folder = tmp_path_factory.mktemp("text")
    program = shutil.copy(build("split.c", "-g", "-fno-omit-frame-pointer"), folder / "a b (c) 1x")
    for name, flag in [("stacks", "-g"), ("flat", "-d")]:
        run("perf", "record", "--no-bpf-event", "-N", "-e", "cpu-clock:u", "-F", 500,
            "--sample-cpu", "--user-callchains", flag, "-o", folder / name, program, 100)
    return folder


@pytest.mark.parametrize("name, flags", [
    ("stacks", "--header --ns -F +pid,+misc --show-task-events --show-mmap-events"),
    ("stacks", "-F +srcline"), ("stacks", "-F comm,ip,sym"), ("stacks", "-F comm,tid,ip,sym,dso"),
    ("stacks", "-F comm,tid,period,event,ip,sym,dso"), ("stacks", "-F comm,pid,tid,cpu,ip,sym"),
    ("flat", "-F -cpu"), ("flat", "-F comm,tid,event,ip,sym"), ("flat", "-F comm,ip,sym,dso")])
def test_any_choice_of_perfs_fields(recordings, name, flags):
    text = run("perf", "script", "--no-inline", "-i", recordings / name, *flags.split()).stdout
    assert export(text).stderr == ""
    stacks, original = folded("in"), folded(recordings / name, "--no-inline")
    assert stacks.matching(r"^a_b_\(c\)_1x;") == original.total()
    for function in [";sixty$", ";thirty$"]:
        assert stacks.matching(function) == original.matching(function) > 0


@given(strategies.lists(strategies.sampled_from(
    SCRIPT.split(" ") + [" ", "\n", "\t", "(", ")", ";", "->", "\0", ":", "9" * 25, "  a.c:1\n"]),
    max_size=60))
def test_scrambled_text_never_crashes(pieces):
    result = export(SCRIPT + " ".join(pieces), status=None)
    assert result.returncode == 0 or "not a profile" in result.stderr


def test_text_that_marks_no_cut_stack_is_not_called_whole():
    Path("unnamed.txt").write_text("app 1/1 1.0: 1 cpu-clock:\n\t1234 [unknown] (/opt/app)\n\n")
    notes = sear("report", "-i", "unnamed.txt").stderr
    assert "0.0% named frames" in notes and "whole stacks" not in notes
