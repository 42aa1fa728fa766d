"""Asking for a review, and the buttons on its parent message."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from sqlmodel import Session

from bot.app import publishing
from bot.diffs.read import looks_like_code
from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.forges.links import Link
from bot.jobs.reviews import queue_more, queue_review, require_room
from bot.kinds import VOICES
from bot.memory import policy
from bot.memory.drafts import clean_repo
from bot.review import records
from bot.review.report import Review, ReviewRequest
from bot.review.sources import Paste, read_paste
from bot.slack.blocks import Block, Message, context, field, link, modal, section, select, text_box
from bot.slack.connection.files import described, download
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.connection.payloads import Attachment
from bot.slack.reviews.thread import Threads
from bot.store import inbox
from bot.store.inbox import Job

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
    ctx: Interaction, text: str, files: Sequence[Attachment], options: Mapping[str, str]
) -> None:
    """Review each link, the code in the text, and each file. One that is refused stops no other."""
    is_code = await asyncio.to_thread(looks_like_code, text)
    # Links inside code are part of the code.
    prose = " ".join(text.split("```")[::2]) if "```" in text else text
    if is_code and await asyncio.to_thread(looks_like_code, prose):
        prose = ""
    forges = ctx.services.forges
    links = forges.find_links(prose)
    if len(links) > _MOST_LINKS:
        raise Refused(f"That is {len(links)} links. Send at most {_MOST_LINKS} at a time.")
    order = await _order(ctx, options)
    for each in links:
        async with _explained(ctx, each.label):
            await _start(ctx, each, order, each.label)
    addresses = [] if is_code or files else re.findall(r"\w+://\S+", unwrap(prose))
    for address in addresses[:_MOST_LINKS]:
        async with _explained(ctx, "A link"):
            forges.parse_link(address)
    if is_code or not (files or links or addresses):
        async with _explained(ctx, "The paste" if files or links else None):
            await _start(ctx, await read_paste(text, "Pasted diff"), order, "paste")
    for stub in files:
        async with _explained(ctx, stub.name or "A file"):
            file = await described(ctx.workspace.gateway, stub)
            content = await download(ctx.workspace.gateway, file)
            await _start(ctx, await read_paste(content, file.name), order, file.id)


@asynccontextmanager
async def _explained(ctx: Interaction, part: str | None) -> AsyncIterator[None]:
    try:
        yield
    except Refused as error:
        await ctx.tell(f"{part} was not reviewed. {error}" if part else str(error))


async def _order(ctx: Interaction, options: Mapping[str, str]) -> ReviewRequest:
    defaults = await ctx.services.ledger.read(policy.channel, ctx.channel)
    wanted = (options.get("voice") or defaults.voice or ctx.services.settings.voice).lower()
    voice = next((known for known in VOICES if known == wanted), None)
    if voice is None:
        raise Refused(f"That is not a voice. Choose from: {', '.join(VOICES)}.")
    return ReviewRequest(
        requester=ctx.actor.signature,
        voice=voice,
        repo=clean_repo(options.get("repo")) or defaults.repo,
        use_memory="no-memory" not in options,
        channel=ctx.channel,
        conversation=ctx.actor.viewer.conversation,
        thread=ctx.request.origin.thread,
    )


async def _start(
    ctx: Interaction,
    source: Paste | Link,
    order: ReviewRequest,
    step: str,
    previous: Review | None = None,
) -> None:
    services = ctx.services
    ctx.actor.require_repo(source.repo if isinstance(source, Link) else order.repo)

    def open_review(db: Session) -> int | None:
        if previous and records.successor(db, previous):
            return None
        require_room(db, order.requester, services.settings.max_waiting)
        return records.open_review(db, source, order, services.settings.review_tokens, ctx.now, previous)

    def queue(db: Session, number: int) -> None:
        queue_review(db, number, order.requester, ctx.now)
        if order.conversation is None:
            policy.note_public_channel(db, ctx.channel)

    number = await ctx.once(step, open_review)
    if number is None:
        return
    try:
        review = await Threads(ctx.workspace).announce(number)
    except Refused as error:
        await services.ledger.write(records.halt, number, str(error))
        raise
    await services.ledger.write(queue, number)
    if (
        review.previous
        and order.thread is None
        and await ctx.workspace.posts.timestamp(f"summary:{number}") != review.request.thread
    ):
        where = link((await services.ledger.read(records.load_review, number)).url, "its earlier thread")
        await ctx.tell(
            Message("Reviewing it again in its earlier thread.", [section(f"Reviewing it again in {where}.")])
        )


@routes.on("shortcut")
async def review_message(ctx: Interaction) -> None:
    await review_text(ctx, ctx.request.text, ctx.request.files, {})


@routes.opens("/")
async def review_form(ctx: Interaction) -> Block:
    defaults = await ctx.services.ledger.read(policy.channel, ctx.channel)
    voice = select(
        "voice",
        "Voice",
        {name: name.capitalize() for name in VOICES},
        defaults.voice or ctx.services.settings.voice,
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
async def review_from_form(ctx: Interaction) -> None:
    fields, files = ctx.request.fields, ctx.request.files
    address, paste = fields.get("link", "").strip(), fields.get("paste", "")
    if not (address or paste.strip() or files):
        raise Refused("The form was empty. Run `/review` again and give a link, a paste or a file.")
    order = await _order(ctx, fields)
    if paste.strip():
        await _start(ctx, await read_paste(paste, "Pasted diff"), order, "paste")
    if files:
        await review_text(ctx, "", files, fields)
    if address:
        await _start(ctx, ctx.services.forges.parse_link(address), order, "link")


async def clicked_review(ctx: Interaction, review_id: str | None = None) -> Review:
    return await ctx.services.ledger.read(
        records.visible_review, review_id or ctx.request.part(0), ctx.actor.viewer
    )


async def review_again(ctx: Interaction, review: Review, repo: str | None = None) -> None:
    source: Paste | Link | None = review.link
    if source is None:
        stored = await ctx.services.ledger.read(records.stored_diff, review.number)
        if stored is None:
            raise Refused(f"The diff of {review.id} is no longer stored. Send it again for a new review.")
        source = Paste(review.label, stored.content)
    order = replace(review.request, requester=ctx.actor.signature, repo=repo or review.request.repo)
    await _start(ctx, source, order, "again", review)


@routes.on("again")
async def again(ctx: Interaction) -> None:
    await review_again(ctx, await clicked_review(ctx))


@routes.on("pick_repo")
async def pick_repo(ctx: Interaction) -> None:
    await review_again(
        ctx,
        await clicked_review(ctx, ctx.request.fields["block"]),
        clean_repo(ctx.request.value),
    )


@routes.on("continue")
async def read_the_rest(ctx: Interaction) -> None:
    review, allowance = await clicked_review(ctx), ctx.services.settings.review_tokens
    if await ctx.once("continue", lambda db: queue_more(db, review, allowance, ctx.request.key, ctx.now)):
        await ctx.tell(f"Reading the rest of {review.id}. New findings will appear in its thread.")


@routes.on("more")
async def show_more(ctx: Interaction) -> None:
    await Threads(ctx.workspace).show((await clicked_review(ctx)).number, more=int(ctx.request.part(1)))


@routes.on("publish")
async def ask_to_publish(ctx: Interaction) -> None:
    # In the review's own lane, two people who press at once take turns.
    request = ctx.request.model_copy(update={"key": f"{ctx.request.key}:post", "route": "publish_now"})
    job = Job(request.key, "request", (await clicked_review(ctx)).id, request.model_dump())
    await ctx.services.ledger.write(inbox.add, [job], ctx.now)


@routes.on("publish_now")
async def publish(ctx: Interaction) -> None:
    review, services = await clicked_review(ctx), ctx.services
    url = await publishing.publish(services.ledger, services.catalog, services.forges, review.number)
    await Threads(ctx.workspace).show(review.number)
    await ctx.tell(
        Message("Posted to the pull request.", [section(f"{link(url, 'Posted to the pull request')}.")])
    )
