import signal
import subprocess

import hypothesis
import pytest

from emulator import MACHINES
from support import PROGRAMS, need_program, run

pytest_plugins = ["browsing", "containers", "guest", "long_runs", "sanitizers", "waiting"]

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40,
    suppress_health_check=list(hypothesis.HealthCheck))
hypothesis.settings.load_profile("seeded")
# A shell ignores SIGINT in a background job, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build("split.c", "-g") compiles a file of tests/programs once and returns the program.

    arch="aarch64" or "armv7" cross-compiles, with gcc or clang. `name` renames the program.
    """
    built = {}

    def compile_once(source, *flags, compiler=None, arch=None, name=None):
        key = (source, flags, compiler, arch, name)
        if key not in built:
            program = tmp_path_factory.mktemp("built") / (name or (PROGRAMS / source).stem)
            command = [compiler or ("g++" if source.endswith(".cpp") else "gcc")]
            if arch and command[0].startswith("clang"):
                command.append(f"--target={MACHINES[arch].triplet}")
            elif arch:
                command = [f"{MACHINES[arch].triplet}-{command[0]}"]
                need_program(command[0])
            run(*command, "-O2", "-fomit-frame-pointer", "-pthread", "-D_GNU_SOURCE",
                f"-I{PROGRAMS}", PROGRAMS / source, "-o", program, *flags)
            built[key] = program
        return built[key]

    return compile_once


@pytest.fixture
def start():
    """start(*argv) runs a program in the background until the test ends."""
    processes = []

    def start_one(*argv, **options):
        options.setdefault("stdin", subprocess.DEVNULL)
        processes.append(subprocess.Popen([str(word) for word in argv], **options))
        return processes[-1]

    yield start_one
    for process in processes:
        process.kill()
        process.wait()
