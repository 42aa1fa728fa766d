"""`/review learn`: asking for it, what its job posts, and the buttons of its preview."""

import re
from dataclasses import dataclass

from bot.app import config
from bot.app.learn import previews
from bot.app.learn.mining import MOST_COMMENTS, USUAL_COMMENTS, Mined
from bot.app.learn.previews import LearnRequest, Preview
from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.memory.actors import name_of
from bot.slack.blocks import Message
from bot.slack.connection.interaction import Interaction, Routes, Workspace
from bot.slack.memories import imports, preview_blocks, proposals

routes = Routes()

# Slack's clients turn two hyphens into a dash.
_COMMENTS = re.compile(r"(?:--|—|–)comments[ =]([0-9]{1,9})\b")
_USAGE = (
    f"Try `/review learn acme/pay`, with `--comments N` (0 to {MOST_COMMENTS:,}) if you like. "
    "For one rule, use `/review teach`."
)


@dataclass(frozen=True, slots=True)
class LearningPosts:
    workspace: Workspace

    async def say(self, key: str, wanted: LearnRequest, text: str) -> None:
        await self._put(key, wanted, Message(text))

    async def preview(self, key: str, wanted: LearnRequest, preview: Preview) -> None:
        await self._put(key, wanted, preview_blocks.message(preview))

    async def proposals(self, key: str, wanted: LearnRequest, mined: Mined) -> None:
        notes = mined.notes + ["I will carry on by myself."] * bool(mined.resume_at)
        if not (mined.proposals or notes):
            notes = ["I found no new point that reviewers made in two pull requests or more."]
        await self._put(key, wanted, proposals.listing(mined.proposals, wanted.scope.repo or "", notes))

    async def _put(self, key: str, wanted: LearnRequest, message: Message) -> None:
        await self.workspace.posts.put(key, wanted.channel, wanted.thread, message)


@routes.command(
    "learn",
    "`/review learn acme/pay` reads its guideline files and past review comments.",
    r"\S*/\S+(?: --.*)?|",
)
async def learn(ctx: Interaction, text: str) -> None:
    text = unwrap(text)
    comments = int(given[1]) if (given := _COMMENTS.search(text)) else USUAL_COMMENTS
    names = _COMMENTS.sub("", text).split() or [(await config.of_channel(ctx.caller)).repo or ""]
    if len(names) > 1 or not names[0] or comments > MOST_COMMENTS:
        raise Refused(f"I learn one repository at a time. {_USAGE}")
    wanted = await previews.request(ctx.caller, names[0].strip("`"), comments, ctx.request.origin.thread)
    key = f"learn:{ctx.request.key}"
    # Posting first shows at once if the bot is not in the channel. The job rewrites this message.
    if not await ctx.workspace.posts.timestamp(key):
        await ctx.post(Message(f"Learning {wanted.scope.repo} for {name_of(wanted.person)}."), key)
    await previews.queue(ctx.caller, key, wanted)


@routes.on("learn_page")
async def turn_page(ctx: Interaction) -> None:
    page, preview_id, shown = map(ctx.request.part, range(3))
    await ctx.replace(preview_blocks.message(await previews.show(ctx.caller, preview_id), shown, int(page)))


@routes.on("learn_choose")
async def choose(ctx: Interaction) -> None:
    page, preview_id, shown, group_id, rule_id, keep = map(ctx.request.part, range(6))
    preview = await previews.choose(ctx.caller, preview_id, group_id, rule_id, bool(keep))
    await ctx.replace(preview_blocks.message(preview, shown, int(page)))


@routes.on("learn_save")
async def save(ctx: Interaction) -> None:
    scope, imported = await previews.save(ctx.caller, ctx.request.value)
    text = f"{name_of(ctx.actor.signature)} saved the guidelines of {scope.repo}: {imported.summary}."
    await ctx.replace(imports.receipt(f"{text} I will follow merged changes to those files.", imported))


@routes.on("learn_cancel")
async def cancel(ctx: Interaction) -> None:
    await previews.cancel(ctx.caller, ctx.request.value)
    await ctx.replace(Message("Nothing was imported."))
