"""Help, suggestions, and that each command's help and its page of the manual agree."""
import re

import pytest

from support import ROOT, sear

PAGES = ROOT / "docs" / "commands"
FLAG = r"(?<![\w-])(--[a-z][\w-]*|-[A-Za-z0-9](?![\w-]))"


def commands_in(text):
    listing = re.search(r"^Commands:\n((?:  .*\n)+)", text, re.M)
    return re.findall(r"^  (\S+)", listing[1], re.M) if listing else []


@pytest.fixture(scope="module")
def helps():
    """The help of every command, by its words: ("report",), ("sched", "latency")."""
    found = {}
    waiting = [(name,) for name in commands_in(sear().stdout)]
    for words in waiting:
        found[words] = sear("help", *words).stdout
        waiting += [(*words, name) for name in commands_in(found[words])]
    return found


def flags_of(text):
    heads = re.findall(r"^(?:  (-\w)(?:, (--[\w-]+))?|      (--[\w-]+))", text, re.M)
    return {flag for head in heads for flag in head if flag}


def with_negations(flags):
    names = {flag[2:].removeprefix("no-") for flag in flags if flag.startswith("--")}
    return flags | {f"--{prefix}{name}" for name in names for prefix in ["", "no-"]}


def page_of(command):
    """Its page, and the pages of options that several commands share if it links to them."""
    path = PAGES / f"{command}.md"
    text = path.read_text() if path.exists() else ""
    linked = [PAGES / name for name in re.findall(r"\]\(([\w./-]+\.md)(?:#[\w-]+)?\)", text)]
    return text, "".join(path.read_text() for path in linked if path.exists())


def test_the_overview_lists_commands_and_examples():
    overview = sear().stdout
    assert "report" in commands_in(overview) and "Examples:" in overview
    for spelling in ["help", "-h", "--help"]:
        assert sear(spelling).stdout == overview


@pytest.mark.parametrize("spelling", ["--version", "version", "-v"])
def test_version(spelling):
    assert re.fullmatch(r"sear version \d+\.\d+\.\d+\n", sear(spelling).stdout)


def test_every_command_has_help_with_examples(helps):
    for words, text in helps.items():
        assert sear(*words, "--help").stdout == text
        assert f"Usage: sear {' '.join(words)}" in text
        assert len(words) > 1 or commands_in(text) or "\nExamples:\n" in text, words
        assert max(map(len, text.splitlines())) <= 100, words


def test_h_gives_the_help(helps):
    for words, text in helps.items():
        assert "-h" in flags_of(text) or sear(*words, "-h").stdout == text


def test_every_command_has_a_page(helps):
    assert [words[0] for words in helps if not (PAGES / f"{words[0]}.md").exists()] == []


def test_every_option_of_the_help_is_in_the_manual(helps):
    missing = {}
    for words, text in helps.items():
        documented = with_negations(set(re.findall(FLAG, "".join(page_of(words[0])))))
        missing[words] = sorted(flags_of(text) - documented)
    assert {words: flags for words, flags in missing.items() if flags} == {}


def test_every_option_in_the_manuals_tables_is_in_the_help(helps):
    unknown = {}
    for command in {words[0] for words in helps}:
        texts = "".join(text for words, text in helps.items() if words[0] == command)
        tables = re.findall(r"^\| *Options? *\|.*\n((?:\|.*\n)+)", page_of(command)[0], re.M)
        first_cells = re.findall(r"^\|([^|]*)", "".join(tables), re.M)
        listed = set(re.findall(FLAG, " ".join(first_cells)))
        unknown[command] = sorted(listed - with_negations(set(re.findall(FLAG, texts))))
    assert {command: flags for command, flags in unknown.items() if flags} == {}


@pytest.mark.parametrize("words, message", [
    (["reprot"], "did you mean 'sear report'?"),
    (["help", "reprot"], "did you mean 'sear report'?"),
    (["xyzzy"], "'sear -h' lists the commands"),
    (["report", "--chidlren"], "did you mean --children?"),
    (["report", "--no-chidlren"], "did you mean --no-children?"),
    (["report", "-children"], "did you mean --children?"),
    (["report", "--xyzzy"], "'sear help report' lists the options"),
    (["report", "--input"], "--input needs a value"),
    (["report", "\u2013stdio"], "the right line is: sear report --stdio"),
])
def test_a_slip_gets_a_suggestion(words, message):
    result = sear(*words, status=2)
    assert message in result.stderr and result.stdout == ""
