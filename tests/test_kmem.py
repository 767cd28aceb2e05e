"""sear kmem, on a program that makes a known number of the kernel's objects and pages."""
import re

import pytest

from support import need_root, sear
from tracing import as_json, perf

PAGE = 4096


@pytest.fixture(scope="module")
def recording(build, tmp_path_factory):
    need_root()
    path = tmp_path_factory.mktemp("kmem") / "kmem.sear"
    sear("kmem", "--slab", "--page", "record", "-g", "-m", "32M", "-o", path,
         build("known_memory.c"))
    assert stat(path)["lost"] == 0
    return path


def stat(recording, *flags):
    return as_json("kmem", "stat", "-i", recording, *flags)


def of_eventfds(rows):
    return [row for row in rows if "eventfd" in row["callsite"]]


def test_callers_count_objects_and_what_stays(recording):
    [made] = of_eventfds(stat(recording, "--caller")["slab"]["callers"])
    [live] = of_eventfds(stat(recording, "--caller", "--live")["slab"]["callers"])
    assert (made["hit"], live["hit"]) == (50, 30)
    assert made["live"] == live["bytes"] == made["bytes"] * 30 // 50
    assert made["frag"] == pytest.approx(100 - 100 * made["requested"] / made["bytes"], abs=0.001)


def test_the_tables_add_up_to_the_summary(recording):
    for totals in map(stat(recording, "--caller", "--alloc").get, ["slab", "page"]):
        for table in [totals["callers"], totals["allocations"]]:
            assert sum(row["bytes"] for row in table) == totals["allocated"] > 0
            assert sum(row["live"] for row in table) == totals["live"]


def test_stacks_reach_the_programs_code(recording):
    found = stat(recording, "--stacks")
    assert "make_counters" in of_eventfds(found["slab"]["callers"])[0]["stack"]
    touched = [row for row in found["page"]["callers"]
               if "touch" in row["stack"] and row["migtype"] == "movable"]
    assert sum(row["bytes"] for row in touched) == 500 * PAGE
    assert all("GFP_HIGHUSER_MOVABLE" in row["gfp"] for row in touched)
    assert not any("alloc_pages" in row["callsite"] for row in touched)


def test_sort_line_and_raw_ip(recording):
    found = stat(recording, "--slab", "--caller", "-s", "hit", "-l", "3", "--raw-ip")
    hits = [row["hit"] for row in found["slab"]["callers"]]
    assert "page" not in found and len(hits) == 3 and hits == sorted(hits, reverse=True)
    assert all(row["callsite"].startswith("0x") for row in found["slab"]["callers"])
    assert "no key 'size'" in sear("kmem", "stat", "-s", "size", status=2).stderr


def test_pages_are_recorded_only_when_asked_for():
    need_root()
    sear("kmem", "record", "true")
    assert "kmem record --page" in sear("kmem", "stat", "--page", status=1).stderr


def test_the_totals_of_perfs_recording_are_perfs(build):
    perf("kmem", "--slab", "--page", "record", "-o", "perf.data", "--", build("known_memory.c"))
    for allocator, titles in [
        ("--slab", ["Total bytes requested", "Total bytes allocated", "Total bytes freed",
                    "Net total bytes allocated", "Internal fragmentation"]),
        ("--page", ["Total allocation requests", "Total free requests",
                    r"Total alloc\+freed requests", "Total free-only requests"]),
    ]:
        words = ["kmem", "-i", "perf.data", allocator, "stat"]
        texts = [sear(*words).stdout, perf(*words).stdout]
        for title in titles:
            ours, theirs = [re.search(title + r" *: +(-?[\d.,]+)", text)[1] for text in texts]
            assert ours == theirs.replace(",", ""), title
