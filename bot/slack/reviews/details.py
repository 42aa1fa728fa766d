"""Show memory, Show muted and Show files: what a review recalled, hid and left unread."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from bot.app import memories, verdicts
from bot.memory.records import Memory
from bot.memory.words import count, tag
from bot.review.findings import Finding
from bot.review.report import Review, memory_words
from bot.slack.blocks import Block, Message, Page, actions, button, context, plain, section
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.markup import code, escape, listed
from bot.slack.memories.memory_blocks import act
from bot.slack.reviews.requests import clicked_review
from bot.slack.reviews.thread import Threads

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
        use = f"Recalled for {listed(files, 5)}" + (f" · *cited by* {listed(citing, 4)}" if citing else "")
        memory = memories[key]
        blocks += [
            section(plain(f"{tag(memory)}: {memory.text}", 500), button("Open", "sheet", key)),
            context(use),
        ]
    bare = [f.id for f in review.having("open") if not f.memory_ids]
    if bare:
        blocks.append(context(f"Citing no memory: {listed(bare, 15)}."))
    return Message(memory_words(review), [*blocks, *page.controls("why_page", review.id)])


def _muted(review: Review, memories: Mapping[str, Memory], wanted: int) -> Message:
    groups: dict[int, list[Finding]] = defaultdict(list)
    for finding in review.having("muted"):
        groups[finding.lead].append(finding)
    page = Page(len(groups), 5, wanted)
    heading = f"{count(len(review.having('muted')), 'finding')} muted in {review.id}"
    blocks: list[Block] = [section(f"*{heading}*")]
    for group in list(groups.values())[page.span]:
        first, mute = group[0], memories.get(group[0].muted_by or "")
        places = listed([code(finding.where, 60) for finding in group], 4)
        cause = (
            f"Hidden by {mute.id}{' (now disabled)' * mute.disabled}: {mute.text}"
            if mute
            else "Hidden by a memory that is gone."
        )
        surface = f"muted:{review.id}:{page.number}"
        blocks += [
            section(f"{places} · {first.kind}\n{escape(first.message, 400)}"),
            context(plain(cause, 300)),
        ]
        blocks += actions(
            button("Restore", "restore", f"{first.id}|{surface}"),
            act(f"Disable {mute.type}", "disable", mute, surface) if mute and not mute.disabled else None,
        )
    return Message(heading, [*blocks, *page.controls("muted_page", review.id)])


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


_VIEWS: dict[str, _View] = {"why": _why, "muted": _muted, "files": _files}


async def _view(ctx: Interaction, name: str, review: Review, page: int = 0) -> Message:
    return _VIEWS[name](review, await memories.visible(ctx.caller), page)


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


@routes.paints("muted")
async def repaint_muted(ctx: Interaction, place: str) -> None:
    review_id, _, page = place.partition(":")
    await ctx.replace(await _view(ctx, "muted", await clicked_review(ctx, review_id), int(page)))


@routes.on("restore")
async def restore(ctx: Interaction) -> None:
    review = await clicked_review(ctx, ctx.request.part(1).split(":")[1])
    lead = await verdicts.restore(ctx.caller, review, ctx.request.part(0))
    await Threads(ctx.workspace).show(review.number, lead=lead)
    await ctx.repaint()
