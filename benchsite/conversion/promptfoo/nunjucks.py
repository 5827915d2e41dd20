"""Filling in a Nunjucks template as promptfoo would, in Jinja's sandbox.

The two languages are written alike, but Nunjucks treats values as JavaScript does: it prints a list
as `a,b`, and an undefined variable as nothing. What is not imitated here raises `Unsupported`.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from jinja2 import ChainableUndefined, Template, TemplateSyntaxError, Undefined, meta, nodes
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment

from benchsite.conversion.result import Unsupported

PLAIN_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
"""This matches an expression that only names a variable."""

_UNSUPPORTED_NODES = (
    nodes.Call,
    nodes.Macro,
    nodes.Include,
    nodes.Import,
    nodes.FromImport,
    nodes.Extends,
    nodes.Slice,
    nodes.Pow,
)
# promptfoo sends a text as it is, if one of its lines opens a tag and does not close it.
_UNCLOSED_TAG = re.compile(r"\{%[^%]*$|\{\{[^}]*$|\{#[^#]*$", re.MULTILINE)
_RAW_BLOCK = re.compile(r"\{%\s*raw\s*%\}")
_ELSEIF = re.compile(r"(\{%-?\s*)elseif\b")
# JavaScript writes a number between these two without an exponent.
_SMALLEST_PLAIN_NUMBER = 1e-6
_LARGEST_PLAIN_NUMBER = 1e21


class _Array(list[Any]):
    """A JavaScript array, which is true even if it is empty."""

    def __bool__(self) -> bool:
        return True


class _Object(dict[str, Any]):
    """A JavaScript object. It is always true, and a loop over it gives keys with their values."""

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items())


class _Text(str):
    """A JavaScript string, which equals a number that it spells."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        if isinstance(other, int | float) and not isinstance(other, bool):
            other = to_text(other)
        return str(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other


class _Environment(dict[str, str]):
    """The variable `env`. It has only what the configuration itself defines."""

    def __missing__(self, name: str) -> str:
        raise Unsupported(
            f"It uses the environment variable {name}, whose value is not copied into a file. "
            "If that is no secret, write it out in the configuration."
        )


def to_text(value: Any) -> str:
    """Return what Nunjucks prints for a value."""
    if value is None or isinstance(value, Undefined):
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list):
        return ",".join(to_text(entry) for entry in value)
    if isinstance(value, dict):
        return "[object Object]"
    value = _as_plain_data(value)
    if isinstance(value, float) and _SMALLEST_PLAIN_NUMBER <= abs(value) < 1:
        return format(Decimal(repr(value)), "f")
    return str(value).replace("e-0", "e-") if isinstance(value, float) else str(value)


def to_json(value: Any, indent: int | None = None) -> str:
    """Return a value as JavaScript's `JSON.stringify` writes it."""
    if isinstance(value, Undefined):
        return ""
    separators = (",", ": ") if indent else (",", ":")
    data = _as_plain_data(value)
    return json.dumps(data, ensure_ascii=False, indent=indent or None, separators=separators)


