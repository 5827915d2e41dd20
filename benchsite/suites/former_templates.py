"""Tells whether version 0.1.0 filled in a template wrongly.

An item's fingerprint covers its row, and the setup's covers the template, but neither covers the
text that is sent. Without this, a stored answer to a wrong prompt would still count as current.
"""

from contextlib import suppress
from typing import Any

from jinja2 import Template, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from benchsite.files.values import as_text
from benchsite.templating.environment import SETTINGS

_ENVIRONMENT = ImmutableSandboxedEnvironment(finalize=as_text, **SETTINGS)


class FormerTemplate:
    """A template as plain Jinja fills it in, which is what version 0.1.0 did."""

    def __init__(self, text: str) -> None:
        self._template: Template | None = None
        with suppress(TemplateError):  # It may use a filter that is newer than that version.
            self._template = _ENVIRONMENT.from_string(text)
            self._template.globals = dict(self._template.globals)

    def sent_other_text(self, variables: dict[str, Any], filled: str) -> bool:
        """Return whether version 0.1.0 accepted these variables, and gave other than `filled`."""
        if self._template is None:
            return False
        try:
            return self._template.render(variables) != filled
        except Exception:  # The suite was refused then, so it has no stored results.
            return False
