"""How to mend a fault that stops a run."""

from urllib.parse import SplitResult

from benchsite.config.models import EndpointSettings
from benchsite.records.outcome import Fault, FaultKind


def advise(fault: Fault, settings: EndpointSettings, model_id: str, url: SplitResult) -> str:
    address = url._replace(query="", netloc=url.netloc.rpartition("@")[2]).geturl()
    variable = settings.api_key_env
    versioned = "" if "/v1" in url.path else " It usually ends in /v1."
    match fault.kind:
        case FaultKind.AUTH if variable:
            return f"Check the key in {variable}."
        case FaultKind.AUTH:
            return "No key was sent. Name its variable with `api_key_env:` or --api-key-env."
        case FaultKind.BILLING:
            return "Add credit to the account, or raise its limit."
        case FaultKind.UNKNOWN_MODEL:
            return f'The id sent was "{model_id}". Set `model:` to one that the server has.'
        case FaultKind.BAD_SETTING if fault.setting == "stream":
            return "Set `stream: false` for this model, or pass --no-stream."
        case FaultKind.BAD_SETTING if fault.setting in settings.extra_body:
            return f"Change or remove `{fault.setting}` in the model's `extra_body`."
        case FaultKind.BAD_SETTING:
            return (
                f"Change `{fault.setting}`, or leave it out with --param {fault.setting}=null "
                f"or `{fault.setting}: null` in the model's `params`."
            )
        case FaultKind.NO_ROUTE | FaultKind.BAD_REPLY:
            return f"The request went to {address}. Check `base_url`.{versioned}"
        case FaultKind.UNREACHABLE if "CERTIFICATE" in fault.message:
            return f"If {address} has a private certificate authority, name its file in `ca_file` or SSL_CERT_FILE."
        case FaultKind.UNREACHABLE:
            return f"Start the server at {address}, or correct `base_url`."
        case FaultKind.RATE_LIMIT:
            return "Wait for the limit to reset, or lower --concurrency."
        case FaultKind.TIMEOUT:
            return f"Check the server at {address}. If it is only slow, raise --timeout."
        case _:
            return f"Check the server at {address}, and its log."
