"""`/review audit`."""

from dataclasses import replace

from bot.caller import Job
from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.forges.links import repo_of_remote
from bot.memory import config
from bot.memory.drafts import clean_repo
from bot.memory.words import count, first_few, tag
from bot.slack.blocks import Block, Message, button, context, plain, section
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.markup import code, escape
from bot.upkeep.audit import audits
from bot.upkeep.audit.audits import AuditedMemory, AuditReport

routes = Routes()

_HELP = "`/review audit` holds memory against the code: violations, and names that are gone."
_MEMORIES_SHOWN = 10
_PLACES_SHOWN = 3


async def in_background(ctx: Interaction, route: str, lane: str, value: str | None = None) -> None:
    """Reading a repository is slow, and in its sender's lane it would hold up their buttons."""
    request = ctx.request
    changes = {"key": f"{request.key}:{route}", "route": route, "value": value or request.value}
    later = request.model_copy(update=changes | {"fields": {"asked_by": request.route}})
    await ctx.caller.defer(Job(later.key, "request", lane, later.model_dump()))


async def answer_later(ctx: Interaction, message: Message) -> None:
    """From the background, wherever the request that it came from would have been answered."""
    asked = ctx.request.model_copy(update={"route": ctx.request.fields["asked_by"]})
    await replace(ctx, request=asked).answer(message)


@routes.command("audit", _HELP, r"(?:--repo[ =])?(?:\S+/\S+)?\W*")
async def ask_for_audit(ctx: Interaction, text: str) -> None:
    named = unwrap(text).strip().removeprefix("--repo").strip(" =")
    repo = clean_repo(repo_of_remote(named) or named) or (await config.of_channel(ctx.caller)).repo
    if repo is None:
        raise Refused("Name a repository, as in `/review audit acme/pay`, or set one with `/review config`.")
    ctx.actor.require("review")
    ctx.actor.require_repo(repo)
    await ctx.tell(f"Auditing {repo}. A large repository can take a minute.")
    await in_background(ctx, "run_audit", "audits", repo)


@routes.on("run_audit")
async def run_audit(ctx: Interaction) -> None:
    codebase = await audits.from_mirror(ctx.services, ctx.actor.viewer, ctx.request.value)
    await answer_later(ctx, _draw(await audits.audit(ctx.caller, codebase)))


def _draw(report: AuditReport) -> Message:
    blocks = [section(f"*Audit.* {escape(report.summary)}")]
    for each in report.memories[:_MEMORIES_SHOWN]:
        blocks += _evidence(each, report.name)
    notes = report.notes
    if (more := len(report.memories) - _MEMORIES_SHOWN) > 0:
        notes.insert(0, f"`precedent audit` lists {count(more, 'more memory', 'more memories')}.")
    return Message(report.summary, blocks + ([context(plain(" ".join(notes), 800))] if notes else []))


def _evidence(each: AuditedMemory, repo: str) -> list[Block]:
    places = [code(f"{violation.path}:{violation.line}") for violation in each.violations[:_PLACES_SHOWN]]
    more = " and more" if len(each.violations) > _PLACES_SHOWN else ""
    return [
        section(
            plain(f"{tag(each.memory)}: {each.memory.text}", 300), button("Open", "sheet", each.memory.id)
        ),
        context(
            f"{each.violation_words}: {', '.join(places)}{more}" if places else None,
            f"No longer in {escape(repo)}: {first_few([*map(code, each.missing)], 5)}"
            if each.missing
            else None,
        ),
    ]
