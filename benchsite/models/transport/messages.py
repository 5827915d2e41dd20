"""An HTTP request's head and an HTTP response, in a form that both kinds of connection share."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import SplitResult

from benchsite.models.transport.errors import ReplyTooLarge

MAX_REPLY_MEGABYTES = 64
MAX_REPLY_BYTES = MAX_REPLY_MEGABYTES * 2**20
"""This limits a body after it has been decompressed."""
MAX_RAW_REPLY_BYTES = 2 * MAX_REPLY_BYTES
"""This limits a response as it arrives, since endless bytes can decode to no body at all."""

_HEADERS_SET_BY_CONNECTION = ("content-length", "transfer-encoding")
# Adding 32 to the window size makes zlib accept both the gzip and the zlib format.
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class RequestHead(NamedTuple):
    """All of a request but its body. It is hashable, so a connection can cache its encoding."""

    method: str
    url: SplitResult
    headers: tuple[tuple[str, str], ...]


def request_head(method: str, url: SplitResult, headers: Mapping[str, str]) -> RequestHead:
    """Return the head of a request, with a Host header unless `headers` has one.

    If two names differ only in case, the later header wins. Names and values must contain no line
    break, which the model's settings ensure.
    """
    by_lower_name = {"host": ("Host", host_and_port(url))}
    for name, value in headers.items():
        if name.lower() not in _HEADERS_SET_BY_CONNECTION:
            # Spaces around a value mean nothing in HTTP, and httpx refuses them.
            by_lower_name[name.lower()] = (name, value.strip())
    return RequestHead(method, url, tuple(by_lower_name.values()))


def host_and_port(url: SplitResult) -> str:
    """Return the URL's host and port as they are written, without any user name or password."""
    return url.netloc.rpartition("@")[2]


class Response(ABC):
    """A response whose headers have arrived, and whose body is read by `chunks`."""

    status: int
    reason: str
    headers: dict[str, str]
    """The names are in lower case."""
    reusable: bool
    """This is false if the connection cannot carry another request after this one."""

    def chunks(self) -> Iterator[bytes]:
        """Yield the body as it arrives, decompressed.

        Raise ReplyTooLarge past the size limit, and OSError if the body is cut short or damaged.
        """
        decompressor = None
        if self.headers.get("content-encoding") in ("gzip", "deflate"):
            decompressor = zlib.decompressobj(_GZIP_OR_ZLIB)
        size = 0
        for chunk in self._raw_chunks():
            if decompressor:
                try:
                    # Stop one byte past the limit, so that a small chunk cannot fill the memory.
                    chunk = decompressor.decompress(chunk, MAX_REPLY_BYTES + 1 - size)
                except zlib.error as error:
                    raise OSError(f"the reply cannot be unpacked: {error}") from None
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                raise ReplyTooLarge
            yield chunk

    @abstractmethod
    def close(self) -> None:
        """Release the response, whether or not all of its body was read."""

    @abstractmethod
    def _raw_chunks(self) -> Iterator[bytes]:
        """Yield the body as it arrives, still compressed if the server compressed it."""
