"""The four tools that a coding agent gets. Their docstrings are what the agent reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from bot.app import agents, operations, questions
from bot.app.caller import Caller
from bot.app.learn import proposals
from bot.errors import PrecedentError, Refused
from bot.forges.links import repo_of_remote
from bot.mcp.replies import Conventions, Proposed, Quoted, ReviewReply, StoredRule
from bot.memory.drafts import Draft, clean_repo
from bot.memory.records import Scope
from bot.memory.rows import wording
from bot.repos.clone import Clone
from bot.review.sources import Paste, read_paste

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
    def __init__(self, caller: Caller, folder: Path, repo: str | None, *, keeps_proposals: bool) -> None:
        self._caller, self._keeps_proposals = caller, keeps_proposals
        self._clone = clone = Clone.find(folder)
        self._root = (clone.root if clone else folder).resolve()
        self._repo = clean_repo(repo) or repo_of_remote((clone and clone.origin_url()) or "")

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
            return Conventions.of(await agents.conventions(self._caller, place, repo), place, repo)

    async def ask(self, question: str, repo: Repo = None) -> Quoted:
        """Ask what the team has decided about something. The answer quotes stored memories, or has none."""
        with _explained():
            await operations.ready_to_search(self._caller.services)
            answer = await questions.ask(self._caller, question, repo or self._repo)
            return Quoted.of(answer, self._caller.services.words_alone)

    async def review(
        self,
        diff: Annotated[str | None, Field(description="The text of a unified diff, or of some code.")] = None,
        staged: Annotated[bool, Field(description="Only what is staged for the next commit.")] = False,
        revisions: Annotated[str | None, Field(description="Commits, such as main...HEAD.")] = None,
        repo: Repo = None,
    ) -> ReviewReply:
        """Review a change against the team's rules. With no arguments: all that is not committed yet."""
        with _explained():
            source = await self._source(diff, staged, revisions)
            done = await agents.review(self._caller, source, clean_repo(repo) or self._repo, self._clone)
            if done.status == "refused":
                raise Refused(done.error)
            return ReviewReply.of(done, await self._caller.memories())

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
            if not self._keeps_proposals:
                raise Refused("Memory comes from a file here, so no one would see it. Tell the person.")
            globs = tuple(glob.removeprefix(f"{self._root}/") for glob in paths or ())
            scope = Scope(clean_repo(repo) or self._repo, globs, language)
            for memory in await agents.conventions(self._caller, "", scope.repo):
                everywhere = not (memory.scope.paths or memory.scope.language)
                if wording(memory.text) == wording(text) and (everywhere or memory.scope == scope):
                    message = f"{memory.id} says this already."
                    return Proposed(status="known", message=message, memory=StoredRule.of(memory))
            draft = Draft(text, scope=scope, rationale=rationale, source="a coding agent")
            return Proposed.of(await proposals.propose(self._caller, proposals.Suggestion(draft=draft)))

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
