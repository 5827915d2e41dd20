"""The words that make a number a part of a calculation, as in "3 mal 4" or "5 au carré".

They cover the usual wording in most languages of the MGSM and MMMLU benchmarks. A word that more
often means something else is left out, such as the Spanish "por", which is "times" but also "for".

Each constant is a regular expression that ignores case.
"""

# ruff: noqa: RUF001 (these letters are meant, though some of them look like Latin ones)

from dataclasses import dataclass

from benchsite.checks.reading.languages import any_of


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
    before_result: str = ""
    """This comes between a calculation and its result, as "equals" does."""


_WORDS_BY_LANGUAGE = {
    "English": _Words(
        between=r"plus|minus|times|(?:divided|multiplied)[ ]by",
        root=r"(?:square|cube)[ ]root[ ]of",
        before=r"half[ ]of|twice",
        after=r"squared|cubed|factorial|and[ ]a[ ](?:half|third|quarter)|thirds|fifths|tenths",
        before_result=r"is|equals|makes|gives",
    ),
    "Arabic": _Words(
        between=r"زائد|ناقص|ضرب|تقسيم|أس",
        before=r"الجذر[ ]التربيعي[ ]لـ?|جذر",
        after=r"تربيع|تكعيب|ونصف",
        before_result=r"يساوي|تساوي",
    ),
    "Bengali": _Words(
        between=r"যোগ|বিয়োগ|গুণ|ভাগ",
        before=r"সাড়ে",
        after=r"-?এর[ ]বর্গমূল",
        before_result=r"সমান|হলো?",
    ),
    "Chinese": _Words(
        between=r"加上?|[减減]去?|乘以?|除以",
        root=r"根[号號]",
        # "三分之2" is two thirds. "百分之5" is 5%, which is read as 5.
        before=r"[二三四五六七八九十千万]分[之の]",
        after=r"的(?:平方|立方)根?|分[之の][一二三四五六七八九]|[个個]半",
        before_result=r"等[于於]|[是为為得]",
    ),
    "French": _Words(
        between=r"moins|fois|(?:divisé|multiplié)[ ]par|puissance",
        root=r"racine(?:[ ]carrée|[ ]cubique)?[ ]de",
        after=r"au[ ](?:carré|cube)|et[ ]demie?",
        before_result=r"est|font|égale?|donne",
    ),
    "German": _Words(
        between=r"mal|hoch|(?:geteilt[ ])?durch",
        root=r"(?:quadrat)?wurzel[ ](?:aus|von)",
        after=r"zum[ ]quadrat|und[ ]ein[ ]?halb",
        before_result=r"ist|sind|ergibt|gleich",
    ),
    "Hindi": _Words(
        between=r"जमा|घटा|गुणा|भाग|बटा|बटे",
        before=r"साढ़े",
        after=r"का[ ]वर्गमूल",
        before_result=r"बराबर",
    ),
    "Indonesian": _Words(
        between=r"(?:di)?(?:tambah|kurangi?|kali|bagi)|pangkat",
        before=r"akar(?:[ ]kuadrat)?(?:[ ]dari)?",
        after=r"kuadrat|setengah",
        before_result=r"adalah|sama[ ]dengan",
    ),
    "Italian": _Words(
        between=r"più|meno|diviso(?:[ ]per)?|moltiplicato[ ]per|elevato[ ]a",
        root=r"radice(?:[ ]quadrata)?[ ]di",
        after=r"al[ ](?:quadrato|cubo)|e[ ]mezz[oa]",
        before_result=r"è|fa|uguale[ ]a",
    ),
    "Japanese": _Words(
        between=r"たす|足す|ひく|引く|かける|掛ける|わる|割る",
        root=r"ルート",
        after=r"の(?:\d{1,9}|[二三])乗|の平方根",
        before_result=r"は",
    ),
    "Korean": _Words(
        between=r"더하기|빼기|곱하기|나누기",
        before=r"루트",
        after=r"의[ ]?세?제곱근?(?!미터)",
        before_result=r"[은는]",
    ),
    "Portuguese": _Words(
        between=r"mais|vezes",
        root=r"raiz(?:[ ]quadrada)?[ ]de",
        after=r"ao[ ](?:quadrado|cubo)|e[ ]mei[oa]",
        before_result=r"é|são|dá",
    ),
    "Russian": _Words(
        between=r"плюс|минус|(?:умножить|разделить)[ ]на|в[ ]степени",
        root=r"корень[ ]из",
        after=r"в[ ](?:квадрате|кубе)|с[ ]половиной",
        before_result=r"равно|будет|это",
    ),
    "Spanish": _Words(
        between=r"más|menos|(?:dividido|multiplicado)[ ](?:por|entre)|elevado[ ]a",
        root=r"raíz(?:[ ]cuadrada)?[ ]de",
        after=r"al[ ](?:cuadrado|cubo)|y[ ]medi[oa]",
        before_result=r"es|son|da",
    ),
    "Swahili": _Words(
        between=r"jumlisha|toa|mara|(?:zidisha|gawanya)(?:[ ]kwa)?",
        after=r"na[ ]nusu",
        before_result=r"ni",
    ),
    "Telugu": _Words(between=r"ప్లస్|మైనస్", after=r"వర్గమూలం"),
    "Thai": _Words(
        between=r"(?:บวก|ลบ|คูณ|หาร)(?:ด้วย)?|ยกกำลัง",
        root=r"รากที่สองของ",
        before_result=r"เท่ากับ|คือ",
    ),
}

_ALL = _WORDS_BY_LANGUAGE.values()

BETWEEN_NUMBERS = any_of([words.between for words in _ALL], ignore_case=True)
ROOT_OF = any_of([words.root for words in _ALL], ignore_case=True)
BEFORE_NUMBER = any_of([words.before for words in _ALL], ignore_case=True)
AFTER_NUMBER = any_of([words.after for words in _ALL], ignore_case=True)
BEFORE_RESULT = any_of([words.before_result for words in _ALL], ignore_case=True)

ENGLISH_OPERATOR = any_of([_WORDS_BY_LANGUAGE["English"].between], ignore_case=True)
"""The English words of `BETWEEN_NUMBERS` may also join a variable, as in "y plus 3".

Those of other languages may not, because a single letter is often a word there, as in "y más 3".
"""
