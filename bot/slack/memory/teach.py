"""Teaching in a person's own words, from a finding or from nothing."""

from collections.abc import Mapping
from dataclasses import replace

from bot.caller import Caller
from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.kinds import KINDS
from bot.memory import config, memories
from bot.memory.dates import end_date
from bot.memory.drafts import MAX_TEXT, Draft, clean, clean_repo
from bot.memory.records import GUIDING, Memory, Scope
from bot.memory.teach_options import read_line
from bot.memory.teaching import Choice
from bot.review import feedback
from bot.slack.blocks import Block, Message, context, field, modal, plain, select, text_box
from bot.slack.connection.gateway import SlackRefused
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.memory.blocks import as_shown
from bot.slack.memory.cards import (
    SCOPE_CHECKS,
    TEXT_CHECKS,
    TWIN_CHOICES,
    card,
    card_key,
    entered_scope,
    entered_severity,
    scope_fields,
    severity_field,
)
from bot.talk.threads import known_repos
from bot.upkeep import tending

routes = Routes()

_TYPES = {
    "convention": "Convention: a rule that we follow",
    "exception": "Exception: where a rule does not apply",
    "incident": "Incident: something that went wrong",
    "preference": "Preference: what we like better",
}
_EXAMPLE = "`/review teach Store money as integer cents --repo acme/pay --severity high`"


async def teach_form(ctx: Interaction) -> Block:
    scope, blocks = Scope((await config.of_channel(ctx.caller)).repo), []
    if finding_id := ctx.request.part(0):
        shown = await feedback.view(ctx.services, finding_id, ctx.actor.viewer)
        scope = Scope(shown.review.request.repo, language=shown.finding.language)
        blocks.append(context(plain(f"About {shown.finding.id}: {shown.finding.message}", 300)))
    example = "Store money as integer cents, never as floats."
    blocks += [
        field(
            "text", "What should I remember?", text_box(placeholder=example, multiline=True), required=True
        ),
        field("rationale", "Why", text_box(multiline=True)),
        field("type", "Type", select("type", "Type", _TYPES, "convention")),
        severity_field(None),
        *scope_fields(scope),
    ]
    if ctx.actor.viewer.conversation:
        blocks.append(context("This conversation is private, so it will apply only here until you share it."))
    return modal("Teach Precedent", blocks, "teach_form", "Remember")


routes.openers |= {"teach": teach_form, "/teach": teach_form}


def _severity_fits(fields: Mapping[str, str]) -> None:
    if entered_severity(fields) and fields.get("type") == "exception":
        raise Refused("An exception raises no findings, so it has no severity. Leave it to each review.")


@routes.on("teach_form", **TEXT_CHECKS, **SCOPE_CHECKS, severity=_severity_fits)
async def teach_from_form(ctx: Interaction) -> None:
    await remember(ctx, _draft(ctx, ctx.request.fields), ctx.request.part(0))


async def teach_from_text(ctx: Interaction, text: str) -> None:
    here = Scope((await config.of_channel(ctx.caller)).repo, conversation=ctx.actor.viewer.conversation)
    try:
        options = read_line(unwrap(text)[: 2 * MAX_TEXT])
        # With no quotes around the rule, a forgotten value takes its first word.
        repo = clean_repo(options.repo)
        if repo and "/" not in repo and repo not in {here.repo, *await known_repos(ctx.caller)}:
            raise Refused(f"I know no repository called {repo}. Give `--repo` one as owner/name.")
        draft = options.draft("Slack", ctx.caller.now, here)
    except Refused as error:
        raise Refused(f"Nothing was stored. {error}\nFor example: {_EXAMPLE}") from None
    await remember(ctx, replace(draft, until=draft.until or end_date(draft.text, ctx.caller.now)))


async def _named_mute(ctx: Interaction, text: str) -> tuple[Draft, list[Memory]]:
    """The mute that the words describe, and those in force that hide its kind there."""
    repo = (await config.of_channel(ctx.caller)).repo
    words = unwrap(text).lower().replace("=", " ").rstrip(".!").split()
    kinds = [kind for kind in KINDS if kind in words or f"{kind}s" in words]
    kind, named = kinds[0] if len(kinds) == 1 else "unknown", [word for word in words if "/" in word]
    scope = Scope(named[-1] if named else repo, conversation=ctx.actor.viewer.conversation)
    draft = clean(Draft(f"Mute minor {kind} findings.", "mute", scope, source="Slack", kind=kind))
    mutes = [m for m in (await ctx.caller.memories()).values() if m.type == "mute" and m.in_force]
    return draft, [m for m in mutes if (m.kind, m.scope.repo) == (kind, draft.scope.repo)]


async def mute(ctx: Interaction, text: str) -> None:
    draft, mutes = await _named_mute(ctx, text)
    if stored := next((m for m in mutes if not (m.scope.paths or m.scope.language)), None):
        await ctx.answer(card(stored, verb=f"Minor {draft.kind} findings are already muted by"))
    else:
        await remember(ctx, draft)


async def unmute(ctx: Interaction, text: str) -> None:
    draft, mutes = await _named_mute(ctx, text)
    place = draft.scope.repo or "reviews with no repository"
    if not mutes:
        raise Refused(f"Nothing mutes {draft.kind} findings for {place}. `/review memory mute` lists mutes.")
    await tending.act(ctx.caller, "disable", *(each.id for each in mutes))
    words = f"Unmuted {draft.kind} findings for {place}: I disabled {', '.join(m.id for m in mutes)}."
    await ctx.answer(Message(words))


def _draft(ctx: Interaction, fields: Mapping[str, str]) -> Draft:
    wanted = fields.get("type") or "convention"
    if wanted not in GUIDING:
        raise Refused(f"That is not a type that can be taught. Choose from: {', '.join(GUIDING)}.")
    return Draft(
        text=fields["text"],
        type=wanted,
        scope=entered_scope(fields, ctx.actor.viewer.conversation),
        rationale=fields.get("rationale"),
        source="Slack",
        severity=entered_severity(fields),
        until=end_date(fields["text"], ctx.caller.now),
    )


async def remember(ctx: Interaction, draft: Draft, finding_id: str = "") -> Memory:
    memory = await (
        feedback.teach(ctx.caller, finding_id, draft) if finding_id else memories.teach(ctx.caller, draft)
    )
    message = card(memory, await memories.closest(ctx.caller, memory))
    try:
        ts = await ctx.post(message, card_key(memory.id))
    except SlackRefused:
        # It is saved, so the person must hear that even where the bot cannot post.
        await ctx.tell(message)
        return memory
    if ts and not memory.source_url and (url := await ctx.workspace.gateway.permalink(ctx.channel, ts)):
        await memories.link_source(ctx.caller, memory.id, url)
    return memory


@routes.on("twin")
async def settle_twin(ctx: Interaction) -> None:
    new_id, stored_id, chosen = (ctx.request.part(index) for index in range(3))
    if new_id not in await ctx.caller.memories():
        return  # A double click: the first one has settled it.
    choice: Choice = next((known for known in TWIN_CHOICES if known == chosen), "both")
    verbs = {"confirm": "Confirmed", "replace": "Replaced the text of", "both": "Remembered as"}

    async def settle(caller: Caller) -> None:
        await ctx.replace(
            card(await memories.settle_twin(caller, new_id, stored_id, choice), verb=verbs[choice])
        )

    at_stake, label = [] if choice == "both" else [new_id, stored_id], TWIN_CHOICES[choice].format(stored_id)
    await as_shown(ctx, settle, asks_about=at_stake, verb=label, surface=f"card:{new_id}")
