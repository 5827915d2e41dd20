"""Turning a Python provider, or `echo`, into the settings of a `function` model."""

import re
from pathlib import Path
from typing import Any

from benchsite.conversion.names import relative_path
from benchsite.conversion.promptfoo import access, nunjucks
from benchsite.conversion.promptfoo.attachments import Attachments, files_to_watch
from benchsite.conversion.promptfoo.prompts import Prompt, is_conversation
from benchsite.conversion.promptfoo.providers import Provider
from benchsite.conversion.promptfoo.secret_fields import KeyRemover
from benchsite.conversion.promptfoo.source import require_file, split_reference
from benchsite.conversion.result import Unsupported
from benchsite.files.json_data import map_texts
from benchsite.files.text import read_bytes
from benchsite.records.redact import Redactor

_MODEL_KEY_BY_CONFIG_KEY = {"pythonExecutable": "python", "workers": "concurrency"}
# This matches `os.environ["NAME"]`, and `os.getenv("NAME")` or the like if it has no default.
_VARIABLE_IN_CODE = re.compile(r"""(?:environ\[|environ\.get\(|getenv\()\s*["'](\w+)["']\s*[\])]""")
# Each of these libraries reads its key by itself, from a variable such as OPENAI_API_KEY.
_LIBRARY_IN_CODE = re.compile(r"(?m)^\s*(?:from|import) (?:langchain_)?(openai|anthropic|groq)\b")


def function_settings(
    provider: Provider, prompt: Prompt, attachments: Attachments
) -> dict[str, Any]:
    """Return the settings of a model that calls a provider through its adapter."""
    params: dict[str, Any] = {}
    if is_conversation(prompt):
        params["prompt_is_json"] = True
    if provider.id == "echo":
        settings: dict[str, Any] = {"function": attachments.function("provider", "echo")}
    else:
        settings = _python_settings(provider, attachments)
        config = _config_for_function(provider)
        if config:
            params["config"] = config
    return settings | {"params": params} if params else settings


def _python_settings(provider: Provider, attachments: Attachments) -> dict[str, Any]:
    """Return the settings that say which function is called, and how."""
    source = provider.node.source
    reference = provider.id.removeprefix("python:")
    path = source.path_of(reference)
    if path.suffix != ".py" or provider.id.startswith("exec:"):
        raise Unsupported("It is a program that is not in Python. Add it as a `command` model.")
    require_file(path)
    function_name = split_reference(reference)[1] or "call_api"
    if not function_name.isidentifier():
        raise Unsupported("It does not name a function at the top level of its file.")
    attachments.note_if_outside(path, provider.node.where)

    # The function runs in the folder of the promptfoo project, since it may open files there.
    entry_file = relative_path(attachments.entry_file(path, function_name), source.folder)
    settings: dict[str, Any] = {"function": f"{entry_file}:{function_name}"}
    folder = relative_path(source.folder, attachments.folder)
    if folder != ".":
        settings["folder"] = folder
    settings["watch"] = files_to_watch(path, attachments.folder)
    python_files = [(attachments.folder / name).resolve() for name in settings["watch"]]
    variables = _key_variables(provider, python_files)
    if variables:
        settings["env"] = variables
    # promptfoo makes one call at a time, so the function may not be safe to run in threads.
    settings["concurrency"] = 1
    for key, node in provider.config.items():
        if key in _MODEL_KEY_BY_CONFIG_KEY:
            settings[_MODEL_KEY_BY_CONFIG_KEY[key]] = node.value

    if "python" not in settings:
        reason = "It runs in benchsite's own Python. If it needs another, name that in `python:`."
        source.notes.change(provider.title, provider.node.where, reason)
    return settings


def _config_for_function(provider: Provider) -> dict[str, Any]:
    """Return what the function gets as `options["config"]`, which is without any keys."""
    env = provider.node.source.env
    advice = "Make the function read it from its environment, and list the variable under `env:`."
    config: dict[str, Any] = {}
    for key, node in provider.config.items():
        if key not in _MODEL_KEY_BY_CONFIG_KEY:
            remover = KeyRemover(node, f"the config of {provider.title}", advice)
            config |= remover.without_keys({key: node.value_with_files()})

    def fill_in(text: str) -> str:
        return nunjucks.render(text, {}, env) if "env." in text else text

    filled_config: dict[str, Any] = map_texts(config, fill_in)
    return filled_config


def _key_variables(provider: Provider, python_files: list[Path]) -> list[str]:
    """Return the environment variables from which a provider seems to read its keys."""
    source = provider.node.source
    code = "\n".join(read_bytes(path).decode(errors="replace") for path in python_files)
    names = {*source.private_env, *provider.node["env"].names(), *_VARIABLE_IN_CODE.findall(code)}
    for node in provider.config.values():
        names.update(access.variables_mentioned_in(str(node.value)))
    variables = {name for name in names if Redactor.names_a_secret(name)}
    variables = {name for name in variables if not name.upper().endswith("_TOKENS")}
    if not variables:
        variables = {f"{library.upper()}_API_KEY" for library in _LIBRARY_IN_CODE.findall(code)}

    reason = "If it reads a key from its environment, list that under `env:`, so that CI passes it."
    if variables:
        reason = (
            f"It seems to need {', '.join(sorted(variables))}. Check the list under `env:`, since "
            "a run requires those variables, and CI passes no others."
        )
    source.notes.change(provider.title, provider.node.where, reason)
    return sorted(variables)
