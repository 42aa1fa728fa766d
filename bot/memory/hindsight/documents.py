"""A memory as Hindsight holds it."""

import hashlib
from collections.abc import Iterable
from typing import Any

from bot.memory.records import Memory


def content(memory: Memory) -> str:
    return f"{memory.text}\n{memory.rationale}" if memory.rationale else memory.text


def shelf(memory: Memory) -> str:
    """A document's one tag. A search names its candidates' shelves, so nothing else crowds them out."""
    scope = memory.scope
    role = "disabled" if memory.disabled else memory.type
    paths = "|paths" if scope.paths else ""
    return f"{role}|{scope.repo or ''}|{scope.language or ''}|{scope.conversation or ''}{paths}"


def stamp(memory: Memory) -> str:
    """Tells a current document from a stale one. A version would not, after a ledger is restored."""
    return hashlib.sha256("\n".join([shelf(memory), content(memory), *memory.cues]).encode()).hexdigest()[:16]


def parts(memory: Memory) -> list[dict[str, Any]]:
    """The parts of its one document. Cues are embedded apart, since they would blur what its words mean."""
    return [
        {
            "document_id": memory.id,
            "content": text,
            "tags": [shelf(memory)],
            "metadata": {"stamp": stamp(memory)},
            # Otherwise Hindsight embeds today's date along with the text.
            "timestamp": "unset",
        }
        for text in filter(None, [content(memory), " ".join(memory.cues)])
    ]


class Candidates:
    """The memories that one search may return."""

    def __init__(self, memories: Iterable[Memory]) -> None:
        self.by_id = {memory.id: memory for memory in memories}
        self.shelves = sorted({shelf(memory) for memory in self.by_id.values()})
        self.indexed = {memory.id for memory in self.by_id.values() if memory.indexed}
