"""`precedent memory check`, and the offer of a check when a rule is taught."""

import shlex
from dataclasses import asdict, replace
from textwrap import indent
from typing import Annotated, Any

from typer import Argument, Option

from bot.caller import Caller
from bot.checks.types import Check
from bot.cli import install
from bot.cli.display import show_memory
from bot.cli.options import Id, Language, Yes
from bot.cli.terminal import Terminal
from bot.cli.upkeep import clone_here
from bot.errors import PrecedentError, Refused
from bot.memory import exclusions, memories
from bot.memory.check_drafts import is_plain, language_for, may_be_check
from bot.memory.drafts import make_check
from bot.memory.json_export import memory_json
from bot.memory.records import Memory
from bot.memory.shown import shown
from bot.operating import housekeeping
from bot.upkeep import check_offers
from bot.upkeep.check_offers import BanUnknown, CheckOffer, CheckPreview, LanguageUnknown, check_words


async def set_check(
    terminal: Terminal,
    memory_id: Id,
    pattern: Annotated[
        str | None, Argument(help="An ast-grep pattern. With none, one is drafted from the rule.")
    ] = None,
    unless: Annotated[str | None, Option(help="Text whose presence in a match excuses it.")] = None,
    language: Language = None,
    ban: Annotated[
        str | None,
        Option(metavar="NAME", help="The call or import that the rule bans, if its words do not tell."),
    ] = None,
    remove: Annotated[bool, Option("--remove", help="Take the check off.")] = False,
    yes: Yes = False,
) -> None:
    pattern = "" if remove else pattern
    if ban and pattern is not None:
        raise Refused("--ban drafts a check, so it goes with neither a pattern nor --remove. Leave one out.")
    async with install.opened(terminal) as caller:
        memory = await memories.editable(caller, memory_id)
        check = make_check(pattern, unless, language or language_for(memory))
        preview: CheckPreview | None
        if pattern is None:
            offer = await _show_offer(terminal, caller, memory, language, ban)
            if not (yes or (terminal.interactive and terminal.confirm("Use this check?"))):
                return terminal.note(
                    "Nothing was saved. Add --yes to save it, or give a pattern of your own."
                )
            check, preview, exempt = offer.draft.check, offer.preview, offer.exempt
        else:
            code = clone_here(memory.scope.repo) if check else None
            exempt, caveat = await exclusions.for_check(None, memory, check, code.languages if code else ())
            if caveat:
                terminal.tell(caveat)
            narrowed = replace(memory, scope=exclusions.without(memory.scope, exempt))
            preview = await try_on_clone(terminal, caller, narrowed, check)
        await memories.set_check(caller.seeing(shown(memory)), memory.id, check, exempt)
        memory = (await memories.details(caller, memory.id)).memory
        terminal.emit(memory_json(memory) | _matches_json(preview))
        show_memory(terminal, memory, f"Updated {memory.id}")
        return await housekeeping.index_changes(caller.services)


def _matches_json(preview: CheckPreview | None) -> dict[str, Any]:
    found = preview.violations if preview else None
    return {"violations": None if found is None else [*map(asdict, found)]}


def _show_preview(terminal: Terminal, preview: CheckPreview) -> None:
    terminal.tell("\n    ".join([preview.summary, *preview.samples]))


async def try_on_clone(
    terminal: Terminal, caller: Caller, memory: Memory, check: Check | None
) -> CheckPreview | None:
    """For a pattern that a person wrote, which is saved without waiting for a mirror."""
    if check is None or (code := clone_here(memory.scope.repo)) is None:
        return None
    [preview] = await check_offers.preview(caller, memory, [check], code)
    _show_preview(terminal, preview)
    return preview


async def _show_offer(
    terminal: Terminal, caller: Caller, memory: Memory, language: str | None, ban: str | None = None
) -> CheckOffer:
    code = await check_offers.codebase_for(caller, memory.scope.repo, clone_here(memory.scope.repo))
    try:
        offer = await check_offers.offer(caller, memory, code, language, ban)
    except BanUnknown as error:
        return await _show_offer(terminal, caller, memory, language, _ask_for_ban(terminal, memory, error))
    except LanguageUnknown as error:
        raise Refused(
            f"{error} Run `precedent memory check {memory.id}` in a clone, or with --language."
        ) from None
    tell, draft = terminal.tell, offer.draft
    tell(f"A check for {memory.id} would flag {check_words(draft.check)}. {offer.caveat or ''}".rstrip())
    for label, examples in (("It matches", draft.violating), ("It passes", draft.compliant)):
        if examples:
            tell(f"{label} the model's example:\n{indent(examples[0], '    ')}")
    _show_preview(terminal, offer.preview)
    if offer.record:
        tell(offer.record)
    return offer


def _ask_for_ban(terminal: Terminal, memory: Memory, unknown: BanUnknown) -> str:
    numbered = {str(number): name for number, name in enumerate(unknown.names, 1)}
    if terminal.interactive:
        listed = "".join(f"\n  {number}. {name}" for number, name in numbered.items())
        question = f"{unknown}{listed}\nFlag every use of which one? [number, or Enter for none]"
        if name := numbered.get(terminal.choose(question, "".join(numbered), "n")):
            return name
    raise Refused(
        f"{unknown} If it does, say which, as in `precedent memory check {memory.id} --ban "
        f"{shlex.quote(unknown.names[0])}`. Or set GROQ_API_KEY to have a model draft a check, or write the "
        "pattern yourself."
    )


def is_on_offer(caller: Caller, memory: Memory) -> bool:
    return may_be_check(memory) if caller.services.model else is_plain(memory)


async def offer_check(terminal: Terminal, caller: Caller, memory: Memory) -> None:
    """The rule is saved by now, so nothing here fails the command."""
    if not (terminal.interactive and is_plain(memory)):
        how = "This can be a check" if is_plain(memory) else "The model may be able to make this a check"
        return terminal.say(f"{how}. See what it would match with `precedent memory check {memory.id}`.")
    try:
        offer = await _show_offer(terminal, caller, memory, None)
    except PrecedentError as error:
        return terminal.note(str(error))
    if not terminal.confirm("Use this check?"):
        return None
    await memories.set_check(caller.seeing(shown(memory)), memory.id, offer.draft.check, offer.exempt)
    return terminal.say(f"{memory.id} now has that check.")
