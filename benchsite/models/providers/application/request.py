"""Fills in the `url` and the `body` of an HTTP application's request."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from benchsite.config.http import HttpRoute, split_origin, templates_in
from benchsite.files.json_data import map_texts
from benchsite.processes.function_calling import Variables
from benchsite.templating.template import Template

# These characters have a meaning in an address, so they are kept where the user typed them.
_URL_SYNTAX = "%/?&=:@!$'(),;*+[]~#"


class CannotFill(Exception):
    """An item does not suit the templates of a request."""


class RequestTemplate:
    """These are the compiled templates of one route."""

    def __init__(self, route: HttpRoute) -> None:
        _origin, target = split_origin(route.url)
        self._target = Template(target, is_url=True)
        self._body = route.body
        self._template_by_text = {
            text: Template(text, keep_lone_value=True) for text in templates_in(route.body)
        }
        self._reads_all_variables = False
        self._variable_names: set[str] = set()
        self.names_used: set[str] = set()
        """These are the names, such as "messages", that the templates use."""
        for template in (self._target, *self._template_by_text.values()):
            self.names_used.update(template.column_by_variable.values())
            self._variable_names.update(template.fields_read_from("vars"))
            self._reads_all_variables |= template.uses_whole("vars")

    def used_variables(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        """Return those of an item's variables that the request uses, as its templates spell them.

        The others cannot change the answer, so they are neither stored nor asked again for.
        """
        available = Variables(variables)
        used = dict(variables) if self._reads_all_variables else {}
        for name in sorted(self._variable_names):
            if name in available:
                used[name] = available[name]
        return used

    def fill_target(self, values: dict[str, Any]) -> str:
        """Return the address's path and query. Raise CannotFill if `values` do not suit them."""
        return quote(_fill(self._target, values, "url"), safe=_URL_SYNTAX)

    def fill_body(self, values: dict[str, Any]) -> Any:
        """Return the body as JSON data. Raise CannotFill if `values` do not suit it."""

        def fill_if_template(text: str) -> Any:
            template = self._template_by_text.get(text)
            return _fill(template, values, "body") if template else text

        return map_texts(self._body, fill_if_template)


def _fill(template: Template, values: dict[str, Any], key: str) -> Any:
    """Return the value of one template in the setting `key`, or raise CannotFill."""
    try:
        return template.fill(values).value
    except ValueError as error:
        problem = str(error).replace("'dict object' has no attribute", "there is no")
        raise CannotFill(f"in `{key}`, {problem}") from None
