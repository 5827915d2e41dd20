"""Turns data into a file that a page can load."""

import json
from typing import Any

from benchsite.site.cache import key_of

JsonObject = dict[str, Any]

DataFile = tuple[str, str]
"""This is a file's path from the site's root, and its text."""


def data_file(name: str, data: object) -> DataFile:
    """Return the file from which the script's `loadData(name)` gets the data.

    It is a script and not JSON, because a page that is opened from a file cannot fetch data.
    """
    text = json.dumps(data, separators=(",", ":"))
    return f"page-data/{name}.js", f'receiveData("{name}", {text});\n'


def shared_file(folder: str, data: object) -> tuple[str, DataFile]:
    """Return a name that comes from the data itself, and the file. Many runs can share it."""
    name = f"{folder}/{key_of(data)}"
    return name, data_file(name, data)
