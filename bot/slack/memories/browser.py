"""The memory browser on App Home."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from bot.app import questions
from bot.errors import Refused
from bot.memory.actors import name_of
from bot.memory.filters import ORDERS, people
from bot.memory.records import TYPES, Memory
from bot.slack.blocks import Block, Page, actions, button, context, header, plain
from bot.slack.connection.interaction import Interaction
from bot.slack.forms import choices, select, text_box
from bot.slack.memories.answers import FILTER_HINT, answer_entry

_PAGE = 10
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

    async def blocks(self, ctx: Interaction, memories: Sequence[Memory]) -> list[Block]:
        search = text_box(self.search, "Words, an id or a filter, then Enter") | {"action_id": "home_search"}
        box = {"type": "input", "block_id": "search", "dispatch_action": True, "label": plain("Search")}
        controls = actions(
            *self._menus(memories),
            button("Clear", "home") if self != Browser(page=self.page) else None,
            button("Teach", "teach", style="primary"),
        )
        results = await self._results(ctx)
        return [header("Memory"), box | {"element": search}, context(FILTER_HINT), *controls, *results]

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
            filters = questions.read_filters(ctx.caller, query)
            found = await questions.browse(ctx.caller, filters)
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
