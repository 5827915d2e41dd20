import json
from functools import cache

from jsonschema import Draft202012Validator

from tests.support.needs import ROOT


@cache
def _validator(name):
    schema = json.loads((ROOT / "benchsite" / "schemas" / f"{name}.json").read_bytes())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def misfits(name, value):
    return [f"{error.json_path}: {error.message}" for error in _validator(name).iter_errors(value)]
