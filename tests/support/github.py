"""A loopback stand-in for the parts of GitHub's REST API that comments use."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

BOT = "github-actions[bot]"
WRITER, READER, PERSONAL = "job-token-write", "job-token-read", "personal-token"


class GitHub:
    def __init__(self):
        self.comments = []
        self.heads = {}
        """Of pull requests, by number."""
        self.requests = []
        self.interruptions = []
        """Each is a method, a status and headers. It answers the next such request; a 502 lets it take effect."""
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                length = int(self.headers.get("Content-Length") or 0)
                body = json.loads(self.rfile.read(length)) if length else None
                token = self.headers.get("Authorization", "").removeprefix("Bearer ")
                status, reply, headers = owner._interrupted(self.command, self.path, token, body)
                content = json.dumps(reply).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PATCH = handle_any

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}/api/v3"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def add(self, body, login="reviewer", pull=7):
        number = len(self.comments) + 1
        self.comments.append(
            {
                "id": number,
                "body": body,
                "user": {"login": login},
                "pull": pull,
                "html_url": f"c{number}",
            }
        )
        return self.comments[-1]

    @property
    def ours(self):
        return [comment["body"] for comment in self.comments if comment["user"]["login"] == BOT]

    def _interrupted(self, method, path, token, body):
        self.requests.append((method, path))
        if not self.interruptions or self.interruptions[0][0] != method:
            return self._answer(method, path, token, body)
        _, status, headers = self.interruptions.pop(0)
        if status == 502:
            self._answer(method, path, token, body)
        return status, {"message": "You have exceeded a secondary rate limit"}, headers

    def _answer(self, method, path, token, body):
        parts = urlsplit(path)
        route, query = parts.path.removeprefix("/api/v3/"), parse_qs(parts.query)
        if token not in (WRITER, READER, PERSONAL):
            return 401, {"message": "Bad credentials"}, {}
        if route == "user" and token == PERSONAL:
            return 200, {"login": "owner"}, {}
        if route == "user" or (method != "GET" and token == READER):
            return (
                403,
                {"message": "Resource not accessible by integration"},
                {"x-ratelimit-remaining": 900},
            )
        if body and len(body["body"]) > 65_536:
            return 422, {"message": "Body is too long"}, {}
        if (found := re.fullmatch(r"repos/team/app/pulls/(\d+)", route)) and int(
            found[1]
        ) in self.heads:
            return 200, {"head": {"sha": self.heads[int(found[1])]}}, {}
        if found := re.fullmatch(r"repos/team/app/issues/comments/(\d+)", route):
            self.comments[int(found[1]) - 1]["body"] = body["body"]
            return 200, self.comments[int(found[1]) - 1], {}
        if not (found := re.fullmatch(r"repos/team/app/issues/(\d+)/comments", route)):
            return 404, {"message": "Not Found"}, {}
        if method == "POST":
            return (
                201,
                self.add(body["body"], "owner" if token == PERSONAL else BOT, int(found[1])),
                {},
            )
        size, page = min(100, int(query.get("per_page", [30])[0])), int(query.get("page", [1])[0])
        listed = [comment for comment in self.comments if comment["pull"] == int(found[1])]
        link = {"Link": f'<{self.url}/{route}?per_page={size}&page={page + 1}>; rel="next"'}
        return (
            200,
            listed[(page - 1) * size : page * size],
            link if len(listed) > page * size else {},
        )
