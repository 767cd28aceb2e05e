"""What strace's users expect of sear trace: sockets, named commands and classes of calls."""
import json
import re

import pytest

from support import need_root, sear


@pytest.fixture
def program(build):
    need_root()
    return build("descriptor_calls.c")


def test_descriptors_without_a_path_commands_and_flags_have_names(program):
    text = sear("trace", "-e", "ioctl,fcntl,sendto,close", program).stderr
    for expected in ["<socket>, cmd: FIONREAD, ", "<socket>, cmd: 0x7e7e, ", "cmd: GETFL) = 2\n",
                     "cmd: SETFL, arg: RDWR|NONBLOCK) = 0\n", "flags: DONTWAIT|NOSIGNAL, "]:
        assert expected in text
    assert re.findall(r"close\(fd: \d+<(.*)>\)", text)[-2:] == ["socket", "anon_inode:[eventpoll]"]


def test_recent_calls_and_those_of_one_processor(program):
    text = sear("trace", program).stderr
    assert re.search(r"fchmodat2\(dfd: CWD, .*mode: 0600, flags: SYMLINK_NOFOLLOW\) = -1", text)
    assert re.search(r"clone\(.*parent_tidptr: NULL, child_tidptr: 0x\w+, tls: 0\)", text)
    assert "arch_prctl(option: SET_FS, " in text


@pytest.mark.parametrize("choice, shown, hidden", [
    ("trace=ioctl,fcntl", {"ioctl", "fcntl"}, {"socket", "close"}),
    ("%network", {"socket", "sendto"}, {"ioctl", "close"}),
    ("trace=%file", {"openat"}, {"socket", "close"}),
    ("%desc,!close", {"ioctl", "epoll_create1"}, {"close", "exit_group"}),
    ("!%memory", {"ioctl"}, {"mmap", "brk", "mprotect"}),
    ("%process,%signal", {"exit_group"}, {"ioctl", "mmap"}),
])
def test_e_takes_the_classes_of_strace(program, choice, shown, hidden):
    lines = sear("trace", "--json", "-o", "-", "-e", choice, program).stdout.splitlines()
    names = {json.loads(line)["syscall"] for line in lines if line}
    assert shown <= names and not hidden & names


def test_an_unknown_class_is_refused():
    assert "'%nothing' names no system call" in sear("trace", "-e", "%nothing", "true",
                                                     status=2).stderr
