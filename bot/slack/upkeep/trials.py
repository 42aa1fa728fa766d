"""Try it: one rule, run over a repository's latest merged changes."""

import re
from contextlib import suppress

from bot.diffs.slack_text import unwrap
from bot.errors import PrecedentError, Refused
from bot.memory import config
from bot.memory.drafts import Draft, clean_repo
from bot.memory.records import RULES, Memory
from bot.memory.words import count
from bot.review.findings import Finding
from bot.slack.blocks import Block, Message, actions, button, context, plain, section, select
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.markup import code, code_block, escape, link
from bot.slack.memory.blocks import act, whole
from bot.slack.upkeep.audit import answer_later, in_background
from bot.talk.threads import known_repos
from bot.upkeep import trials
from bot.upkeep.reading import rule_named
from bot.upkeep.trials import Trial

routes = Routes()

_HELP = "`/review try M7` shows what a rule would have flagged in the latest merged changes."
_ASKED = r"(M\d+)(?:\s+(?:on\s+|--repo[ =])?(\S+/\S+))?(?:\s+(?:--last[ =]|last\s+)?(\d{1,6}))?\W*"
_CHANGES_SHOWN = 6
_LINES_SHOWN = 2


def try_button(memory: Memory) -> Block | None:
    return button("Try it", "try", memory.id) if memory.type in RULES else None


def breach(finding: Finding, said: str = "") -> str:
    """A finding that is not stored, as mrkdwn. The message is left out where it only repeats the rule."""
    message = f" · {escape(finding.message, 300)}" if finding.message != said else ""
    return f"{code(finding.where, 150)}{message}\n{code_block(finding.quote, 200)}"


@routes.command("try", _HELP, _ASKED)
async def ask_for_trial(ctx: Interaction, text: str) -> None:
    if not (asked := re.fullmatch(_ASKED, unwrap(text).strip(), re.IGNORECASE)):
        raise Refused("Name a rule, as in `/review try M7`, or `/review try M7 acme/pay --last 50`.")
    if not 1 <= int(asked[3] or 1) <= trials.MOST:
        raise Refused(f"Try it on 1 to {trials.MOST} changes.")
    await in_background(ctx, "run_try", "audits", "|".join(asked.groups("")))


@routes.on("try")
async def press_try(ctx: Interaction) -> None:
    await in_background(ctx, "run_try", "audits")


@routes.on("run_try")
async def run_trial(ctx: Interaction) -> None:
    request = ctx.request
    rule = await rule_named(ctx.caller, request.part(0))
    narrow = [
        act("Narrow its scope", "scope", rule, f"tried:{rule.id}"),
        act("Edit", "edit", rule, f"tried:{rule.id}"),
    ]
    await _try(ctx, rule, narrow, clean_repo(request.part(1)), int(request.part(2) or trials.USUAL))


async def show(ctx: Interaction, draft: Draft, narrow: Block | None = None) -> None:
    """For a rule that is only on offer. Call it from a route that `in_background` started."""
    await _try(ctx, trials.unsaved(ctx.caller, draft), [narrow] if narrow else [])


async def _try(
    ctx: Interaction, rule: Memory, narrow: list[Block], repo: str | None = None, last: int = trials.USUAL
) -> None:
    repo = repo or rule.scope.repo or (await config.of_channel(ctx.caller)).repo
    trials.require_triable(ctx.caller, rule, repo)
    known = [repo] if repo else sorted(await known_repos(ctx.caller))
    if len(known) != 1:
        return await answer_later(ctx, _which_repository(rule, known, last))
    await ctx.tell(f"Trying it on the last {count(last, 'change')} in {known[0]}. That can take a minute.")
    trial, site = await trials.try_rule(ctx.caller, rule, known[0], last), None
    with suppress(PrecedentError):
        site = (await ctx.services.forges.locate(known[0])).url if trial.flagged else None
    return await answer_later(ctx, _draw(trial, site, narrow))


def _which_repository(rule: Memory, known: list[str], last: int) -> Message:
    question = "That rule is for every repository, so I need one to try it on."
    if not (rule.number and known):
        return Message(f"{question} Set this channel's with `/review config repo acme/pay`, and try again.")
    menu = select("try", "Repository", {f"{rule.id}|{repo}|{last}": repo for repo in known})
    return Message(question, [section(question), *actions(menu)])


def _draw(trial: Trial, site: str | None, narrow: list[Block]) -> Message:
    blocks = [section(f"*{escape(trial.summary)}*"), context(plain(trial.rule.text, 300))]
    for change in trial.flagged[:_CHANGES_SHOWN]:
        name = link(site and f"{site}/commit/{change.sha}", f"{change.sha[:7]} {change.subject}", 100)
        lines = [name, *(breach(finding, trial.rule.text) for finding in change.findings[:_LINES_SHOWN])]
        more = len(change.findings) - _LINES_SHOWN
        blocks.append(section("\n".join(lines + [f"and {more:,} more"] * (more > 0))))
    if (more := len(trial.flagged) - _CHANGES_SHOWN) > 0:
        blocks.append(context(f"And {count(more, 'more change')}, which `precedent memory try` lists."))
    if trial.warning:
        blocks += [section(plain(trial.warning, 600)), *actions(*narrow)]
    notes = " ".join([*trial.notes, "Nothing was posted or stored."])
    return Message(trial.summary, [*blocks, context(plain(notes, 800))])


@routes.paints("tried")
async def after_narrowing(ctx: Interaction, memory_id: str) -> None:
    rule = await rule_named(ctx.caller, memory_id)
    again = actions(button("Try it again", "try", rule.id))
    await ctx.tell(Message(f"{rule.id} is changed.", [*whole(rule, f"Changed {rule.id}"), *again]))
