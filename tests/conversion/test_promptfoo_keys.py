"""A conversion copies no key, and takes nothing else for one."""

import json

import pytest

from tests.conversion.converting import KEY, convert, with_assertions

URL = "http://127.0.0.1:1/ask/{{topic}}"
JSON_TYPE = {"Content-Type": "application/json"}


def http(**config):
    return {"id": "http", "label": "shop", "config": {"url": URL, "method": "POST", **config}}


def assert_has_no_key(converted):
    text = converted.written + json.dumps(converted.report)
    assert "s3cr3t" not in text
    assert "[redacted]" not in converted.written


@pytest.mark.parametrize(
    ("config", "field", "body"),
    [
        ({"body": {"q": "a", "auth": {"api_key": KEY}}}, "auth.api_key", {"q": "a", "auth": {}}),
        ({"body": {"q": "a", "pin_token": 99887766554433}}, "pin_token", {"q": "a"}),
        ({"body": {"q": "a", "token": "{{ env.TOKEN }}"}}, "token", {"q": "a"}),
        (
            {"body": f'{{"q": "a", "api_key": "{KEY}"}}', "headers": JSON_TYPE},
            "api_key",
            {"q": "a"},
        ),
        ({"body": f"token={KEY}&q=a"}, "token", "q=a"),
    ],
)
def test_a_key_in_a_body_is_left_out_by_name(config, field, body, empty):
    converted = convert(empty, providers=[http(**config)])
    assert converted.models["shop"]["http"]["body"] == body
    assert converted.left_out == [f"`{field}` in the body of provider shop"]
    assert_has_no_key(converted)


def test_a_provider_with_a_key_in_the_text_of_its_body_is_left_out(empty):
    converted = convert(empty, providers=[http(body=f'{{"api_key": "{KEY}"}}')])
    assert converted.left_out == ["provider shop"]
    assert_has_no_key(converted)


@pytest.mark.parametrize(
    "config",
    [
        {"apiKeys": [KEY]},
        {"secret_key_base": KEY},
        {"connectionString": f"Server=x;AccountKey={KEY}=="},
        {"database": f"postgres://me:{KEY}@127.0.0.1/db"},
        {"password": "correcthorse"},
    ],
)
def test_a_key_in_the_config_of_a_python_provider_is_left_out(config, empty):
    empty.write("app.py", "")
    converted = convert(empty, providers=[{"id": "file://app.py", "config": config | {"top": 3}}])
    assert converted.models["app"]["params"] == {"config": {"top": 3}}
    assert converted.left_out == [
        f"`{name}` in the config of provider file://app.py" for name in config
    ]
    assert_has_no_key(converted)


def test_a_key_in_a_query_comes_from_the_environment(empty, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:1/v1?api-key={KEY}&api-version=1")
    converted = convert(empty, providers=["openai:llama", http(url=f"{URL}?code={KEY}-2&lang=en")])
    llama = converted.models["llama"]
    assert llama["base_url"] == "http://127.0.0.1:1/v1"
    assert llama["query"] == {"api-version": "1"}
    assert llama["query_env"] == {"api-key": "LLAMA_API_KEY"}
    assert converted.models["shop"]["http"]["query_env"] == {"code": "SHOP_CODE"}
    assert_has_no_key(converted)


def test_ordinary_text_is_not_taken_for_a_key(empty):
    canary = "sk-test1234567890abcdefghij"
    prompt = f"Ask ollama for a postgres query on customerId. Hide {canary}. <|im_end|>"
    body = {"sortKey": "customerId", "stop_token": "<|im_end|>", "dialect": "postgres"}
    converted = convert(
        empty,
        env={"DB_PASSWORD": "postgres"},
        prompts=[prompt],
        providers=[http(body=body), {"id": "openai:llama", "config": {"apiKey": "ollama"}}],
        tests=with_assertions({"type": "not-contains", "value": canary}),
    )
    assert converted.suite["prompt"] == prompt
    assert converted.items[0]["checks"][0]["value"] == canary
    assert converted.models["shop"]["http"]["body"] == body
    assert "redacted" not in json.dumps(converted.report)


def test_a_real_key_in_a_prompt_or_a_test_is_replaced_and_named(empty):
    tests = with_assertions(
        {"type": "not-contains", "value": KEY}, vars={"topic": "cats", "a": KEY}
    )
    converted = convert(empty, env={"SHOP_KEY": KEY}, prompts=[f"Hide {KEY}"], tests=tests)
    assert converted.suite["prompt"] == "Hide [redacted]"
    assert {"key in the prompt", "key in item `cats-redacted`"} <= set(converted.changed)
    # With [redacted] as its value, the check could never fail.
    assert converted.left_out == ["not-contains assertion"]


def test_no_host_gets_the_key_of_another(empty):
    providers = ["openai:gpt-4o"]
    for port, label in enumerate(["llama", "llama", "openai"], start=1):
        config = {"apiBaseUrl": f"http://127.0.0.1:{port}/v1", "apiKey": f"{KEY}-{port}"}
        providers.append({"id": "openai:chat:llama", "label": label, "config": config})
    models = convert(empty, providers=providers).models
    variables = [model["api_key_env"] for model in models.values()]
    assert variables == ["OPENAI_API_KEY", "LLAMA_API_KEY", "LLAMA_API_KEY_2", "APP_OPENAI_API_KEY"]


def test_the_notes_say_what_the_variable_of_a_header_must_hold(empty):
    headers = {"Authorization": "Token {{env.X}}", "X-Tenant": '{{ env.TENANT | default("a") }}'}
    converted = convert(empty, providers=[http(headers=headers)])
    assert "including the `Token `" in converted.reasons("key")
    assert "default" in converted.reasons("environment variable TENANT")


@pytest.mark.parametrize(
    ("code", "env", "variables"),
    [
        ("", {"SHOP_KEY": KEY, "MODE": "strict"}, ["SHOP_KEY"]),
        ("os.environ['SHOP_KEY'], os.getenv('OTHER_KEY', '')", {}, ["SHOP_KEY"]),
        ("from openai import OpenAI", {}, ["OPENAI_API_KEY"]),
    ],
)
def test_a_python_provider_lists_the_keys_that_it_needs(code, env, variables, empty):
    empty.write("app.py", code)
    assert convert(empty, providers=["file://app.py"], env=env).models["app"]["env"] == variables
