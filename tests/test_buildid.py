"""buildid-list, buildid-cache and archive, and that perf and sear understand each other's."""
import io
import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from addresses import (LOAD_ADDRESS, build_id, mapping, read_stacks, record_file, stripped, symbols,
                       write_recording)
from support import folded, need_program, run, sear

INLINING = "names/inlining.c"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("PERF_BUILDID_DIR", raising=False)
    return tmp_path / ".debug"


@pytest.fixture
def program(build):
    """A copy that may be changed, and a perf.data of it."""
    path = Path("program").absolute()
    shutil.copy(build(INLINING, "-g"), path)
    record_file(path, symbols(path)["outer"])
    return path


@pytest.fixture
def by_perf(build):
    need_program("perf")
    path = Path("split").absolute()
    shutil.copy(build("split.c", "-g"), path)
    run("perf", "record", "-e", "cpu-clock", "-o", "perf.data", path, 100)
    return path


def line(path):
    return f"{build_id(path)} {path}"


def lines(*arguments):
    return sear(*arguments).stdout.splitlines()


def is_named():
    return "outer;middle;inner" in read_stacks()


class TestList:
    def test_as_perf_lists_them(self, by_perf):
        for flags in [["-i", "perf.data"], ["-k"], ["-i", by_perf]]:
            assert sear("buildid-list", *flags).stdout == run("perf", "buildid-list", *flags).stdout

    def test_hits(self):
        write_recording([mapping("/hit", LOAD_ADDRESS, 4096, 0, "11" * 20),
                         mapping("/idle\033[2J", 4096, 4096, 0, "22" * 20)], [LOAD_ADDRESS])
        assert lines("buildid-list") == ["11" * 20 + " /hit", "22" * 20 + " /idle?[2J"]
        assert json.loads(sear("buildid-list", "-H", "--json").stdout) == [
            {"build_id": "11" * 20, "path": "/hit"}]

    def test_a_sear_file(self, build):
        program = build("split.c")
        sear("record", program, 100)
        assert line(program) in lines("buildid-list", "-H")

    def test_what_has_no_build_id(self, build):
        program = build(INLINING, "-Wl,--build-id=none")
        assert "has no build id" in sear("buildid-list", "-i", program, status=1).stderr
        Path("folded").write_text("main;work 1\n")
        assert "holds no build ids" in sear("buildid-list", "-i", "folded", status=1).stderr


class TestCache:
    def test_an_added_program_survives_being_overwritten(self, program, build):
        expected = line(program)
        assert lines("buildid-cache", "-M", "perf.data") == [expected]
        sear("buildid-cache", "--add", "program")
        program.write_bytes(build("split.c").read_bytes())
        assert is_named()
        assert lines("buildid-cache", "-l") == [expected]
        assert lines("buildid-cache", "-M", "perf.data") == []

    def test_remove_takes_one_build_and_purge_takes_all(self, program, build, cache):
        first = line(program)
        sear("buildid-cache", "-a", program)
        shutil.copy(build("split.c"), program)
        sear("buildid-cache", "-a", program)
        assert lines("buildid-cache", "-r", program, "-l") == [first]
        sear("buildid-cache", "-a", program)
        program.unlink()
        assert "--purge" in sear("buildid-cache", "-r", program, status=1).stderr
        sear("buildid-cache", "-p", "program")
        assert list(cache.iterdir()) == [] and not is_named()

    def test_update_replaces_and_add_does_not(self, program):
        os.rename(program, "whole")
        sear("buildid-cache", "-a", stripped("whole", "program"))
        os.replace("whole", program)
        for flag, expected in [("--add", False), ("--update", True)]:
            sear("buildid-cache", flag, program)
            os.rename(program, "away")
            assert is_named() == expected
            os.rename("away", program)

    def test_a_bad_file_does_not_keep_the_others_out(self, program):
        result = sear("buildid-cache", "-a", "perf.data,nowhere,program", "-l", status=1)
        assert "perf.data is not" in result.stderr and "nowhere: No such file" in result.stderr
        assert result.stdout.splitlines() == [line(program)]
        assert lines("buildid-cache", "-P", "-l") == []

    def test_target_ns(self, program):
        assert lines("buildid-cache", "--target-ns", os.getpid(), "-a", program, "-l") == [
            line(program)]

    def test_nothing_to_do_is_wrong_usage(self):
        assert "--add" in sear("buildid-cache", status=2).stderr

    def test_each_tool_reads_the_others_cache(self, by_perf, cache):
        assert line(by_perf) in lines("buildid-cache", "-l")
        os.rename(by_perf, "away")
        assert folded("perf.data").share(";sixty") > 30
        sear("buildid-cache", "-P")
        assert list(cache.iterdir()) == []
        os.rename("away", by_perf)
        sear("buildid-cache", "-a", by_perf)
        assert run("perf", "buildid-cache", "-l").stdout.splitlines() == [line(by_perf)]
        by_perf.unlink()
        assert "sixty" in run("perf", "report", "-i", "perf.data", "--stdio").stdout


