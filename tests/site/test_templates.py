"""A project's own templates: what they can do, what they cannot, and how mistakes are reported."""

import codecs
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from markupsafe import Markup

from benchsite.errors import UserError
from benchsite.render.blocks import Code, Paragraph, Quote, SideBySide, Strong, TextDiff
from benchsite.render.templating import Templates
from benchsite.render.templating.sandbox import Sandbox
from benchsite.render.templating.sources import UserTemplate, built_in_names, read_built_in
from benchsite.render.writers.html import write_html
from benchsite.site.template_folder import read_template_folder
from tests.site.conftest import MODELS
from tests.support.sites import Page, broken_links, contents

FOOTER = """
    {% extends "benchsite/page.html" %}
    {% block footer %}<footer>Run by the evals team</footer>{{ super() }}{% endblock %}
"""


def overriding(files):
    """Return the templates of a project whose folder "theme" holds these files."""
    return Templates({name: UserTemplate(f"theme/{name}", text) for name, text in files.items()})


def problem_with(files):
    """Return the message that checking the files, and then rendering a quote with them, gives."""
    templates = overriding(files)

    def check_and_render():
        templates.check()
        write_html([Quote("Prompt", "hello")], "index", templates)

    with pytest.raises(UserError) as caught:
        check_and_render()
    return str(caught.value)


@pytest.fixture
def themed(plain):
    """A project with no results, whose templates add a footer."""
    plain.configure(templates="theme")
    plain.write("theme/page.html", FOOTER)
    return plain


@pytest.mark.slow
def test_overrides_extend_include_or_replace_the_built_in_templates(story):
    story.configure(MODELS, templates="theme")
    story.write("theme/page.html", FOOTER)
    story.write("theme/card.html", '<section>{% include "benchsite/card.html" %}</section>')
    story.write("theme/badge.svg", '<svg>{% include "parts/logo.svg" %}{{ value }}</svg>')
    story.write("theme/parts/logo.svg", "<g/>")
    story.write("theme/.gitkeep", "")
    story.write("theme/Thumbs.db", b"\xd0\xcf\x11\xe0")
    story.write("theme/desktop.ini", "[.ShellClassInfo]")
    story.write("theme/page.html~", "{% broken")
    story("build")
    site = story.path / "site"
    for path in site.rglob("*.html"):
        assert "Run by the evals team Made with benchsite" in Page(path).text
    assert "<section><article" in story.read(f"site/runs/{story.bundles()[-1].name}.html")
    assert story.read("site/badges/sums/small.svg") == "<svg><g/>72.5%</svg>\n"
    assert "evals team" not in story.read("site/index.md")
    assert broken_links(site) == []


@pytest.mark.slow
def test_copies_of_the_built_in_templates_change_nothing(story):
    story("build", "--out", "expected")
    story.configure(MODELS, templates="theme")
    for name in built_in_names():
        story.write(f"theme/{name}", read_built_in(name).encode())
    story("build")
    assert contents(story.path / "site") == contents(story.path / "expected")


@pytest.mark.slow
def test_editing_adding_or_removing_a_template_rebuilds_the_pages(themed, tmp_path):
    changes = [
        lambda: themed.write("theme/page.html", FOOTER.replace("evals", "model")),
        lambda: themed.write("theme/heading.html", '{% include "part.html" ignore missing %}'),
        lambda: themed.write("theme/part.html", "<h1>One</h1>"),
        lambda: themed.write("theme/part.html", "<h1>Two</h1>"),
        lambda: (themed.path / "theme/page.html").unlink(),
        lambda: themed.configure(),
    ]
    themed("build")
    for number, change in enumerate(changes):
        before = contents(themed.path / "site")
        change()
        themed("build")
        themed("build", "--out", tmp_path / f"cold-{number}")
        assert contents(themed.path / "site") == contents(tmp_path / f"cold-{number}"), number
        assert contents(themed.path / "site") != before, number


