"""Records to JSON and back.

Records are plain dataclasses, since several are made for each attempt. They are validated only here,
where they come back from a file. A key that this version does not know is ignored.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

T = TypeVar("T")


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def prepare(*kinds: type) -> None:
    """Before threads start, or each would build the same codec while replies waited to be timed."""
    for kind in kinds:
        _adapter(kind)


def to_line(record: object) -> bytes:
    """One line of JSON Lines, without the fields that hold their defaults."""
    return _adapter(type(record)).dump_json(record, exclude_defaults=True) + b"\n"


def to_document(record: object) -> bytes:
    """Indented JSON with every field, for a file that people read in a pull request."""
    return _adapter(type(record)).dump_json(record, indent=2) + b"\n"


def to_data(record: object) -> Any:
    return _adapter(type(record)).dump_python(record, mode="json")


def from_data(kind: type[T], data: Any) -> T:
    """For what `to_data` gave. Raises ValueError with a one-line reason, as `from_json` does."""
    return _validated(kind, _adapter(kind).validate_python, data)


def from_json(kind: type[T], data: bytes) -> T:
    return _validated(kind, _adapter(kind).validate_json, data)


def _validated(kind: type[T], validate: Callable[[Any], T], data: Any) -> T:
    try:
        return validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise ValueError(f"{field}: {first['msg']}" if field else first["msg"]) from None
