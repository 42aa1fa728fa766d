"""Asking for a review, and the buttons on its parent message."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from sqlmodel import Session

from bot.diffs.read import looks_like_code
from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.forges.links import Link
from bot.jobs import inbox
from bot.jobs.inbox import Job
from bot.jobs.reviews import queue_more, queue_review, require_room
from bot.kinds import VOICES
from bot.memory import policy
from bot.memory.drafts import clean_repo
from bot.review import publishing, records
from bot.review.report import Order, Review
from bot.review.sources import Paste, read_paste
from bot.slack.blocks import Block, Message, context, field, link, modal, section, select, text_box
from bot.slack.files import described, download
from bot.slack.payloads import Attachment
from bot.slack.thread import Threads
from bot.slack.visit import Routes, Visit

routes = Routes()

_MOST_LINKS = 5
_OPTION = re.compile(r"\s{0,9}(?:--|—)(?:(no-memory)|(repo|voice)[ =](\S+))(?:[ \t]*\n|[ \t]|$)")


def split_options(text: str) -> tuple[dict[str, str], str]:
    """Options come first, since a diff can hold anything. On a single line they may also follow a link."""
    options = {}
    while found := _OPTION.match(text) or ("\n" not in text.strip() and "/" in text and _OPTION.search(text)):
        options[found[1] or found[2]] = unwrap(found[3] or "yes")
        text = f"{text[: found.start()]} {text[found.end() :]}" if found.start() else text[found.end() :]
    return options, text


async def review_text(
    visit: Visit, text: str, files: Sequence[Attachment], options: Mapping[str, str]
) -> None:
    """Review each link, the code in the text, and each file. One that is refused stops no other."""
    is_code = await asyncio.to_thread(looks_like_code, text)
    # Links inside code are part of the code.
    prose = " ".join(text.split("```")[::2]) if "```" in text else text
    if is_code and await asyncio.to_thread(looks_like_code, prose):
        prose = ""
    forges = visit.services.forges
    links = forges.find_links(prose)
    if len(links) > _MOST_LINKS:
        raise Refused(f"That is {len(links)} links. Send at most {_MOST_LINKS} at a time.")
    order = await _order(visit, options)
    for each in links:
        async with _explained(visit, each.label):
            await _start(visit, each, order, each.label)
    addresses = [] if is_code or files else re.findall(r"\w+://\S+", unwrap(prose))
    for address in addresses[:_MOST_LINKS]:
        async with _explained(visit, "A link"):
            forges.parse_link(address)
    if is_code or not (files or links or addresses):
        async with _explained(visit, "The paste" if files or links else None):
            await _start(visit, await read_paste(text, "Pasted diff"), order, "paste")
    for stub in files:
        async with _explained(visit, stub.name or "A file"):
            file = await described(visit.desk.gateway, stub)
            content = await download(visit.desk.gateway, file)
            await _start(visit, await read_paste(content, file.name), order, file.id)


@asynccontextmanager
async def _explained(visit: Visit, part: str | None) -> AsyncIterator[None]:
    try:
        yield
    except Refused as error:
        await visit.tell(f"{part} was not reviewed. {error}" if part else str(error))


async def _order(visit: Visit, options: Mapping[str, str]) -> Order:
    defaults = await visit.services.ledger.read(policy.channel, visit.channel)
    wanted = (options.get("voice") or defaults.voice or visit.services.settings.voice).lower()
    voice = next((known for known in VOICES if known == wanted), None)
    if voice is None:
        raise Refused(f"That is not a voice. Choose from: {', '.join(VOICES)}.")
    return Order(
        requester=visit.actor.signature,
        voice=voice,
        repo=clean_repo(options.get("repo")) or defaults.repo,
        use_memory="no-memory" not in options,
        channel=visit.channel,
        conversation=visit.actor.viewer.conversation,
        thread=visit.request.origin.thread,
    )


async def _start(
    visit: Visit, source: Paste | Link, order: Order, step: str, previous: Review | None = None
) -> None:
    services = visit.services
    visit.actor.require_repo(source.repo if isinstance(source, Link) else order.repo)

    def open_review(db: Session) -> int | None:
        if previous and records.successor(db, previous):
            return None
        require_room(db, order.requester, services.settings.max_waiting)
        return records.open_review(db, source, order, services.settings.review_tokens, visit.now, previous)

    def queue(db: Session, number: int) -> None:
        queue_review(db, number, order.requester, visit.now)
        if order.conversation is None:
            policy.note_public_channel(db, visit.channel)

    number = await visit.once(step, open_review)
    if number is None:
        return
    try:
        review = await Threads(visit.desk).announce(number)
    except Refused as error:
        await services.ledger.write(records.halt, number, str(error))
        raise
    await services.ledger.write(queue, number)
    if (
        review.previous
        and order.thread is None
        and await visit.desk.posts.timestamp(f"summary:{number}") != review.order.thread
    ):
        where = link((await services.ledger.read(records.load_review, number)).url, "its earlier thread")
        await visit.tell(
            Message("Reviewing it again in its earlier thread.", [section(f"Reviewing it again in {where}.")])
        )


@routes.on("shortcut")
async def review_message(visit: Visit) -> None:
    await review_text(visit, visit.request.text, visit.request.files, {})


@routes.opens("/")
async def review_form(visit: Visit) -> Block:
    defaults = await visit.services.ledger.read(policy.channel, visit.channel)
    voice = select(
        "voice",
        "Voice",
        {name: name.capitalize() for name in VOICES},
        defaults.voice or visit.services.settings.voice,
    )
    blocks = [
        context("Give a link, a paste or a file."),
        field("link", "Link", text_box(placeholder="https://github.com/acme/pay/pull/412")),
        field(
            "paste",
            "Diff or code",
            text_box(multiline=True),
            "Slack allows 3,000 characters here. Attach a longer diff.",
        ),
        field("file", "File", {"type": "file_input", "max_files": 5}),
        field(
            "repo",
            "Repository",
            text_box(defaults.repo, "acme/pay"),
            "Whose memories apply to a paste or a file.",
        ),
        field("voice", "Voice", voice),
    ]
    return modal("Review", blocks, "review_form", "Review")


@routes.on("review_form", repo=lambda fields: clean_repo(fields.get("repo")))
async def review_from_form(visit: Visit) -> None:
    fields, files = visit.request.fields, visit.request.files
    address, paste = fields.get("link", "").strip(), fields.get("paste", "")
    if not (address or paste.strip() or files):
        raise Refused("The form was empty. Run `/review` again and give a link, a paste or a file.")
    order = await _order(visit, fields)
    if paste.strip():
        await _start(visit, await read_paste(paste, "Pasted diff"), order, "paste")
    if files:
        await review_text(visit, "", files, fields)
    if address:
        await _start(visit, visit.services.forges.parse_link(address), order, "link")


async def clicked_review(visit: Visit, review_id: str | None = None) -> Review:
    return await visit.services.ledger.read(
        records.visible_review, review_id or visit.request.part(0), visit.actor.viewer
    )


async def review_again(visit: Visit, review: Review, repo: str | None = None) -> None:
    source: Paste | Link | None = review.link
    if source is None:
        stored = await visit.services.ledger.read(records.stored_diff, review.number)
        if stored is None:
            raise Refused(f"The diff of {review.id} is no longer stored. Send it again for a new review.")
        source = Paste(review.label, stored.content)
    order = replace(review.order, requester=visit.actor.signature, repo=repo or review.order.repo)
    await _start(visit, source, order, "again", review)


@routes.on("again")
async def again(visit: Visit) -> None:
    await review_again(visit, await clicked_review(visit))


@routes.on("pick_repo")
async def pick_repo(visit: Visit) -> None:
    await review_again(
        visit, await clicked_review(visit, visit.request.fields["block"]), clean_repo(visit.request.value)
    )


@routes.on("continue")
async def read_the_rest(visit: Visit) -> None:
    review, allowance = await clicked_review(visit), visit.services.settings.review_tokens
    if await visit.once(
        "continue", lambda db: queue_more(db, review, allowance, visit.request.key, visit.now)
    ):
        await visit.tell(f"Reading the rest of {review.id}. New findings will appear in its thread.")


@routes.on("more")
async def show_more(visit: Visit) -> None:
    await Threads(visit.desk).show((await clicked_review(visit)).number, more=int(visit.request.part(1)))


@routes.on("publish")
async def ask_to_publish(visit: Visit) -> None:
    # In the review's own lane, two people who press at once take turns.
    request = visit.request.model_copy(update={"key": f"{visit.request.key}:post", "route": "publish_now"})
    job = Job(request.key, "request", (await clicked_review(visit)).id, request.model_dump())
    await visit.services.ledger.write(inbox.add, [job], visit.now)


@routes.on("publish_now")
async def publish(visit: Visit) -> None:
    review, services = await clicked_review(visit), visit.services
    url = await publishing.publish(services.ledger, services.catalog, services.forges, review.number)
    await Threads(visit.desk).show(review.number)
    await visit.tell(
        Message("Posted to the pull request.", [section(f"{link(url, 'Posted to the pull request')}.")])
    )
