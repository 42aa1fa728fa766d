"""What every forge can do."""

from collections.abc import Sequence
from typing import Protocol

from bot.errors import Refused
from bot.forges.api import Api
from bot.forges.links import Link
from bot.forges.types import Change, Comment, GitRemote


class Forge(Protocol):
    api: Api

    async def fetch(self, link: Link) -> Change: ...
    async def list_paths(self, repo: str) -> list[str] | None: ...
    async def git_remote(self, repo: str) -> GitRemote: ...
    async def check_token(self) -> None: ...

    async def post_review(self, link: Link, sha: str | None, body: str, comments: Sequence[Comment]) -> str:
        raise Refused("Only a GitHub pull request can take a review. Copy the findings over by hand.")

    async def find_review(self, link: Link, marker: str) -> str | None:
        return None
