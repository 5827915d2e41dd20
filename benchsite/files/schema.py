"""Validating a user's file against pydantic models, with errors worded for that user.

A "spec" is a pydantic model for one part of a file: its fields are the keys that the user may type.
A validator's `ValueError` is shown after the key's name, so its text starts with a verb, as in
"is empty. Give it a name."
"""

from typing import Annotated, Any, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from benchsite.errors import UserError, closest_name, suggest
from benchsite.files.document import Location, Locator
from benchsite.files.values import PlainScalar, resolve_scalars

_NULL_WORDS = ("null", "Null", "NULL", "~")
_MAX_VALUE_CHARACTERS_SHOWN = 40

# The keys are the first words of pydantic's error types, such as `int_parsing`.
_EXPECTED_BY_TYPE = {
    "string": "text",
    "int": "a whole number",
    "float": "a number, such as 0.05",
    "finite": "a number, such as 0.05",
    "bool": "true or false",
    "list": "a list",
    "dict": "a mapping of `key: value` lines",
    "model": "a mapping of `key: value` lines",
}
_FIX_BY_TYPE = {"string": "Put it in quotes.", "list": "Start each entry with a dash."}


def null_to_none(value: Any) -> Any:
    """Return None for an unquoted YAML null, and any other value unchanged."""
    if isinstance(value, PlainScalar) and value in _NULL_WORDS:
        return None
    return value


def text_to_list(value: Any) -> Any:
    """Return text as a list of one entry, and any other value unchanged."""
    return [value] if isinstance(value, str) else value


def _validate_name(text: str) -> str:
    """Return `text` without surrounding spaces. Raise `ValueError` unless it is printable."""
    if not text.strip():
        raise ValueError("is empty. Give it a name.")
    if not text.isprintable():
        raise ValueError("contains a line break or a control character. Remove it.")
    return text.strip()


Name = Annotated[str, AfterValidator(_validate_name)]
OneOrMore = Annotated[list[str], BeforeValidator(text_to_list)]
Json = Annotated[Any, BeforeValidator(resolve_scalars)]
JsonObject = Annotated[dict[str, Any], BeforeValidator(resolve_scalars)]


class Spec(BaseModel):
    """The base class for a part of a user's file. It is immutable, and unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _unset_null_fields(cls, data: Any) -> Any:
        """Unset each optional field whose value is `null` or empty.

        In a required field, `null` is left as that word: a check may expect the answer "null".
        """
        if not isinstance(data, dict):
            return data
        cleaned = dict(data)
        for key, value in data.items():
            if null_to_none(value) is not None:
                continue
            field = _fields_by_key(cls).get(key)
            if field is None or field.is_required():
                continue
            if type(None) in get_args(field.annotation):
                cleaned[key] = None
            else:
                del cleaned[key]  # The field cannot be None, so it takes its default.
        return cleaned


SpecT = TypeVar("SpecT", bound=Spec)


def validate(spec: type[SpecT], data: Any, where: Locator) -> SpecT:
    """Return `data` as an instance of `spec`, or raise `UserError` with all of its mistakes.

    `where` gives the start of a message, usually `file:line`, for a location inside `data`.
    """
    try:
        return spec.model_validate(data)
    except ValidationError as error:
        mistakes = error.errors()

    # A misspelt key is one mistake, though pydantic also reports the right spelling as missing.
    misspelt_keys = _intended_keys(spec, mistakes)
    problems = []
    for mistake in mistakes:
        if mistake["type"] == "missing" and mistake["loc"][-1] in misspelt_keys:
            continue
        problems.append(f"{where(mistake['loc'])}: {_describe_mistake(spec, mistake)}")
    raise UserError(*problems)


def _intended_keys(spec: type[Spec], mistakes: list[ErrorDetails]) -> set[str]:
    """Return the valid keys that the unknown keys among `mistakes` seem to be misspellings of."""
    intended_keys = set()
    for mistake in mistakes:
        if mistake["type"] != "extra_forbidden":
            continue
        *parent, unknown_key = mistake["loc"]
        intended_key = closest_name(str(unknown_key), _allowed_keys(spec, parent))
        if intended_key is not None:
            intended_keys.add(intended_key)
    return intended_keys


def _describe_mistake(spec: type[Spec], mistake: ErrorDetails) -> str:
    """Return what is wrong and how to fix it, for one of pydantic's errors."""
    location = mistake["loc"]
    key = _quoted_last_key(location)
    if mistake["type"] == "extra_forbidden":
        advice = suggest(str(location[-1]), _allowed_keys(spec, location[:-1]))
        if mistake["input"] is None:
            # YAML reads {value: 1,000} as `value: 1` and a key `000` that has no value.
            advice += " Text with a comma needs quotes inside { }."
        return f"unknown key {key}. {advice}"
    if mistake["type"] == "missing":
        return f"{key} is missing. Add it."
    if mistake["type"] == "value_error":
        return f"{key} {mistake['ctx']['error']}".lstrip()

    if location and isinstance(location[-1], int):
        subject = f"each entry of {key}"
    else:
        subject = key or "this"
    return f"{subject} {_describe_wrong_value(mistake)}"


def _describe_wrong_value(mistake: ErrorDetails) -> str:
    """Return the rest of a sentence about a value that is empty, mistyped or out of range."""
    value = mistake["input"]
    if value is None:
        return "is empty. Give it a value, in quotes if it starts with #."
    contrast = ""
    if isinstance(value, str):
        contrast = f', not "{value[:_MAX_VALUE_CHARACTERS_SHOWN]}"'

    type_name = mistake["type"].split("_")[0]
    if type_name in _EXPECTED_BY_TYPE:
        fix = _FIX_BY_TYPE.get(type_name, "")
        return f"must be {_EXPECTED_BY_TYPE[type_name]}{contrast}. {fix}".rstrip()

    # pydantic's "Input should be less than 1" becomes "must be less than 1".
    _subject, _, requirement = mistake["msg"].partition(" ")
    return f"{requirement.replace('should', 'must', 1)}{contrast}."


def _quoted_last_key(location: Location) -> str:
    """Return the innermost key of `location` in quotes, or empty text if it has no key."""
    for step in reversed(location):
        # pydantic adds the step "[key]" when a mapping's key is wrong, rather than its value.
        if isinstance(step, str) and step != "[key]":
            return f'"{step}"'
    return ""


def _fields_by_key(spec: type[BaseModel]) -> dict[str, FieldInfo]:
    """Return the fields of `spec`, by the keys that the user types for them."""
    return {field.alias or name: field for name, field in spec.model_fields.items()}


def _allowed_keys(spec: type[Spec], location: Location) -> list[str]:
    """Return the keys that are allowed in the mapping at `location` inside `spec`."""
    for step in location:
        field = _fields_by_key(spec).get(str(step))
        if field is not None:
            spec = _find_spec(field.annotation) or spec
    return list(_fields_by_key(spec))


def _find_spec(annotation: Any) -> type[Spec] | None:
    """Return the first spec inside a type annotation, such as `Price` in `list[Price] | None`."""
    if isinstance(annotation, type) and issubclass(annotation, Spec):
        return annotation
    for argument in get_args(annotation):
        spec = _find_spec(argument)
        if spec is not None:
            return spec
    return None
