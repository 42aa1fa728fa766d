"""GitLab as a `Forge`."""

from bot.forges.gitlab.changes import GitLabChanges
from bot.forges.gitlab.posting import GitLabPosting
from bot.forges.gitlab.pulls import GitLabPulls


class GitLab(GitLabChanges, GitLabPulls, GitLabPosting):
    pass
