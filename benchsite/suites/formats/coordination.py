"""Coordination cases: a folder of wave-orchestration's case files, one of them, or a suite that lists `cases:`."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field

from benchsite.checks.projection import Projects
from benchsite.config.fields import Params
from benchsite.config.models import AnyModel, ArmSettings, ReferenceArm
from benchsite.coordination.fixture import Fixture, Identifier, Lenient
from benchsite.coordination.metrics import (
    INBOX_LIMIT,
    LOWER_IS_BETTER,
    METRICS,
    SUMMARY_LIMIT,
    Expectations,
)
from benchsite.errors import Problems, UserError, suggest
from benchsite.files.document import Document, read_document
from benchsite.files.schema import Name, Spec, validate
from benchsite.files.watch import watched_files
from benchsite.records.item import Item
from benchsite.records.metrics import Metric
from benchsite.records.run import Setup
from benchsite.suites.builder import Where
from benchsite.suites.native import metadata_of
from benchsite.suites.native_spec import About
from benchsite.suites.suite import (
    Case,
    LoadContext,
    Suite,
    SuiteFile,
    SuiteMetadata,
    item_fingerprint,
)

CATALOGUE = "benchmark-catalog.json"
_ARMS = ("single-agent", "multi-agent-minimal", "full-wave")
_SYSTEM = f"""\
You coordinate a team of agents. You are given the agents, and a log of their records, as JSON. Pass on to each agent \
what it needs, in the records' own words, and give each request to the agent that should do it.

