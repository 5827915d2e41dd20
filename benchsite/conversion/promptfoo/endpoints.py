"""Turning the provider of a hosted model, such as `openai:gpt-4o`, into a model's settings."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from benchsite.conversion.promptfoo import access, native_settings, nunjucks, vendors
from benchsite.conversion.promptfoo.providers import Provider
from benchsite.conversion.promptfoo.secret_fields import ADVICE_FOR_A_REQUEST, KeyRemover
from benchsite.conversion.promptfoo.source import Node
from benchsite.conversion.result import Unsupported
from benchsite.conversion.yaml_text import OneLine
from benchsite.files.json_data import map_texts
from benchsite.hosts import DEFAULT_API

_TOKENS_IN_A_PRICE = 1_000_000

_PARAMS = (
    "temperature",
    "max_tokens",
    "max_completion_tokens",
    "top_p",
    "top_k",
    "seed",
    "stop",
    "presence_penalty",
    "frequency_penalty",
    "reasoning_effort",
    "verbosity",
    "response_format",
)
# Other protocols have these names for the same settings.
_PARAM_BY_OTHER_NAME = {
    "maxOutputTokens": "max_tokens",
    "max_output_tokens": "max_tokens",
    "num_predict": "max_tokens",
    "topP": "top_p",
    "topK": "top_k",
    "stopSequences": "stop",
    "stop_sequences": "stop",
}
_TOOL_KEYS = ("tools", "tool_choice", "functions", "function_call")
_BODY_KEYS = (*_TOOL_KEYS, "user", "metadata", "store", "service_tier", "prompt_cache_key")
_OTHER_KEYS = (
    "apiBaseUrl",
    "apiHost",
    "apiKey",
    "apiKeyEnvar",
    "apiKeyRequired",
    "organization",
    "headers",
    "passthrough",
    "omitDefaults",
    "generationConfig",
    "maxRetries",
    "cost",
    "inputCost",
    "outputCost",
)


def split_id(provider: Provider) -> tuple[str, str, str]:
    """Return the vendor, the route and the model in an id. The route may be empty text."""
    provider_id = access.with_variables_filled_in(provider, provider.id)
    vendor_name, _, rest = provider_id.partition(":")
    route, _, model = rest.partition(":")
    if vendor_name not in vendors.VENDORS:
        raise Unsupported(
            "benchsite does not know its address. If it speaks one of the protocols in `api`, add "
            "a model with its `base_url`."
        )
    if vendors.OTHER_ROUTES.fullmatch(route):
        raise Unsupported("It is not a chat model.")
    if route not in vendors.ROUTES:
        route = ""
        model = rest
    if not model:
        raise Unsupported("It names no model.")
    return vendor_name, route, model


def endpoint_settings(provider: Provider, config: dict[str, Node]) -> dict[str, Any]:
    """Return the settings of a hosted model. `config` is the provider's, with a prompt's on top."""
    vendor_name, route, model = split_id(provider)
    vendor = _vendor(vendor_name, route, model)
    source = provider.node.source
    if vendor.has_unknown_protocol or route == "completion":
        reason = "It is asked through the OpenAI-compatible chat route, so answers may differ."
        source.notes.change(provider.title, provider.node.where, reason)
    if "generationConfig" in config:
        config = config | config["generationConfig"].fields()
    known_keys: tuple[str, ...] = (*_PARAMS, *_PARAM_BY_OTHER_NAME, *_BODY_KEYS, *_OTHER_KEYS)
    known_keys += native_settings.own_keys(vendor.api)
    source.note_other_keys(config, known_keys, "provider")

    base_url, parameters = _address(provider, vendor, config)
    settings: dict[str, Any] = {"base_url": base_url, "model": model}
    if vendor.api != DEFAULT_API:
        settings = {"api": vendor.api} | settings
    # One host must never be sent the key of another, so its variables get names of their own.
    is_vendors_host = urlsplit(base_url).netloc == urlsplit(vendor.base_url or "").netloc
    owner = vendor_name if is_vendors_host else provider.node["label"].text or model
    settings |= _key_settings(provider, vendor, config, None if is_vendors_host else owner)
    if vendor_name.startswith("azure"):
        settings["api_key_header"] = "api-key"
    settings |= access.header_settings(_headers(config), owner)
    settings |= access.query_settings(parameters, owner)
    extra_body = _extra_body(provider, vendor, config)
    params = OneLine(_params(vendor, model, config))
    if vendor.api != "chat":
        params = OneLine(native_settings.native_params(vendor.api, params, config, _fixed_value))
    for name in params.keys() & extra_body.keys():
        params[name] = extra_body.pop(name)
    optional_settings = {"params": params, "extra_body": extra_body, "price": _price(config)}
    settings |= {key: value for key, value in optional_settings.items() if value}
    if "maxRetries" in config:
        settings["retries"] = config["maxRetries"].value
    return settings


def _vendor(vendor_name: str, route: str, model: str) -> vendors.Vendor:
    """Return the vendor, with the protocol in which promptfoo would ask this model."""
    vendor = vendors.VENDORS[vendor_name]
    if vendor.api == "gemini" and route in vendors.EMBEDDING_ROUTES:
        return vendors.GOOGLE_EMBEDDINGS
    is_newer_model = vendors.RESPONSES_MODEL.fullmatch(model) is not None
    if route == "responses" or (vendor_name == "openai" and not route and is_newer_model):
        return replace(vendor, api="responses")
    return vendor


def _address(
    provider: Provider, vendor: vendors.Vendor, config: dict[str, Node]
) -> tuple[str, dict[str, Node]]:
    """Return the provider's, the environment's or the vendor's address, and its query apart."""
    address = None
    for key in ("apiHost", "apiBaseUrl"):
        if key in config and not address:
            address = config[key].text
    for variable in vendor.address_variables:
        address = address or access.address_variable(provider, variable)
    if not address:
        if vendor.base_url is None:
            raise Unsupported("It has no address. Give it an `apiHost`.")
        return vendor.base_url, {}

    address, parameters = access.split_address(provider, address)
    address = address.rstrip("/")
    if "://" not in address:
        address = f"https://{address}{vendor.route or '/v1'}"
    return address.removesuffix(vendor.route) + vendor.route, parameters


