"""A server to ask and a browser to drive, for the tests of the page and for its picture."""
import collections
import contextlib
import http.client
import json
import os
import random
import shutil
import subprocess
import urllib.parse
from pathlib import Path

import pytest

from support import ROOT, SEAR

HOSTILE = "</script><img src=x onerror=alert(1)><!--"
# `time` is in seconds, and `stack` runs from the root, with "_[k]" after the kernel's frames.
Sample = collections.namedtuple("Sample", "time name tid stack weight event",
                                defaults=[1000000, "cpu-clock"])


def write_script(path, samples):
    """As `perf script` prints them."""
    with path.open("w") as file:
        for time, name, tid, stack, weight, event in samples:
            print(f"{name} {tid // 10 * 10}/{tid} {100 + time:.6f}: {weight} {event}: ", file=file)
            for function in reversed(stack):
                plain = function.removesuffix("_[k]")
                print(f"\t401000 {plain}+0x1 (/bin/app)" if plain == function else
                      f"\tffffffff81001000 {plain}+0x1 ([kernel.kallsyms])", file=file)
            print(file=file)
    return path


def random_samples(seed, count=1500):
    """Two events and three threads, with recursion and a name that the kernel has too."""
    chance = random.Random(seed)
    threads = [("web", 10), ("web", 11), ("web", 11), ("db", 21)]
    functions = ["a", "a", "b", "c", "Vec[]::at2"]
    return [Sample(number * 2500 / 1e6, *chance.choice(threads),
                   ["main", *chance.choices(functions, k=chance.randrange(6)),
                    *["syscall_[k]", "c_[k]"][:chance.randrange(3)]],
                   chance.randrange(1, 2**33), "page-faults" if number % 5 == 4 else "cpu-clock")
            for number in range(count)]


class Server:
    def __init__(self, *arguments, **options):
        self.process = subprocess.Popen([SEAR, "serve", *map(str, arguments)], text=True,
                                        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, **options)
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://"), f"status {self.process.wait()}"
        self.parts = urllib.parse.urlsplit(self.url)

    def request(self, path, method="GET", **headers):
        with contextlib.closing(http.client.HTTPConnection(self.parts.netloc, timeout=60)) as link:
            link.request(method, path, headers=headers)
            response = link.getresponse()
            return response.status, response.read().decode()

    def ask(self, route, status=200, **query):
        found, body = self.request(f"{self.parts.path}api/{route}?{urllib.parse.urlencode(query)}")
        assert found == status, body
        return json.loads(body)

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=60)
        return self.process.returncode


@pytest.fixture
def serve():
    """serve(*arguments) starts a server, which must end without a fault when the test does."""
    servers = []

    def start_one(*arguments, **options):
        servers.append(Server(*arguments, **options))
        return servers[-1]

    yield start_one
    assert [server.stop() for server in servers] == [0] * len(servers)


class Browser:
    """Any console error, dialog or outside request fails the step in which it came."""

    def __init__(self, scale=1):
        chromium = shutil.which("chromium")
        self.process = subprocess.Popen(["node", ROOT / "tests" / "drive_page.mjs", chromium],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                                        env=os.environ | {"PAGE_SCALE": str(scale)})

    def call(self, function, *arguments, expects=None):
        line = f"{function}(...{json.dumps(arguments)})"
        print(json.dumps(line), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        troubles = [each for each in answer["troubles"] if not expects or expects not in each]
        assert troubles == [], line
        return answer.get("value")

    def open(self, place, fragment="", size=(1200, 760), scheme="light"):
        self.call("page.goto", "about:blank")
        self.call("page.setViewportSize", {"width": size[0], "height": size[1]})
        self.call("page.emulateMedia", {"colorScheme": scheme})
        url = place if str(place).startswith("http") else Path(place).resolve().as_uri()
        self.call("page.goto", f"{url}#{fragment}")

    def evaluate(self, expression):
        return self.call("page.evaluate", expression)

    def click(self, selector, **options):
        self.call("page.click", selector, options)

    def press(self, *keys):
        for key in keys:
            self.call("page.keyboard.press", key)

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".filter((each) => each.checkVisibility())"
                             ".map((each) => each.textContent)")

    def drag(self, start, end, helper="cellAt"):
        self.call("drag", self.call(helper, start), self.call(helper, end))

    def frames(self):
        """The widest frame of each name."""
        return {frame["name"]: frame
                for frame in sorted(self.call("frames"), key=lambda frame: frame["share"])}

    def state(self):
        fragment = self.evaluate("location.hash")
        return dict(urllib.parse.parse_qsl(fragment[1:]))

    def close(self):
        self.process.communicate(timeout=60)
