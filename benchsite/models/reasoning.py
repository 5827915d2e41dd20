"""Separates a model's answer from the reasoning that it wrote inline, such as in <think> tags.

A tag is real only where a model would write one. In code, in a quoted string or as a word of a
sentence, it is a part of the answer.
"""

import re
from dataclasses import dataclass, replace

from benchsite.records.outcome import Outcome, Turn

# gpt-oss writes in "channels". Its reasoning is in those that come before the "final" one.
_NEXT_MESSAGE = r"(?:<\|end\|>\s?)?(?:<\|start\|>assistant)?"
_REST_OF_HEADER = r"[^\n]{0,100}?<\|message\|>"
_REASONING_CHANNEL = rf"{_NEXT_MESSAGE}<\|channel\|>(?:analysis|commentary){_REST_OF_HEADER}"
_FINAL_CHANNEL = rf"{_NEXT_MESSAGE}<\|channel\|>final{_REST_OF_HEADER}"
_END_OF_CHANNEL = re.compile(r"<\|(?:end|return)\|>\s*+\Z")


@dataclass(frozen=True)
class _Form:
    """The tags with which one family of models opens and closes its reasoning."""

    opening: re.Pattern[str]
    closing: re.Pattern[str]


_FORMS = (
    _Form(re.compile(r"<think(?:ing)?>"), re.compile(r"</think(?:ing)?>")),
    _Form(re.compile(r"\[THINK\]"), re.compile(r"\[/THINK\]")),  # Mistral
    _Form(re.compile(_REASONING_CHANNEL), re.compile(_FINAL_CHANNEL)),  # gpt-oss
    # This is what is left of gpt-oss's channels when a server drops the special tokens.
    _Form(re.compile(r"\Aanalysis(?=(?:We|The|User|I|Need|Let)\b)"), re.compile(r"assistantfinal")),
)

_TAG = "|".join(f"{form.opening.pattern}|{form.closing.pattern}" for form in _FORMS)
_ANY_TAG = re.compile(_TAG)

# Code and strings are matched only so that the search passes over the tags inside them. After the
# tags come a fenced code block, code in backticks, and strings in double and in single quotes.
_TAG_OR_LITERAL_TEXT = re.compile(
    rf"""
      (?P<tag>{_TAG})
    | ^ [ ]*+ (?P<fence>`{{3,}}+|~{{3,}}+) [^`\n]*+ \n (?s:.*?) (?: ^[ ]*+(?P=fence) | \Z )
    | (?<!`) (?P<ticks>`{{1,3}}+) [^`\n]++ (?P=ticks)
    | (?<![\w\\]) [rfb]? " (?>(?:[^"\\\n]|\\.)*) " (?!\w)
    | (?<![\w\\]) [rfb]? ' (?>(?:[^'\\\n]|\\.){{0,200}}) ' (?!\w)
    """,
    re.VERBOSE | re.MULTILINE,
)

# A chat template that opens the reasoning itself has the model close it in just this way.
_CLOSING_OF_TEMPLATE = re.compile(r"(?<=\n)</think>(?=\n\n)")

# A tag is a word of a sentence if the sentence both leads up to it and goes on after it. Before the
# tag, that takes a letter and a space, an opening bracket or quote, a slash, or Markdown's "**".
_WORD_BEFORE = re.compile(r"[^\W\d] \Z|[(“/]\Z|\*\*\Z")
# After it, that takes a word in lower case, punctuation, "**", the closing tag or the text's end.
_SENTENCE_GOES_ON = re.compile(r" [a-z]|[.,;:)?!”](?!\d)|\*\* |</think|\s*\Z")
# Chinese, Japanese and Thai put no space around a word.
_INSIDE_UNSPACED_SENTENCE = re.compile(r"[^\W\x00-\u0dff]<think(?:ing)?>[^\W\x00-\u0dff]")

_OPENING_QUOTE = re.compile(r"""[\s(](?P<quote>[`"'])\Z""")


