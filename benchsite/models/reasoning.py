"""Separates an answer from the reasoning that a model wrote inline."""

import re

_TAG = re.compile(r"(</?think(?:ing)?>)")


def split_reasoning(content: str) -> tuple[str, str]:
    """The answer and the reasoning.

    A closing tag alone ends reasoning that the chat template opened. An opening tag alone starts
    reasoning that never ended, so what follows it is no answer.
    """
    pieces = _TAG.split(content)
    if len(pieces) == 1:
        return content, ""
    answer: list[str] = [pieces[0]]
    reasoning: list[str] = []
    inside = False
    for tag, text in zip(pieces[1::2], pieces[2::2], strict=True):
        closing = tag.startswith("</")
        if closing and not inside:
            reasoning, answer = reasoning + answer, []
        inside = not closing
        (reasoning if inside else answer).append(text)
    return "".join(answer).strip(), "\n".join(filter(None, map(str.strip, reasoning)))