@pytest.mark.slow
def test_a_rebuild_with_no_change_loads_no_template_and_writes_no_page(themed):
    themed("build")
    front_page = themed.path / "site/index.html"
    modified = front_page.stat().st_mtime_ns
    script = "import sys, benchsite.cli; print(benchsite.cli.invoke(['build']), *sys.modules)"
    process = subprocess.run(
        [sys.executable, "-c", script], cwd=themed.path, capture_output=True, text=True, check=True
    )
    exit_code, *modules = process.stdout.splitlines()[-1].split()
    assert exit_code == "0"
    assert "benchsite.site.builder" in modules
    assert "benchsite.render.templating.sandbox" not in modules
    assert front_page.stat().st_mtime_ns == modified


@pytest.mark.slow
def test_a_template_that_fails_partway_leaves_the_earlier_site_as_it_was(story):
    story("build")
    before = contents(story.path / "site")
    story.configure(MODELS, templates="theme")
    story.write("theme/page.html", FOOTER)
    # The feed is among the last files, so nearly every page has been rendered when it fails.
    story.write("theme/feed.xml", "<feed>\n{{ site_titel }}</feed>")
    message = story("build", code=2).err
    assert 'theme/feed.xml:2: feed.xml has no variable "site_titel"' in message
    assert contents(story.path / "site") == before
    assert not list(story.path.glob(".benchsite/staged-site-*"))

    story.write("theme/feed.xml", "<feed>{{ site_title }}</feed>")
    story("build")
    assert ElementTree.parse(story.path / "site/feed.xml").getroot().text == "Benchmarks"


@pytest.mark.slow
def test_with_templates_a_build_still_skips_damage_and_spares_the_users_files(story):
    story.configure(MODELS, templates="theme")
    story.write("theme/page.html", FOOTER)
    story("build")
    # A wrong total shows only partway through a build, which then starts again.
    run_file = story.bundles()[-1] / "run.json"
    run_file.write_text(run_file.read_text().replace("0.725", "0.999"))
    story.write("theme/page.html", FOOTER.replace("evals", "model"))
    assert "left out" in story("build", code=2).err
    story("build", "--out", "cold", code=2)
    assert contents(story.path / "site") == contents(story.path / "cold")

    story.write("docs/index.md", "mine")
    assert "benchsite did not write the file" in story("build", "--out", "docs", code=2).err
    assert contents(story.path / "docs") == {"index.md": b"mine"}


def is_plain(value):
    """Return whether a value is made only of text, numbers, None, lists and tuples."""
    if isinstance(value, list | tuple):
        return all(is_plain(part) for part in value)
    return type(value) in (str, Markup, int, float, bool, type(None))


@pytest.mark.slow
def test_templates_get_only_documented_plain_data_and_no_hidden_text(story, monkeypatch):
    calls = []
    render = Sandbox.render

    def record(sandbox, name, variables):
        calls.append((name, variables))
        return render(sandbox, name, variables)

    monkeypatch.setattr(Sandbox, "render", record)
    # With a link, and an old run whose items are listed without answers, every template is used.
    small = MODELS["small"] | {"about": {"url": "https://example.invalid", "license": "MIT"}}
    story.configure(MODELS | {"small": small}, recent_runs=0)
    story("build")
    assert {name for name, _ in calls} == built_in_names() - {"regression_mark.svg"}
    assert all(is_plain(list(variables.values())) for _, variables in calls)
    for name, variables in dict(calls).items():
        comment, _, _ = read_built_in(name).partition("#}")
        assert set(variables) <= set(re.findall(r"\w+", comment)), name

    private = ("What is 2", "Be terse", "Be brief", "got 103")
    assert all(text in repr(calls) for text in private)
    calls.clear()
    story.configure(MODELS, publish="scores")
    story("build", "--diff", "HEAD~2..HEAD")
    assert [text for text in private if text in repr(calls)] == []


@pytest.mark.parametrize("expression", ["text", "text | e", "text | trim", "'' ~ text"])
def test_text_stays_text_in_an_override(expression):
    templates = overriding({"quote.html": f"{{{{ {expression} }}}}"})
    html = write_html([Quote("Answer", "<b>\x1b\u202e</b>")], "index", templates)
    assert html == r"&lt;b&gt;\x1b\u202e&lt;/b&gt;"


