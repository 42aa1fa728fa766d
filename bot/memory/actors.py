"""Who is acting, and what they may do."""

import re
from dataclasses import dataclass, field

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


@dataclass(frozen=True, slots=True)
class Actor:
    signature: str
    """As the ledger keeps it: `Name <Slack id>`, or a login name."""
    viewer: Viewer = field(default_factory=Viewer)
    may_forget: bool = True
    may_import: bool = True
    may_write_team: bool = True

    @property
    def id(self) -> str:
        return id_of(self.signature)

    def wrote(self, memory: Memory) -> bool:
        return id_of(memory.author) == self.id

    def require_repo(self, repo: str | None) -> None:
        if not self.viewer.may_use(repo):
            raise NotAllowed(not_allowed(repo))

    def may_write(self, scope: Scope) -> bool:
        team_wide = scope.repo is None and scope.conversation is None
        return self.may_write_team if team_wide else self.viewer.may_use(scope.repo)

    def require_scope(self, scope: Scope) -> None:
        self.require_repo(scope.repo)
        if not self.viewer.reaches(None, scope.conversation):
            raise NotAllowed(
                "A private memory can be written only in its own conversation. Leave that one out."
            )
        if not self.may_write(scope):
            raise NotAllowed(
                "Only the people that an admin named may write team-wide memory. "
                "Choose a repository, or ask one of them."
            )

    def require_change(self, memory: Memory) -> None:
        if not self.wrote(memory):
            self.require_scope(memory.scope)

    def require_forget(self, memory: Memory) -> None:
        if not (self.may_forget or self.wrote(memory)):
            raise NotAllowed(
                f"Only its author and the people that an admin named may remove {memory.id}. Ask one of them."
            )

    def require_import(self) -> None:
        if not self.may_import:
            raise NotAllowed("Only the people that an admin named may import memories. Ask one of them.")
