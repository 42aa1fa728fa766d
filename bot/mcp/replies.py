"""What the tools return. The SDK publishes these as their output schemas."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import BaseModel

from bot.app.learn.proposals import Proposal
from bot.memory.questions.answers import Answer, answer_heading
from bot.memory.records import Memory
from bot.memory.words import byline, count
from bot.review.report import Review, memory_words, notes, outcome_words

_MOST_RULES = 60
"""More would crowd the agent's context."""


class StoredRule(BaseModel):
    id: str
    type: str
    text: str
    rationale: str | None
    about: str

    @classmethod
    def of(cls, memory: Memory) -> Self:
        return cls(
            id=memory.id, type=memory.type, text=memory.text, rationale=memory.rationale, about=byline(memory)
        )


class Quoted(BaseModel):
    summary: str
    memories: list[StoredRule]
    left_out: int

    @classmethod
    def of(cls, answer: Answer, words_alone: bool) -> Self:
        # Search that was never meant to run is not down.
        heading = answer_heading(replace(answer, degraded=answer.degraded and not words_alone, overview=None))
        if answer.degraded and words_alone:
            heading += " Only words were matched, so other words may find more."
        return cls(summary=heading, **_first(answer.memories))


class Conventions(BaseModel):
    summary: str
    repo: str | None
    path: str
    memories: list[StoredRule]
    left_out: int

    @classmethod
    def of(cls, found: Sequence[Memory], path: str, repo: str | None) -> Self:
        lines = [f"{count(len(found), 'rule') if found else 'Nothing'} stored for {path or 'this code'}."]
        if len(found) > _MOST_RULES:
            lines.append(f"These are the {_MOST_RULES} most specific. Use `ask` for a topic among the rest.")
        if repo is None:
            lines.append("No repository is known, so only team-wide rules apply. Name one with `repo`.")
        return cls(summary=" ".join(lines), repo=repo, path=path, **_first(found))


def _first(found: Sequence[Memory]) -> dict[str, Any]:
    shown = [StoredRule.of(memory) for memory in found[:_MOST_RULES]]
    return {"memories": shown, "left_out": len(found) - len(shown)}


class ReviewReply(BaseModel, extra="allow"):
    """The fields of `precedent review --json`, with a summary and the text of what it cites."""

    summary: str
    status: str
    findings: list[dict[str, Any]]
    cited: list[StoredRule]

    @classmethod
    def of(cls, review: Review, memories: Mapping[str, Memory]) -> Self:
        return cls(
            summary="\n".join([outcome_words(review), memory_words(review), *notes(review)]),
            cited=[StoredRule.of(memories[key]) for key in review.cited if key in memories],
            **review.as_json(),
        )


class Proposed(BaseModel):
    status: Literal["waiting", "known", "decided"]
    message: str
    id: str | None = None
    memory: StoredRule | None = None

    @classmethod
    def of(cls, proposal: Proposal | None) -> Self:
        if proposal is None:
            return cls(status="decided", message="The team has decided on this before, so it was not queued.")
        message = (
            f"{proposal.id} is not a rule until a person saves it: "
            "in Precedent's Home or digest in Slack, or with `precedent proposals`."
        )
        return cls(status="waiting", id=proposal.id, message=message)
