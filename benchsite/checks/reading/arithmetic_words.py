"""The words that make a number a part of a calculation, as in "3 mal 4" or "5 au carré".

They cover the usual wording in most languages of the MGSM and MMMLU benchmarks. A word that more
often means something else is left out, such as the Spanish "por", which is "times" but also "for".

Each constant is a regular expression that ignores case.
"""

# ruff: noqa: RUF001 (these letters are meant, though some of them look like Latin ones)

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class _Words:
    """The words of one language. Each field is a regular expression, or is empty."""

    between: str
    """This comes between two numbers, as "times" does."""
    root: str = ""
    """This takes the root of whatever follows it, as "square root of" does."""
    before: str = ""
    """This is arithmetic only before a number, as in "twice 8" but not in "twice a day"."""
    after: str = ""
    """This comes after a number, as "squared" does."""
    gives: str = ""
    """This comes between a calculation and its result, as "equals" does."""


_WORDS_BY_LANGUAGE = {
    "English": _Words(
        between=r"plus|minus|times|(?:divided|multiplied)[ ]by",
        root=r"(?:square|cube)[ ]root[ ]of",
        before=r"half[ ]of|twice",
        after=r"squared|cubed|factorial|and[ ]a[ ](?:half|third|quarter)|thirds|fifths|tenths",
        gives=r"is|equals|makes|gives",
    ),
    "Arabic": _Words(
        between=r"زائد|ناقص|ضرب|تقسيم|أس",
        before=r"الجذر[ ]التربيعي[ ]لـ?|جذر",
        after=r"تربيع|تكعيب|ونصف",
        gives=r"يساوي|تساوي",
    ),
    "Bengali": _Words(
        between=r"যোগ|বিয়োগ|গুণ|ভাগ",
        before=r"সাড়ে",
        after=r"-?এর[ ]বর্গমূল",
        gives=r"সমান|হলো?",
    ),
    "Chinese": _Words(
        between=r"加上?|[减減]去?|乘以?|除以",
        root=r"根[号號]",
        # "三分之2" is two thirds. "百分之5" is 5%, which is read as 5.
        before=r"[二三四五六七八九十千万]分[之の]",
        after=r"的(?:平方|立方)根?|分[之の][一二三四五六七八九]|[个個]半",
        gives=r"等[于於]|[是为為得]",
    ),
    "French": _Words(
        between=r"moins|fois|(?:divisé|multiplié)[ ]par|puissance",
        root=r"racine(?:[ ]carrée|[ ]cubique)?[ ]de",
        after=r"au[ ](?:carré|cube)|et[ ]demie?",
        gives=r"est|font|égale?|donne",
    ),
    "German": _Words(
        between=r"mal|hoch|(?:geteilt[ ])?durch",
        root=r"(?:quadrat)?wurzel[ ](?:aus|von)",
        after=r"zum[ ]quadrat|und[ ]ein[ ]?halb",
        gives=r"ist|sind|ergibt|gleich",
    ),
    "Hindi": _Words(
        between=r"जमा|घटा|गुणा|भाग|बटा|बटे",
        before=r"साढ़े",
        after=r"का[ ]वर्गमूल",
        gives=r"बराबर",
    ),
    "Indonesian": _Words(
        between=r"(?:di)?(?:tambah|kurangi?|kali|bagi)|pangkat",
        before=r"akar(?:[ ]kuadrat)?(?:[ ]dari)?",
        after=r"kuadrat|setengah",
        gives=r"adalah|sama[ ]dengan",
    ),
    "Italian": _Words(
        between=r"più|meno|diviso(?:[ ]per)?|moltiplicato[ ]per|elevato[ ]a",
        root=r"radice(?:[ ]quadrata)?[ ]di",
        after=r"al[ ](?:quadrato|cubo)|e[ ]mezz[oa]",
        gives=r"è|fa|uguale[ ]a",
    ),
    "Japanese": _Words(
        between=r"たす|足す|ひく|引く|かける|掛ける|わる|割る",
        root=r"ルート",
        after=r"の(?:\d{1,9}|[二三])乗|の平方根",
        gives=r"は",
    ),
    "Korean": _Words(
        between=r"더하기|빼기|곱하기|나누기",
        before=r"루트",
        after=r"의[ ]?세?제곱근?(?!미터)",
        gives=r"[은는]",
    ),
    "Portuguese": _Words(
        between=r"mais|vezes",
        root=r"raiz(?:[ ]quadrada)?[ ]de",
        after=r"ao[ ](?:quadrado|cubo)|e[ ]mei[oa]",
        gives=r"é|são|dá",
    ),
    "Russian": _Words(
        between=r"плюс|минус|(?:умножить|разделить)[ ]на|в[ ]степени",
        root=r"корень[ ]из",
        after=r"в[ ](?:квадрате|кубе)|с[ ]половиной",
        gives=r"равно|будет|это",
    ),
    "Spanish": _Words(
        between=r"más|menos|(?:dividido|multiplicado)[ ](?:por|entre)|elevado[ ]a",
        root=r"raíz(?:[ ]cuadrada)?[ ]de",
        after=r"al[ ](?:cuadrado|cubo)|y[ ]medi[oa]",
        gives=r"es|son|da",
    ),
    "Swahili": _Words(
        between=r"jumlisha|toa|mara|(?:zidisha|gawanya)(?:[ ]kwa)?",
        after=r"na[ ]nusu",
        gives=r"ni",
    ),
    "Telugu": _Words(between=r"ప్లస్|మైనస్", after=r"వర్గమూలం"),
    "Thai": _Words(
        between=r"(?:บวก|ลบ|คูณ|หาร)(?:ด้วย)?|ยกกำลัง",
        root=r"รากที่สองของ",
        gives=r"เท่ากับ|คือ",
    ),
}


def _any_of(patterns: Iterable[str]) -> str:
    """Return a pattern that matches whatever one of `patterns` does, in upper or lower case."""
    alternatives = "|".join(pattern for pattern in patterns if pattern)
    return f"(?i:{alternatives})"


_ALL = _WORDS_BY_LANGUAGE.values()

BETWEEN_NUMBERS = _any_of(words.between for words in _ALL)
ROOT_OF = _any_of(words.root for words in _ALL)
BEFORE_NUMBER = _any_of(words.before for words in _ALL)
AFTER_NUMBER = _any_of(words.after for words in _ALL)
GIVES = _any_of(words.gives for words in _ALL)

ENGLISH_OPERATOR = _any_of([_WORDS_BY_LANGUAGE["English"].between])
"""Only this may join a variable too. In other languages, many single letters are words."""
