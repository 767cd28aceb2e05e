"""What perf's scripts import as Core."""
from collections import defaultdict
from typing import Any


def autodict() -> "defaultdict[Any, Any]":
    """A dictionary in which a missing key, at any depth, becomes another such dictionary."""
    return defaultdict(autodict)


# By event, then field, then "delim" or "values".
flag_fields = autodict()
symbolic_fields = autodict()
trace_flags = dict(zip([0, 1, 2, 4, 8, 16],
                       "NONE IRQS_OFF IRQS_NOSUPPORT NEED_RESCHED HARDIRQ SOFTIRQ".split()))


def define_flag_field(event_name: str, field_name: str, delim: str) -> None:
    flag_fields[event_name][field_name].update(delim=delim)


def define_flag_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    flag_fields[event_name][field_name]["values"].update({value: field_str})


def define_symbolic_field(event_name: str, field_name: str) -> None:
    symbolic_fields[event_name].setdefault(field_name, autodict())


def define_symbolic_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    symbolic_fields[event_name][field_name]["values"].update({value: field_str})


def _name_flags(names: "dict[int, str]", separator: str, value: int) -> str:
    if not value:
        return names.get(0, "")
    found = []
    for mask in sorted(filter(None, names)):
        if value & mask == mask:
            found.append(names[mask])
            value ^= mask
    return separator.join(found)


def flag_str(event_name: str, field_name: str, value: int) -> str:
    field = flag_fields[event_name][field_name]
    return _name_flags(field["values"], f" {field['delim']} " if field["delim"] else "", value)


def symbol_str(event_name: str, field_name: str, value: int) -> str:
    return str(symbolic_fields[event_name][field_name]["values"].get(value, ""))


def trace_flag_str(value: int) -> str:
    return _name_flags(trace_flags, " | ", value)


def taskState(state: int) -> str:
    return {0: "R", 1: "S", 2: "D", 64: "DEAD"}.get(state, "Unknown")


class EventHeaders:
    """The arguments that every tracepoint's handler gets."""

    def __init__(self, common_cpu: int, common_secs: int, common_nsecs: int, common_pid: int,
                 common_comm: str, common_callchain: Any = None) -> None:
        self.cpu, self.secs, self.nsecs = common_cpu, common_secs, common_nsecs
        self.pid, self.comm, self.callchain = common_pid, common_comm, common_callchain

    def ts(self) -> int:
        return self.secs * 1_000_000_000 + self.nsecs

    def ts_format(self) -> str:
        return f"{self.secs}.{self.nsecs // 1000}"