def _key_settings(
    provider: Provider, vendor: vendors.Vendor, config: dict[str, Node], other_host: str | None
) -> dict[str, Any]:
    """Return the setting for the key. `other_host` is a name for a host that is not the vendor."""
    variable = config["apiKeyEnvar"].text if "apiKeyEnvar" in config else vendor.key_variable
    key = config.get("apiKey") or provider.node["env"][variable or ""]
    if key.is_set and other_host:
        variable = access.key_variable(key, access.new_variable(other_host, "api_key"))
    elif key.is_set:
        variable = access.key_variable(key, variable or "LOCAL_API_KEY", is_for_vendor=True)
    elif "apiKeyRequired" in config and config["apiKeyRequired"].value is False:
        variable = None
    return {"api_key_env": variable} if variable else {}


def _headers(config: dict[str, Node]) -> dict[str, Node]:
    headers = config["headers"].fields() if "headers" in config else {}
    if "organization" in config:
        headers["OpenAI-Organization"] = config["organization"]
    return headers


def _params(vendor: vendors.Vendor, model: str, config: dict[str, Node]) -> dict[str, Any]:
    """Return the sampling settings that promptfoo would send, including its defaults."""
    omits_defaults = "omitDefaults" in config and config["omitDefaults"].value
    is_reasoning_model = vendors.REASONING_MODEL.fullmatch(model) is not None
    params = {} if omits_defaults or is_reasoning_model else dict(vendor.default_params)
    if vendors.FIXED_TEMPERATURE_MODEL.fullmatch(model):
        params.pop("temperature", None)

    unsent_keys = ["temperature", "max_tokens"] if is_reasoning_model else []
    end_of_reason = "to a reasoning model either."
    if vendor.api == "responses" and not is_reasoning_model:
        unsent_keys = ["max_tokens"]
        end_of_reason = "to this route either. It reads `max_output_tokens`."
    sent_config = dict(config)
    for key in unsent_keys:
        node = sent_config.pop(key, None)
        if node is not None and node.is_set:
            reason = f"promptfoo does not send `{key}` {end_of_reason}"
            node.source.notes.leave_out(f"provider key `{key}`", node.where, reason)

    params |= sampling_params(sent_config)
    if "max_completion_tokens" in params:
        params.pop("max_tokens", None)  # A server refuses a request that has both.
    return params


def is_sampling_key(key: str) -> bool:
    """Return whether a key of a provider's `config` is a sampling setting."""
    return key in _PARAMS or key in _PARAM_BY_OTHER_NAME


def sampling_params(config: dict[str, Node]) -> dict[str, Any]:
    """Return those settings in `config` that belong under `params`."""
    params = {}
    for key, node in config.items():
        if is_sampling_key(key) and node.is_set:
            params[_PARAM_BY_OTHER_NAME.get(key, key)] = _fixed_value(node)
    response_format = params.get("response_format")
    if isinstance(response_format, dict) and response_format.get("type") == "json_schema":
        node = config["response_format"]
        reason = "Checks get the JSON as it was sent. promptfoo takes the spaces out of it."
        node.source.notes.change("`response_format`", node.where, reason)
    return params


def _extra_body(
    provider: Provider, vendor: vendors.Vendor, config: dict[str, Node]
) -> dict[str, Any]:
    """Return the other fields of each request."""
    body = {}
    other_fields = {}
    for key in (*_BODY_KEYS, *native_settings.own_body_keys(vendor.api)):
        if key not in config or not config[key].is_set:
            continue
        node = config[key]
        if key in _TOOL_KEYS and vendor.has_unknown_protocol:
            raise Unsupported("Its tools are written for a protocol that benchsite does not use.")
        if key in ("tools", "functions"):
            reason = "They are sent, but checks see only an answer's text, and not a call as JSON."
            node.source.notes.change(f"`{key}`", node.where, reason)
        if key in ("tools", "tool_choice") and vendor.api != "chat":
            continue  # They go into `params`, where those in OpenAI's form are translated.
        if key in _TOOL_KEYS:
            body[key] = _fixed_value(node)
        else:
            other_fields[key] = node
    if "passthrough" in config:
        other_fields |= config["passthrough"].fields()

    for key, node in other_fields.items():
        remover = KeyRemover(node, f"the requests of {provider.title}", ADVICE_FOR_A_REQUEST)
        field = remover.without_keys({key: node.value_with_files()})
        body |= _fixed_value(node.holding(field))
    return body


def _fixed_value(node: Node) -> Any:
    """Return a setting's value. Raise `Unsupported` if it depends on a test's variables."""

    def fill_in(text: str) -> str:
        if nunjucks.variables_in(text):
            raise Unsupported(f"Its setting at {node.where} changes with a test's variables.")
        return nunjucks.render(text, {}, node.source.env)

    return map_texts(node.value_with_files(), fill_in)


def _price(config: dict[str, Node]) -> dict[str, float]:
    """Return the price of a million tokens, from promptfoo's price of one, or else nothing."""
    price = OneLine()
    for side in ("input", "output"):
        node = config.get(f"{side}Cost") or config.get("cost")
        if node is None or node.number is None:
            return {}
        price[side] = round(node.number * _TOKENS_IN_A_PRICE, 9)
    return price
