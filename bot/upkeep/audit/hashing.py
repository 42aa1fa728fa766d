"""Salted hashes that stand for names and checks in what an audit stores, so that forgetting is complete."""

import hashlib
from dataclasses import dataclass
from importlib.metadata import version
from typing import Self

from sqlmodel import Session

from bot.checks.whole_files import AnyCheck
from bot.memory.records import Memory, Scope
from bot.store import state


@dataclass(frozen=True, slots=True)
class Hasher:
    salt: str

    @classmethod
    def load(cls, db: Session) -> Self:
        return cls(state.get(db, "ledger")["salt"])

    def of(self, text: str) -> str:
        return hashlib.sha256(f"{self.salt}{text}".encode(errors="replace")).hexdigest()[:16]

    def of_check(self, check: AnyCheck, scope: Scope) -> str:
        parts = (
            [check]
            if isinstance(check, str)
            else [check.language, check.pattern, check.unless, check.by_name, check.instead, check.within]
        )
        return self.of(repr([*parts, scope.paths, scope.language]))

    def of_rule(self, memory: Memory) -> str:
        return self.of(repr([memory.text, memory.rationale, memory.scope.paths, memory.scope.language]))

    @property
    def release(self) -> str:
        """Another release may match other code, so it must not trust this one's cache."""
        return self.of(version("precedent-bot"))
