"""Tests of reading a number or a choice out of an answer.

Many of the cases are mistakes that other harnesses made.
"""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchsite.checks.reading.choices import extract_choice
from benchsite.checks.reading.numbers import extract_number


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("She pays $14.00.", "14"),
        ("That leaves 9 pears, all ripe.", "9"),
        ("Profit: $12,500", "12500"),
        ("ANSWER: 317", "317"),
        ("8", "8"),
        ("-8", "-8"),
        ("It is −8.", "-8"),
        ("a loss of -$8", "-8"),
        ("We get (64)!", "64"),
        ("Of 200 seats, the share is 35%", "35"),
        ("#### 6\n\nQuestion: How many more?\n#### 40", "6"),
        ("#### 6 Question: How many more? #### 40", "6"),
        ("6\nQ: and 20 + 20?\nA: 40", "6"),
        ("Question: what is 2 + 4?\nAnswer: 6", "6"),
        ("Let me restate it first.\nQuestion: what is 2 + 4?\nAnswer: 6", "6"),
        ("Answer: 5. No, wait.\nAnswer: 6", "6"),
        ("Answer: 5. No, the answer is 6.", "6"),
        ("**Answer:** 42 apples in 3 boxes", "42"),
        ("**Final Answer**:\n\n42\n\nChecked 2 ways.", "42"),
        ("Answer: 3 + 4 = 7", "7"),
        ("Answer: x = 7", "7"),
        ("Answer: 7, since 14 / 2 = 7 and 1 + 1 = 2", "7"),
        ("The answer is 12, which took 3 steps.", "12"),
        ("The answer is found by adding 3 and 4, giving 7.", "7"),
        ("The answer is not 5. It is 6.", "6"),
        ("So \\boxed{1{,}250} after 3 days", "1250"),
        ("\\boxed{\\frac{3}{4}}", "3/4"),
        ("\\boxed{\\$18}", "18"),
        ("#### Step 1\nAdd 3 and 4.\n#### 2. Result\nIt is 7.", "7"),
        ("A: 26", "26"),
        ("10-3", None),
        ("about .5", "0.5"),
        ("so...5", "5"),
        ("3/4", "3/4"),
        ("1.5e3", "1500"),
        ("1,2,3", None),
        ("1\u202f000", "1000"),
        ("12 m^2", "12"),
        ("12 litres of H2O", "12"),
        ("答案是\uff14\uff12", "42"),
        ("12345678901234567891", "12345678901234567891"),
        ("Sure!\nQuestion: what is 2 + 2?\nAnswer: 4", "4"),
        ("Step 1\nProblem: add 2 and 2.\nAnswer: 4", "4"),
        ("Answer: 4 (4 * 3 = 12)", "4"),
        ("Answer: 6. 6 * 7 = 42", "6"),
        ("The answer is 12 x 3 = 36.", "36"),
        ("Final answer:\n1. Add 2 and 2.\n2. Get 4", "4"),
        ("It is –5.", "-5"),
        ("Answer: 1 1/2", "3/2"),
        ("\\boxed{1\\frac{1}{2}}", "3/2"),
        ("\\boxed{45^\\circ}", "45"),
        ("\\boxed{2^{10}}", None),
        ("\\boxed{2\\sqrt{3}}", None),
        ("Answer: 3, 4 or 5", None),
        ("Answer: 3 or 4", None),
        ("Either 3 or 4.", None),
        ("I tried 5.\nAnswer: unknown", None),
        ("No idea.", None),
        ("9" * 5000, None),
    ],
)
def test_number(answer, expected):
    number = extract_number(answer)
    if expected is None:
        assert number is None
    else:
        assert number.value == Fraction(expected)


def test_without_the_fallback_only_a_marked_number_counts():
    assert extract_number("so far we have 12", fallback=False) is None
    assert extract_number("Answer: 12, because 3", fallback=False).value == 12


@given(
    st.integers(-(10**12), 10**12),
    st.sampled_from(["{}", "{:,}", "Answer: {:,}.", "so \\boxed{{{}}}", "({})!"]),
)
def test_any_whole_number_reads_back(number, form):
    assert extract_number(form.format(number)).value == number


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Answer: A. No, I misread. Answer: C", "C"),
        ("The answer is D since a gas expands.", "D"),
        ("The answer is F, as I showed.", "F"),
        ("Answer depends on mass.\nAnswer: B", "B"),
        ("Both seem plausible.", None),
        ("\\boxed{F = m A}\n**Answer: C**", "C"),
        ("**Answer: C**\nbecause \\boxed{F = m A}", "C"),
        ("B", "B"),
        ("b", "B"),
        ("(B)", "B"),
        ("**B**", "B"),
        ("B. Jupiter", "B"),
        ("B) Jupiter is the largest", "B"),
        ("Jupiter is the largest.\n\nB", "B"),
        ("Answer: (b)", "B"),
        ("Answer: option B", "B"),
        ("\\boxed{\\text{B}}", "B"),
        ("The correct answer is **A**, the whale.", "A"),
        ("The answer is A because it is.", "A"),
        ("The answer is B, A is wrong.", "B"),
        ("Answer: B\nQuestion: next?\nAnswer: D", "B"),
        ("The answer is a gas.", None),
        ("Answer: A gas expands.", None),
        ("Answer: I think so.", None),
        ("Answer: I'm unsure.", None),
        ("Answer: Both", None),
        ("A gas expands.", None),
        ("I do not know.", None),
        ("E.g. a whale", None),
        ("Answer: A or B", None),
        ("Answer: A, B", None),
        ("A. Mars\nB. Jupiter\nC. Venus", None),
        ("Answer: Z", None),
        ("Answer: B. On second thoughts, the answer is B or C.", None),
        ("Answer: B\nNo, wait.\nAnswer: none of these", None),
        ("Answer: A is wrong, B is right", None),
    ],
)
def test_choice(answer, expected):
    assert extract_choice(answer, "ABCDEFGHIJ") == expected
