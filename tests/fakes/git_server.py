"""A forge's git endpoint: the real `git http-backend` behind a loopback server that checks a token."""

import base64
import os
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class GitServer:
    """Serves the repositories under `root`. With `token=None` they are public."""

    def __init__(self, root, token="git-token-for-tests", user="x-access-token"):
        self.root, self.token, self.user = root, token, user
        self.requests = []
        """(path, Authorization header) for each."""
        self.redirect_to = None
        self.protocol_v2 = True
        """Without it, git gives a commit by its id only if a ref points to it."""
        self.flowing = threading.Event()
        """Clear it, and a download stops halfway and sets `stalled`."""
        self.flowing.set()
        self.stalled = threading.Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.flowing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def authorization(self):
        return "Basic " + base64.b64encode(f"{self.user}:{self.token}".encode()).decode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        fake = self.server.fake
        fake.requests.append((self.path, self.headers["Authorization"]))
        body = self._body()
        with suppress(ConnectionError):
            if fake.redirect_to:
                self._reply(302, {"Location": fake.redirect_to + self.path})
            elif fake.token and self.headers["Authorization"] != fake.authorization:
                self._reply(401, {"WWW-Authenticate": 'Basic realm="git"'})
            else:
                self._backend(fake, body)

    do_POST = do_GET

    def log_message(self, *_):
        pass

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        return body

    def _backend(self, fake, body):
        path, _, query = self.path.partition("?")
        env = {
            "PATH": os.environ["PATH"],
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_PROJECT_ROOT": str(fake.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", "") if fake.protocol_v2 else "",
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        output = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self._reply(int(headers.pop("Status", "200")[:3]), headers, content)

    def _reply(self, status, headers, content=b""):
        fake, half = self.server.fake, len(content) // 2
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[:half])
        if b"PACK" in content and not fake.flowing.is_set():
            fake.stalled.set()
            fake.flowing.wait()
        self.wfile.write(content[half:])
