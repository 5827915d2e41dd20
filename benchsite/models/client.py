"""The client of one HTTP server, which endpoints and HTTP applications are built on.

A client joins three parts. The *provider* knows the server's protocol, the *transport* carries
the bytes and paces the retries, and the *recorder* makes the results safe to store.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

from benchsite.config.connection import ConnectionSettings
from benchsite.config.models import ModelSettings
from benchsite.errors import UserError
from benchsite.models.advice import advice_for_unreachable
from benchsite.models.base import ChatRequest
from benchsite.models.contents import chat_content
from benchsite.models.credentials import read_credentials
from benchsite.models.exchange import TryResult, try_request
from benchsite.models.providers.base import Provider, Untranslatable, WireRequest
from benchsite.models.recorder import Recorder
from benchsite.models.transport.client import Transport
from benchsite.models.transport.errors import ConnectFailure
from benchsite.models.transport.messages import RequestHead, request_head
from benchsite.models.transport.pacing import Pacer
from benchsite.models.transport.retry_rules import FailedTry
from benchsite.models.transport.throttle import Throttle, ThrottledRequest
from benchsite.records.outcome import Fault, FaultKind, Outcome


class ServerClient:
    """This puts requests to one server in a provider's protocol, with pacing and retries."""

    def __init__(
        self,
        name: str,
        settings: ModelSettings,
        connection: ConnectionSettings,
        provider: Provider,
        pacer: Pacer,
        throttle: Throttle,
        folder: Path,
    ) -> None:
        """Raise UserError if the address, the proxy or `ca_file` is unusable. Nothing is sent.

        `folder` is the project's folder, to which `ca_file` is relative.
        """
        self._settings = settings
        self._throttle = throttle
        self._provider = provider
        credentials = read_credentials(connection)
        self._headers = credentials.headers
        self._query_of_credentials = urlencode(credentials.query)
        self.secrets: Sequence[str] = credentials.secrets
        try:
            url = urlsplit(connection.base_url)
            query = dict(parse_qsl(url.query, keep_blank_values=True)) | credentials.query
            self._base_url = url._replace(query=urlencode(query), fragment="")
            self._transport = Transport(
                self._base_url,
                pacer,
                max_retries=settings.retries,
                proxy=connection.proxy,
                ca_file=folder / connection.ca_file if connection.ca_file else None,
            )
        except (ValueError, OSError) as error:
            raise UserError(
                f'model "{name}": {error}. Check its address, `proxy` and `ca_file`, '
                "and the variables HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from None
        self._recorder = Recorder(
            secrets=self.secrets,
            query_values=query.values(),
            hosts=self._transport.route.hosts_in_errors,
            price=settings.price,
        )
        self._request_head = lru_cache(maxsize=16)(self._build_request_head)
        self.last_failed_url = self._base_url
        """This is the address of the latest request that failed, which a Fault does not hold."""
        self._last_connect_failure = ConnectFailure.OTHER

    def chat(self, request: ChatRequest) -> Outcome:
        """Return the model's next turn, after any retries."""
        try:
            return self._ask(
                self._provider,
                build_request=partial(self._provider.build_chat, request),
                read_content=partial(chat_content, request),
                timeout=request.timeout,
            )
        except Untranslatable as problem:
            return Outcome(fault=problem.fault)

    def advice_if_unreachable(self, address_key: str) -> str:
        """Return what to do if no connection was made. `address_key` is the address's setting."""
        return advice_for_unreachable(
            self.last_failed_url,
            self._last_connect_failure,
            uses_proxy=self._transport.route.proxy is not None,
            address_key=address_key,
        )

    def close(self) -> None:
        """End the calls that are in progress at once, and close the connections."""
        self._transport.close()

    def _ask(
        self,
        provider: Provider,
        *,
        build_request: Callable[[], WireRequest],
        read_content: Callable[[WireRequest, TryResult], Outcome | None],
        timeout: float | None,
    ) -> Outcome:
        """Try a request until it succeeds or is not worth another try, and return its record.

        The request is built afresh for each try, since the provider may have adapted it.
        """
        tries = []
        exchanges = []
        retries = self._transport.new_retries()
        throttled = ThrottledRequest(self._transport.closed)
        while True:
            with self._throttle.one_try(throttled):
                self._transport.wait_for_turn()
                request = build_request()
                result = self._try_once(provider, request, timeout or self._settings.timeout)
                failure = _failure_of(result)
                if failure is None:
                    throttled.ending = "answered"
                else:
                    self._transport.follow_hint(failure)
                    throttled.ending = "refused" if failure.is_rate_limit else "failed"

            content = read_content(request, result)
            tries.append(result)
            exchanges.append(self._recorder.exchange(request, result))
            if failure is None or result.fault is None or self._transport.is_closed:
                break

            self.last_failed_url = self._url(provider, request.route)
            if result.connect_failure:
                self._last_connect_failure = result.connect_failure
            if provider.adapt(request, result.fault):
                continue  # Asking in another way does not use up a retry.
            if throttled.is_waiting_out_limit:
                continue  # Neither does waiting out a rate limit.
            if not self._transport.wait_before_retry(retries, failure):
                break
        return self._recorder.outcome(tries, exchanges, content)

    def _try_once(self, provider: Provider, request: WireRequest, timeout: float) -> TryResult:
        """Send the request and read its reply, unless the client has been closed."""
        if self._transport.is_closed:
            stopped = Fault(FaultKind.NETWORK, "the run was stopped")
            return TryResult(provider.new_reply(request), stopped)
        url = self._url(provider, request.route)
        if request.target is not None:
            path, _, query = request.target.partition("#")[0].partition("?")
            url = url._replace(path=path, query=_join_queries(query, self._query_of_credentials))
        elif request.query:
            url = url._replace(query=_join_queries(url.query, request.query))
        head = self._request_head(request.method, url, request.content_type)
        return try_request(self._transport.connection(), provider, head, request, timeout)

    def _build_request_head(self, method: str, url: SplitResult, content_type: str) -> RequestHead:
        return request_head(method, url, self._headers | {"Content-Type": content_type})

    def _url(self, provider: Provider, route: str) -> SplitResult:
        return self._base_url._replace(path=provider.path(self._base_url.path, route))


def _join_queries(*queries: str) -> str:
    return "&".join(query for query in queries if query)


def _failure_of(result: TryResult) -> FailedTry | None:
    """Return what bears on whether to try again, or None if the try succeeded."""
    if result.fault is None:
        return None
    return FailedTry(
        kind=result.fault.kind,
        connect_failure=result.connect_failure,
        wait_hint=result.wait_hint,
        should_retry_hint=result.should_retry_hint,
    )
