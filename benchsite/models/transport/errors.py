"""The failures of a request that callers treat specially. Any other is a plain OSError."""

from enum import Enum, auto


class ConnectFailure(Enum):
    """The reason why a connection could not be made."""

    TIMED_OUT = auto()
    UNTRUSTED_CERTIFICATE = auto()
    OTHER = auto()


class Unreachable(OSError):
    """No connection to the server could be made, so no part of the request was sent."""

    def __init__(self, message: str, cause: ConnectFailure) -> None:
        super().__init__(message)
        self.cause = cause


class ReplyTooLarge(OSError):
    """The response passed the size limit, and the rest of it was not read."""
