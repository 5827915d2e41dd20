"""A small client for GitHub's REST API, which waits when it reaches a rate limit."""

import math
import re
import time
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any

import httpx

from benchsite import __version__
from benchsite.errors import UserError
from benchsite.records.redact import REDACTED
from benchsite.retrying import Retries, backoff

_TIMEOUT_SECONDS = 30
_MAX_RETRIES = 4
_MAX_TOTAL_WAIT_SECONDS = 600.0
# GitHub's manual says to wait at least a minute if the reply does not say how long.
_DEFAULT_WAIT_SECONDS = 60.0
_MAX_PAGES = 1000
_MAX_MESSAGE_CHARS = 300

# [!-~] is any printable ASCII character except a space.
_VALID_TOKEN = re.compile(r"[!-~]+")
_VALID_URL = re.compile(r"https?://[!-~]+")
_DECIMAL_NUMBER = re.compile(r"\d+(\.\d+)?")


class Refused(Exception):
    """GitHub refused the request, and would refuse it again. `status` is the HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"HTTP {status}: {message}")
        self.status = status


class Unavailable(Exception):
    """GitHub gave no usable reply. The request may or may not have taken effect."""


class RateLimited(Exception):
    """The rate limit will last longer than a job should wait."""


class GitHubClient:
    """This sends requests to GitHub. They can raise Refused, Unavailable or RateLimited."""

    def __init__(self, url: str, token: str, notify: Callable[[str], None]) -> None:
        """Use the API at `url`. `notify` is given a message for the user before each wait."""
        if not _VALID_TOKEN.fullmatch(token):
            raise UserError(
                "GITHUB_TOKEN contains a space or a non-ASCII character. Copy the token again."
            )
        if not _VALID_URL.fullmatch(url):
            raise UserError(
                f'GITHUB_API_URL is "{url}". Set it to a URL, such as https://api.github.com.'
            )
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {token}",
            "User-Agent": f"benchsite/{__version__}",
        }
        self._client = httpx.Client(
            base_url=url, headers=headers, timeout=_TIMEOUT_SECONDS, follow_redirects=True
        )
        self._token = token
        self._notify = notify

    def close(self) -> None:
        """Close the connection."""
        self._client.close()

    def request(self, method: str, path: str, body: Any = None) -> Any:
        """Send a request, with `body` as JSON, and return the JSON of the reply."""
        return _parse_json(self._send(method, path, body))

    def list_all(self, path: str) -> Iterator[Any]:
        """Yield every entry of a list that GitHub returns in pages."""
        url = f"{path}?per_page=100"
        for _ in range(_MAX_PAGES):
            response = self._send("GET", url)
            yield from _parse_json(response)
            next_url = response.links.get("next", {}).get("url")
            if next_url is None:
                return
            if response.url.join(next_url).netloc != self._client.base_url.netloc:
                raise Unavailable(
                    "the next page is on another host, which must not be sent the token"
                )
            url = next_url

    def _send(self, method: str, url: str, body: Any = None) -> httpx.Response:
        """Send a request and return its successful response.

        Only a rate limit is retried here. After any other failure the request may have taken
        effect, so only the caller can tell whether it is safe to repeat.
        """
        retries = Retries(limit=_MAX_RETRIES)
        while True:
            try:
                response = self._client.request(method, url, json=body)
            except httpx.HTTPError as error:
                raise Unavailable(str(error) or type(error).__name__) from None
            if response.is_success:
                return response
            if response.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise Unavailable(f"HTTP {response.status_code}: {self._error_message(response)}")

            seconds = _rate_limit_wait_seconds(response, retries.used)
            if seconds is None:
                raise Refused(response.status_code, self._error_message(response))
            if retries.exhausted or retries.seconds_waited + seconds > _MAX_TOTAL_WAIT_SECONDS:
                raise RateLimited("its rate limit will not reset soon enough")
            self._notify(f"GitHub's rate limit was reached. Waiting {seconds:.0f} s.")
            retries.wait_for_next(seconds)

    def _error_message(self, response: httpx.Response) -> str:
        """Return the message of a failed response as one short line, without the token."""
        try:
            message = str(response.json()["message"])
        except (ValueError, LookupError, TypeError):
            message = response.reason_phrase
        message = message.replace(self._token, REDACTED)
        return " ".join(message.split())[:_MAX_MESSAGE_CHARS]


def _parse_json(response: httpx.Response) -> Any:
    """Return the JSON of a response. Raise Unavailable if it is something else."""
    try:
        return response.json()
    except ValueError:
        raise Unavailable("the reply is not JSON; check GITHUB_API_URL") from None


def _rate_limit_wait_seconds(response: httpx.Response, retries_used: int) -> float | None:
    """Return how long to wait if the response reports a rate limit, or None if it does not.

    The headers are tried in the order that GitHub's manual gives.
    """
    if response.status_code not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return None
    retry_after = response.headers.get("retry-after", "")
    if _DECIMAL_NUMBER.fullmatch(retry_after):
        return float(retry_after)

    reset_time = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset_time.isdecimal():
        # The extra second allows for the reset time being rounded.
        return max(0.0, int(reset_time) - time.time()) + 1

    # GitHub also sends 403 for a missing permission. Only the text tells the two apart.
    if response.status_code == HTTPStatus.FORBIDDEN and "rate limit" not in response.text.lower():
        return None
    return backoff(retries_used, first=_DEFAULT_WAIT_SECONDS, longest=math.inf, jitter=0)
