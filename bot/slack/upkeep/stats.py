"""`/review stats`: what the bot has been worth, with the tables behind a button."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time

from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.memory.periods import parse_day
from bot.memory.words import day, tag
from bot.slack.blocks import Block, Message, actions, button, context, modal, plain, section
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.markup import code, code_block, escape, link
from bot.talk.threads import known_repos
from bot.upkeep import stats
from bot.upkeep.worth import Worth, report

routes = Routes()

_HELP = "`/review stats` shows what was fixed, by which rules, and the cost. Add a repository, or `week`."
_SHOWN = 5


def worth_blocks(worth: Worth, most: int = _SHOWN) -> list[Block]:
    blocks = [section(f"*{worth.fixed_words}*")]
    for each in worth.serious[:most]:
        finding = each.finding
        parts = [finding.severity.capitalize(), link(each.url, each.change, 100), code(finding.where, 100)]
        blocks += [
            section(plain(finding.message, 300)),
            context(f"{' · '.join(parts)} · fixed {day(each.at)}"),
        ]
    blocks += [*_more(len(worth.serious) - most), section(f"*{worth.catch_words}*")]
    for catch in worth.catches[:most]:
        rule = plain(f"{tag(catch.rule)}: {catch.rule.text}", 300)
        blocks += [section(rule, button("Open", "sheet", catch.rule.id)), context(plain(catch.words, 200))]
    blocks += [*_more(len(worth.catches) - most), section(f"*{worth.cost_words}*")]
    return blocks + ([context(" · ".join(worth.cost_by_use))] if worth.tokens else [])


def _more(number: int) -> list[Block]:
    return [context(f"And {number:,} more, which `precedent stats --all` lists.")] * (number > 0)


def _first_day(words: str, today: date) -> date | None:
    """None is all time."""
    if words in ("", "all", "all time"):
        return None
    # A bare "week" is the past week, and "last 30 days" is "30 days".
    for period in (words, f"past {words}", re.sub(r"^(?:last|past|since) ", "", words)):
        with suppress(Refused):
            return parse_day(period, today)
    raise Refused(
        f"{words[:60]!r} is neither a period nor a repository that I know. "
        "Try `/review stats week`, `/review stats 30 days` or `/review stats acme/pay all`."
    )


def _heading(repo: str | None, first: date | None) -> Block:
    period = f"since {first.day} {first:%b %Y}" if first else "all time"
    return context(escape(f"{repo or 'All repositories'}, {period}"))


def _start_of(first: date | None) -> datetime | None:
    return datetime.combine(first, time.min, UTC) if first else None


@routes.command("stats", _HELP, r"(?:\S+\s*){0,3}+")
async def show(ctx: Interaction, text: str) -> None:
    words, known = unwrap(text).lower().split(), await known_repos(ctx.caller)
    repo = next((word for word in words if "/" in word or word in known), None)
    period = " ".join(word for word in words if word not in (repo, "for", "in", "the", "--repo", "--since"))
    first = _first_day(period, ctx.caller.now.date())
    blocks = [
        _heading(repo, first),
        *worth_blocks(await report(ctx.caller, repo, _start_of(first))),
        context(escape((await stats.statistics(ctx.caller, repo, _start_of(first))).summary())),
        *actions(button("Show tables", "stats_tables", f"{repo or ''}|{first or ''}")),
    ]
    await ctx.answer(Message("Review statistics", blocks))


@routes.opens("stats_tables")
async def show_tables(ctx: Interaction) -> Block:
    repo, first = ctx.request.part(0) or None, _first_day(ctx.request.part(1), ctx.caller.now.date())
    figures = await stats.statistics(ctx.caller, repo, _start_of(first))
    blocks = [_heading(repo, first), section(escape(figures.summary()))]
    blocks += [section(code_block(rows, 2800)) for rows in figures.tables(last_weeks=8)]
    blocks.append(
        context("A repeated rejection is of a kind that was already rejected in an earlier review.")
    )
    return modal("Review statistics", blocks)
