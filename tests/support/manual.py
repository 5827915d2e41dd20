import re

from tests.support.needs import ROOT


def blocks(page, language):
    text = (ROOT / ("README.md" if page == "README" else f"docs/{page}.md")).read_text(
        encoding="utf-8"
    )
    return re.findall(rf"(?s)```{language}\n(.*?)```", text)
