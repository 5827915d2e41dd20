"""The `about:` mapping of a model, which holds facts for readers, such as its licence.

Any key is allowed, and every value becomes one line of text. A validator's `ValueError` is shown
after the name of the key, so its text starts with a verb.
"""

from functools import cache
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, TypeAdapter, WithJsonSchema

from benchsite.config.spelling import intended_key
from benchsite.files.schema import Name, null_to_none
from benchsite.files.values import as_text

WELL_KNOWN_KEYS = ("organization", "license", "url", "released", "submitted_by")

_WELL_KNOWN_KEY_BY_SYNONYM = {
    "org": "organization",
    "release_date": "released",
    "submitter": "submitted_by",
}
_SCALAR_TYPES = ["string", "number", "boolean", "null"]
_FACT_SCHEMA = {"type": [*_SCALAR_TYPES, "array"], "items": {"type": _SCALAR_TYPES}}
_ABOUT_SCHEMA = {
    "type": ["object", "null"],
    "properties": dict.fromkeys(WELL_KNOWN_KEYS, _FACT_SCHEMA),
    "additionalProperties": _FACT_SCHEMA,
}


def _check_spelling(key: str) -> str:
    """Return `key`. Raise ValueError if it is another way of writing a well-known key."""
    if key in WELL_KNOWN_KEYS:
        return key
    meant = intended_key(key, [*WELL_KNOWN_KEYS, *_WELL_KNOWN_KEY_BY_SYNONYM])
    if meant is None:
        return key
    well_known_key = _WELL_KNOWN_KEY_BY_SYNONYM.get(meant, meant)
    raise ValueError(
        f'would be shown apart from the "{well_known_key}" of other models. '
        f'Write "{well_known_key}".'
    )


def _as_one_line(value: Any) -> str:
    """Return a value as one line of text, in which commas separate the entries of a list."""
    entries = value if isinstance(value, list) else [value]
    texts = []
    for entry in entries:
        if isinstance(entry, dict | list):
            raise ValueError(
                "must be text, or a list of texts. Give each fact a key of its own, and put "
                'quotes around text that contains ": ".'
            )
        words = as_text(null_to_none(entry)).split()
        if words:
            texts.append(" ".join(words))
    return ", ".join(texts)


def _check_link(url: str) -> str:
    """Return `url`. Raise ValueError unless it is safe to link to from a public page."""
    try:
        parts = urlsplit(url)
        is_web_address = parts.scheme in ("http", "https") and bool(parts.hostname)
    except ValueError:  # The host is malformed.
        is_web_address = False
    if not is_web_address or " " in url or not url.isprintable():
        raise ValueError("must be one http or https address, such as https://example.com/model.")
    if parts.username is not None:
        raise ValueError("is shown in public, so it must have no user or password. Remove them.")
    return url


@cache
def _links_validator() -> TypeAdapter[dict[str, str]]:
    """Return a validator for a mapping of links, whose errors point to the line of the key."""
    return TypeAdapter(dict[str, Annotated[str, AfterValidator(_check_link)]])


def _stated_facts(about: dict[str, str]) -> dict[str, str]:
    """Return the facts that have a value, after checking the `url`."""
    facts = {key: value for key, value in about.items() if value}
    if "url" in facts:
        _links_validator().validate_python({"url": facts["url"]})
    return facts


_Key = Annotated[Name, AfterValidator(_check_spelling)]
_Fact = Annotated[str, BeforeValidator(_as_one_line)]
About = Annotated[dict[_Key, _Fact], AfterValidator(_stated_facts), WithJsonSchema(_ABOUT_SCHEMA)]
