"""GitHub and GitLab on loopback, over real git repositories.

    async with FakeGitHub() as github:
        github.set_files("acme/pay", {"a.py": "x = 1\\n"})
        link = github.open_pull("acme/pay", 412, {"a.py": "x = 2\\n"}, author="ada")
        github.push("acme/pay", 412, {"a.py": "x = 3\\n"})
        github.comment("acme/pay", 412, "Why 3?", author="grace", path="a.py", line=1)

`people.py` has all that a test can do as a person, the same on both. `fail_next` queues a reply for the next
matching request. Give a fake the bot's `clock` where limits, expiry or delays matter.
"""

from tests.fakes.forges.git import Repository
from tests.fakes.forges.github import FakeGitHub
from tests.fakes.forges.gitlab import FakeGitLab

__all__ = ["FakeGitHub", "FakeGitLab", "Repository"]
