"""Other tools' results as runs. A new format is a module, and an entry in this table."""

from dataclasses import asdict, astuple
from pathlib import Path

from benchsite.errors import UserError, suggest
from benchsite.importers import agents, inspect_log, lm_eval, plain, promptfoo
from benchsite.importers.base import File, Imported, Importer
from benchsite.models.reply import whole_characters
from benchsite.records.codec import from_data

IMPORTERS: dict[str, Importer] = {
    "inspect": inspect_log.INSPECT,
    "lm-eval": lm_eval.LM_EVAL,
    "promptfoo": promptfoo.PROMPTFOO,
    "swebench": agents.SWEBENCH,
    "tau-bench": agents.TAU_BENCH,
    "junit": plain.JUNIT,
    "table": plain.TABLE,
}
"""In the order in which they are tried."""

_OTHER_NAMES = {"csv": "table", "jsonl": "table", "swe-bench": "swebench", "lmeval": "lm-eval"}
_IN_A_FOLDER = (".json", ".eval", ".xml")


def result_files(path: Path) -> list[Path]:
    """A folder stands for the reports in it, at any depth."""
    if not path.is_dir():
        return [path]
    found = [
        p
        for p in sorted(path.rglob("*"))
        if p.suffix in _IN_A_FOLDER and p.is_file() and _format_of(File(p)) != "table"
    ]
    if not found:
        raise UserError(f"{path}: there is no report here that benchsite knows. Name a file.")
    return found


def _format_of(file: File) -> str:
    return next(name for name, importer in IMPORTERS.items() if importer.fits(file))


def read_results(path: Path, written: str | None) -> tuple[str, list[Imported]]:
    """The format, and what the file holds."""
    file = File(path)
    name = known_format(written, "--format") if written else _format_of(file)
    if (
        name == "table"
        and path.suffix == ".json"
        and not isinstance(file.json, list)
        and not file.has("id")
    ):
        what = (
            "this is not valid JSON. It may be cut short"
            if file.json is None
            else "benchsite knows no such report"
        )
        raise UserError(f"{file.name}: {what}. It reads: {', '.join(IMPORTERS)}.")
    return name, read_with(IMPORTERS[name], file, f"a whole {name} report")


def known_format(written: str, where: str) -> str:
    if (name := _OTHER_NAMES.get(written, written)) not in IMPORTERS:
        raise UserError(f'{where}: there is no format "{written}". {suggest(written, IMPORTERS)}')
    return name


def read_with(importer: Importer, file: File, expected: str) -> list[Imported]:
    try:
        return [*map(_sound, importer.read(file))]
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as error:
        what = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise UserError(
            f"{file.name}: this is not {expected} ({what}). Check the file, and its format."
        ) from None


def _sound(imported: Imported) -> Imported:
    """A report may hold anything anywhere, so every value is checked for its type. Raises ValueError."""
    imported = from_data(Imported, whole_characters(asdict(imported)))
    figures = [
        imported.size,
        *(f for row in imported.rows for f in (row.latency_ms, *astuple(row.usage))),
    ]
    if not all(figure is None or 0 <= figure < 1e15 for figure in figures):
        raise ValueError("a time, a cost or a count is negative or endless")
    return imported
