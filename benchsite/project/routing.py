"""Which models a suite runs on, and which of a scenario file's items go to each."""

from dataclasses import replace
from typing import Any

from benchsite.errors import UserError, suggest
from benchsite.files.text import display_path
from benchsite.project.project import Project, model_from_flags
from benchsite.runner.plan import ModelUnderTest
from benchsite.suites.suite import Case, Suite
from benchsite.tasks import MODES


def subject_for(
    project: Project, suite: Suite, name: str, flags: dict[str, Any] | None = None
) -> ModelUnderTest | None:
    """The model that a name is in this suite, if it can take part."""
    flags = flags or {}
    known = (
        project.subject(name, flags)
        if name in project.config.models or "base_url" in flags
        else None
    )
    if (settings := suite.adopt(name, known.settings if known else None)) is None:
        return None
    if known and settings is known.settings:
        return known
    own = {key: value for key, value in flags.items() if key in type(settings).model_fields}
    settings = model_from_flags(name, settings, own)
    return (
        replace(known, settings=settings)
        if known
        else ModelUnderTest(name, settings, given=list(own))
    )


def assign_items(project: Project, suite: Suite, *, any_name: bool = False) -> dict[str, Suite]:
    """The suite as each model is to be asked it. With `any_name`, a model need not be configured."""
    models, retired = project.config.models, project.config.retired
    names = (
        []
        if suite.arms_alone
        else [name for name in project.active_models if suite.adopt(name, models[name])]
    )
    if not suite.routed:
        return dict.fromkeys([*(arm for arm in suite.arms if arm not in retired), *names], suite)
    # One that says that it can goes before one that says nothing.
    candidates = sorted(names, key=lambda name: not (models[name].inputs or models[name].outputs))

    def model_for(case: Case) -> str | None:
        if case.model and case.model not in models and not any_name:
            raise UserError(
                f'{display_path(suite.metadata.path)}: item "{case.item.id}": the model "{case.model}" is not in '
                f"benchsite.yaml. {suggest(case.model, models)} Or choose another with --model."
            )
        able = (
            name
            for name in candidates
            if not MODES[case.item.mode].undeclared(case.item, models[name])
        )
        return case.model or next(able, None)

    chosen = [model_for(case) for case in suite.cases]
    # What no model can be asked shows as skipped, in the first run.
    first = next(iter([*filter(None, chosen), *names]), None)
    cases: dict[str, list[Case]] = {}
    for case, name in zip(suite.cases, chosen, strict=True):
        if name := name or first:
            cases.setdefault(name, []).append(case)
    return {name: replace(suite, cases=own) for name, own in cases.items()}
