"""Serves a built site over HTTP, to this machine only."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benchsite.errors import UserError


class _QuietHandler(SimpleHTTPRequestHandler):
    """Serves files without printing a line for each request."""

    def log_message(self, format: str, *args: Any) -> None:
        pass


def site_server(folder: Path, port: int) -> ThreadingHTTPServer:
    """Return a server that listens on the port, or on any free one for 0. The caller starts it."""
    handler = partial(_QuietHandler, directory=str(folder))
    try:
        return ThreadingHTTPServer(("127.0.0.1", port), handler)
    except OSError as error:
        raise UserError(
            f"Cannot serve on port {port}: {error.strerror}. Choose another port with --port."
        ) from None
