"""Pictures of the terminal and the HTML report, from the demo's blocked candidate.

    python scripts/screenshots.py                  # those in docs/images
    python scripts/screenshots.py --review FOLDER  # every width and theme, to look over

It needs the `dev` extra, and `chromium` on PATH.
"""

import argparse
import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from tests.support.browser import chromium  # noqa: E402

SCREENS = {"phone": (390, 844), "desktop": (1280, 900)}
COLORS = [(40, 44, 50), (255, 138, 128), (92, 203, 139), (229, 181, 74), (134, 181, 255)]
COLORS += [(195, 161, 250), (110, 200, 215), (230, 232, 234)]
THEME = TerminalTheme((22, 25, 29), (230, 232, 234), COLORS)
TERMINAL = """<pre style="display: inline-block; margin: 0; padding: 20px 24px;
font: 14px/1.4 'DejaVu Sans Mono', monospace; color: {foreground}; background: {background}"
>{code}</pre>"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--review", type=Path, metavar="FOLDER", help="write the whole set here")
    review = parser.parse_args().review
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        demo = Path(scratch, "support-assistant")
        script = ROOT / "examples/support-assistant/demo.py"
        subprocess.run([sys.executable, script, demo], check=True, stdout=subprocess.DEVNULL)
        subprocess.run(["git", "switch", "--quiet", "candidate-B"], check=True, cwd=demo)
        report = (demo / "reports/B.html").as_uri()
        if review:
            for columns in (80, 140):
                terminal(browser, demo, columns, review / f"terminal-{columns}.png")
            review_set(browser, report, review)
        else:
            terminal(browser, demo, 80, ROOT / "docs/images/terminal.png")
            page = browser.new_page(viewport={"width": 1200, "height": 1178})
            page.goto(report)
            page.screenshot(path=ROOT / "docs/images/report.png")
            page.set_viewport_size({"width": 1088, "height": 822})
            page.locator(".culprits a").first.click()
            page.screenshot(path=ROOT / "docs/images/case.png")


def terminal(browser, demo, columns, path):
    """Each picture is of a first attempt, so the run is made in a fresh clone."""
    clone = demo.with_name(f"columns-{columns}")
    subprocess.run(["git", "clone", "--quiet", demo, clone], check=True)
    command = ["shipworthy", "run", "--stage", "merge"]
    environment = {"PATH": os.environ["PATH"], "FORCE_COLOR": "1", "COLUMNS": str(columns)}
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=clone, env=environment, capture_output=True
    )
    if done.returncode != 1:
        sys.exit(f"Candidate B should be blocked, and exited {done.returncode}.")
    console = Console(record=True, width=columns, file=io.StringIO())
    console.print(Text.assemble(("$ ", "dim"), " ".join(command), "\n"))
    console.print(Text.from_ansi(done.stdout.decode().rstrip()))
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.set_content(console.export_html(theme=THEME, code_format=TERMINAL, inline_styles=True))
    page.locator("pre").evaluate("(pre, columns) => pre.style.width = `${columns}ch`", columns)
    page.locator("pre").screenshot(path=path)


def review_set(browser, report, folder):
    for screen, (width, height) in SCREENS.items():
        for theme in ("light", "dark"):
            page = browser.new_page(viewport={"width": width, "height": height}, color_scheme=theme)
            page.goto(report)
            page.screenshot(path=folder / f"report-{screen}-{theme}.png", full_page=True)
            page.locator(".culprits a").first.click()
            page.screenshot(path=folder / f"case-{screen}-{theme}.png")


if __name__ == "__main__":
    main()
