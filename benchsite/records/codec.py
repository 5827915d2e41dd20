"""Converts records to JSON and back.

Records are plain dataclasses rather than pydantic models, because several are created for each
attempt and that has to be fast. They are validated only here, when they are read from a file.
Keys that this version does not know are ignored.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

T = TypeVar("T")

# An adapter is slow to build, so there is only one for each type.
_adapter_for: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def prepare_codecs(*record_types: type) -> None:
    """Build the converters for these types ahead of their first use.

    Call this before starting threads. Otherwise each thread would build the same converter, and
    the delay would be counted in the latency of replies that arrive meanwhile.
    """
    for record_type in record_types:
        _adapter_for(record_type)


def to_line(record: object) -> bytes:
    """Return the record as one line of JSON Lines, without the fields that have default values."""
    return _adapter_for(type(record)).dump_json(record, exclude_defaults=True) + b"\n"


def to_document(record: object) -> bytes:
    """Return the record as indented JSON with every field, for a file that people will read."""
    return _adapter_for(type(record)).dump_json(record, indent=2) + b"\n"


def to_data(record: object) -> Any:
    """Return the record as dictionaries, lists and other values that JSON can hold."""
    return _adapter_for(type(record)).dump_python(record, mode="json")


def from_data(record_type: type[T], data: Any) -> T:
    """Build a record from the output of `to_data`. Raise ValueError if the data is not valid."""
    try:
        record: T = _adapter_for(record_type).validate_python(data)
    except ValidationError as error:
        raise ValueError(_describe_first_error(error)) from None
    return record


def from_json(record_type: type[T], data: bytes) -> T:
    """Parse a record from JSON. Raise ValueError if the JSON is not a valid record."""
    try:
        # The adapter's own method only passes the call on, which a million calls would notice.
        record: T = _adapter_for(record_type).validator.validate_json(data)
    except ValidationError as error:
        raise ValueError(_describe_first_error(error)) from None
    return record


def _describe_first_error(error: ValidationError) -> str:
    """Return one line that names the first invalid field and says what is wrong with it."""
    first_error = error.errors()[0]
    field_path = ".".join(str(part) for part in first_error["loc"])
    if field_path:
        return f"{field_path}: {first_error['msg']}"
    return first_error["msg"]
