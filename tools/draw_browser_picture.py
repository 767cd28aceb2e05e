"""Makes docs/images/browser.png from a recording of tests/programs/stall.c.

Usage: /usr/bin/python3 tools/draw_browser_picture.py, after ./dev test has installed the browser.
"""
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PICTURE = ROOT / "docs" / "images" / "browser.png"
SECONDS = 30
VIEW = "range=14.2,17.2&fold=all"


def record_page(folder: Path) -> Path:
    subprocess.run(["gcc", "-O2", "-g", "-pthread", "-D_GNU_SOURCE", "-o", folder / "service",
                    ROOT / "tests" / "programs" / "stall.c"], check=True)
    subprocess.run([ROOT / "build" / "sear", "flame", "-F", "4000", "-o", "page.html", "--",
                    "./service", str(SECONDS)], cwd=folder, check=True)
    return folder / "page.html"


def photograph(page: Path) -> None:
    steps = ["page.setViewportSize({ width: 1280, height: 700 })",
             f"page.goto({json.dumps(f'{page.as_uri()}#{VIEW}')})",
             f"page.screenshot({{ path: {json.dumps(str(PICTURE))} }}).then(() => null)"]
    driver = ["env", "PAGE_SCALE=1.5", "node", str(ROOT / "tests" / "drive_page.mjs"),
              shutil.which("chromium") or "chromium"]
    answers = subprocess.check_output(driver, text=True,
                                      input="".join(json.dumps(step) + "\n" for step in steps))
    for answer in map(json.loads, answers.splitlines()):
        if answer["troubles"]:
            raise SystemExit("\n".join(answer["troubles"]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        photograph(record_page(Path(temporary)))
