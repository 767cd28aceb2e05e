"""Handlers for a recording's events. Edit them, then run: sear script -s perf-script.py"""
import os
import sys
from typing import Any

sys.path.append(os.environ["PERF_EXEC_PATH"] + "/scripts/python/Perf-Trace-Util/lib/Perf/Trace")

from Core import flag_str, symbol_str  # noqa: E402, F401


def show(event: "dict[str, Any]", fields: "dict[str, Any]") -> None:
    sample = event["sample"]
    seconds, nanoseconds = divmod(sample["time"], 10**9)
    print(f"{event['comm']} {sample['tid']} {seconds}.{nanoseconds:09d} {event['ev_name']}",
          *(f"{name}={value}" for name, value in fields.items()))
    for node in event["callchain"]:
        print(f"\t{node['ip']:x}", node["sym"]["name"] if "sym" in node else "[unknown]")


def trace_begin() -> None:
    """Runs before the first sample."""


def trace_end() -> None:
    """Runs after the last sample."""


def process_event(event: "dict[str, Any]") -> None:
    """Gets each sample that is not of a tracepoint."""
    show(event, {"period": event["sample"]["period"], "symbol": event.get("symbol")})


def trace_unhandled(event_name: str, context: Any, fields: "dict[str, Any]",
                    event: "dict[str, Any]") -> None:
    """Gets each sample of a tracepoint that has no handler below."""
    show(event, {name: value for name, value in fields.items() if not name.startswith("common_")})
