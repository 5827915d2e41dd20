"""Reads coordination cases, in the format of the wave-orchestration project.

A case has a fixture, which is a log of the records that a team of agents wrote. The model under
test turns the log into a summary, an inbox for each agent and assignments, and metrics measure
whether the expected facts reached the right agents. A reference arm is a built-in, rule-based
coordinator that can be run in place of a model.

The source is a folder of case files, one case file, or a suite file with a `cases:` key. An
optional catalogue sorts the cases into families and says in which direction each metric is better.
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import AfterValidator, Field

from benchsite.checks.projection import ProjectionCheck
from benchsite.config.fields import Params
from benchsite.coordination.fixture import Fixture, Identifier, LenientSpec
from benchsite.coordination.metrics import (
    LOWER_IS_BETTER,
    MAX_INBOX_CHARACTERS,
    MAX_SUMMARY_CHARACTERS,
    METRICS,
    Expectations,
)
from benchsite.errors import Problems, UserError, suggest
from benchsite.files.document import Document, Locator, read_document
from benchsite.files.schema import Name, Spec, validate
from benchsite.files.watch import hash_watched_files
from benchsite.records.item import Item
from benchsite.records.metrics import Metric
from benchsite.records.run import Setup
from benchsite.suites.native import metadata_of
from benchsite.suites.native_spec import BaseSuiteSpec
from benchsite.suites.suite import (
    Case,
    KindSpec,
    LoadContext,
    Suite,
    SuiteFile,
    SuiteMetadata,
    item_fingerprint,
)

_CATALOGUE_FILE = "benchmark-catalog.json"
_DEFAULT_ARMS = ("single-agent", "multi-agent-minimal", "full-wave")

# This text is part of the setup's fingerprint, so changing it makes stored results stale.
_DEFAULT_SYSTEM_PROMPT = (
    "You coordinate a team of agents. You are given the agents, and a log of their records, as "
    "JSON. Pass on to each agent what it needs, in the records' own words, and give each request "
    "to the agent that should do it.\n"
    "\n"
    "Reply with one JSON object and nothing else:\n"
    f'{{"summary": "what everyone should know, in at most {MAX_SUMMARY_CHARACTERS} characters",\n'
    ' "inboxes": {"AGENT ID": "what this agent should know, in at most '
    f'{MAX_INBOX_CHARACTERS} characters"}},\n'
    ' "assignments": [{"requestId": "RECORD ID", "assignedAgentId": "AGENT ID"}],\n'
    ' "blockingGuard": true if an open request waits on a clarification, and otherwise false}'
)


@dataclass(frozen=True)
class CoordinationSpec(KindSpec):
    """This says that a suite runs on reference arms as well as on the configured models."""

    kind: ClassVar[str] = "coordination"

    default_arms: tuple[str, ...] = _DEFAULT_ARMS


def _normalise_metric_name(text: str) -> str:
    """Return a metric's name in lower case. Raise ValueError if there is no such metric."""
    name = text.strip().lower()
    if name not in METRICS:
        raise ValueError(f'names an unknown metric, "{name}". {suggest(name, METRICS)}')
    return name


_MetricName = Annotated[str, AfterValidator(_normalise_metric_name)]


class _Scoring(LenientSpec):
    """A case's score is its primary metric, and it passes at that metric's threshold."""

    primaryMetric: _MetricName
    thresholds: dict[_MetricName, float] = Field(default_factory=dict)


class _CaseSpec(Spec):
    """This is the content of one case file."""

    format: Literal["coordination"] | None = None
    """A case file that is opened on its own may state its format, as any suite file may."""
    version: int = 1
    id: Identifier
    title: str | None = None
    summary: str | None = None
    familyId: Identifier
    benchmarkId: Identifier | None = None
    kind: Literal["projection"] = "projection"
    supportedArms: list[Identifier] = Field(default_factory=lambda: list(_DEFAULT_ARMS))
    scoring: _Scoring
    expectations: Expectations = Expectations()
    fixture: Fixture


class _CatalogueMetric(LenientSpec):
    id: Identifier
    direction: str = "higher-is-better"


class _Benchmark(LenientSpec):
    localCases: list[Identifier] = Field(default_factory=list)
    """These are the ids of the cases that belong to it."""


