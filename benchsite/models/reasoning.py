"""Separates a model's answer from reasoning that it wrote inline, between <think> tags."""

import re

# Matches <think>, </think>, <thinking> and </thinking>. The group makes `split` keep the tags.
_THINK_TAG = re.compile(r"(</?think(?:ing)?>)")


def split_reasoning(content: str) -> tuple[str, str]:
    """Return the answer and the reasoning in a model's output.

    A closing tag with no opening tag means that the chat template opened the reasoning, so all that
    came before it is reasoning. An opening tag that is never closed means that the model never
    finished reasoning, so what follows it is not an answer.
    """
    # The pieces alternate: text, tag, text, tag, text.
    pieces = _THINK_TAG.split(content)
    if len(pieces) == 1:
        return content, ""

    answer_pieces = [pieces[0]]
    reasoning_pieces: list[str] = []
    inside_reasoning = False
    for tag, text_after_tag in zip(pieces[1::2], pieces[2::2], strict=True):
        is_closing_tag = tag.startswith("</")
        if is_closing_tag and not inside_reasoning:
            reasoning_pieces.extend(answer_pieces)
            answer_pieces = []
        inside_reasoning = not is_closing_tag
        if inside_reasoning:
            reasoning_pieces.append(text_after_tag)
        else:
            answer_pieces.append(text_after_tag)

    paragraphs = [piece.strip() for piece in reasoning_pieces if piece.strip()]
    return "".join(answer_pieces).strip(), "\n".join(paragraphs)
