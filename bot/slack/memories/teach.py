"""Teaching in a person's own words, from a finding or from nothing."""

import re
from collections.abc import Mapping

from sqlmodel import Session

from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.feedback import deciding
from bot.kinds import KINDS
from bot.memory import editing, policy, teaching
from bot.memory.drafts import MAX_TEXT, Draft, clean, make_check
from bot.memory.records import GUIDING, Scope
from bot.review import records
from bot.slack.blocks import Block, context, field, modal, plain, select, text_box
from bot.slack.connection.gateway import SlackRefused
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.memories.cards import SCOPE_CHECKS, TEXT_CHECKS, card, card_key, entered_scope, scope_fields

routes = Routes()

_TYPES = {
    "convention": "Convention: a rule that we follow",
    "exception": "Exception: where a rule does not apply",
    "incident": "Incident: something that went wrong",
    "preference": "Preference: what we like better",
}
_OPTION = (
    r"""(?:--|—)(repo|path|language|type|check|unless)[ =]("[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’|[^\s"'“‘]\S*)"""
)
# Only at either end, since a rule may well say `black --check`.
_OPTIONS = re.compile(rf"^(?:{_OPTION}\s+)+|(?:\s+{_OPTION})+$")


async def teach_form(ctx: Interaction) -> Block:
    ledger, blocks = ctx.services.ledger, []
    if finding_id := ctx.request.part(0):
        finding = await ledger.read(records.visible_finding, finding_id, ctx.actor.viewer)
        scope = Scope(finding.repo, language=finding.language)
        blocks.append(context(plain(f"About F{finding.number}: {finding.message}", 300)))
    else:
        scope = Scope((await ledger.read(policy.channel, ctx.request.origin.channel)).repo)
    example = "Store money as integer cents, never as floats."
    blocks += [
        field(
            "text", "What should I remember?", text_box(placeholder=example, multiline=True), required=True
        ),
        field("rationale", "Why", text_box(multiline=True)),
        field("type", "Type", select("type", "Type", _TYPES, "convention")),
        *scope_fields(scope),
    ]
    if ctx.actor.viewer.conversation:
        blocks.append(context("This conversation is private, so it will apply only here until you share it."))
    return modal("Teach Precedent", blocks, "teach_form", "Remember")


routes.openers |= {"teach": teach_form, "/teach": teach_form}


@routes.on("teach_form", **TEXT_CHECKS, **SCOPE_CHECKS)
async def teach_from_form(ctx: Interaction) -> None:
    await _remember(ctx, _draft(ctx, ctx.request.fields), ctx.request.part(0))


async def teach_from_text(ctx: Interaction, text: str) -> None:
    text = unwrap(text).strip()[: 2 * MAX_TEXT]
    fields = {
        "repo": (await ctx.services.ledger.read(policy.channel, ctx.channel)).repo or "",
        "paths": "",
    }
    for name, quoted in re.findall(_OPTION, " ".join(run[0] for run in _OPTIONS.finditer(text))):
        value = quoted[1:-1] if quoted[0] in "\"'“‘" else quoted
        fields |= {"paths": f"{fields['paths']},{value}"} if name == "path" else {name: value}
    words = _OPTIONS.sub("", text).strip()
    is_quoted = re.fullmatch(r'["“]([^"“”]*)["”]', words)
    await _remember(ctx, _draft(ctx, fields | {"text": is_quoted[1] if is_quoted else words}))


async def mute(ctx: Interaction, text: str) -> None:
    repo = (await ctx.services.ledger.read(policy.channel, ctx.channel)).repo
    words = unwrap(text).lower().replace("=", " ").rstrip(".!").split()
    kinds = [kind for kind in KINDS if kind in words or f"{kind}s" in words]
    kind, named = kinds[0] if len(kinds) == 1 else "unknown", [word for word in words if "/" in word]
    scope = Scope(named[-1] if named else repo, conversation=ctx.actor.viewer.conversation)
    await _remember(
        ctx, clean(Draft(f"Mute minor {kind} findings.", "mute", scope, source="Slack", kind=kind))
    )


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
        check=make_check(fields.get("check"), fields.get("unless"), fields.get("language")),
    )


async def _remember(ctx: Interaction, draft: Draft, finding_id: str = "") -> None:
    services, actor = ctx.services, ctx.actor

    def save(db: Session) -> str:
        if finding_id:
            return deciding.teach(db, finding_id, draft, actor, ctx.now).id
        return editing.create(db, draft, actor, ctx.now).id

    memory_id = await ctx.once("teach", save)
    memory = (await services.catalog.memories()).get(memory_id)
    if memory is None:
        return
    message = card(memory, await teaching.closest(services.twins, memory, actor))
    try:
        ts = await ctx.post(message, card_key(memory_id))
    except SlackRefused:
        # It is saved, so the person must hear that even where the bot cannot post.
        await ctx.tell(message)
        return
    if ts and not memory.source_url and (url := await ctx.workspace.gateway.permalink(ctx.channel, ts)):
        await services.ledger.write(editing.set_source_url, memory_id, url)


@routes.on("twin")
async def settle_twin(ctx: Interaction) -> None:
    new_id, stored_id, choice = (ctx.request.part(index) for index in range(3))
    if new_id not in await ctx.services.catalog.memories():
        return  # A double click: the first one has settled it.
    known: teaching.Choice = (
        "confirm" if choice == "confirm" else "replace" if choice == "replace" else "both"
    )
    kept = await ctx.once(
        "twin",
        lambda db: teaching.settle(db, new_id, stored_id, known, ctx.actor, ctx.now).id,
    )
    if memory := (await ctx.services.catalog.memories()).get(kept):
        verbs = {"confirm": "Confirmed", "replace": "Replaced the text of", "both": "Remembered as"}
        await ctx.replace(card(memory, verb=verbs[known]))
