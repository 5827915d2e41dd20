"""Reading other tools' result files ("reports"), so that they can be stored as benchsite runs.

To add a format, write a module that defines an `Importer`, and add it to `IMPORTERS`.
"""

from dataclasses import asdict, astuple
from pathlib import Path

from benchsite.errors import UserError, suggest
from benchsite.importers.base import NUMBER_LIMIT, ImportedRun, Importer, ReportFile
from benchsite.importers.inspect_log import INSPECT
from benchsite.importers.junit import JUNIT
from benchsite.importers.lm_eval import LM_EVAL
from benchsite.importers.promptfoo import PROMPTFOO
from benchsite.importers.score_table import SCORE_TABLE
from benchsite.importers.swebench import SWEBENCH
from benchsite.importers.tau_bench import TAU_BENCH
from benchsite.models.json_text import repair_surrogates
from benchsite.records.codec import from_data

IMPORTERS: dict[str, Importer] = {
    "inspect": INSPECT,
    "lm-eval": LM_EVAL,
    "promptfoo": PROMPTFOO,
    "swebench": SWEBENCH,
    "tau-bench": TAU_BENCH,
    "junit": JUNIT,
    "table": SCORE_TABLE,
}
"""Detection tries these in order. The last accepts any file."""

_FORMAT_ALIASES = {
    "csv": "table",
    "jsonl": "table",
    "swe-bench": "swebench",
    "lmeval": "lm-eval",
    "tau2": "tau-bench",
    "tau2-bench": "tau-bench",
}
_REPORT_SUFFIXES = (".json", ".eval", ".xml")


def result_files(path: Path) -> list[Path]:
    """Return `path` if it is a file, or else the recognised reports at any depth inside it."""
    if not path.is_dir():
        return [path]
    reports = []
    for candidate in sorted(path.rglob("*")):
        if candidate.suffix not in _REPORT_SUFFIXES or not candidate.is_file():
            continue
        # Any file is detected as a table, so a table is imported only when it is named.
        if _detect_format(ReportFile(candidate)) != "table":
            reports.append(candidate)
    if not reports:
        raise UserError(f"{path}: this folder has no report in a known format. Name a file.")
    return reports


def read_results(path: Path, format_name: str | None) -> tuple[str, list[ImportedRun]]:
    """Return a report's format and the runs in it. Without `format_name`, it is detected."""
    file = ReportFile(path)
    name = resolve_format_name(format_name, "--format") if format_name else _detect_format(file)
    if name == "table" and path.suffix == ".json":
        _require_json_table(file)
    return name, read_with(IMPORTERS[name], file, f"a complete {name} report")


def resolve_format_name(name: str, where: str) -> str:
    """Return the key in `IMPORTERS` for a format's name or alias. `where` starts any error."""
    canonical_name = _FORMAT_ALIASES.get(name, name)
    if canonical_name not in IMPORTERS:
        raise UserError(f'{where}: there is no format "{name}". {suggest(name, IMPORTERS)}')
    return canonical_name


def read_with(importer: Importer, file: ReportFile, expected: str) -> list[ImportedRun]:
    """Return the runs that `importer` reads from `file`, with every value's type checked.

    Importers assume that a report has the right shape. If it does not, the exception is turned into
    a `UserError` saying that the file is not `expected`, such as "a complete junit report".
    """
    try:
        return [_validate_run(run) for run in importer.read(file)]
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise UserError(
            f"{file.name}: this is not {expected} ({reason}). Check the file and its format."
        ) from None


def _detect_format(file: ReportFile) -> str:
    return next(name for name, importer in IMPORTERS.items() if importer.detect(file))


def _require_json_table(file: ReportFile) -> None:
    """Raise `UserError` unless a .json file is a list of rows, or a single row with an id."""
    if isinstance(file.json, list) or file.has_keys("id"):
        return
    if file.json is None:
        problem = "this is not valid JSON. It may be cut short"
    else:
        problem = "this report is in no known format"
    raise UserError(f"{file.name}: {problem}. The formats are: {', '.join(IMPORTERS)}.")


def _validate_run(run: ImportedRun) -> ImportedRun:
    """Return a copy of `run` that is safe to store. Raise `ValueError` for a value that is not."""
    # Importers copy values from the report unchecked. Rebuilding the run checks each one's type.
    run = from_data(ImportedRun, repair_surrogates(asdict(run)))
    numbers: list[float | None] = [run.size]
    for row in run.rows:
        numbers.append(row.latency_ms)
        numbers.extend(astuple(row.usage))
    for number in numbers:
        if number is not None and not 0 <= number < NUMBER_LIMIT:
            raise ValueError("a time, a cost or a count is negative or impossibly large")
    return run
