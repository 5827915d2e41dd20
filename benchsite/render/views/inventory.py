"""What a project can run."""

from collections.abc import Iterator

from benchsite.records.inventory import Inventory, ModelEntry, SuiteEntry
from benchsite.render import figures as f
from benchsite.render.blocks import Badge, Block, Column, Inline, Paragraph, Table, with_code


def _state(entry: SuiteEntry | ModelEntry) -> Inline:
    if entry.retired:
        return Badge("retired")
    return (
        (Badge("not ready", "bad"), f": {entry.lacks}") if entry.lacks else Badge("ready", "good")
    )


def inventory_view(inventory: Inventory) -> Iterator[Block]:
    if not inventory.suites:
        yield Paragraph(with_code("There is no suite in suites/. `benchsite init` writes one."))
    columns = [
        Column("Suite"),
        Column("File"),
        Column("Items", True),
        Column("Groups", True),
        Column("State"),
    ]
    suites = inventory.suites + inventory.builtin
    yield Table(
        columns, [[s.id, s.path, f.number(s.items), str(len(s.groups)), _state(s)] for s in suites]
    )
    if inventory.models:
        columns = [Column("Model"), Column("Id"), Column("State")]
        yield Table(columns, [[model.name, model.id, _state(model)] for model in inventory.models])
    else:
        yield Paragraph(
            with_code(
                "No model is configured. Add one to benchsite.yaml, or pass `--model NAME --base-url URL`."
            )
        )
