"""Builds a run's record from its item results, so that its totals always agree with them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from benchsite.records.item import Item
from benchsite.records.metrics import BUILTIN_METRICS, Metric
from benchsite.records.result import Attempt, ItemResult, items_code_fingerprint, items_fingerprint
from benchsite.records.run import Fingerprints, Provenance, Run, Settings, settings_fingerprint
from benchsite.records.summary import summarise


def make_item_result(
    item: Item, attempts: list[Attempt], position: int | None = None
) -> ItemResult:
    """Return the result for an item: its attempts, with the labels that reports need."""
    return ItemResult(
        id=item.id,
        group=item.group,
        fingerprint=item.fingerprint,
        code_fingerprint=item.code_fingerprint,
        must_pass=item.must_pass,
        tags=item.tags,
        check_names=item.check_names,
        attempts=attempts,
        position=position,
    )


def new_run(
    key: tuple[str, str],
    settings: Settings,
    provenance: Provenance,
    items: Sequence[ItemResult],
    metrics: Mapping[str, Metric],
) -> Run:
    """Return a run of `items` for `key`, which is a suite's id and a model's name.

    The run's id is empty. It gets one when it is stored.
    """
    suite, model = key
    fingerprints = Fingerprints(
        items="",
        setup=settings_fingerprint(settings.setup),
        model=settings_fingerprint(settings.model),
    )
    empty_run = Run(
        id="",
        suite=suite,
        model=model,
        complete=False,
        summary=summarise([]),
        metrics=dict(metrics),
        settings=settings,
        fingerprints=fingerprints,
        provenance=provenance,
    )
    return with_items(empty_run, items)


def with_items(run: Run, items: Sequence[ItemResult]) -> Run:
    """Return a copy of `run` in which every field that depends on the items is recomputed."""
    summary = summarise(items)
    metrics = {}
    for name in summary.metrics:
        # The run's definition of a metric wins over a built-in one of the same name.
        metrics[name] = run.metrics.get(name) or BUILTIN_METRICS.get(name, Metric())
    return replace(
        run,
        complete=summary.meets_coverage(run.settings.gates.min_coverage),
        partial=run.partial or bool(run.settings.selection),
        summary=summary,
        check_revisions=_latest_revisions(items),
        metrics=metrics,
        fingerprints=replace(run.fingerprints, items=items_fingerprint(items)),
        code_fingerprint=items_code_fingerprint(items),
    )


def _latest_revisions(items: Sequence[ItemResult]) -> dict[str, int]:
    """Return the latest revision of each type of check that any attempt records."""
    latest: dict[str, int] = {}
    for item in items:
        for attempt in item.attempts:
            for check_type, revision in (attempt.revisions or {}).items():
                latest[check_type] = max(revision, latest.get(check_type, revision))
    return dict(sorted(latest.items()))
