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
    """A request that the server received. Header names are in lower case."""

    path: str
    headers: dict
    body: dict
    time: float

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def system(self):
        first_message = self.body["messages"][0]
        return first_message["content"] if first_message["role"] == "system" else None

    @property
    def number(self):
        """Return N for the prompt "What is N + 1?"."""
        return int(re.search(r"\d+", self.prompt)[0])


@dataclass
class Response:
    """A response to send. Each of `parts` is one HTTP chunk, or a number of seconds to pause."""

    parts: object = ()
    status: int = 200
    content_type: str = "text/event-stream"
    headers: dict = field(default_factory=dict)
    reset: bool = False
    """If true, the connection is reset after the parts."""


@dataclass
class RawResponse:
    """Bytes to send as they are, with no HTTP framing. A number among `parts` is a pause."""

    parts: object


def event(data):
    """Return a server-sent event that holds text, or any other value as JSON."""
    text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    return f"data: {text}\n\n".encode()


def delta(content=None, finish=None, **fields):
    """Return the event for one chunk of a streamed answer."""
    choice = {"index": 0, "delta": {"content": content, **fields}, "finish_reason": finish}
    return event({"choices": [choice]})


DONE = event("[DONE]")
STOP = delta(finish="stop")


def stream(*parts, **options):
    return Response(parts, **options)


def whole(body, status=200, **headers):
    """Return a JSON response that is not streamed. A `_` in a header's name becomes `-`."""
    text = body if isinstance(body, str) else json.dumps(body)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Response([text.encode()], status, "application/json", headers)


def failure(status, /, message="it went wrong", headers=None, **fields):
    """Return an error response in OpenAI's form."""
    return whole({"error": {"message": message, **fields}}, status, **(headers or {}))


def answer(request, text, finish="stop", model=None):
    """Return a response that answers with `text`, streamed if the request asked for that."""
    model = model or request.body["model"]
    if not request.body.get("stream"):
        message = {"role": "assistant", "content": text}
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return whole({"model": model, "choices": [choice], "usage": USAGE | {"total_tokens": 12}})
    usage = event({"model": model, "choices": [], "usage": USAGE})
    return stream(delta(text) + delta(finish=finish) + usage + DONE)


def adding(wrong=(), errors=()):
    """Return a script that answers "What is N + 1?", except for an N in `wrong` or `errors`."""

    def script(request):
        if request.number in errors:
            return failure(500)
        if request.number in wrong:
            return str(request.number + 101)
        return str(request.number + 1)

    return script


def call(name, /, **arguments):
    """Return a tool call with these arguments."""
    return raw_call(name, json.dumps(arguments))


def raw_call(name, arguments):
    """Return a tool call whose arguments are the given text, which need not be JSON."""
    return {"type": "function", "function": {"name": name, "arguments": arguments}}


def calling(request, calls, finish="tool_calls", **fields):
    """Return a response that makes tool calls, streamed if the request asked for that."""
    message_count = len(request.body["messages"])
    calls = [{"id": f"c{message_count}-{index}", **call} for index, call in enumerate(calls)]
    if not request.body.get("stream"):
        choice = {"message": {"tool_calls": calls, **fields}, "finish_reason": finish}
        return whole({"choices": [choice], "usage": USAGE})
    deltas = [delta(tool_calls=[{"index": index, **call}]) for index, call in enumerate(calls)]
    usage = event({"choices": [], "usage": USAGE})
    return stream(delta(**fields), *deltas, delta(finish=finish), usage, DONE)


def agent(*turns):
    """Return a script that takes these turns, then says "Done". Each is text or a list of calls."""

    def script(request):
        turns_taken = 0
        for message in request.body["messages"]:
            calls = message.get("tool_calls")
            # Count only the turns that `calling` made, and not those that the item began with.
            if calls and re.fullmatch(r"c\d+-0", calls[0]["id"]):
                turns_taken += 1
        turn = turns[turns_taken] if turns_taken < len(turns) else "Done"
        return turn if isinstance(turn, str | Response) else calling(request, turn)

    return script


class Server:
    """A server on loopback, which speaks TLS if it is given an SSL context.

    `script` takes a Request. It returns an answer's text, a Response, a RawResponse, or the bytes
    of a whole response.
    """

    def __init__(self, tls=None):
        self.script = adding()
        self.requests = []
        self.connections = 0
        self.closing = threading.Event()
        self._listener = _Listener(self, tls)
        self.port = self._listener.server_port
        scheme = "https" if tls else "http"
        self.url = f"{scheme}://127.0.0.1:{self.port}/v1"
        poll_seconds = 0.01
        threading.Thread(
            target=self._listener.serve_forever, args=(poll_seconds,), daemon=True
        ).start()

    def replies(self, *responses):
        """Send these responses in turn, and then repeat the last."""
        queue = list(responses)
        self.script = lambda _: queue.pop(0) if len(queue) > 1 else queue[0]

    def close(self):
        if not self.closing.is_set():
            self.closing.set()
            self._listener.shutdown()
            self._listener.server_close()


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, owner, tls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.owner = owner
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def handle_error(self, request, address):
        if not self.owner.closing.is_set():
            super().handle_error(request, address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.owner.connections += 1
        with suppress(OSError):
            super().handle()

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = _parse_body(content, self.headers.get("Content-Type", ""))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, body, time.monotonic())
        self.server.owner.requests.append(request)

        response = self.server.owner.script(request)
        if isinstance(response, str):
            response = answer(request, response)
        elif isinstance(response, bytes):
            response = RawResponse([response])
        if isinstance(response, RawResponse):
            self._send_raw(response)
        else:
            self._send_chunked(response)

    do_GET = do_POST

    def log_message(self, *_):
        pass

    def _send_raw(self, response):
        for part in self._paced(response.parts):
            self.wfile.write(part)
        self.close_connection = True

    def _send_chunked(self, response):
        self.send_response(response.status)
        headers = {"Content-Type": response.content_type, "Transfer-Encoding": "chunked"}
        for name, value in (headers | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for part in self._paced(response.parts):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
        if response.reset:
            # Closing with a linger time of zero sends a reset.
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    def _paced(self, parts):
        """Yield the parts that are bytes, and pause at those that are numbers."""
        for part in parts:
            if not isinstance(part, bytes):
                if self.server.owner.closing.wait(part):
                    return
            elif part:
                yield part


def _parse_body(content, content_type):
    """Return the fields of a JSON body, or of a form, in which a file's value is its bytes."""
    if not content_type.startswith("multipart/"):
        return json.loads(content or "{}")
    form = email.message_from_bytes(f"Content-Type: {content_type}\n\n".encode() + content)
    fields = {}
    for part in form.get_payload():
        name = part.get_param("name", header="content-disposition")
        fields[name] = part.get_payload(decode=bool(part.get_filename()))
    return fields
