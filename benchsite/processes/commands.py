"""Checks and fills in the commands that users write in their settings and suites.

A command is a list of words, and is run without a shell. A word can contain *variables*, written
as `{name}`, which are replaced by their values before the command runs.
"""

import re
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from benchsite.errors import UserError, suggest
from benchsite.files.text import display_path

_VARIABLE = re.compile(
    r"\{(?P<literal>\{\w+\})\}"  # {{name}} stands for the text "{name}".
    r"|(?<!\$)\{(?P<name>[A-Za-z_]\w*)\}"  # {name} is a variable, but ${name} belongs to a shell.
)

_SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "fish"}
_SHELL_BUILTINS = ("cd", "source", "export", ".")
# This matches an option such as -c or -ec, which makes a shell run an argument as a script.
_SHELL_SCRIPT_OPTION = re.compile(r"-\w*c\w*")
_SHELL_OPTION = re.compile(r"[-+][\w-]*")

_INTERPRETER = re.compile(r"(python[\d.]*|node|ruby|perl|bash|sh)(\.exe)?")
# This matches a script's file name that is not an option, and has no space or variable in it.
_SCRIPT_NAME = re.compile(r"[^-\s{][^\s{]*\.(py|[cm]?js|rb|pl|sh)")


def variables_in(words: Iterable[str]) -> list[str]:
    """Return the names of the variables in a command's words, in order."""
    names = []
    for word in words:
        for match in _VARIABLE.finditer(word):
            if match["name"]:
                names.append(match["name"])
    return names


def fill_variables(word: str, values: Mapping[str, str]) -> str:
    """Return `word` with each variable replaced by its value.

    There is only one pass, so braces inside a value are never taken for another variable.
    """

    def replacement(match: re.Match[str]) -> str:
        if match["literal"]:
            return match["literal"]
        return values[match["name"]]

    return _VARIABLE.sub(replacement, word)


def check_template(words: Sequence[str], known: Collection[str], where: str) -> None:
    """Raise UserError if a command has a variable that is not `known`, or one in a shell script.

    A value that was pasted into a script would be run as shell code. `where` is the command's
    location, for the message.
    """
    for name in variables_in(words):
        if name not in known:
            raise UserError(
                f'{where}: there is no variable "{name}". {suggest(name, known)} '
                "To write the braces as plain text, double them."
            )
    names_in_scripts = variables_in(_inline_shell_scripts(words))
    if names_in_scripts:
        variable = "{" + names_in_scripts[0] + "}"
        raise UserError(
            f"{where}: {variable} would be pasted into a shell line, and run as code. "
            f"Pass it as an argument instead: sh -c '... \"$1\"' sh {variable}"
        )


def _inline_shell_scripts(words: Sequence[str]) -> list[str]:
    """Return the words that a shell would run as code, such as SCRIPT in `env sh -ec SCRIPT`."""
    scripts = []
    after_shell = False
    script_comes_next = False
    for word in words:
        if not _SHELL_OPTION.fullmatch(word):
            if script_comes_next:
                scripts.append(word)
                script_comes_next = False
        elif after_shell and _SHELL_SCRIPT_OPTION.fullmatch(word):
            script_comes_next = True
        if Path(word).name in _SHELLS:
            after_shell = True
    return scripts


def why_cannot_start(command: Sequence[str], folder: Path) -> str | None:
    """Return why `command` could not start in `folder` and how to fix that, or None if it could."""
    if not folder.is_dir():
        return f"there is no folder {display_path(folder)}. Fix `folder:`."

    program = command[0]
    program_name = Path(program).name
    # A bare name is looked up on PATH. A path is relative to the command's folder.
    program_path = program if program == program_name else str(folder.absolute() / program)
    if shutil.which(program_path) is None:
        advice = "Install it, or fix the command."
        if program in _SHELL_BUILTINS or "=" in program:
            advice = "A command is not run by a shell. Use `folder:`, or write sh -c '...'."
        return f'the program "{program}" was not found. {advice}'

    # An interpreter does start without its script, but then it would only seem to have crashed.
    if len(command) > 1 and _INTERPRETER.fullmatch(program_name):
        script = command[1]
        if _SCRIPT_NAME.fullmatch(script) and not (folder / script).exists():
            return (
                f"there is no file {display_path(folder / script)}. "
                "Fix the command, or set its `folder:`."
            )
    return None
