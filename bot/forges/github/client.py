"""GitHub as a `Forge`."""

from bot.forges.github.changes import GitHubChanges
from bot.forges.github.posting import GitHubPosting
from bot.forges.github.pulls import GitHubPulls


class Client(GitHubChanges, GitHubPulls, GitHubPosting):
    pass
