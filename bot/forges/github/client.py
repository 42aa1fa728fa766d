"""GitHub as a `Forge`."""

from bot.forges.github.changes import GitHubChanges
from bot.forges.github.files import GitHubFiles
from bot.forges.github.posting import GitHubPosting
from bot.forges.github.pulls import GitHubPulls


class Client(GitHubChanges, GitHubFiles, GitHubPulls, GitHubPosting):
    pass
