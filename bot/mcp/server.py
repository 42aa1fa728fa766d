"""The four tools that a coding agent gets. Their docstrings are what the agent reads."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

from bot.caller import Caller
from bot.errors import PrecedentError, Refused
from bot.forges.links import repo_of_remote
from bot.learn import committed, proposals
from bot.learn.proposals import Proposal
from bot.memory.drafts import Draft, clean, clean_repo
from bot.memory.records import Memory, Scope
from bot.memory.rows import wording
from bot.memory.words import byline, count
from bot.operating import housekeeping
from bot.repos.clone import Clone
from bot.review import agents
from bot.review.report import Review, memory_words, notes, outcome_words
from bot.review.sources import Paste, read_paste
from bot.talk.questions import asking
from bot.talk.questions.answers import Answer, answer_heading

_MOST_RULES = 60
"""More would crowd the agent's context."""
_LONGEST_WAIT = 20
"""Seconds, for the model's rate limit. Many clients give up on a call after 60."""

# What the tools return. The SDK publishes these as their output schemas.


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
    def of(cls, answer: Answer) -> Self:
        return cls(summary=answer_heading(replace(answer, overview=None)), **_first(answer.memories))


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
    def of(cls, proposal: Proposal | None, reaches_team: bool) -> Self:
        if proposal is None:
            return cls(status="decided", message="The team has decided on this before, so it was not queued.")
        message = (
            f"{proposal.id} is not a rule until a person saves it: "
            "in Precedent's Home or digest in Slack, or with `precedent proposals`."
            if reaches_team
            else f"{proposal.id} waits on this machine alone, where `precedent proposals` can save it. "
            f"The team will not see it. {_relay(proposal.suggestion.draft)}"
        )
        return cls(status="waiting", id=proposal.id, message=message)


_Reply = TypeVar("_Reply", Quoted, Conventions, ReviewReply)


def _relay(draft: Draft) -> str:
    paths = f" Only in {', '.join(draft.scope.paths)}." if draft.scope.paths else ""
    line = f"@Precedent remember: {' '.join(draft.text.split())}{paths}"
    return f"For the team, give the person this line to say to the bot in Slack or on a pull request:\n{line}"


def _noting(notes: list[str], reply: _Reply) -> _Reply:
    return reply.model_copy(update={"summary": "\n".join([reply.summary, *notes])})


_INSTRUCTIONS = (
    "Precedent holds what this team has decided about its code. Call `conventions` before you write or "
    "change a file, and `review` before you finish. When the person states a lasting rule, offer to "
    "`propose` it. You cannot change the team's memory."
)

Repo = Annotated[str | None, Field(description="As owner/name. Default: this clone's origin.")]


@contextmanager
def _explained() -> Iterator[None]:
    """The SDK hides the text of any other exception from the agent."""
    try:
        yield
    except PrecedentError as error:
        raise ToolError(str(error)) from None


