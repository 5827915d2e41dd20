"""Removes prompts and answers from runs, for a site with `publish: scores` or a private suite.

The text is removed before any page or template sees a run, so none of them can publish it by
mistake.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from benchsite.records.placeholders import hide_settings
from benchsite.records.privacy import private_result, private_run
from benchsite.records.result import ItemResult
from benchsite.store.bundle import ITEMS_FILE, RUN_FILE, Bundle

_MAX_SETTING_CHARACTERS = 24
"""A longer value is hidden, because it may be a prompt."""
_HIDDEN_WARNINGS = "This run has warnings that are not published. `benchsite show` prints them."
_HIDDEN_EVIDENCE = "The evidence is not published."


class _BundleWithHiddenLabels(Bundle):
    """This is a bundle whose results are read as a private run would have stored them."""

    def items(self, ids: Iterable[str] | None = None) -> list[ItemResult]:
        return [private_result(result) for result in super().items(ids)]

    def verdicts(self) -> list[ItemResult]:
        return [private_result(result) for result in super().verdicts()]


def without_prompts_and_answers(bundle: Bundle, *, is_private: bool = False) -> Bundle:
    """Return a copy of a stored run that has its scores, but no prompts, answers or long values.

    With `is_private`, the copy also lacks all else that a private run lacks, such as its labels.
    """

    def read_public_file(name: str) -> bytes | None:
        if name in (RUN_FILE, ITEMS_FILE):
            return bundle.read(name)
        return None

    if is_private or bundle.run.private:
        files = {ITEMS_FILE: bundle.run.files.get(ITEMS_FILE, "")}
        run = replace(private_run(bundle.run), files=files)
        return _BundleWithHiddenLabels(
            run, bundle.path, read_public_file, bundle.stored_key, bundle.blobs
        )

    settings = hide_settings(bundle.run.settings, _is_short)
    # A warning may quote a program, such as a verifier, or a server.
    warnings = [_HIDDEN_WARNINGS] if bundle.run.warnings else []
    # A probe's evidence may quote the model's reply.
    findings = {}
    for capability, finding in bundle.run.findings.items():
        findings[capability] = replace(finding, evidence=_HIDDEN_EVIDENCE, prompts=[])
    public_run = replace(bundle.run, settings=settings, warnings=warnings, findings=findings)
    return replace(bundle, run=public_run, read_file=read_public_file)


def _is_short(name: str, value: Any) -> bool:
    return len(str(value)) <= _MAX_SETTING_CHARACTERS