class TestArchive:
    @pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.tar.xz", "a.tar.zst"])
    def test_a_stripped_program_travels_with_its_debug_file(self, program, name):
        os.rename(program, "program.symbols")
        run("objcopy", "--add-gnu-debuglink=program.symbols", stripped("program.symbols", program))
        sear("archive", "-o", name)
        assert Path(name).stat().st_mode & 0o777 == 0o600
        assert "/debug\n" in run("tar", "tf", name).stdout
        program.unlink()
        os.remove("program.symbols")
        assert not is_named()
        sear("archive", "--unpack", name)
        assert is_named()

    def test_perf_annotates_from_sears_bundle(self, by_perf, cache):
        shutil.rmtree(cache)
        sear("archive", "perf.data")
        by_perf.unlink()
        cache.mkdir()
        run("tar", "xf", "perf.data.tar.bz2", "-C", cache)
        text = run("perf", "annotate", "-i", "perf.data", "--stdio", "sixty").stdout
        assert "imul" in text

    def test_sear_unpacks_perfs_bundle(self, by_perf, cache):
        run("perf", "archive", "perf.data")
        shutil.rmtree(cache)
        by_perf.unlink()
        sear("archive", "--unpack", "perf.data.tar.bz2")
        assert folded("perf.data").share(";sixty") > 30

    def test_a_lost_program_is_named_and_leaves_no_bundle(self, program):
        program.unlink()
        assert f"{program} is left out" in sear("archive", status=1).stderr
        assert os.listdir() == ["perf.data"]

    def bundle(self, name, content):
        with tarfile.open("bundle.tar", "w") as bundle:
            link = tarfile.TarInfo("link")
            link.type, link.linkname = tarfile.SYMTYPE, os.getcwd()
            member = tarfile.TarInfo(name)
            member.size = len(content)
            bundle.addfile(link)
            bundle.addfile(member, io.BytesIO(content))

    @pytest.mark.parametrize("prefix", ["../outside", "link/outside"])
    def test_unpacking_stays_in_the_cache(self, program, prefix):
        self.bundle(f"{prefix}/{build_id(program)}/elf", program.read_bytes())
        program.unlink()
        sear("archive", "--unpack", "bundle.tar")
        assert is_named() and not Path("outside").exists()

    def test_bad_bundles_are_refused(self, program):
        self.bundle(f"bin/program/{'12' * 20}/elf", program.read_bytes())
        assert "build id" in sear("archive", "--unpack", "bundle.tar", status=1).stderr
        os.truncate("bundle.tar", 4000)
        assert "Truncated" in sear("archive", "--unpack", "bundle.tar", status=1).stderr
        assert "cannot unpack" in sear("archive", "--unpack", program, status=1).stderr
        assert lines("buildid-cache", "-l") == []
