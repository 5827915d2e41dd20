"""Types for the options that several checks share.

Each rejects, when the suite is loaded, a value that would make a check meaningless. The error
messages continue a sentence that starts with the option's name, as in `"value" is empty ...`.
"""

import ast
from typing import Annotated

from pydantic import AfterValidator

_IMPORTS = (ast.Import, ast.ImportFrom)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def reject_blank(text: str) -> str:
    """Return `text`, or raise ValueError if it is empty or only white space."""
    if not text.strip():
        raise ValueError("is empty, so the check would test nothing. Give the expected text.")
    return text


def _reject_broken_test(code: str) -> str:
    """Return `code`, or raise ValueError if it is not valid Python or would run no test.

    Otherwise a mistake in the test would be scored as the model's failure, or as its success.
    """
    try:
        module = ast.parse(code)
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"is not valid Python: {error}. Correct it.") from None

    statements = [node for node in module.body if not isinstance(node, _IMPORTS)]
    if statements and all(isinstance(node, _DEFINITIONS) for node in statements):
        raise ValueError(
            "only defines functions or classes, so any code would pass. Call the tests at its end."
        )
    if "unittest.main(" in code:
        raise ValueError("calls unittest.main, which finds no test here. Use plain asserts.")
    return code


NonBlankText = Annotated[str, AfterValidator(reject_blank)]
"""This is text with at least one character that is not white space."""

PythonTest = Annotated[NonBlankText, AfterValidator(_reject_broken_test)]
"""This is Python source that tests a model's code, usually with `assert` statements."""
