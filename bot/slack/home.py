"""App Home: the dashboard, above the memory browser."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from bot.app import health, verdicts
from bot.app.learn import proposals
from bot.feedback import stats
from bot.memory.records import TYPES, Memory
from bot.memory.words import count, day
from bot.review.report import Review
from bot.slack.blocks import Block, actions, button, context, header, mrkdwn, section
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.markup import link
from bot.slack.memories.browser import CONTROLS, Browser
from bot.slack.memories.proposals import blocks as proposal_blocks

routes = Routes()

_START = (
    "*Nothing here yet.* To start:\n"
    "1. Invite me to a channel, then send `/review` with a diff or a pull request link.\n"
    "2. Press *Accept* or *Reject* on a finding. I remember what you decide.\n"
    "3. Tell me a rule in your own words, or have me read a repository's with `/review learn acme/pay`."
)


def _overview(figures: stats.Stats, memories: Sequence[Memory]) -> list[Block]:
    cells = {
        "Reviews": f"{figures.reviews:,}",
        "Average risk": f"{figures.average_risk}/100 (heuristic)",
        "Open findings": f"{figures.total.open:,}",
        "Muted findings": f"{figures.total.muted:,}",
    }
    types = Counter(memory.type for memory in memories)
    by_type = " · ".join(count(types[name], name) for name in TYPES if types[name]) or "none yet"
    return [
        {"type": "section", "fields": [mrkdwn(f"*{name}*\n{value}") for name, value in cells.items()]},
        section(f"*Memories*\n{by_type}"),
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
    figures, reviews, known, parts = await asyncio.gather(
        verdicts.statistics(ctx.caller),
        verdicts.recent_reviews(ctx.caller, 5),
        ctx.caller.memories(),
        health.check(ctx.services),
    )
    stored = list(known.values())
    status = " · ".join(
        f"{part.name.capitalize()}: {part.detail if part.ok else f'*{part.detail}*'}" for part in parts
    )
    blocks = [context(f"Slack: connected · {status}")]
    if waiting := await proposals.waiting(ctx.services, ctx.actor.viewer):
        blocks += [header("Proposed rules"), *proposal_blocks(waiting, "home")]
    if reviews or stored:
        blocks += [*_overview(figures, stored), *_recent(reviews), *await browser.blocks(ctx, stored)]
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
    await _publish(ctx, Browser())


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
