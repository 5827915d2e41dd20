"""Which of a scenario file's items go to which model, when no model is named."""

from dataclasses import replace

from benchsite.errors import UserError, suggest
from benchsite.files.text import shown
from benchsite.project.project import Project
from benchsite.suites.suite import Case, Suite
from benchsite.tasks import MODES


def shares(project: Project, suite: Suite, *, any_name: bool = False) -> dict[str, Suite]:
    """The suite as each model is to be asked it. With `any_name`, a model need not be configured."""
    names = project.active_models
    if not suite.routed:
        return dict.fromkeys(names, suite)
    models = project.config.models
    # One that says that it can goes before one that says nothing.
    candidates = sorted(names, key=lambda name: not (models[name].inputs or models[name].outputs))

    def model_for(case: Case) -> str | None:
        if case.model and case.model not in models and not any_name:
            raise UserError(
                f'{shown(suite.heading.path)}: item "{case.item.id}": the model "{case.model}" is not in '
                f"benchsite.yaml. {suggest(case.model, models)} Or choose another with --model."
            )
        able = (name for name in candidates if not MODES[case.item.mode].undeclared(case.item, models[name]))
        return case.model or next(able, None)

    chosen = [model_for(case) for case in suite.cases]
    # What no model can be asked shows as skipped, in the first run.
    first = next(iter([*filter(None, chosen), *names]), None)
    cases: dict[str, list[Case]] = {}
    for case, name in zip(suite.cases, chosen, strict=True):
        if name := name or first:
            cases.setdefault(name, []).append(case)
    return {name: replace(suite, cases=own) for name, own in cases.items()}
