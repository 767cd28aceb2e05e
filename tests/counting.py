"""What the tests of events share: reading stat's counts, and machines that are only laid out."""
import json
import os
import re
from pathlib import Path

from support import SEAR, need_program, need_root, run

GETPGID = "syscalls:sys_enter_getpgid"
FIRST_ARGUMENT = 1000000000
# perf needs tracefs mounted; this keeps the mount from everyone else.
WITH_TRACEFS = ["unshare", "-m", "sh", "-c",
                'mount -t tracefs nodev /sys/kernel/tracing 2>/dev/null; exec "$@"', "sh"]


def perf_command():
    need_root()
    need_program("perf")
    return [*WITH_TRACEFS, "perf"]


def json_lines(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def stat_rows(*arguments, program=(SEAR,), **options):
    return json_lines(run(*program, "stat", "-j", *arguments, **options).stderr)


def value_of(row):
    value = row["counter-value"]
    return value if value.startswith("<") else float(value)


def counts(*arguments, **options):
    return {row["event"]: value_of(row) for row in stat_rows(*arguments, **options)
            if "event" in row}


def address_of(program, symbol):
    return "0x" + re.search(rf"^(\w+) \w {symbol}$", run("nm", program).stdout, re.M)[1]


def faked(build, machine=None, **variables):
    """An environment in which fake_pmu.c plays the hardware, and `machine` is what sysfs shows."""
    for name, pmu in (machine or {}).items():
        for path, text in pmu.items():
            file = Path("sys/bus/event_source/devices") / name / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{text}\n")
    return {**os.environ, "LD_PRELOAD": str(build("fake_pmu.c", "-shared", "-fPIC")),
            "SEAR_SYSFS": str(Path("sys").resolve()), **variables}


def opened():
    """The attrs that fake_pmu.c saw since the last call."""
    attrs = json_lines(Path("attrs.jsonl").read_text())
    Path("attrs.jsonl").unlink()
    return attrs


INTEL_FORMATS = {
    "format/event": "config:0-7", "format/umask": "config:8-15", "format/edge": "config:18",
    "format/inv": "config:23", "format/cmask": "config:24-31", "format/ldlat": "config1:0-15",
    "format/offcore_rsp": "config1:0-63", "events/cpu-cycles": "event=0x3c",
    "events/instructions": "event=0xc0",
}


def memory_controller(number):
    return {"type": number, "cpumask": "0", "format/event": "config:0-7",
            "format/umask": "config:8-15", "events/cas_count_read": "event=0x04,umask=0x03",
            "events/cas_count_read.scale": "6.103515625e-5", "events/cas_count_read.unit": "MiB"}


INTEL_HYBRID = {
    "cpu_core": {"type": 4, "cpus": "0", **INTEL_FORMATS, "events/slots": "event=0x00,umask=0x4",
                 "events/mem-loads": "event=0xcd,umask=0x1,ldlat=3"},
    "cpu_atom": {"type": 10, "cpus": "1", **INTEL_FORMATS,
                 "events/mem-loads": "event=0xd0,umask=0x5,ldlat=3"},
    "power": {"type": 20, "cpumask": "0", "format/event": "config:0-7",
              "events/energy-pkg": "event=0x02", "events/energy-pkg.unit": "Joules",
              "events/energy-pkg.scale": "2.3283064365386962890625e-10"},
    "uncore_imc_0": memory_controller(21),
    "uncore_imc_1": memory_controller(22),
    "uncore_imc_free_running_0": {"type": 23, "cpumask": "0"},
}

AMD = {
    "cpu": {"type": 4, "format/event": "config:0-7,32-35", "format/umask": "config:8-15",
            "format/cmask": "config:24-31", "events/cpu-cycles": "event=0x76",
            "events/stalled-cycles-frontend": "event=0xa9"},
    "ibs_op": {"type": 11, "format/cnt_ctl": "config:19"},
    "amd_l3": {"type": 12, "cpumask": "0", "format/event": "config:0-7",
               "format/coreid": "config:42-44", "events/by-core": "event=0x4,coreid=?"},
}


def arm_core(number, cpus):
    return {"type": number, "cpus": cpus, "format/event": "config:0-15", "format/long": "config1:0",
            "events/cpu_cycles": "event=0x0011", "events/inst_retired": "event=0x0008",
            "events/l2d_cache": "event=0x0016"}


ARM = {"armv8_pmuv3_0": arm_core(8, "0-1")}
ARM_BIG_LITTLE = {"armv8_cortex_a53": arm_core(8, "0"), "armv8_cortex_a72": arm_core(9, "1")}
