"""Telling a grader's outage from a wrong answer in promptfoo's output."""

import pytest

from tests.importers.reports import import_files, means

OUTAGE = "API error: 503 Service Unavailable"


def graded(assertion_type, passes, reason="", metadata=None, **keys):
    assertion = {"type": assertion_type, **keys}
    verdict = {"pass": passes, "score": float(passes), "reason": reason}
    return verdict | {"assertion": assertion, "metadata": metadata}


def broken(**keys):
    return graded("llm-rubric", False, "no reply", {"graderError": True}, **keys)


def failed_set(*members, **keys):
    """Return a failed `assert-set` as promptfoo lists it, with its members after it."""
    metadata = {"assertionSet": {"type": "assert-set", **keys}}
    grading = {"pass": False, "score": 0, "componentResults": members, "metadata": metadata}
    return [grading, *members]


def output(components, success=False, threshold=None, **keys):
    """Return the files of an output with one test that passed, and one with these gradings."""
    common = {"provider": {"id": "m"}, "prompt": {"raw": "Hi"}, "response": {"output": "Hello"}}
    passed = {"vars": {"n": 0}, "testCase": {}, "success": True, "failureReason": 0}
    other = {
        "vars": {"n": 1},
        "testCase": {"threshold": threshold},
        "success": success,
        "failureReason": 0 if success else 1,
        "gradingResult": {"componentResults": components},
    }
    totals = {"testPassCount": 1 + success, "testFailCount": 1 - success}
    results = [common | passed, common | other | keys]
    return {"out.json": {"results": {"results": results, "prompts": [{"metrics": totals}]}}}


RIGHT = graded("equals", True)
WRONG = graded("equals", False)


@pytest.mark.parametrize(
    ("components", "threshold"),
    [
        ([broken(), RIGHT], None),
        ([graded("factuality", False, OUTAGE)], None),
        ([graded("not-similar:dot", False, "No output")], None),
        ([broken(weight=3), WRONG], 0.75),
        (failed_set(broken(), RIGHT), None),
        (failed_set(broken(), WRONG, threshold=0.5), None),
    ],
)
def test_a_test_that_might_have_passed_but_for_its_grader_is_an_error(empty, components, threshold):
    run = import_files(empty, output(components, threshold=threshold), code=3)
    (warning,) = run["warnings"]
    assert (run["score"], run["reasons"]) == (1, {"grader_error": 1})
    assert "no verdict on 1 of the answers" in warning


@pytest.mark.parametrize(
    ("components", "threshold"),
    [
        ([broken(), WRONG], None),
        ([broken(), WRONG], 0.75),
        (failed_set(broken(), WRONG), None),
        ([graded("javascript", False, OUTAGE)], None),
        ([graded("llm-rubric", False, OUTAGE, {"renderedGradingPrompt": "Grade it."})], None),
        ([graded("factuality", False, "The answer disagrees with the reference.")], None),
    ],
)
def test_an_answer_that_is_known_to_be_wrong_fails(empty, components, threshold):
    run = import_files(empty, output(components, threshold=threshold))
    assert (run["score"], run["warnings"]) == (0.5, [])


def test_a_pass_stands_but_a_failed_graders_zero_is_no_named_score(empty):
    components = [*failed_set(broken(metric="tone"), metric="style"), RIGHT]
    named_scores = {"tone": 0, "style": 0, "exact": 1}
    run = import_files(empty, output(components, True, 0.5, namedScores=named_scores))
    assert (run["counts"]["pass"], means(run)) == (2, {"exact": (1, 1)})


def test_a_provider_that_threw_is_an_error_in_an_output_without_failure_reasons(empty):
    files = output([], response=None, gradingResult=None, error="Error: connection reset")
    del files["out.json"]["results"]["results"][1]["failureReason"]
    assert import_files(empty, files, code=3)["counts"]["error"] == 1
