"""Writes to the *step summary*: Markdown that GitHub shows on the page of a workflow's run.

A comparison goes there when it cannot be posted as a comment, or is too long for one.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from benchsite.github.sections import Section, render_within_limit
from benchsite.render.blocks import Paragraph
from benchsite.render.writers.markdown import write_markdown

SEE_THE_COMMAND = "Run `benchsite diff` to see everything."

_MAX_SUMMARY_BYTES = 1_000_000


def has_step_summary() -> bool:
    """Return True if this process runs in a job that has a step summary."""
    return bool(os.environ.get("GITHUB_STEP_SUMMARY"))


def write_step_summary(sections: Sequence[Section], warning: str | None = None) -> None:
    """Add the sections, after an optional warning, to the step summary if there is one."""
    if not has_step_summary():
        return
    opening = ""
    if warning:
        opening = write_markdown([Paragraph(warning, "warn")]) + "\n"
    with Path(os.environ["GITHUB_STEP_SUMMARY"]).open("ab") as file:
        # Whatever the step has already written counts towards the limit.
        available_bytes = _MAX_SUMMARY_BYTES - file.tell()
        markdown, _all_fit = render_within_limit(sections, available_bytes, SEE_THE_COMMAND)
        file.write((opening + markdown).encode())
