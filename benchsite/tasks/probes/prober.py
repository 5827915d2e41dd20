"""Sends the requests of a capability probe, keeping them small and recording every response."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchsite.models.base import ChatRequest, ResponseBody
from benchsite.records.item import TOKEN_CAP_NAMES, Message, message_text
from benchsite.records.outcome import Fault, FaultKind, Outcome
from benchsite.tasks.base import Task, Upload
from benchsite.tasks.images import INLINE_IMAGES

SHORT_REPLY_TOKENS = 64
"""Probes ask for at most this many tokens, so that they cost little."""

REASONING_REPLY_TOKENS = 2048
"""This larger limit leaves room for a model that reasons before it answers."""


class RequestFailed(Exception):
    """A probe's request got no answer. `fault` says why."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Prober:
    """Sends one probe's requests to the model.

    Every method raises RequestFailed if its request fails, so that a probe only has to handle the
    replies that arrive.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        self._default_params = {"temperature": 0}
        """These make replies repeatable. They apply unless the model sets or rejects them."""
        self.responses: list[Outcome] = []
        """This has the responses so far, including those that failed."""
        self.prompts: list[str] = []
        """This describes what was sent to get each of the responses."""

    def chat(
        self,
        content: str | list[dict[str, Any]],
        *,
        stream: bool | None = False,
        tools: Sequence[dict[str, Any]] = (),
        **params: Any,
    ) -> Outcome:
        """Send one user message with `params` added to the request, and return the response.

        If the model uses up the short token limit on reasoning, it is asked again with a larger
        one, unless `params` sets the limit. If `stream` is None, the model's own setting applies.
        """
        messages = [{"role": "user", "content": content}]
        settings = dict(params)
        if tools:
            settings["tools"] = [tool["function"]["name"] for tool in tools]
        if stream:
            settings["stream"] = True
        prompt = _describe_request(message_text(messages[0]), settings)

        short_params = self._params_with_cap(SHORT_REPLY_TOKENS) | params
        try:
            response = self._record(prompt, self._send_chat(messages, short_params, tools, stream))
        except RequestFailed as failure:
            if "max_tokens" in params or not _may_be_about_cap(failure.fault):
                raise
            # The model's own settings, such as a budget for thinking, may need a higher limit.
            self.responses.pop()
            self.prompts.pop()
            own_params = self._task.params | params
            return self._record(prompt, self._send_chat(messages, own_params, tools, stream))
        if "max_tokens" in params or not _ran_out_while_reasoning(response):
            return response
        long_params = short_params | {"max_tokens": REASONING_REPLY_TOKENS}
        return self._record(prompt, self._send_chat(messages, long_params, tools, stream))

    def chat_with_optional_params(
        self, content: str, optional_params: dict[str, Any], *, tools: Sequence[dict[str, Any]] = ()
    ) -> Outcome:
        """Chat with `optional_params`, and again without them if the server rejects one."""
        try:
            return self.chat(content, tools=tools, **optional_params)
        except RequestFailed as failure:
            if failure.fault.setting not in optional_params:
                raise
        return self.chat(content, tools=tools)

    def run_mode(
        self,
        run: Callable[[Task], Outcome],
        prompt: str = "",
        *,
        options: dict[str, Any] | None = None,
        attachments: Mapping[str, Path] | None = None,
        max_tokens: int = SHORT_REPLY_TOKENS,
    ) -> Outcome:
        """Call a mode's `run` function as if a suite had an item with this prompt and `options`.

        `attachments` gives the path of each file that the options name, by its SHA-256.
        """
        messages = [{"role": "user", "content": prompt}] if prompt else []
        item = replace(self._task.item, messages=messages, options=options or {})
        params = self._params_with_cap(max_tokens)
        task = replace(self._task, item=item, params=params, attachments=attachments or {})
        settings = dict(item.options)
        if "audio" in settings:
            settings["audio"] = settings["audio"]["name"]
        return self._record(_describe_request(prompt, settings), run(task))

    def edit_image(
        self, prompt: str, png: bytes, read: Callable[[ResponseBody], Outcome]
    ) -> Outcome:
        """Ask the model to edit an image, and return what `read` makes of the reply."""
        files = {"image": Upload("probe.png", png, "image/png")}
        response = self._task.post(
            "/images/edits", {"prompt": prompt}, read, files=files, preferred=INLINE_IMAGES
        )
        return self._record(_describe_request(prompt, {"image": "probe.png"}), response)

    def _params_with_cap(self, max_tokens: int) -> dict[str, Any]:
        """Return the model's settings, with this limit in place of its own under any name."""
        params = self._task.params | {"max_tokens": max_tokens}
        for name in TOKEN_CAP_NAMES:
            if name != "max_tokens":
                params.pop(name, None)
        return params

    def _send_chat(
        self,
        messages: list[Message],
        params: dict[str, Any],
        tools: Sequence[dict[str, Any]],
        stream: bool | None,
    ) -> Outcome:
        """Send a chat request with the default parameters, and without them if one is rejected."""
        request = ChatRequest(messages, self._default_params | params, tools, stream=stream)
        response = self._task.model.chat(request)
        added_names = self._default_params.keys() - params.keys()
        if response.fault and response.fault.setting in added_names:
            # This refusal is not about the capability, so it is not recorded.
            self._default_params = {}
            response = self._task.model.chat(replace(request, params=params))
        return response

    def _record(self, prompt: str, response: Outcome) -> Outcome:
        """Keep a prompt and its response, and return that. Raise RequestFailed for a fault."""
        self.prompts.append(prompt)
        self.responses.append(response)
        if response.fault:
            raise RequestFailed(response.fault)
        return response


def _describe_request(prompt: str, settings: Mapping[str, Any]) -> str:
    """Return a prompt, followed by a line for each setting or file that the probe added to it."""
    lines = [prompt] if prompt else []
    for name, value in settings.items():
        lines.append(f"[{name}: {json.dumps(value, ensure_ascii=False)}]")
    return "\n".join(lines)


def has_reasoning(response: Outcome) -> bool:
    """Return whether the response includes reasoning text, or counts reasoning tokens."""
    return bool(response.usage.reasoning_tokens) or any(turn.reasoning for turn in response.turns)


def _may_be_about_cap(fault: Fault) -> bool:
    """Return whether a request was refused in words that name the limit on tokens."""
    if fault.kind is not FaultKind.BAD_SETTING:
        return False
    return "max_tokens" in (fault.setting or "") or "max_tokens" in fault.message


def _ran_out_while_reasoning(response: Outcome) -> bool:
    """Return whether the reply was cut off after reasoning. An empty one suggests it is hidden."""
    return response.truncated and (has_reasoning(response) or not response.answer)
