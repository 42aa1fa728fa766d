"""Choosing and grouping memories for a list."""

from collections.abc import Iterable

from bot.memory.markdown_export import as_markdown as as_markdown
from bot.memory.markdown_export import group_name as group_name
from bot.memory.markdown_export import in_groups as in_groups
from bot.memory.records import Memory, Viewer
from bot.memory.words import byline


def select_memories(
    memories: Iterable[Memory],
    viewer: Viewer,
    *,
    type_: str | None = None,
    repo: str | None = None,
    search: str = "",
) -> list[Memory]:
    """`search` keeps the memories that hold all of its words. A repository includes team-wide memories."""
    words = search.lower().split()

    def found(memory: Memory) -> bool:
        text = (
            f"{memory.id} {memory.text} {memory.rationale or ''} {memory.source or ''} {byline(memory)}"
        ).lower()
        return all(word in text for word in words)

    chosen = (
        memory
        for memory in memories
        if viewer.sees(memory)
        and type_ in (None, memory.type)
        and (repo is None or memory.scope.repo in (None, repo))
    )
    return sorted(
        (memory for memory in chosen if not words or found(memory)), key=lambda memory: memory.number
    )
