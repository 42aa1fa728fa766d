"""The HTTP that both fake forges share: routes, injected failures, ETags, limits and git."""

import base64
import hashlib
import re
from dataclasses import dataclass
from datetime import timedelta
from email.utils import formatdate
from urllib.parse import unquote

from aiohttp import web

from tests.fakes.forges.people import People
from tests.fakes.forges.records import FakeAccount, FakePull, FakeRepo, Request


class Answer(Exception):
    """Ends a request early with this reply."""

    def __init__(self, status, message, headers=None, **more):
        self.response = web.json_response({"message": message, **more}, status=status, headers=headers)


@dataclass
class Asked:
    """A request, with what its path and its token stand for."""

    http: web.Request
    payload: object
    params: dict
    user: FakeAccount | None = None
    repo: FakeRepo | None = None
    pull: FakePull | None = None

    @property
    def query(self):
        return self.http.query

    def page(self, entries, default_size):
        size = min(int(self.query.get("per_page", default_size)), 100)
        number = int(self.query.get("page", 1))
        return entries[(number - 1) * size : number * size], number + 1 if number * size < len(
            entries
        ) else None


class Routes:
    """Templates as the API's description spells them, in the order in which they are tried."""

    def __init__(self, *spanning):
        self._spanning = spanning
        self._routes = []

    def __call__(self, method, template, needs=None):
        def group(name):
            return f"(?P<{name[1]}>{'.+' if name[1] in self._spanning else '[^/]+'})"

        def add(handler):
            self._routes.append(
                (method, re.compile(re.sub(r"{(\w+)}", group, template)), template, needs, handler)
            )
            return handler

        return add

    def find(self, method, path):
        for wanted, pattern, *route in self._routes:
            if wanted == method and (match := pattern.fullmatch(path)):
                return {name: unquote(value) for name, value in match.groupdict().items()}, *route
        raise Answer(404, "Not Found")


def found(value):
    if not value:
        raise Answer(404, "Not Found")
    return value


class FakeForge(People):
    """`token` is the one that it accepts. A private repository is a 404 without it."""

    def __init__(self, token, clock):
        super().__init__(clock)
        self.token = token
        self.url = ""
        self.requests = []
        self.reviews = []
        self.quota_used = 0
        self.limited = 0
        """How many writes were turned away for coming too fast."""
        self.after_request = None
        """Called with each request once its reply is made, for a push at an awkward moment."""
        self.outage = None
        """While it is a status, such as 503, every request gets it, git's too."""
        self._failures = []
        self._writes = []

    async def __aenter__(self):
        app = web.Application(client_max_size=2**24)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
        self._folder.cleanup()

    def refuse_token(self):
        """Until `accept_token`, the bot's token is one that has expired."""
        self.token = self.token.removesuffix("-new") + "-new"

    def accept_token(self):
        self.token = self.token.removesuffix("-new")

    def fail_next(self, status, *, headers=None, body="{}", method=None, path="", times=1, handled=False):
        """With `handled`, the request takes effect and only its reply is lost. Status None hangs up."""
        reply = {"status": status, "headers": headers, "text": body}
        self._failures += [(method, path, handled, reply)] * times

    async def _handle(self, request):
        path = request.raw_path.partition("?")[0]
        payload = await request.json() if request.content_type == "application/json" else None
        record = Request(request.method, path, dict(request.query), request.headers.copy(), payload)
        self.requests.append(record)
        for index, (method, part, handled, reply) in enumerate(self._failures):
            if method in (None, request.method) and part in path:
                del self._failures[index]
                if handled:
                    await self._answer(request, record)
                if reply["status"] is None:
                    request.transport.close()
                return web.Response(**reply | {"status": reply["status"] or 500})
        response = await self._answer(request, record)
        record.status = response.status
        response.headers["Date"] = formatdate(self.now().timestamp(), usegmt=True)
        if self.after_request:
            self.after_request(record)
        return response

    async def _answer(self, request, record):
        try:
            if self.outage:
                raise Answer(self.outage, "Unavailable")
            if git := re.fullmatch(r"/(.+)\.git(/info/refs|/git-upload-pack)", record.path):
                return await self._git(request, git[1].lower(), git[2])
            return self._route(request, record)
        except Answer as answer:
            return answer.response

    async def _git(self, request, name, path):
        scheme, _, encoded = request.headers.get("Authorization", "").partition(" ")
        token = base64.b64decode(encoded).decode().partition(":")[2] if scheme.lower() == "basic" else None
        repo = self.repos.get(self._moved.get(name, name))
        if not encoded and (not repo or repo.private):
            raise Answer(401, "Authentication required", {"WWW-Authenticate": 'Basic realm="git"'})
        if encoded:
            self._check_git_token(token, found(repo))
        return await repo.git.serve(request, path)

    def _conditional(self, request, response, token):
        if request.method != "GET" or response.status != 200:
            return response
        etag = f'W/"{hashlib.sha1(response.body + (token or "").encode()).hexdigest()}"'
        if request.headers.get("If-None-Match") == etag:
            response = web.Response(status=304)
        response.headers["ETag"] = etag
        return response

    def _write_wait(self):
        """Seconds until `write_limits` allow another write, which is counted if it may go now."""
        now = self.now()
        for count, seconds in self.write_limits:
            if (
                len(self._writes) >= count
                and (free := self._writes[-count] + timedelta(seconds=seconds)) > now
            ):
                self.limited += 1
                return int((free - now).total_seconds()) + 1
        self._writes.append(now)
        return 0
