"""The web page in Chromium: time to first paint, and from a keystroke to its results on the screen.

    python bench/web.py FOLDER [--refined]

FOLDER holds Markdown files, and is only read: a copy of it is used. The targets are for 30,000 memories.
Without --refined, the encoder is still working through the folder in the background, as on a first run.
"""

import argparse
import random
import re
import shutil
import statistics
from pathlib import Path

from harness import KB, report, run, scratch, spread
from playwright.sync_api import Browser, Page, sync_playwright

LOADS = 7
QUERIES = 12
KEYSTROKES = 22

# Each time ends just after the frame that shows the rows has been drawn.
PROBE = """
window.times = {keys: []};
const afterPaint = (then) => requestAnimationFrame(() => setTimeout(then));
let pressed = null;
addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
new MutationObserver(() => {
  if (pressed) {
    const start = pressed;
    if (document.querySelector(".rows").dataset.query !== document.querySelector("input").value) return;
    pressed = null;
    afterPaint(() => times.keys.push(performance.now() - start));
  } else afterPaint(() => (times.rows ??= performance.now()));
}).observe(document, {subtree: true, attributeFilter: ["data-query"]});
"""


def open_page(browser: Browser, url: str) -> Page:
    """With nothing cached."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.add_init_script(PROBE)
    page.wait_for_timeout(500)  # The new tab's own start-up is not the page's.
    page.goto(url)
    wait_until(page, "times.rows && performance.getEntriesByName('first-contentful-paint').length")
    return page


def wait_until(page: Page, condition: str) -> None:
    for _ in range(1000):
        page.wait_for_timeout(100)
        if page.evaluate(condition):
            return
    raise SystemExit(f"the page never reached {condition}")


def not_markdown(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if not (name.endswith(".md") or Path(folder, name).is_dir())]


def queries(folder: Path) -> list[str]:
    """The start of the names of some files, as words."""
    files = random.Random(1).choices(sorted(folder.rglob("*.md")), k=QUERIES)
    return [" ".join(re.findall("[a-z]+", file.stem.lower()))[:KEYSTROKES] for file in files]


def measure(browser: Browser, url: str, typed: list[str]) -> None:
    paints, lists = [], []
    for _ in range(LOADS):
        page = open_page(browser, url)
        paints.append(page.evaluate("performance.getEntriesByName('first-contentful-paint')[0].startTime"))
        lists.append(page.evaluate("times.rows"))
        page.close()
    for name, times in {"first paint (target 300 ms)": paints, "first list of memories": lists}.items():
        report(name, f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")

    page = open_page(browser, url)
    report("memories", page.locator(".tally", has_text="memories").inner_text())
    report("index", page.locator("#indexing:visible").all_inner_texts() or "complete")
    box, pressed = page.get_by_role("searchbox"), 0
    for query in typed:
        box.fill("")
        page.wait_for_timeout(200)
        for character in query:
            page.keyboard.type(character)
            pressed += 1
            wait_until(page, f"times.keys.length >= {pressed}")
    times = sorted(page.evaluate("times.keys"))
    report(f"keystroke to results, {len(times)} keys (target 50 ms)", spread(times))
    report("keystrokes within the target", f"{sum(time <= 50 for time in times) / len(times):.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--refined", action="store_true", help="wait for the index to be complete first")
    args = parser.parse_args()
    chromium = shutil.which("chromium") or parser.error("Chromium is not on PATH")
    with scratch() as home, sync_playwright() as driver:
        folder = shutil.copytree(args.folder, home / "memories", ignore=not_markdown)
        kb = (KB, "--dir", str(folder))
        try:
            run(*kb, *(["index"] if args.refined else ["search", "warm"]))
            browser = driver.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
            measure(browser, run(*kb, "web", "--no-browser").strip(), queries(folder))
        finally:
            run(*kb, "daemon", "stop")


if __name__ == "__main__":
    main()
