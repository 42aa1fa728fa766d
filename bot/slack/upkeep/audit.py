"""`/review audit`."""

import re
from dataclasses import replace

from bot.caller import Job
from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.forges.links import repo_of_remote
from bot.memory import config
from bot.memory.drafts import clean_repo
from bot.memory.words import count, first_few, tag
from bot.slack.blocks import Block, Message, actions, button, context, messages, plain, section
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.markup import code, escape
from bot.upkeep.audit import audits
from bot.upkeep.audit.audits import AuditedMemory, AuditReport, Reading

routes = Routes()

_HELP = "`/review audit` holds memory against the code. With `--read`, also the rules that have no check."
_READ = "(?:--|[–—])?read"
_MEMORIES_SHOWN = 20
_PLACES_SHOWN = 3


async def in_background(ctx: Interaction, route: str, lane: str, value: str | None = None) -> None:
    """Reading a repository is slow, and in its sender's lane it would hold up their buttons."""
    request = ctx.request
    changes = {"key": f"{request.key}:{route}", "route": route, "value": value or request.value}
    later = request.model_copy(update=changes | {"fields": {"asked_by": request.route}})
    await ctx.caller.defer(Job(later.key, "request", lane, later.model_dump()))


async def answer_later(ctx: Interaction, message: Message, step: str = "") -> None:
    """From the background, wherever the request that it came from would have been answered."""
    asked = ctx.request.model_copy(update={"route": ctx.request.fields["asked_by"]})
    await replace(ctx, request=asked).answer(message, step)


@routes.command("audit", _HELP, rf"(?:{_READ})?\s*(?:--repo[ =])?(?:\S+/\S+)?\s*(?:{_READ})?\W*")
async def ask_for_audit(ctx: Interaction, text: str) -> None:
    rest, reads = re.subn(rf"(?<!\S){_READ}(?!\S)", "", unwrap(text))
    named = rest.strip().removeprefix("--repo").strip(" =")
    repo = clean_repo(repo_of_remote(named) or named) or (await config.of_channel(ctx.caller)).repo
    if repo is None:
        raise Refused("Name a repository, as in `/review audit acme/pay`, or set one with `/review config`.")
    ctx.actor.require("review")
    ctx.actor.require_repo(repo)
    await ctx.tell(f"Auditing {repo}. A large repository can take a minute.")
    await in_background(ctx, "run_audit", "audits", f"{repo}|read" if reads else repo)


@routes.on("audit_read")
async def ask_for_reading(ctx: Interaction) -> None:
    await ask_for_audit(ctx, f"{ctx.request.value} --read")


@routes.on("run_audit")
async def run_audit(ctx: Interaction) -> None:
    codebase = await audits.from_mirror(ctx.services, ctx.actor.viewer, ctx.request.part(0))
    report = await audits.audit(ctx.caller, codebase, reading=Reading() if ctx.request.part(1) else None)
    for step, message in enumerate(messages(report.summary, _draw(report, bool(ctx.services.model)))):
        await answer_later(ctx, message, str(step or ""))


def _draw(report: AuditReport, has_model: bool) -> list[Block]:
    blocks = [section(f"*Audit.* {escape(report.summary)}")]
    for each in report.memories[:_MEMORIES_SHOWN]:
        blocks += _evidence(each, report.name)
    notes = report.notes
    if (more := len(report.memories) - _MEMORIES_SHOWN) > 0:
        command = "precedent audit --read" if report.reader else "precedent audit"
        notes.insert(0, f"`{command}` lists {count(more, 'more memory', 'more memories')}.")
    blocks += [context(plain(" ".join(notes), 800))] if notes else []
    has_more = has_model and report.unchecked and (report.reader is None or report.reader.stopped)
    label = "Read more" if report.reader else "Have the model read for them"
    return blocks + actions(button(label, "audit_read", report.name) if has_more else None)


def _evidence(each: AuditedMemory, repo: str) -> list[Block]:
    places = [code(f"{violation.path}:{violation.line}") for violation in each.violations[:_PLACES_SHOWN]]
    more = " and more" if len(each.violations) > _PLACES_SHOWN else ""
    breaches = [code(f"{at.path}:{at.line}") for at in each.sample.breaches] if each.sample else []
    return [
        section(
            plain(f"{tag(each.memory)}: {each.memory.text}", 300), button("Open", "sheet", each.memory.id)
        ),
        context(
            f"{each.violation_words}: {', '.join(places)}{more}" if places else None,
            f"No longer in {escape(repo)}: {first_few([*map(code, each.missing)], 5)}"
            if each.missing
            else None,
            f"{escape(each.sample.words, 400)} {first_few(breaches, _PLACES_SHOWN)}" if each.sample else None,
        ),
    ]
