"""The site in Chromium."""

import os
import shutil
import threading
from pathlib import Path

import pytest

from benchsite.site.serve import site_server
from tests.site.conftest import MODELS
from tests.support.needs import need

pytestmark = pytest.mark.slow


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


@pytest.mark.parametrize("script", [True, False])
def test_from_the_overview_to_a_broken_items_two_answers(story, visit, script):
    story("build")
    page = visit("index.html", java_script_enabled=script)
    page.get_by_role("link", name="regressed").click()
    card = page.locator(".card").first
    assert card.locator("header a").inner_text() == "q2"
    base, head = card.locator(".pair pre").all()
    assert (base.inner_text(), head.inner_text()) == ("3", "103")
    assert base.bounding_box()["y"] == head.bounding_box()["y"]
    card.get_by_role("link").click()
    assert "What is 2 + 1?" in page.locator(".card:target").inner_text()
    assert page.locator("form.filter").is_visible() == script


def test_sorting(story, visit):
    story("build")
    table = visit("suites/sums.html").locator("table").first
    orders = []
    for column in ("Cost/1k", "Cost/1k", "Score", "Model", "Model"):
        table.get_by_role("button", name=column).click()
        orders.append(table.locator("tbody td:nth-child(2)").first.inner_text())
    assert orders == ["large", "small", "large", "large", "small"]


def test_filtering_reaches_every_page_of_a_run(plain, visit):
    plain.suite(250)
    run = plain.measure(wrong={2, 3, 240})["id"]
    plain("build")
    page = visit(f"runs/{run}.html")

    def shown():
        return page.locator(".card:visible > header strong").all_inner_texts()

    page.get_by_label("Status").select_option("fail")
    assert shown() == ["q2", "q3"]
    page.get_by_label("Group").select_option("even")
    assert shown() == ["q2"]
    page.get_by_label("Text").fill("what is 240")
    assert shown() == []
    page.locator(".elsewhere").get_by_role("link", name="q240").click()
    assert "341" in page.locator(".card:target").inner_text()


@pytest.mark.parametrize("root", ["file"], indirect=True)
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_kind_of_page_fits_a_phone_and_passes_axe(story, visit, root, theme):
    axe = Path(
        need(
            os.environ.get("BENCHSITE_TEST_AXE"), "set BENCHSITE_TEST_AXE to axe-core's axe.min.js"
        )
    )
    story.write(
        "about.md", "# About\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```\n" + "long" * 90 + "\n```"
    )
    story.configure(
        MODELS | {"a-very-long-name" * 5: {}}, reference="large", pages="about.md", recent_runs=1
    )
    story.server.script = lambda _: "<think>hm</think>" + "unbroken" * 99
    story("run", "--model", "a-very-long-name" * 5, "--repeats", 2)
    story.measure("--model", "small", errors=range(5), code=3)
    story("build")
    site = story.path / "site"
    pages = sorted(path.relative_to(site).as_posix() for path in site.rglob("*.html"))
    page = visit("index.html", viewport={"width": 375, "height": 700}, color_scheme=theme)
    findings = []
    for name in pages:
        page.goto(f"{root}/{name}")
        if page.evaluate("document.documentElement.scrollWidth") > 375:
            findings.append((name, "scrolls sideways"))
        page.evaluate(axe.read_text(encoding="utf-8"))
        violations = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")[
            "violations"
        ]
        findings += [
            (name, v["id"], v["nodes"][0]["html"])
            for v in violations
            if v["impact"] in ("serious", "critical")
        ]
    assert {name.partition("/")[0] for name in pages} >= {
        "diffs",
        "history",
        "models",
        "runs",
        "suites",
        "versus",
    }
    assert findings == []
