"""`precedent proposals`."""

import textwrap
from collections.abc import Sequence

from bot.caller import Caller
from bot.cli import install
from bot.cli.learn.choosing import ask
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.learn import proposals
from bot.learn.proposals import Proposal
from bot.memory.actors import name_of
from bot.memory.details import memory_json
from bot.memory.drafts import clean_repo
from bot.operating import housekeeping

_QUOTES = 3


def show(terminal: Terminal, proposal: Proposal) -> None:
    suggestion = proposal.suggestion
    draft, scope = suggestion.draft, suggestion.draft.scope
    terminal.emit({
        "text": draft.text, "paths": scope.paths, "language": scope.language, "source": draft.source,
        "repo": scope.repo, "proposal": proposal.id or None, "proposer": name_of(proposal.proposer),
        "rationale": draft.rationale, "support": suggestion.support, "by_model": suggestion.by_model,
        "evidence": [quote.model_dump() for quote in suggestion.quotes],
    })  # fmt: skip
    about = [
        suggestion.support or f"proposed by {name_of(proposal.proposer)}",
        ", ".join(filter(None, [scope.repo or "all repositories", *scope.paths, scope.language])),
        "worded by the model" if suggestion.by_model else None,
        draft.rationale,
    ]
    terminal.say(f"\n{proposal.id}  {draft.text}" if proposal.id else f"\n{draft.text}", bold=True)
    terminal.say(f"    {' · '.join(filter(None, about))}")
    for quote in suggestion.quotes[:_QUOTES]:
        terminal.say(f"    {quote.author}: “{textwrap.shorten(quote.text, 120)}” {quote.url or ''}", dim=True)


def note_next_step(terminal: Terminal, waiting: Sequence[Proposal]) -> None:
    if waiting:
        first = waiting[0].id
        terminal.note(
            f"\nNone is in force until you run `precedent proposals save {first}`. "
            f"`precedent proposals decline {first}` turns one down."
        )


async def pick(terminal: Terminal, caller: Caller, waiting: Sequence[Proposal]) -> None:
    """Asks about each in turn."""
    for proposal in waiting:
        show(terminal, proposal)
        choice = terminal.choose("[s]ave, [e]dit and save, [d]ecline, [l]ater, [q]uit", "sedlq", "l")
        try:
            if choice == "q":
                break
            if choice == "d":
                await proposals.decline(caller, proposal.id)
            elif choice != "l":
                memory = await proposals.save(caller, proposal.id, ask("Rule") if choice == "e" else None)
                terminal.say(f"Remembered as {memory.id}.")
        except Refused as error:
            terminal.complain(str(error))
    left = {each.id for each in await proposals.waiting(caller.services, caller.viewer)}
    note_next_step(terminal, [each for each in waiting if each.id in left])
    await housekeeping.index_changes(caller.services)


async def show_waiting(terminal: Terminal, repo: str | None) -> None:
    repo = clean_repo(repo)
    async with install.opened(terminal) as caller:
        every = await proposals.waiting(caller.services, caller.viewer)
    waiting = [each for each in every if repo is None or each.suggestion.draft.scope.repo in (None, repo)]
    for proposal in waiting:
        show(terminal, proposal)
    if not waiting:
        terminal.say("No proposed rules are waiting.")
    note_next_step(terminal, waiting)


async def _checked(caller: Caller, ids: list[str]) -> list[str]:
    """One wrong id changes nothing."""
    return list(dict.fromkeys([(await proposals.one(caller, each)).id for each in ids]))


async def save_all(terminal: Terminal, ids: list[str], text: str | None) -> None:
    if text is not None and len(ids) > 1:
        raise Refused("--text rewords one proposal. Give one id.")
    async with install.opened(terminal) as caller:
        for proposal_id in await _checked(caller, ids):
            memory = await proposals.save(caller, proposal_id, text)
            terminal.emit(memory_json(memory))
            terminal.say(f"Remembered {proposal_id} as {memory.id}: {memory.text}")
        await housekeeping.index_changes(caller.services)


async def decline_all(terminal: Terminal, ids: list[str]) -> None:
    async with install.opened(terminal) as caller:
        for proposal_id in await _checked(caller, ids):
            await proposals.decline(caller, proposal_id)
            terminal.emit({"proposal": proposal_id, "declined": True})
            terminal.say(f"Declined {proposal_id}. It will not be proposed again.")
