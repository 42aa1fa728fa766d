"""Make it a check: a drafted pattern for a person to confirm, or a form to write one."""

import json
from collections.abc import Mapping

from bot.app import memories
from bot.checks.types import Check
from bot.diffs.secrets import redact
from bot.errors import PrecedentError, Refused
from bot.memory.drafts import make_check
from bot.slack.blocks import Block, Message, actions, button, context, plain, section
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.forms import field, modal, text_box
from bot.slack.markup import code, code_block, escape
from bot.slack.memories.cards import clicked_memory

routes = Routes()

_VALUE_SIZE = 2000


@routes.on("draft_check")
async def draft(ctx: Interaction) -> None:
    memory = await memories.editable(ctx.caller, ctx.request.part(0))
    by_hand = button("Write my own", "write_check", f"{memory.id}|checked:{memory.id}")
    try:
        proposal = await memories.propose_check(ctx.caller, memory)
        check = proposal.check
        value = f"{memory.id}|checked:{memory.id}|{json.dumps([check.pattern, check.unless, check.language])}"
        if len(value) > _VALUE_SIZE:
            raise Refused(
                "The drafted pattern is too long to be useful. Try again, or write the pattern yourself."
            )
    except PrecedentError as error:
        return await ctx.tell(Message(str(error), [section(escape(str(error))), *actions(by_hand)]))
    excuse = f"unless the match has {code(check.unless)}\n" if check.unless else ""
    blocks = [
        section(
            f"*A check for {memory.id}* in {check.language}\n{code_block(check.pattern, 1000)}\n{excuse}"
        ),
        section(
            f"It matches the offending code, and not this fix:\n{code_block(redact(proposal.fixed_code))}"
        ),
        context(proposal.record),
        *actions(button("Confirm check", "confirm_check", value, "primary"), by_hand),
    ]
    return await ctx.tell(Message(f"A check for {memory.id}", blocks))


@routes.on("confirm_check")
async def confirm(ctx: Interaction) -> None:
    check = make_check(*json.loads(ctx.request.value.split("|", 2)[2]))
    await memories.set_check(ctx.caller, ctx.request.part(0), check)
    await ctx.repaint()


@routes.paints("checked")
async def report_check(ctx: Interaction, _: str) -> None:
    memory = (await clicked_memory(ctx)).memory
    words = (
        f"{memory.id} now has the check {code(memory.check.pattern)}."
        if memory.check
        else f"{memory.id} has no check."
    )
    await ctx.replace(Message(f"The check of {memory.id} is saved.", [section(words)]))


@routes.opens("write_check")
async def check_form(ctx: Interaction) -> Block:
    memory = (await clicked_memory(ctx)).memory
    check = memory.check or Check(memory.scope.language or "", "")
    hint = "An ast-grep pattern: $X is any one node, $$$ any number. Empty removes the check."
    blocks = [
        context(plain(memory.text, 300)),
        field("pattern", "Flag code that matches", text_box(check.pattern, "recordRefund($$$)"), hint),
        field("unless", "Unless the match has this text", text_box(check.unless, "connectedAccount")),
        field("language", "Language", text_box(check.language, "typescript"), required=True),
    ]
    return modal(f"Check for {memory.id}", blocks, "check_form", "Save")


def _entered(fields: Mapping[str, str]) -> Check | None:
    return make_check(fields.get("pattern"), fields.get("unless"), fields.get("language"))


@routes.on("check_form", pattern=_entered)
async def save(ctx: Interaction) -> None:
    check = _entered(ctx.request.fields)
    await memories.set_check(ctx.caller, ctx.request.part(0), check)
    await ctx.repaint()
