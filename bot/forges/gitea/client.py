"""Gitea as a `Forge`."""

from bot.forges.gitea.files import GiteaFiles
from bot.forges.gitea.posting import GiteaPosting


class Client(GiteaFiles, GiteaPosting):
    pass
