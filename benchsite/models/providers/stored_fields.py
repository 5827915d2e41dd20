"""Shortens the fields of a request, in any protocol, to what is stored with the results."""

from benchsite.models.providers.loose_json import JsonObject, object_in, objects_in
from benchsite.records.redact import without_folders


def fields_to_store(fields: JsonObject) -> JsonObject:
    """Return the fields without local paths, and with only the names of the tools.

    The tools' schemas are already stored with the item.
    """
    stored = dict(fields)
    if "model" in stored:
        stored["model"] = without_folders(stored["model"])
    if isinstance(stored.get("tools"), list):
        names = []
        for tool in objects_in(stored, "tools"):
            names += _names_in(tool)
        stored["tools"] = ", ".join(names)
    return stored


def _names_in(tool: JsonObject) -> list[str]:
    """Return the names of a tool's functions. A vendor's own tool may have only a type or a key."""
    functions = objects_in(tool, "functionDeclarations")  # Gemini
    if not functions:
        # Only chat completions put the function under a key of its own.
        functions = [object_in(tool, "function") or tool]

    names = []
    for function in functions:
        name = function.get("name") or function.get("type") or ", ".join(function.keys())
        names.append(str(name))
    return names
