"""lm-evaluation-harness: a results file, and the samples beside it that have the same time in their names."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from benchsite.errors import UserError
from benchsite.files.json_lines import json_values
from benchsite.files.text import display_path, read_text
from benchsite.importers.base import File, Imported, Importer, Row, asked, moment, said


def _metric(figures: dict[str, Any], higher: dict[str, Any]) -> tuple[str, str] | None:
    """The first that is a share, and better when higher: its name and its filter."""
    for key, value in figures.items():
        name, comma, which = key.partition(",")
        if (
            comma
            and not name.endswith("_stderr")
            and higher.get(name) is not False
            and isinstance(value, int | float)
            and 0 <= value <= 1
        ):
            return name, which
    return None


def _row(sample: dict[str, Any], metric: str) -> Row:
    own_id = sample["doc"].get("id") if isinstance(sample["doc"], dict) else None
    arguments, replies = sample.get("arguments"), sample.get("resps")
    prompt = arguments.get("gen_args_0", {}).get("arg_0") if isinstance(arguments, dict) else None
    return Row(
        id=str(sample["doc_id"] if own_id is None else own_id),
        score=float(sample[metric]),
        detail=f"the target is {sample.get('target')}",
        content=[sample["doc"], sample.get("target")],
        messages=asked(prompt[0] if isinstance(prompt, list) else prompt),
        turns=said(
            replies[0][0] if replies and len(replies) == 1 else sample.get("filtered_resps")
        ),
    )


def _read(file: File) -> Iterator[Imported]:
    stamp = file.path.stem.rpartition("_")[2]
    if not file.has("results"):
        if not (results := file.path.with_name(f"results_{stamp}.json")).exists():
            raise UserError(
                f"{file.name}: these samples need {results.name} beside them. Put it there."
            )
        file = File(results)
    data = file.json
    for task, config in data["configs"].items():
        if (
            metric := _metric(data["results"][task], data.get("higher_is_better", {}).get(task, {}))
        ) is None:
            yield Imported(suite=task)
            continue
        path = file.path.with_name(f"samples_{task}_{stamp}.jsonl")
        samples = (
            [s for _, s in json_values(read_text(path), display_path(path))]
            if path.exists()
            else []
        )
        samples = sorted(
            (s for s in samples if s.get("filter", metric[1]) == metric[1]),
            key=lambda s: s["doc_id"],
        )
        if not all(
            isinstance(sample.get(metric[0]), int | float) for sample in samples
        ):  # a figure of the whole corpus
            samples = []
        rows = [_row(sample, metric[0]) for sample in samples]
        if len({row.id for row in rows}) < len(rows):  # the documents' own ids are not unique
            rows = [
                replace(row, id=str(sample["doc_id"]))
                for row, sample in zip(rows, samples, strict=True)
            ]
        yield Imported(
            suite=task,
            model=data.get("model_name") or data["config"]["model"],
            rows=rows,
            headline=data["results"][task][",".join(metric)],
            size=data.get("n-samples", {}).get(task, {}).get("original"),
            time=moment(data.get("date")),
            system=data.get("system_instruction"),
            template=str(config.get("doc_to_text") or ""),
            params=(config.get("generation_kwargs") or {})
            | {"shots": config.get("num_fewshot"), "metric": ",".join(metric)},
        )


LM_EVAL = Importer(
    lambda file: (
        file.has("results", "configs")
        or (file.path.name.startswith("samples_") and '"doc_id"' in file.text[:200])
    ),
    _read,
)
