"""The .deb, the source archive and `meson install`, with the man pages and completions in them."""
import os
import re
import shutil
from pathlib import Path

import pytest

from emulator import DIST
from support import ROOT, Stacks, need, need_program, run, sear
from test_help import commands_in, flags_of

pytest_plugins = ["tmux"]
pytestmark = pytest.mark.slow


def built(pattern):
    version = sear("version").stdout.split()[-1]
    found = list(DIST.glob(pattern.format(version)))
    need(found, f"{DIST / pattern.format(version)}, which ./dev dist builds")
    return found[0]


@pytest.fixture(scope="module")
def usr(tmp_path_factory):
    """/usr of a scratch root in which dpkg has installed the package."""
    root = tmp_path_factory.mktemp("root")
    database = root / "var/lib/dpkg"
    (database / "updates").mkdir(parents=True)
    # With this machine's list of packages, dpkg checks that the package's needs are met.
    (database / "status").write_text(run("dpkg-query", "--status").stdout)
    run("dpkg", f"--root={root}", f"--log={root}/log", "--force-not-root", "--force-bad-path",
        "--path-include=*", "--install", built("sear_{}_*.deb"))
    return root / "usr"


def assert_does_its_main_job(program, build):
    """The checkout is hidden meanwhile, for a user who may do that."""
    hiding = ["unshare", "-m", "sh", "-c", f'mount -t tmpfs none "{ROOT}" && exec "$@"', "sh"]
    command = [*(hiding if os.geteuid() == 0 else []), program]
    run(*command, "record", "-e", "cpu-clock", "--", build("split.c"), 500)
    stacks = Stacks.parse(run(*command, "export", "--format", "folded").stdout)
    assert stacks.share("^split;_start;.*;main;(sixty|thirty|ten)") > 80
    run(*command, "flame")
    assert "sixty" in Path("flame.svg").read_text()
    assert re.search(r"\bret", run(*command, "annotate", "--percent-limit", 0).stdout)


def test_installed_from_the_package(usr, build):
    assert_does_its_main_job(usr / "bin/sear", build)


def test_the_package_names_every_library_that_is_linked_or_loaded(usr):
    def field(name):
        return set(re.findall(r"lib[\w.+-]+|zlib1g",
                              run("dpkg-deb", "--field", built("sear_{}_*.deb"), name).stdout))

    sources = "".join(path.read_text() for path in ROOT.glob("src/**/*.c"))
    loaded = re.findall(r'^DEFINE_\w*LIBRARY\([^;]*"([^"]+)",\s+\w+\);', sources, re.M)
    assert field("Recommends") == set(loaded)
    assert {"libc6", "libdw1", "libzstd1", "libncursesw6"} <= field("Depends")
    assert "Permission is hereby granted" in (usr / "share/doc/sear/copyright").read_text()
    changelog = run("zcat", usr / "share/doc/sear/changelog.gz").stdout
    assert run("dpkg-parsechangelog", "-l-", "-SSource", input=changelog).stdout == "sear\n"


def test_installed_from_a_clone_that_is_then_removed(build, tmp_path):
    """The repository is made from the source archive, so that is shown to be complete too."""
    run("tar", "-xf", built("sear-{}.tar.gz"), "--one-top-level=origin", "--strip-components=1")
    git = ["git", "-C", "origin", "-c", "user.name=test", "-c", "user.email=test@sear.invalid"]
    for words in ["init", "add --force .", "commit --no-gpg-sign --message=all"]:
        run(*git, *words.split())
    run("git", "clone", (tmp_path / "origin").as_uri(), "clone")
    run("meson", "setup", "--prefix=/opt/sear", "-Doptimization=0", "-Ddebug=false", "clone/build",
        "clone", timeout=600)
    run("meson", "install", "-C", "clone/build", timeout=1800,
        env={**os.environ, "DESTDIR": str(tmp_path / "staged")})
    shutil.rmtree("clone")
    shutil.rmtree("origin")
    prefix = tmp_path / "staged/opt/sear"
    assert [path for path in Path("staged").glob("*/*")] == [Path("staged/opt/sear")]
    for path in ["man/man1/sear-record.1", "bash-completion/completions/sear.bash",
                 "zsh/site-functions/_sear", "doc/sear/docs/install.md",
                 "doc/sear/examples/sear.service"]:
        assert (prefix / "share" / path).is_file()
    assert_does_its_main_job(prefix / "bin/sear", build)


def test_each_man_page_has_the_flags_of_its_commands(usr):
    need_program("man")

    def page(name):
        shown = run("man", "--warnings", "-l", usr / f"share/man/man1/{name}.1.gz",
                    env={**os.environ, "MANWIDTH": "120", "LC_ALL": "C.UTF-8"})
        assert shown.stderr == "", name
        return shown.stdout

    overview = page("sear")
    for name in commands_in(sear().stdout):
        assert f"sear-{name}(1)" in overview
        text = page(f"sear-{name}")
        waiting = [[name]]
        for words in waiting:
            help_text = sear("help", *words).stdout
            waiting += [[*words, inner] for inner in commands_in(help_text)]
            assert f"sear {' '.join(words)}" in text
            assert flags_of(help_text) <= set(re.findall(r"--?\w[\w-]*", text)), words


COMPLETIONS = {
    "sear tim": "sear timechart",
    "sear help annot": "sear help annotate",
    "sear sched lat": "sear sched latency",
    "sear kvm stat rep": "sear kvm stat report",
    "sear record --call-g": "sear record --call-graph",
    "sear record --format p": "sear record --format perf",
    "sear record --format=p": "sear record --format=perf",
    "sear report -i only": "sear report -i only-this.sear",
    "sear report --symfs a-f": "sear report --symfs a-folder/",
    "sear stat -e page-faults,task-cl": "sear stat -e page-faults,task-clock",
    "sear record -F 99 -- sha512s": "sear record -F 99 -- sha512sum",
    "sear record sha512sum only": "sear record sha512sum only-this.sear",
}


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_a_shell_completes(usr, terminal, shell):
    need_program(shell)
    Path("only-this.sear").touch()
    Path("a-file").touch()
    Path("a-folder").mkdir()
    Path("bashrc").write_text(f"PS1='> '; . {usr}/share/bash-completion/completions/sear\n")
    Path(".zshrc").write_text(f"PS1='> '; fpath=({usr}/share/zsh/vendor-completions $fpath)\n"
                              "bindkey -e; autoload -U compinit; compinit -u -D\n")
    line = {"bash": "bash --rcfile bashrc", "zsh": "zsh -d"}[shell]
    terminal.tmux("new-session", "-d", "-c", os.getcwd(),
                  f"HOME=$PWD ZDOTDIR=$PWD PATH={usr}/bin:/usr/bin:/bin exec {line}")
    for typed, completed in COMPLETIONS.items():
        terminal.expect(r"^>$")
        terminal.tmux("send-keys", "-l", typed)
        terminal.press("Tab").expect(rf"^> {re.escape(completed)}[,=]?$")
        terminal.press("C-u")
