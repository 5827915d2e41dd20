"""A loopback stand-in for the parts of GitHub's REST API that comments use."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

BOT = "github-actions[bot]"
WRITER = "job-token-write"
READER = "job-token-read"
PERSONAL = "personal-token"


class GitHub:
    def __init__(self):
        self.comments = []
        self.heads = {}
        """This maps each pull request's number to its newest commit."""
        self.requests = []
        self.interruptions = []
        """Each is a method, a status and headers, and fails the next request with that method.

        A request that fails with 502 still takes effect.
        """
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
        """Return the text of the comments that a workflow posted."""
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
        """Return the status, the JSON and the headers of the reply to a request."""
        url = urlsplit(path)
        route = url.path.removeprefix("/api/v3/")
        if token not in (WRITER, READER, PERSONAL):
            return 401, {"message": "Bad credentials"}, {}
        if route == "user" and token == PERSONAL:
            return 200, {"login": "owner"}, {}
        if route == "user" or (method != "GET" and token == READER):
            message = "Resource not accessible by integration"
            return 403, {"message": message}, {"x-ratelimit-remaining": 900}
        if body and len(body["body"]) > 65_536:
            return 422, {"message": "Body is too long"}, {}

        match = re.fullmatch(r"repos/team/app/pulls/(\d+)", route)
        if match and int(match[1]) in self.heads:
            return 200, {"head": {"sha": self.heads[int(match[1])]}}, {}

        match = re.fullmatch(r"repos/team/app/issues/comments/(\d+)", route)
        if match:
            comment = self.comments[int(match[1]) - 1]
            comment["body"] = body["body"]
            return 200, comment, {}

        match = re.fullmatch(r"repos/team/app/issues/(\d+)/comments", route)
        if not match:
            return 404, {"message": "Not Found"}, {}
        pull = int(match[1])
        if method == "POST":
            login = "owner" if token == PERSONAL else BOT
            return 201, self.add(body["body"], login, pull), {}
        return self._page_of_comments(pull, route, parse_qs(url.query))

    def _page_of_comments(self, pull, route, query):
        """Return the reply that lists one page of a pull request's comments."""
        size = min(100, int(query.get("per_page", [30])[0]))
        page = int(query.get("page", [1])[0])
        comments = [comment for comment in self.comments if comment["pull"] == pull]
        headers = {}
        if len(comments) > page * size:
            headers["Link"] = f'<{self.url}/{route}?per_page={size}&page={page + 1}>; rel="next"'
        return 200, comments[(page - 1) * size : page * size], headers
