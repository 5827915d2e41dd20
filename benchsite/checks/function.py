"""The `python` check, which lets a function of the user's decide the verdict.

The user's file is handled in two steps. Loading a suite only parses the file, to hash it and to
catch a misspelt name, so that commands such as `status` never run the user's code. The file is
imported when a run starts, in another process, where a function that never returns can be ended.
"""

import ast
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from benchsite.checks.base import Check, DescribeContext, Services
from benchsite.checks.function_calls import SourceFile, call_function, require_callable
from benchsite.errors import UserError, suggest
from benchsite.files.text import display_path, read_text
from benchsite.files.watch import content_hash
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict


class Python(Check):
    """Passes if your own function says so. `function` is `file.py:name`, relative to the suite.

    The function gets the answer as its first argument, and then whichever of `value`, `item` and
    `outcome` it has a parameter for. It returns true, false, or a grade from 0 to 1, either alone
    or in a pair with a line of explanation. Only true or a grade of 1 passes. A dictionary of such
    results gives several named scores, which must all pass. A failed `assert` fails the check, and
    any other exception is an error. So is a call that takes longer than `seconds`.
    """

    function: str
    value: str | None = None
    seconds: float = Field(60, gt=0, le=86_400)

    @field_validator("function")
    @classmethod
    def _require_file_and_name(cls, reference: str) -> str:
        file_name, _, function_name = reference.rpartition(":")
        is_relative_python_file = file_name.endswith(".py") and not Path(file_name).is_absolute()
        if not is_relative_python_file or not function_name.isidentifier():
            raise ValueError(
                "must name a Python file, relative to the suite, and a function in it, "
                "as in checks.py:is_valid."
            )
        return reference

    def describe(self, context: DescribeContext) -> dict[str, Any]:
        """Return the options and the file's hashes, so that editing its code edits the item."""
        source_file, _ = self._locate(context.folder)
        description = super().describe(context)
        description.pop("seconds", None)  # It can cause an error, but it decides no verdict.
        description["sha256"] = source_file.sha256
        description["code_sha256"] = source_file.code_sha256
        return description

    def prepare(self, services: Services) -> None:
        """Import the function, and keep its file's text for the whole run.

        Editing the file during a run then cannot give different verdicts under one fingerprint.
        """
        # Loading a suite does not need the worker.
        from benchsite.processes.worker import MAX_IMPORT_SECONDS, WorkerFailed

        if self.function in services.prepared:
            return
        source_file, function_name = self._locate(services.folder)
        load = partial(require_callable, source_file, function_name)
        try:
            services.resources.worker.call(load, MAX_IMPORT_SECONDS)
        except WorkerFailed as failure:
            raise UserError(
                f"{display_path(source_file.path)}: importing the file {failure}. "
                "Fix it so that it can be imported."
            ) from None
        services.prepared[self.function] = (source_file, function_name)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        from benchsite.processes.worker import WorkerFailed

        source_file, function_name = services.prepared[self.function]
        available = {"value": self.value, "item": item, "outcome": outcome}
        call = partial(
            call_function, source_file, function_name, outcome.answer, available, self.function
        )
        try:
            return services.resources.worker.call(call, self.seconds)
        except WorkerFailed as failure:
            return Verdict("error", f"{self.function} {failure}. Fix it, or raise `seconds`")

    def _locate(self, folder: Path) -> tuple[SourceFile, str]:
        """Return the file and the function's name, or raise UserError if either does not exist."""
        file_name, _, function_name = self.function.rpartition(":")
        path = folder / file_name
        source_file = _inspect_file(path, _file_version(path))
        if function_name not in source_file.names:
            suggestion = suggest(function_name, source_file.names)
            raise UserError(f'{file_name} has no function "{function_name}". {suggestion}')
        return source_file, function_name


def _file_version(path: Path) -> tuple[int, int] | None:
    """Return the file's modification time and size, or None if it does not exist."""
    if not path.exists():
        return None
    status = path.stat()
    return status.st_mtime_ns, status.st_size


@lru_cache(maxsize=64)
def _inspect_file(path: Path, version: tuple[int, int] | None) -> SourceFile:
    """Parse the user's file without running it. Raise UserError if it is missing or invalid.

    Thousands of items may share one file, so the result is cached. `version` is only part of the
    cache's key: it makes an edited file be read again.
    """
    source = read_text(path)
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise UserError(
            f"{display_path(path)}:{error.lineno}: {error.msg}. Fix the syntax error."
        ) from None

    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return SourceFile(
        path=path,
        source=source,
        sha256=content_hash(source.encode()),
        code_sha256=content_hash(ast.unparse(tree).encode()),
        names=frozenset(names),
    )
