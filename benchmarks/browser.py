"""Measures how long the views that the browser draws take to appear, in Chromium."""

import shutil
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from playwright.sync_api import Browser, sync_playwright

from benchmarks.git import git

# This gives the milliseconds from the start of the navigation to the frame after the view is drawn.
_TIME_UNTIL_DRAWN = """() => new Promise((resolve) => {
  const check = () => {
    const isDrawn = document.querySelector("[aria-busy=false] .drawn table") !== null;
    requestAnimationFrame(isDrawn ? () => resolve(performance.now()) : check);
  };
  check();
})"""
_MILLISECONDS_PER_SECOND = 1000


def view_seconds(project: Path, first_full_commit: int, rounds: int) -> tuple[float, float]:
    """Return the median wall time of a comparison, and that of an item's page.

    The comparison is the widest that the history has: every suite and model, between the commit at
    this index, which is the first to have them all, and the newest. Each round opens the files with
    an empty cache.
    """
    commits = git(project, "rev-list", "--reverse", "HEAD").split()
    comparison = urlencode({"base": commits[first_full_commit], "head": commits[-1]})
    item = urlencode({"suite": "sums", "id": "item-00001"})
    site = (project / "site").as_uri()
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        raise SystemExit("Install Chromium, so that the browser's views can be timed.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        return (
            _median_seconds(browser, f"{site}/compare.html?{comparison}", rounds),
            _median_seconds(browser, f"{site}/item.html?{item}", rounds),
        )


def _median_seconds(browser: Browser, url: str, rounds: int) -> float:
    times = []
    for _ in range(rounds):
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(url, wait_until="commit")
            times.append(page.evaluate(_TIME_UNTIL_DRAWN) / _MILLISECONDS_PER_SECOND)
    return median(times)
