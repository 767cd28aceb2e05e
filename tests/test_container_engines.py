"""How sear asks an engine, against a stand-in for Docker's socket."""
import json
import os
import socketserver
import tempfile
import threading
from pathlib import Path

import pytest

from containers import wait_until
from support import SEAR, folded, need_root, run, sear

WEB, OTHER = "ab" * 32, "cd" * 32


def plain(body, status="200 OK"):
    return f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\n\r\n{body}"


def chunked(body):
    parts = [body[at:at + 37] for at in range(0, len(body), 37)] + [""]
    return "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n" + "".join(
        f"{len(part):x}\r\n{part}\r\n" for part in parts)


def listing(state="running", name="/web"):
    return json.dumps([{"Id": WEB, "Names": ["/proxy/link", name], "State": state},
                       {"Id": OTHER, "Names": ["/db"], "State": "exited"}, {"Id": 7}, None])


@pytest.fixture
def engine(monkeypatch):
    """engine.replies maps a resource to the whole HTTP reply."""
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            resource = self.rfile.readline().split()[1].decode()
            while self.rfile.readline().strip():
                pass
            self.wfile.write(server.replies[resource].encode())

    with tempfile.TemporaryDirectory() as folder:
        with socketserver.UnixStreamServer(f"{folder}/docker.sock", Handler) as server:
            server.folder = folder
            server.replies = {"/containers/json?all=1": chunked(listing())}
            monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/docker.sock")
            thread = threading.Thread(target=server.serve_forever, args=[0.02])
            thread.start()
            yield server
            server.shutdown()
            thread.join()


def set_pid(engine, pid):
    engine.replies[f"/containers/{WEB}/json"] = plain(json.dumps({"State": {"Pid": pid}}))


def test_a_container_without_a_cgroup_goes_by_its_mounts(engine, start, build):
    need_root()
    inside = start("unshare", "--mount", build("tenant.c", "-DNAME=red_work"))
    start(build("tenant.c", "-DNAME=blue_work"))
    wait_until(lambda: Path(f"/proc/{inside.pid}/comm").read_text() == "tenant\n", "exec")
    set_pid(engine, inside.pid)
    sear("record", "--container", "web", "--duration", "0.4")
    assert folded().share(";main;red_work") > 90
    assert folded("profile.sear", "--container", "web") == folded()


def test_a_pid_that_is_not_a_containers_is_refused(engine, start):
    set_pid(engine, start("sleep", "600").pid)
    message = sear("record", "--container", "web", status=1).stderr
    assert "cannot see its processes" in message and "--pid=host" in message


@pytest.mark.parametrize("reply, words", [
    ("", "not HTTP"), (plain("<html>"), "not JSON"), (plain("{}", "403 No"), "status 403"),
    (chunked(listing())[:-30], "cut short"), (plain("{}"), "no such container: db"),
    (chunked("")[:-5] + "ffffffffffffffff\r\n", "cut short"),
    (plain(listing()), "db is not running: it is exited")])
def test_each_answer_gets_its_message(engine, reply, words):
    engine.replies["/containers/json?all=1"] = reply
    assert words in sear("record", "--container", "db", status=1).stderr


@pytest.mark.parametrize("items, words", [(20001, "lists more than 20000 containers"),
                                          (2**25, "Message too long")])
def test_an_endless_answer_is_refused(engine, items, words):
    engine.replies["/containers/json?all=1"] = plain("[" + "0," * items + "0]")
    assert words in sear("record", "--container", "db", status=1).stderr


def test_a_name_from_an_engine_stays_text(engine):
    engine.replies["/containers/json?all=1"] = plain(listing(name="/evil\x1b[2J"))
    message = sear("record", "--container", "nothing", status=1).stderr
    assert "evil" in message and "\x1b" not in message


def test_container_host_and_other_schemes(engine, monkeypatch):
    monkeypatch.setenv("CONTAINER_HOST", os.environ["DOCKER_HOST"])
    monkeypatch.setenv("DOCKER_HOST", "ssh://elsewhere.invalid")
    message = sear("record", "--container", "nothing", status=1).stderr
    assert "only a unix:// socket" in message and f"{WEB[:12]}  web" in message


@pytest.mark.parametrize("path, settings", [
    ("/run/docker.sock", {}), ("/run/podman/podman.sock", {}),
    ("/run/user/77/podman/podman.sock", {"SUDO_UID": "77"}),
    ("/run/mine/docker.sock", {"XDG_RUNTIME_DIR": "/run/mine"})])
def test_the_usual_sockets(engine, path, settings):
    need_root()
    script = ("mount -t tmpfs none /run && mount -t tmpfs none /var/lib && "
              'mkdir -p "${1%/*}" && ln -s "$0" "$1" && shift && exec "$@"')
    result = run("unshare", "--mount", "sh", "-c", script, f"{engine.folder}/docker.sock", path,
                 SEAR, "record", "--container", "db", status=1,
                 env={"PATH": os.environ["PATH"], **settings})
    assert "db is not running" in result.stderr
