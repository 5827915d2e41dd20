"""The controls of a leaderboard and of its chart, in Chromium."""

import csv
import json
from pathlib import Path

import pytest

from tests.support.sites import reload_page

pytestmark = pytest.mark.slow

NAMES = [f"m{number:02}" for number in range(16)]
FORMULA = '=1+1,"x"</script>'
on_file_only = pytest.mark.parametrize("root", ["file"], indirect=True)


@pytest.fixture
def board(repo, measure):
    """Sixteen models on two suites. mNN gets NN sums wrong, until m09 regresses on both."""
    models = {}
    for number, name in enumerate(NAMES):
        price = 20 - number if number % 4 else 30 - number
        models[name] = {
            "price": {"input": price, "output": 0},
            "labels": {"size": ("small", "large")[number % 2]},
            "about": {
                "license": ("MIT", "mit")[number % 2] if number < 6 else FORMULA,
                "released": f"2025-{number % 12 + 1:02}",
            },
        }
    repo.configure(models)
    repo.suite(20, name="more")
    checks = [{"type": "length", "max_characters": 2, "name": "short", "weight": 0}]
    repo.suite(20, checks=checks)
    measure("Begin", **{name: range(number) for number, name in enumerate(NAMES)})
    repo.last_step = measure("Measure again", "--model", "m09", m09=range(20))
    repo("build")
    return repo


def shown(page):
    return (
        page.locator(".board")
        .first.locator("tbody tr:visible td:nth-child(2) > a")
        .all_inner_texts()
    )


def go_back(page):
    address = page.url
    page.go_back()
    page.wait_for_function("address => location.href !== address", arg=address)


def download(page, name):
    with page.expect_download() as event:
        page.get_by_role("button", name=f"Download {name}").first.click()
    return Path(event.value.path()).read_text(encoding="utf-8")


def test_a_narrowed_board_survives_reload_back_and_a_pasted_link(board, visit, root):
    page = visit("suites/sums.html")
    whole_board = shown(page)
    page.get_by_label("Search").press_sequentially("mit M0")
    assert shown(page) == NAMES[:6]
    page.get_by_text("Filters").click()
    page.get_by_label("large").check()
    assert shown(page) == ["m01", "m03", "m05"]
    page.get_by_label("Cost/1k up to").fill("0.18")
    page.keyboard.press("Escape")
    page.get_by_text("Columns").click()
    page.get_by_label("short").check()
    page.get_by_label("odd").check()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Cost/1k").click()
    assert shown(page) == ["m05", "m03"]
    assert page.locator(".board output").inner_text() == "2 of 16"

    def view(page):
        return page.locator(".board").inner_text(), page.get_by_label("Search").input_value()

    narrowed = view(page)
    assert page.locator(".board tr:visible td.added").all_inner_texts() == [
        *["75.0%", "80.0%"],
        *["85.0%", "90.0%"],
    ]
    assert view(visit(page.url.removeprefix(f"{root}/"))) == narrowed
    reload_page(page)
    assert view(page) == narrowed

    go_back(page)
    assert shown(page) == ["m03", "m05"]
    # Each choice is one step back, however many keys were typed for it.
    for _ in range(5):
        go_back(page)
    assert (shown(page), page.locator(".added").count()) == (whole_board, 0)


