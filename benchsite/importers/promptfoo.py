"""promptfoo's JSON output. Each provider, with each prompt, is a run."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from benchsite.importers.base import File, Imported, Importer, Row, asked, moment, said
from benchsite.records.fingerprint import fingerprint
from benchsite.records.outcome import Usage

_ERROR = 2


def _content(result: dict[str, Any]) -> list[Any]:
    """Every repeat has its own index, so the variables say which item it is."""
    variables = {
        key: value for key, value in (result.get("vars") or {}).items() if not key.startswith("__")
    }
    return [variables, result["testCase"].get("assert")]


def _row(result: dict[str, Any], item_id: str) -> Row:
    response = result.get("response") or {}
    tokens = response.get("tokenUsage") or {}
    # `error` is set on plain failures too.
    broke = (
        result["failureReason"] == _ERROR
        if "failureReason" in result
        else bool(response.get("error"))
    )
    return Row(
        id=item_id,
        score=None if broke else float(bool(result["success"])),
        detail=result.get("error") or "",
        content=_content(result),
        messages=asked(result["prompt"].get("raw")),
        turns=said(response.get("output")),
        latency_ms=None if response.get("cached") or broke else result.get("latencyMs"),
        usage=Usage(
            input_tokens=tokens.get("prompt"),
            output_tokens=tokens.get("completion"),
            cost=result.get("cost") or None,
        ),
    )


def _ids(results: list[dict[str, Any]]) -> list[str]:
    """An item's description if that names it alone, and otherwise a hash."""
    kinds = [
        (
            r["testCase"].get("description"),
            fingerprint(_content(r)[0])[:12],
            fingerprint(_content(r))[:12],
        )
        for r in results
    ]
    names, variables = (Counter(kind[at] for kind in set(kinds)) for at in (0, 1))
    return [
        name if name and names[name] == 1 else of_vars if variables[of_vars] == 1 else whole
        for name, of_vars, whole in kinds
    ]


def _read(file: File) -> Iterator[Imported]:
    data = file.json["results"]
    runs: dict[tuple[str, int], list[dict[str, Any]]] = {}
    for result in sorted(data["results"], key=lambda result: result.get("testIdx", 0)):
        runs.setdefault(
            (
                result["provider"].get("label") or result["provider"]["id"],
                result.get("promptIdx", 0),
            ),
            [],
        ).append(result)
    for (provider, index), results in runs.items():
        own = sorted(at for name, at in runs if name == provider)
        stated = (data["prompts"][index].get("metrics") or {}) if data.get("prompts") else {}
        passed, failed = stated.get("testPassCount", 0), stated.get("testFailCount", 0)
        yield Imported(
            suite=(file.json.get("config") or {}).get("description") or "promptfoo",
            model=provider + f", prompt {own.index(index) + 1}" * (len(own) > 1),
            rows=[*map(_row, results, _ids(results))],
            headline=passed / (passed + failed) if passed + failed else None,
            time=moment(data.get("timestamp")),
            template=results[0]["prompt"].get("label"),
        )


PROMPTFOO = Importer(
    lambda file: (
        file.has("results") and isinstance(r := file.json["results"], dict) and "results" in r
    ),
    _read,
)
