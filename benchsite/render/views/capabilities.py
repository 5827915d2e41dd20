"""Shows which features each model's endpoint supports, and the evidence for that.

A *capability* is a feature such as tool calls or vision. `benchsite probe` tests each one and
stores a `Finding`: a status, with evidence. The *matrix* holds the latest finding for each model
and capability. A `Shift` is a capability whose status differs between two probes.
"""

from collections.abc import Iterator, Sequence

from benchsite.analysis.capabilities import Cell, Matrix
from benchsite.analysis.capability_shifts import Shift
from benchsite.records.capability import CAPABILITIES, Finding, Support
from benchsite.records.run import Run
from benchsite.render import figures
from benchsite.render.blocks import (
    Badge,
    Block,
    Card,
    Column,
    Inline,
    Link,
    Muted,
    Paragraph,
    Strong,
    Subline,
    Table,
    Tone,
    with_code_spans,
)
from benchsite.render.detail import Detail

_TONE_BY_STATUS: dict[Support, Tone] = {
    "supported": "good",
    "unsupported": "bad",
    "ignored": "warn",
    "misconfigured": "warn",
    "unknown": "plain",
}

_LEGEND = (
    "Ignored: the server accepted the request, but the reply showed no sign of the feature. "
    "Unknown: the feature was not tested, or the test got no answer."
)


def matrix_view(matrix: Matrix, detail: Detail) -> Iterator[Block]:
    """Yield a table with a row for each capability and a column for each model, and its legend."""
    if not matrix:
        yield Paragraph(with_code_spans("No model has been probed. Run `benchsite probe`."))
        return

    columns = [Column("Capability")]
    columns += [Column(model, target=detail.links.model(model)) for model in matrix]
    rows: list[list[Inline]] = []
    for capability in CAPABILITIES:
        cells = [model_cells.get(capability) for model_cells in matrix.values()]
        if any(cell is not None for cell in cells):
            statuses = [_cell_status(capability, cell, detail) for cell in cells]
            rows.append([capability, *statuses])
    yield Table(columns, rows)
    yield Paragraph(Muted(" ".join([_LEGEND, *_staleness_notes(matrix)])))


def _staleness_notes(matrix: Matrix) -> list[str]:
    """Return a sentence for each distinct reason why some of a model's findings are out of date."""
    notes = []
    for model, model_cells in matrix.items():
        for cell in model_cells.values():
            if not cell.stale:
                continue
            note = f"Stale for {model}: {cell.stale}."
            if note not in notes:
                notes.append(note)
    return notes


def _cell_status(capability: str, cell: Cell | None, detail: Detail) -> Inline:
    """Return a cell's status, linked to its evidence, with any remarks in brackets."""
    if cell is None:
        return figures.UNKNOWN

    run = cell.source.run
    target = detail.links.run(run)
    # The evidence may also be an ordinary suite's run, whose page has no card for the capability.
    if target and capability in run.findings:
        target += f"#{_capability_anchor(capability)}"
    status = Link(_support_badge(cell.finding.status), target)

    remarks = []
    if cell.declared is not None:
        # This is whether the model's `inputs` and `outputs` settings claim the capability.
        remarks.append("declared" if cell.declared else "not declared")
    if cell.stale:
        remarks.append("stale")
    if not remarks:
        return status
    return status, Subline(f"({', '.join(remarks)})")


def _support_badge(status: Support | None) -> Badge:
    """Return a coloured badge for a capability's status. None counts as unknown."""
    status = status or "unknown"
    return Badge(status, _TONE_BY_STATUS[status])


def _capability_anchor(capability: str) -> str:
    """Return the anchor of a capability's card on the page of a probe run."""
    return f"capability-{capability}"


def evidence_table(model_cells: dict[str, Cell], detail: Detail) -> Table:
    """Return a table of one model's capabilities, with the date and evidence of each finding."""
    columns = [
        Column("Capability"),
        Column("Status"),
        Column("Date"),
        Column("Evidence", wraps=True),
    ]
    rows: list[list[Inline]] = []
    for capability, cell in model_cells.items():
        finding = cell.finding
        date = figures.day(finding.date) if finding.date else figures.UNKNOWN
        rows.append([capability, _cell_status(capability, cell, detail), date, finding.evidence])
    return Table(columns, rows)


def findings_view(run: Run, detail: Detail) -> Iterator[Block]:
    """Yield a card for each finding of a probe run."""
    for capability, finding in run.findings.items():
        badge = _support_badge(finding.status)
        title = (badge, " ", Strong(capability), Muted(_describe_test(finding)))
        anchor = _capability_anchor(capability) if detail.is_site_page else None
        yield Card(title, [Paragraph(finding.evidence)], anchor)


def _describe_test(finding: Finding) -> str:
    """Return the finding's confidence, HTTP status and time, or "" if it was never tested."""
    if finding.date is None:
        return ""
    response = f"HTTP {finding.http_status}" if finding.http_status else "no response"
    return f"  {finding.confidence} confidence · {response} · {figures.date_and_time(finding.date)}"


def shifts_table(shifts: Sequence[Shift]) -> Table:
    """Return a table of the capabilities whose status changed between two probes.

    It has only two columns, so that all of it fits on the screen of a phone.
    """
    columns = [Column("Capability"), Column("Status and evidence", wraps=True)]
    rows: list[list[Inline]] = []
    for shift in shifts:
        name = (shift.capability, Subline(_shift_direction(shift)))
        statuses = (_support_badge(shift.base), " → ", _support_badge(shift.head.status))
        rows.append([name, (statuses, Subline(shift.head.evidence))])
    return Table(columns, rows)


def _shift_direction(shift: Shift) -> str:
    """Return "lost", "gained" or "changed"."""
    if shift.lost:
        return "lost"
    if shift.gained:
        return "gained"
    return "changed"
