"""Makes the pictures in docs/images: runs the built sear in tmux, and draws its screens as SVG."""
import dataclasses
import html
import os
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Iterator, Optional

ROOT = Path(__file__).resolve().parent.parent
SEAR = str(ROOT / "build" / "sear")
PROGRAMS = ROOT / "tests" / "programs"
COLUMNS, ROWS = 100, 24
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 18, 8
PAPER, INK = "#1c1f24", "#d8dee9"
BASIC = ["#000000", "#ff6b6b", "#8fd07a", "#e5c07b", "#3b6ea5", "#c678dd", "#6cc7d4", "#ffffff"]
# Hashes and sorts with the JDK's own classes, so that its stacks are those of real Java.
JAVA = """import java.util.*;
public class Shop {
    static int stock(Random random) {
        Map<String, Integer> shelves = new TreeMap<>();
        for (int i = 0; i < 200; i++) shelves.merge("item" + random.nextInt(500), 1, Integer::sum);
        return shelves.size();
    }
    static int bill(Random random) { return String.format("%.2f", random.nextDouble()).length(); }
    public static void main(String[] words) {
        Random random = new Random(1);
        for (long sum = 0; sum >= 0; sum += stock(random))
            for (int i = 0; i < 30; i++) sum += bill(random);
    }
}"""


def palette(number: int) -> str:
    if number >= 232:
        return "#" + f"{8 + 10 * (number - 232):02x}" * 3
    parts = [(number - 16) // 36, (number - 16) // 6 % 6, (number - 16) % 6]
    return "#" + "".join(f"{55 + 40 * part if part else 0:02x}" for part in parts)


@dataclasses.dataclass
class Style:
    ink: str = INK
    paper: str = PAPER
    modes: frozenset[int] = frozenset()

    def apply(self, codes: Iterator[int]) -> None:
        for code in codes:
            if code == 0:
                self.ink, self.paper, self.modes = INK, PAPER, frozenset()
            elif code < 30:
                self.modes |= {code}
            else:
                colour = (palette([next(codes), next(codes)][1]) if code % 10 == 8
                          else None if code % 10 == 9 else BASIC[code % 10])
                if code < 40:
                    self.ink = colour or INK
                else:
                    self.paper = colour or PAPER


def draw_run(text: str, column: int, row: int, style: Style) -> Iterator[str]:
    ink, paper = (style.paper, style.ink) if 7 in style.modes else (style.ink, style.paper)
    x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
    if paper != PAPER:
        yield (f'<rect x="{x:.1f}" y="{y}" width="{len(text) * CELL_WIDTH:.1f}" '
               f'height="{CELL_HEIGHT}" fill="{paper}"/>')
    look = ' font-weight="bold"' * (1 in style.modes) + ' opacity=".6"' * (2 in style.modes)
    for words in re.finditer(r"\S+( \S+)*", text):
        yield (f'<text x="{x + words.start() * CELL_WIDTH:.1f}" y="{y + 14}" fill="{ink}"{look} '
               f'textLength="{len(words[0]) * CELL_WIDTH:.1f}">{html.escape(words[0])}</text>')


def draw(screen: str) -> str:
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
             'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14">',
             f'<rect width="100%" height="100%" rx="6" fill="{PAPER}"/>']
    style = Style()
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for codes, text in re.findall(r"(?:\x1b\[([\d;]+)m|([^\x1b]+))", line):
            style.apply(int(code) for code in codes.split(";") if code)
            parts += draw_run(text, column, row, style) if text else []
            column += len(text)
    return "\n".join([*parts, "</svg>\n"])


def tmux(*words: str) -> str:
    return subprocess.run(["tmux", "-u", "-S", "socket", "-f", "/dev/null", *words], check=True,
                          text=True, stdout=subprocess.PIPE).stdout


def shoot(name: str, arguments: list[str], keys: list[str], ready: Optional[str] = None) -> None:
    tmux("new-session", "-d", "-s", name, "-x", str(COLUMNS), "-y", str(ROWS),
         shlex.join(["env", "-u", "NO_COLOR", "TERM=screen-256color", SEAR, *arguments]))
    try:
        while not re.search(ready or "keys", tmux("capture-pane", "-p")):
            time.sleep(0.1)
        tmux("send-keys", *keys)
        time.sleep(1)
        (ROOT / "docs" / "images" / f"{name}.svg").write_text(draw(tmux("capture-pane", "-peN")))
    finally:
        tmux("kill-session")


def main() -> None:
    os.environ["LC_ALL"] = "C.UTF-8"
    (ROOT / "docs" / "images").mkdir(exist_ok=True)
    tmux("start-server", ";", "set", "-s", "exit-empty", "off")
    Path("Shop.java").write_text(JAVA)
    subprocess.run(["javac", "Shop.java"], check=True)
    subprocess.run(["gcc", "-O2", "-g", PROGRAMS / "hot_loop.c", "-o", "hot_loop"], check=True)
    subprocess.run([SEAR, "record", "-q", "-o", "loop.sear", "./hot_loop"], check=True)
    shoot("annotate", ["annotate", "-i", "loop.sear"], [*"/jne", "Enter"])
    with subprocess.Popen(["java", "Shop"]) as jvm:
        try:
            time.sleep(5)
            subprocess.run([SEAR, "record", "-q", "--duration", "3", "-p", str(jvm.pid)],
                           check=True)
            shoot("top", ["top", "-p", str(jvm.pid)], ["Enter"], r"\d{4} samples")
        finally:
            jvm.kill()
    shoot("report", ["report"], [*"/Shop.", "Enter", "Enter", "Down", "Enter"])
    shoot("flame", ["report"], ["g", "Up"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            main()
        finally:
            tmux("kill-server")
