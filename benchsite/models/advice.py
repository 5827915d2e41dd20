"""Tells the user how to fix a server's fault, such as a refused key, that stopped a run.

The advice names the server's address, so it is printed and never stored.
"""

import re
from urllib.parse import SplitResult, urlsplit

from benchsite.config.models import EndpointSettings
from benchsite.models.credentials import key_variable_in_use
from benchsite.models.transport.errors import ConnectFailure
from benchsite.models.transport.messages import host_and_port
from benchsite.models.transport.route import is_loopback
from benchsite.records.outcome import Fault, FaultKind

# As in "/v1" or "/v1beta". Google's chat route has "/openai" after that.
_VERSION_AT_END = re.compile(r"/v\d\w*(/openai)?$")


def advice_for_unreachable(
    url: SplitResult, cause: ConnectFailure, *, uses_proxy: bool, address_key: str
) -> str:
    """Return the advice for a server to which no connection could be made."""
    address = _printable_address(url)
    if cause is ConnectFailure.UNTRUSTED_CERTIFICATE:
        subject = f"{address} or the proxy" if uses_proxy else address
        return (
            f"If {subject} has a private certificate authority, "
            "name its file in `ca_file` or SSL_CERT_FILE."
        )
    advice = f"Start the server at {address}, or correct `{address_key}`."
    if uses_proxy:
        advice += " The request went through a proxy, so check `proxy` or the proxy variables too."
    return advice


def advice_for_fault(
    fault: Fault, settings: EndpointSettings, model_id: str, url: SplitResult
) -> str:
    """Return the advice for a fault from a server that was reached at `url`."""
    address = _printable_address(url)
    key_variable = key_variable_in_use(settings)
    match fault.kind:
        case FaultKind.AUTH if key_variable:
            return f"Check the key in {key_variable}."
        case FaultKind.AUTH if settings.default_key_variable and is_loopback(url.hostname or ""):
            return (
                f"No key was sent. Set {settings.default_key_variable}, or name another variable."
            )
        case FaultKind.AUTH:
            return "No key was sent. Name its variable with `api_key_env:` or --api-key-env."
        case FaultKind.UNKNOWN_MODEL:
            return f'The id sent was "{model_id}". Set `model:` to an id that the server has.'
        case FaultKind.BAD_SETTING:
            return _advice_for_refused_setting(fault.setting, settings)
        case FaultKind.NO_ROUTE if fault.setting == "api":
            return "Run this suite on a model with `api: chat`."
        case FaultKind.NO_ROUTE | FaultKind.BAD_REPLY:
            return _advice_for_wrong_address(settings, url)
        case _:
            return _advice_for_any_server(fault, address)


def advice_for_application(fault: Fault, url: SplitResult) -> str:
    """Return the advice for a fault from an HTTP application that is at `url`."""
    address = _printable_address(url)
    match fault.kind:
        case FaultKind.NO_COMMAND:
            return ""  # The fault's own message has the fix.
        case FaultKind.BAD_TEMPLATE:
            return "Give every item what the template uses, or add a default: `| default('')`."
        case FaultKind.MISSING_PATH:
            return f"Correct `{fault.setting}` under `http`."
        case FaultKind.AUTH:
            return "Check the keys that `headers_env` or `api_key_env` name under `http`."
        case FaultKind.NO_ROUTE | FaultKind.REJECTED:
            return f"The request went to {address}. Check `url`, `method` and `body`."
        case _:
            return _advice_for_any_server(fault, address)


def _advice_for_any_server(fault: Fault, address: str) -> str:
    """Return the advice for a fault that has nothing to do with the server's protocol."""
    match fault.kind:
        case FaultKind.BILLING:
            return "Add credit to the account, or raise its spending limit."
        case FaultKind.QUOTA:
            return "Wait for the quota to reset, or move the account to a plan with a higher one."
        case FaultKind.TOO_LARGE:
            return "Shorten the prompts, lower `max_tokens`, or raise the limit that was passed."
        case FaultKind.RATE_LIMIT:
            return "Wait for the rate limit to reset, or lower --concurrency."
        case FaultKind.TIMEOUT:
            return f"Check the server at {address}. If it is only slow, raise --timeout."
        case _:
            return f"Check the server at {address}, and its log."


def _advice_for_wrong_address(settings: EndpointSettings, url: SplitResult) -> str:
    """Return the advice for a server that has no API of the expected kind at `url`."""
    advice = f"The request went to {_printable_address(url)}. Check `base_url`."
    usual_version = "/v1beta" if settings.api == "gemini" else "/v1"
    base_path = urlsplit(settings.base_url).path.rstrip("/")
    if not _VERSION_AT_END.search(base_path):
        advice += f" It usually ends in {usual_version}."
    return f"{advice} Check too that the server speaks `api: {settings.api}`."


def _advice_for_refused_setting(name: str | None, settings: EndpointSettings) -> str:
    """Return where to change the setting that the server refused."""
    if name == "stream":
        return "Set `stream: false` for this model, or pass --no-stream."
    if name in settings.extra_body:
        return f"Change or remove `{name}` in the model's `extra_body`."
    if name == "max_tokens" and settings.api == "anthropic":
        return "Set another `max_tokens` in the model's `params`. The protocol always needs one."
    return advice_for_param(name)


def advice_for_param(name: str | None) -> str:
    """Return how to change or leave out one of the sampling settings."""
    return (
        f"Change `{name}`, or leave it out with --param {name}=null "
        f"or `{name}: null` in the model's `params`."
    )


def _printable_address(url: SplitResult) -> str:
    """Return the URL without its user name and its query, either of which may be a secret."""
    return url._replace(netloc=host_and_port(url), query="").geturl()