def test_the_built_in_templates_show_control_characters_as_escapes():
    text = "a\x00\u202e\ud800"
    blocks = [
        Paragraph((text, Code(text), Strong(text))),
        SideBySide(Quote(text, text), Quote("Head", "other")),
        TextDiff("Prompt", [("+", text)]),
    ]
    assert write_html(blocks, "index").count(r"a\x00\u202e\ud800") == 6


def test_cached_markup_is_never_reused_for_equal_text():
    templates = Templates()
    assert templates.render_cached("code.html", text=Markup("<b>")) == "<code><b></code>"
    assert templates.render_cached("code.html", text="<b>") == "<code>&lt;b&gt;</code>"


@pytest.mark.parametrize(
    ("text", "cause", "fix"),
    [
        ("{% if text %}", "not valid Jinja: Unexpected end of template", "Correct it"),
        ("{{ text | uper }}", "No filter named 'uper'", "Correct it"),
        ("{{ [1, 2] | random }}", "No filter named 'random'", "Correct it"),
        ("{{ lable }}", 'quote.html has no variable "lable"', 'Did you mean "label"?'),
        ("{{ text.words }}", "has no attribute 'words'", "`is defined`"),
        ("{{ text.__class__ }}", "the sandbox does not allow this", "Remove the expression"),
        ("{{ [].append(1) }}", "the sandbox does not allow this", "Remove the expression"),
        ("{{ text + 1 }}", "failed with TypeError", "Correct the expression"),
        ("{{ range(10**9) | list }}", "Range too big", "Correct the expression"),
        ('{% include "quote.html" %}', "itself without end", 'put "benchsite/" before'),
        ('{% extends "quote.html" %}', "itself without end", 'put "benchsite/" before'),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "itself without end", "Remove"),
        ('{% include "crad.html" %}', 'no template "crad.html"', 'Did you mean "card.html"?'),
        ('{% include "cr" ~ "ad.html" %}', 'no template "crad.html"', 'Did you mean "card.html"?'),
        ('{% include "../benchsite.yaml" %}', "not a path inside the templates", "Put the file"),
        ('{% include "benchsite/../chart.css" %}', "not a path inside the templates", "Put the"),
        ('{% include "/" ~ text %}', "not a path inside the templates", "Put the file"),
        (
            '{% extends "benchsite/page.html" %}{% block foter %}{% endblock %}',
            'has no block "foter"',
            'Did you mean "footer"?',
        ),
    ],
)
def test_a_mistake_is_reported_with_its_file_line_cause_and_fix(text, cause, fix):
    message = problem_with({"quote.html": f"{{# The first line. #}}\n{text}"})
    assert message.startswith("theme/quote.html:2: ")
    assert cause in message
    assert fix in message


def test_a_mistake_in_an_included_file_names_that_file():
    files = {"quote.html": '{% include "parts/a.html" %}', "parts/a.html": "\n\n{{ nothing }}"}
    assert problem_with(files).startswith("theme/parts/a.html:3: ")


def test_an_override_that_a_built_in_includes_is_told_its_own_variables():
    templates = overriding({"quote.html": "{{ lable }}"})
    pair = SideBySide(Quote("Base", "a"), Quote("Head", "b"))
    with pytest.raises(UserError, match=r'quote\.html has no variable "lable".* mean "label"'):
        write_html([pair], "index", templates)


def test_a_page_template_that_forgets_to_extend_is_reported():
    message = problem_with({"page.html": "{% block footer %}Ours{% endblock %}"})
    assert 'Start it with {% extends "benchsite/page.html" %}, or add {{ content }}.' in message


