"""Questions and lists. Every word of an answer is stored text."""

from collections.abc import Sequence

from bot.memory.filters import TEAM
from bot.memory.markdown_export import group_name
from bot.memory.records import Memory
from bot.memory.words import count
from bot.slack.blocks import Block, Message, Page, actions, button, context, plain, section, select
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.markup import clip, escape, link
from bot.slack.memory.blocks import entry
from bot.talk.questions import asking
from bot.talk.questions.answers import Answer, Overview, Part, answer_heading, authors_line, blocked_lines

routes = Routes()

FILTER_HINT = (
    "Narrow it with `author:grace`, `since:2w`, `path:src/api`, `pr:412`, `ref:INC-482`, `type:incident` "
    "or `sort:rejected`."
)

_PAGE = 8
_QUERY_SIZE = 500
_VALUE_SIZE = 1900
_REPOS_SHOWN = 4
_AREA_BUTTONS = 16
_BUTTONS_SIZE, _MENU_SIZE = 3000, 1700
"""Their shares of a message, which Slack refuses past about 11,000 characters."""


def answer_entry(found: Answer, memory: Memory, limit: int = 600) -> list[Block]:
    """A memory with who taught it, when, where and why."""
    text, about = entry(memory, limit=limit, opens=True)
    notes = [plain(note, limit // 2) for note in (found.reason(memory), found.use_words(memory)) if note]
    return [text, *([context(*notes)] if notes else []), about]


def show(found: Answer, page: int = 0) -> Message:
    heading = answer_heading(found)
    if found.pulls is not None:
        lines = [
            f"{link(pull.link.url, pull.link.label)}: {escape(why)}" if pull else why
            for pull, why in blocked_lines(found.pulls)
        ]
        return Message(heading, [*map(section, lines)])
    blocks = [section(escape(heading))]
    if not found.memories:
        blocks += [] if found.degraded else actions(button("Teach", "teach"))
    elif found.overview:
        blocks += _overview(found, found.overview)
    elif found.listing:
        blocks += _listing(found, page)
    else:
        blocks += [block for memory in found.memories for block in answer_entry(found, memory, 2900)]
    return Message(heading, blocks)


def _listing(found: Answer, wanted: int) -> list[Block]:
    page, group = Page(len(found.memories), _PAGE, wanted), None
    blocks: list[Block] = []
    for memory in found.in_order()[page.span]:
        if found.grouped and group != group_name(memory):
            group = group_name(memory)
            blocks.append(section(f"*{escape(group, 200)}*"))
        blocks += answer_entry(found, memory)
    # The filters, not the question: "I" and "this week" must mean the same to whoever turns the page.
    return blocks + page.controls("memory_page", found.filters.query()[:_VALUE_SIZE])


def _opener(label: str, part: Part, place: int) -> Block:
    return button(
        f"{clip(label, 60)} ({part.size:,})", f"memory_part#{place}", part.filters.query()[:_VALUE_SIZE]
    )


def _overview(found: Answer, overview: Overview) -> list[Block]:
    shown, others = overview.repos[:_REPOS_SHOWN], overview.repos[_REPOS_SHOWN:]
    query = found.filters.query()[:_VALUE_SIZE]
    each = max(min(_AREA_BUTTONS, _BUTTONS_SIZE // (len(query) + 170)) // len(shown), 1)
    blocks: list[Block] = []
    for repo in shown:
        areas = [_opener(area.name, area, place) for place, area in enumerate(repo.areas[:each], 1)]
        rest = repo.areas[each:]
        more = f" · also {escape(_sizes(rest), 300)}" if rest else ""
        blocks.append(section(f"*{escape(repo.name, 200)}*: {count(repo.size, 'memory', 'memories')}{more}"))
        blocks += actions(*areas, _opener("All", repo, 0) if len(overview.repos) > 1 else None)
        if rest and len(overview.repos) == 1:
            blocks.append(context(f"Open another with `/review memory area:{escape(rest[0].name, 100)}`."))
    if others:
        blocks += _other_repos(others, query)
    if overview.most_cited:
        blocks.append(section("*Most cited*"))
    for memory in overview.most_cited[:3]:
        blocks += answer_entry(found, memory, 200)
    whole = button(f"List all {len(found.memories):,}", "memory_all", query)
    return [*blocks, context(plain(authors_line(overview), 300)), *actions(whole)]


def _sizes(parts: Sequence[Part]) -> str:
    return ", ".join(f"{part.name} {part.size:,}" for part in parts)


def _other_repos(repos: Sequence[Part], query: str) -> list[Block]:
    """A menu holds as many as the message has room for."""
    fitting = [repo for repo in repos if len(repo.filters.query()) <= 150][: _MENU_SIZE // (len(query) + 130)]
    options = {repo.filters.query(): f"{clip(repo.name, 60)} ({repo.size:,})" for repo in fitting}
    total = count(sum(repo.size for repo in repos), "memory", "memories")
    text = f"*{count(len(repos), 'more repository', 'more repositories')}*: {total}."
    if len(fitting) < len(repos):
        text += f" Open any with `/review memory only:{escape(repos[-1].filters.only or TEAM, 200)}`."
    return [section(text), *actions(select("memory_part", "Open a repository", options) if options else None)]


async def browse(ctx: Interaction, search: str, page: int = 0) -> Message:
    first, _, rest = search.strip().partition(" ")
    filters = asking.read_filters(ctx.caller, (rest if first.lower() == "list" else search)[:_QUERY_SIZE])
    found = await asking.browse(ctx.caller, filters)
    if not found.memories and filters.query() == filters.search:
        nothing = "No memory has all of those words." if filters.search else "Nothing stored yet."
        return Message(nothing, [section(nothing), *actions(button("Teach", "teach"))])
    message = show(found, page)
    hinted = len(found.memories) > _PAGE and not filters.query()
    return Message(message.text, [*message.blocks, *([context(FILTER_HINT)] if hinted else [])])


@routes.on("ask_page")
async def turn_answer(ctx: Interaction) -> None:
    """For messages that an earlier release posted."""
    page, _, question = ctx.request.value.partition("|")
    found = await asking.ask(ctx.caller, question)
    await ctx.replace(
        show(await asking.browse(ctx.caller, found.filters) if found.overview else found, int(page))
    )


@routes.on("memory_page")
async def turn_browser(ctx: Interaction) -> None:
    page, _, query = ctx.request.value.partition("|")
    await ctx.replace(
        show(await asking.browse(ctx.caller, asking.read_filters(ctx.caller, query)), int(page))
    )


@routes.on("memory_all")
@routes.on("memory_part")
async def open_part(ctx: Interaction) -> None:
    """Privately, so that the overview stays for everyone else."""
    filters = asking.read_filters(ctx.caller, ctx.request.value)
    await ctx.tell(
        show(await asking.browse(ctx.caller, filters, summed_up=ctx.request.route == "memory_part"))
    )
