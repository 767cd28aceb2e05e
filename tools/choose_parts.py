"""Writes what the linker needs to make a static or a smaller sear: see src/variant/replace.h."""
import argparse
import re
import sys
from pathlib import Path
from typing import Iterable

SOURCE = Path(__file__).resolve().parent.parent / "src"
VARIANT = SOURCE / "variant"
OWN_TABLES = "own-unwind-tables"
# Their unwind tables would serve only to profile sear itself, which spends little time there.
NEVER_UNWOUND = ["archive", "bz2", "capstone", "dw", "elf", "iberty", "jansson", "lzma",
                 "microhttpd", "ncursesw", "tinfo", "traceevent", "z"]


def commands_by_file() -> dict[Path, list[str]]:
    """A file goes with the first word of its first command."""
    found = {path: re.findall(r'struct command \w+ = \{\s*\.name = "([^"]+)"', path.read_text())
             for path in sorted(SOURCE.glob("cmd/**/*.c"))}
    return {path: names for path, names in found.items() if names}


def left_out(kept: list[str]) -> dict[Path, list[str]]:
    files = commands_by_file()
    known = sorted({names[0].split()[0] for names in files.values()})
    for name in kept:
        if name not in ["all", *known]:
            sys.exit(f"-Dcommands: sear has no command '{name}'; it has {', '.join(known)}")
    return {path: names for path, names in files.items()
            if "all" not in kept and names[0].split()[0] not in kept}


def object_of(path: Path) -> str:
    """As Meson names it."""
    return f"src_{'_'.join(path.relative_to(SOURCE).parts)}.o"


def registering_objects(dropped: Iterable[Path]) -> list[str]:
    """Nothing refers to these, so the linker would not take them from the library."""
    return [f"libcommands.a.p/{object_of(path)}" for path in sorted(SOURCE.glob("cmd/**/*.c"))
            if path not in dropped and re.search("^REGISTER_", path.read_text(), re.M)]


def command_table_rule(dropped: Iterable[Path]) -> str:
    """For a dropped file that a kept one calls. Bounds of the linker's own would keep every row."""
    objects = " ".join(f"*{object_of(path)}" for path in dropped)
    return ("sear_commands : ALIGN(8) { __start_sear_commands = .;"
            f" KEEP(EXCLUDE_FILE({objects}) *(sear_commands)) __stop_sear_commands = .; }}"
            " /DISCARD/ : { *(sear_commands) }")


def unwind_table_rule(drops_all: bool) -> str:
    files = ["EXCLUDE_FILE(*crtbegin* *crtend*) *"] if drops_all else [
        f"*/lib{name}.a:*" for name in NEVER_UNWOUND]
    return f"/DISCARD/ : {{ {' '.join(f'{file}(.eh_frame)' for file in files)} }}"


def replaced_in(paths: Iterable[Path]) -> list[str]:
    return [function for path in paths
            for function in re.findall(r"^REPLACE\w*\((\w+)\)", path.read_text(), re.M)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outputs", nargs=3, type=Path, help="C, a linker script, linker arguments")
    parser.add_argument("--commands", nargs="*", default=["all"])
    parser.add_argument("--without", nargs="*", default=[])
    parser.add_argument("--static", action="store_true")
    options = parser.parse_args()
    names, script, arguments = options.outputs
    dropped = left_out(options.commands)
    drops_tables = OWN_TABLES in options.without

    words, rules = [], []
    replaced = replaced_in(VARIANT / "without" / f"{part.replace('-', '_')}.c"
                           for part in options.without if part != OWN_TABLES)
    if "all" not in options.commands:
        words += registering_objects(dropped)
    if dropped:
        rules.append(command_table_rule(dropped))
        replaced += replaced_in([VARIANT / "commands.c"])
    if options.static:
        replaced += replaced_in(sorted(VARIANT.glob("standalone/*.c")))
    if options.static or drops_tables:
        rules.append(unwind_table_rule(drops_tables))
    if drops_tables:
        # These would unwind. With no replacement, a call of one fails to link.
        replaced += ["pthread_cancel", "pthread_exit"]
    words += [f"--wrap={function}" for function in replaced]
    words += [f"--script={script}"] if rules else []

    listed = "".join(f'"{name}", ' for commands in dropped.values() for name in commands)
    names.write_text(f"const char *const commands_left_out[] = {{ {listed}0 }};\n")
    script.write_text(f"SECTIONS {{ {' '.join(rules)} }} INSERT AFTER .data;\n")
    arguments.write_text("\n".join([*words, ""]))


main()
