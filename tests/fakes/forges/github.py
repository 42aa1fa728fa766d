"""Who may ask the fake GitHub what, and how often."""

import functools
import re
from datetime import timedelta

from aiohttp import web

from tests.fakes.forges import github_graphql
from tests.fakes.forges import github_shapes as shapes
from tests.fakes.forges.github_routes import route
from tests.fakes.forges.github_shapes import SITE
from tests.fakes.forges.server import Answer, Asked, FakeForge, found

_HOUR = timedelta(hours=1)


@functools.cache
def _app_key():
    from cryptography.hazmat.primitives.asymmetric import rsa

    return rsa.generate_private_key(65537, 2048)


class FakeGitHub(FakeForge):
    """Answers with or without /api/v3. Lower a limit to reach it with a small change."""

    name = "github"
    pull_ref = "refs/pull/{}/head"
    app_id, app_slug = "4242", "precedent-app"

    def __init__(self, token="github-test-token", clock=None):
        super().__init__(token, clock)
        self.max_diff_files = 300
        self.max_diff_lines = 20_000
        self.max_listed_files = 3000
        self.tree_truncated = False
        self.quota = 5000
        self.write_limits = [(80, 60), (500, 3600)]
        """How many writes in how many seconds."""
        self.permissions = {"contents": "write", "pull_requests": "write", "statuses": "write"}
        """Of the token, and of the App."""
        self.largest_page = 100
        """Of review comments. A larger one times out."""
        self.most_threads = 5000
        """How many one query may ask for."""
        self.installed = set()
        self.app_tokens = {}
        """When each expires. Clear it to revoke them."""
        self.description = None
        """If set, an `ApiDescription` that checks every exchange."""
        self._quota_resets = None

    @property
    def env(self):
        return {"GITHUB_API_URL": self.url, "GITHUB_TOKEN": self.token}

    def page(self, repo, kind, ref):
        return f"{SITE}/{repo}/{kind}/{ref}"

    def install_app(self, *repos):
        """Returns the App's id and private key. It comments as `precedent-app[bot]`."""
        from cryptography.hazmat.primitives import serialization as form

        self.installed |= set(repos)
        self.account(f"{self.app_slug}[bot]")
        key = _app_key().private_bytes(
            form.Encoding.PEM, form.PrivateFormat.TraditionalOpenSSL, form.NoEncryption()
        )
        return self.app_id, key.decode()

    def start_review(self, repo, number, *, author=None):
        """Leave a review unsubmitted, by default as the token's owner."""
        self.pull(repo, number).pending.add(author or self.login)

    def submit_review(self, repo, number, body, *, author="grace"):
        """With no comment on the diff, so that it is in no list of comments."""
        self.add_review(self.repos[repo], self.pull(repo, number), self.account(author), {"body": body})

    def add_review(self, repo, pull, user, review):
        number, page = len(self.reviews) + 1, self.page(repo.name, "pull", pull.number)
        review |= {"id": number, "user": shapes.user(user), "submitted_at": shapes.stamp(self.now())}
        self.reviews.append(
            review | {"on": pull, "pull": page, "html_url": f"{page}#pullrequestreview-{number}"}
        )
        self._touch(pull)
        return self.reviews[-1]

    def allows(self, user, repo, needs):
        name, _, level = needs.partition(":")
        if not user:
            return level == "read"
        # Anyone may comment on a public pull request, but other writes take a role too.
        has_role = user.bot or repo.roles.get(user.login) in ("write", "maintain", "admin")
        if level == "read":
            return name in self.permissions or not repo.private
        return self.permissions.get(name) == "write" and (has_role or name == "pull_requests")

    def require(self, asked, needs):
        if not self.allows(asked.user, asked.repo, needs):
            if not asked.user:
                raise Answer(401, "Requires authentication")
            kind = "integration" if asked.user.bot else "personal access token"
            headers = {"X-Accepted-GitHub-Permissions": needs.replace(":", "=")}
            raise Answer(403, f"Resource not accessible by {kind}", headers)

    def visible(self, name, user):
        repo = self.repos.get(self._moved.get(name, name))
        is_let_in = user and (not user.bot or name in self.installed)
        return repo if repo and (is_let_in or not repo.private) else None

    def _route(self, request, record):
        if "User-Agent" not in request.headers:
            raise Answer(403, "A User-Agent header is required")
        token = request.headers.get("Authorization", "").partition(" ")[2]
        if record.path in ("/graphql", "/api/graphql"):
            if not (user := self._user(token)):
                raise Answer(401, "Requires authentication")
            self._check_quota()
            self.quota_used += 1
            if self.description:
                self.description.check_query(record.payload["query"])
            return web.json_response(github_graphql.answer(self, user, record.payload))
        base = "/api/v3" if record.path.startswith("/api/v3/") else ""
        path = self._by_name(request, base, record.path.removeprefix(base))
        params, template, needs, handler = route.find(request.method, path)
        try:
            response = self._serve(Asked(request, record.payload, params), token, needs, handler)
        except Answer as answer:
            response = answer.response
        if self.description:
            self.description.check(template, record, response)
        response = self._conditional(request, response, token)
        self.quota_used += not (template == "/rate_limit" or (response.status == 304 and token))
        return response

    def _serve(self, asked, token, needs, handler):
        if needs == "app":
            self._check_jwt(token)
        else:
            asked.user = self._user(token)
            self._check_quota()
        if "repo" in asked.params and needs != "app":
            name = f"{asked.params['owner']}/{asked.params['repo']}".lower()
            asked.repo = found(self.visible(name, asked.user))
            if needs:
                self.require(asked, needs)
            if number := asked.params.get("pull_number") or asked.params.get("issue_number"):
                asked.pull = found(asked.repo.pulls.get(int(number)))
            if asked.http.method != "GET" and (wait := self._write_wait()):
                raise Answer(403, "You have exceeded a secondary rate limit.", {"Retry-After": str(wait)})
        reply = handler(self, asked)
        return reply if isinstance(reply, web.Response) else web.json_response(reply)

    def _by_name(self, request, base, path):
        """A renamed repository redirects to its id."""
        if numbered := re.fullmatch(r"/repositories/(\d+)(.*)", path):
            names = [repo.name for repo in self.repos.values() if repo.id == int(numbered[1])]
            return f"/repos/{found(names)[0]}{numbered[2]}"
        named = re.fullmatch(r"/repos/([^/]+/[^/]+)(.*)", path)
        if named and (name := self._moved.get(named[1].lower())):
            query = request.raw_path.partition("?")[2]
            target = (
                f"{self.url}{base}/repositories/{self.repos[name].id}{named[2]}{'?' * bool(query)}{query}"
            )
            raise Answer(301 if request.method == "GET" else 307, "Moved", {"Location": target})
        return path

    def _user(self, token):
        if not token:
            return None
        if token == self.token:
            return self.account(self.login)
        if token in self.app_tokens and self.now() < self.app_tokens[token]:
            return self.account(f"{self.app_slug}[bot]")
        raise Answer(401, "Bad credentials")

    def _check_jwt(self, token):
        import jwt

        try:
            unchecked = {"verify_exp": False, "verify_iat": False}
            claims = jwt.decode(token, _app_key().public_key(), ["RS256"], unchecked, issuer=self.app_id)
        except jwt.InvalidTokenError:
            raise Answer(401, "A JSON web token could not be decoded") from None
        if not claims["iat"] <= self.now().timestamp() < claims["exp"] <= self.now().timestamp() + 600:
            raise Answer(401, "'Expiration time' claim ('exp') is not within ten minutes")

    def _check_git_token(self, token, repo):
        user = self._user(token or "none")
        found(self.visible(repo.name, user))
        if not self.allows(user, repo, "contents:read"):
            raise Answer(403, "Access to the repository is not granted")

    def _check_quota(self):
        if self._quota_resets and self.now() >= self._quota_resets:
            self._quota_resets, self.quota_used = None, 0
        if self.quota_used >= self.quota:
            self._quota_resets = self._quota_resets or self.now() + _HOUR
            headers = {
                "x-ratelimit-remaining": "0",
                "x-ratelimit-reset": f"{self._quota_resets.timestamp():.0f}",
            }
            raise Answer(403, "API rate limit exceeded", headers)
