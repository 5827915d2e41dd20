"""The JSON Schemas, made from the classes that read each file."""

import json
from pathlib import Path

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from benchsite.checks import CHECKS
from benchsite.config import Config
from benchsite.config.reading import Reading
from benchsite.records.item import Item
from benchsite.records.outcome import Output
from benchsite.records.result import ItemResult
from benchsite.records.run import Run
from benchsite.suites.formats.coordination import CasesSpec
from benchsite.suites.harness import HarnessSuite
from benchsite.suites.native_spec import ItemSpec, SuiteSpec
from benchsite.suites.native_tasks import TasksSpec
from benchsite.suites.tasks import TaskSpec
from benchsite.tasks import MODES

FOLDER = Path("benchsite/schemas")
_SCALAR = ["string", "number", "boolean"]


class Stored(GenerateJsonSchema):
    def field_title_should_be_set(self, schema):
        return False


class Typed(Stored):
    """For a file that people type. An editor reads `4` as a number, where benchsite takes it as text if it needs to."""

    def str_schema(self, schema):
        return super().str_schema(schema) | {"type": _SCALAR}

    def int_schema(self, schema):
        return _or_template(super().int_schema(schema))

    def float_schema(self, schema):
        return _or_template(super().float_schema(schema))

    def function_before_schema(self, schema):
        """Such a validator lets one value stand for a list, text for a command, or names for a mapping."""
        inner = super().function_before_schema(schema)
        other = {"array": _SCALAR, "object": ["array"]}.get(str(inner.get("type")))
        return (
            {"anyOf": [inner, {"type": other}]}
            if other and schema["schema"]["type"] in ("list", "dict")
            else inner
        )


def _or_template(schema):
    return {"anyOf": [schema, {"type": "string", "pattern": r"\{[{%]"}]}


def _ref(spec):
    return {"$ref": f"#/$defs/{spec.__name__}"}


def _definitions(*specs):
    return models_json_schema([(spec, "validation") for spec in specs], schema_generator=Typed)[1][
        "$defs"
    ]


def _config():
    definitions = _definitions(Config)
    members = definitions["PoolSettings"]["properties"]["endpoints"]
    members["items"] = {"anyOf": [members["items"], {"type": "string"}]}
    definitions["MemberSettings"]["required"].remove("name")
    return {"$defs": definitions, **_ref(Config)}


def _suite():
    definitions = _definitions(
        SuiteSpec, ItemSpec, TasksSpec, TaskSpec, HarnessSuite, Reading, CasesSpec, *CHECKS.values()
    )
    definitions["Judge"]["required"].remove("model")
    definitions["Check"] = {
        "type": "object",
        "required": ["type"],
        "properties": {"type": {"enum": list(CHECKS)}},
        "allOf": [
            {"if": {"properties": {"type": {"const": name}}}, "then": _ref(check)}
            for name, check in CHECKS.items()
        ],
    }
    for spec in (SuiteSpec, ItemSpec):
        own = definitions[spec.__name__]["properties"]
        own["checks"]["items"] = {"$ref": "#/$defs/Check"}
        own["mode"] = {"enum": [name for name, mode in MODES.items() if not mode.internal]}
    definitions["SuiteSpec"]["properties"]["items"]["items"] = _ref(ItemSpec)
    definitions["TasksSpec"]["properties"]["items"]["items"] = {
        "anyOf": [_ref(TaskSpec), {"type": _SCALAR}]
    }
    definitions["HarnessSpec"]["properties"]["read"] = {
        "anyOf": [_ref(Reading), {"type": "string"}]
    }
    choice = _ref(SuiteSpec)
    for condition, spec in (
        ({"required": ["mode"], "properties": {"mode": {"const": "command"}}}, TasksSpec),
        ({"required": ["cases"]}, CasesSpec),
        ({"required": ["harness"]}, HarnessSuite),
    ):
        choice = {"if": condition, "then": _ref(spec), "else": choice}
    return {"$defs": definitions, **choice}


def schemas() -> dict[Path, str]:
    stored = {"run": Run, "items": ItemResult, "inputs": Item, "outputs": Output}
    found = {"config": _config(), "suite": _suite()}
    found |= {
        name: TypeAdapter(kind).json_schema(schema_generator=Stored)
        for name, kind in stored.items()
    }
    return {
        FOLDER / f"{name}.json": json.dumps(
            {"$schema": Stored.schema_dialect, **schema}, ensure_ascii=False, indent=1
        )
        + "\n"
        for name, schema in found.items()
    }
