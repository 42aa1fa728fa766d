"""Asking for a review, and the buttons on its parent message."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from bot.caller import Job
from bot.diffs.read import looks_like_code, read_diff
from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.forges.client import Forges
from bot.forges.links import Link
from bot.kinds import VOICES
from bot.memory import config
from bot.memory.drafts import clean_repo
from bot.review import reviews
from bot.review.report import Review, ReviewRequest
from bot.review.sources import Paste, read_paste
from bot.slack.blocks import Block, Message, choices, context, field, modal, section, select, text_box
from bot.slack.connection.files import described, download
from bot.slack.connection.interaction import FieldCheck, Interaction, Routes
from bot.slack.connection.payloads import Attachment
from bot.slack.markup import link
from bot.slack.review.thread import Threads
from bot.watch import posting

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
    wanted = await _wanted(ctx, options)
    for each in links:
        async with _explained(ctx, each.label):
            await _start(ctx, each, wanted, each.label)
    # One new diff in the thread of a pasted one is that review's next round.
    is_one = not links and len(files) + is_code == 1
    earlier = await reviews.in_thread(ctx.caller, wanted.thread) if is_one and wanted.thread else None
    if earlier := (earlier if earlier and not earlier.link else None):
        wanted = replace(wanted, repo=clean_repo(options.get("repo")) or earlier.request.repo)
    addresses = [] if is_code or files else re.findall(r"\w+://\S+", unwrap(prose))
    for address in addresses[:_MOST_LINKS]:
        async with _explained(ctx, "A link"):
            forges.parse_link(address)
    if is_code or not (files or links or addresses):
        async with _explained(ctx, "The paste" if files or links else None):
            await _start(ctx, await read_paste(text, "Pasted diff"), wanted, "paste", earlier)
    for stub in files:
        async with _explained(ctx, stub.name or "A file"):
            file = await described(ctx.workspace.gateway, stub)
            content = await download(ctx.workspace.gateway, file)
            await _start(ctx, await read_paste(content, file.name), wanted, file.id, earlier)


@asynccontextmanager
async def _explained(ctx: Interaction, part: str | None) -> AsyncIterator[None]:
    try:
        yield
    except Refused as error:
        await ctx.tell(f"{part} was not reviewed. {error}" if part else str(error))


async def _wanted(ctx: Interaction, options: Mapping[str, str]) -> ReviewRequest:
    defaults = await config.of_channel(ctx.caller)
    named = (options.get("voice") or defaults.voice or ctx.services.settings.voice).lower()
    voice = next((known for known in VOICES if known == named), None)
    if voice is None:
        raise Refused(f"That is not a voice. Choose from: {', '.join(VOICES)}.")
    repo, thread = clean_repo(options.get("repo")) or defaults.repo, ctx.request.origin.thread
    return ReviewRequest(ctx.actor.signature, voice, repo, "no-memory" not in options, thread=thread)


async def _start(
    ctx: Interaction, source: Paste | Link, wanted: ReviewRequest, step: str, earlier: Review | None = None
) -> None:
    review = await _announce(ctx, await reviews.open_review(ctx.caller, source, wanted, step, earlier))
    own_thread = await ctx.workspace.posts.timestamp(f"summary:{review.number}") == review.request.thread
    if review.previous and wanted.thread is None and not own_thread:
        where = link((await reviews.get(ctx.caller, review.id)).url, "its earlier thread")
        await ctx.tell(
            Message("Reviewing it again in its earlier thread.", [section(f"Reviewing it again in {where}.")])
        )


async def _announce(ctx: Interaction, review: Review) -> Review:
    try:
        review = await Threads(ctx.workspace).announce(review)
    except Refused as error:
        await reviews.halt(ctx.services, review.number, str(error))
        raise
    await reviews.queue(ctx.caller, review)
    return review


@routes.on("shortcut")
async def review_message(ctx: Interaction) -> None:
    await review_text(ctx, ctx.request.text, ctx.request.files, {})


@routes.opens("/")
async def review_form(ctx: Interaction) -> Block:
    defaults = await config.of_channel(ctx.caller)
    voice = select("voice", "Voice", choices(VOICES), defaults.voice or ctx.services.settings.voice)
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


def form_checks(forges: Forges) -> dict[str, FieldCheck]:
    def link_or_else(fields: Mapping[str, str]) -> None:
        if fields.get("link", "").strip():
            forges.parse_link(fields["link"])
        elif not (fields.get("paste", "").strip() or fields.get("file")):
            raise Refused("Give a link here, or a paste or a file below.")

    return {
        "link": link_or_else,
        "paste": lambda fields: fields.get("paste", "").strip() and read_diff(fields["paste"]),
        "repo": lambda fields: clean_repo(fields.get("repo")),
    }


@routes.on("review_form")
async def review_from_form(ctx: Interaction) -> None:
    fields, files = ctx.request.fields, ctx.request.files
    address, paste = fields.get("link", "").strip(), fields.get("paste", "")
    wanted = await _wanted(ctx, fields)
    if paste.strip():
        await _start(ctx, await read_paste(paste, "Pasted diff"), wanted, "paste")
    if files:
        await review_text(ctx, "", files, fields)
    if address:
        await _start(ctx, ctx.services.forges.parse_link(address), wanted, "link")


async def clicked_review(ctx: Interaction, review_id: str | None = None) -> Review:
    return await reviews.get(ctx.caller, review_id or ctx.request.part(0))


async def review_again(ctx: Interaction, review: Review, repo: str | None = None) -> None:
    await _announce(ctx, await reviews.open_again(ctx.caller, review, repo))


@routes.on("again")
async def again(ctx: Interaction) -> None:
    await review_again(ctx, await clicked_review(ctx))


@routes.on("pick_repo")
async def pick_repo(ctx: Interaction) -> None:
    await review_again(
        ctx, await clicked_review(ctx, ctx.request.fields["block"]), clean_repo(ctx.request.value)
    )


@routes.on("continue")
async def read_the_rest(ctx: Interaction) -> None:
    review = await clicked_review(ctx)
    if await reviews.reopen(ctx.caller, review):
        await ctx.tell(f"Reading the rest of {review.id}. New findings will appear in its thread.")


@routes.on("more")
async def show_more(ctx: Interaction) -> None:
    await Threads(ctx.workspace).show((await clicked_review(ctx)).number, more=int(ctx.request.part(1)))


@routes.on("publish")
async def ask_to_publish(ctx: Interaction) -> None:
    # In the review's own lane, two people who press at once take turns.
    request = ctx.request.model_copy(update={"key": f"{ctx.request.key}:post", "route": "publish_now"})
    await ctx.caller.defer(Job(request.key, "request", (await clicked_review(ctx)).id, request.model_dump()))


@routes.on("publish_now")
async def publish(ctx: Interaction) -> None:
    review = await clicked_review(ctx)
    url = await posting.publish(ctx.caller, review.id)
    await Threads(ctx.workspace).show(review.number)
    await ctx.tell(
        Message("Posted to the pull request.", [section(f"{link(url, 'Posted to the pull request')}.")])
    )
