"""Responses recorded from llama.cpp and transformers serve, sent back byte for byte."""

from pathlib import Path

import pytest

WIRE = Path(__file__).parents[1] / "wire"
PARIS = "The capital of France is Paris."
WEATHER = ("get_weather", '{"city": "Paris"}')
CUT = ("get_weather", '{"')

FAULTS = {
    "llama/bad-json": "server_error",
    "llama/context-overflow": "context_overflow",
    "llama/context-overflow-stream": "context_overflow",
    "llama/image-on-text-model": "unsupported",
    "llama/loading-503": "server_error",
    "llama/no-messages": "rejected",
    "llama/unauthorized": "auth",
    "transformers/bad-json": "rejected",
    "transformers/no-messages": "server_error",
    "transformers/unknown-field": "bad_setting",
}
# The start of the answer, the reasoning, the calls, and the output tokens.
REPLIES = {
    "llama/chat": (PARIS, "", [], 8),
    "llama/chat-on-embeddings-server": (PARIS, "", [], 8),
    "llama/chat-stream": (PARIS, "", [], None),
    "llama/chat-stream-usage": (PARIS, "", [], 8),
    "llama/json-schema": ('{\n"city": "Paris"\n}', "", [], 12),
    "llama/logprobs": ("The", "", [], 1),
    "llama/reasoning": ("", PARIS, [], 11),
    "llama/reasoning-stream": ("", PARIS, [], None),
    "llama/reasoning-then-content": ("of France is Paris.", "The capital", [], 12),
    "llama/reasoning-then-content-stream": ("of France is Paris.", "The capital", [], None),
    "llama/reasoning-truncated": ("", "The capital of France", [], 4),
    "llama/tool-auto": ("", "", [WEATHER], 31),
    "llama/tool-auto-stream": ("", "", [WEATHER, CUT], 50),
    "llama/tool-complete-stream": ("", "", [WEATHER], 31),
    "llama/tool-named": ("", "", [WEATHER], 30),
    "llama/tool-required": ("", "", [WEATHER, CUT], 50),
    "llama/tool-result-turn": ("<tool_response>", "", [], 23),
    "llama/tools-native-template-required": ("I'm sorry", "", [], 30),
    "transformers/chat": (PARIS, "", [], 8),
    "transformers/chat-stream": (PARIS, "", [], None),
    "transformers/chat-stream-usage": (PARIS, "", [], 8),
    "transformers/image-on-text-model": ("This is a text-based", "", [], 12),
    "transformers/tools-required": ("I'm sorry", "", [], 12),
}


@pytest.mark.parametrize(
    "path", sorted(WIRE.glob("*/*.http")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_recording_parses(ask, path):
    name = f"{path.parent.name}/{path.name.removesuffix('.response.http')}"
    outcome = ask(path.read_bytes(), extra_body={"cache_prompt": False})
    assert (outcome.fault and outcome.fault.kind) == FAULTS.get(name)
    if name not in FAULTS:
        start, reasoning, calls, tokens = REPLIES[name]
        (turn,) = outcome.turns
        assert turn.text.startswith(start) if start else not turn.text
        assert (turn.reasoning, outcome.usage.output_tokens) == (reasoning, tokens)
        assert [(call.name, call.arguments) for call in turn.calls] == calls
        assert "SmolLM2" in outcome.served_model
