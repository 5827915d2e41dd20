"""The sandboxed Jinja environment, changed so that it never prints a value in Python's way."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from jinja2 import Environment, StrictUndefined, Undefined, pass_environment
from jinja2.filters import make_attrgetter
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment, SandboxedFormatter

from benchsite.templating import values

SETTINGS: dict[str, Any] = {
    "undefined": StrictUndefined,
    "keep_trailing_newline": True,
    # Jinja's usual {# would start a comment in LaTeX or Markdown such as {#id}.
    "comment_start_string": "{##",
    "comment_end_string": "##}",
}

# The `syntax` module puts these filters into templates. With a space in its name, nobody else can.
AS_DATA_FILTER = "as data"
PRINTED_FILTER = "as printed"
REFUSE_TEXT_FILTER = "refuse text"
URL_FILTER = "for url"

# Each of these functions is applied to the input of the filters that are listed with it.
_FILTERS_BY_PREPARATION: dict[Callable[[Any], Any], str] = {
    values.printed: (
        "capitalize center e escape forceescape indent lower safe striptags title trim truncate "
        "upper urlize wordcount wordwrap"
    ),
    values.refuse_text_unless_word: (
        "batch groupby join map max min reject rejectattr select selectattr slice sort sum unique"
    ),
    values.refuse_unparsed_list: "count first last length list reverse",
    values.as_data: "tojson",
}
_TESTS_THAT_NULL_FAILS = ("iterable", "sequence", "string")


class _Formatter(SandboxedFormatter):
    """Carries out `"{}".format(value)`, printing each value as a template does."""

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        return super().convert_field(values.printed_unless_number(value), conversion)


class _RowEnvironment(ImmutableSandboxedEnvironment):
    """A sandbox in which fields, `%`, `format` and `join` work on JSON data."""

    intercepted_binops = frozenset(["%"])

    def getitem(self, obj: Any, argument: Any) -> Any:
        """Return a field or an entry of `obj`. A method with the same name does not count."""
        if isinstance(obj, values.Null):
            return self.undefined(f'the value is null, so it has no "{argument}"')
        if isinstance(argument, int):
            values.refuse_unparsed_list(obj)
        elif isinstance(obj, str) and values.holds_json(obj, "{"):
            raise values.unparsed_error("an object")
        found = super().getitem(obj, argument)
        if callable(found) and not isinstance(found, Undefined):
            return self.undefined(f'there is no field "{argument}"')
        return found

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        """Carry out `%`, which formats text or divides numbers."""
        return _percent_format(left, right) if isinstance(left, str) else left % right

    def wrap_str_format(self, value: Any) -> Callable[..., Any] | None:
        """Return what to call in place of a method of text that needs care, or else None."""
        text = getattr(value, "__self__", None) if callable(value) else None
        if not isinstance(text, str):
            return None
        formatter = _Formatter(self)
        replacements: dict[str, Callable[..., Any]] = {
            "format": lambda *args, **kwargs: formatter.vformat(text, args, kwargs),
            "format_map": lambda mapping: formatter.vformat(text, (), mapping),
            "index": lambda part, *bounds: text.index(_refuse_blank(part), *bounds),
            "join": lambda entries: _join(self, values.refuse_text_unless_word(entries), text),
        }
        return replacements.get(value.__name__)


def _refuse_blank(part: str) -> str:
    """Return text that is about to be searched for. Blank text would be found at position 0."""
    if not part:
        raise ValueError("it looks up the position of a blank value")
    return part


def _percent_format(text: str, arguments: Any) -> str:
    """Return `text % arguments`, printing each argument as a template does."""
    if isinstance(arguments, Mapping) and "%(" in text:
        return text % {key: values.printed_unless_number(arguments[key]) for key in arguments}
    if not isinstance(arguments, tuple):
        arguments = (arguments,)
    return text % tuple(values.printed_unless_number(argument) for argument in arguments)


# The next filters replace Jinja's own, so their parameters have the names that Jinja gives them.


def _format(value: Any, *args: Any, **kwargs: Any) -> str:
    return _percent_format(values.printed(value), kwargs or args)


@pass_environment
def _join(environment: Environment, value: Any, d: Any = "", attribute: Any = None) -> str:
    if attribute is not None:
        value = map(make_attrgetter(environment, attribute), value)
    return values.printed(d).join(values.printed(entry) for entry in value)


def _replace(s: Any, old: Any, new: Any, count: int | None = None) -> str:
    most_replacements = -1 if count is None else count
    return values.printed(s).replace(values.printed(old), values.printed(new), most_replacements)


def _with_prepared_input(
    jinja_filter: Callable[..., Any], prepare: Callable[[Any], Any]
) -> Callable[..., Any]:
    """Return a filter that passes its input through `prepare`, and then to `jinja_filter`."""
    # Jinja gives some filters its environment or context before their input.
    position = 1 if hasattr(jinja_filter, "jinja_pass_arg") else 0

    @wraps(jinja_filter)
    def prepared_filter(*args: Any, **kwargs: Any) -> Any:
        arguments = list(args)
        arguments[position] = prepare(arguments[position])
        return jinja_filter(*arguments, **kwargs)

    return prepared_filter


def _refusing_other_text(convert: Callable[..., Any]) -> Callable[..., Any]:
    """Return a filter such as `int` that refuses text which Jinja's own would turn into 0."""

    def strict_filter(value: Any, *args: Any, **kwargs: Any) -> Any:
        has_default = bool(args) or "default" in kwargs
        is_text = isinstance(value, str) and bool(value.strip())
        if is_text and not has_default and convert(value, default=None, **kwargs) is None:
            raise ValueError(f'"{value}" is not a plain number, such as 1250 or 1.5')
        return convert(value, *args, **kwargs)

    return strict_filter


def _failing_for_null(test: Callable[[Any], bool]) -> Callable[[Any], bool]:
    """Return a test that null fails, although it works as empty text."""
    return lambda value: not isinstance(value, values.Null) and test(value)


def _make_environment() -> Environment:
    environment = _RowEnvironment(finalize=values.printed, **SETTINGS)
    filters: dict[str, Any] = environment.filters
    tests: dict[str, Any] = environment.tests
    # These would give a different prompt each time that the suite is loaded.
    del filters["random"]
    del environment.globals["lipsum"]

    filters.update(format=_format, join=_join, replace=_replace)
    filters.update(string=values.as_string, pprint=values.printed, fromjson=values.from_json)
    filters[AS_DATA_FILTER] = values.as_data
    filters[PRINTED_FILTER] = values.printed
    filters[REFUSE_TEXT_FILTER] = values.refuse_text
    filters[URL_FILTER] = values.printed_for_url
    for name in ("int", "float"):
        filters[name] = _refusing_other_text(filters[name])
    for prepare, names in _FILTERS_BY_PREPARATION.items():
        for name in names.split():
            filters[name] = _with_prepared_input(filters[name], prepare)

    tests["none"] = lambda value: value is None or isinstance(value, values.Null)
    for name in _TESTS_THAT_NULL_FAILS:
        tests[name] = _failing_for_null(tests[name])
    return environment


ENVIRONMENT = _make_environment()
