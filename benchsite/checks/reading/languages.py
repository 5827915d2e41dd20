"""The words that mark an answer or a hedge, in the languages of the MGSM and MMMLU benchmarks.

Each constant is a regular expression. Case is left to the pattern that uses it.
"""

# ruff: noqa: RUF001 (these letters are meant, though some of them look like Latin ones)

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class _Language:
    """The words of one language. Each field is a regular expression."""

    answer: str
    """This is the noun, with any adjective that may follow it, as in "respuesta final"."""
    verb: str
    """This comes between the noun and the answer."""
    phrases: str = ""
    """These are other ways to announce the answer, which have no word for "answer" in them."""
    option: str
    """This may come before an option's letter, as in "option B"."""
    or_word: str
    and_word: str


# Some languages put no verb before the answer. The answer must then end its sentence, because
# "答案A是错误的" says that answer A is wrong.
_NO_VERB = r"(?=[ (*]{0,4}(?:[A-Z]|-?\d[\d.,]{0,20})[)*]{0,3}(?:[ ]है)?(?:\.|$))"

_LANGUAGES = {
    "English": _Language(
        answer=r"(?<![a-z])answer",
        verb=r"[ ](?:is|would[ ]be)(?:[ ](?:therefore|thus|then))?\b",
        phrases=r"\bcorrect[ ](?:option|choice)(?:[ ](?:is|would[ ]be)\b|[*_]{0,4}(?=:))",
        option=r"option|choice|letter",
        or_word=r"or|and/or|maybe|perhaps|possibly|vs\.?",
        and_word=r"and",
    ),
    "Arabic": _Language(
        answer=r"(?:[إا]جابة|جواب)(?:[ ](?:الصحيحة?|النهائية?))?",
        verb=r"[ ]ه[يو]\b",
        option=r"الخيار",
        or_word=r"أو",
        and_word=r"و",
    ),
    "Bengali": _Language(
        answer=r"উত্তর(?:টি)?",
        verb=rf"(?:ঃ|[ ](?:হলো?|হচ্ছে|হবে)|{_NO_VERB})",
        option=r"বিকল্প",
        or_word=r"অথবা|বা",
        and_word=r"এবং|ও",
    ),
    "Chinese": _Language(
        # "答" and "选" alone are also verbs, as in "选3个", which is "pick 3".
        answer=r"(?<!错误)(?<!錯誤)答案|答(?=:)",
        verb=rf"(?:(?:应该|應該|应|應|就)?(?:[是为為]|[选選](?![项項]))|\)|{_NO_VERB})",
        phrases=r"(?:故|应|應|所以|因此)[选選](?=[ (*:]{0,3}[A-Z])|正[确確]的?[选選][项項][是为為]",
        option=r"选项|選項",
        or_word=r"或者|或是|或|还是|還是",
        and_word=r"和|与|與|及",
    ),
    "French": _Language(
        answer=r"\br[ée]ponse(?:[ ](?:finale|correcte))?",
        verb=r"[ ]est(?:[ ]donc)?(?:[ ]de)?\b",
        option=r"l['’]option|la[ ]lettre|la",
        or_word=r"ou",
        and_word=r"et",
    ),
    "German": _Language(
        answer=r"\b(?:end)?antwort",
        verb=r"[ ](?:ist|lautet)(?:[ ]also)?\b",
        option=r"buchstabe",
        or_word=r"oder|bzw\.",
        and_word=r"und",
    ),
    "Hindi": _Language(
        answer=r"उत्तर|जवाब",
        verb=rf"(?:ः|[ ](?:है|होगा)|{_NO_VERB})",
        option=r"विकल्प",
        or_word=r"या|अथवा",
        and_word=r"और",
    ),
    "Indonesian": _Language(
        answer=r"\bjawaban(?:nya)?(?:[ ](?:akhir(?:nya)?|(?:yang[ ])?(?:benar|tepat)))?",
        verb=r"[ ]adalah\b",
        option=r"pilihan|opsi",
        or_word=r"atau",
        and_word=r"dan",
    ),
    "Italian": _Language(
        answer=r"\brisposta(?:[ ](?:finale|corretta|giusta))?",
        verb=r"[ ]è\b",
        option=r"(?:l['’])?opzione|(?:la[ ])?lettera",
        or_word=r"oppure|o",
        and_word=r"e",
    ),
    "Japanese": _Language(
        answer=r"答え|(?<!不)正解",
        verb=r"は,?",
        option=r"選択肢",
        or_word=r"または|あるいは|もしくは|か",
        and_word=r"と|および",
    ),
    "Korean": _Language(
        answer=r"답변|(?<!오)답",
        verb=r"은",
        option=r"선택지|보기",
        or_word=r"또는|혹은|이?나",
        and_word=r"및|와|과|그리고",
    ),
    "Portuguese": _Language(
        answer=r"\bresposta(?:[ ](?:final|correta|certa))?",
        verb=r"[ ]é\b(?:[ ]a(?=[ ](?-i:[A-Z])\b))?",
        phrases=r"\b(?:opção|alternativa)[ ]correta[ ]é\b",
        option=r"(?:a[ ])?(?:opção|letra|alternativa)",
        or_word=r"ou",
        and_word=r"e",
    ),
    "Russian": _Language(
        answer=r"\bответ\b",
        verb=rf"(?:[ ](?:—|-(?=[ ])|равен|это)|{_NO_VERB})",
        option=r"вариант",
        or_word=r"или|либо",
        and_word=r"и",
    ),
    "Spanish": _Language(
        answer=r"\brespuesta(?:[ ](?:final|correcta))?",
        verb=r"[ ]es\b",
        phrases=r"\bopción[ ]correcta[ ]es\b",
        option=r"(?:la[ ])?(?:opción|letra)",
        or_word=r"o|u",
        and_word=r"y",
    ),
    "Swahili": _Language(
        answer=r"\bjibu(?:[ ](?:sahihi|la[ ]mwisho))?",
        verb=r"[ ]ni\b",
        option=r"chaguo",
        or_word=r"au",
        and_word=r"na",
    ),
    "Telugu": _Language(
        answer=r"సమాధానం|సమాధానము|జవాబు",
        verb=_NO_VERB,
        option=r"ఎంపిక",
        or_word=r"లేదా",
        and_word=r"మరియు",
    ),
    "Thai": _Language(
        answer=r"คำตอบ(?:ที่ถูกต้อง|สุดท้าย)?",
        verb=r"[ ]?คือ",
        option=r"ข้อ|ตัวเลือก",
        or_word=r"หรือ",
        and_word=r"และ",
    ),
    "Yoruba": _Language(
        answer=r"\b[iì]d[aá]h[uù]n(?:[ ]náà)?",
        verb=r"[ ]ni\b",
        option=r"àṣàyàn",
        or_word=r"tàbí|tabi",
        and_word=r"àti|ati",
    ),
}


def any_of(patterns: Iterable[str], *, ignore_case: bool = False) -> str:
    """Return a pattern that matches whatever one of `patterns` does. Empty ones are left out."""
    alternatives = "|".join(pattern for pattern in patterns if pattern)
    flags = "i" if ignore_case else ""
    return f"(?{flags}:{alternatives})"


_ALL = _LANGUAGES.values()

ANSWER = any_of([language.answer for language in _ALL])
ANSWER_IS = any_of(
    [f"(?:{language.answer}){language.verb}" for language in _ALL]
    + [language.phrases for language in _ALL]
)
OPTION = any_of([language.option for language in _ALL])
OR = any_of([language.or_word for language in _ALL])
AND = any_of([language.and_word for language in _ALL])
