"""How memories are described to people, in Slack and in the terminal alike."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from bot.diffs.paths import are_test_paths
from bot.memory.actors import name_of
from bot.memory.records import Memory, Scope


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def first_few(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y}"


def type_words(memory: Memory) -> str:
    name = f"{memory.kind} mute" if memory.type == "mute" else memory.type
    return f"synthetic {name}" if memory.synthetic else name


def tag(memory: Memory) -> str:
    """Its id, for places that show no byline."""
    return f"{memory.id} (synthetic)" if memory.synthetic else memory.id


def credit(memory: Memory) -> str:
    author = name_of(memory.author)
    return f"{name_of(memory.said_by)} (saved by {author})" if memory.said_by else author


def citation(memory: Memory, message: str) -> str:
    source = f"From {memory.id}, {type_words(memory)}, {credit(memory)}, {day(memory.created_at)}"
    return source if memory.text == message else f'{source}: "{memory.text}"'


def path_words(scope: Scope) -> str:
    def listed(globs: tuple[str, ...]) -> str:
        if are_test_paths(globs):
            return "test folders and test files"
        return ", ".join(globs if len(globs) <= 8 else (*globs[:6], f"{len(globs) - 6:,} more paths"))

    left_out = f"except {listed(scope.excluded)}" if scope.excluded else ""
    return f"{listed(scope.included)} {left_out}".strip()


def place_words(scope: Scope, no_repo: str = "all repositories") -> str:
    parts = [scope.repo or no_repo, path_words(scope), scope.language, scope.conversation and "only here"]
    return ", ".join(filter(None, parts))


def scope_words(memory: Memory) -> str:
    if memory.type == "mute":
        return place_words(memory.scope, "reviews with no repository")
    code = memory.code and (memory.code if len(memory.code) <= 60 else f"{memory.code[:59]}…")
    return place_words(memory.scope) + (f", only the code `{code}`" if code else "")


def byline(memory: Memory) -> str:
    """Everything about a memory but its text and source."""
    flags = {
        f"{memory.severity} severity": memory.severity,
        "pinned": memory.pinned,
        "disabled": memory.disabled,
        "has a check": memory.check,
    }
    if memory.until:
        flags[f"{'ended' if memory.ended else 'until'} {day(memory.until)}"] = True
    parts = [type_words(memory), scope_words(memory), f"{credit(memory)}, {day(memory.created_at)}"]
    return " · ".join([*parts, *(flag for flag, applies in flags.items() if applies)])


def overruled_words(mute: Memory, rule: Memory) -> str:
    return (
        f"{mute.kind} findings that cite {rule.id} stay visible, since a rule outranks a mute: “{rule.text}”"
    )


def gone_words(memory_id: str, by: str | None = None) -> str:
    who = f" {name_of(by)} removed it." if by else ""
    return f"{memory_id} is gone from memory.{who} Earlier Slack messages that quote it remain."


def table(rows: Sequence[Mapping[str, object]]) -> str:
    """Fixed-width text, headed by the first row's keys: a column of labels, then figures."""
    cells = [
        [str(cell).replace("_", " ") for cell in line] for line in (rows[0], *(row.values() for row in rows))
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) for first, *rest in cells
    )
