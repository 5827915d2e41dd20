"""Finds each *mention* of a grade in a text, which is a place where the text gives one.

A judge is asked for the strict form, "GRADE: C". The other forms are those that judges use anyway.
"""

import re
from dataclasses import dataclass
from enum import Enum

_GRADES_BY_WORD = {
    "c": 1.0,
    "correct": 1.0,
    "p": 0.5,
    "partial": 0.5,
    "partly": 0.5,
    "partially": 0.5,
    "i": 0.0,
    "incorrect": 0.0,
}


class Form(Enum):
    """The way in which a grade is given. Each value names a group of `_START_OF_MENTION`."""

    STRICT = "strict"
    """This is "GRADE: C", or the "[[7]]" of MT-Bench's judges."""
    KEY = "key"
    """This is `"grade": "C"`, in JSON."""
    LABEL = "label"
    """This is a heading, a tag or a table's cell that says "Grade", with the grade after it."""
    SENTENCE = "sentence"
    """This is a sentence that awards a grade, such as "The final grade is C"."""


# Only these sentences award a grade. Others speak of one: "It falls short of a grade of C".
_AWARDING_SENTENCE = r"""
      \b (?: the | my | final | overall ) [ ] grade [ ] (?: is | should[ ]be ) :?
    | \b I (?: [ ]would | ['’]d | [ ]will )? [ ]
        (?: (?: give | assign | award ) (?: [ ]it | [ ]this | [ ]the[ ]\w+ )? [ ]a[ ]grade[ ]of
          | grade [ ] (?: it | this | the[ ]\w+ ) (?: [ ]as )? (?: [ ]an? )?
        )
    | \b (?: gets | earns | deserves | receives | merits ) [ ]a[ ]grade[ ]of
"""

