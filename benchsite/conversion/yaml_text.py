"""Writing data as the YAML that a person would have typed."""

import json
from typing import Any

import yaml

from benchsite.files.values import PlainScalar

_MAX_ONE_LINE_CHARACTERS = 100
_NEVER_FOLD = 2**30
# YAML takes these for line breaks too, and only double quotes keep them as they are.
_OTHER_LINE_BREAKS = "\x85\u2028\u2029"


class OneLine(dict[str, Any]):
    """A mapping that is written as `{key: value}`, if that makes a short line."""


class _Dumper(yaml.SafeDumper):
    """This indents a list under its key, and never writes an alias."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    """Write several lines as a block, and quote what benchsite would not read back as text."""
    style = None
    if any(character in text for character in _OTHER_LINE_BREAKS):
        style = '"'
    elif "\n" in text:
        style = "|"
    elif not isinstance(PlainScalar(text).resolve(), str):
        style = "'"
    return dumper.represent_scalar("tag:yaml.org,2002:str", str(text), style)


def _represent_one_line(dumper: yaml.SafeDumper, mapping: OneLine) -> yaml.Node:
    as_json = json.dumps(mapping, ensure_ascii=False)
    is_short = len(as_json) <= _MAX_ONE_LINE_CHARACTERS and "\\n" not in as_json
    return dumper.represent_mapping("tag:yaml.org,2002:map", mapping, flow_style=is_short)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_multi_representer(str, _represent_text)
_Dumper.add_representer(OneLine, _represent_one_line)


def to_yaml(data: Any) -> str:
    """Return JSON data as YAML text, with its keys in their order."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_NEVER_FOLD)
