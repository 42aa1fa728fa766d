"""Why a review did not flag a rule, with each remedy one press away."""

import re

from bot.caller import Caller
from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.memory.actors import name_of
from bot.memory.words import count
from bot.slack.blocks import Block, Message, actions, button, context, paragraphs, plain, section
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.markup import escape
from bot.slack.memory.blocks import as_shown, showing, whole
from bot.slack.upkeep.trials import breach
from bot.upkeep import misses
from bot.upkeep.misses import Remedy

routes = Routes()

_HELP = "`/review why R7 M12` says why a review did not flag a rule, and offers to mend it."
_ASKED = r"(R\d+)\W+(M\d+)\W*"
_BREACHES_SHOWN = 8


@routes.command("why", _HELP, _ASKED)
async def ask_why(ctx: Interaction, text: str) -> None:
    if asked := re.fullmatch(_ASKED, unwrap(text).strip(), re.IGNORECASE):
        await ctx.answer(await answer(ctx, asked[1], asked[2]))
    elif len(text.split()) > 2:
        await ctx.later("talk")
    else:
        raise Refused("Name a review and a rule, as in `/review why R7 M12`.")


async def answer(ctx: Interaction, review_id: str, memory_id: str, done: str | None = None) -> Message:
    found = await misses.explain(ctx.caller, review_id, memory_id)
    place = f"{found.review.id}|{found.rule.id}"
    blocks = [*paragraphs(found.words), *whole(found.rule)]
    blocks += paragraphs("\n".join(each.words for each in found.remedies if each.action != "check"))
    blocks += [context(plain(done))] if done else []
    return Message(found.detail, blocks + actions(*(_button(each, place) for each in found.remedies)))


def _button(remedy: Remedy, place: str) -> Block:
    if remedy.action == "check":
        return button(remedy.label, "miss_check", place)
    memory = remedy.memory
    value = f"{place}|{remedy.action}|{memory.id}"
    return showing(button(remedy.label, f"miss_mend#{remedy.action}{memory.id}", value), memory)


@routes.paints("miss")
async def repaint(ctx: Interaction, _: str) -> None:
    await ctx.replace(await answer(ctx, ctx.request.part(0), ctx.request.part(1)))


@routes.on("miss_mend")
async def mend(ctx: Interaction) -> None:
    review_id, rule_id, *chosen = map(ctx.request.part, range(4))
    remedies = (await misses.explain(ctx.caller, review_id, rule_id)).remedies
    # After a double click, or a colleague's, the remedy is no longer on offer.
    if (remedy := next((each for each in remedies if [each.action, each.memory.id] == chosen), None)) is None:
        return await ctx.repaint("miss")

    async def change(caller: Caller) -> None:
        done = f"{name_of(ctx.actor.signature)} changed it: {await misses.mend(caller, remedy)}"
        await ctx.replace(await answer(ctx, review_id, rule_id, done))

    await as_shown(ctx, change, surface="miss")
    return None


@routes.on("miss_check")
async def ask_for_check(ctx: Interaction) -> None:
    await ctx.tell(f"Checking {ctx.request.part(0)} against {ctx.request.part(1)}…")
    await ctx.later("run_miss_check")


@routes.on("run_miss_check")
async def run_check(ctx: Interaction) -> None:
    found = await misses.check_now(ctx.caller, ctx.request.part(0), ctx.request.part(1))
    blocks = [section(escape(found.words))]
    blocks += [section(breach(finding, found.rule.text)) for finding in found.findings[:_BREACHES_SHOWN]]
    if (more := len(found.findings) - _BREACHES_SHOWN) > 0:
        blocks.append(context(f"And {count(more, 'more breach', 'more breaches')}."))
    message = Message(found.words, blocks)
    await (
        ctx.tell(message) if ctx.request.origin.ephemeral else ctx.post(message, f"reply:{ctx.request.key}")
    )
