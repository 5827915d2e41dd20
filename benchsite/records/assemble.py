"""Makes a run's figures follow from its items."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from benchsite.records.item import Item
from benchsite.records.metrics import KNOWN, Metric
from benchsite.records.result import Attempt, ItemResult, items_fingerprint
from benchsite.records.run import Fingerprints, Provenance, Run, Settings, settings_fingerprint
from benchsite.records.summary import summarise


def result_of(item: Item, attempts: list[Attempt], position: int | None = None) -> ItemResult:
    labels = {
        name: getattr(item, name) for name in ("id", "group", "fingerprint", "must_pass", "tags")
    }
    return ItemResult(**labels, attempts=attempts, position=position)


def new_run(
    key: tuple[str, str],
    settings: Settings,
    provenance: Provenance,
    items: Sequence[ItemResult],
    metrics: Mapping[str, Metric],
) -> Run:
    """It gets its id when it is stored."""
    prints = Fingerprints(
        "", settings_fingerprint(settings.setup), settings_fingerprint(settings.model)
    )
    run = Run(
        id="",
        suite=key[0],
        model=key[1],
        complete=False,
        summary=summarise([]),
        metrics=dict(metrics),
        settings=settings,
        fingerprints=prints,
        provenance=provenance,
    )
    return with_items(run, items)


def with_items(run: Run, items: Sequence[ItemResult]) -> Run:
    summary = summarise(items)
    return replace(
        run,
        complete=summary.covers(run.settings.gates.min_coverage),
        partial=run.partial or bool(run.settings.selection),
        summary=summary,
        metrics={
            name: run.metrics.get(name) or KNOWN.get(name, Metric()) for name in summary.metrics
        },
        fingerprints=replace(run.fingerprints, items=items_fingerprint(items)),
    )
