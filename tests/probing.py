"""What the tests of probes share."""
import re

from counting import WITH_TRACEFS
from support import run, sear


def kernel_lines(pattern):
    """The uprobes that tracefs holds and that match."""
    text = run(*WITH_TRACEFS, "cat", "/sys/kernel/tracing/uprobe_events").stdout
    return [line for line in text.splitlines() if re.search(pattern, line)]


def hits(event, *command):
    """The fields of each hit, as text."""
    sear("record", "-e", event, "--", *command)
    return [dict(re.findall(r"(\w+)=(\S+)", line))
            for line in sear("script", "-F", "trace").stdout.splitlines()]
