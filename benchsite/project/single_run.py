"""Makes one run for the Python API: one suite on a configured model, or on a callable."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchsite.config import FILE_NAME
from benchsite.config.loading import ConfigFile
from benchsite.config.models import AnyModel, CallableSettings
from benchsite.errors import UserError, suggest
from benchsite.files.document import fixed_locator
from benchsite.files.schema import Name, Spec, validate
from benchsite.models.resources import RunResources
from benchsite.project.planning import RunRequest
from benchsite.project.project import Project
from benchsite.project.running import plan_runs
from benchsite.runner.events import FinalEvent, RunFinished, Subscriber
from benchsite.runner.plan import Plan
from benchsite.runner.session import RunSession, SessionOptions
from benchsite.store.temporary_results import TemporaryResults


class _ModelName(Spec):
    """This validates the name under which a run is stored, as benchsite.yaml would."""

    name: Name


@dataclass(frozen=True)
class Reporter:
    """This says where a run's progress goes. By default, it goes nowhere."""

    subscriber: Subscriber = lambda event: None
    notify: Callable[[str], None] = lambda message: None
    shows_prints: bool = False


def with_model(
    file: ConfigFile, model: str | Callable[..., Any] | None, name: str | None
) -> tuple[ConfigFile, str]:
    """Return settings in which the model to run is defined, and its name there."""
    settings: AnyModel
    if callable(model):
        own_name = getattr(model, "__name__", type(model).__name__).strip("<>")
        settings = CallableSettings(function=own_name, target=model)
    else:
        own_name = _configured_name(file, model)
        if name in (None, own_name):
            return file, own_name
        settings = _under_any_name(file.config.models[own_name], own_name)

    name = validate(_ModelName, {"name": name or own_name}, fixed_locator("run()")).name
    if name in file.config.models:
        raise UserError(
            f'{FILE_NAME} has a model "{name}", whose results this run would be mixed with. '
            "Pass another `name`."
        )
    config = file.config.model_copy(update={"models": file.config.models | {name: settings}})
    return replace(file, config=config), name


def _configured_name(file: ConfigFile, name: str | None) -> str:
    """Return the name of the configured model that was asked for, or else of the only one."""
    active_names = file.config.active_models
    if name is None and len(active_names) == 1:
        return active_names[0]
    if isinstance(name, str) and name in file.config.models:
        return name
    problem = "a `model` is needed" if name is None else f'there is no model "{name}"'
    raise UserError(
        f"run(): {problem}. Pass a function, or the name of a model in {FILE_NAME}. "
        f"{suggest(str(name or ''), active_names)}"
    )


def _under_any_name(settings: AnyModel, name: str) -> AnyModel:
    """Return a model's settings, such that its server gets the same id under another name."""
    changes: dict[str, Any] = {"was": []}
    if "model" in type(settings).model_fields:
        changes["model"] = getattr(settings, "model", None) or name
    return settings.model_copy(update=changes)


def plan_single_run(project: Project, request: RunRequest) -> Plan:
    """Return the plan for a request of one suite and one model, or raise UserError."""
    (suite,) = request.suites
    if (project.root / suite).is_file():
        request = replace(request, suites=[str(project.root / suite)])
    plans = plan_runs(project, request)
    if len(plans) != 1:
        suite_ids = ", ".join(plan.suite.id for plan in plans)
        raise UserError(f"run(): {suite} holds several suites ({suite_ids}). Name one of them.")
    return plans[0]


def make_single_run(
    project: Project, plan: Plan, options: SessionOptions, reporter: Reporter, *, store: bool
) -> FinalEvent:
    """Carry out a plan, and return how it ended. Without `store`, the project is not written to."""
    with ExitStack() as stack:
        results = project.results
        if not store:
            folder = stack.enter_context(TemporaryDirectory(prefix="benchsite-"))
            results = TemporaryResults(results, Path(folder))
        resources = RunResources(
            project.file, notify=reporter.notify, shows_prints=reporter.shows_prints
        )
        stack.enter_context(closing(resources))

        (event,) = RunSession([plan], results, resources, options).run(reporter.subscriber)
        if isinstance(results, TemporaryResults) and isinstance(event, RunFinished):
            return replace(event, bundle=results.in_memory(event.bundle))
        return event
