"""What perf's scripts import as Util."""
import errno
import importlib
from typing import Any

NSECS_PER_SEC = 10**9

# From linux/futex.h.
FUTEX_WAIT, FUTEX_WAKE = 0, 1
FUTEX_PRIVATE_FLAG, FUTEX_CLOCK_REALTIME = 1 << 7, 1 << 8
FUTEX_CMD_MASK = ~(FUTEX_CLOCK_REALTIME | FUTEX_PRIVATE_FLAG)

try:
    _audit: Any = importlib.import_module("audit")
except ImportError:
    _audit = None


def avg(total: float, count: float) -> float:
    return total / count


def nsecs(seconds: int, nanoseconds: int) -> int:
    return nanoseconds + NSECS_PER_SEC * seconds


def nsecs_secs(nanoseconds: int) -> float:
    return nanoseconds / NSECS_PER_SEC


def nsecs_nsecs(nanoseconds: int) -> int:
    return nanoseconds % NSECS_PER_SEC


def nsecs_str(nanoseconds: int) -> str:
    return "{:5d}.{:09d}".format(*divmod(int(nanoseconds), NSECS_PER_SEC))


def add_stats(table: "dict[Any, Any]", key: Any, value: float) -> None:
    """Keeps (least, most, average, count). As in perf, the newest value is half of the average."""
    if key in table:
        least, most, average, count = table[key]
        table[key] = min(least, value), max(most, value), (average + value) / 2, count + 1
    else:
        table[key] = value, value, value, 1


def clear_term() -> None:
    print("\033[H\033[2J")


def syscall_name(number: int) -> str:
    """Its number, unless Python has the audit module (Debian's python3-audit)."""
    name = _audit and _audit.audit_syscall_to_name(number, _audit.audit_detect_machine())
    return str(name or number)


def strerror(number: int) -> str:
    return errno.errorcode.get(abs(number), f"Unknown {number} errno")
