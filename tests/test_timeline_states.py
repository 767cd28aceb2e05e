"""The browser's timeline shows the states that timechart does."""
import contextlib

import pytest
from pytest import approx

from browsing import Browser
from support import ROOT, need, need_program, need_root, sear
from waiting import as_json

COUNT_COLOURS = """(() => {
    const canvas = document.getElementById("tracks");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const counts = {};
    for (let i = 0; i < data.length; i += 4) {
        const colour = data.slice(i, i + 3).join();
        counts[colour] = (counts[colour] ?? 0) + 1;
    }
    return counts;
})()"""
COLOURS = {"running": "59,125,216", "waiting": "242,176,30", "sleeping": "213,217,223"}


def test_the_server_counts_each_state(competing, serve):
    lanes = {lane.get("tid"): lane for lane in as_json("timechart", "-i", competing[0])["lanes"]}
    tracks = serve("-i", competing[0]).ask("timeline", step=0.05, cells=2000)["tracks"]
    assert len(tracks) == 3
    for track in tracks:
        for state, cells in track["states"].items():
            expected = lanes[track["tid"]]["totals_ns"].get(state, 0) / 1000
            assert sum(cells) == approx(expected, rel=0.1, abs=30000)
        assert max(map(sum, zip(*track["states"].values()))) == 50000


@pytest.mark.slow
def test_a_saved_page_draws_what_the_server_does(serve, waits):
    need_program("chromium")
    need((ROOT / "node_modules" / "playwright-core").exists(), "the npm packages")
    need_root()
    sear("record", "--wall", "--", waits, "compete")
    sear("flame", "-i", "profile.sear", "-o", "page.html")
    pictures = []
    with contextlib.closing(Browser()) as browser:
        for place in ["page.html", serve("-i", "profile.sear").url]:
            browser.open(place)
            pictures.append(browser.evaluate(COUNT_COLOURS))
    assert pictures[0] == pictures[1]
    assert min(pictures[0].get(colour, 0) for colour in COLOURS.values()) > 100
