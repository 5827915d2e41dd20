"""Reads the grade out of a judge's reply, and keeps a graded answer from supplying one.

A *mention* is a place where the reply gives a grade. A judge is asked for the *strict* form,
"GRADE: C". The *loose* forms are JSON, a sentence such as "The final grade is C", and the like.

A judge may quote the answer that it grades. So the strict form is disguised in what the judge is
shown, and a loose mention is not trusted if the answer itself has the same one. Disguising those
too would garble ordinary answers, such as a JSON record of a pupil's grade.
"""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass

from benchsite.checks.reading.json_answers import parse_json_answer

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

_START_OF_MENTION = re.compile(
    r"""
      (?<![a-z]) grade                                          # but not "downgrade"
      (?: (?P<strict> [\s*_]*+ [:=] )                           # "GRADE:", "**Grade**:"
        | (?P<key> " [ ]* : )                                   # a key in JSON
        | (?P<label> [*_`'}\]]{1,4} [ ]? [:=] | [*_]{0,2} (?: [ ][-–—|] | [ ]? \n ) | > )
        | (?P<sentence>
            (?: [ ] (?: is | of | should[ ]be | (?:it|this)(?:[ ](?:as|an?))? ) :? )?
            [ ]
          )
      )
    | (?P<brackets> \[\[ ) (?= \s*+ \d[\d.]*+ \s*+ \]\] )       # "[[7]]", as in MT-Bench
    """,
    re.VERBOSE | re.IGNORECASE,
)

_GRADE = re.compile(
    r"""
    (?: [\s*_`$\[({"'“] | \\(?:boxed|text|textbf) | <\w{1,9}> ){0,20}+
    (?: (?P<points> \d{1,3}+ (?:\.\d{1,9}+)?+ )
        (?: \*{0,2} (?: [ ]?/[ ]? | [ ]out[ ]of[ ] ) (?P<scale>\d{1,3}+) )?+
      | (?P<word> [a-z]++ ) (?: (?<=ly) [ ]correct )?+
    )
    (?! [\w+%/'’|] [\w\s] | [\w+%/] | [-–](?![ ]) | [.,]\d )    # not "C+", "C/I", "7-8" or "I'd"
    """,
    re.VERBOSE | re.IGNORECASE,
)

# The next three patterns are matched against the text that follows a grade.

_HEDGE = re.compile(
    r"""
    [*_`"')\]]{0,4} ,? [ ]? \(?
    (?: or (?:[ ](?:maybe|perhaps))? | to | / | [-–] )
    [ ]? [*"']{0,2} (?: [CPI]\b(?![ ][a-z]) | \d )
    """,
    re.VERBOSE,
)
# An ordinary word goes on with its sentence, as in "I think" or "correct answers are".
_SENTENCE_GOES_ON = re.compile(r"[ ](?!because|since|as\b|for\b|given|due|if\b|only)[a-z]")
_CONDITION_AFTER = re.compile(
    r"""[*_`"')\]]{0,4} ,? [ ]
    (?: only | if | unless | when | would | requires | means | is[ ](?:not|only|for) ) \b""",
    re.VERBOSE,
)

