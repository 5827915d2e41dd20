"""Importing JUnit XML."""

import pytest

from tests.importers.reports import import_files, statuses

PASSES = '<testcase name="loads"/>'
FAILS = '<testcase name="loads"><failure/></testcase>'


def suite(name, *contents, attributes=""):
    return f'<testsuite name="{name}" {attributes}>{"".join(contents)}</testsuite>'


def import_suites(workspace, *suites):
    return import_files(workspace, {"r.xml": f"<testsuites>{''.join(suites)}</testsuites>"})


@pytest.mark.parametrize(
    "attributes",
    ['status="notrun" result="suppressed"', 'status="run" result="skipped"', 'status="disabled"'],
)
def test_a_test_that_did_not_run_is_skipped(empty, attributes):
    ran = '<testcase name="on" status="run" result="completed"/>'
    run = import_suites(empty, suite("cart", ran, f'<testcase name="off" {attributes}/>'))
    assert statuses(empty, run) == {"on": "pass", "off": "skipped"}


def test_only_names_that_two_suites_share_get_the_suites_name(empty):
    cart = suite("cart", '<testcase classname="Cart" name="adds"/>', PASSES)
    user = suite("user", '<testcase name="logs in"/>', FAILS)
    run = import_suites(empty, cart, user)
    assert (run["score"], run["pass_hat_k"]) == (0.75, {})
    assert list(statuses(empty, run)) == ["Cart::adds", "cart::loads", "logs in", "user::loads"]


@pytest.mark.parametrize(
    ("suites", "item_ids"),
    [
        (
            [suite("cart", suite("page", PASSES)), suite("user", suite("page", FAILS))],
            ["cart::page::loads", "user::page::loads"],
        ),
        (
            [
                suite("page", PASSES, attributes='file="cart.js"'),
                suite("page", FAILS, attributes='file="user.js"'),
            ],
            ["cart.js::loads", "user.js::loads"],
        ),
        ([suite("cart", PASSES, FAILS)], ["loads"]),
        ([suite("cart", PASSES), suite("cart", FAILS)], ["loads"]),
    ],
)
def test_cases_are_repeats_only_if_they_are_in_the_same_place(empty, suites, item_ids):
    assert list(statuses(empty, import_suites(empty, *suites))) == item_ids