class _Family(_Benchmark):
    """A family is a group of benchmarks that share their metrics."""

    primaryMetric: _CatalogueMetric | None = None
    secondaryMetrics: list[_CatalogueMetric] = Field(default_factory=list)
    benchmarks: dict[Identifier, _Benchmark] = Field(default_factory=dict)


class _Catalogue(LenientSpec):
    families: dict[Identifier, _Family]


class CasesSpec(BaseSuiteSpec):
    """A suite of coordination cases."""

    cases: Any
    """This is the path of a folder or a file of cases, or a list of the cases themselves."""
    catalog: Name | None = None
    system: str | None = None
    params: Params = Field(default_factory=dict)
    repeats: int = Field(1, ge=1, le=10_000)


class _RawCase(NamedTuple):
    """This is a case before validation. `where` gives the file and line of any part of it."""

    data: Any
    where: Locator


def open_cases(path: Path, document: Document, load_context: LoadContext) -> SuiteFile:
    """Open a folder of case files, a single case file, or a suite file that has `cases:`."""
    # A single case file is treated as a suite whose `cases:` names that file.
    suite_data = document.data if "cases" in document.data else {"cases": path.name}
    spec = validate(CasesSpec, suite_data, document.where)
    metadata = metadata_of(spec, path)
    if path.is_dir():
        # Many projects have a folder called "cases", so that name alone is a poor id.
        suite_id = f"{path.parent.name}-cases" if path.name == "cases" else path.name
        metadata = replace(metadata, id=suite_id)
    return SuiteFile(metadata, lambda: _load(metadata, spec, document, load_context))


def _load(
    metadata: SuiteMetadata, spec: CasesSpec, document: Document, load_context: LoadContext
) -> Suite:
    """Read the cases and their catalogue, and return the suite."""
    folder = metadata.path.parent
    raw_cases, case_files = _read_raw_cases(spec, folder, document)
    if not raw_cases:
        raise UserError(
            f"{document.where(['cases'])}: there is no case. Give a folder of cases, or a list."
        )
    files = [metadata.path, *case_files]

    catalogue = None
    catalogue_path = _find_catalogue(spec, folder)
    if catalogue_path:
        catalogue_document = read_document(catalogue_path)
        catalogue = validate(_Catalogue, catalogue_document.data, catalogue_document.where)
        files.append(catalogue_path)

    system_prompt = load_context.prompts.system or spec.system or _DEFAULT_SYSTEM_PROMPT
    cases = _build_cases(raw_cases, catalogue, system_prompt)
    watched = hash_watched_files(spec.watch, folder, document.where(["watch"]))
    files.extend(folder / name for name in watched)
    return Suite(
        metadata=metadata,
        cases=cases,
        setup=Setup(system=system_prompt, params=spec.params, watch=watched),
        kind_spec=CoordinationSpec(),
        repeats=spec.repeats,
        files=files,
        metrics=_define_metrics(cases),
    )


def _read_raw_cases(
    spec: CasesSpec, folder: Path, document: Document
) -> tuple[list[_RawCase], list[Path]]:
    """Return the cases that `cases:` lists or points to, and the files that they came from."""
    raw_cases = []
    paths = []
    if isinstance(spec.cases, str):
        source = folder / spec.cases
        paths = sorted(source.glob("*.json")) if source.is_dir() else [source]
        for path in paths:
            case_document = read_document(path)
            raw_cases.append(_RawCase(case_document.data, case_document.where))
    elif isinstance(spec.cases, list):
        for index, data in enumerate(spec.cases):
            raw_cases.append(_RawCase(data, document.locator_within("cases", index)))
    return raw_cases, paths


def _find_catalogue(spec: CasesSpec, folder: Path) -> Path | None:
    """Return the catalogue that the suite names, or else one beside the folder of case files."""
    if spec.catalog:
        return folder / spec.catalog
    if not isinstance(spec.cases, str):
        return None
    source = folder / spec.cases
    cases_folder = source if source.is_dir() else source.parent
    path = cases_folder.parent / _CATALOGUE_FILE
    return path if path.exists() else None


