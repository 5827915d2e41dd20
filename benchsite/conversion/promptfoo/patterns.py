"""Translating a JavaScript regular expression into one that matches the same texts in Python."""

import re

from benchsite.conversion.result import Unsupported

_TOKEN = re.compile(
    r"""
      \[ (?:\\.|[^\]\\])* \]                                     # A class of characters,
    | \\ (?: k<\w+> | u[0-9a-fA-F]{4} | x[0-9a-fA-F]{2} | . )    # an escape,
    | \( \? (?: [:=!] | <[=!] | <\w+> )?                         # the start of a special group,
    | (?: [*+?] | \{\d+(?:,\d*)?\} ) \??                         # a repetition,
    | .                                                          # or any other character.
    """,
    re.VERBOSE | re.DOTALL,
)
_REPETITION = re.compile(r"(?:[*+?]|\{\d+(?:,\d*)?\})\??")
_TOKEN_IN_CLASS = re.compile(r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)|.", re.DOTALL)

# In Python, these would match letters and digits of every script, or before a final line break.
_PYTHON_EQUIVALENTS = {
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\w": "[A-Za-z0-9_]",
    r"\W": "[^A-Za-z0-9_]",
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
    "$": r"\Z",
    ".": r"[^\r\n]",
    "{": r"\{",
    "[^]": r"[\s\S]",
    "[]": "(?!)",
    r"[\d\D]": r"[\s\S]",
    r"[\w\W]": r"[\s\S]",
}
_EQUIVALENTS_IN_CLASS = {r"\d": "0-9", r"\w": "A-Za-z0-9_", "[": r"\["}
_SHARED_ESCAPES = "bfnrstvS"


def python_pattern(javascript_pattern: str) -> str:
    """Return the pattern in Python's syntax, or raise `Unsupported`."""
    return "".join(_python_tokens(javascript_pattern))


def _python_tokens(pattern: str) -> list[str]:
    tokens: list[str] = []
    for token in _TOKEN.findall(pattern):
        is_repeated_twice = tokens and all(map(_REPETITION.fullmatch, [tokens[-1], token]))
        if token == "(?" or is_repeated_twice:
            raise Unsupported("Its pattern has Python's syntax, which JavaScript refuses.")
        tokens.append(_python_token(token))
    return tokens


def _python_token(token: str) -> str:
    if token in _PYTHON_EQUIVALENTS:
        return _PYTHON_EQUIVALENTS[token]
    if token.startswith("[") and len(token) > 1:
        parts = _TOKEN_IN_CLASS.findall(token[1:-1])
        members = [_EQUIVALENTS_IN_CLASS.get(part) or _shared_escape(part) for part in parts]
        return f"[{''.join(members)}]"
    if token.startswith(r"\k<"):
        return f"(?P={token[3:-1]})"
    if re.fullmatch(r"\(\?<\w+>", token):
        return f"(?P{token[2:]}"
    return _shared_escape(token)


def _shared_escape(token: str) -> str:
    """Return `token`. Raise `Unsupported` for an escape that the two languages read differently."""
    is_letter_escape = len(token) == 2 and token[0] == "\\" and token[1].isalpha()
    if is_letter_escape and token[1] not in _SHARED_ESCAPES:
        raise Unsupported(f"Its pattern has `{token}`, which means something else in Python.")
    return token
