"""What goes into a request beside its code: the description, memories and context, each within its share."""

from collections.abc import Sequence
from itertools import zip_longest

from bot.checks.taught import applies_to
from bot.memory.records import Memory
from bot.review.model_pass import prompt
from bot.review.model_pass.batches import Batch, cost
from bot.review.work import FileWork, Work

_MEMORY_SHARE = 0.22
_LEAST_MEMORY = 1500
"""Characters. A small change would otherwise leave room for hardly a rule."""
_CONTEXT_SHARE = 0.3
_LEAST_ABOUT, _MOST_ABOUT = 800, 6000
_ID_COST = 4


def about_change(work: Work, room: int, code: int) -> list[str]:
    """The same for every request of a review. `code` is all that is to be sent, and `room` what one holds."""
    characters = min(max(_LEAST_ABOUT, room // 3, (room - code) * 2), _MOST_ABOUT)
    paths = [f"{each.file.path} ({each.file.change})" for each in work.files if each.file.path]
    seen_whole = code <= room // 2 and not any(each.cached or each.file.skipped for each in work.files)
    commits = "\n".join(
        message.strip()[: max(characters // len(work.commit_messages), 100)]
        for message in work.commit_messages
    )
    return prompt.about_change(
        {
            "Title": (work.review.title or "")[:300],
            "Description": (work.description or "")[:characters],
            "Commit messages": commits[: characters // 2],
            "All changed files": None
            if seen_whole or len(paths) < 2
            else _listed(paths, max(characters, room)),
        }
    )


def _listed(paths: Sequence[str], characters: int) -> str:
    text = ", ".join(paths)
    return (
        text
        if len(text) <= characters
        else f"{text[:characters].rpartition(', ')[0]}, … ({len(paths)} in all)"
    )


def _wanted(target: FileWork) -> list[Memory]:
    """A rule whose check has fired here is enforced already. One whose check is quiet comes last."""
    fired = {spotted.finding.rule for spotted in target.checked}
    memories = (memory for memory in target.recalled if memory.id not in fired)
    return sorted(
        memories, key=lambda memory: bool(memory.check and applies_to(memory.check, target.file.language))
    )


def memory_reserve(targets: Sequence[FileWork], room: int) -> int:
    """What packing must leave free."""
    memories = {memory.id: memory for target in targets for memory in target.recalled}
    needed = sum(cost(prompt.memory_entry(memory)) + _ID_COST * len(targets) for memory in memories.values())
    return min(needed, int(room * _MEMORY_SHARE))


def add_memories(batch: Batch, system: str, room: int) -> None:
    """Every file's best before any file's second. A memory is sent once, however many files it is for."""
    rest = len(system) + len(batch.text((), ()))
    share = max(rest * _MEMORY_SHARE / (1 - _MEMORY_SHARE), _LEAST_MEMORY)
    sent, targets = set[str](), list(batch.supplied)
    for place, memories in enumerate(zip_longest(*map(_wanted, targets))):
        for target, memory in ((t, m) for t, m in zip(targets, memories, strict=True) if m):
            entry = "" if memory.id in sent else prompt.memory_entry(memory)
            tokens, characters = cost(entry) + _ID_COST, len(entry) + len(memory.id) + 2
            if batch.tokens + tokens <= room and (characters <= share or place == 0):
                batch.supplied[target].append(memory)
                batch.tokens += tokens
                share -= characters
                sent.add(memory.id)


def add_context(batch: Batch, system: str, room: int) -> None:
    """Only into room that the code and memories left. Every hunk's most useful snippet comes first."""
    rest = len(system) + len(batch.text((), ()))
    share = rest * _CONTEXT_SHARE / (1 - _CONTEXT_SHARE)
    wanted = [(snippet, piece.target) for piece in batch.pieces for snippet in piece.context]
    for snippet, target in sorted(wanted, key=lambda each: each[0].kind != "enclosing"):
        text = prompt.context_lines(snippet)
        if snippet not in batch.context and len(text) < share and batch.tokens + cost(text) <= room:
            batch.context[snippet] = target
            batch.tokens += cost(text)
            share -= len(text) + 1
