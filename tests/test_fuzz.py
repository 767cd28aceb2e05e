"""Replays inputs through the fuzz targets: their seeds, and what once made each of them fail."""
import os
from pathlib import Path

import pytest

from fuzz_seeds import MAKERS, VIEW_COUNT, write_seeds
from support import ROOT, SEAR, run

REPLAY = Path(SEAR).parent / "tests" / "fuzz" / "replay"
FINDINGS = ROOT / "tests" / "fuzz" / "findings"


def replay(target, paths):
    """The inputs that the parser made sense of."""
    lines = run(REPLAY, *paths, env={**os.environ, "SEAR_FUZZ": target}).stdout.splitlines()
    assert len(lines) == len(paths)
    return [Path(line.removeprefix("read ")) for line in lines if line.startswith("read ")]


def test_every_target_has_seeds():
    assert sorted(run(REPLAY).stdout.split()) == sorted(MAKERS)


@pytest.mark.parametrize("target", sorted(MAKERS))
def test_seeds_get_into_the_parser(target):
    seeds = write_seeds(target, "seeds")
    read = replay(target, seeds)
    assert len(read) >= len(seeds) / 2
    if target == "perf_data":
        assert {path.read_bytes()[0] for path in read} == set(range(VIEW_COUNT))


@pytest.mark.parametrize("target", sorted(path.name for path in FINDINGS.iterdir()))
def test_findings_stay_mended(target):
    replay(target, sorted((FINDINGS / target).iterdir()))
