"""A local stand-in for a model's server. It gives recorded answers, and never invents one.

There are two recordings. One has the answers to the demo's suites. The other has whole responses to
the *probe*, the requests with which benchsite tests what a server supports, such as tool calls.
"""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from benchsite.demo.recording import JSON_CONTENT_TYPE, Recording, Response, probe_key, request_key

Responder = Callable[[str, bytes, str], Response]
"""A function from a request's path, body and content type to its status, content type and body."""

_SHUTDOWN_POLL_SECONDS = 0.05
# A 503 counts as an outage. A 404 would instead stop the run, or mark a capability as unsupported.
_NOT_RECORDED: Response = (
    HTTPStatus.SERVICE_UNAVAILABLE,
    JSON_CONTENT_TYPE,
    json.dumps({"error": {"message": "no answer to this was recorded"}}),
)


@contextmanager
def serving(respond: Responder) -> Iterator[str]:
    """Answer POST requests on a free local port until the block ends. Yield the base URL."""

    class Handler(BaseHTTPRequestHandler):
        # Reusing connections, and sending small responses at once, keeps the demo fast.
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request_body = self.rfile.read(int(self.headers["Content-Length"]))
            request_type = self.headers["Content-Type"]
            status, response_type, text = respond(self.path, request_body, request_type)
            response_body = text.encode()
            self.send_response(status)
            self.send_header("Content-Type", response_type)
            self.send_header("Content-Length", str(len(response_body)))
            self.end_headers()
            self.wfile.write(response_body)

        def log_message(self, format: str, *args: Any) -> None:
            """Print nothing, where the base class prints a line for each request."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(
            target=server.serve_forever, args=(_SHUTDOWN_POLL_SECONDS,), daemon=True
        )
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def replay(
    recording: Recording, probes: Mapping[str, Response], path: str, body: bytes, content_type: str
) -> Response:
    """Return the recorded response to a suite's or a probe's request, or a 503 if there is none.

    With its first two arguments bound, this function is a `Responder`.
    """
    # Only a probe sends a form, such as an audio upload. Its key then matches no suite's answer.
    request = json.loads(body) if content_type == JSON_CONTENT_TYPE else {}
    key = request_key(request.get("model", ""), request.get("messages", []))
    if key not in recording.replies:
        return probes.get(probe_key(path, body, content_type), _NOT_RECORDED)

    text, finish_reason, input_tokens, output_tokens = recording.replies[key]
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    completion = {
        "model": request["model"],
        "choices": [choice],
        "usage": {"prompt_tokens": input_tokens, "completion_tokens": output_tokens},
    }
    return HTTPStatus.OK, JSON_CONTENT_TYPE, json.dumps(completion)
