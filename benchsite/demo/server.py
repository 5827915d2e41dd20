"""A loopback endpoint that gives recorded answers, and makes none up."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from benchsite.demo.recording import Recording, request_key


@contextmanager
def replaying(recording: Recording) -> Iterator[str]:
    """Gives the endpoint's base URL."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, reply = _reply(recording, request)
            body = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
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


def _reply(recording: Recording, request: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    recorded = recording.replies.get(request_key(request["model"], request["messages"]))
    if recorded is None:
        return 400, {"error": {"message": "no answer to this was recorded"}}
    text, finish_reason, tokens_in, tokens_out = recorded
    return 200, {
        "model": request["model"],
        "choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": tokens_in, "completion_tokens": tokens_out},
    }
