"""From what an importer read to a bundle."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from benchsite.errors import UserError
from benchsite.importers.base import Imported, Row
from benchsite.records.assemble import new_run, result_of
from benchsite.records.codec import from_data, to_data
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Output, Verdict
from benchsite.records.redact import Redactor, scrubbed
from benchsite.records.result import Attempt, Status
from benchsite.records.run import Key, Provenance, Run, Settings, Setup
from benchsite.store.bundle import Bundle
from benchsite.store.results import Results

_ROUNDING = 0.0006


def setup_of(imported: Imported) -> Setup:
    template = (
        [{"role": "user", "content": scrubbed(imported.template)}] if imported.template else []
    )
    params = Redactor().data(
        scrubbed({key: value for key, value in imported.params.items() if value is not None})
    )
    return Setup(system=scrubbed(imported.system), template=template, params=params)


def _attempt(row: Row, repeat: int, redactor: Redactor) -> tuple[Attempt, Output]:
    status: Status = row.status or (
        "error" if row.score is None else "pass" if row.score == 1 else "fail"
    )
    reason = (
        None if status == "pass" else row.reason or {"fail": "wrong_answer"}.get(status, status)
    )
    usage, latency = row.usage, None if row.latency_ms is None else round(row.latency_ms, 2)
    attempt = Attempt(
        status,
        row.score,
        reason,
        latency,
        None,
        usage.input_tokens,
        usage.output_tokens,
        cost=usage.cost,
        metrics=row.metrics or None,
    )
    detail = "" if status == "pass" else redactor.diagnostic(row.detail)[:2000]
    verdict = Verdict("unmeasured" if status == "skipped" else status, detail)
    output = Output(
        row.id, repeat, Outcome(turns=row.turns, latency_ms=latency, usage=usage), [verdict]
    )
    return attempt, redactor.record(output)


def store_imported(
    results: Results,
    imported: Imported,
    key: Key,
    settings: Settings,
    provenance: Provenance,
    redactor: Redactor,
    conclude: Callable[[Run], Run] = lambda run: run,
) -> tuple[Bundle, bool]:
    """With whether it is new: what was imported before under these names is not stored again."""
    ids = _stored_ids({row.id for row in imported.rows})
    imported = replace(imported, rows=[replace(row, id=ids[row.id]) for row in imported.rows])
    imported = from_data(Imported, scrubbed(to_data(imported)))
    if odd := next(
        (row for row in imported.rows if row.score is not None and not 0 <= row.score <= 1), None
    ):
        raise UserError(
            f'{key[0]}: item "{odd.id}" scores {odd.score:g}, and a score is from 0 to 1. '
            "Rescale it, and import a table."
        )
    provenance = replace(
        provenance, imported=f"{provenance.imported}:{fingerprint(to_data(imported))}"
    )
    for earlier in results.stored().bundles if provenance.origin == "imported" else []:
        if (earlier.run.key, earlier.run.provenance.imported) == (key, provenance.imported):
            return earlier, False
    by_id: dict[str, list[Row]] = {}
    for row in imported.rows:
        by_id.setdefault(row.id, []).append(row)
    items = [_item(item_id, rows, redactor) for item_id, rows in by_id.items()]
    made = [
        [_attempt(row, repeat, redactor) for repeat, row in enumerate(rows)]
        for rows in by_id.values()
    ]
    found = [
        result_of(item, [attempt for attempt, _ in own])
        for item, own in zip(items, made, strict=True)
    ]
    settings = replace(settings, repeats=max(map(len, made), default=1))
    run = conclude(_qualified(new_run(key, settings, provenance, found, {}), imported))
    return results.store(run, found, items, (output for own in made for _, output in own)), True


def _stored_ids(ids: set[str]) -> dict[str, str]:
    """Without anyone's folders, and still distinct."""
    short = {own: scrubbed(own) for own in ids}
    uses = Counter(short.values())
    return {
        own: name if uses[name] == 1 else f"{name}#{fingerprint(own)[:8]}"
        for own, name in short.items()
    }


def _item(item_id: str, rows: list[Row], redactor: Redactor) -> Item:
    content = next((row.content for row in rows if row.content is not None), None)
    messages = redactor.data(rows[0].messages, fields=False)
    checks = [{"type": "imported"}]
    return Item(
        id=item_id,
        fingerprint=fingerprint([item_id, content]),
        group=rows[0].group,
        messages=messages,
        checks=checks,
    )


def _qualified(run: Run, imported: Imported) -> Run:
    """Says where the file's own account differs from its rows."""
    summary, headline, size, warnings = (
        run.summary,
        imported.headline,
        imported.size,
        list(imported.warnings),
    )
    if not imported.rows:
        if headline is None or not 0 <= headline <= 1:
            raise UserError(
                f"{run.suite}: the report has no items, and no score from 0 to 1. Import one with its samples."
            )
        stated = replace(
            summary,
            score=headline,
            items=size or 0,
            scored_items=size or 0,
            coverage=1.0,
            metrics=imported.metrics,
        )
        return replace(
            run,
            summary=stated,
            totals_only=True,
            unranked="totals only: no paired test",
            warnings=warnings,
        )
    if partial := bool(size and size > summary.items):
        warnings.append(f"The file holds {summary.items:,} of the {size:,} items.")
    if (
        headline is not None
        and summary.score is not None
        and not math.isclose(headline, summary.score, abs_tol=_ROUNDING)
    ):
        warnings.append(
            f"The file's own headline is {headline:.1%}, but its rows give {summary.score:.1%}."
        )
    return replace(run, partial=run.partial or partial, warnings=warnings)
