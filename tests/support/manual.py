"""Reads the code examples out of the manual."""

import re

from tests.support.needs import ROOT


def blocks(page, language):
    """Return the fenced code blocks in one language from a page, such as "README" or "suites"."""
    path = ROOT / "README.md" if page == "README" else ROOT / "docs" / f"{page}.md"
    text = path.read_text(encoding="utf-8")
    return re.findall(rf"(?s)```{language}\n(.*?)```", text)
