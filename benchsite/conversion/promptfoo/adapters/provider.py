"""Lets benchsite call a Python provider that was written for promptfoo."""

import asyncio
import importlib.util
import inspect
import json
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any


async def call(request: Any) -> dict[str, Any]:
    """Call the function that the model's `params` name as `provider`, with their `config`."""
    file_name, _, function_name = request.params["provider"].rpartition(":")
    options = {"config": request.params.get("config", {})}
    arguments = (_prompt_of(request), options, {"vars": request.vars})
    try:
        function = getattr(_load(file_name), function_name)
        if inspect.iscoroutinefunction(function):
            result = await function(*arguments)
        else:
            result = await asyncio.to_thread(function, *arguments)
    except Exception as error:
        # As in promptfoo, this is an error and not a wrong answer. It is often an outage.
        return {"error": f"{file_name} raised {type(error).__name__}: {error}"}

    if result.get("error"):
        return {"error": str(result["error"])}
    output = result["output"]
    if not isinstance(output, str):
        output = json.dumps(output, ensure_ascii=False, separators=(",", ":"))
    reply = {"output": output, "cost": result.get("cost")}
    if tokens := result.get("tokenUsage"):
        reply["usage"] = {
            "input_tokens": tokens.get("prompt"),
            "output_tokens": tokens.get("completion"),
        }
    return reply


def echo(request: Any) -> dict[str, Any]:
    """Answer with the prompt, as promptfoo's provider `echo` does."""
    return {"output": _prompt_of(request)}


def _prompt_of(request: Any) -> Any:
    """Return the prompt as promptfoo passes it: a text, or a conversation as JSON text."""
    if request.params.get("prompt_is_json") or len(request.messages) > 1:
        return json.dumps(request.messages, indent=2, ensure_ascii=False)
    return request.prompt


@cache
def _load(file_name: str) -> ModuleType:
    path = (Path(__file__).parent / file_name).resolve()
    sys.path.append(str(path.parent))  # This lets it import the files beside it.
    spec = importlib.util.spec_from_file_location(f"provider_{path.stem}", path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