@on_file_only
def test_the_download_is_what_is_on_the_screen(board, visit):
    page = visit("index.html?label.size=small&q=m1&show=group.sums:+odd&sort=-model")
    assert shown(page) == ["m14", "m12", "m10"]
    rows = list(csv.DictReader(download(page, "CSV").splitlines()))
    assert [(row["model"], row["group.sums: odd"]) for row in rows] == [
        ("m14", "0.3"),
        ("m12", "0.4"),
        ("m10", "0.5"),
    ]
    whole = {
        row["model"]: row
        for row in csv.DictReader(board.read("site/data/overall.csv").splitlines())
    }
    assert all(row.items() <= whole[row["model"]].items() for row in rows)
    assert "group.sums: even" not in rows[0]
    assert rows[0]["about.license"] == f"'{FORMULA}"
    records = json.loads(download(page, "JSON"))["rows"]
    assert [(row["model"], row["about.license"]) for row in records] == [
        (name, FORMULA) for name in shown(page)
    ]

    page.get_by_role("button", name="Clear").click()
    assert (len(shown(page)), page.evaluate("location.search")) == (16, "")
    assert shown(visit("index.html?about.license=MIT&since=2025-04-15")) == ["m03", "m04", "m05"]
    both_sizes = visit("index.html?label.size=small&label.size=large&q=m1")
    assert (shown(both_sizes), both_sizes.locator(".chart .faded .marker").count()) == (
        NAMES[10:],
        10,
    )
    assert shown(visit("index.html?best=1&q=mit")) == ["m00", "m01", "m02", "m03", "m05"]


@on_file_only
def test_each_board_of_a_past_page_has_its_own_place_in_the_address(board, visit):
    page = visit(f"history/{board.last_step}.html?sums.q=m03")
    overall, more, sums = page.locator(".board").all()
    counts = [table.locator("tbody tr:visible").count() for table in (overall, more, sums)]
    assert counts == [16, 0, 1]
    overall.get_by_role("link", name="more", exact=True).click()
    more.wait_for()
    assert more.locator("tbody tr:visible").count() == 16


@on_file_only
def test_the_chart_shows_any_model_and_leads_to_a_regressions_diff(board, visit):
    page = visit("suites/sums.html")
    chart = page.locator("figure.choosable")
    regression = chart.get_by_role("link", name="m09: 0.0%, regressed")
    assert (chart.locator("input:checked").count(), regression.count()) == (7, 0)
    chart.get_by_role("button", name="None").click()
    chart.get_by_role("checkbox", name="m09").check()
    reload_page(page)
    assert chart.get_by_role("link").count() == 2
    assert regression.locator(".regression").is_visible()
    plot = chart.locator(".plot > svg").bounding_box()
    marker = regression.locator(".marker").bounding_box()
    assert marker["y"] + marker["height"] / 2 == pytest.approx(plot["y"] + plot["height"], abs=1)
    regression.focus()
    page.keyboard.press("Enter")
    page.wait_for_url(f"**/diffs/{board.last_step}.html#sums--m09", wait_until="networkidle")


@on_file_only
@pytest.mark.parametrize(("width", "script"), [(375, True), (375, False), (1440, True)])
def test_the_headings_and_the_model_stay_in_view(board, visit, width, script):
    viewport = {"width": width, "height": 500}
    page = visit("suites/sums.html", viewport=viewport, java_script_enabled=script)
    assert (len(shown(page)), page.locator("form.controls").is_visible()) == (16, script)
    last_row = page.locator(".board tbody tr").last
    last_row.locator("td").last.evaluate("cell => cell.scrollIntoView({block: 'end'})")
    elements = last_row.locator("td").all()[:2]
    if script:
        page.evaluate("new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))")
        elements.append(page.locator(".board th").last)
    for element in elements:
        box = element.bounding_box()
        assert 0 <= box["x"] <= width - box["width"]
        assert -1 <= box["y"] < 500
    assert page.locator(".board tbody tr").first.bounding_box()["y"] < 0


@on_file_only
@pytest.mark.parametrize(("width", "theme"), [(375, "dark"), (1440, "light")])
def test_the_controls_pass_axe(board, visit, root, accessibility_findings, width, theme):
    page = visit("index.html", viewport={"width": width, "height": 700}, color_scheme=theme)
    findings = []
    for name in (
        "index.html?q=m0&show=score.sums:+short",
        "suites/sums.html?line=m09&sort=-score",
        f"history/{board.last_step}.html?sums.best=1",
    ):
        page.goto(f"{root}/{name}")
        for panel in ("Filters", "Columns"):
            page.get_by_text(panel).first.click()
            findings += [(name, panel, finding) for finding in accessibility_findings(page)]
    assert findings == []