def _build_cases(
    raw_cases: list[_RawCase], catalogue: _Catalogue | None, system_prompt: str
) -> list[Case]:
    """Validate and build every case. The mistakes in all of them are reported together."""
    problems = Problems()
    cases: dict[str, Case] = {}
    for data, where in raw_cases:
        with problems.gathering():
            case_spec = validate(_CaseSpec, data, where)
            if case_spec.id in cases:
                raise UserError(
                    f'{where(["id"])}: another case has the id "{case_spec.id}". '
                    "Give each case its own."
                )
            if catalogue is None:
                lower_is_better = set(LOWER_IS_BETTER)
            else:
                family = _find_family(case_spec, catalogue, where)
                lower_is_better = _lower_is_better_metrics(family)
            cases[case_spec.id] = _build_case(case_spec, lower_is_better, system_prompt)
    problems.raise_any()
    return list(cases.values())


def _find_family(case_spec: _CaseSpec, catalogue: _Catalogue, where: Locator) -> _Family:
    """Return the case's family. Raise UserError if the catalogue has no place for the case."""
    family = catalogue.families.get(case_spec.familyId)
    if family is None:
        raise UserError(
            f'{where(["familyId"])}: {_CATALOGUE_FILE} has no family "{case_spec.familyId}". '
            f"{suggest(case_spec.familyId, catalogue.families)}"
        )

    benchmark_id = case_spec.benchmarkId or ""
    benchmark = family.benchmarks.get(benchmark_id)
    if benchmark is None:
        raise UserError(
            f'{where(["benchmarkId"])}: the case\'s family has no benchmark "{benchmark_id}". '
            f"{suggest(benchmark_id, family.benchmarks)}"
        )

    listed_cases = family.localCases + benchmark.localCases
    if listed_cases and case_spec.id not in listed_cases:
        raise UserError(
            f'{where(["id"])}: "{case_spec.id}" is not among the localCases in {_CATALOGUE_FILE}. '
            "Add it there."
        )
    return family


def _lower_is_better_metrics(family: _Family) -> set[str]:
    """Return the names of the family's metrics for which a lower value is better."""
    metrics = list(family.secondaryMetrics)
    if family.primaryMetric:
        metrics.append(family.primaryMetric)
    return {metric.id for metric in metrics if metric.direction == "lower-is-better"}


def _build_case(case_spec: _CaseSpec, lower_is_better: set[str], system_prompt: str) -> Case:
    """Return a case whose prompt is the fixture as JSON, and whose check holds the expectations."""
    scoring = case_spec.scoring
    scored_metrics = {scoring.primaryMetric, *scoring.thresholds}
    check = ProjectionCheck(
        type="projection",
        expectations=case_spec.expectations,
        primary=scoring.primaryMetric,
        thresholds=scoring.thresholds,
        lower_is_better=sorted(lower_is_better & scored_metrics),
    )
    check_descriptions = [check.model_dump(mode="json", exclude_defaults=True)]
    fixture = case_spec.fixture.model_dump(mode="json", exclude_defaults=True)
    item = Item(
        id=case_spec.id,
        fingerprint=item_fingerprint(fixture, "coordination", {}, check_descriptions),
        title=case_spec.title,
        group=case_spec.familyId,
        mode="coordination",
        messages=[
            {"role": "system", "content": system_prompt},
            {"role": "user", "content": json.dumps(fixture, indent=1, ensure_ascii=False)},
        ],
        options={"fixture": fixture, "arms": case_spec.supportedArms},
        checks=check_descriptions,
    )
    return Case(item, [check], content=fixture)


def _define_metrics(cases: list[Case]) -> dict[str, Metric]:
    """Return every metric's definition, with a threshold if the cases that set one all agree."""
    thresholds_by_metric: dict[str, set[float]] = {name: set() for name in METRICS}
    for case in cases:
        (check_description,) = case.item.checks
        for name, threshold in check_description["thresholds"].items():
            thresholds_by_metric[name].add(threshold)

    metrics = {}
    for name, thresholds in thresholds_by_metric.items():
        shared_threshold = thresholds.pop() if len(thresholds) == 1 else None
        better: Literal["lower", "higher"] = "lower" if name in LOWER_IS_BETTER else "higher"
        metrics[name] = Metric("percent", better, shared_threshold)
    return metrics
