"""GitHub and GitLab on loopback, serving what real `git diff` prints.

    async with FakeGitHub() as github:
        link = github.set_pull("acme/pay", 412, before={"a.py": "x = 1\\n"}, after={"a.py": "x = 2\\n"})

Calling `set_pull` again is a push. `fail_next` queues a reply for the next matching request.
"""

import hashlib
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from aiohttp import web


class Repository:
    """A scratch git repository. A tree is a dict from path to text or bytes."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self._commits = 0
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments, stdin=None):
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_GLOBAL": os.devnull,
        }
        command = ["git", "-C", str(self.folder), *arguments]
        return subprocess.run(command, input=stdin, env=environment, capture_output=True, check=True).stdout

    def commit(self, *trees):
        """Add one commit to main for each tree."""
        script = b""
        for index, tree in enumerate(trees):
            self._commits += 1
            when = 1_700_000_000 + self._commits
            script += f"commit refs/heads/main\ncommitter Dev <dev@example.invalid> {when} +0000\n".encode()
            script += _data(f"Change {self._commits}\n\n- a reason\n")
            if index == 0 and self._commits > 1:
                script += b"from refs/heads/main^0\n"
            script += b"deleteall\n"
            for path, content in tree.items():
                script += f"M 100644 inline {path}\n".encode() + _data(content)
        self.git("fast-import", "--quiet", stdin=script)


def _data(content):
    content = content.encode() if isinstance(content, str) else content
    return b"data %d\n%s\n" % (len(content), content)


@dataclass
class ChangedFile:
    status: str
    old_path: str
    path: str
    blob: str
    patch: str
    binary: bool

    def count(self, mark):
        return sum(line.startswith(mark) for line in self.patch.split("\n"))

    def new_lines(self):
        ranges = re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))? @@", self.patch, re.M)
        return {line for start, count in ranges for line in range(int(start), int(start) + int(count or 1))}


@dataclass
class FakeChange:
    sha: str
    diff: bytes
    files: list
    title: str
    body: str | None
    omit: tuple = ()


@dataclass
class FakeRepo:
    name: str
    private: bool = False
    paths: list = field(default_factory=list)
    changes: dict = field(default_factory=dict)


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict


def _make_change(before, after, title, body, omit):
    with tempfile.TemporaryDirectory() as folder:
        repository = Repository(folder)
        repository.commit(before, after)
        diff = repository.git("diff", "-M", "main~", "main")
        fields = iter(
            repository.git("diff", "-M", "--raw", "-z", "--no-abbrev", "main~", "main").split(b"\0")
        )
    files = []
    for section in re.split(r"^diff --git ", diff.decode(errors="replace"), flags=re.M)[1:]:
        *_, blob, status = next(fields).decode().split()
        old_path = next(fields).decode()
        path = next(fields).decode() if status[0] == "R" else old_path
        _, at, hunks = section.partition("\n@@")
        binary = not at and "\nBinary files " in section
        files.append(ChangedFile(status[0], old_path, path, blob, "@@" + hunks if at else "", binary))
    return FakeChange(hashlib.sha1(diff).hexdigest(), diff, files, title, body, tuple(omit))


class _FakeForge:
    """`token` is the one that it accepts. A private repository is a 404 without it."""

    def __init__(self, token):
        self.token = token
        self.url = ""
        self.requests = []
        self.reviews = []
        self.repos = {}
        self.after_request = None
        """Called with each request once its reply is made, for a push at an awkward moment."""
        self._moved = {}
        self._failures = []

    async def __aenter__(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def fail_next(self, status, *, headers=None, body="{}", method=None, path="", times=1, handled=False):
        """With `handled`, the request takes effect and only its reply is lost."""
        self._failures += [
            (method, path, handled, {"status": status, "headers": headers, "text": body})
        ] * times

    def rename(self, old, new):
        self.repos[new] = self.repos.pop(old)
        self.repos[new].name = new
        self._moved[old] = new

    def set_paths(self, repo, paths):
        """The files on the default branch. They start as the `before` of the first change."""
        self.repos.setdefault(repo, FakeRepo(repo)).paths = list(paths)

    def sha(self, repo, number):
        return self.repos[repo].changes["pull", str(number)].sha

    def _set(
        self, repo, kind, ref, *, before=None, after, title="A change", body=None, private=False, omit=()
    ):
        """`omit` names the files whose patch the forge leaves out."""
        known = self.repos.setdefault(repo, FakeRepo(repo, paths=list(before or {})))
        known.private = private
        change = _make_change(before or {}, after, title, body, omit)
        known.changes[kind, str(ref or change.sha)] = change
        return change

    async def _handle(self, request):
        path = request.raw_path.partition("?")[0]
        record = Request(request.method, path, dict(request.query), request.headers.copy())
        self.requests.append(record)
        for index, (method, part, handled, reply) in enumerate(self._failures):
            if method in (None, request.method) and part in path:
                del self._failures[index]
                if handled:
                    await self._route(request, path)
                return web.Response(**reply)
        response = await self._route(request, path)
        if self.after_request:
            self.after_request(record)
        return response

    def _visible(self, name, token):
        repo = self.repos.get(name)
        return repo if repo and (token or not repo.private) else None


def _error(status, message, **more):
    return web.json_response({"message": message, **more}, status=status)


def _page(request, entries, default_size):
    size = min(int(request.query.get("per_page", default_size)), 100)
    number = int(request.query.get("page", 1))
    following = number + 1 if number * size < len(entries) else None
    return entries[(number - 1) * size : number * size], following


class FakeGitHub(_FakeForge):
    """Answers with or without /api/v3. Lower a limit to reach it with a small change."""

    def __init__(self, token="github-test-token"):
        super().__init__(token)
        self.max_diff_files = 300
        self.max_diff_lines = 20_000
        self.max_listed_files = 3000
        self.tree_truncated = False

    def set_pull(self, repo, number, **change):
        self._set(repo, "pull", number, **change)
        return f"https://github.com/{repo}/pull/{number}"

    def set_commit(self, repo, **change):
        return f"https://github.com/{repo}/commit/{self._set(repo, 'commit', None, **change).sha}"

    def set_compare(self, repo, span, **change):
        self._set(repo, "compare", span, **change)
        return f"https://github.com/{repo}/compare/{span}"

    async def _route(self, request, path):
        base = "/api/v3" if path.startswith("/api/v3/") else ""
        path = unquote(path.removeprefix(base))
        token = request.headers.get("Authorization", "").partition(" ")[2]
        if "User-Agent" not in request.headers:
            return _error(403, "A User-Agent header is required")
        if token and token != self.token:
            return _error(401, "Bad credentials")
        if path == "/rate_limit":
            return web.json_response({"rate": {"limit": 5000 if token else 60}})
        match = re.fullmatch(r"/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(.*)", path)
        if not match:
            return _error(404, "Not Found")
        name, rest = (match[1] or list(self.repos)[int(match[2])]).lower(), match[3]
        if name in self._moved:
            target = f"{self.url}{base}/repositories/{list(self.repos).index(self._moved[name])}{rest}"
            location = target + (f"?{request.query_string}" if request.query_string else "")
            return web.Response(
                status=301 if request.method == "GET" else 307, headers={"Location": location}
            )
        if not (repo := self._visible(name, token)):
            return _error(404, "Not Found")
        return await self._repository(request, repo, rest, token)

    async def _repository(self, request, repo, rest, token):
        if not rest:
            return web.json_response(
                {"full_name": repo.name, "default_branch": "main", "private": repo.private}
            )
        if rest == "/git/trees/main":
            tree = [{"path": path, "type": "blob"} for path in repo.paths]
            tree += [{"path": path.partition("/")[0], "type": "tree"} for path in repo.paths if "/" in path]
            return web.json_response({"tree": tree, "truncated": self.tree_truncated})
        match = re.fullmatch(r"/(pull|commit|compare)s?/(.+?)(/files|/reviews)?", rest)
        change = match and repo.changes.get((match[1], match[2]))
        if not change:
            return _error(404, "Not Found")
        page = f"https://github.com/{repo.name}/{match[1]}/{match[2]}"
        if match[3] == "/reviews" and request.method == "POST":
            return self._review(await request.json(), change, page) if token else _error(401, "Sign in")
        if match[3] == "/reviews":
            return self._paged(request, [review for review in self.reviews if review["pull"] == page])
        if "diff" in request.headers.get("Accept", ""):
            return self._diff(match[1], change)
        files = [_github_file(file, change) for file in change.files[: self.max_listed_files]]
        if match[3] == "/files":
            return self._paged(request, files)
        return self._summary(request, match[1], repo, change, files, {"html_url": page})

    def _summary(self, request, kind, repo, change, files, reply):
        if kind == "commit":
            reply |= {"sha": change.sha, "commit": {"message": f"{change.title}\n\n{change.body or ''}"}}
            return self._paged(request, files, inside=reply)
        if kind == "compare":
            return web.json_response(reply | {"commits": [{"sha": change.sha}], "files": files[:300]})
        reply |= {"title": change.title, "body": change.body, "changed_files": len(change.files)}
        base = {"repo": {"full_name": repo.name, "private": repo.private}}
        return web.json_response(reply | {"head": {"sha": change.sha}, "base": base})

    def _diff(self, kind, change):
        fits = len(change.files) <= self.max_diff_files and change.diff.count(b"\n") <= self.max_diff_lines
        if fits and not change.omit:
            return web.Response(body=change.diff, content_type="application/vnd.github.diff")
        return _error(406 if kind == "pull" else 500, "The diff is too large", errors=[{"code": "too_large"}])

    def _paged(self, request, entries, inside=None):
        page, following = _page(request, entries, 30)
        headers = {"Link": f'<{request.url.update_query(page=following)}>; rel="next"'} if following else {}
        return web.json_response(inside | {"files": page} if inside else page, headers=headers)

    def _review(self, review, change, page):
        lines = {file.path: file.new_lines() for file in change.files}
        if any(
            comment["line"] not in lines.get(comment["path"], ()) for comment in review.get("comments", ())
        ):
            return _error(422, "Line could not be resolved")
        if review.get("event") == "COMMENT" and not 0 < len(review.get("body", "")) <= 65_536:
            return _error(422, "The body is missing or too long")
        address = f"{page}#pullrequestreview-{len(self.reviews) + 1}"
        self.reviews.append({"comments": [], **review, "pull": page, "html_url": address})
        return web.json_response(self.reviews[-1])


def _github_file(file, change):
    status = {"A": "added", "D": "removed", "R": "renamed"}.get(file.status, "modified")
    added, removed = file.count("+"), file.count("-")
    entry = {"filename": file.path, "status": status, "sha": file.blob}
    entry |= {"additions": added, "deletions": removed, "changes": added + removed}
    if status == "renamed":
        entry["previous_filename"] = file.old_path
    if file.patch and file.path not in change.omit:
        entry["patch"] = file.patch.removesuffix("\n")
    return entry


class FakeGitLab(_FakeForge):
    """With `modern` off it is a server from before the size flags and the raw diff."""

    def __init__(self, token="gitlab-test-token"):
        super().__init__(token)
        self.modern = True
        self.collapse = ()
        """Paths left out of the list of diffs, but present in the raw diff."""
        self.max_listed_files = 1000

    def set_pull(self, repo, number, **change):
        self._set(repo, "pull", number, **change)
        return f"{self.url}/{repo}/-/merge_requests/{number}"

    def set_commit(self, repo, **change):
        return f"{self.url}/{repo}/-/commit/{self._set(repo, 'commit', None, **change).sha}"

    def set_compare(self, repo, span, **change):
        self._set(repo, "compare", span, **change)
        return f"{self.url}/{repo}/-/compare/{span}"

    async def _route(self, request, path):
        token = request.headers.get("PRIVATE-TOKEN")
        if (token or path == "/api/v4/user") and token != self.token:
            return _error(401, "401 Unauthorized")
        if path == "/api/v4/user":
            return web.json_response({"username": "precedent"})
        match = re.fullmatch(r"/api/v4/projects/([^/]+)(/.*)", path)
        name = unquote(match[1]).lower() if match else ""
        if name in self._moved:
            location = request.raw_path.replace(match[1], quote(self._moved[name], safe=""))
            return web.Response(status=301, headers={"Location": self.url + location})
        if not (repo := self._visible(name, token)):
            return _error(404, "404 Project Not Found")
        if match[2] == "/repository/tree":
            return self._paged(request, [{"path": path, "type": "blob"} for path in repo.paths])
        return self._change(request, repo, match[2])

    def _change(self, request, repo, rest):
        match = re.fullmatch(r"/(merge_requests|repository/commits)/(\w+)(/diffs?|/raw_diffs)?", rest)
        if match:
            key = ("pull" if match[1] == "merge_requests" else "commit", match[2])
        else:
            key = ("compare", f"{request.query.get('from')}...{request.query.get('to')}")
        if not (change := repo.changes.get(key)):
            return _error(404, "404 Not Found")
        files = [self._file(file, change) for file in change.files[: self.max_listed_files]]
        if not match:
            return web.json_response({"commit": {"id": change.sha}, "diffs": files, "compare_timeout": False})
        if match[3] == "/raw_diffs":
            sections = re.split(rb"^(?=diff --git )", change.diff, flags=re.M)[1:]
            kept = [
                text
                for text, file in zip(sections, change.files, strict=True)
                if file.path not in change.omit
            ]
            return web.Response(body=b"".join(kept)) if self.modern else _error(404, "404 Not Found")
        if match[3]:
            return self._paged(request, files)
        if key[0] == "commit":
            message = f"{change.title}\n\n{change.body or ''}"
            return web.json_response({"id": change.sha, "title": change.title, "message": message})
        count = f"{len(files)}{'+' if len(files) < len(change.files) else ''}"
        reply = {"title": change.title, "description": change.body, "sha": change.sha, "changes_count": count}
        return web.json_response(reply | {"references": {"full": f"{repo.name}!{key[1]}"}})

    def _file(self, file, change):
        flags = {"too_large": file.path in change.omit, "collapsed": file.path in self.collapse}
        text = f"Binary files a/{file.old_path} and b/{file.path} differ\n" if file.binary else file.patch
        entry = {
            "old_path": file.old_path,
            "new_path": file.path,
            "diff": "" if any(flags.values()) else text,
        }
        entry |= {"new_file": file.status == "A", "renamed_file": file.status == "R"}
        return entry | {"deleted_file": file.status == "D"} | (flags if self.modern else {})

    def _paged(self, request, entries):
        page, following = _page(request, entries, 20)
        return web.json_response(page, headers={"x-next-page": str(following or "")})
