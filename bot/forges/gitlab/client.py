"""GitLab as a `Forge`."""

from bot.forges.gitlab.changes import GitLabChanges
from bot.forges.gitlab.files import GitLabFiles
from bot.forges.gitlab.posting import GitLabPosting
from bot.forges.gitlab.pulls import GitLabPulls


class Client(GitLabChanges, GitLabFiles, GitLabPulls, GitLabPosting):
    pass
