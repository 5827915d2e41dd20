"""A scripted OpenAI-compatible server on a real socket."""

import email
import json
import re
import socket
import struct
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"prompt_tokens": 10, "completion_tokens": 2}


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    time: float

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def system(self):
        return (
            self.body["messages"][0]["content"]
            if self.body["messages"][0]["role"] == "system"
            else None
        )

    @property
    def number(self):
        """Of an item made by `sums`."""
        return int(re.search(r"\d+", self.prompt)[0])


@dataclass
class Response:
    """Each part is sent as an HTTP chunk of its own. A number among them is a pause in seconds."""

    parts: object = ()
    status: int = 200
    content_type: str = "text/event-stream"
    headers: dict = field(default_factory=dict)
    reset: bool = False
    """Ends by resetting the connection."""


def event(data):
    return (
        b"data: "
        + (data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)).encode()
        + b"\n\n"
    )


def delta(content=None, finish=None, **fields):
    return event(
        {
            "choices": [
                {"index": 0, "delta": {"content": content, **fields}, "finish_reason": finish}
            ]
        }
    )


DONE = event("[DONE]")
STOP = delta(finish="stop")


def stream(*parts, **options):
    return Response(parts, **options)


def whole(body, status=200, **headers):
    text = body if isinstance(body, str) else json.dumps(body)
    return Response(
        [text.encode()],
        status,
        "application/json",
        {k.replace("_", "-"): v for k, v in headers.items()},
    )


def failure(status, /, message="it went wrong", headers=None, **fields):
    return whole({"error": {"message": message, **fields}}, status, **(headers or {}))


def answer(request, text, finish="stop", model=None):
    """`text`, in whichever form the request asked for."""
    model = model or request.body["model"]
    if not request.body.get("stream"):
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": text},
            "finish_reason": finish,
        }
        return whole({"model": model, "choices": [choice], "usage": USAGE | {"total_tokens": 12}})
    return stream(
        delta(text)
        + delta(finish=finish)
        + event({"model": model, "choices": [], "usage": USAGE})
        + DONE
    )


def adding(wrong=(), errors=()):
    """A model for `sums` that is right except where it is told not to be."""
    return lambda r: (
        failure(500) if r.number in errors else str(r.number + 1 + 100 * (r.number in wrong))
    )


def _fields(content, content_type):
    """Of JSON or of a form, whose files are bytes."""
    if not content_type.startswith("multipart/"):
        return json.loads(content or "{}")
    parts = email.message_from_bytes(
        f"Content-Type: {content_type}\n\n".encode() + content
    ).get_payload()
    named = {part.get_param("name", header="content-disposition"): part for part in parts}
    return {
        name: p.get_payload(decode=True) if p.get_filename() else p.get_payload()
        for name, p in named.items()
    }


class Server:
    """`script` takes a Request and gives an answer's text, a Response, or the raw bytes of a response."""

    def __init__(self, tls=None):
        self.script = adding()
        self.requests = []
        self.connections = 0
        self.closing = threading.Event()
        owner = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self):
                owner.connections += 1
                with suppress(OSError):
                    super().handle()

            def do_POST(self):
                content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                body = _fields(content, self.headers.get("Content-Type", ""))
                request = Request(
                    self.path,
                    {k.lower(): v for k, v in self.headers.items()},
                    body,
                    time.monotonic(),
                )
                owner.requests.append(request)
                response = owner.script(request)
                owner._send(
                    self, answer(request, response) if isinstance(response, str) else response
                )

            do_GET = do_POST

            def log_message(self, *_):
                pass

        class Listener(ThreadingHTTPServer):
            request_queue_size = 256

            def handle_error(self, request, address):
                if not owner.closing.is_set():
                    super().handle_error(request, address)

        self._http = Listener(("127.0.0.1", 0), Handler)
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.port = self._http.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def replies(self, *responses):
        """Gives these in turn, and then the last again."""
        queue = list(responses)
        self.script = lambda _: queue.pop(0) if len(queue) > 1 else queue[0]

    def close(self):
        if not self.closing.is_set():
            self.closing.set()
            self._http.shutdown()
            self._http.server_close()

    def _send(self, handler, response):
        if isinstance(response, bytes):
            handler.wfile.write(response)
            handler.close_connection = True
            return
        handler.send_response(response.status)
        for name, value in {
            "Content-Type": response.content_type,
            "Transfer-Encoding": "chunked",
            **response.headers,
        }.items():
            handler.send_header(name, value)
        handler.end_headers()
        for part in response.parts:
            if not isinstance(part, bytes):
                if self.closing.wait(part):
                    break
            elif part:
                handler.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
        if response.reset:
            handler.connection.setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
            )
            handler.connection.close()
            handler.close_connection = True
        else:
            handler.wfile.write(b"0\r\n\r\n")


def call(name, /, **arguments):
    return {"type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def raw_call(name, arguments):
    return {"type": "function", "function": {"name": name, "arguments": arguments}}


def calling(request, calls, finish="tool_calls", **fields):
    """A turn of tool calls, in whichever form the request asked for."""
    calls = [
        {"id": f"c{len(request.body['messages'])}-{at}", **made} for at, made in enumerate(calls)
    ]
    if not request.body.get("stream"):
        return whole(
            {
                "choices": [{"message": {"tool_calls": calls, **fields}, "finish_reason": finish}],
                "usage": USAGE,
            }
        )
    parts = [delta(tool_calls=[{"index": at, **made}]) for at, made in enumerate(calls)]
    return stream(
        delta(**fields), *parts, delta(finish=finish), event({"choices": [], "usage": USAGE}), DONE
    )


def agent(*turns):
    """A model that takes these turns, and then says "Done". Each is text, or a list of calls."""

    def script(request):
        made = (c["id"] for m in request.body["messages"] for c in m.get("tool_calls", [])[:1])
        taken = sum(bool(re.fullmatch(r"c\d+-0", call_id)) for call_id in made)
        turn = [*turns, "Done"][min(taken, len(turns))]
        return turn if isinstance(turn, str | Response) else calling(request, turn)

    return script
