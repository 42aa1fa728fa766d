"""`/review learn`: asking for it, what its job posts, and the buttons of its preview."""

import re
from dataclasses import dataclass

from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.learn import previews
from bot.learn.mining.mining import MOST_COMMENTS, USUAL_COMMENTS, Mined
from bot.learn.previews import Candidate, FileGroup, LearnRequest, Preview
from bot.memory import config
from bot.memory.actors import name_of
from bot.memory.words import count, first_few
from bot.slack.blocks import Block, Message, Page, actions, button, context, plain, section
from bot.slack.connection.interaction import Interaction, Routes, Workspace
from bot.slack.learn import imports, proposals
from bot.slack.markup import escape

# The preview of a repository's rules: its files, and the rules of one file.


_PAGE = 8
_NOTES = 3


def message(preview: Preview, group_id: str = "", page: int = 0) -> Message:
    """With no `group_id`, the list of files."""
    scope = preview.found.scope
    place = f"{scope.repo}, only here" if scope.conversation else scope.repo
    if not (preview.groups or preview.found.files.files):
        text = f"{scope.repo} has no guideline files, such as AGENTS.md, on its default branch."
        return Message(text, [section(escape(text)), *_notes(preview)])
    heading = f"Guidelines of {place}: {preview.plan.summary()}. Nothing is saved yet."
    group = next((each for each in preview.groups if each.id == group_id), None)
    body = _rules(preview, group, page) if group else _files(preview, page)
    choices = actions(
        button("All files", "learn_page#files", f"0|{preview.id}|") if group else None,
        button("Save", "learn_save", preview.id, "primary"),
        button("Cancel", "learn_cancel", preview.id),
    )
    return Message(heading, [section(escape(heading)), *body, *choices])


def _files(preview: Preview, wanted: int) -> list[Block]:
    page, drawn = Page(len(preview.groups), _PAGE, wanted), []
    for group in preview.groups[page.span]:
        kept = group.is_kept(preview.selection)
        rules = sum(group.holds(rule, preview.selection) for rule in (*group.offered, *group.left_out))
        state = f"{count(rules, 'rule')}, for {group.reach or 'every file'}" if kept else "left out"
        value = f"{page.number}|{preview.id}||{group.id}||{'' if kept else 'keep'}"
        drawn += [
            section(plain(f"{group.name}: {state}", 400)),
            *([context(plain(f"Left out: {group.reasons()}", 300))] if group.left_out and kept else []),
            *actions(
                button("Choose rules", "learn_page#rules", f"0|{preview.id}|{group.id}"),
                button("Leave out" if kept else "Put back", "learn_choose", value),
            ),
        ]
    return [*drawn, *page.controls("learn_page", f"{preview.id}|"), *_notes(preview)]


def _rules(preview: Preview, group: FileGroup, wanted: int) -> list[Block]:
    rules = [*group.offered, *group.left_out]
    page, drawn = Page(len(rules), _PAGE, wanted), [section(plain(group.name, 300))]
    for rule in rules[page.span]:
        held = group.holds(rule, preview.selection)
        value = f"{page.number}|{preview.id}|{group.id}|{group.id}|{rule.id}|{'' if held else 'keep'}"
        label = "Leave out" if held else "Take" if rule.left_out else "Put back"
        drawn += [
            section(plain(rule.label, 600), button(label, "learn_choose", value)),
            context(plain(_about(rule, held), 300)),
        ]
    return [*drawn, *page.controls("learn_page", f"{preview.id}|{group.id}")]


def _about(rule: Candidate, held: bool) -> str:
    why = None if held else f"left out: {rule.left_out or 'your choice'}"
    return " · ".join(filter(None, [f"line {rule.source.rpartition(':')[2]}", rule.reach, why]))


def _notes(preview: Preview) -> list[Block]:
    notes = preview.plan.notes[:_NOTES]
    if more := len(preview.plan.notes[_NOTES:]):
        notes.append(f"`precedent learn --dry-run` shows {count(more, 'more note')}.")
    if skipped := [f"{path} ({why})" for path, why in preview.found.files.skipped.items()]:
        notes.append(f"Skipped {first_few(skipped, 5)}.")
    return [context(plain(note, 500)) for note in notes]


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
        await self._put(key, wanted, message(preview))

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
    await ctx.replace(message(await previews.show(ctx.caller, preview_id), shown, int(page)))


@routes.on("learn_choose")
async def choose(ctx: Interaction) -> None:
    page, preview_id, shown, group_id, rule_id, keep = map(ctx.request.part, range(6))
    preview = await previews.choose(ctx.caller, preview_id, group_id, rule_id, bool(keep))
    await ctx.replace(message(preview, shown, int(page)))


@routes.on("learn_save")
async def save(ctx: Interaction) -> None:
    scope, imported = await previews.save(ctx.caller, ctx.request.value)
    text = f"{name_of(ctx.actor.signature)} saved the guidelines of {scope.repo}: {imported.summary}."
    await ctx.replace(imports.receipt(f"{text} I will follow merged changes to those files.", imported))


@routes.on("learn_cancel")
async def cancel(ctx: Interaction) -> None:
    await previews.cancel(ctx.caller, ctx.request.value)
    await ctx.replace(Message("Nothing was imported."))