class Tools:
    def __init__(self, caller: Caller, folder: Path, repo: str | None, *, from_file: bool) -> None:
        self._caller, self._from_file, self._named_repo = caller, from_file, repo
        self._clone = clone = Clone.find(folder)
        self._unfinished: dict[tuple[Paste, str | None], int] = {}
        """The review that the rate limit last cut short, by its change and repository."""
        if caller.services.model:
            caller.services.model.longest_wait = _LONGEST_WAIT
        self._root = (clone.root if clone else folder).resolve()
        self._repo = clean_repo(repo) or repo_of_remote((clone and clone.origin_url()) or "")

    async def _use_committed(self) -> list[str]:
        """On each call, since the person pulls while the agent runs. Returns what to say of it."""
        services = self._caller.services
        note = None if self._from_file else await committed.use(services, self._clone, self._named_repo)
        return [note.text] if note else []

    async def conventions(
        self,
        path: Annotated[
            str, Field(description="A file or folder, from the repository's root. It need not exist yet.")
        ] = "",
        repo: Repo = None,
    ) -> Conventions:
        """The team's rules for a path, word for word. Call this before you write or change code there."""
        with _explained():
            place, repo = agents.path_in(self._root, path), clean_repo(repo) or self._repo
            said = await self._use_committed()
            return _noting(
                said, Conventions.of(await agents.conventions(self._caller, place, repo), place, repo)
            )

    async def ask(self, question: str, repo: Repo = None) -> Quoted:
        """Ask what the team has decided about something. The answer quotes stored memories, or has none."""
        with _explained():
            said = await self._use_committed()
            await housekeeping.ready_to_search(self._caller.services)
            answer = await asking.ask(self._caller, question, repo or self._repo)
            return _noting(said, Quoted.of(answer))

    async def review(
        self,
        diff: Annotated[str | None, Field(description="The text of a unified diff, or of some code.")] = None,
        staged: Annotated[bool, Field(description="Only what is staged for the next commit.")] = False,
        revisions: Annotated[str | None, Field(description="Commits, such as main...HEAD.")] = None,
        repo: Repo = None,
    ) -> ReviewReply:
        """Review a change against the team's rules. With no arguments: all that is not committed yet."""
        with _explained():
            source, said = await self._source(diff, staged, revisions), await self._use_committed()
            asked = (source, clean_repo(repo) or self._repo)
            number = self._unfinished.pop(asked, None) or await agents.open_review(self._caller, *asked)
            done = await agents.review(self._caller, number, self._clone)
            if done.status == "refused":
                raise Refused(done.error)
            if done.resume_at:
                self._unfinished = {asked: number}
                seconds = max(math.ceil((done.resume_at - self._caller.now).total_seconds()), 1)
                said.append(f"Call `review` again in {seconds} seconds, on the same change, for the rest.")
            return _noting(said, ReviewReply.of(done, await self._caller.memories()))

    async def propose(
        self,
        text: Annotated[str, Field(description="One rule, in a sentence that stands alone.")],
        rationale: Annotated[str | None, Field(description="Why, for whoever decides.")] = None,
        paths: Annotated[list[str] | None, Field(description="Where it holds, as in .gitignore.")] = None,
        language: str | None = None,
        repo: Repo = None,
    ) -> Proposed:
        """Suggest a rule for the team's memory. It has no effect unless a person approves it."""
        with _explained():
            await self._use_committed()
            globs = tuple(glob.removeprefix(f"{self._root}/") for glob in paths or ())
            scope = Scope(clean_repo(repo) or self._repo, globs, language)
            for memory in await agents.conventions(self._caller, "", scope.repo):
                everywhere = not (memory.scope.paths or memory.scope.language)
                if wording(memory.text) == wording(text) and (everywhere or memory.scope == scope):
                    message = f"{memory.id} says this already."
                    return Proposed(status="known", message=message, memory=StoredRule.of(memory))
            draft = Draft(text, scope=scope, rationale=rationale, source="a coding agent")
            if self._from_file:
                raise Refused(
                    f"Memory comes from a file here, so no one would see it. {_relay(clean(draft))}"
                )
            proposal = await proposals.propose(self._caller, proposals.Suggestion(draft=draft))
            return Proposed.of(proposal, await agents.reaches_team(self._caller))

    async def _source(self, diff: str | None, staged: bool, revisions: str | None) -> Paste:
        """A diff is only ever text, never a file's name or a link, so no tool reads outside the clone."""
        if (diff is not None) + staged + bool(revisions) > 1:
            raise Refused("Give only one of `diff`, `staged` and `revisions`.")
        if diff is not None:
            return await read_paste(diff, "an agent's diff")
        if self._clone is None:
            raise Refused("Precedent was not started in a git clone. Give the change as `diff`.")
        read = partial(agents.from_git, self._clone)
        if revisions:
            return await read(revisions, lambda clone: clone.between(revisions))
        return await (
            read("staged changes", Clone.staged) if staged else read("the working tree", Clone.uncommitted)
        )


async def serve_stdio(tools: Tools) -> None:
    server = MCPServer("precedent", instructions=_INSTRUCTIONS, log_level="WARNING")
    reads = ToolAnnotations(read_only_hint=True)
    for tool in (tools.conventions, tools.ask, tools.review):
        server.add_tool(tool, annotations=reads)
    server.add_tool(tools.propose, annotations=ToolAnnotations(destructive_hint=False, idempotent_hint=True))
    await server.run_stdio_async()
