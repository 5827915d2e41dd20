"""Inspect's logs: `.json`, and `.eval`, which is a zip with Zstandard members."""

import io
import json
import struct
import zipfile
from collections.abc import Iterator
from typing import Any

from benchsite.errors import UserError
from benchsite.files.text import MAX_BYTES
from benchsite.importers.base import File, Imported, Importer, Row, asked, moment, said
from benchsite.records.item import message_text
from benchsite.records.outcome import Usage

_ZSTANDARD = 93
_VALUES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_SAMPLING = (
    "temperature",
    "top_p",
    "top_k",
    "max_tokens",
    "seed",
    "reasoning_effort",
    "reasoning_tokens",
)
_OF_A_SAMPLE = (
    "id",
    "epoch",
    "input",
    "target",
    "choices",
    "output",
    "scores",
    "error",
    "model_usage",
    "attachments",
)


def _member(file: File, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Any:
    if info.file_size > MAX_BYTES:
        raise UserError(
            f"{file.name}: {info.filename} unpacks to over {MAX_BYTES // 2**20} MB. Import a smaller log."
        )
    if info.compress_type != _ZSTANDARD:
        return json.loads(archive.read(info))
    try:
        import zstandard
    except ImportError:
        raise UserError(
            f"{file.name}: reading it needs the `inspect` extra, as in `pip install '.[inspect]'`."
        ) from None
    start = (
        info.header_offset
        + 30
        + sum(struct.unpack_from("<HH", file.content, info.header_offset + 26))
    )
    packed = file.content[start : start + info.compress_size]
    try:
        return json.loads(
            zstandard.ZstdDecompressor()
            .stream_reader(packed, read_across_frames=True)
            .read(info.file_size)
        )
    except zstandard.ZstdError as error:
        raise ValueError(str(error)) from None


def _unzipped(file: File) -> dict[str, Any]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(file.content))
        members = {
            info.filename: info for info in archive.infolist()
        }  # a sample that was tried again comes again
        if sum(info.file_size for info in members.values()) > 16 * MAX_BYTES:
            raise UserError(
                f"{file.name}: it unpacks to over {16 * MAX_BYTES // 2**30} GB. Import a smaller log."
            )
        samples = (
            _member(file, archive, info)
            for name, info in members.items()
            if name.startswith("samples/")
        )
        header: dict[str, Any] = _member(
            file, archive, members.get("header.json") or members["_journal/start.json"]
        )
        return header | {
            "samples": [{key: sample.get(key) for key in _OF_A_SAMPLE} for sample in samples]
        }
    except zipfile.BadZipFile as error:
        raise ValueError(str(error)) from None


def _number(value: Any, name: str | None) -> float | None:
    if isinstance(value, dict):
        value = value.get(name, next(iter(value.values()), None))
    if isinstance(value, str):
        return _VALUES[value.lower()] if value.lower() in _VALUES else float(value)
    return None if value is None else float(value)


def _row(sample: dict[str, Any], scorer: str | None, name: str | None) -> Row:
    scores, output, given = sample.get("scores") or {}, sample.get("output") or {}, sample["input"]
    result: dict[str, Any] = scores.get(scorer) or next(iter(scores.values()), {})
    usages = (sample.get("model_usage") or {}).values()
    attached = sample.get("attachments") or {}

    def text(message: dict[str, Any]) -> str:
        written = message_text({"content": message.get("content")})
        return str(attached.get(written.removeprefix("attachment://"), written))

    messages = (
        asked(given)
        if isinstance(given, str)
        else [{"role": m["role"], "content": text(m)} for m in given]
    )
    failed = sample.get("error")
    return Row(
        id=str(sample["id"]),
        score=None if failed else _number(result.get("value"), name),
        detail=failed["message"] if failed else f"the target is {sample.get('target')}",
        content=[messages, sample.get("target"), sample.get("choices") or None],
        messages=messages,
        turns=said(text(output["choices"][0]["message"]) if output.get("choices") else None),
        latency_ms=output.get("time") and output["time"] * 1000,
        usage=Usage(
            **{
                key: sum(u[key] for u in usages) or None
                for key in ("input_tokens", "output_tokens")
            }
        ),
    )


def _read(file: File) -> Iterator[Imported]:
    log = _unzipped(file) if file.is_zip else file.json
    about, scores = log["eval"], (log.get("results") or {}).get("scores") or [{}]
    first = scores[0]
    metrics, dataset = first.get("metrics", {}), about.get("dataset") or {}
    order = {str(sample_id): at for at, sample_id in enumerate(dataset.get("sample_ids") or [])}
    samples = sorted(
        log.get("samples") or [],
        key=lambda s: (order.get(str(s["id"]), 0), str(s["id"]), s.get("epoch") or 0),
    )
    config = (about.get("model_generate_config") or {}) | (log.get("plan") or {}).get("config", {})
    yield Imported(
        suite=about["task"],
        model=about["model"],
        rows=[_row(sample, first.get("scorer"), first.get("name")) for sample in samples],
        headline=(metrics.get("accuracy") or metrics.get("mean") or {}).get("value"),
        size=dataset.get("samples"),
        time=moment(about.get("created")),
        system=config.get("system_message"),
        params={key: config[key] for key in _SAMPLING if key in config},
        warnings=[f'The log has several scores. The first, "{first.get("name")}", was used.']
        * (len(scores) > 1),
    )


INSPECT = Importer(lambda file: file.is_zip or file.has("eval", "plan"), _read)
