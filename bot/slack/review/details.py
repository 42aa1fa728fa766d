"""A summary's Show buttons: what a review recalled, set aside and left unread."""

from collections.abc import Callable, Mapping
from functools import partial

from bot.memory.records import Memory
from bot.memory.words import count, first_few, tag
from bot.review import feedback, reviews
from bot.review.findings import WAIVER, Finding, State
from bot.review.report import Review, memory_words
from bot.slack.blocks import Block, Message, Page, actions, button, context, plain, section
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.markup import code, escape, link
from bot.slack.memory.blocks import act
from bot.slack.review.requests import clicked_review
from bot.slack.review.thread import Threads
from bot.watch import reviewing

routes = Routes()
_View = Callable[[Review, Mapping[str, Memory], int], Message]


def _why(review: Review, memories: Mapping[str, Memory], wanted: int) -> Message:
    recalled = [key for key in dict.fromkeys([*review.cited, *review.report.recalled]) if key in memories]
    page = Page(len(recalled), 10, wanted)
    blocks = [section(f"*{review.id}* · {memory_words(review)}")]
    for key in recalled[page.span]:
        files = [
            code(file.path or "the pasted code", 60) for file in review.report.files if key in file.recalled
        ]
        citing = [f"{f.id} at {code(f.where, 60)}" for f in review.having("open") if key in f.memory_ids]
        use = f"Recalled for {first_few(files, 5)}" + (
            f" · *cited by* {first_few(citing, 4)}" if citing else ""
        )
        memory = memories[key]
        blocks += [
            section(plain(f"{tag(memory)}: {memory.text}", 500), button("Open", "sheet", key)),
            context(use),
        ]
    bare = [f.id for f in review.having("open") if not f.memory_ids]
    if bare:
        blocks.append(context(f"Citing no memory: {first_few(bare, 15)}."))
    return Message(memory_words(review), [*blocks, *page.controls("why_page", review.id)])


def _set_aside(state: State, review: Review, memories: Mapping[str, Memory], wanted: int) -> Message:
    groups = review.groups(state)
    page = Page(len(groups), 5, wanted)
    heading = f"{count(len(review.having(state)), 'finding')} {state} in {review.id}"
    blocks: list[Block] = [section(f"*{heading}*")]
    for group in groups[page.span]:
        first, mute = group[0], memories.get(group[0].muted_by or "")
        places, surface = (
            first_few([code(f.where, 60) for f in group], 4),
            f"{state}:{review.id}:{page.number}",
        )
        blocks += [
            section(f"{places} · {first.kind}\n{escape(first.message, 400)}"),
            context(plain(_cause(first, mute), 300)),
        ]
        blocks += actions(
            button("Restore" if state == "muted" else "Show in thread", "restore", f"{first.id}|{surface}"),
            act(f"Disable {mute.type}", "disable", mute, surface) if mute and not mute.disabled else None,
        )
    return Message(heading, [*blocks, *page.controls(f"{state}_page", review.id)])


def _cause(finding: Finding, mute: Memory | None) -> str:
    if mute:
        return f"Hidden by {mute.id}{' (now disabled)' * mute.disabled}: {mute.text}"
    if finding.muted_by == WAIVER:
        return f"Waived by its author: {finding.waiver}"
    return (
        "Hidden by a memory that is gone." if finding.muted_by else f"The model is only {finding.remarks[0]}."
    )


def _files(review: Review, _: Mapping[str, Memory], wanted: int) -> Message:
    skipped = sorted((file for file in review.report.files if file.skipped), key=lambda file: not file.unread)
    lines = [
        f"{code(file.path or 'the pasted code', 120)}: {escape(file.skipped or '', 120)}" for file in skipped
    ]
    lines += [
        f"{code(f.where, 120)}: {f.id} dismissed by {escape(f.dismissed_by or '', 60)}"
        for f in review.having("dismissed")
    ]
    page = Page(len(lines), 30, wanted)
    shown = lines[page.span]
    blocks = [section("\n".join(shown[start : start + 10])) for start in range(0, len(shown), 10)]
    heading = f"Skipped, unread or dismissed in {review.id}"
    return Message(heading, [section(f"*{heading}*"), *blocks, *page.controls("files_page", review.id)])


_VIEWS: dict[str, _View] = {
    "why": _why,
    "files": _files,
    "muted": partial(_set_aside, "muted"),
    "doubtful": partial(_set_aside, "doubtful"),
}


async def _view(ctx: Interaction, name: str, review: Review, page: int = 0) -> Message:
    review = await reviews.as_it_stands(ctx.services, review)
    return _VIEWS[name](review, await ctx.caller.memories(), page)


async def why(ctx: Interaction, review: Review) -> None:
    await ctx.answer(await _view(ctx, "why", review))


async def _open(ctx: Interaction) -> None:
    await ctx.tell(await _view(ctx, ctx.request.route, await clicked_review(ctx)))


async def _turn(ctx: Interaction) -> None:
    review = await clicked_review(ctx, ctx.request.part(1))
    await ctx.replace(
        await _view(ctx, ctx.request.route.removesuffix("_page"), review, int(ctx.request.part(0)))
    )


routes.handlers |= dict.fromkeys(_VIEWS, _open) | {f"{name}_page": _turn for name in _VIEWS}


async def _repaint(state: State, ctx: Interaction, place: str) -> None:
    review_id, _, page = place.partition(":")
    await ctx.replace(await _view(ctx, state, await clicked_review(ctx, review_id), int(page)))


routes.painters |= {"muted": partial(_repaint, "muted"), "doubtful": partial(_repaint, "doubtful")}


@routes.on("restore")
async def restore(ctx: Interaction) -> None:
    review = await clicked_review(ctx, ctx.request.part(1).split(":")[1])
    lead = await feedback.restore(ctx.caller, review, ctx.request.part(0))
    await reviewing.follow(ctx.services, review)
    threads = Threads(ctx.workspace)
    await threads.show(review.number, lead=lead)
    await ctx.repaint()
    where = link(await threads.permalink(review.number, lead), f"the thread of {review.id}")
    await ctx.tell(
        Message(
            f"{ctx.request.part(0)} is now in the thread of {review.id}.",
            [section(f"{ctx.request.part(0)} is now in {where}.")],
        )
    )