_START_OF_MENTION = re.compile(
    rf"""
      (?P<strict>
          (?<![a-z]) grade [\s*_]*+ [:=]                # "**Grade**:", but not "downgrade:"
        | \[\[ (?= \s*+ \d[\d.]*+ \s*+ \]\] )
      )
    | (?P<sentence> (?:{_AWARDING_SENTENCE}) [ ] )
    | (?P<key> (?<![a-z]) grade " [ ]* : )
    | (?P<label>
          (?<![a-z]) grade
          (?: [*_`'}}\]]{{1,4}} [ ]? [:=]               # "`GRADE`:"
            | [*_]{{0,2}} (?: [ ][-–—|] | [ ]?\n )      # "Grade - C", "| Grade | C |", a heading
            | >                                         # "<grade>"
          )
        | ^ [*_`]* grade [ ] (?= \S+ $ )                # a line that is only "GRADE C"
      )
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)

_GRADE = re.compile(
    r"""
    (?> (?: [\s*_`$\[({"'“] | \\(?:boxed|text|textbf) | <\w{1,9}> ){0,20} )     # formatting
    (?> (?P<points> \d{1,3} (?:\.\d{1,9})? )
        (?: \*{0,2} (?: [ ]?/[ ]? | [ ]\(?(?:out[ ])?of[ ] ) (?P<scale>\d{1,3}) )?
      | (?P<word> [a-z]+ ) (?: (?<=ly) [ ]correct )?
    )
    (?! ['’|] [\w\s] | [\w+%/] | [-–](?![ ]) | [.,]\d )     # not "C+", "C/I", "7-8" or "I'd"
    """,
    re.VERBOSE | re.IGNORECASE,
)

# The next patterns are matched against the text that follows a grade.

_CLOSING = r"""[*_`"'”)\]}]{0,4}"""
_DOUBT = re.compile(
    rf"""
    {_CLOSING}
    (?: \? | \.\.\.                                         # "C?", "C..."
      | [ ] (?: minus | plus ) \b
      | (?<=C) [ ]\( (?i: incorrect | wrong | not[ ]correct | part | borderline )
      | ,? [ ]? \(? (?: or (?:[ ](?:maybe|perhaps))? | to | and | [/|,–-] ) [ ]? [*"']{{0,2}}
        (?: [CPI] | \d++ ) \b (?! [ ][a-z] | ['’] )         # "C or P", "C | P", "7 - 8"
    )
    """,
    re.VERBOSE,
)
_END_OF_LINE = re.compile(r"(?>(?:</\w+>|[^\w\n])*)(?:\n|\Z)")
# Before one of these verbs, "I" is no grade. The last entry covers "will", "would" and "won't".
_VERB_AFTER_I = re.compile(r" (?:am|believe|can|consider|do|find|give|have|rate|think|w[io])")
# An ordinary word goes on with its sentence, as in "Correct answers name Paris".
_SENTENCE_GOES_ON = re.compile(r"[ ](?!because|since|as\b|for\b|given|due|if\b|only)[a-z]")
_CONDITION_AFTER = re.compile(
    rf"""
    {_CLOSING}
    (?: ,? [ ] (?: (?:only[ ])? (?:if|when) | only[ ]for | unless )
      | [ ] (?: would | requires | means | is[ ](?:not|only|for) )
    ) \b
    """,
    re.VERBOSE,
)

# The next patterns are searched for in the text just before a mention.

# Matches the words before a grade that is not given: "does not deserve a", "if so, I would give".
_RULED_OUT = re.compile(
    r"""
    (?: \b (?: not | cannot | never | than | instead[ ]of | short[ ]of | fails[ ]to | would[ ]have )
      | n['’]t
    )
    (?: [ ] (?: given? | award | assign | deserve | earn(?:ed)? | merit | warrant | justify | been
              | qualify | for | it | this | an? | the )
    )*
    [ *`"']* \Z
    | \b (?: for | to[ ](?:get|earn) | would[ ]get ) [ ] \Z
    | \b (?: if | unless | had | otherwise ) \b [^.!?\n]* \b (?: would | could | might )
      [ ] (?: be | give | get | earn ) (?:[ ]it)? [ *`"']* \Z
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CONDITION_IN_SENTENCE = re.compile(
    r"\b(?:if|unless|whether|otherwise|says?|claims?|think)\b[^.!?\n]*\Z", re.IGNORECASE
)
_CONTEXT_CHARACTERS = 120


@dataclass(frozen=True)
class Mention:
    """One place where a text gives a grade."""

    grade: float | None
    """This is from 0 to 1, or None if what is given is not a grade of the requested kind."""
    form: Form
    start: int
    end: int
    is_supposed: bool
    """This is true if the grade is only supposed or ruled out, as in "I would give GRADE: C if"."""


def find_mentions(text: str, scale: int | None) -> list[Mention]:
    """Return the mentions in `text`, in order. With a `scale`, a grade is a mark up to it."""
    mentions = []
    for start in _START_OF_MENTION.finditer(text):
        form = Form(start.lastgroup)
        written = _GRADE.match(text, start.end())
        grade = None
        if written and _is_stated_plainly(written, form):
            grade = _value_of(written, scale)
        if grade is None and form in (Form.LABEL, Form.SENTENCE):
            continue  # This is only the ordinary word "grade".
        end = written.end() if written else start.end()
        is_supposed = _is_supposed(text, start.start(), end, form)
        mentions.append(Mention(grade, form, start.start(), end, is_supposed))
    return mentions


def comes_just_before(pattern: re.Pattern[str], text: str, position: int) -> bool:
    """Return whether `pattern` is found in the text that comes just before `position`."""
    return pattern.search(text, max(0, position - _CONTEXT_CHARACTERS), position) is not None


def _is_stated_plainly(written: re.Match[str], form: Form) -> bool:
    """Return whether a match of `_GRADE` is meant as a grade, and is not put in doubt at once."""
    text = written.string
    word = written["word"] or ""
    if _DOUBT.match(text, written.end()):
        return False
    if form is Form.LABEL:
        return _END_OF_LINE.match(text, written.end()) is not None
    if form is Form.SENTENCE and word.islower():
        return False  # "The grade is correct" may be about a grade in the answer.
    if word == "I" and _VERB_AFTER_I.match(text, written.end()):
        return False
    may_be_prose = form is Form.SENTENCE or len(word) > 1
    return not (may_be_prose and _SENTENCE_GOES_ON.match(text, written.end()))


def _value_of(written: re.Match[str], scale: int | None) -> float | None:
    """Return the value of a match of `_GRADE`, or None if it is no grade of the requested kind."""
    word = written["word"] or ""
    if scale is None:
        return _GRADES_BY_WORD.get(word.lower())
    if word or int(written["scale"] or scale) != scale:
        return None
    points = float(written["points"])
    return points / scale if 1 <= points <= scale else None


def _is_supposed(text: str, start: int, end: int, form: Form) -> bool:
    """Return whether the mention from `start` to `end` depends on a condition, or is ruled out."""
    if _CONDITION_AFTER.match(text, end) or comes_just_before(_RULED_OUT, text, start):
        return True
    return form is Form.SENTENCE and comes_just_before(_CONDITION_IN_SENTENCE, text, start)
