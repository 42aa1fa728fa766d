"""Who is acting, and what they may do."""

import re
from dataclasses import dataclass, field
from typing import Literal, get_args

from bot.errors import NotAllowed
from bot.memory.records import Memory, Scope, Viewer

_SIGNATURE = re.compile(r"(.*) <([^<>]+)>", re.DOTALL)


def name_of(signature: str) -> str:
    found = _SIGNATURE.fullmatch(signature)
    return found[1] if found else signature


def id_of(signature: str) -> str:
    found = _SIGNATURE.fullmatch(signature)
    return found[2] if found else signature


def not_allowed(repo: str | None) -> str:
    return f"{repo} is not allowed here. Ask an admin to add it with `/review config`."


Right = Literal["review", "propose", "write", "write_team", "forget", "import", "admin"]
ALL_RIGHTS: frozenset[Right] = frozenset(get_args(Right))
_REFUSALS: dict[Right, str] = {
    "review": "You may not ask for reviews here. Ask a member of the team.",
    "propose": "You may not propose rules here. Ask a member of the team.",
    "write": "Only members of the team may teach or decide. Ask one of them.",
    "write_team": "Only the people that an admin named may write team-wide memory. "
    "Choose a repository, or ask one of them.",
    "import": "Only the people that an admin named may import memories. Ask one of them.",
    "admin": "Only a workspace admin can limit repositories or name people. Ask one to set this.",
}


@dataclass(frozen=True, slots=True)
class Actor:
    """Unless given more, an actor may only read team-wide memory."""

    signature: str
    """As the ledger keeps it: `Ada <U1>` from Slack, `ada <github:ada>` from a forge, or a login name."""
    viewer: Viewer = field(default_factory=lambda: Viewer(repos=()))
    rights: frozenset[Right] = frozenset()

    @property
    def id(self) -> str:
        return id_of(self.signature)

    def wrote(self, memory: Memory) -> bool:
        return id_of(memory.author) == self.id

    def require(self, right: Right) -> None:
        if right not in self.rights:
            raise NotAllowed(_REFUSALS[right])

    def require_repo(self, repo: str | None) -> None:
        if not self.viewer.may_use(repo):
            raise NotAllowed(not_allowed(repo))

    def may_write(self, scope: Scope) -> bool:
        team_wide = scope.repo is None and scope.conversation is None
        return ("write_team" if team_wide else "write") in self.rights and self.viewer.may_use(scope.repo)

    def require_scope(self, scope: Scope) -> None:
        self.require_repo(scope.repo)
        if not self.viewer.reaches(None, scope.conversation):
            raise NotAllowed(
                "A private memory can be written only in its own conversation. Leave that one out."
            )
        self.require("write" if scope.repo or scope.conversation else "write_team")

    def require_change(self, memory: Memory) -> None:
        if not self.wrote(memory):
            self.require_scope(memory.scope)

    def require_forget(self, memory: Memory) -> None:
        if not ("forget" in self.rights or self.wrote(memory)):
            raise NotAllowed(
                f"Only its author and the people that an admin named may remove {memory.id}. Ask one of them."
            )
