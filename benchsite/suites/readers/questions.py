"""GSM8K, MMLU, HumanEval and MT-Bench."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchsite.errors import UserError
from benchsite.files.text import display_path, read_text
from benchsite.suites.builder import Builder
from benchsite.suites.dataset import Entry
from benchsite.suites.readers.rows import json_rows, numbers
from benchsite.suites.sources import Source

_RAW = "https://raw.githubusercontent.com"
_GSM8K = Source(
    "gsm8k",
    "https://github.com/openai/grade-school-math",
    f"{_RAW}/openai/grade-school-math/master/grade_school_math/data",
    (("test.jsonl", "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14"),),
)
_MMLU = Source("mmlu", "https://github.com/hendrycks/test")
_HUMANEVAL = Source(
    "humaneval",
    "https://github.com/openai/human-eval",
    f"{_RAW}/openai/human-eval/master/data",
    (("HumanEval.jsonl.gz", "b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef"),),
)
_MT_BENCH = Source(
    "mt-bench",
    "https://github.com/lm-sys/FastChat",
    f"{_RAW}/lm-sys/FastChat/main/fastchat/llm_judge/data/mt_bench",
    (
        ("question.jsonl", "119565adbab82227089cefdb44c8d7e2cf04dc0a0ec233634c82e7d4e2a944f7"),
        (
            "reference_answer/gpt-4.jsonl",
            "f957a5bc977badb66885ec970e6cd08527845780313f0995764260e5777b9b3f",
        ),
    ),
)


def gsm8k(builder: Builder) -> Iterator[Entry]:
    def cells(row: dict[str, str]) -> dict[str, str]:
        return {"question": row["question"], "answer": re.sub(r"<<[^>]*>>", "", row["answer"])}

    shots, examples = numbers(builder, "shots", "0", 100)[0], []
    if shots:
        train = json_rows(_GSM8K.find(builder, "train*.jsonl"), question=str, answer=str)
        examples = _enough([cells(row) for _, row in islice(train, shots)], shots)
    for where, row in json_rows(
        _GSM8K.find(builder, "test.jsonl", main=True), question=str, answer=str
    ):
        yield Entry(where, cells(row), examples)


def _enough(examples: list[dict[str, str]], shots: int) -> list[dict[str, str]]:
    if len(examples) < shots:
        raise UserError(
            f"--set shots={shots}: there are only {len(examples)} examples. Ask for fewer."
        )
    return examples[:shots]


def _mmlu_rows(path: Path, subject: str) -> Iterator[tuple[str, dict[str, str]]]:
    reader = csv.reader(io.StringIO(read_text(path)))
    for row in filter(any, reader):
        if len(row) != 6 or row[5].strip() not in ("A", "B", "C", "D"):
            raise UserError(
                f"{display_path(path)}:{reader.line_num}: a row is a question, four options and a letter. Get the file again."
            )
        cells = dict(
            zip(("question", "a", "b", "c", "d", "answer"), map(str.strip, row), strict=True)
        )
        yield (
            f"{display_path(path)}:{reader.line_num}",
            cells | {"subject": subject.replace("_", " ")},
        )


def mmlu(builder: Builder) -> Iterator[Entry]:
    first, shots = (
        _MMLU.find(builder, "*_test.csv", main=True),
        numbers(builder, "shots", "5", 100)[0],
    )
    for path in [first] if first == builder.data() else sorted(first.parent.glob("*_test.csv")):
        subject = path.name.removesuffix("_test.csv")
        dev = path.absolute().parents[1] / "dev" / f"{subject}_dev.csv"
        examples = _enough([cells for _, cells in _mmlu_rows(dev, subject)], shots) if shots else []
        for number, (where, cells) in enumerate(_mmlu_rows(path, subject)):
            yield Entry(where, cells | {"id": f"{subject}/{number}", "group": subject}, examples)


def humaneval(builder: Builder) -> Iterator[Entry]:
    path = _HUMANEVAL.find(builder, "HumanEval.jsonl.gz", main=True)
    for where, row in json_rows(path, task_id=str, prompt=str, test=str, entry_point=str):
        yield Entry(
            where,
            {"id": row["task_id"], **{key: row[key] for key in ("prompt", "test", "entry_point")}},
        )


def mt_bench(builder: Builder) -> Iterator[Entry]:
    questions = _MT_BENCH.find(builder, "question.jsonl", main=True)
    answers = json_rows(
        _MT_BENCH.find(builder, "reference_answer/gpt-4.jsonl"), question_id=int, choices=list
    )
    references = {row["question_id"]: row["choices"][0]["turns"] for _, row in answers}
    for where, row in json_rows(questions, question_id=int, category=str, turns=list):
        texts = [*[*row["turns"], "", ""][:2], *references.get(row["question_id"], ["", ""])]
        cells = dict(
            zip(("first", "second", "first_reference", "second_reference"), texts, strict=False)
        )
        yield Entry(where, cells | {"id": str(row["question_id"]), "group": row["category"]})
