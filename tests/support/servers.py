"""Scripted servers on 127.0.0.1: a chat endpoint, and a Hub that serves one data set from a folder."""

import hashlib
import json
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, content, headers = self.server.respond(self, body)
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in ({"Content-Type": "application/json", "Content-Length": len(content)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

    do_GET = do_HEAD = do_POST = _answer

    def log_message(self, *args):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # Clients are killed and time out on purpose.


def completion(text, finish="stop", message=None, reasoning=0, **choice):
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "completion_tokens_details": {"reasoning_tokens": reasoning}}
    message = {"role": "assistant", "content": text} | (message or {})
    return 200, {"choices": [{"index": 0, "finish_reason": finish, "message": message} | choice], "usage": usage}, {}


def failure(status, message="failed", **headers):
    return status, {"error": {"message": message}}, {name.replace("_", "-"): value for name, value in headers.items()}


def prompt_of(request):
    content = request["messages"][0]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


class ChatServer(_Server):
    """`script(request)` gives a reply's text, or a whole response from `completion` or `failure`."""

    def __init__(self, script=lambda request: "A", keep=True):
        super().__init__()
        self.url, self.script, self.keep = f"{self.address}/v1", script, keep
        self.requests, self.keys, self.flying, self.most_flying = [], set(), 0, 0
        self._lock = threading.Lock()

    def respond(self, handler, body):
        request = json.loads(body)
        with self._lock:
            self.requests.append(request if self.keep else None)
            self.keys.add(handler.headers["Authorization"])
            self.flying += 1
            self.most_flying = max(self.most_flying, self.flying)
        try:
            reply = self.script(request)
        finally:
            with self._lock:
                self.flying -= 1
        return completion(reply) if isinstance(reply, str) else reply


class HubServer(_Server):
    COMMIT = "c0ffee" * 6 + "c0ff"

    def __init__(self, folder):
        super().__init__()
        self.files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
        self.downloaded = []

    def respond(self, handler, body):
        path = unquote(urlsplit(handler.path).path)
        if "/resolve/" in path and (name := path.partition("/resolve/")[2].partition("/")[2]) in self.files:
            self.downloaded += [name] * (handler.command == "GET")
            content = self.files[name].read_bytes()
            return 200, content, {"ETag": f'"{hashlib.sha1(content).hexdigest()}"', "X-Repo-Commit": self.COMMIT}
        if "/tree/" in path:
            entries = [{"path": name, "size": file.stat().st_size} for name, file in self.files.items()]
            return (
                200,
                [
                    entry | {"type": "file", "oid": hashlib.sha1(self.files[entry["path"]].read_bytes()).hexdigest()}
                    for entry in entries
                ],
                {},
            )
        if path.startswith("/api/datasets/"):
            return 200, {"id": "a/b", "sha": self.COMMIT, "siblings": [{"rfilename": name} for name in self.files]}, {}
        return 404, {}, {}
