"""Debian's Tomcat and JDK in a container, with no JVM flags, and load for it from `ab`."""
import collections
import json
import re
import shutil
from pathlib import Path

from containers import place, wait_until
from support import run, sear

JDK = next(Path("/usr/lib/jvm").glob("java-17-openjdk-*"), Path("/usr/lib/jvm/java-17-openjdk"))
HOME = Path("/usr/share/tomcat10")
# Without it every JSP answers 500.
JSP_COMPILER = Path("/usr/share/java/eclipse-jdt-core.jar")
NEEDED = [JDK / "bin" / "java", HOME / "skel", JSP_COMPILER, Path("/usr/bin/ab")]
URL = "http://127.0.0.1:8080/"
REQUEST_THREAD = r"^http-nio-8080-exec-\d+"

PAGE = """<%@ page session="false" import="java.util.*" %><%
    Map<String, Integer> squares = new TreeMap<>();
    for (int i = 0; i < 50; i++) squares.put("n" + i, i * i);
    for (Map.Entry<String, Integer> entry : squares.entrySet())
        out.println(String.format("<li>%s: %d</li>", entry.getKey(), entry.getValue()));
%>"""


def make_root(engine):
    """Everything is under /opt, where the host has none of it."""
    root = engine.root({"/opt/tomcat/webapps/ROOT/index.jsp": PAGE})
    shutil.copytree(JDK, root / "opt/java", ignore=shutil.ignore_patterns(
        "jmods", "src.zip", "ct.sym", "docs", "legal", "man", "classes_nocoops.jsa"))
    for library in ["server/libjvm.so", "libzip.so", "libnio.so", "libjli.so"]:
        for needed in re.findall(r"(/\S+) \(0x", run("ldd", JDK / "lib" / library).stdout):
            if not needed.startswith(str(JDK)):
                place(root, needed, Path(needed).read_bytes())
    for folder in [HOME / "bin", HOME / "lib", HOME / "skel/conf"]:
        shutil.copytree(folder, root / "opt/tomcat" / folder.name)
    shutil.copy(JSP_COMPILER, root / "opt/tomcat/lib")
    return root


def listens(container):
    tables = run("cat", *(f"/proc/{container.pid}/net/{name}" for name in ["tcp", "tcp6"]),
                 status=None).stdout
    assert tables, f"Tomcat has ended: {container.engine.command('logs', container.name)}"
    return f":{8080:X} " in tables


def answers(container):
    page = container.exec("wget", "-q", "-O", "-", URL, status=None).stdout
    return "<li>n7: 49</li>" in page


def start(engine, root):
    container = engine.run(root, "/opt/java/bin/java", "-Dcatalina.home=/opt/tomcat", "-cp",
                           "/opt/tomcat/bin/bootstrap.jar:/opt/tomcat/bin/tomcat-juli.jar",
                           "org.apache.catalina.startup.Bootstrap", name="tomcat")
    # Asking costs a process in the container, so first wait for the port.
    wait_until(lambda: listens(container), "Tomcat's port", timeout=180)
    wait_until(lambda: answers(container), "Tomcat's page", timeout=180)
    return container


def load(container, requests, most_seconds=100):
    """The command that sends so many requests from inside the container's network."""
    return ["nsenter", "-t", container.pid, "-n", "ab", "-q", "-k", "-c", 8, "-t", most_seconds,
            "-n", requests, URL]


def requests_per_second(report):
    assert re.search(r"Failed requests: +0\n", report) and "Non-2xx" not in report, report
    return float(re.search(r"Requests per second: +([\d.]+)", report)[1])


def whole_and_named(path):
    """Percentages of the request threads' stacks, and of their frames in generated code."""
    profile = json.loads(sear("export", "--format", "json", "-i", path).stdout)
    counts = collections.Counter(
        sample["stack"] for sample in profile["samples"]
        if re.match(REQUEST_THREAD, profile["threads"][sample["thread"]]["name"]))
    whole = generated = named = 0
    for stack, count in counts.items():
        frames = [profile["frames"][index] for index in profile["stacks"][stack]]
        names = [frame["function"] for frame in frames if frame["kind"] in ["jit", "interpreted"]]
        whole += count * (frames[0]["kind"] != "truncated")
        generated += count * len(names)
        named += count * sum(not name.startswith("[") and name != "Interpreter" for name in names)
    assert counts.total() > 100, "the request threads were hardly sampled"
    return 100 * whole / counts.total(), 100 * named / generated
