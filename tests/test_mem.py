"""sear mem: page faults of a known program, and a processor's own samples from the corpus."""
import os
import shutil
from pathlib import Path

import pytest

from counting import INTEL_FORMATS, faked, opened
from support import CORPUS, need_corpus, need_sampling, run, sear
from tracing import as_json, only

LOADS = CORPUS / "perf-data" / "quipper-weight_struct.data"


@pytest.fixture
def without_hardware(monkeypatch):
    need_sampling()
    Path("empty").mkdir()
    monkeypatch.setenv("SEAR_SYSFS", str(Path("empty").resolve()))


def entries(*flags):
    return as_json("mem", "report", *flags)["events"][0]["entries"]


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-fuse-ld=lld"]])
def test_page_faults_by_variable_mapping_and_address(build, without_hardware, flags):
    recorded = sear("mem", "record", build("known_memory.c", *flags))
    assert "recording page faults" in recorded.stderr
    assert "these are page faults" in sear("mem", "report").stderr
    rows = entries()
    assert only(rows, symbol="touch", symbol_daddr="big_table", dso_daddr="known_memory",
                samples=300)
    assert only(rows, symbol="touch", symbol_daddr="", dso_daddr="anon", samples=200)
    assert len(entries("--symbols", "touch", "--sort", "page")) == 500
    addresses = [int(row["daddr"], 16) for row in entries("--symbols", "touch", "-D")]
    assert [address - addresses[0] for address in addresses[:300]] == list(range(0, 1228800, 4096))


@pytest.mark.parametrize("output, symbol, samples", [("own.sear", "big_table", 300),
                                                     ("-", "", 500)])
def test_variables_outlive_the_program_and_another_build_names_none(build, without_hardware,
                                                                    output, symbol, samples):
    """A pipe has none of sear's own names."""
    shutil.copy(build("known_memory.c"), "program")
    Path("piped.data").write_bytes(sear("mem", "record", "-o", output, "./program",
                                        text=False).stdout)
    Path("program").unlink()
    shutil.copy(build("known_memory.c", "-O0"), "program")
    rows = entries("-i", output.replace("-", "piped.data"), "--sort", "symbol_daddr")
    assert max(row["samples"] for row in rows if row["symbol_daddr"] == symbol) >= samples
    assert ("big_table" in str(rows)) == bool(symbol)


def test_loads_by_level_latency_and_tlb():
    """The figures are those of `perf mem report` on the same file."""
    need_corpus()
    [event] = as_json("mem", "report", "-i", LOADS, "--sort", "mem")["events"]
    assert (event["samples"], event["weight"]) == (14, 1725)
    assert {row["mem"]: (row["samples"], round(row["overhead"] * 17.25))
            for row in event["entries"]} == {
        "LFB/MAB hit": (5, 729), "L3 hit": (4, 507), "L1 hit": (4, 412), "L2 hit": (1, 77)}
    assert only(entries("-i", LOADS), tlb="L2 miss", latency=240, dso="mmanager", dso_daddr="anon")
    assert only(entries("-i", LOADS, "--sort", "locked"), locked="Yes", samples=2)
    assert as_json("mem", "-t", "store", "report", "-i", LOADS)["events"] == []
    text = sear("mem", "report", "-i", LOADS, "-x", ",", "--sort", "type,snoop").stdout
    assert text.endswith("Overhead,Samples,Latency,Type,Snoop\n100.00%,14,123,load,None\n")


def test_the_processors_events_are_used_where_there_are_any(build):
    need_sampling()
    machine = {"cpu": {"type": 4, **INTEL_FORMATS, "events/mem-stores": "event=0xd0,umask=0x82",
                       "events/mem-loads": "event=0xcd,umask=0x1,ldlat=3"}}
    environment = faked(build, machine)
    for flags, configs in [([], {(0x1cd, 30), (0x82d0, 0)}), (["-t", "store"], {(0x82d0, 0)}),
                           (["-t", "load", "--ldlat", "64"], {(0x1cd, 64)})]:
        sear("mem", "record", *flags, "true", env=environment)
        attrs = opened()
        assert {(attr["config"], attr["config1"]) for attr in attrs} == configs
        assert attrs[-1]["precise_ip"] and attrs[-1]["sample_type"] & 0xc008 == 0xc008


def test_loads_cannot_be_asked_of_page_faults(without_hardware):
    assert "does not sample loads" in sear("mem", "-t", "load", "record", "true", status=1).stderr
    assert "neither load nor store" in sear("mem", "report", "-t", "fetch", status=2).stderr


def test_a_stripped_programs_variables_are_named_later(build, monkeypatch):
    monkeypatch.setenv("SEAR_SYSFS", os.getcwd())
    program = build("known_memory.c", "-g")
    run("strip", "-o", "stripped", program)
    sear("mem", "record", "--", "./stripped")
    assert "big_table" not in sear("mem", "report").stdout
    assert "big_table" in sear("mem", "report", "--debug-dir", program.parent).stdout