def test_a_template_that_is_nested_too_deeply_is_reported():
    text = "{% for x in notes %}" * 30 + "{% endfor %}" * 30
    assert "theme/quote.html:1: this template is nested" in problem_with({"quote.html": text})


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"pgae.html": ""}, 'Did you mean "page.html"?'),
        ({"page.html.j2": ""}, 'Did you mean "page.html"?'),
        (
            {"a.html": '{% include "b.html" %}', "b.html": ""},
            "theme/b.html: this file overrides no",
        ),
        ({"quote.html": "{% include text %}", "tabel.html": ""}, 'Did you mean "table.html"?'),
        ({"benchsite/page.html": ""}, "reserved for the built-in templates"),
        ({"mine.txt": ""}, "table.html, text_diff.html."),
        (
            {"page.html": '{% extends "benchsite/page.html" %}\n<p>Lost</p>'},
            "theme/page.html:2: in a template that extends another, text outside a block",
        ),
    ],
)
def test_a_file_that_would_have_no_effect_is_reported(files, expected):
    assert expected in problem_with(files)


def test_a_computed_name_can_include_a_file_in_a_subfolder():
    templates = overriding(
        {"quote.html": '{% include "notes/" ~ text ~ ".html" %}', "notes/hello.html": "A note"}
    )
    templates.check()
    assert write_html([Quote("Prompt", "hello")], "index", templates) == "A note"


def test_a_build_reports_a_misnamed_file_even_after_a_good_build(themed):
    themed("build")
    shutil.move(themed.path / "theme/page.html", themed.path / "theme/pages.html")
    message = themed("build", code=2).err
    assert "theme/pages.html: this file overrides no built-in template" in message
    assert "evals team" in themed.read("site/index.html")


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("them", 'the templates folder "them" does not exist. Did you mean "theme"?'),
        ("theme/page.html", '"theme/page.html" is a file'),
        (".", "contains the whole project"),
        ("results", "contains the stored results"),
        ("site", "contains the built site"),
    ],
)
def test_an_unusable_folder_is_reported_at_its_setting(themed, setting, expected):
    (themed.path / "results").mkdir()
    (themed.path / "site").mkdir()
    themed.configure(templates=setting)
    message = themed("build", code=2).err
    assert re.match(r"benchsite\.yaml:\d+: ", message)
    assert expected in message


def read_folder(folder):
    templates = read_template_folder(folder, "benchsite.yaml:1", {})
    return {name: template.text for name, template in templates.items()}


@pytest.mark.parametrize(
    "data",
    ["é\r\nb".encode(), codecs.BOM_UTF8 + "é\nb".encode(), "é\r\nb".encode("utf-16")],
    ids=["crlf", "utf-8 with a mark", "utf-16 with a mark"],
)
def test_a_byte_order_mark_and_crlf_are_accepted(tmp_path, data):
    (tmp_path / "page.html").write_bytes(data)
    assert read_folder(tmp_path)["page.html"] == "é\nb"


def test_a_file_in_windows_1252_is_read_like_any_other_file(tmp_path):
    (tmp_path / "page.html").write_bytes("café §".encode("cp1252"))
    assert read_folder(tmp_path)["page.html"] == "café §"


def test_a_file_in_mixed_encodings_is_reported_with_its_line(tmp_path):
    (tmp_path / "page.html").write_bytes("café\n".encode() + "café\n".encode("cp1252"))
    with pytest.raises(UserError, match=r"page\.html:2: .* Save the file as UTF-8"):
        read_folder(tmp_path)


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("../notes/private.txt", "leads out of the templates folder"),
        ("../notes", "leads out of the templates folder"),
        ("gone.html", "is broken"),
        ("link.html", "is broken"),
        (".", "does not lead to a file"),
    ],
)
def test_a_symbolic_link_must_lead_to_a_file_in_the_folder(tmp_path, target, expected):
    for name in ("notes", "theme"):
        (tmp_path / name).mkdir()
    (tmp_path / "notes/private.txt").write_text("private")
    (tmp_path / "theme/link.html").symlink_to(target)
    with pytest.raises(UserError, match=f"link.html: this symbolic link {expected}"):
        read_folder(tmp_path / "theme")


def test_a_symbolic_link_within_the_folder_works(tmp_path):
    (tmp_path / "strong.html").write_text("{{ content }}")
    (tmp_path / "muted.html").symlink_to("strong.html")
    assert read_folder(tmp_path)["muted.html"] == "{{ content }}"