def split_reasoning(content: str) -> tuple[str, str]:
    """Return the answer and the reasoning in a model's output.

    A closing tag with no opening tag means that the chat template opened the reasoning, so all that
    came before it is reasoning. An opening tag that is never closed means that the model never
    finished reasoning, so what follows it is not an answer.
    """
    if not _ANY_TAG.search(content):
        return content, ""

    answer_pieces: list[str] = []
    reasoning_pieces: list[str] = []
    position = 0
    while tag := _next_real_tag(content, position):
        answer_pieces.append(content[position : tag.start()])
        form = _form_opened_by(tag)
        if form is None:
            reasoning_pieces.extend(answer_pieces)
            answer_pieces = []
            position = tag.end()
        else:
            reasoning_end, position = _end_of_reasoning(content, tag.end(), form)
            reasoning_pieces.append(form.opening.sub("\n", content[tag.end() : reasoning_end]))
    if position == 0:
        return content, ""  # None of the tags was real.
    answer_pieces.append(content[position:])

    answer = _END_OF_CHANNEL.sub("", "".join(answer_pieces))
    paragraphs = [piece.strip() for piece in reasoning_pieces if piece.strip()]
    return answer.strip(), "\n".join(paragraphs)


def with_content(turn: Turn, content: str) -> Turn:
    """Return `turn` with the answer and the reasoning that a model wrote as `content`.

    If the turn has reasoning already, which a server sent in a field of its own, that is kept.
    """
    text, inline_reasoning = split_reasoning(content)
    return replace(
        turn,
        text=text,
        reasoning=turn.reasoning or inline_reasoning,
        raw=content if text != content else None,
    )


def split_again(outcome: Outcome) -> Outcome:
    """Return a stored response with its reasoning split off by today's rules."""
    turns = []
    for turn in outcome.turns:
        # The plain output of a program is never split, unlike a reply from a server.
        was_split = turn.raw is not None or outcome.http_status is not None
        if turn.role == "assistant" and was_split:
            turn = _split_turn_again(turn)
        turns.append(turn)
    return outcome if turns == outcome.turns else replace(outcome, turns=turns)


def _split_turn_again(turn: Turn) -> Turn:
    """Return a stored turn split by today's rules, or as it is if they give the same answer."""
    content = turn.raw or turn.text
    answer, _reasoning = split_reasoning(content)
    if answer == turn.text:
        return turn

    # Reasoning that was cut from the content is cut again. Any from a field of its own is kept.
    first_line, _, _ = turn.reasoning.partition("\n")
    if first_line in content:
        turn = replace(turn, reasoning="")
    return with_content(turn, content)


def _next_real_tag(content: str, position: int) -> re.Match[str] | None:
    """Return the next tag that is not in code, in a string or in a sentence."""
    # Reasoning may leave a code block open, which must not hide the tag that ends it.
    first_tag = _ANY_TAG.search(content) if position == 0 else None
    if first_tag and _CLOSING_OF_TEMPLATE.match(content, first_tag.start()):
        return first_tag

    # A sentence may mention both tags, as in "It writes <think>...</think> first". So a tag is not
    # real if it is on the same line as an opening tag just before it that was only mentioned.
    mentioned_opening = None
    for match in _TAG_OR_LITERAL_TEXT.finditer(content, position):
        if not match["tag"]:
            continue
        follows_mention = mentioned_opening and _are_on_one_line(mentioned_opening, match)
        if not follows_mention and not _is_word_of_sentence(match):
            return match
        mentioned_opening = match if _form_opened_by(match) else None
    return None


def _are_on_one_line(first: re.Match[str], second: re.Match[str]) -> bool:
    """Return whether there is no line break between two matches in the same text."""
    return "\n" not in first.string[first.end() : second.start()]


def _is_word_of_sentence(tag: re.Match[str]) -> bool:
    """Return whether a tag is only mentioned, as in "Some models write <think> first"."""
    content = tag.string
    if _INSIDE_UNSPACED_SENTENCE.match(content, max(0, tag.start() - 1)):
        return True
    follows_word = _WORD_BEFORE.search(content, max(0, tag.start() - 2), tag.start())
    return bool(follows_word and _SENTENCE_GOES_ON.match(content, tag.end()))


def _form_opened_by(tag: re.Match[str]) -> _Form | None:
    """Return the form of reasoning that `tag` opens, or None if it is a closing tag."""
    for form in _FORMS:
        if form.opening.match(tag.string, tag.start()):
            return form
    return None


def _end_of_reasoning(content: str, start: int, form: _Form) -> tuple[int, int]:
    """Return where the reasoning that begins at `start` ends, and where the answer goes on.

    Reasoning is full of stray quotes and backticks, so only a tag quoted by itself is passed over.
    """
    for tag in form.closing.finditer(content, start):
        opening_quote = _OPENING_QUOTE.search(content, tag.start() - 2, tag.start())
        is_quoted = opening_quote and content.startswith(opening_quote["quote"], tag.end())
        if not is_quoted:
            return tag.start(), tag.end()
    return len(content), len(content)
