"""Shows how well a run classified its items: the figures of each class, and a confusion matrix."""

from collections import Counter
from collections.abc import Iterator, Sequence

from benchsite.records.classes import ConfusionCell
from benchsite.records.summary import Summary
from benchsite.render import figures
from benchsite.render.blocks import Column, Inline, Muted, Strong, Table, numeric_columns

_NO_LABEL = "(no label)"

# A matrix with more labels than this is too wide to read, so its largest mistakes are listed.
_MAX_LABELS_IN_MATRIX = 12
_MAX_MISTAKES_LISTED = 30


def class_tables(summary: Summary, caption_prefix: str) -> Iterator[Table]:
    """Yield the tables of a run that has `label` checks. Each caption starts with the prefix."""
    if not summary.classes:
        return
    yield _classes_table(summary, caption_prefix)

    cells_by_question: dict[str, list[ConfusionCell]] = {}
    for cell in summary.confusion:
        cells_by_question.setdefault(cell.question, []).append(cell)
    for question, cells in cells_by_question.items():
        caption = f"{caption_prefix} right and given {question or 'label'}"
        labels = sorted(_labels_in(cells))
        if len(labels) <= _MAX_LABELS_IN_MATRIX:
            yield _confusion_matrix(cells, labels, f"{caption} (confusion matrix, in attempts)")
        elif any(cell.predicted != cell.expected for cell in cells):
            yield _commonest_mistakes(cells, f"{caption} (the commonest confusions)")


def _classes_table(summary: Summary, caption_prefix: str) -> Table:
    """Return the precision, the recall and the F1 of each class."""
    rows = []
    for name, totals in summary.classes.items():
        ratios = [figures.percent(ratio) for ratio in (totals.precision, totals.recall, totals.f1)]
        rows.append([name, figures.number(totals.items), *ratios])
    columns = [Column("Class"), *numeric_columns("Items", "Precision", "Recall", "F1")]
    caption = f"{caption_prefix} class (macro F1 {figures.percent(summary.macro_f1)})"
    return Table(columns, rows, caption)


def _labels_in(cells: Sequence[ConfusionCell]) -> set[str]:
    """Return every label that was expected or given."""
    labels = {cell.expected for cell in cells}
    labels.update(cell.predicted for cell in cells if cell.predicted is not None)
    return labels


def _confusion_matrix(cells: Sequence[ConfusionCell], labels: list[str], caption: str) -> Table:
    """Return a row for each right label, which counts the attempts that gave each label."""
    counts = Counter({(cell.expected, cell.predicted): cell.attempts for cell in cells})
    given_labels: list[str | None] = list(labels)
    if any(cell.predicted is None for cell in cells):
        given_labels.append(None)

    rows = []
    for expected in sorted({cell.expected for cell in cells}):
        row: list[Inline] = [expected]
        for given in given_labels:
            row.append(_count_cell(counts[expected, given], is_right=given == expected))
        rows.append(row)
    titles = [label or _NO_LABEL for label in given_labels]
    return Table([Column("Right ↓ Given →"), *numeric_columns(*titles)], rows, caption)


def _count_cell(count: int, *, is_right: bool) -> Inline:
    """Return a count for the matrix: bold on the diagonal, and dimmed elsewhere if it is 0."""
    text = figures.number(count)
    if is_right:
        return Strong(text)
    return text if count else Muted(text)


def _commonest_mistakes(cells: Sequence[ConfusionCell], caption: str) -> Table:
    """Return the largest cells of a confusion matrix, apart from its diagonal."""
    mistakes = [cell for cell in cells if cell.predicted != cell.expected]
    mistakes.sort(key=lambda cell: cell.attempts, reverse=True)
    rows = []
    for cell in mistakes[:_MAX_MISTAKES_LISTED]:
        rows.append([cell.expected, cell.predicted or _NO_LABEL, figures.number(cell.attempts)])
    return Table([Column("Right"), Column("Given"), *numeric_columns("Attempts")], rows, caption)
