"""The capability matrix, and the evidence behind it."""

from collections.abc import Iterator, Sequence

from benchsite.analysis.capabilities import Cell, Matrix, Shift
from benchsite.records.capability import CAPABILITIES, Finding, Support
from benchsite.records.run import Run
from benchsite.render import figures as f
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
    Table,
    Tone,
    with_code,
)
from benchsite.render.detail import Detail

_TONES: dict[Support, Tone] = {
    "supported": "good",
    "unsupported": "bad",
    "ignored": "warn",
    "misconfigured": "warn",
    "unknown": "plain",
}
_KEY = "Ignored means accepted, with no sign that it was used. Unknown means not asked, or not answered."


def support_badge(status: Support | None) -> Badge:
    return Badge(status or "unknown", _TONES[status or "unknown"])


def _anchor(capability: str) -> str:
    return f"capability-{capability}"


def _cell(name: str, cell: Cell | None, detail: Detail) -> Inline:
    if cell is None:
        return f.UNKNOWN
    run = cell.source.run
    target = (page := detail.links.run(run)) and page + f"#{_anchor(name)}" * bool(run.findings)
    remarks = [
        {True: "declared", False: "not declared", None: ""}[cell.declared],
        "stale" if cell.stale else "",
    ]
    said = ", ".join(filter(None, remarks))
    return Link(support_badge(cell.finding.status), target), Muted(f" ({said})") if said else ""


def matrix_view(found: Matrix, detail: Detail) -> Iterator[Block]:
    if not found:
        yield Paragraph(with_code("No model has been probed. Run `benchsite probe`."))
        return
    columns = [
        Column("Capability"),
        *(Column(model, target=detail.links.model(model)) for model in found),
    ]
    names = [name for name in CAPABILITIES if any(name in row for row in found.values())]
    yield Table(
        columns,
        [[name, *(_cell(name, row.get(name), detail) for row in found.values())] for name in names],
    )
    stale = dict.fromkeys(
        f" Stale for {model}: {c.stale}."
        for model, row in found.items()
        for c in row.values()
        if c.stale
    )
    yield Paragraph(Muted(_KEY + "".join(stale)))


def evidence_table(row: dict[str, Cell], detail: Detail) -> Table:
    """One model's."""
    columns = [
        Column("Capability"),
        Column("Status"),
        Column("Date"),
        Column("Evidence", wraps=True),
    ]
    rows: list[list[Inline]] = [
        [
            name,
            _cell(name, cell, detail),
            f.day(date) if (date := cell.finding.date) else f.UNKNOWN,
            cell.finding.evidence,
        ]
        for name, cell in row.items()
    ]
    return Table(columns, rows)


def _circumstances(finding: Finding) -> str:
    if finding.date is None:
        return ""
    status = f"HTTP {finding.http_status}" if finding.http_status else "no response"
    return f"  {finding.confidence} confidence · {status} · {f.minute(finding.date)}"


def findings_view(run: Run, detail: Detail) -> Iterator[Block]:
    for name, finding in run.findings.items():
        title = (support_badge(finding.status), " ", Strong(name), Muted(_circumstances(finding)))
        yield Card(title, [Paragraph(finding.evidence)], _anchor(name) if detail.page else None)


def shifts_table(found: Sequence[Shift]) -> Table:
    rows: list[list[Inline]] = [
        [
            "lost" if shift.lost else "gained" if shift.gained else "changed",
            shift.capability,
            (support_badge(shift.base), " → ", support_badge(shift.head.status)),
            shift.head.evidence,
        ]
        for shift in found
    ]
    return Table(
        [Column("Change"), Column("Capability"), Column("Status"), Column("Evidence", wraps=True)],
        rows,
    )
