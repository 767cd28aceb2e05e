"""Runs the cmocka programs of tests/unit, which are built beside the sear under test."""
from pathlib import Path

import pytest

from support import ROOT, SEAR, run

UNITS = sorted(path.stem for path in (ROOT / "tests" / "unit").glob("test_*.c"))


@pytest.mark.pipeline
@pytest.mark.parametrize("name", UNITS)
def test_unit(name):
    assert "[  PASSED  ]" in run(Path(SEAR).with_name(name)).stderr
