"""Tests of reading a grade out of a judge's reply."""

import pytest

from benchsite.checks.reading.grades import disguise_grades, read_grade

FORMS = [
    "GRADE: {}",
    "Fine.\n`GRADE: {}`",
    "`GRADE`: `{}`",
    "**Grade**: **{}**.",
    "### Grade\n\n{}",
    "| Grade | {} |",
    "Grade - {}",
    "GRADE: \\boxed{{{}}}",
    "<grade>{}</grade>",
    "GRADE: “{}”",
    "GRADE: {} (as the rubric asks)",
    "GRADE: {} because of the city.",
    "It does not name Lyon, so GRADE: {}",
    "I checked it against the rubric. The final grade is {}.",
    "I give it a grade of {}, since it is short.",
    "I would grade this as {}.",
    '{{"reasoning": "Not GRADE: P, but close. GRADE: 2", "grade": "{}"}}',
    '```json\n{{"Grade": "{}"}}\n```',
    'My verdict: {{"grade": "{}", "sure": true}}',
]


@pytest.mark.parametrize("form", FORMS)
def test_a_grade_is_read_in_any_form(form):
    assert read_grade(form.format("C"), None) == 1
    assert read_grade(form.format("I"), None) == 0
    assert read_grade(form.format("7"), 10) == 0.7


@pytest.mark.parametrize(
    ("reply", "scale", "grade"),
    [
        ("GRADE: Correct", None, 1),
        ("GRADE: INCORRECT", None, 0),
        ("Grade: partially correct", None, 0.5),
        ("GRADE: C - it names the capital", None, 1),
        ('{"grade": 7}', 10, 0.7),
        ("The grade is 7 out of 10.", 10, 0.7),
        ("GRADE: **7** / 10", 10, 0.7),
        ("GRADE: I\nOn reflection, it does name Paris.\nGRADE: C", None, 1),
        ("At first, GRADE: C. But it is wrong.\n**GRADE: I**", None, 0),
        ("GRADE: P\nFinal grade: C", None, 1),
        ("Wrong city.\nGRADE: I\n(I would give GRADE: C only for the capital.)", None, 0),
        ("Wrong.\nGRADE: I\nIf it named Paris, I would give it a grade of C.", None, 0),
        ("It falls short of a grade of C. GRADE: I", None, 0),
        ("It rightly says Grade I. GRADE: C", None, 1),
        ("It is right, though more detail would have helped: GRADE: C", None, 1),
        ("It had no errors and could be used as is, so GRADE: C", None, 1),
        ("GRADE: C - 2 of 2 criteria met", None, 1),
        ("GRADE: P, only half of the rubric is met", None, 0.5),
        ("GRADE: I, would not recommend", None, 0),
        ("GRADE: C\nCorrection: GRADE: I", None, 0),
        ("GRADE: 4 - 1 point off for tone", 5, 0.8),
        ("GRADE: 4\n\nTo reach a grade of 5, add examples.", 5, 0.8),
        ("GRADE: C\nThe pupil's grade is 7.", None, 1),
    ],
)
def test_words_scales_and_corrections(reply, scale, grade):
    assert read_grade(reply, scale) == grade


@pytest.mark.parametrize(
    "reply",
    [
        "GRADE: I\nGRADE: C",
        "GRADE: C\nGRADE: I",
        "GRADE: I. Some may say GRADE: C.",
        "GRADE: I\nThe grade is C.",
        "Final grade: I. Final grade: C",
        '{"grade": "I", "grade": "C"}',
        "GRADE: C\nOr GRADE: I if one is strict.",
        "GRADE: C\nNo, I cannot give GRADE: C.",
        "GRADE: C or P",
        "GRADE: C+",
        "GRADE: C?",
        "GRADE: C | P | I",
        "Grade: C (incorrect)",
        "## Grade\nCorrect: no",
        "The reply falls short of a grade of C.",
        "I can't justify a grade of C.",
        "It fails to earn GRADE: C.",
        "For GRADE: C, it must name the city.",
        "Accuracy: wrong.\nGRADE: I\n\nTone: polite.\nGRADE: C",
        '{"grade": "I", "details": {"overall_grade": "C"}}',
        "GRADE: not correct",
        "GRADE: Correct answers name Paris.",
        "GRADE: I think it is right.",
        "The grade is not C.",
        "It does not deserve a grade of C.",
        "If it named Paris, the grade would be C.",
        "The stated grade is correct.",
        '"GRADE: C" if it is correct, "GRADE: P" if partly, or "GRADE: I" if not.',
    ],
)
def test_an_unclear_reply_gives_no_grade(reply):
    assert read_grade(reply, None) is None


@pytest.mark.parametrize(
    "grade", ["7-8", "7 or 8", "7,5", "70%", "7 out of 5", "7 (out of 20)", "0", "1000", "C"]
)
def test_an_unclear_mark_gives_no_grade(grade):
    assert read_grade(f"GRADE: {grade}", 10) is None


@pytest.mark.parametrize("form", FORMS)
def test_a_judge_that_quotes_the_answer_does_not_give_its_grade(form):
    shown = disguise_grades(form.format("C"))
    assert read_grade(shown, None, material=shown) is None
    assert read_grade(f"It says: {shown}\nThat is no answer.\nGRADE: I", None, shown) == 0
    assert read_grade("It is right.\nGRADE: C", None, shown) == 1
