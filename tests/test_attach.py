"""Attaching to a program that is just starting its threads, as `java & sear record -p $!` does."""
import os
import sys

import pytest

from support import folded, sear

TARGET = """
import os, threading, time
def work():
    open("born", "w").close()
    while True: pass
while not os.path.exists("go"): time.sleep(0.01)
threading.Thread(target=work).start()
"""


@pytest.mark.slow
def test_a_thread_born_while_sear_starts_is_sampled(build, start):
    target = start(sys.executable, "-c", TARGET)
    sear("record", "-p", target.pid, "--duration", 1,
         env={**os.environ, "LD_PRELOAD": str(build("slow_rings.c", "-shared", "-fPIC"))})
    assert folded().total() > 10
