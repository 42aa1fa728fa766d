"""What a fake forge holds."""

from dataclasses import dataclass, field
from datetime import datetime

from tests.fakes.forges.git import HostedRepository


@dataclass(frozen=True)
class FakeAccount:
    id: int
    login: str
    bot: bool


@dataclass
class FakeChange:
    base: str
    sha: str
    before: dict
    after: dict
    commits: list
    """The id and message of each, oldest first."""
    diff: bytes
    files: list
    made_at: datetime
    omit: tuple = ()

    def file(self, path):
        return next((file for file in self.files if file.path == path), None)


@dataclass(eq=False)
class FakePull:
    number: int
    author: FakeAccount
    created_at: datetime
    updated_at: datetime
    title: str = "A change"
    body: str | None = None
    state: str = "open"
    draft: bool = False
    labels: tuple = ()
    fork: bool = False
    locked: bool = False
    base: str | None = None
    """The branch that it is for, if not the default one."""
    branch: str = ""
    """Its own."""
    pipeline: dict | None = None
    """GitLab's head pipeline."""
    versions: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    pending: set = field(default_factory=set)
    """Who has a review that is started and not submitted."""
    turn: int = 0
    """Orders the updates within one tick of the clock."""

    @property
    def change(self):
        return self.versions[-1]

    def version(self, sha):
        return next((change for change in self.versions[::-1] if change.sha == sha), None)

    def threads(self):
        """Each first comment, with its replies."""
        firsts = [comment for comment in self.comments if not comment.parent]
        return [[first, *(other for other in self.comments if other.parent is first)] for first in firsts]


@dataclass(eq=False)
class FakeComment:
    id: int
    pull: FakePull = field(repr=False)
    author: FakeAccount
    body: str
    created_at: datetime
    updated_at: datetime
    turn: int
    parent: "FakeComment | None" = field(default=None, repr=False)
    path: str | None = None
    line: int | None = None
    side: str = "new"
    start_line: int | None = None
    change: FakeChange | None = field(default=None, repr=False)
    """The last version in which its line stood unchanged."""
    review: int | None = None
    resolved_by: FakeAccount | None = None

    @property
    def first(self):
        return self.parent or self

    @property
    def outdated(self):
        return bool(self.first.path) and self.first.change is not self.pull.change


@dataclass
class FakeRepo:
    id: int
    name: str
    git: HostedRepository
    private: bool = False
    branch: str = "main"
    head: str | None = None
    files: dict = field(default_factory=dict)
    branches: dict = field(default_factory=dict)
    """The head of each other branch."""
    pulls: dict = field(default_factory=dict)
    changes: dict = field(default_factory=dict)
    """Commits by their id, and comparisons by `base...head`."""
    roles: dict = field(default_factory=dict)
    statuses: list = field(default_factory=list)

    def comments(self):
        return [comment for pull in self.pulls.values() for comment in pull.comments]

    def tip(self, branch):
        return self.head if branch in (None, self.branch) else self.branches[branch]

    def has_commit(self, sha):
        return sha == self.head or sha in self.changes or any(p.version(sha) for p in self.pulls.values())


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    payload: object = None
    status: int | None = None
