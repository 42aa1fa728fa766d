"""Importing a file that was sent to the bot: a preview, then a person's Save."""

import asyncio
import json
from zlib import crc32

from bot.errors import Refused
from bot.learn import importing
from bot.learn.importing import Imported
from bot.learn.imports.changes import Plan
from bot.learn.imports.files import ImportFile, read_import
from bot.memory import config
from bot.memory.actors import name_of
from bot.memory.records import Scope
from bot.memory.shown import shown
from bot.memory.words import count
from bot.slack.blocks import Message, Page, actions, button, confirming, context, plain, section
from bot.slack.connection.files import described, download
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.connection.payloads import Attachment
from bot.slack.markup import escape

routes = Routes()

_PAGE = 12
_NOTES = 3


async def _read(ctx: Interaction, file: Attachment, repo: str | None) -> ImportFile:
    """The file is fetched again for each step, so no copy of it waits in the ledger."""
    scope = Scope(repo, conversation=ctx.actor.viewer.conversation)
    data = await download(ctx.workspace.gateway, file)
    return await asyncio.to_thread(read_import, data, file.name, scope, location="" if repo else ctx.channel)


def _at_stake(plan: Plan) -> int:
    """Stands for the memories that a plan would reword or remove, as they are now. 0 if there are none."""
    return crc32(shown(*(memory for memory, _ in plan.edit), *plan.remove).encode())


async def _preview(ctx: Interaction, file: Attachment, repo: str | None, wanted: int) -> Message:
    plan = await importing.plan(ctx.caller, await _read(ctx, file, repo))
    notes = plan.notes[:_NOTES]
    if plan.left_out:
        notes.append(
            f"{count(len(plan.left_out), 'statement')} did not read as a rule, and will be left out."
        )
    if not plan.changes:
        return Message(" ".join([f"{file.name} changes nothing: {plan.summary()}.", *plan.notes[:_NOTES]]))
    place = (repo or "the whole team") + (", only here" if ctx.actor.viewer.conversation else "")
    heading = f"{file.name} for {place}: {plan.summary()}. Nothing is saved yet."
    value = json.dumps([file.id, repo, _at_stake(plan)])
    page = Page(plan.changes, _PAGE, wanted)
    lines = [section(plain(line, 600)) for line in plan.preview()[page.span]]
    lines += [context(plain(note, 500)) for note in notes]
    choices = actions(button("Save", "import", value, "primary"), button("Cancel", "import_cancel"))
    return Message(
        heading, [section(escape(heading)), *lines, *page.controls("import_page", value), *choices]
    )


async def offer(ctx: Interaction, file: Attachment, repo: str | None) -> None:
    repo = repo or (await config.of_channel(ctx.caller)).repo
    await ctx.answer(await _preview(ctx, file, repo, 0), file.id)


async def _clicked(ctx: Interaction, value: str) -> tuple[Attachment, str | None]:
    file_id, repo, *_ = json.loads(value)
    try:
        return await described(ctx.workspace.gateway, Attachment(id=file_id)), repo
    except Refused as error:
        raise Refused(
            "Slack no longer gives me that file, so nothing was imported. Send it again."
        ) from error


@routes.on("import_page")
async def turn_page(ctx: Interaction) -> None:
    page, _, value = ctx.request.value.partition("|")
    await ctx.replace(await _preview(ctx, *await _clicked(ctx, value), int(page)))


@routes.on("import")
async def save(ctx: Interaction) -> None:
    file, repo = await _clicked(ctx, ctx.request.value)
    read = await _read(ctx, file, repo)
    # An earlier release's button does not say what it showed, so it too asks again where something is lost.
    if _at_stake(await importing.plan(ctx.caller, read)) not in (0, *json.loads(ctx.request.value)[2:]):
        await ctx.replace(await _preview(ctx, file, repo, 0))
        await ctx.tell("Memory has changed since that preview, so nothing was saved. Look it over again.")
        return
    imported = await importing.save(ctx.caller, read)
    # After a double click, the first one's summary stands.
    if imported.number:
        text = f"{name_of(ctx.actor.signature)} imported {file.name}: {imported.summary}."
        await ctx.replace(receipt(text, imported))


def receipt(text: str, imported: Imported) -> Message:
    if not imported.number:
        return Message(text)
    question = "Its memories are taken back, except those that someone has changed since."
    undo = confirming(
        button("Undo", "import_undo", str(imported.number)), "Undo the import?", question, "Undo"
    )
    return Message(text, [section(escape(text)), *actions(undo)])


@routes.on("import_undo")
async def undo(ctx: Interaction) -> None:
    undone = await importing.undo(ctx.caller, int(ctx.request.value))
    await ctx.replace(Message(f"{name_of(ctx.actor.signature)} undid the import: {undone.summary()}."))


@routes.on("import_cancel")
async def cancel(ctx: Interaction) -> None:
    await ctx.replace(Message("Nothing was imported."))
