"""The capabilities that docs/security.md and packaging/sear.service name, in a guest."""
import re

import pytest

from support import ROOT, folded

pytestmark = pytest.mark.slow

UNIT = (ROOT / "packaging" / "sear.service").read_text()
OF_UNIT = ",".join("+" + name.lower() for name in re.findall(r"CAP_(\w+)", UNIT))

# `try NAME CAPABILITIES FLAGS...` records as an ordinary user who has only those.
SCRIPT = f"""
try() {{
    name=$1 with=-all${{2:+,$2}}; shift 2
    /usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups --inh-caps $with \\
        --ambient-caps $with sear record -F 99 --duration 0.5 -o $name.sear "$@" 2>$name.err || true
}}
chmod 777 .
mkdir -m 700 /tmp/closed
cp /usr/bin/split /tmp/closed/other
cp /lib/*-linux-gnu/libc.so.6 /tmp/closed
chown -R 65534 /tmp/closed
LD_LIBRARY_PATH=/tmp/closed as-nobody /tmp/closed/other 1000000 &
until grep -qs closed/libc /proc/$(pidof other)/maps; do sleep 0.1; done
try level3 {OF_UNIT} -a
try admin +sys_admin -a
sysctl -q kernel.perf_event_paranoid=2
try nothing '' -a
try perfmon +perfmon -a
rm /tmp/closed/libc.so.6
try unit {OF_UNIT} -a
"""


@pytest.fixture(scope="module")
def machine(guest, build):
    return guest(SCRIPT, programs=[build("split.c"), "setpriv"]).folder


@pytest.mark.parametrize("name", ["level3", "nothing"])
def test_what_is_refused(machine, name):
    assert "perf_event_paranoid" in (machine / f"{name}.err").read_text()
    assert not (machine / f"{name}.sear").exists()


@pytest.mark.parametrize("name", ["admin", "perfmon"])
def test_one_capability_samples_everything_but_opens_no_closed_file(machine, name):
    stacks = folded(machine / f"{name}.sear")
    assert stacks.matching("^other;") and not stacks.matching("^other;.*;main")


def test_the_units_capabilities_give_whole_named_stacks(machine):
    assert folded(machine / "unit.sear").matching("^other;_start;__libc_start_main;.*;main;")
    assert "kernel addresses are hidden" not in (machine / "unit.err").read_text()
