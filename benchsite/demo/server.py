"""A loopback endpoint that gives recorded answers, and makes none up."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from benchsite.demo.recording import Recording, Response, probe_key, request_key

_JSON = "application/json"


Responder = Callable[[str, bytes, str], Response]
"""Takes a request's path, body and content type."""


@contextmanager
def serving(respond: Responder) -> Iterator[str]:
    """Gives the endpoint's base URL."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            content = self.rfile.read(int(self.headers["Content-Length"]))
            status, content_type, text = respond(self.path, content, self.headers["Content-Type"])
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body := text.encode())))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def replay(
    recording: Recording, probes: Mapping[str, Response], path: str, body: bytes, content_type: str
) -> Response:
    request = json.loads(body) if content_type == _JSON else {}
    if (
        recorded := recording.replies.get(
            request_key(request.get("model", ""), request.get("messages", []))
        )
    ) is None:
        missing = 503, _JSON, json.dumps({"error": {"message": "no answer to this was recorded"}})
        return probes.get(probe_key(path, body, content_type), missing)
    text, finish_reason, tokens_in, tokens_out = recorded
    reply = {
        "model": request["model"],
        "choices": [
            {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
        ],
        "usage": {"prompt_tokens": tokens_in, "completion_tokens": tokens_out},
    }
    return 200, _JSON, json.dumps(reply)
