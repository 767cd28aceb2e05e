"""The troubleshooting page and the messages that it is arranged by stay in step."""
import re
from pathlib import Path

from support import ROOT, SEAR


def quoted_messages():
    cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/troubleshooting.md").read_text(), re.M)
    return re.findall("`(.*?)`", " ".join(cells))


def test_each_message_on_the_page_is_one_that_sear_gives():
    program = Path(SEAR).read_bytes()
    assert len(quoted_messages()) > 40
    assert [text for text in quoted_messages() if text.encode() not in program] == []


def test_each_advice_of_the_verdict_is_on_the_page():
    advice = re.findall(r'"(.{45,})"', (ROOT / "src/profile/verdict.c").read_text())
    assert len(advice) > 20
    assert [text for text in advice if not any(part in text for part in quoted_messages())] == []
