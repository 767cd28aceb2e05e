"""diff: its table, and which changes it calls findings."""
import collections
import json
import random
import shutil

from recordings import rows, sample, write_folded, write_script
from support import sear

BEFORE = {"main;parse": 600, "main;encode": 300, "main;reply": 100}


def findings(*arguments):
    [event] = json.loads(sear("diff", "--json", *arguments).stdout)["events"]
    found = {entry["symbol"]: entry["files"][1]["finding"] for entry in event["entries"]}
    return {name: finding for name, finding in found.items() if finding}


def pair(before, after):
    return write_folded(before, "before"), write_folded(after, "after")


def test_the_table():
    files = pair(BEFORE, {"main;parse": 600, "main;encode": 600, "main;log": 300})
    assert rows(sear("diff", "-s", "sym", *files).stdout) == [
        "    60.00%    -20.00%           [.] parse",
        "              +20.00%  new      [.] log",
        "    30.00%    +10.00%  more     [.] encode",
        "    10.00%    -10.00%  gone     [.] reply"]
    ratios = sear("diff", "-s", "sym", "-b", "-c", "ratio", "-p", "-F", "-t,", *files)
    assert rows(ratios.stdout) == [
        "30.00,300,2.000000,600 / 300,600,[.] encode,more",
        "60.00,600,1.000000,600 / 600,600,[.] parse,",
        "10.00,100,,0 / 100,0,[.] reply,gone"]
    assert "Delta Abs/2" in sear("diff", *files, files[0]).stdout


def test_only_the_function_that_changed_is_blamed():
    assert findings(*pair(BEFORE, {**BEFORE, "main;encode": 600})) == {"encode": "more"}
    assert findings(*pair(BEFORE, {**BEFORE, "main;parse": 200})) == {"parse": "less"}
    assert findings(*pair(BEFORE, {stack: 3 * weight for stack, weight in BEFORE.items()})) == {}


def test_samplings_of_one_profile_rarely_differ_and_a_doubling_always_does():
    chance = random.Random(7)
    weights = [1 / rank for rank in range(1, 301)]

    def sampled(shares, count):
        return collections.Counter(chance.choices([f"f{i}" for i in range(300)], shares, k=count))

    false_alarms = sum(bool(findings(*pair(sampled(weights, 500), sampled(weights, 4000))))
                       for _ in range(40))
    assert false_alarms <= 1
    doubled = [weights[0], 2 * weights[1], *weights[2:]]
    for _ in range(10):
        assert findings(*pair(sampled(weights, 3000), sampled(doubled, 3240))) == {"f1": "more"}


def test_a_few_heavy_samples_are_weak_evidence():
    light = [sample("main;a"), sample("main;b")] * 200
    before = write_script(light, "before")
    assert findings(before, write_script(light + [sample("main;b", period=400000)], "after")) == {}
    after = write_script(light + [sample("main;b")] * 400, "after")
    assert findings(before, after) == {"b": "more"}


def test_fail_above():
    files = pair(BEFORE, {**BEFORE, "main;encode": 600})
    failed = sear("diff", "--fail-above", 10, *files, status=1)
    assert "+16.15%" in failed.stderr and "encode" in failed.stderr and "Baseline" in failed.stdout
    sear("diff", "--fail-above", 20, *files)
    sear("diff", "--fail-above", 0, *reversed(files))
    sear("diff", "--fail-above", 0, *pair({"a": 6, "b": 3}, {"a": 3, "b": 6}))


def test_compilers_suffixes_are_no_change():
    files = pair({"f.isra.0": 500, "g": 500, "pkg.coldStart": 200},
                 {"f.constprop.2": 400, "f.cold": 100, "g.llvm.123": 500, "pkg": 200})
    assert findings(*files) == {"pkg.coldStart": "gone", "pkg": "new"}


def test_two_runs_and_two_builds(build):
    shutil.copy(build("versions.c"), "v1")
    shutil.copy(build("versions.c", "-DENCODE_MS=25", "-DEXTRA=new_helper", "-O1"), "v2")
    for _ in range(2):
        sear("record", "-e", "cpu-clock:u", "./v1")
    assert "no change beyond sampling noise" in sear("diff", "--fail-above", 0).stdout
    sear("record", "-e", "cpu-clock:u", "./v2")
    found = findings()
    # On a busy machine the timer may miss ticks, so that `parse` truly has fewer samples.
    assert found.pop("parse", "less") == "less"
    assert found == {"encode": "more", "old_helper": "gone", "new_helper": "new"}
    drawn = sear("flame", "--diff", "profile.sear.old", "profile.sear", "-o", "-")
    assert "comparing v2 with v1" in drawn.stderr and "<title>v1 (" in drawn.stdout


def test_bad_input():
    before, _ = pair(BEFORE, BEFORE)
    assert "profile.sear.old" in sear("diff", status=1).stderr
    assert "absent" in sear("diff", before, "absent", status=1).stderr
    assert "wdiff:W1,W2" in sear("diff", "-c", "wdiff", before, before, status=2).stderr
    assert "numbered 0 to 1" in sear("diff", "-o", 2, before, before, status=2).stderr
