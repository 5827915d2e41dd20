"""Reads a server's error, whatever its shape, into one form."""

import json
import re
from dataclasses import dataclass
from typing import Any

from benchsite.models.providers.loose_json import object_in, objects_in

_MAX_HTML_CHARACTERS_READ = 20_000

# A style or script element with all that it holds, or any other single tag.
_HTML_MARKUP = re.compile(r"(?s)<(style|script).*?</\1>|<[^<>]*>")
# OpenRouter quotes the vendor's error as text. These codes in it blame what the model wrote. Any
# other code is not read, since it may be about OpenRouter's own account with the vendor.
_MODELS_FAULT_IN_CAUSE = re.compile(r'"code": ?"(tool_use_failed|json_validate_failed)"')
# An HTTP status from 400 to 599.
_ERROR_STATUS = re.compile(r"[45]\d\d")


@dataclass(frozen=True)
class ServerError:
    """What a server's error body says, in one shape."""

    message: str
    codes: frozenset[str] = frozenset()
    """These are all its machine-readable labels, in lower case."""
    embedded_status: int | None = None
    """This is an HTTP status that appears among the codes."""
    param: str | None = None
    """This is the field of the request that the server blames."""
    quota_ids: tuple[str, ...] = ()
    """Google names each quota that was passed, as in "GenerateRequestsPerDayPerProject"."""


def read_error(body: Any) -> ServerError:
    """Return the message, the codes and the blamed field from an error body of any shape."""
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return ServerError(_as_one_line(body))

    # The details are usually under `error`, but `error` may be the message itself, or be absent.
    nested = body.get("error")
    fields = nested if isinstance(nested, dict) else body
    message: Any = nested
    if not isinstance(nested, str):
        message = fields.get("message") or fields.get("detail") or fields
    # OpenRouter's own message is only "Provider returned error". The cause is in `metadata.raw`.
    cause = object_in(fields, "metadata").get("raw")
    sentences = [_as_one_line(message), _as_one_line(cause)]

    codes = _read_codes(fields)
    if isinstance(cause, str):
        codes += _MODELS_FAULT_IN_CAUSE.findall(cause)
    statuses = [int(code) for code in codes if _ERROR_STATUS.fullmatch(code)]
    param = fields.get("param")
    return ServerError(
        message=": ".join(sentence for sentence in sentences if sentence),
        codes=frozenset(codes),
        embedded_status=statuses[0] if statuses else None,
        param=param if isinstance(param, str) else None,
        quota_ids=_read_quota_ids(fields),
    )


def _read_codes(fields: dict[str, Any]) -> list[str]:
    """Return an error's machine-readable labels, in lower case."""
    labels = [fields.get(name) for name in ("code", "type", "status", "status_code")]
    labels.append(object_in(fields, "details").get("error_code"))  # Anthropic
    labels.append(object_in(fields, "metadata").get("reason"))  # OpenRouter
    labels.extend(detail.get("reason") for detail in objects_in(fields, "details"))  # Google
    return [str(label).lower() for label in labels if label]


def _read_quota_ids(fields: dict[str, Any]) -> tuple[str, ...]:
    """Return the ids of the quotas that an error from Google says were passed."""
    quota_ids = []
    for detail in objects_in(fields, "details"):
        for violation in objects_in(detail, "violations"):
            if violation.get("quotaId"):
                quota_ids.append(str(violation["quotaId"]))
    return tuple(quota_ids)


def _as_one_line(message: Any) -> str:
    """Return a message, which may be any JSON value or an HTML page, as one line of plain text."""
    if not message:
        return ""
    text = message
    if not isinstance(message, str):
        text = json.dumps(_without_quoted_input(message), ensure_ascii=False)
    if text.lstrip().startswith("<"):  # Proxies and gateways send their errors as HTML.
        text = _HTML_MARKUP.sub(" ", text[:_MAX_HTML_CHARACTERS_READ])
    return " ".join(text.split())


def _without_quoted_input(message: Any) -> Any:
    """Return a list of validation errors without the values that they quote from the request.

    Such a value may be a prompt or a model's reasoning, whose words would pass for the server's.
    """
    if isinstance(message, list):
        return [_without_quoted_input(entry) for entry in message]
    if not isinstance(message, dict):
        return message
    if "loc" in message:
        return {key: value for key, value in message.items() if key != "input"}
    if "detail" in message:
        return message | {"detail": _without_quoted_input(message["detail"])}
    return message
