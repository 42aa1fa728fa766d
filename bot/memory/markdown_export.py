"""Memories as Markdown that is fit for an AGENTS.md, and the way back from it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from bot.diffs.languages import canonical_language
from bot.errors import Refused
from bot.memory.records import TYPES, Memory

_TITLE = "Team conventions"
_WHOLE_TEAM = "Whole team"
_LABELS = {"incident": "From an incident", "exception": "Exception"}
_SPECIAL = r"[\\<#>+*.)\[~|-]"
# Markdown would hide a comment or a tag, and would take these openings for the start of a block.
_TO_ESCAPE = re.compile(
    rf"(`[^`]*`)|\\(?={_SPECIAL})|<(?=[!/?A-Za-z])|^(?:[#>~]|[-+*](?=[ -])|\[(?=.\] ))|(?<=^\d)[.)](?= )"
)
_ESCAPED = re.compile(rf"(`[^`]*`)|\\({_SPECIAL})")
_LEAD = re.compile(
    rf"(?:({'|'.join(_LABELS.values())})(?: in |(?=:))|In )((?:`[^`]+`(?:, )?)*)([a-z-]*): (.+)"
)


@dataclass(frozen=True, slots=True)
class ExportedRule:
    line: int
    repo: str | None
    written: str


def group_name(memory: Memory) -> str:
    return memory.scope.repo or _WHOLE_TEAM


def in_groups(memories: Iterable[Memory]) -> list[Memory]:
    """Team-wide first, then by repository and type."""
    return sorted(memories, key=lambda m: (m.scope.repo or "", TYPES.index(m.type), m.number))


def markdown_rule(memory: Memory) -> str:
    places = [*(f"`{glob}`" for glob in memory.scope.paths), memory.scope.language]
    where = ", ".join(place for place in places if place)
    label = _LABELS.get(memory.type)
    lead = " ".join(filter(None, [label, where and f"{'in' if label else 'In'} {where}"]))
    rule = f"{lead}: {memory.text}" if lead else memory.text
    why = f" Why: {memory.rationale}" if memory.rationale and memory.type != "exception" else ""
    return " ".join(f"{rule}{why}{' (synthetic)' * memory.synthetic}".split())


def as_markdown(memories: Sequence[Memory]) -> str:
    """The rules in force. An exception for one piece of code is left out, since it would read as wider."""
    groups: dict[str, list[str]] = defaultdict(list)
    for memory in in_groups(memory for memory in memories if memory.guides and not memory.code):
        escaped = _TO_ESCAPE.sub(lambda found: found[1] or f"\\{found[0]}", markdown_rule(memory))
        groups[group_name(memory)].append(f"- {escaped}")
    sections = (f"## {name}\n\n" + "\n".join(rules) for name, rules in groups.items())
    return "\n\n".join([f"# {_TITLE}", *sections]) + "\n"


def split_export(text: str) -> tuple[list[ExportedRule], str]:
    """The exported rules in a file, which may hold more, and the file with their lines left blank."""
    lines = [*re.split(r"\r\n?|\n", text), ""]
    rules, titled, group = [], False, None
    for at, line in enumerate(lines[:-1]):
        if line.startswith("#"):
            titled = line.rstrip() == f"# {_TITLE}" or (titled and line.startswith("##"))
            named = re.fullmatch(rf"## ({_WHOLE_TEAM}|[a-z0-9_.-]+(?:/[a-z0-9_.-]+)+) *", line)
            group = named[1] if named and titled else None
        elif group and line.startswith("- ") and lines[at + 1][:1] in ("", "-", "#"):
            written = _ESCAPED.sub(lambda found: found[1] or found[2], line[2:].strip())
            rules.append(ExportedRule(at + 1, None if group == _WHOLE_TEAM else group, written))
            lines[at] = ""
    return rules, "\n".join(lines)


def exported_fields(rule: ExportedRule) -> dict[str, Any]:
    """The rule as a line of JSON Lines would give it."""
    text = rule.written.removesuffix(" (synthetic)")
    fields: dict[str, Any] = {"repo": rule.repo, "synthetic": text != rule.written}
    if (lead := _LEAD.fullmatch(text)) and (not lead[3] or _is_language(lead[3])):
        types = {label: name for name, label in _LABELS.items()}
        fields |= {
            "type": types.get(lead[1]),
            "paths": re.findall(r"`([^`]+)`", lead[2]),
            "language": lead[3],
        }
        text = lead[4]
    text, _, why = text.partition(" Why: ")
    return fields | {"text": text, "rationale": why or None}


def _is_language(word: str) -> bool:
    try:
        return canonical_language(word) == word
    except Refused:
        return False
