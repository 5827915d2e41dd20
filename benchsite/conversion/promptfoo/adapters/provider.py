"""Lets benchsite call a Python provider that was written for promptfoo."""

import importlib.util
import inspect
import json
import sys
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any


def load_provider(file_name: str, function_name: str) -> Callable[[Any], Any]:
    """Import a provider's function, and return one that benchsite can call in its place."""
    function = getattr(_load(file_name), function_name)

    def call(request: Any) -> Any:
        """Return the reply, or a coroutine that gives it if the provider is async."""
        prompt = _prompt_of(request)
        options = {"config": request.params.get("config", {})}
        context = {
            "vars": request.vars,
            "prompt": {"raw": prompt, "label": prompt},
            "test": {"vars": request.vars},
        }
        result = function(prompt, options, context)
        return _awaited_reply(result) if inspect.isawaitable(result) else _reply(result)

    return call


async def _awaited_reply(pending_result: Awaitable[Any]) -> dict[str, Any]:
    return _reply(await pending_result)


def _reply(result: dict[str, Any]) -> dict[str, Any]:
    """Return benchsite's reply for what a provider returned."""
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
    sys.path.insert(0, str(path.parent))  # This lets it import the files beside it.
    spec = importlib.util.spec_from_file_location(f"provider_{path.stem}", path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