def _as_plain_data(value: Any) -> Any:
    """Return JSON data in which 2.0 is 2, since JavaScript has only one kind of number."""
    if isinstance(value, dict):
        return {key: _as_plain_data(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_as_plain_data(child) for child in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_PLAIN_NUMBER:
        return int(value)
    return value


def _as_javascript(value: Any) -> Any:
    if isinstance(value, dict):
        return _Object({key: _as_javascript(child) for key, child in value.items()})
    if isinstance(value, list):
        return _Array(_as_javascript(child) for child in value)
    return _Text(value) if isinstance(value, str) else value


def _string(value: Any) -> str:
    if value is None or isinstance(value, Undefined):
        raise ValueError("it makes a text from a value that is missing")
    return _Text(to_text(value))


def _join(entries: list[Any], separator: str = "", field: str | None = None) -> str:
    if not isinstance(entries, list):
        raise ValueError("`join` needs a list")
    return separator.join(to_text(entry[field] if field else entry) for entry in entries)


_FILTERS: dict[str, Callable[..., Any]] = {
    "capitalize": lambda value: to_text(value).capitalize(),
    "dump": to_json,
    "join": _join,
    "length": lambda value: len(value or ""),
    "load": lambda text: _as_javascript(json.loads(text)),
    "lower": lambda value: to_text(value).lower(),
    "replace": lambda value, old, new: to_text(value).replace(to_text(old), to_text(new)),
    "safe": to_text,
    "string": _string,
    "title": lambda value: " ".join(word.capitalize() for word in to_text(value).split(" ")),
    "trim": lambda value: to_text(value).strip(),
    "upper": lambda value: to_text(value).upper(),
    "urlencode": lambda text: quote(text or "", safe="!'()*"),
}
_FILTERS_AS_IN_JINJA = ("d", "default", "first", "last")


class _Nunjucks(ImmutableSandboxedEnvironment):
    """A sandbox in which fields and arithmetic work as in JavaScript."""

    intercepted_binops = frozenset(["+", "*", "%"])

    def getitem(self, obj: Any, argument: Any) -> Any:
        """Return a field or an entry of `obj`, and never an attribute of Python's."""
        if isinstance(obj, _Environment):
            return obj[argument]
        if isinstance(obj, LoopContext):
            return super().getattr(obj, argument)
        if isinstance(obj, dict) and to_text(argument) in obj:
            return obj[to_text(argument)]
        if isinstance(obj, list | str) and argument == "length":
            return len(obj)
        if isinstance(obj, list | str) and isinstance(argument, int) and 0 <= argument < len(obj):
            return obj[argument]
        return self.undefined()

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Read `a.b` as `a["b"]`."""
        return self.getitem(obj, attribute)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        """Do arithmetic on numbers. On anything else, `+` joins texts."""
        if isinstance(left, int | float) and isinstance(right, int | float):
            return super().call_binop(context, operator, left, right)
        if operator == "+":
            return _string(left) + _string(right)
        raise ValueError(f"it uses {operator} on something that is not a number")


_NUNJUCKS = _Nunjucks(undefined=ChainableUndefined, finalize=to_text, keep_trailing_newline=True)
_NUNJUCKS.filters = {name: _NUNJUCKS.filters[name] for name in _FILTERS_AS_IN_JINJA} | _FILTERS
_NUNJUCKS.globals = {"null": None}


@lru_cache(maxsize=1024)
def _compile(text: str) -> tuple[Template, frozenset[str]]:
    """Return a template and the names of its variables, or raise `Unsupported`."""
    if "\r" in text:
        raise Unsupported("Its template has a carriage return, which Jinja would not keep.")
    try:
        tree = _NUNJUCKS.parse(_ELSEIF.sub(r"\1elif", text))
        if any(tree.find_all(_UNSUPPORTED_NODES)):
            raise Unsupported("Its template calls JavaScript, a macro or another template.")
        _convert_operands(tree)
        names = frozenset(meta.find_undeclared_variables(tree))
        return _NUNJUCKS.from_string(tree), names
    except TemplateSyntaxError as error:
        problem = str(error.message).rstrip(".")
        raise Unsupported(f"Its template cannot be read as Jinja: {problem}.") from None


def _convert_operands(tree: nodes.Template) -> None:
    """Make `~` print its operands as JavaScript does, and let `count == "2"` be true."""

    def as_string(expression: nodes.Expr) -> nodes.Expr:
        return nodes.Filter(expression, "string", [], [], None, None, lineno=expression.lineno)

    for concatenation in list(tree.find_all(nodes.Concat)):
        concatenation.nodes = [as_string(operand) for operand in concatenation.nodes]
    for node in list(tree.find_all((nodes.Compare, nodes.Operand))):
        assert isinstance(node, nodes.Compare | nodes.Operand)
        if isinstance(node.expr, nodes.Const) and isinstance(node.expr.value, str):
            node.expr = as_string(node.expr)
    tree.set_environment(_NUNJUCKS)


def has_tags(text: str) -> bool:
    """Return whether `text` has a Nunjucks expression, statement or comment."""
    return "{{" in text or "{%" in text or "{#" in text


def is_sent_as_it_is(text: str) -> bool:
    """Return whether promptfoo would not take a prompt or a variable for a template."""
    return _UNCLOSED_TAG.search(text) is not None and _RAW_BLOCK.search(text) is None


def variables_in(text: str) -> frozenset[str]:
    """Return the names of the variables that a template uses."""
    return _compile(text)[1] - {"env"} if has_tags(text) else frozenset()


def render(text: str, variables: Mapping[str, Any], env: Mapping[str, str]) -> str:
    """Return a template filled in from `variables`. `env` has the values for `{{ env.NAME }}`."""
    if not has_tags(text):
        return text
    template, names = _compile(text)
    values = {name: _as_javascript(variables[name]) for name in names if name in variables}
    try:
        return template.render({"env": _Environment(env)} | values)
    except Unsupported:
        raise
    except Exception as error:  # An expression in a template can raise anything.
        raise Unsupported(f"Its template cannot be filled in: {error}.") from None
