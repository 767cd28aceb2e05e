"""What the tests of trace, lock, kmem, mem and kvm share."""
import json

from counting import WITH_TRACEFS
from support import need_program, need_root, run, sear


def as_json(*arguments, **options):
    return json.loads(sear(*arguments, "--json", **options).stdout)


def perf(*arguments, **options):
    need_root()
    need_program("perf")
    return run(*WITH_TRACEFS, "perf", "--no-pager", *arguments, **options)


def only(entries, **wanted):
    found = [entry for entry in entries
             if all(entry.get(key) == value for key, value in wanted.items())]
    assert len(found) == 1, (wanted, entries)
    return found[0]
