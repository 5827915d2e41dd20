"""GitHub's REST API: one request at a time, within its rate limits."""

import re
import time
from collections.abc import Callable, Iterator
from typing import Any

import httpx

from benchsite import __version__
from benchsite.errors import UserError

_TRIES = 5
_LONGEST_WAIT = 600.0
_WITHOUT_A_HINT = 60.0
_MOST_PAGES = 1000


class Refused(Exception):
    """The token may not do this."""

    def __init__(self, status: int, said: str) -> None:
        super().__init__(f"HTTP {status}: {said}")
        self.status = status


class Unavailable(Exception):
    """GitHub did not answer, and the request may or may not have taken effect."""


class RateLimited(Exception):
    """For longer than a job should wait."""


class Api:
    def __init__(self, url: str, token: str, notify: Callable[[str], None]) -> None:
        if not re.fullmatch(r"[!-~]+", token):
            raise UserError(
                "GITHUB_TOKEN holds a space, or a character that is not ASCII. Copy it again."
            )
        if not re.fullmatch(r"https?://[!-~]+", url):
            raise UserError(
                f'GITHUB_API_URL is "{url}". Make it an address, such as https://api.github.com.'
            )
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {token}",
            "User-Agent": f"benchsite/{__version__}",
        }
        self._client = httpx.Client(
            base_url=url, headers=headers, timeout=30, follow_redirects=True
        )
        self._token = token
        self._notify = notify

    def close(self) -> None:
        self._client.close()

    def call(self, method: str, path: str, body: Any = None) -> Any:
        return self._json(self._send(method, path, body))

    def pages(self, path: str) -> Iterator[Any]:
        url: str | None = f"{path}?per_page=100"
        for _ in range(_MOST_PAGES):
            if url is None:
                return
            response = self._send("GET", url)
            yield from self._json(response)
            url = response.links.get("next", {}).get("url")
            if url and response.url.join(url).netloc != self._client.base_url.netloc:
                raise Unavailable(
                    "the next page is on another host, which must not be sent the token"
                )

    def _send(self, method: str, url: str, body: Any = None) -> httpx.Response:
        waited = 0.0
        for attempt in range(_TRIES):
            try:
                response = self._client.request(method, url, json=body)
            except httpx.HTTPError as error:
                raise Unavailable(str(error) or type(error).__name__) from None
            if response.is_success:
                return response
            said = " ".join(_message(response).replace(self._token, "[redacted]").split())[:300]
            if response.status_code >= 500:
                raise Unavailable(f"HTTP {response.status_code}: {said}")
            if (wait := _wait(response, attempt)) is None:
                raise Refused(response.status_code, said)
            if (waited := waited + wait) > _LONGEST_WAIT or attempt + 1 == _TRIES:
                break
            self._notify(f"GitHub's rate limit was reached. Waiting {wait:.0f} s.")
            time.sleep(wait)
        raise RateLimited("its rate limit does not lift in time")

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise Unavailable("the reply is not JSON; check GITHUB_API_URL") from None


def _message(response: httpx.Response) -> str:
    try:
        return str(response.json()["message"])
    except (ValueError, LookupError, TypeError):
        return response.reason_phrase


def _wait(response: httpx.Response, attempt: int) -> float | None:
    """Seconds, in the order that GitHub's manual gives. None if it is no rate limit."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if re.fullmatch(r"\d+(\.\d+)?", headers.get("retry-after", "")):
        return float(headers["retry-after"])
    if (
        headers.get("x-ratelimit-remaining") == "0"
        and headers.get("x-ratelimit-reset", "").isdecimal()
    ):
        return max(0.0, int(headers["x-ratelimit-reset"]) - time.time()) + 1
    limited = response.status_code == 429 or "rate limit" in response.text.lower()
    return _WITHOUT_A_HINT * 2.0**attempt if limited else None
