"""A real Gitea on loopback, and what people do on it. It needs `gitea` on the PATH.

    with gitea_server() as gitea:
        gitea.set_files("acme/pay", {"a.py": "x = 1\\n"})
        gitea.set_role("acme/pay", "ada", "write")
        gitea.open_pull("acme/pay", 1, {"a.py": "x = 2\\n"}, author="ada")
        gitea.comment("acme/pay", 1, "Why 2?", author="grace", path="a.py", line=1)

The methods are those of the fake forges' `People`, so one test can run on all three. `gitea.env` points
Precedent at it. `python -m tests.harness.gitea` keeps one running, for trying things by hand.
"""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import psutil
import pytest

from tests.fakes.forges.git import HostedRepository
from tests.fakes.forges.records import FakeAccount
from tests.outside import need

PASSWORD = "only-for-tests"
"""Everyone's."""
_ADMIN = "operator"
_SCOPES = ["write:repository", "write:issue", "read:user"]
_CONFIG = """
RUN_MODE = prod
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[queue]
TYPE = immediate
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[mirror]
ENABLED = false
[openid]
ENABLE_OPENID_SIGNIN = false
[log]
LEVEL = Warn
"""


@contextmanager
def gitea_server():
    with tempfile.TemporaryDirectory(prefix="gitea-") as name, socket.socket() as probe:
        folder, program, user = Path(name), shutil.which("gitea"), pwd.getpwuid(os.geteuid())
        probe.bind(("127.0.0.1", 0))
        port, how = probe.getsockname()[1], {"cwd": folder}
        probe.close()
        if user.pw_uid == 0:
            # Gitea refuses to run as root, and another user may not reach the folder that it is installed in.
            user, program = pwd.getpwnam("nobody"), shutil.copy(program, folder)
            how |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        (folder / "app.ini").write_text(_CONFIG.format(user=user.pw_name, port=port))
        for path in (folder, folder / "app.ini"):
            os.chown(path, user.pw_uid, -1)
        how["env"] = {"USER": user.pw_name, "HOME": name, "PATH": os.environ["PATH"]}
        command = [program, "--config", folder / "app.ini", "--work-path", folder]
        with (folder / "gitea.log").open("wb") as log:
            server = subprocess.Popen([*command, "web"], stdout=log, stderr=log, **how)
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http:
                _wait(lambda: _is_up(http, server, folder), "Gitea to start")
                admin = [
                    "--admin",
                    "--username",
                    _ADMIN,
                    "--password",
                    PASSWORD,
                    "--email",
                    "op@example.test",
                ]
                create = [*command, "admin", "user", "create", "--must-change-password=false", *admin]
                subprocess.run(create, check=True, capture_output=True, **how)
                yield GiteaSite(http, folder)
        finally:
            with suppress(psutil.NoSuchProcess):
                for process in (*psutil.Process(server.pid).children(recursive=True), server):
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            server.wait()


@pytest.fixture(scope="session")
def gitea_site():
    need(shutil.which("gitea"), "gitea on the PATH (`.ci/run` installs it from conda-forge)")
    with gitea_server() as site:
        yield site


@pytest.fixture
def gitea(gitea_site):
    """With no repository yet."""
    gitea_site.clear()
    return gitea_site


def _is_up(http, server, folder):
    assert server.poll() is None, (folder / "gitea.log").read_text()
    with suppress(httpx.TransportError):
        return http.get("/api/healthz").is_success
    return False


def _wait(condition, what):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.1)


@dataclass
class Said:
    """A comment, as it was when it was read."""

    id: int
    repo: str
    number: int
    author: FakeAccount
    body: str
    path: str | None = None
    line: int | None = None
    side: str = "new"
    review: int | None = None
    resolved_by: FakeAccount | None = None
    parent: "Said | None" = field(default=None, repr=False)


