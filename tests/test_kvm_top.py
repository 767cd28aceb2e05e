"""kvm top on the host's side, which needs no guest; test_guest_tracing.py has the guests."""
import pytest

from support import need_sampling, sear

pytest_plugins = ["tmux"]


@pytest.fixture
def busy(start):
    need_sampling()
    return start("sh", "-c", "while :; do :; done")


def test_iterations_end_it(busy):
    text = sear("kvm", "--host", "top", "-d", 0.3, "--iterations", 2, "--json", "-p",
                busy.pid).stdout
    assert text.count('"events"') == 2


def test_a_terminal_gets_the_browser(busy, terminal):
    terminal.start("kvm", "--host", "top", "-p", busy.pid)
    terminal.expect(r"Self +Command", r"% +sh ")
    terminal.press("q").expect_end()
