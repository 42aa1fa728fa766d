"""App Home: the dashboard, above the memory browser."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from pydantic import BaseModel

from bot.errors import Refused
from bot.learn import proposals
from bot.memory.actors import name_of
from bot.memory.filters import ORDERS, people
from bot.memory.records import TYPES, Memory
from bot.memory.words import count, day
from bot.operating import health
from bot.review.findings import short_hash
from bot.review.report import Review
from bot.slack.blocks import (
    Block,
    Page,
    actions,
    button,
    choices,
    context,
    header,
    plain,
    section,
    select,
    text_box,
)
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.learn.proposals import blocks as proposal_blocks
from bot.slack.markup import link
from bot.slack.talk.questions import FILTER_HINT, answer_entry
from bot.slack.upkeep.stats import worth_blocks
from bot.talk.questions import asking
from bot.upkeep import stats
from bot.upkeep.worth import report

_PAGE = 10
_REPORT_DAYS = 30
_ANY = "*"
_MENUS = ("type", "repo", "author", "since", "sort")
_PERIODS = {
    "today": "Today",
    "7d": "Last 7 days",
    "30d": "Last 30 days",
    "90d": "Last 90 days",
    "1y": "Last year",
}

CONTROLS = tuple(f"home_{name}" for name in ("search", *_MENUS))
"""Action ids. Each sets the field of `Browser` that it is named for."""


class Browser(BaseModel):
    """Kept in the view itself, so that any process can answer the next click."""

    search: str = ""
    type: str = _ANY
    repo: str = _ANY
    author: str = _ANY
    since: str = _ANY
    sort: str = _ANY
    page: int = 0
    edition: str = ""
    """Slack keeps what was typed in a box for as long as its block has the same id, so Clear changes it."""

    async def blocks(self, ctx: Interaction, memories: Sequence[Memory]) -> list[Block]:
        search = text_box(self.search, "Words, an id or a filter, then Enter") | {"action_id": "home_search"}
        box = {
            "type": "input",
            "block_id": f"search{self.edition}",
            "dispatch_action": True,
            "label": plain("Search"),
        }
        [controls] = actions(
            *self._menus(memories),
            button("Clear", "home") if self != Browser(page=self.page, edition=self.edition) else None,
            button("Teach", "teach", style="primary"),
        )
        results = await self._results(ctx)
        controls["block_id"] = f"menus{self.edition}"
        return [header("Memory"), box | {"element": search}, context(FILTER_HINT), controls, *results]

    def _menus(self, memories: Sequence[Memory]) -> list[Block]:
        repos = sorted({memory.scope.repo for memory in memories if memory.scope.repo})
        taught = Counter(person for memory in memories for person in people(memory))
        authors = {person: name_of(person) for person, _ in taught.most_common()}
        orders: dict[str, str] = {key: words.capitalize() for key, words in ORDERS.items() if key != "newest"}
        return [
            select("home_type", "Type", {_ANY: "All types"} | choices(TYPES), self.type),
            select("home_repo", "Repository", {_ANY: "All repositories"} | {r: r for r in repos}, self.repo),
            select("home_author", "Taught by", {_ANY: "Anyone"} | authors, self.author),
            select("home_since", "Added", {_ANY: "Any time"} | _PERIODS, self.since),
            select("home_sort", "Order", {_ANY: "Newest first"} | orders, self.sort),
        ]

    async def _results(self, ctx: Interaction) -> list[Block]:
        chosen = {name: value.replace('"', "") for name in _MENUS if (value := getattr(self, name)) != _ANY}
        query = " ".join([*(f'{name}:"{value}"' for name, value in chosen.items()), self.search])
        try:
            filters = asking.read_filters(ctx.caller, query)
            found = await asking.browse(ctx.caller, filters)
        except Refused as error:
            return [context(plain(str(error), 300))]
        if found.grouped:
            found = replace(found, memories=tuple(sorted(found.memories, key=lambda m: -m.number)))
        page = Page(len(found.memories), _PAGE, self.page)
        blocks = [context(plain(f"Showing: {found.narrowed}", 300))] if found.narrowed else []
        blocks += [
            block for memory in found.memories[page.span] for block in answer_entry(found, memory, 400)
        ]
        return blocks + (page.controls("home_page") if found.memories else [context("No memory matches.")])


routes = Routes()

_START = (
    "*Nothing here yet.* To start:\n"
    "1. Invite me to a channel, then send `/review` with a diff or a pull request link.\n"
    "2. Press *Accept* or *Reject* on a finding. I remember what you decide.\n"
    "3. Tell me a rule in your own words, or have me read a repository's with `/review learn acme/pay`."
)


def _overview(figures: stats.Stats, memories: Sequence[Memory]) -> list[Block]:
    types = Counter(memory.type for memory in memories)
    by_type = " · ".join(count(types[name], name) for name in TYPES if types[name]) or "no memories yet"
    counts = f"{count(figures.reviews, 'review')} · {count(figures.total.open, 'finding')} with no verdict"
    return [
        context(f"In all: {counts} · {figures.total.muted:,} muted · {by_type}"),
        *actions(button("Show tables", "stats_tables", "|")),
    ]


def _recent(reviews: Sequence[tuple[Review, int]]) -> list[Block]:
    lines = []
    for review, findings in reviews:
        name = link(
            review.url or (review.link.url if review.link else None), f"{review.id} {review.label}", 100
        )
        outcome = f"{count(findings, 'finding')} · risk {review.risk} (heuristic)"
        state = {"queued": "under way", "partial": f"partial · {outcome}"}.get(review.status, outcome)
        lines.append(f"{name} · {state} · {day(review.created_at)}")
    return [header("Recent reviews"), section("\n".join(lines))] if lines else []


async def _publish(ctx: Interaction, browser: Browser) -> None:
    worth, figures, reviews, known, parts = await asyncio.gather(
        report(ctx.caller, since=ctx.caller.now - timedelta(days=_REPORT_DAYS)),
        stats.statistics(ctx.caller),
        stats.recent_reviews(ctx.caller, 5),
        ctx.caller.memories(),
        health.check(ctx.services),
    )
    stored = list(known.values())
    status = " · ".join(
        f"{part.name.capitalize()}: {part.detail if part.ok else f'*{part.detail}*'}" for part in parts
    )
    blocks = [context(f"Slack: connected · {status}")]
    if reviews or worth.tokens:
        blocks += [header(f"The last {_REPORT_DAYS} days"), *worth_blocks(worth, 3)]
    blocks += _overview(figures, stored) if reviews or stored else []
    if waiting := await proposals.waiting(ctx.services, ctx.actor.viewer):
        blocks += [header("Proposed rules"), *proposal_blocks(waiting, "home")]
    if reviews or stored:
        blocks += [*_recent(reviews), *await browser.blocks(ctx, stored)]
    else:
        blocks += [section(_START), *actions(button("Teach", "teach", style="primary"))]
    view = {
        "type": "home",
        "blocks": blocks,
        "private_metadata": browser.model_dump_json(exclude_defaults=True),
    }
    await ctx.workspace.gateway.call("views_publish", user_id=ctx.request.user, view=view)


def _current(ctx: Interaction) -> Browser:
    return Browser.model_validate_json(ctx.request.origin.home or "{}")


@routes.on("home")
async def open_home(ctx: Interaction) -> None:
    await _publish(ctx, Browser(edition=short_hash(ctx.request.key)[:6]))


@routes.paints("home")
async def repaint_home(ctx: Interaction, _: str) -> None:
    await _publish(ctx, _current(ctx))


@routes.on("home_page")
async def turn_page(ctx: Interaction) -> None:
    await _publish(ctx, _current(ctx).model_copy(update={"page": int(ctx.request.part(0))}))


async def _filter(ctx: Interaction) -> None:
    change = {ctx.request.route.removeprefix("home_"): ctx.request.value.strip()[:150], "page": 0}
    await _publish(ctx, _current(ctx).model_copy(update=change))


routes.handlers |= dict.fromkeys(CONTROLS, _filter)
