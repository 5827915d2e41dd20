"""Turns an endpoint's requests and replies into records that hold no key, address or local path.

An `Exchange` records one try of a request. An `Outcome` records the request as a whole.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from benchsite.config.price import Price
from benchsite.models.exchange import TryResult
from benchsite.models.json_text import repair_surrogates
from benchsite.models.pricing import amount_charged, with_cost
from benchsite.models.providers.base import WireRequest
from benchsite.records.outcome import Exchange, Fault, Outcome
from benchsite.records.redact import Redactor, without_folders

_MAX_MESSAGE_CHARACTERS = 600


class Recorder:
    """Makes the records for one endpoint."""

    def __init__(
        self,
        *,
        secrets: Sequence[str],
        query_values: Iterable[str],
        hosts: Iterable[str],
        price: Price | None,
    ) -> None:
        # Error messages lose the query's values and the hosts as well as the secrets. Other data
        # does not, because a query's value, such as a date, may be there for a good reason.
        self._error_redactor = Redactor([*secrets, *query_values], hosts)
        self._data_redactor = Redactor(secrets)
        self._price = price

    def exchange(self, request: WireRequest, result: TryResult) -> Exchange:
        """Return the record of one try."""
        response = self._data_redactor.redact_json(repair_surrogates(result.reply.metadata))
        if "model" in response:
            response["model"] = without_folders(response["model"])
        if result.streamed:
            response["streamed"] = True
        if result.fault:
            response["error"] = self._storable_fault(result.fault).message
        return Exchange(
            method=request.method,
            route=request.route,
            request=self._data_redactor.redact_json(request.fields_to_store),
            status=result.status,
            response=response,
        )

    def outcome(
        self, tries: Sequence[TryResult], exchanges: list[Exchange], content: Outcome | None
    ) -> Outcome:
        """Return the record of a request, given all its tries and their `exchanges`.

        `content` holds the turns, data and token counts of the last reply, if it had any.
        """
        *earlier_tries, last_try = tries
        fault = self._storable_fault(last_try.fault) if last_try.fault else None
        if content is None:
            return Outcome(
                fault=fault,
                http_status=last_try.status,
                exchanges=exchanges,
                extra_charge=self._amount_charged_for(tries),
            )
        usage = with_cost(content.usage, self._price)
        beyond_price = amount_charged(content.usage, self._price) - (usage.cost or 0)
        backend = last_try.reply.backend
        if backend is not None:
            backend = self._data_redactor.redact_json(repair_surrogates(backend))
        return replace(
            content,
            fault=fault,
            http_status=last_try.status,
            latency_ms=_to_milliseconds(last_try.latency),
            ttft_ms=_to_milliseconds(last_try.first_token_time),
            first_call_ms=_to_milliseconds(last_try.first_tool_call_time),
            usage=usage,
            extra_charge=self._amount_charged_for(earlier_tries) + beyond_price,
            served_model=exchanges[-1].response.get("model"),
            backend=backend,
            exchanges=exchanges,
        )

    def _amount_charged_for(self, failed_tries: Sequence[TryResult]) -> float:
        """Return the cost of some tries. One whose tokens were not reported counts as free."""
        return sum(amount_charged(failed.reply.usage(), self._price) for failed in failed_tries)

    def _storable_fault(self, fault: Fault) -> Fault:
        """Return the fault with its message redacted and shortened."""
        # Redact first, or a secret that was cut in two would not be recognised.
        message = self._error_redactor.redact_error(repair_surrogates(fault.message))
        if len(message) > _MAX_MESSAGE_CHARACTERS:
            message = message[:_MAX_MESSAGE_CHARACTERS] + "..."
        return replace(fault, message=message)


def _to_milliseconds(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds * 1000, 2)
