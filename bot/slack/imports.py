"""Importing a file that was sent to the bot: a preview, then a person's Save."""

import asyncio
import json

from sqlmodel import Session

from bot.errors import Refused
from bot.memory import importing, policy
from bot.memory.imports import ImportFile, read_import
from bot.memory.people import name_of
from bot.memory.records import Scope
from bot.slack.blocks import Message, Page, actions, button, escape, plain, section
from bot.slack.files import described, download
from bot.slack.payloads import Attachment
from bot.slack.visit import Routes, Visit

routes = Routes()

_PAGE = 12


async def _read(visit: Visit, file: Attachment, repo: str | None) -> ImportFile:
    """The file is fetched again for each step, so no copy of it waits in the ledger."""
    visit.actor.require_import()
    scope = Scope(repo, conversation=visit.actor.viewer.conversation)
    data = await download(visit.desk.gateway, file)
    return await asyncio.to_thread(
        read_import, data, file.name, scope, location="" if repo else visit.channel
    )


async def _preview(visit: Visit, file: Attachment, repo: str | None, wanted: int) -> Message:
    plan = await visit.services.ledger.read(importing.plan, await _read(visit, file, repo), visit.actor)
    if not plan.changes:
        return Message(f"{file.name} changes nothing: {plan.summary()}.")
    place = (repo or "the whole team") + (", only here" if visit.actor.viewer.conversation else "")
    heading = f"{file.name} for {place}: {plan.summary()}. Nothing is saved yet."
    value = json.dumps([file.id, repo])
    page = Page(plan.changes, _PAGE, wanted)
    lines = [section(plain(line, 600)) for line in plan.preview()[page.span]]
    choices = actions(button("Save", "import", value, "primary"), button("Cancel", "import_cancel"))
    return Message(
        heading, [section(escape(heading)), *lines, *page.controls("import_page", value), *choices]
    )


async def offer(visit: Visit, file: Attachment, repo: str | None) -> None:
    repo = repo or (await visit.services.ledger.read(policy.channel, visit.channel)).repo
    await visit.answer(await _preview(visit, file, repo, 0), file.id)


async def _clicked(visit: Visit, value: str) -> tuple[Attachment, str | None]:
    file_id, repo = json.loads(value)
    try:
        return await described(visit.desk.gateway, Attachment(id=file_id)), repo
    except Refused as error:
        raise Refused(
            "Slack no longer gives me that file, so nothing was imported. Send it again."
        ) from error


@routes.on("import_page")
async def turn_page(visit: Visit) -> None:
    page, _, value = visit.request.value.partition("|")
    await visit.replace(await _preview(visit, *await _clicked(visit, value), int(page)))


@routes.on("import")
async def save(visit: Visit) -> None:
    file, repo = await _clicked(visit, visit.request.value)
    content = await _read(visit, file, repo)
    plan = await visit.once("import", lambda db: _apply(db, content, visit))
    if plan:
        await visit.replace(Message(f"{name_of(visit.actor.signature)} imported {file.name}: {plan}."))


def _apply(db: Session, content: ImportFile, visit: Visit) -> str | None:
    plan = importing.apply(db, content, visit.actor, visit.now, restore=False)
    # After a double click, the first one's summary stands.
    return plan.summary() if plan.changes else None


@routes.on("import_cancel")
async def cancel(visit: Visit) -> None:
    await visit.replace(Message("Nothing was imported."))
