"""Who may ask the fake GitLab what, and how often."""

from datetime import timedelta
from urllib.parse import quote

from aiohttp import web

from tests.fakes.forges.gitlab_routes import LEVELS, route
from tests.fakes.forges.server import Answer, Asked, FakeForge, found

_PAGES = {"pull": "merge_requests", "commit": "commit", "compare": "compare"}


class FakeGitLab(FakeForge):
    """With `modern` off it is like 17.9: no size flags, no raw diff, and 30 diffs a page at most."""

    name = "gitlab"
    pull_ref = "refs/merge-requests/{}/head"

    def __init__(self, token="gitlab-test-token", clock=None):
        super().__init__(token, clock)
        self.modern = True
        self.collapse = ()
        """Paths left out of the list of diffs, but present in the raw diff."""
        self.max_listed_files = 1000
        self.diff_seconds = 0
        """How long after a push its diff is ready."""
        self.write_limits = [(60, 60)]
        """How many notes in how many seconds."""
        self.scopes = ["api"]
        self.quick_actions = []
        """Those that the bot's notes set off."""
        self.pipelines = []

    @property
    def env(self):
        return {"GITLAB_URL": self.url, "GITLAB_TOKEN": self.token}

    def page(self, repo, kind, ref):
        return f"{self.url}/{repo}/-/{_PAGES[kind]}/{ref}"

    def submit_review(self, repo, number, body, *, author="grace"):
        """A review's summary is a note like any other."""
        self.comment(repo, number, body, author=author)

    def run_pipeline(self, repo, number, *, source="merge_request_event", merged_results=False, head=True):
        """With `merged_results` it runs on a merge commit of GitLab's own, and not on the request's head."""
        known, pull = self.repos[repo], self.pull(repo, number)
        ref = f"refs/merge-requests/{number}/{'merge' if merged_results else 'head'}"
        pipeline = {"id": next(self._ids), "project_id": known.id, "source": source}
        pipeline["ref"] = ref if source == "merge_request_event" else pull.branch
        pipeline["sha"] = f"{pipeline['id']:040}" if merged_results else pull.change.sha
        self.pipelines.append(pipeline)
        pull.pipeline = pipeline if head else pull.pipeline
        return pipeline

    def pipeline_for(self, repo, sha, status):
        """The newest that a status fits. Failing that a new one, which becomes the head pipeline."""
        wanted = {
            "sha": sha,
            "project_id": repo.id,
            "ref": status.get("ref"),
            "id": status.get("pipeline_id"),
        }
        for pipeline in self.pipelines[::-1]:
            if all(value in (None, pipeline[name]) for name, value in wanted.items()):
                return pipeline
        pull = found([pull for pull in repo.pulls.values() if pull.version(sha) and not pull.fork])[0]
        pipeline = self.run_pipeline(repo.name, pull.number, source="external", head=pull.change.sha == sha)
        pipeline["sha"] = sha
        return pipeline

    def ready_versions(self, pull):
        latest = self.now() - timedelta(seconds=self.diff_seconds)
        return [change for change in pull.versions if change.made_at <= latest]

    def _commented(self, pull):
        # A note moves `updated_at` at most once a minute.
        if self.now() - pull.updated_at > timedelta(minutes=1):
            self._touch(pull)

    def _route(self, request, record):
        token = request.headers.get("PRIVATE-TOKEN")
        self.quota_used += 1
        if token and token != self.token:
            raise Answer(401, "401 Unauthorized")
        found(record.path.startswith("/api/v4/"))
        params, _, needs, handler = route.find(request.method, record.path.removeprefix("/api/v4"))
        asked = Asked(request, record.payload, params, self.account(self.login) if token else None)
        if "id" in params:
            self._find_project(asked)
        self._require(asked, needs)
        reply = handler(self, asked)
        response = reply if isinstance(reply, web.Response) else web.json_response(reply)
        return self._conditional(request, response, token)

    def _find_project(self, asked):
        name = asked.params["id"].lower()
        if name in self._moved:
            if asked.http.method != "GET":
                raise Answer(405, "Non GET methods are not allowed for moved projects")
            path = asked.http.raw_path.replace(quote(name, safe=""), quote(self._moved[name], safe=""))
            raise Answer(301, "This resource has been moved", {"Location": self.url + path})
        asked.repo = self.repos.get(name)
        found(asked.repo and (asked.user or not asked.repo.private))
        if "iid" in asked.params:
            asked.pull = found(asked.repo.pulls.get(int(asked.params["iid"])))

    def _require(self, asked, needs):
        """`needs` is None, "token", or the least role."""
        if needs and not asked.user:
            raise Answer(401, "401 Unauthorized")
        if asked.user and not {"api", "read_api" if asked.http.method == "GET" else "api"} & set(self.scopes):
            raise Answer(403, "403 Forbidden", error="insufficient_scope")
        if needs in LEVELS and LEVELS.get(asked.repo.roles.get(self.login), 0) < LEVELS[needs]:
            raise Answer(403, "403 Forbidden")

    def _check_git_token(self, token, repo):
        if token != self.token or not {"api", "read_repository"} & set(self.scopes):
            raise Answer(401, "HTTP Basic: Access denied")
