import os
import shutil
import threading
from pathlib import Path

import pytest

from benchsite.site.serve import site_server
from tests.support.needs import need
from tests.support.server import adding

MODELS = {
    "small": {"price": {"input": 1, "output": 2}},
    "large": {"price": {"input": 5, "output": 9}},
}


@pytest.fixture
def measure(repo):
    """Return a function that commits the files, runs every model, and returns the results' commit.

    Its keyword arguments give, for each model, the items that it gets wrong.
    """

    def measure(subject, *arguments, **wrong):
        repo.commit(subject)
        repo.server.script = lambda request: adding(wrong.get(request.body["model"], ()))(request)
        repo("run", "--commit", *arguments)
        return repo.git("rev-parse", "HEAD")[:12]

    return measure


@pytest.fixture
def story(repo, measure):
    """Two models on 40 sums. The second prompt breaks ten of the small model's."""
    repo.suite(40)
    repo.configure(MODELS)
    first = measure("Begin", small={0, 1}, large={0})
    repo.suite(40, system="Be terse.")
    repo.steps = [first, measure("Shorten the prompt", small={0, *range(2, 12)}, large={0})]
    return repo


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    program = need(path, "no chromium on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture(params=["file", "http"])
def root(request, tmp_path):
    """Where the site will be: a folder, or a sub-path on a server."""
    if request.param == "file":
        yield (tmp_path / "project/site").as_uri()
        return
    with site_server(tmp_path, 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/project/site"
        server.shutdown()


@pytest.fixture
def visit(browser, root):
    """Return a function that opens a page. Any error or outside request in it fails the test."""
    contexts = []
    problems = []

    def on_console_message(message):
        if message.type in ("error", "warning"):
            problems.append(message.text)

    def on_request(request):
        if not request.url.startswith(root):
            problems.append(request.url)

    def visit(name, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("console", on_console_message)
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("requestfailed", lambda request: problems.append(request.url))
        page.on("request", on_request)
        # Chromium fetches the icon after the page has loaded. Leaving the page before then would
        # abort that request, and it would count as a failed one.
        page.goto(f"{root}/{name}", wait_until="networkidle")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def accessibility_findings():
    """Return a function that lists axe's serious findings on a page, and any sideways scrolling."""
    reason = "set BENCHSITE_TEST_AXE to axe-core's axe.min.js"
    axe = Path(need(os.environ.get("BENCHSITE_TEST_AXE"), reason)).read_text(encoding="utf-8")

    def find(page):
        findings = []
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            findings.append("scrolls sideways")
        page.evaluate(axe)
        report = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")
        for violation in report["violations"]:
            if violation["impact"] in ("serious", "critical"):
                findings.append((violation["id"], violation["nodes"][0]["html"]))
        return findings

    return find
