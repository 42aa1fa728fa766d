"""What git says about a folder."""

from bot.forges.links import repo_of_remote
from bot.repos.clone import Clone


def origin_repo(folder: str = ".") -> str | None:
    clone = Clone.find(folder)
    return repo_of_remote(clone.origin_url() or "") if clone else None
