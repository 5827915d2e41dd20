"""Commands that users write: their variables, and what they need in order to start."""

import re
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from benchsite.errors import UserError, suggest
from benchsite.files.text import display_path

# ${NAME} is a shell's own, and {{name}} stands for {name}.
_VARIABLE = re.compile(r"\{(\{\w+\})\}|(?<!\$)\{([A-Za-z_]\w*)\}")
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "fish"}
_INTERPRETER = re.compile(r"(python[\d.]*|node|ruby|perl|bash|sh)(\.exe)?")
_SCRIPT = re.compile(r"[^-\s{][^\s{]*\.(py|[cm]?js|rb|pl|sh)")


def variables_in(words: Iterable[str]) -> list[str]:
    return [match[2] for word in words for match in _VARIABLE.finditer(word) if match[2]]


def fill(word: str, values: Mapping[str, str]) -> str:
    """Once over, so that a value is never itself a template."""
    return _VARIABLE.sub(lambda match: match[1] or values[match[2]], word)


def check_template(words: Sequence[str], known: Collection[str], where: str) -> None:
    for name in variables_in(words):
        if name not in known:
            raise UserError(
                f'{where}: there is no variable "{name}". {suggest(name, known)} '
                "For the text itself, double its braces."
            )
    for at, word in enumerate(words):
        to_a_shell = re.fullmatch(r"-\w*c\w*", word) and any(
            Path(w).name in _SHELLS for w in words[:at]
        )
        line = [later for later in words[at + 1 :] if not re.fullmatch(r"[-+][\w-]*", later)][:1]
        if to_a_shell and (names := variables_in(line)):
            raise UserError(
                f"{where}: {{{names[0]}}} would be pasted into a shell line. "
                f"Pass it as an argument: sh -c '... \"$1\"' sh {{{names[0]}}}"
            )


def missing(command: Sequence[str], folder: Path) -> str | None:
    """Why it could not start, and the fix. An interpreter with no script would seem only to have crashed."""
    program = command[0]
    if not folder.is_dir():
        return f"there is no folder {display_path(folder)}. Correct `folder:`."
    if (
        shutil.which(program if Path(program).name == program else str(folder.absolute() / program))
        is None
    ):
        return f'"{program}" is not a program here. Install it, or correct the command.'
    script = command[1] if len(command) > 1 and _INTERPRETER.fullmatch(Path(program).name) else ""
    if _SCRIPT.fullmatch(script) and not (folder / script).exists():
        return f"there is no file {display_path(folder / script)}. Correct the command, or set its `folder:`."
    return None
