"""Checks what a user typed against a pydantic model, and words the mistakes for them."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from benchsite.errors import UserError, suggest
from benchsite.files.document import Location
from benchsite.files.values import Plain, resolve


def nullable(value: Any) -> Any:
    return None if isinstance(value, Plain) and value in ("null", "Null", "NULL", "~") else value


class Spec(BaseModel):
    """A part of a user's file. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _read_nulls(cls, data: Any) -> Any:
        """`null`, or nothing, unsets an optional field. In a required one, `null` is that word."""
        if not isinstance(data, dict):
            return data
        kept = dict(data)
        for key, value in data.items():
            if nullable(value) is None:
                field = _fields(cls).get(key)
                if field is None or field.is_required():
                    continue
                if type(None) in get_args(field.annotation):
                    kept[key] = None
                else:
                    del kept[key]
        return kept


def _name(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty. Give it a name.")
    if not text.isprintable():
        raise ValueError("holds a line break or a control character. Remove it.")
    return text.strip()


def listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Name = Annotated[str, AfterValidator(_name)]
OneOrMore = Annotated[list[str], BeforeValidator(listed)]
Json = Annotated[Any, BeforeValidator(resolve)]
JsonObject = Annotated[dict[str, Any], BeforeValidator(resolve)]

S = TypeVar("S", bound=Spec)

_KINDS = {
    "string": "text. Put it in quotes",
    "int": "a whole number",
    "float": "a number, such as 0.05",
    "finite": "a number, such as 0.05",
    "bool": "true or false",
    "list": "a list. Start each entry with a dash",
    "dict": "a mapping of `key: value` lines",
    "model": "a mapping of `key: value` lines",
}


def validate(spec: type[S], data: Any, where: Callable[[Location], str]) -> S:
    """`data` as a `spec`. `where` gives the start of a message about a place inside `data`."""
    try:
        return spec.model_validate(data)
    except ValidationError as error:
        details = error.errors()
    worded = [(detail, _word(spec, detail)) for detail in details]
    # A misspelt key is one mistake, though pydantic also finds the right spelling missing.
    offered = " ".join(text for detail, text in worded if detail["type"] == "extra_forbidden")
    raise UserError(
        *(
            f"{where(detail['loc'])}: {text}"
            for detail, text in worded
            if detail["type"] != "missing" or f'mean "{detail["loc"][-1]}"' not in offered
        )
    )


def _word(spec: type[Spec], detail: ErrorDetails) -> str:
    kind, location, value = detail["type"], detail["loc"], detail["input"]
    key = next(
        (f'"{step}"' for step in reversed(location) if isinstance(step, str) and step != "[key]"),
        "",
    )
    subject = (
        f"each entry of {key}" if location and isinstance(location[-1], int) else key or "this"
    )
    if kind == "extra_forbidden":
        cut = " Text with a comma needs quotes inside { }." if value is None else ""
        return (
            f"unknown key {key}. {suggest(str(location[-1]), _keys_at(spec, location[:-1]))}{cut}"
        )
    if kind == "missing":
        return f"{key} is missing. Add it."
    if kind == "value_error":
        return f"{key} {detail['ctx']['error']}".lstrip()
    if value is None:
        return f"{subject} is empty. Give it a value, in quotes if it starts with #."
    found = f', not "{value[:40]}"' if isinstance(value, str) else ""
    if wanted := _KINDS.get(kind.split("_")[0]):
        what, _, fix = wanted.partition(". ")
        return f"{subject} must be {what}{found}." + (f" {fix}." if fix else "")
    return f"{subject} {detail['msg'].split(' ', 1)[1].replace('should', 'must', 1)}{found}."


def _fields(spec: type[BaseModel]) -> dict[str, Any]:
    return {field.alias or name: field for name, field in spec.model_fields.items()}


def _keys_at(spec: type[Spec], location: Location) -> list[str]:
    for step in location:
        if (field := _fields(spec).get(str(step))) and (inner := _spec_in(field.annotation)):
            spec = inner
    return list(_fields(spec))


def _spec_in(annotation: Any) -> type[Spec] | None:
    if isinstance(annotation, type) and issubclass(annotation, Spec):
        return annotation
    return next(filter(None, map(_spec_in, get_args(annotation))), None)
