"""Tests of small slips in a project's files, which must not change what a run means."""

import pytest

from tests.support.workspace import sums

TOOLS = [{"name": "read"}]


@pytest.mark.parametrize("key", ["version", "source"])
def test_a_note_does_not_turn_a_suite_with_tools_into_a_pack(plain, key):
    items = [{"id": "a", "prompt": "p", "checks": [{"type": "no_tools"}]}]
    plain.write("suites/sums.yaml", {key: 2, "tools": TOOLS, "items": items})
    error = plain("run", code=2).err
    assert f'sums.yaml:1: unknown key "{key}"' in error
    assert "`format: pack`" in error


def test_a_suite_that_one_key_makes_a_pack_says_so(plain):
    items = [{"id": "a", "category": "c", "prompt": "p", "checks": [{"type": "no_tools"}]}]
    plain.server.script = lambda _: "Done."
    plain.write("suites/sums.yaml", {"tools": TOOLS, "items": items})
    assert 'only because it has "category"' in " ".join(plain("run").err.split())
    plain.write("suites/sums.yaml", {"format": "pack", "tools": TOOLS, "items": items})
    assert "tools pack" not in plain("run").err


@pytest.mark.parametrize(
    ("key", "value", "meant"),
    [
        ("cases", sums(1)["items"], "items"),
        ("tests", sums(1)["items"], "items"),
        ("cases", "rows.csv", "dataset"),
    ],
)
def test_another_word_for_items_is_named(plain, key, value, meant):
    plain.write("suites/sums.yaml", {key: value})
    assert f'unknown key "{key}". Did you mean "{meant}"?' in plain("run", code=2).err


@pytest.mark.slow
def test_a_broken_suite_stops_only_what_needs_it(repo):
    repo.measure("--commit")
    repo.write("suites/gsm8k.yaml", "id: mine\nitems: [")
    assert repo.measure("sums", "--commit")["score"] == 1
    repo("run", "sums", "--stale")
    for arguments in (["run"], ["run", "gsm8k"], ["run", "mine"], ["status", "--check"]):
        assert "gsm8k.yaml:3" in repo(*arguments, code=2).err
    assert "gsm8k.yaml:3" in repo("diff", "HEAD", "--gate", code=2).err


def test_a_number_in_quotes_is_sent_as_a_number(plain):
    plain.configure({"m": {"params": {"max_tokens": "64"}}})
    plain.suite(1, params={"temperature": "0.2", "stop": "5"})
    plain("run", "--param", 'top_p="0.9"')
    body = plain.server.requests[0].body
    sent = (body["temperature"], body["max_tokens"], body["top_p"], body["stop"])
    assert sent == (0.2, 64, 0.9, "5")

    plain.suite(1, params={"temperature": "0,2"})
    assert 'has "0,2" for "temperature"' in plain("run", code=2).err


@pytest.mark.slow
def test_list_shows_the_projects_suites_and_only_names_the_built_in_ones(plain):
    listing = plain("list").out
    assert listing.index("sums") < listing.index("gsm8k")
    assert "not ready" not in listing
    assert "not ready" in plain("list", "--builtin").out
