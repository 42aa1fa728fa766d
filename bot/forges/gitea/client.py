"""Gitea as a `Forge`."""

from bot.forges.gitea.posting import GiteaPosting


class Client(GiteaPosting):
    pass
