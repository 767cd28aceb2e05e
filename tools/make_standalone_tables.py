"""Prints the C for src/variant/standalone/tables.h, from this machine's glibc and terminfo."""
import ctypes
import locale
import subprocess
import sys
from typing import Iterator

# All are in Debian's ncurses-base.
TERMINALS = ["ansi", "linux", "rxvt", "rxvt-unicode", "rxvt-unicode-256color", "screen",
             "screen-256color", "tmux", "tmux-256color", "vt100", "vt102", "vt220", "xterm",
             "xterm-256color"]


def width_runs() -> Iterator[str]:
    locale.setlocale(locale.LC_CTYPE, "C.UTF-8")
    wcwidth = ctypes.CDLL(None).wcwidth
    before = None
    for code, width in enumerate(map(wcwidth, range(sys.maxunicode + 2))):
        if width != before:
            yield f"{{ {code:#x}, {width} }},"
        before = width


def description(name: str) -> str:
    dump = subprocess.check_output(["infocmp", "-0", "-q", "-Q1", name], text=True)
    compiled = bytes.fromhex(dump.split("hex:")[1])
    escaped = "".join(f"\\{byte:o}" for byte in compiled)
    return f'{{ "{name}", "{escaped}", {len(compiled)} }},'


print('#include "variant/standalone/tables.h"',
      "const struct width_run width_runs[] = {", *width_runs(), "};",
      "const size_t width_run_count = ARRAY_SIZE(width_runs);",
      "const struct terminal_description terminal_descriptions[] = {",
      *map(description, TERMINALS), "{ 0 } };", sep="\n")
