"""Proposed rules, with Save, Edit and Decline."""

from collections.abc import Sequence

from bot.learn import proposals
from bot.learn.proposals import Proposal
from bot.memory.actors import name_of
from bot.memory.drafts import clean_text
from bot.memory.words import count, place_words
from bot.slack.blocks import (
    Block,
    Message,
    actions,
    button,
    context,
    field,
    modal,
    paragraphs,
    plain,
    section,
    text_box,
)
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.markup import escape, link
from bot.slack.memory import cards

routes = Routes()

_SHOWN = 5
_LINKS = 4


def blocks(waiting: Sequence[Proposal], surface: str, most: int = _SHOWN) -> list[Block]:
    """The first few. `surface` names the painter that redraws them after a decision."""
    drawn = [block for proposal in waiting[:most] for block in _entry(proposal, surface)]
    if more := len(waiting[most:]):
        drawn.append(context(f"{more:,} more will follow as you decide, or see `precedent proposals`."))
    return drawn


def _entry(proposal: Proposal, surface: str) -> list[Block]:
    suggestion, value = proposal.suggestion, f"{proposal.id}|{surface}"
    scope = suggestion.draft.scope
    about = [
        suggestion.support or f"proposed by {name_of(proposal.proposer)}",
        place_words(scope),
        "worded by the model" if suggestion.by_model else None,
        suggestion.draft.rationale,
    ]
    sources = " · ".join(link(quote.url, quote.author, 40) for quote in suggestion.quotes[:_LINKS])
    return [
        *paragraphs(f"{proposal.id}: {suggestion.draft.text}"),
        context(plain(" · ".join(filter(None, about)), 400), sources),
        *actions(
            button("Save", "proposed_save", value, "primary"),
            button("Edit", "proposed_edit", value),
            button("Decline", "proposed_decline", value),
        ),
    ]


def listing(waiting: Sequence[Proposal], repo: str = "", notes: Sequence[str] = ()) -> Message:
    place = f" for {repo}" if repo else ""
    heading = f"No proposed rules are waiting{place}."
    if waiting:
        heading = f"{count(len(waiting), 'proposed rule')}{place}. None is in force until someone saves it."
    said = [context(plain(note, 500)) for note in notes]
    return Message(heading, [section(escape(heading)), *said, *blocks(waiting, f"proposed:{repo}")])


async def _listing(ctx: Interaction, repo: str) -> Message:
    waiting = await proposals.waiting(ctx.services, ctx.actor.viewer)
    return listing([each for each in waiting if repo in ("", each.suggestion.draft.scope.repo)], repo)


@routes.command("proposals", "`/review proposals` lists the rules that wait for a person.", r"\W*")
async def show(ctx: Interaction, _: str) -> None:
    await ctx.answer(await _listing(ctx, ""))


@routes.paints("proposed")
async def repaint(ctx: Interaction, repo: str) -> None:
    await ctx.replace(await _listing(ctx, repo))


@routes.on("proposed_save")
@routes.on("proposed_reword", text=lambda fields: clean_text(fields.get("text", "")))
async def save(ctx: Interaction) -> None:
    memory = await proposals.save(ctx.caller, ctx.request.part(0), ctx.request.fields.get("text"))
    await ctx.repaint()
    if ctx.request.origin.channel and not ctx.request.origin.ephemeral:
        await ctx.post(cards.card(memory), cards.card_key(memory.id))
    else:
        await ctx.tell(cards.card(memory))


@routes.opens("proposed_edit")
async def edit(ctx: Interaction) -> Block:
    proposal = await proposals.one(ctx.caller, ctx.request.part(0))
    suggestion = proposal.suggestion
    quotes = [
        context(link(quote.url, quote.author, 40), plain(quote.text, 600)) for quote in suggestion.quotes
    ]
    text = field("text", "Rule", text_box(suggestion.draft.text, multiline=True), required=True)
    return modal(f"Edit {proposal.id}", [text, *quotes], "proposed_reword", "Save")


@routes.on("proposed_decline")
async def decline(ctx: Interaction) -> None:
    await proposals.decline(ctx.caller, ctx.request.part(0))
    await ctx.repaint()
