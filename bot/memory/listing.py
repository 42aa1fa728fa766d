"""Choosing and grouping memories for a list, and writing them out as Markdown."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from bot.memory.records import TYPES, Memory, Viewer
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


def group_name(memory: Memory) -> str:
    return memory.scope.repo or "Whole team"


def in_groups(memories: Iterable[Memory]) -> list[Memory]:
    """Team-wide first, then by repository and type."""
    return sorted(memories, key=lambda m: (m.scope.repo or "", TYPES.index(m.type), m.number))


def markdown_rule(memory: Memory) -> str:
    places = [*(f"`{glob}`" for glob in memory.scope.paths), memory.scope.language]
    where = ", ".join(place for place in places if place)
    label = {"incident": "From an incident", "exception": "Exception"}.get(memory.type)
    lead = " ".join(filter(None, [label, where and f"{'in' if label else 'In'} {where}"]))
    rule = f"{lead}: {memory.text}" if lead else memory.text
    why = f" Why: {memory.rationale}" if memory.rationale and memory.type != "exception" else ""
    return " ".join(f"{rule}{why}{' (synthetic)' * memory.synthetic}".split())


def as_markdown(memories: Sequence[Memory]) -> str:
    """The rules in force, fit for an AGENTS.md."""
    groups: dict[str, list[str]] = defaultdict(list)
    for memory in in_groups(memory for memory in memories if memory.guides):
        groups[group_name(memory)].append(f"- {markdown_rule(memory)}")
    sections = (f"## {name}\n\n" + "\n".join(rules) for name, rules in groups.items())
    return "\n\n".join(["# Team conventions", *sections]) + "\n"
