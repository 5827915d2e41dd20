"""The Berkeley Function Calling Leaderboard's single-turn Python categories."""

import re
from collections.abc import Iterator
from typing import Any

from benchsite.errors import UserError
from benchsite.suites.builder import Builder
from benchsite.suites.dataset import Entry
from benchsite.suites.readers.rows import json_rows
from benchsite.suites.sources import Source

_FILES = {
    "simple": "simple_python",
    "multiple": "multiple",
    "parallel": "parallel",
    "irrelevance": "irrelevance",
}
_BFCL = Source(
    "bfcl",
    "https://github.com/ShishirPatil/gorilla",
    "https://raw.githubusercontent.com/ShishirPatil/gorilla/main/berkeley-function-call-leaderboard/bfcl_eval/data",
    (
        (
            "BFCL_v4_simple_python.json",
            "82dd63ba502eb2520c6b5d1d9a5c4b590e03ff261565175561f6228a367d1991",
        ),
        (
            "BFCL_v4_multiple.json",
            "aef168155ebd74b7ac2401198b201343bc7d16d7a3d7e0d4e6d8ee82c6969b2a",
        ),
        (
            "BFCL_v4_parallel.json",
            "19f51a82eff42e5d62541aa500115a056eb78f437c2ba1f10415fd7c8e5dda84",
        ),
        (
            "BFCL_v4_irrelevance.json",
            "2b6ed4c2e992cdcf5f1678a701851f944bef7550ee026ed1ddb89efed5be01a6",
        ),
        (
            "possible_answer/BFCL_v4_simple_python.json",
            "90cd5bc653690ee8e459b5b3f3fc9458606f7f3fcbf795bb51b7dc581f8c86dc",
        ),
        (
            "possible_answer/BFCL_v4_multiple.json",
            "244e00ce9395df948bcafc7bee64e8f9c87ef70887587d83cae45b13699f3047",
        ),
        (
            "possible_answer/BFCL_v4_parallel.json",
            "8a6aa19c1adddc6a5a2f7e40f9dbf30cc7e95815e7b830c90589ab318229e0f0",
        ),
    ),
)
_TYPES = {"dict": "object", "float": "number", "tuple": "array"}


def bfcl(builder: Builder) -> Iterator[Entry]:
    for group, stem in _FILES.items():
        name, answers = f"BFCL_v4_{stem}.json", {}
        if group != "irrelevance":
            rows = json_rows(
                _BFCL.find(builder, f"possible_answer/{name}"), id=str, ground_truth=list
            )
            answers = {row["id"]: row["ground_truth"] for _, row in rows}
        for where, row in json_rows(
            _BFCL.find(builder, name), id=str, question=list, function=list
        ):
            if answers and row["id"] not in answers:
                raise UserError(
                    f"{where}: possible_answer/{name} lacks this item. Get both from one version."
                )
            tools = [
                f | {"name": _name(f["name"]), "parameters": _schema(f["parameters"])}
                for f in row["function"]
            ]
            calls = [
                {"name": _name(function), "arguments": _allowed(arguments)}
                for call in answers.get(row["id"], [])
                for function, arguments in call.items()
            ]
            *opening, question = row["question"][0]
            cells = {"id": row["id"], "group": group, "question": question["content"]}
            yield Entry(
                where,
                cells,
                (),
                opening,
                {"tools": tools},
                [{"type": "tool_calls", "loose": True, "calls": calls}],
            )


def _name(function: str) -> str:
    """Servers allow no dot."""
    return re.sub(r"[^\w-]", "_", function)


def _schema(given: dict[str, Any]) -> dict[str, Any]:
    """Python's type names as JSON Schema's. `any` is no type at all."""
    schema = {
        key: value
        for key, value in given.items()
        if key != "optional" and (key, value) != ("type", "any")
    }
    schema |= {"type": _TYPES.get(schema["type"], schema["type"])} if "type" in schema else {}
    schema |= {"items": _schema(schema["items"])} if "items" in schema else {}
    return schema | (
        {"properties": {k: _schema(v) for k, v in schema["properties"].items()}}
        if "properties" in schema
        else {}
    )


def _allowed(value: Any) -> Any:
    """In a mapping, each key has a list of its allowed values, where "" lets it be left out."""
    if isinstance(value, dict):
        listed = {
            key: choices if isinstance(choices, list) else [choices]
            for key, choices in value.items()
        }
        return {
            key: {"any_of": [*map(_allowed, choices)], "optional": "" in choices}
            for key, choices in listed.items()
        }
    return [*map(_allowed, value)] if isinstance(value, list) else value