Reply with one JSON object and nothing else:
{{"summary": "what everyone should know, in at most {SUMMARY_LIMIT} characters",
 "inboxes": {{"AGENT ID": "what this agent should know, in at most {INBOX_LIMIT} characters"}},
 "assignments": [{{"requestId": "RECORD ID", "assignedAgentId": "AGENT ID"}}],
 "blockingGuard": true if an open request waits on a clarification, and otherwise false}}"""


def _metric(name: str) -> str:
    if (name := name.strip().lower()) not in METRICS:
        raise ValueError(f'names no metric: "{name}". {suggest(name, METRICS)}')
    return name


_MetricName = Annotated[str, AfterValidator(_metric)]


class _Scoring(Lenient):
    primaryMetric: _MetricName
    thresholds: dict[_MetricName, float] = Field(default_factory=dict)


class _Case(Spec):
    version: int = 1
    id: Identifier
    title: str | None = None
    summary: str | None = None
    familyId: Identifier
    benchmarkId: Identifier | None = None
    kind: Literal["projection"] = "projection"
    supportedArms: list[Identifier] = Field(default_factory=lambda: list(_ARMS))
    scoring: _Scoring
    expectations: Expectations = Expectations()
    fixture: Fixture


class _Direction(Lenient):
    id: Identifier
    direction: str = "higher-is-better"


class _Benchmark(Lenient):
    localCases: list[Identifier] = Field(default_factory=list)


class _Family(_Benchmark):
    primaryMetric: _Direction | None = None
    secondaryMetrics: list[_Direction] = Field(default_factory=list)
    benchmarks: dict[Identifier, _Benchmark] = Field(default_factory=dict)


class _Catalogue(Lenient):
    families: dict[Identifier, _Family]


class CasesSpec(About):
    cases: Any
    """A folder, or the cases themselves."""
    catalog: Name | None = None
    system: str | None = None
    params: Params = Field(default_factory=dict)
    repeats: int = Field(1, ge=1, le=10_000)


def open_cases(path: Path, document: Document, load_context: LoadContext) -> SuiteFile:
    alone = "cases" not in document.data
    spec = validate(CasesSpec, {"cases": path.name} if alone else document.data, document.where)
    metadata = metadata_of(spec, path)
    if path.is_dir():
        metadata = replace(
            metadata, id=f"{path.parent.name}-cases" if path.name == "cases" else path.name
        )
    return SuiteFile(metadata, lambda: _load(metadata, spec, document))


def _load(metadata: SuiteMetadata, spec: CasesSpec, document: Document) -> Suite:
    folder, files, problems = metadata.path.parent, [metadata.path], Problems()
    catalogue = folder / spec.catalog if spec.catalog else None
    if isinstance(spec.cases, str):
        source = folder / spec.cases
        files += sorted(source.glob("*.json")) if source.is_dir() else [source]
        found: list[tuple[Any, Where]] = [(d.data, d.where) for d in map(read_document, files[1:])]
        beside = (source if source.is_dir() else source.parent).parent / CATALOGUE
        catalogue = catalogue or (beside if beside.exists() else None)
    else:
        found = list(_inline(spec.cases, document))
    if not found:
        raise UserError(
            f"{document.where(['cases'])}: there is no case. Give a folder of them, or a list."
        )
    families = None
    if catalogue:
        listing = read_document(catalogue)
        families = validate(_Catalogue, listing.data, listing.where).families
        files.append(catalogue)
    cases: dict[str, Case] = {}
    for raw, where in found:
        with problems.gathering():
            if (case := validate(_Case, raw, where)).id in cases:
                raise UserError(
                    f'{where(["id"])}: another case has the id "{case.id}". Give each its own.'
                )
            lower = LOWER_IS_BETTER if families is None else _lower_is_better(case, families, where)
            cases[case.id] = _case(case, lower, spec.system or _SYSTEM)
    problems.raise_any()
    watched = watched_files(spec.watch, folder, document.where(["watch"]))
    return Suite(
        metadata=metadata,
        cases=list(cases.values()),
        setup=Setup(system=spec.system or _SYSTEM, params=spec.params, watch=watched),
        repeats=spec.repeats,
        files=[*files, *(folder / name for name in watched)],
        metrics=_definitions([case.item.checks[0]["thresholds"] for case in cases.values()]),
        arms=_ARMS,
        adopt=_adopt,
    )


def _inline(cases: Any, document: Document) -> Iterator[tuple[Any, Where]]:
    for at, raw in enumerate(cases if isinstance(cases, list) else []):
        yield raw, document.inside("cases", at)


def _adopt(name: str, configured: AnyModel | None) -> AnyModel | None:
    if configured and not (isinstance(configured, ArmSettings) and configured.arm is None):
        return configured
    return ArmSettings.model_validate({"arm": name}) if name in get_args(ReferenceArm) else None


def _lower_is_better(case: _Case, families: dict[str, _Family], where: Where) -> set[str]:
    """By its family's list, once the catalogue is seen to have a place for the case."""
    if (family := families.get(case.familyId)) is None:
        advice = suggest(case.familyId, families)
        raise UserError(
            f'{where(["familyId"])}: {CATALOGUE} has no family "{case.familyId}". {advice}'
        )
    if (benchmark := family.benchmarks.get(name := case.benchmarkId or "")) is None:
        raise UserError(
            f'{where(["benchmarkId"])}: its family has no benchmark "{name}". {suggest(name, family.benchmarks)}'
        )
    if (local := family.localCases + benchmark.localCases) and case.id not in local:
        raise UserError(
            f'{where(["id"])}: "{case.id}" is not among the localCases in {CATALOGUE}. Add it there.'
        )
    listed = filter(None, [family.primaryMetric, *family.secondaryMetrics])
    return {metric.id for metric in listed if metric.direction == "lower-is-better"}


def _case(case: _Case, lower: set[str], system: str) -> Case:
    scoring, fixture = case.scoring, case.fixture.model_dump(mode="json", exclude_defaults=True)
    check = Projects(
        type="projection",
        expectations=case.expectations,
        primary=scoring.primaryMetric,
        thresholds=scoring.thresholds,
        lower_is_better=sorted(lower & {scoring.primaryMetric, *scoring.thresholds}),
    )
    described = [check.model_dump(mode="json", exclude_defaults=True)]
    item = Item(
        id=case.id,
        fingerprint=item_fingerprint(fixture, "coordination", {}, [check], described),
        title=case.title,
        group=case.familyId,
        mode="coordination",
        messages=[
            {"role": "system", "content": system},
            {"role": "user", "content": json.dumps(fixture, indent=1, ensure_ascii=False)},
        ],
        options={"fixture": fixture, "arms": case.supportedArms},
        checks=described,
    )
    return Case(item, [check])


def _definitions(thresholds: list[dict[str, float]]) -> dict[str, Metric]:
    def definition(name: str) -> Metric:
        stated = {own[name] for own in thresholds if name in own}
        agreed = stated.pop() if len(stated) == 1 else None
        return Metric("percent", "lower" if name in LOWER_IS_BETTER else "higher", agreed)

    return {name: definition(name) for name in METRICS}