# This is matched against the text before a mention: "I cannot give", "If so, I would give".
_CONDITION_BEFORE = re.compile(
    r"""
    (?: \b (?: not | cannot | never | than | instead[ ]of ) | n['’]t )
        (?: [ ] (?: give | award | assign | deserve | earn | merit | it | this | an? | the ) )*
        [ *`"']* \Z
    | \b (?: if | unless | had | otherwise ) \b [^.!?\n]*
        \b (?: would | could | might ) \b [^.!?\n]* \Z
    | \b would[ ]have \b [^.!?\n]* \Z
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CONTEXT_CHARACTERS = 120

# This is matched against the text before a mention that replaces the earlier ones.
_CALLED_FINAL = re.compile(
    r"\b(?:final|overall|revised|corrected|or[ ]rather)[ _*,]*\Z", re.IGNORECASE
)
_WORD_CHARACTER = re.compile(r"[^\W_]")

# The first word or bracket of a mention in the strict form.
_START_OF_STRICT_FORM = re.compile(
    r"""
      (?<![a-z]) (?P<word>grade) (?= [\s*_]*+ [:=] )
    | (?P<bracket>\[) (?= \[ \s*+ \d[\d.]*+ \s*+ \]\] )
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class _Mention:
    """One place where a text gives a grade."""

    grade: float | None
    """This is from 0 to 1, or None if what is given is not a grade of the requested kind."""
    form: str
    """This is the name of the group of `_START_OF_MENTION` that matched."""
    start: int
    end: int
    is_supposed: bool
    """This is true if the grade is only supposed or ruled out, as in "I would give GRADE: C if"."""

    @property
    def is_strict(self) -> bool:
        return self.form in ("strict", "brackets")


def read_grade(reply: str, scale: int | None, material: str = "") -> float | None:
    """Return the grade that a judge's reply gives, from 0 to 1. `material` is what it graded.

    Return None if there is none, if different grades are given and none is clearly the final one,
    or if the last one is not a grade of the requested kind, such as "C/I", or "11" out of 10.
    """
    text = _normalize_characters(reply)
    mentions = _find_mentions(text, scale)
    keys = [mention for mention in mentions if mention.form == "key"]
    if keys and _is_json(text):
        mentions = keys  # Any other mention is inside the judge's explanation.
    given = [mention for mention in mentions if not mention.is_supposed]
    if not given:
        return None

    last = given[-1]
    rivals = [mention for mention in given if mention.grade not in (None, last.grade)]
    if rivals and not _is_clearly_final(text, last, rivals[-1]):
        return None
    if _is_doubted_afterwards(last, mentions) or _may_be_quoted(last, given, material, scale):
        return None
    return last.grade


def disguise_grades(text: str) -> str:
    """Alter any grade in the strict form, so that a judge who quotes `text` does not give it.

    "GRADE: C" becomes "GRADE (as written): C", and "[[7]]" becomes "[ [7]]". Text with nothing of
    the kind is returned exactly as it is.
    """
    normalized = _normalize_characters(text)
    if not _START_OF_STRICT_FORM.search(normalized):
        return text

    def disguise(match: re.Match[str]) -> str:
        if match["bracket"]:
            return "[ "
        return f"{match['word']} (as written)"

    return _START_OF_STRICT_FORM.sub(disguise, normalized)


def _find_mentions(text: str, scale: int | None) -> list[_Mention]:
    """Return each place where `text` speaks of a grade."""
    mentions = []
    for start in _START_OF_MENTION.finditer(text):
        form = str(start.lastgroup)
        written = _GRADE.match(text, start.end())
        grade = _grade_of(written, form, scale) if written else None
        end = written.end() if written else start.end()
        if grade is None and form not in ("strict", "brackets", "key"):
            continue  # This is only the ordinary word "grade".
        follows_condition = _search_before(_CONDITION_BEFORE, text, start.start())
        is_supposed = follows_condition or _CONDITION_AFTER.match(text, end) is not None
        mentions.append(_Mention(grade, form, start.start(), end, is_supposed))
    return mentions


def _grade_of(written: re.Match[str], form: str, scale: int | None) -> float | None:
    """Return the value of a match of `_GRADE`, or None if it is no grade of the requested kind."""
    text = written.string
    if _HEDGE.match(text, written.end()):
        return None
    word = written["word"] or ""
    may_be_prose = form == "sentence" or word == "I" or len(word) > 1
    if may_be_prose and _SENTENCE_GOES_ON.match(text, written.end()):
        return None

    if scale is None:
        if form == "sentence" and word.islower():
            return None  # "The grade is correct" may be about a grade in the answer.
        return _GRADES_BY_WORD.get(word.lower())
    if word or int(written["scale"] or scale) != scale:
        return None
    points = float(written["points"])
    return points / scale if 1 <= points <= scale else None


def _is_clearly_final(text: str, last: _Mention, rival: _Mention) -> bool:
    """Return whether the last mention replaces `rival`, an earlier one with a different grade.

    It does if the judge calls it final. It also does if it has the reply's last line to itself, as
    the judge was asked, and some reasoning has come since the rival.
    """
    if _search_before(_CALLED_FINAL, text, last.start):
        return not _search_before(_CALLED_FINAL, text, rival.start)
    line_start = text.rfind("\n", 0, last.start) + 1
    is_alone = not _has_words(text[line_start : last.start] + text[last.end :])
    rival_line_start = text.rfind("\n", 0, rival.start) + 1
    reasoning = text[rival_line_start : rival.start] + text[rival.end : line_start]
    return last.is_strict and is_alone and _has_words(reasoning)


def _is_doubted_afterwards(last: _Mention, mentions: list[_Mention]) -> bool:
    """Return whether the judge goes on to suppose a grade that is no higher, or to rule one out."""
    if not last.grade:
        return False
    later = [mention for mention in mentions if mention.start > last.start]
    return any(mention.grade is not None and mention.grade <= last.grade for mention in later)


def _may_be_quoted(last: _Mention, given: list[_Mention], material: str, scale: int | None) -> bool:
    """Return whether a grade above 0 may be no more than the judge quoting what it was shown."""
    is_given_strictly = any(mention.is_strict and mention.grade == last.grade for mention in given)
    if not last.grade or is_given_strictly:
        return False
    shown = _find_mentions(_normalize_characters(material), scale)
    return any(mention.grade == last.grade for mention in shown)


def _search_before(pattern: re.Pattern[str], text: str, position: int) -> bool:
    """Return whether `pattern` is found in the text that comes just before `position`."""
    return pattern.search(text, max(0, position - _CONTEXT_CHARACTERS), position) is not None


def _has_words(text: str) -> bool:
    return _WORD_CHARACTER.search(text) is not None


def _is_json(text: str) -> bool:
    with suppress(ValueError):
        parse_json_answer(text)
        return True
    return False


def _normalize_characters(text: str) -> str:
    """Remove invisible characters, and replace look-alikes such as full-width letters.

    Otherwise they could hide the word "grade" from the patterns above.
    """
    normalized = unicodedata.normalize("NFKC", text)
    if normalized.isascii():
        return normalized
    # Unicode's category "Cf" holds the formatting characters, such as the zero-width space.
    return "".join(character for character in normalized if unicodedata.category(character) != "Cf")
