"""The saved page's size and first drawing, and the server's answers on a large recording."""
import contextlib
import http.client
import json
import statistics
import subprocess
import time
import urllib.parse
from pathlib import Path
from typing import Iterator

from bench import inputs, many_samples
from bench.harness import ROOT, SEAR, Failed, Row, Unavailable, case, duration, run

SAMPLES = 10_000_000
STACKS = 500_000
SECONDS = 600


def seconds_to_draw(path: Path) -> float:
    if not (ROOT / "node_modules" / "playwright-core").exists():
        raise Unavailable("the npm packages")
    return float(run(inputs.program("node"), ROOT / "bench" / "time_page.mjs",
                     inputs.program("chromium"), path).stdout)


@case("page")
def saved_page() -> Iterator[Row]:
    # Given these whole stacks, flamegraph.pl writes tens of megabytes, so it is no peer here.
    recording, page, peer = inputs.sear_recording(), Path("page.html"), Path("peer.svg")
    run(SEAR, "flame", "-i", recording, "-o", page)
    run(SEAR, "flame", "-i", recording, "-o", peer)
    size, peer_size = page.stat().st_size / 1e6, peer.stat().st_size / 1e6
    yield Row("the compile's page, with every sample", f"{size:.2f} MB",
              f"sear's SVG: {peer_size:.2f} MB", size, " MB", at_most=2)
    seconds = seconds_to_draw(page)
    yield Row("from opening it to its first drawing", duration(seconds),
              f"sear's SVG: {duration(seconds_to_draw(peer))}", seconds, " s", at_most=1)


@contextlib.contextmanager
def large_server() -> Iterator[str]:
    many_samples.write_symbols(Path("symbols"))
    with subprocess.Popen([SEAR, "serve", "--kallsyms", "symbols", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdin and server.stdout
        try:
            many_samples.write_stream(server.stdin, SAMPLES, STACKS, SECONDS)
            server.stdin.close()
            yield server.stdout.readline().decode().strip()
        finally:
            server.terminate()


def ask(url: str, question: str) -> tuple[float, bytes]:
    parts = urllib.parse.urlsplit(url)
    began = time.perf_counter()
    with contextlib.closing(http.client.HTTPConnection(parts.netloc)) as connection:
        connection.request("GET", f"{parts.path}api/{question}")
        response = connection.getresponse()
        body = response.read()
    if response.status != 200:
        raise Failed(f"{question}: {body.decode()}")
    return time.perf_counter() - began, body


def time_halves(url: str, question: str) -> float:
    """The median over five different halves of the recording."""
    answers = [ask(url, f"{question}range={start},{start + SECONDS // 2}")
               for start in range(10, 260, 50)]
    if any(json.loads(body)["total"][0] != SAMPLES // 2 for _, body in answers):
        raise Failed(f"{question}: the answer is not of half the samples")
    return statistics.median(seconds for seconds, _ in answers)


@case("serve")
def serve_large() -> Iterator[Row]:
    with large_server() as url:
        first, body = ask(url, "flame")
        if len(json.loads(body)["functions"]) < 100:
            raise Failed("the synthetic recording's frames have no names")
        yield Row(f"{SAMPLES:,} samples of {STACKS:,} synthetic stacks: the first flame graph",
                  duration(first), "", first * 1000, " ms")
        for what, question in [("flame graph", "flame?"), ("reversed graph", "flame?reverse=1&"),
                               ("table of functions", "functions?")]:
            seconds = time_halves(url, question)
            yield Row(f"the {what} of half of it", duration(seconds), "", seconds * 1000, " ms",
                      at_most=200)