class GiteaSite:
    name, login = "gitea", "precedent"

    def __init__(self, http, folder):
        self._http, self._folder = http, folder
        self._clones, self._accounts, self._browsers = {}, {}, {}
        self.url = str(http.base_url).rstrip("/")
        self.token = self.new_token(self.login)
        self.env = {"GITEA_URL": self.url, "GITEA_TOKEN": self.token}

    def api(self, method, path, payload=None, *, by=_ADMIN):
        """Any call under /api/v1, as that person."""
        auth = (by if by == _ADMIN else self.account(by).login, PASSWORD)
        reply = self._http.request(method, f"/api/v1{path}", json=payload, auth=auth)
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def account(self, login):
        if login not in self._accounts:
            details = {"email": f"{login}@example.test", "password": PASSWORD, "must_change_password": False}
            self._accounts[login] = _account(self.api("POST", "/admin/users", {"username": login} | details))
        return self._accounts[login]

    def new_token(self, login, scopes=_SCOPES):
        wanted = {"name": os.urandom(8).hex(), "scopes": scopes}
        return self.api("POST", f"/users/{login}/tokens", wanted, by=login)["sha1"]

    def repo(self, name):
        """A new one is public and empty, and the token's owner is an admin of it."""
        if name not in self._clones:
            owner, _, short = name.partition("/")
            if not self._http.get(f"/api/v1/orgs/{owner}").is_success:
                self.api("POST", "/orgs", {"username": owner})
            self.api("POST", f"/orgs/{owner}/repos", {"name": short, "default_branch": "main"})
            self._clones[name] = HostedRepository(tempfile.mkdtemp(dir=self._folder))
            self.set_role(name, self.login, "admin")
        return self._clones[name]

    def clear(self):
        """Delete every repository."""
        for name in self._clones:
            self.api("DELETE", f"/repos/{name}")
        self._clones.clear()

    def rename(self, old, new):
        self.api("PATCH", f"/repos/{old}", {"name": new.partition("/")[2]})
        self._clones[new] = self._clones.pop(old)

    def set_role(self, repo, login, role):
        """admin, write or read."""
        self.repo(repo)
        self.api("PUT", f"/repos/{repo}/collaborators/{self.account(login).login}", {"permission": role})

    def require_status(self, repo):
        """Protect the default branch, so that nothing is merged until `precedent` passes."""
        rule = {"rule_name": "main", "enable_status_check": True, "status_check_contexts": ["precedent"]}
        self.api("POST", f"/repos/{repo}/branch_protections", rule | {"block_admin_merge_override": True})

    def page(self, repo, kind, ref):
        return f"{self.url}/{repo}/{'pulls' if kind == 'pull' else kind}/{ref}"

    def files(self, repo, branch):
        """The branch's tree on the server, whoever pushed it."""
        return self._fetch(repo, branch)[1]

    def proposals(self, repo):
        """The number and description of each open pull request of the token's owner."""
        pulls = self.api("GET", f"/repos/{repo}/pulls?state=open&poster={self.login}")
        return [(pull["number"], pull["body"]) for pull in pulls]

    def set_files(self, repo, files, *, private=None, branch="main"):
        """Commit this whole tree to the default branch, and return the commit's id."""
        sha = self._commit(repo, branch, files, self._fetch(repo, branch)[0], "Update files")
        changes = {"default_branch": branch} | ({} if private is None else {"private": private})
        self.api("PATCH", f"/repos/{repo}", changes)
        return sha

    def commit_to(self, repo, branch, files, *, message="Update files", start="main", by=_ADMIN):
        """Commit these edits, in which None deletes a path. A new branch begins at `start`."""
        parent, tree = self._fetch(repo, branch)
        if not parent:
            parent, tree = self._fetch(repo, start)
        tree = {path: text for path, text in (tree | files).items() if text is not None}
        return self._commit(repo, branch, tree, parent, message, by=by)

    def open_pull(self, repo, number, files, *, author="ada", title="A change", body="", **details):
        """Gitea numbers them from 1. `details` are `base`, `branch`, `message` and `update_pull`'s."""
        base, branch = details.pop("base", "main"), details.pop("branch", f"change-{number}")
        if not self._fetch(repo, base)[0]:
            self.set_files(repo, {"README.md": ""})
        self.commit_to(repo, branch, files, message=details.pop("message", title), start=base)
        wanted = {"head": branch, "base": base, "title": title, "body": body}
        assert self.api("POST", f"/repos/{repo}/pulls", wanted, by=author)["number"] == number
        self.update_pull(repo, number, **details)
        return self.page(repo, "pull", number)

    def pull(self, repo, number):
        return self.api("GET", f"/repos/{repo}/pulls/{number}")

    def sha(self, repo, number):
        return self.pull(repo, number)["head"]["sha"]

    def push(self, repo, number, files, *, message="More", by=_ADMIN):
        branch = self.pull(repo, number)["head"]["ref"]
        return self._shown(repo, number, self.commit_to(repo, branch, files, message=message, by=by))

    def rebase(self, repo, number):
        return self._take_base(repo, number, is_merge=False)

    def merge_base_in(self, repo, number):
        return self._take_base(repo, number, is_merge=True)

    def retarget(self, repo, number, base):
        self.api("PATCH", f"/repos/{repo}/pulls/{number}", {"base": base})

    def update_pull(self, repo, number, *, draft=None, labels=(), **details):
        """`details` are `title`, `body` and `state` (open or closed)."""
        if draft is not None:
            details["title"] = "WIP: " * draft + self.pull(repo, number)["title"].removeprefix("WIP: ")
        if labels:
            made = [
                self.api("POST", f"/repos/{repo}/labels", {"name": n, "color": "#777777"}) for n in labels
            ]
            details["labels"] = [label["id"] for label in made]
        if details:
            self.api("PATCH", f"/repos/{repo}/pulls/{number}", details)

    def merge(self, repo, number):
        _wait(lambda: self.pull(repo, number)["mergeable"], "the pull request to be mergeable")
        self.api("POST", f"/repos/{repo}/pulls/{number}/merge", {"Do": "squash"})

    def comment(self, repo, number, body, *, author="grace", path=None, line=None, side="new"):
        """With `path` and `line` it starts a thread on the diff."""
        if path:
            review = {
                "event": "COMMENT",
                "comments": [{"path": path, f"{side}_position": line, "body": body}],
            }
            self.api("POST", f"/repos/{repo}/pulls/{number}/reviews", review, by=author)
        else:
            self.api("POST", f"/repos/{repo}/issues/{number}/comments", {"body": body}, by=author)
        return self.comments(repo, number, by=author)[-1]

    def submit_review(self, repo, number, body, *, author="grace"):
        self.api(
            "POST", f"/repos/{repo}/pulls/{number}/reviews", {"event": "COMMENT", "body": body}, by=author
        )

    def reply(self, comment, body, *, author="grace"):
        """Through the web page's form, as no API can: it joins the review that it answers."""
        repo, number = comment.repo, comment.number
        form = {"content": body, "path": comment.path, "line": comment.line, "reply": comment.review}
        form |= {"side": "proposed" if comment.side == "new" else "previous", "single_review": "true"}
        form |= {"latest_commit_id": self.sha(repo, number)}
        self._submit(author, f"/{repo}/pulls/{number}/files/reviews/comments", form)
        return self.comments(repo, number, by=author)[-1]

    def edit(self, comment, body):
        self.api("PATCH", f"/repos/{comment.repo}/issues/comments/{comment.id}", {"body": body})

    def delete(self, comment):
        self.api("DELETE", f"/repos/{comment.repo}/issues/comments/{comment.id}")

    def resolve(self, comment, *, by="grace"):
        """With `by=None` the thread opens again."""
        form = {"action": "Resolve" if by else "UnResolve", "comment_id": (comment.parent or comment).id}
        self._submit(by or _ADMIN, f"/{comment.repo}/issues/resolve_conversation", form)

    def comments(self, repo, number, *, by=None):
        """Oldest first, without the bodies of reviews."""
        pull, said, firsts = f"/repos/{repo}/pulls/{number}", [], {}
        entries = self.api("GET", f"/repos/{repo}/issues/{number}/comments")
        for review in self.api("GET", f"{pull}/reviews?limit=50"):
            entries += self.api("GET", f"{pull}/reviews/{review['id']}/comments")
        for entry in sorted(entries, key=lambda entry: entry["id"]):
            said.append(each := Said(entry["id"], repo, number, _account(entry["user"]), entry["body"]))
            if "path" in entry:
                each.path, each.line = entry["path"], entry["position"] or entry["original_position"]
                each.side, each.review = (
                    "new" if entry["position"] else "old",
                    entry["pull_request_review_id"],
                )
                each.resolved_by = entry["resolver"] and _account(entry["resolver"])
                first = firsts.setdefault((each.path, each.side, each.line), each)
                each.parent = None if first is each else first
        return [each for each in said if by in (None, each.author.login)]

    def status(self, repo, sha):
        """The commit's latest status, or None."""
        statuses = self.api("GET", f"/repos/{repo}/commits/{sha}/status")["statuses"] or []
        return next((status | {"state": status["status"]} for status in statuses), None)

    def _remote(self, repo, by=_ADMIN):
        return f"{self.url}/{repo}.git".replace("://", f"://{by}:{PASSWORD}@")

    def _fetch(self, repo, branch):
        clone = self.repo(repo)
        sha = clone.git("ls-remote", self._remote(repo), f"refs/heads/{branch}").decode().partition("\t")[0]
        if sha and sha not in clone.trees:
            clone.git("fetch", "-q", self._remote(repo), sha)
            paths = clone.git("ls-tree", "-rz", "--name-only", sha).decode().split("\0")[:-1]
            clone.trees[sha] = {path: clone.git("show", f"{sha}:{path}").decode() for path in paths}
        return sha or None, clone.trees.get(sha, {})

    def _commit(self, repo, branch, tree, *history, by=_ADMIN):
        sha = self.repo(repo).write(f"refs/heads/{branch}", tree, *history)
        self.repo(repo).git("push", "-qf", self._remote(repo, by), branch)
        return sha

    def _take_base(self, repo, number, *, is_merge):
        clone, pull = self.repo(repo), self.pull(repo, number)
        (head, ours), (tip, theirs) = (self._fetch(repo, pull[end]["ref"]) for end in ("head", "base"))
        tree = clone.merged(clone.trees[clone.merge_base(head, tip)], ours, theirs)
        history = (head, "Merge the base", tip) if is_merge else (tip, pull["title"])
        return self._shown(repo, number, self._commit(repo, pull["head"]["ref"], tree, *history))

    def _shown(self, repo, number, sha):
        """Gitea brings a pull request up to date a moment after the push."""
        remote, ref = self._remote(repo), f"refs/pull/{number}/head"
        _wait(lambda: sha.encode() in self.repo(repo).git("ls-remote", remote, ref), "the push to show")
        return sha

    def _submit(self, login, path, form):
        with httpx.Client(base_url=self.url, timeout=60, trust_env=False) as browser:
            if login != _ADMIN:
                self.account(login)
            browser.post("/user/login", data={"user_name": login, "password": PASSWORD})
            browser.get("/user/settings")
            reply = browser.post(
                path, data=form | {"origin": "timeline", "_csrf": browser.cookies.get("_csrf")}
            )
            assert reply.is_success, f"{path}: {reply.status_code} {reply.text[:500]}"


def _account(user):
    return FakeAccount(user["id"], user["login"], False)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), gitea_server() as gitea:
        gitea.set_files("acme/pay", {"README.md": "Pay\n"}, private=True)
        for person in ("ada", "grace"):
            gitea.set_role("acme/pay", person, "write")
        print(f"export GITEA_URL={gitea.url} GITEA_TOKEN={gitea.token}")
        print(
            f"# ada and grace may write to acme/pay, with the password {PASSWORD}. Ctrl-C ends it.",
            flush=True,
        )
        signal.pause()
