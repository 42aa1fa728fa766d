"""Choosing rules within a number of tokens, for a review and for each of its requests."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import zip_longest

from bot.memory.records import Memory
from bot.review.model_pass import prompt
from bot.review.model_pass.batches import cost
from bot.review.work import FileWork, Work

SHORTEST_RULE = 5
"""In tokens."""
_MOST_MISFITS = 50


class Rules:
    def __init__(self, work: Work) -> None:
        self._work = work
        self._costs: dict[str, int] = {}
        self._exceptions: dict[str | None, list[Memory]] = defaultdict(list)
        """By the rule or the built-in check that they were taught against."""
        self._enforcers: dict[str | None, list[Memory]] = defaultdict(list)
        for memory in work.memories.values():
            if memory.guides and memory.rule:
                (self._exceptions if memory.type == "exception" else self._enforcers)[memory.rule] += [memory]

    def cost(self, memories: Iterable[Memory]) -> int:
        total = 0
        for memory in memories:
            if memory.id not in self._costs:
                self._costs[memory.id] = cost(prompt.memory_entry(memory, self._work.excused.get(memory.id)))
            total += self._costs[memory.id]
        return total

    def choose(self, targets: Collection[FileWork], tokens: int) -> list[Memory]:
        """All that were recalled, if they fit. Else every file's best before any file's second."""
        chosen: dict[str, Memory] = {}
        misfits: set[str] = set()
        for memory in in_turn(target.recalled for target in targets):
            if memory.id in chosen or memory.id in misfits:
                continue
            bundle = {m.id: m for m in self._bundle(memory, targets) if m.id not in chosen}
            if (needed := self.cost(bundle.values())) <= tokens:
                chosen |= bundle
                tokens -= needed
            elif len(misfits) < _MOST_MISFITS:
                misfits.add(memory.id)
            else:
                break
        return list(chosen.values())

    def _bundle(self, memory: Memory, targets: Collection[FileWork]) -> Iterator[Memory]:
        """A rule never goes without its exceptions, nor an exception without its rule."""
        rules = [memory]
        if memory.type == "exception" and memory.rule:
            owner = self._work.memories.get(memory.rule)
            rules += [owner] if owner and owner.guides else self._enforcers[memory.rule]
        for rule in rules:
            keys = () if rule.type == "exception" else (rule.id, rule.rule)
            together = [rule, *(exception for key in keys for exception in self._exceptions[key])]
            yield from (each for each in together if any(target.under(each) for target in targets))


def in_turn(rankings: Iterable[Sequence[Memory]]) -> Iterator[Memory]:
    return (memory for place in zip_longest(*rankings) for memory in place if memory)


def allot(work: Work, targets: Collection[FileWork]) -> None:
    """Cut the files' rankings down to what the review may spend. A rule chosen for one is checked on all."""
    chosen = {memory.id: memory for memory in Rules(work).choose(targets, work.rule_tokens)}
    for target in targets:
        ranked = {memory.id: memory for memory in target.recalled if memory.id in chosen}
        target.recalled = (
            *ranked.values(),
            *(m for m in chosen.values() if m.id not in ranked and target.under(m)),
        )
