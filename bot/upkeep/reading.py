"""Having the model read chosen code against one rule at a time, within a budget that is stated first."""

import asyncio
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bot.caller import Caller
from bot.diffs.types import FileDiff
from bot.errors import Refused
from bot.kinds import Use
from bot.memory import cues
from bot.memory.records import RULES, Memory, number_in
from bot.memory.rows import missing
from bot.memory.words import type_words
from bot.model.errors import ModelError
from bot.model.tokens import estimate_tokens
from bot.review.breaches import Breaches, find_breaches
from bot.services import Services

Progress = Callable[[str], None]

PER_REQUEST = 1400
"""About what the instructions, a rule and a reply take, in tokens."""
SMALLEST_BUDGET = 2500
_MOST_AT_ONCE = 4
_ROOM_FOR_EACH = 10_000
_MINUTES = 3
"""On a small plan, the budget is what the rate limit lets through in this time."""


@dataclass(frozen=True, slots=True)
class Passage:
    """Code for one request, and the rule to read it against."""

    rule: Memory
    files: Sequence[FileDiff]
    note: str = ""
    title: str | None = None
    commit_messages: Sequence[str] = ()


async def rule_named(caller: Caller, memory_id: str) -> Memory:
    memory = (await caller.memories()).get(f"M{number_in(memory_id, 'M')}")
    if memory is None:
        raise missing(memory_id)
    return breakable(memory)


def breakable(memory: Memory) -> Memory:
    if memory.type not in RULES:
        raise Refused(
            f"Code cannot break a memory of the type {type_words(memory)}. "
            "Choose a convention, an incident or a preference."
        )
    return memory


async def budget_of(services: Services, asked: int | None = None) -> int:
    if not services.model:
        raise Refused("Only a model can read code against a rule. Set GROQ_API_KEY, then try again.")
    return asked or min(services.settings.review_tokens, _MINUTES * await services.model.request_limit())


def tokens_in(file: FileDiff) -> int:
    lines = (f"{line.number} {line.mark} {line.text}" for line in file.lines())
    return estimate_tokens("\n".join([file.path or "", *lines]))


def cut_up(file: FileDiff, most_lines: int) -> FileDiff:
    """A new file is one hunk, which would have to be chosen whole or not at all."""
    hunks = (
        replace(hunk, lines=hunk.lines[start : start + most_lines])
        for hunk in file.hunks
        for start in range(0, len(hunk.lines), most_lines)
    )
    return replace(file, hunks=tuple(hunks))


@dataclass(slots=True)
class Reader:
    services: Services
    repo: str | None
    use: Use
    budget: int
    priority: Literal["review", "background"] = "review"
    spent: int = 0
    stopped: str | None = None
    """Why some passages were not sent."""

    async def read(self, passages: Sequence[Passage], progress: Progress | None = None) -> list[Breaches]:
        """In order. The list is shorter if the budget ran out, or the model stopped answering."""
        read: list[Breaches] = []
        for wave, tokens in self._waves(passages):
            answers = await asyncio.gather(*(self._ask(each, tokens) for each in wave))
            read += answers
            self.spent += sum(each.tokens for each in answers)
            if all(each.unread and not each.tokens for each in answers):
                self.stopped = next(iter(answers[0].unread.values())).rstrip(".")
                break
            if progress and len(read) < len(passages):
                progress(f"Read {len(read)} of {len(passages)}…")
        return read

    async def with_cues(self, rule: Memory, paths: Collection[str]) -> Memory:
        """For a rule that is only on offer, or whose cues are still on their way. These are not stored."""
        if rule.cues or not self.services.model or self.budget - self.spent < 2 * SMALLEST_BUDGET:
            return rule
        try:
            written, tokens = await cues.ask_for_cues(self.services.model, [rule], paths)
        except ModelError as error:
            written, tokens = {}, error.tokens
        self.spent += tokens
        return replace(rule, cues=tuple(written.get(rule.id, ())))

    def _waves(self, passages: Sequence[Passage]) -> Iterator[tuple[Sequence[Passage], int]]:
        """Those that run together share what is left, so that the budget holds whatever they spend."""
        while passages:
            if (left := self.budget - self.spent) < SMALLEST_BUDGET:
                self.stopped = f"past the budget of {self.budget:,} tokens"
                return
            size = min(max(left // _ROOM_FOR_EACH, 1), _MOST_AT_ONCE, len(passages))
            yield passages[:size], left // size
            passages = passages[size:]

    async def _ask(self, passage: Passage, tokens: int) -> Breaches:
        return await find_breaches(
            self.services, passage.files, [passage.rule], use=self.use, repo=self.repo, tokens=tokens,
            conversation=passage.rule.scope.conversation, title=passage.title,
            commit_messages=passage.commit_messages, note=passage.note, priority=self.priority,
        )  # fmt: skip
