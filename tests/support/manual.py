"""Reads the code examples out of the manual."""

import re
import shlex

from tests.support.needs import ROOT


def blocks(page, language):
    """Return the fenced code blocks in one language from a page, such as "README" or "suites"."""
    path = ROOT / "README.md" if page == "README" else ROOT / "docs" / f"{page}.md"
    text = path.read_text(encoding="utf-8")
    return re.findall(rf"(?s)```{language}\n(.*?)```", text)


def follow_guide(page, workspace):
    """Write each file of a guide, and run each command. Yield benchsite's, each with its result."""
    guide = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
    for language, block in re.findall(r"(?s)```(\w+)\n(.*?)```", guide):
        block = block.replace("http://127.0.0.1:8080/v1", workspace.server.url)
        first_line, _, content = block.partition("\n")
        name = first_line.removeprefix("# ")
        if language == "sh":
            for command in re.split(r"\n| && ", block.strip()):
                program, *arguments = shlex.split(command)
                if program == "git":
                    workspace.git(*arguments)
                else:
                    yield command, workspace(*arguments, code=None)
        elif language == "diff":
            removed, added = (line[1:] for line in content.splitlines())
            assert removed in workspace.read(name)
            workspace.write(name, workspace.read(name).replace(removed, added))
        else:
            workspace.write(name, content)
