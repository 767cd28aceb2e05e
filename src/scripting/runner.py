"""Runs a script that was written for perf on the messages that feed.h describes.

Arguments: the texts of perf_core.py and perf_util.py, the feed's descriptor, the script, its own.
"""
import functools
import os
import signal
import sys
import traceback
import types
from typing import Any, Callable, Dict, List, Optional, Tuple

Fields = Dict[str, Any]
DECODERS: Dict[str, Callable[[str], Any]] = {
    "n": int,
    "t": lambda word: bytes.fromhex(word).decode(errors="surrogateescape"),
    "b": bytes.fromhex,
    "l": lambda word: tuple(int(number) for number in word.split(",") if number),
    "u": lambda word: None,
}
NUMBERS = ["pid", "tid", "cpu", "time", "period", "addr", "phys_addr", "weight", "datasrc",
           "cpumode"]


@functools.lru_cache(maxsize=4096)
def decode(word: str) -> Any:
    return DECODERS[word[0]](word[1:])


def add_module(name: str, text: str = "") -> Fields:
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(text, name, "exec"), vars(module))
    return vars(module)


def parameter_count(function: Any) -> int:
    return int(function.__code__.co_argcount) if hasattr(function, "__code__") else -1


class Context:
    """What the functions of perf_trace_context take. It follows the current sample."""

    flags = preempt_count = lock_depth = -1
    source: Tuple[Optional[str], int] = (None, 0)


class Runner:
    """Has a method for each kind of message."""

    def __init__(self, core: str, util: str) -> None:
        self.context = Context()
        self.core = add_module("Core", core)
        add_module("Util", util)
        add_module("perf_trace_context").update(
            perf_script_context=self.context,
            common_pc=lambda context: context.preempt_count,
            common_flags=lambda context: context.flags,
            common_lock_depth=lambda context: context.lock_depth,
            perf_sample_srcline=lambda context: context.source)
        # The runner's own globals must outlive its place as the main module.
        sys.modules["sear_runner"] = sys.modules["__main__"]
        self.script = add_module("__main__")
        self.events: Dict[int, Any] = {}
        self.nodes: List[Any] = []

    def load(self, path: str) -> None:
        self.script["__file__"] = path
        with open(path, "rb") as file:
            exec(compile(file.read(), path, "exec", dont_inherit=True), self.script)
        if self.script.get("perf_db_export_mode"):
            sys.exit(f"sear: {path} sets perf_db_export_mode, which is not supported\n"
                     "      'sear export --format csv' or 'json' gives every sample")

    def call(self, name: str, *arguments: Any) -> None:
        if callable(self.script.get(name)):
            self.script[name](*arguments)

    def event(self, number: int, name: str, attr: bytes, handler: str, *fields: str) -> None:
        self.events[number] = name, attr, handler, fields

    def delimiter(self, handler: str, field: str, value: int, text: str) -> None:
        self.core["define_flag_field"](handler, field, text)

    def flag(self, *definition: Any) -> None:
        self.core["define_flag_value"](*definition)

    def symbol(self, *definition: Any) -> None:
        self.core["define_symbolic_value"](*definition)

    def node(self, *description: Any) -> None:
        self.nodes.append(description)

    def switch(self, *description: int) -> None:
        *where, is_out, is_preempted = description
        # The constants say that this is the host, and no guest's CPU.
        self.call("context_switch", *where, -1, bool(is_out), bool(is_preempted), 0, -1)

    def end(self) -> None:
        self.call("trace_end")

    def link(self, node: int) -> Fields:
        """A new dictionary each time, since a script may change it."""
        ip, dso, _, name, start, offset, _, _ = self.nodes[node]
        link: Fields = {"ip": ip}
        if name is not None:
            link.update(sym={"start": start, "name": name}, sym_off=offset)
        if dso is not None:
            link["dso"] = dso
        return link

    def describe(self, event: int, values: Tuple[Any, ...], chain: List[Fields]) -> Fields:
        comm, raw, node = values[10:13]
        ip, dso, build_id, name, _, offset, _, _ = self.nodes[node]
        sample = dict(zip(NUMBERS, values), ip=ip, transaction=0)
        sample["cpu"] &= 0xffffffff
        whole = {"ev_name": self.events[event][0], "attr": self.events[event][1], "sample": sample,
                 "raw_buf": raw, "comm": comm, "callchain": chain}
        if dso is not None:
            whole.update(dso=dso, dso_bid=build_id)
        if name is not None:
            whole.update(symbol=name, symoff=offset)
        return whole

    def sample(self, event: int, *values: Any) -> None:
        cpu, time = values[2:4]
        comm, _, node, links, pid = values[10:15]
        context = self.context
        context.flags, context.preempt_count, context.lock_depth = values[15:18]
        context.source = self.nodes[node][6:]
        chain = [self.link(link) for link in links]
        _, _, name, field_names = self.events[event]
        if name is None:
            self.call("process_event", self.describe(event, values, chain))
            return
        known = [cpu, *divmod(time, 10**9), pid, comm, chain]
        known += [bytearray(field) if isinstance(field, bytes) else field for field in values[18:]]
        handler = self.script.get(name)
        if callable(handler):
            arguments = [name, context, *known]
        else:
            handler = self.script.get("trace_unhandled")
            keys = [f"common_{key}" for key in ["cpu", "s", "ns", "pid", "comm", "callchain"]]
            arguments = [name, context, dict(zip([*keys, *field_names], known))]
        if parameter_count(handler) == len(arguments) + 1:
            arguments.append(self.describe(event, values, chain))
        if callable(handler):
            handler(*arguments)


def run() -> None:
    core, util, descriptor = sys.argv[1:4]
    del sys.argv[:4]
    os.set_inheritable(int(descriptor), False)
    os.environ.setdefault("PERF_EXEC_PATH", "/usr/lib/perf-core")
    sys.path.insert(0, os.path.dirname(os.path.realpath(sys.argv[0])))
    # A name need not be UTF-8, and printing it should give its bytes back.
    getattr(sys.stdout, "reconfigure")(errors="surrogateescape")
    runner = Runner(core, util)
    runner.load(sys.argv[0])
    runner.call("trace_begin")
    for line in os.fdopen(int(descriptor)):
        if line.endswith("\n"):
            kind, *words = line.split()
            getattr(runner, kind)(*map(decode, words))


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        run()
    except Exception as failure:
        place = failure.__traceback__
        while place and place.tb_frame.f_globals is globals():
            place = place.tb_next
        traceback.print_exception(type(failure), failure, place)
        sys.exit(1)


main()
