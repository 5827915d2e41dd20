"""Measures `run --limit 5` and `run --item` on a large data set, beside a run of 10 rows.

    python -m benchmarks.large_table

The skipped rows cost nothing if the ratio is 1. Each command is a dry run, so it calls no model.
"""

import argparse
import csv
import json
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measure import (
    BENCHSITE,
    REPOSITORY,
    compile_benchsite,
    describe_machine,
    measure,
    print_cells,
    print_table_heading,
)

_SMALL_ROWS = 10
_COLUMNS = ("id", "question", "answer")
_CONFIG = "models: {mock: {base_url: 'http://127.0.0.1:1/v1'}}\n"
_SUITE = """
dataset: {name}
prompt: "{{{{ question }}}}"
checks: [{{type: number, value: "{{{{ answer }}}}"}}]
"""

_OFFICE_SCHEMAS = "http://schemas.openxmlformats.org"
_SHEET_NAMESPACE = f"{_OFFICE_SCHEMAS}/spreadsheetml/2006/main"
_RELATIONSHIPS = f"{_OFFICE_SCHEMAS}/officeDocument/2006/relationships"
_SHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_FIXED_WORKBOOK_PARTS = {
    "[Content_Types].xml": f"""<Types xmlns="{_OFFICE_SCHEMAS}/package/2006/content-types">
        <Override PartName="/xl/workbook.xml" ContentType="{_SHEET_TYPE}.sheet.main+xml"/>
        <Override PartName="/xl/texts.xml" ContentType="{_SHEET_TYPE}.sharedStrings+xml"/>
        </Types>""",
    "xl/workbook.xml": f"""<workbook xmlns="{_SHEET_NAMESPACE}" xmlns:r="{_RELATIONSHIPS}">
        <sheets><sheet name="Sums" sheetId="1" r:id="sheet"/></sheets></workbook>""",
    "xl/_rels/workbook.xml.rels": f"""
        <Relationships xmlns="{_OFFICE_SCHEMAS}/package/2006/relationships">
        <Relationship Id="sheet" Type="{_RELATIONSHIPS}/worksheet" Target="sheet.xml"/>
        </Relationships>""",
}


def sums(count: int) -> Iterator[tuple[str, str, str]]:
    """Yield the cells of each row. The row numbered N has the id rN."""
    for number in range(1, count + 1):
        question = f"A shop has {number} apples, and buys one more. How many does it have now?"
        yield f"r{number}", question, str(number + 1)


def write_csv(path: Path, count: int) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([_COLUMNS, *sums(count)])


def write_json_lines(path: Path, count: int) -> None:
    with path.open("w") as file:
        for cells in sums(count):
            print(json.dumps(dict(zip(_COLUMNS, cells, strict=True))), file=file)


def write_parquet(path: Path, count: int) -> None:
    import pyarrow.parquet

    columns = list(zip(*sums(count), strict=True))
    pyarrow.parquet.write_table(pyarrow.table(columns, names=_COLUMNS), path)


def write_workbook(path: Path, count: int) -> None:
    """Write a workbook with its texts in one shared list, which is how Excel writes them."""
    texts: list[str] = []
    rows = []
    for cells in [_COLUMNS, *sums(count)]:
        references = []
        for text in cells:
            references.append(f'<c t="s"><v>{len(texts)}</v></c>')
            texts.append(f"<si><t>{text}</t></si>")
        rows.append(f"<row>{''.join(references)}</row>")

    sheet = f'<dimension ref="A1:C{len(rows)}"/><sheetData>{"".join(rows)}</sheetData>'
    parts = _FIXED_WORKBOOK_PARTS | {
        "xl/sheet.xml": f'<worksheet xmlns="{_SHEET_NAMESPACE}">{sheet}</worksheet>',
        "xl/texts.xml": f'<sst xmlns="{_SHEET_NAMESPACE}">{"".join(texts)}</sst>',
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)


_WRITERS = {
    "csv": write_csv,
    "jsonl": write_json_lines,
    "parquet": write_parquet,
    "xlsx": write_workbook,
}


def write_projects(folder: Path, count: int) -> None:
    """Make a project for each format, in a folder of that name, with a table of `count` rows."""
    for suffix, write in _WRITERS.items():
        suites = folder / suffix / "suites"
        suites.mkdir(parents=True)
        (suites.parent / "benchsite.yaml").write_text(_CONFIG)
        (suites / "sums.yaml").write_text(_SUITE.format(name=f"sums.{suffix}"))
        write(suites / f"sums.{suffix}", count)


def print_comparison(label: str, flags: list[str], folders: list[Path], rounds: int) -> None:
    """Print what a dry run with these flags costs in the small project and in the large one."""
    command = [*BENCHSITE, "run", "--dry-run", *flags]
    small_folder, large_folder = folders
    small_costs = []
    large_costs = []
    for _ in range(rounds):
        small_costs.append(measure([*BENCHSITE, "run", "--dry-run"], small_folder))
        large_costs.append(measure(command, large_folder))
    small_seconds = median(cost.cpu_seconds for cost in small_costs)
    large_seconds = median(cost.cpu_seconds for cost in large_costs)
    megabytes = median(cost.peak_megabytes for cost in large_costs)
    seconds = [f"{small_seconds:.2f} s", f"{large_seconds:.2f} s"]
    print_cells([label, *seconds, f"{large_seconds / small_seconds:.1f}", f"{megabytes:.0f} MB"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=1_000_000, help="the size of the large table")
    parser.add_argument("--rounds", type=int, default=3, help="how many runs each median is of")
    parser.add_argument("--write", type=Path, help="only write the projects, into this folder")
    options = parser.parse_args()
    if options.write:
        write_projects(options.write, options.rows)
        return
    compile_benchsite()

    with tempfile.TemporaryDirectory() as temporary:
        sizes = {Path(temporary, "small"): _SMALL_ROWS, Path(temporary, "large"): options.rows}
        for folder, count in sizes.items():
            # If this process grew, so would the peak memory of the programs that it starts.
            writer = [sys.executable, "-m", "benchmarks.large_table"]
            measure([*writer, f"--write={folder}", f"--rows={count}"], REPOSITORY)

        print(f"CPU, medians of {options.rounds}. {describe_machine()}.\n")
        heading = [f"All of {_SMALL_ROWS} rows", f"{options.rows:,} rows", "Ratio", "Peak memory"]
        print_table_heading(["File and flag", *heading])
        for flags in (["--limit", "5"], ["--item", f"r{options.rows // 10}"]):
            for suffix in _WRITERS:
                label = f"`.{suffix}`, `{' '.join(flags)}`"
                folders = [folder / suffix for folder in sizes]
                print_comparison(label, flags, folders, options.rounds)


if __name__ == "__main__":
    main()
